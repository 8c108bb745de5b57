#include "src/formats/tf/nodes.h"

#include "src/formats/tf/ports.h"

enum {
    MAX_ATTRIBUTES = 256,
    MAX_NAMED_RESULTS = 1024, /* of a function that is called as an op: they are searched in turn */
    FIRST_SCALAR_PLACEHOLDER = 22, /* before this GraphDef version, an empty shape meant any */
    /* Calls copy their functions, and one number can ask for a million ports, so a small file can
     * describe a giant graph. It may take this much memory: */
    FREE_BYTES = 256 << 20,
    BYTES_PER_FILE_BYTE = 200,
};

typedef struct Reader {
    Model *model;
    const MappedFile *file;
    const Progress *progress;
    Error *error;
    Map port_rows, functions;
    size_t copied_bytes, memory_limit;
    int version; /* 0 where freezing has dropped it */
} Reader;

typedef struct Entry Entry;

typedef struct Reference {
    Entry *entry;
    int port;
} Reference;

/* A node of the file, or an argument of a function. */
struct Entry {
    const Tf__NodeDef *definition; /* NULL for an argument */
    const PortRow *row;
    const Tf__FunctionDef **callees;
    const char **body_names;
    int callee_count, output_count;
    bool is_open;    /* nothing tells its outputs, so it gets those that are read */
    int named_ports; /* of an open node in a function: how many have been read */
    Reference *inputs;
    Entry **controls;
    int input_count, control_count;
    Node *node;
};

/* The main graph, or one copy of a function. */
typedef struct Scope {
    Reader *reader;
    Graph *graph;
    int depth; /* 0 for the main graph */
    Arena scratch;
    Map entries;
    Map open_ports; /* "node:name:0" to its port, where the op's names are not known */
    Entry *nodes;
    size_t node_count;
} Scope;

typedef struct Caller {
    const char *ops;
    const char *attributes[2]; /* that name functions */
    int own_inputs;            /* that come before the functions' arguments */
} Caller;

static const Caller callers[] = {
    {"PartitionedCall StatefulPartitionedCall", {"f"}},
    {"While StatelessWhile", {"cond", "body"}},
    {"If StatelessIf", {"then_branch", "else_branch"}, 1},
    {"Case StatelessCase", {"branches"}, 1},
};

static const Caller *find_caller(const char *op) {
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        if (string_in_words(op, callers[i].ops))
            return &callers[i];
    return NULL;
}

static bool add_callee(Scope *scope, Entry *entry, const char *body_name, const char *name) {
    const Tf__FunctionDef *function = map_get(&scope->reader->functions, name);
    if (!function)
        return error_set(scope->reader->error, "it calls '%s', which the file lacks", name);
    entry->body_names[entry->callee_count] = body_name;
    entry->callees[entry->callee_count++] = function;
    return true;
}

static void reserve_callees(Scope *scope, Entry *entry, size_t count) {
    entry->callees = ARENA_NEW(&scope->scratch, const Tf__FunctionDef *, count);
    entry->body_names = ARENA_NEW(&scope->scratch, const char *, count);
}

static bool find_callees(Scope *scope, Entry *entry) {
    const Tf__NodeDef *definition = entry->definition;
    if (map_get(&scope->reader->functions, definition->op)) {
        reserve_callees(scope, entry, 1);
        return add_callee(scope, entry, "f", definition->op);
    }
    const Caller *caller = find_caller(definition->op);
    for (size_t i = 0; caller && i < COUNT_OF(caller->attributes) && caller->attributes[i]; i++) {
        const char *name = caller->attributes[i];
        const Tf__AttrValue *value = tf_find_attribute(definition, name);
        const Tf__AttrList *list = value && !caller->attributes[1] ? value->list : NULL;
        size_t count = list ? list->n_func : value && value->func;
        if (count == 0)
            return error_set(scope->reader->error, "its attribute %s names no function", name);
        if (i == 0)
            reserve_callees(scope, entry, count + 1);
        for (size_t k = 0; k < count; k++)
            if (!add_callee(scope, entry, name, (list ? list->func[k] : value->func)->name))
                return false;
    }
    return true;
}

/* A loop's condition comes first, so the last function is the one that gives the node's outputs. */
static const Tf__OpDef *result_signature(const Entry *entry) {
    return entry->callee_count ? entry->callees[entry->callee_count - 1]->signature : NULL;
}

static bool enter_name(Scope *scope, const char *name, Entry *entry) {
    void **slot = map_slot(&scope->entries, name);
    if (*slot)
        return error_set(scope->reader->error, "the name '%s' is given twice", name);
    *slot = entry;
    return true;
}

static bool declare_node(Scope *scope, Entry *entry) {
    Error *error = scope->reader->error;
    const Tf__NodeDef *definition = entry->definition;
    if (!definition->op[0])
        return error_set(error, "it has no op");
    if (definition->n_input > MAX_PORTS || definition->n_attr > MAX_ATTRIBUTES)
        return error_set(error, "it has too many inputs or attributes");
    if (!enter_name(scope, definition->name, entry) || !find_callees(scope, entry))
        return false;
    const Tf__OpDef *signature = result_signature(entry);
    entry->row = signature ? NULL : map_get(&scope->reader->port_rows, definition->op);
    entry->is_open = !signature && !entry->row && !string_equal(definition->op, "Const");
    int64_t count =
        signature ? (int64_t)signature->n_output_arg : tf_ports_count(entry->row, definition);
    if (count < 0 || count > MAX_PORTS)
        return error_set(error, "its number of outputs is missing or out of range");
    entry->output_count = (int)count;
    return true;
}

/* The number that `digits` spells, or -1. */
static int parse_port(const char *digits) {
    size_t length = strspn(digits, "0123456789");
    long port = length > 0 && length < 8 && !digits[length] ? strtol(digits, NULL, 10) : -1;
    return port < MAX_PORTS ? (int)port : -1;
}

/* The outputs of an op that we do not know are numbered as they are first read. */
static int open_port(Scope *scope, Entry *entry, const char *input) {
    void **slot = map_slot(&scope->open_ports, input);
    if (!*slot) {
        int *port = ARENA_NEW(&scope->scratch, int, 1);
        *port = entry->named_ports++;
        *slot = port;
    }
    return *(int *)*slot;
}

static int find_result(const Tf__OpDef *signature, const char *name, size_t length) {
    for (size_t i = 0; i < MIN(signature->n_output_arg, MAX_NAMED_RESULTS); i++) {
        const char *known = signature->output_arg[i]->name;
        if (strncmp(known, name, length) == 0 && known[length] == '\0')
            return (int)i;
    }
    return -1;
}

/* `suffix` is what follows the node's name: "", ":1", or in a function ":output:1". */
static int find_port(Scope *scope, Entry *entry, const char *input, const char *suffix) {
    if (!suffix[0])
        return 0;
    const char *name = suffix + 1, *colon = strchr(name, ':');
    if (!colon)
        return parse_port(name);
    int index = parse_port(colon + 1), first = 0;
    if (entry->is_open && index >= 0)
        return open_port(scope, entry, input);
    if (entry->row)
        first = tf_ports_find(entry->row, name, (size_t)(colon - name));
    else if (entry->callee_count && !find_caller(entry->definition->op))
        first = find_result(result_signature(entry), name, (size_t)(colon - name));
    return first < 0 || index < 0 ? -1 : first + index;
}

static bool resolve(Scope *scope, const char *input, Reference *reference) {
    size_t length = strcspn(input, ":");
    Entry *entry = map_get_bytes(&scope->entries, input, length);
    if (!entry)
        return error_set(scope->reader->error, "it reads '%s', which no node gives", input);
    int port = find_port(scope, entry, input, input + length);
    if (entry->is_open && port < MAX_PORTS)
        entry->output_count = MAX(entry->output_count, port + 1);
    if (port < 0 || port >= entry->output_count)
        return error_set(scope->reader->error, "it reads '%s', but that node has no such output",
                         input);
    *reference = (Reference){entry, port};
    return true;
}

static bool resolve_inputs(Scope *scope, Entry *entry) {
    const Tf__NodeDef *definition = entry->definition;
    entry->inputs = ARENA_NEW(&scope->scratch, Reference, definition->n_input);
    entry->controls = ARENA_NEW(&scope->scratch, Entry *, definition->n_input);
    for (size_t i = 0; i < definition->n_input; i++) {
        const char *input = definition->input[i];
        if (input[0] != '^') {
            if (!resolve(scope, input, &entry->inputs[entry->input_count++]))
                return false;
            continue;
        }
        Entry *control = map_get(&scope->entries, input + 1);
        if (!control)
            return error_set(scope->reader->error, "it waits for '%s', which is no node",
                             input + 1);
        entry->controls[entry->control_count++] = control;
    }
    return true;
}

/* Only a control input tells that a read sees a write, and those are dropped before lowering. */
static const char *find_earlier_write(const Entry *read) {
    if (read->input_count == 0 || !string_equal(read->definition->op, "ReadVariableOp"))
        return NULL;
    for (int i = 0; i < read->control_count; i++) {
        const Entry *other = read->controls[i];
        if (other->input_count > 1 && other->inputs[0].entry == read->inputs[0].entry &&
            !string_starts_with(other->definition->op, "ResourceGather"))
            return other->definition->name;
    }
    return NULL;
}

static bool read_attributes(Reader *reader, const Entry *owner) {
    const Tf__NodeDef *definition = owner->definition;
    const char *write = find_earlier_write(owner);
    Attribute attributes[MAX_ATTRIBUTES + 1];
    int count = 0;
    if (write)
        attributes[count++] = (Attribute){"after_write", value_string(write)};
    for (size_t i = 0; i < definition->n_attr; i++) {
        const Tf__AttrEntry *entry = definition->attr[i];
        bool is_annotation = entry->key[0] == '_' && entry->value && entry->value->list;
        Value value = {VALUE_NONE};
        if (!is_annotation && !tf_attribute_value(&reader->model->arena, entry->value, reader->file,
                                                  &value, reader->error))
            return error_add_context(reader->error, "attribute %s", entry->key);
        if (value.kind != VALUE_NONE)
            attributes[count++] = (Attribute){entry->key, value};
    }
    return assemble_attributes(owner->node, attributes, count, reader->error);
}

static bool read_function(Reader *reader, const Tf__FunctionDef *function, Graph *graph, int depth);

/* The function's Parameters, then its Results, were made in the order of its signature. */
static void link_body(Body *body, const Tf__OpDef *signature, int first_port) {
    Arena *arena = &body->graph->model->arena;
    Node *const *ends = body->graph->ends.items;
    body->input_count = (int)signature->n_input_arg;
    body->output_count = (int)signature->n_output_arg;
    body->inputs = ARENA_NEW(arena, PortLink, body->input_count);
    body->outputs = ARENA_NEW(arena, PortLink, body->output_count);
    for (int i = 0; i < body->input_count; i++)
        body->inputs[i] = (PortLink){first_port + i, ends[i]};
    for (int i = 0; i < body->output_count; i++)
        body->outputs[i] = (PortLink){i, ends[body->input_count + i]};
}

static bool read_bodies(Scope *scope, const Entry *entry) {
    Reader *reader = scope->reader;
    const Caller *caller = find_caller(entry->definition->op);
    int argument_count = entry->input_count - (caller ? caller->own_inputs : 0);
    if (scope->depth >= MAX_BODY_DEPTH)
        return error_set(reader->error, "functions call each other more than %d deep",
                         MAX_BODY_DEPTH);
    if (string_equal(entry->body_names[0], "cond") &&
        (argument_count == 0 || argument_count != entry->output_count))
        return error_set(reader->error, "a loop must give back each of its inputs");
    Body *bodies = ARENA_NEW(&reader->model->arena, Body, entry->callee_count);
    for (int i = 0; i < entry->callee_count; i++) {
        const Tf__OpDef *signature = entry->callees[i]->signature;
        int result_count = string_equal(entry->body_names[i], "cond") ? 1 : entry->output_count;
        if ((int64_t)signature->n_input_arg != argument_count ||
            (int64_t)signature->n_output_arg != result_count)
            return error_set(reader->error, "'%s' has %zu inputs and %zu outputs, not %d and %d",
                             signature->name, signature->n_input_arg, signature->n_output_arg,
                             argument_count, result_count);
        bodies[i] = (Body){.name = entry->body_names[i], .graph = assemble_graph(reader->model)};
        if (!read_function(reader, entry->callees[i], bodies[i].graph, scope->depth + 1))
            return false;
        link_body(&bodies[i], signature, entry->input_count - argument_count);
    }
    assemble_bodies(entry->node, bodies, entry->callee_count);
    return true;
}

static void read_placeholder_shape(const Reader *reader, const Node *node) {
    const Value *shape = node_attribute(node, "shape");
    bool is_old = reader->version > 0 && reader->version < FIRST_SCALAR_PLACEHOLDER;
    if (shape && shape->kind == VALUE_SHAPE && (shape->shape->rank != 0 || !is_old))
        node->outputs[0]->shape = *shape->shape;
}

static bool create_opaque(Scope *scope, Entry *entry) {
    const Tf__NodeDef *definition = entry->definition;
    const Tf__OpDef *signature = result_signature(entry);
    bool is_direct_call = signature && !find_caller(definition->op);
    const Op *op = model_opaque_op(scope->reader->model, "tf.",
                                   is_direct_call ? "PartitionedCall" : definition->op);
    Node *node =
        assemble_node(scope->graph, op, definition->name, entry->input_count, entry->output_count);
    entry->node = node;
    for (int port = 0; port < node->output_count; port++)
        node->outputs[port]->type = signature ? tf_element_type(signature->output_arg[port]->type)
                                              : tf_ports_type(entry->row, definition, port);
    if (!read_attributes(scope->reader, entry))
        return false;
    if (node_is(node, "tf.Placeholder") && node->output_count > 0)
        read_placeholder_shape(scope->reader, node);
    return !signature || read_bodies(scope, entry);
}

/* NULL also for a Const of strings, which stays a tf.Const. */
static const Tf__TensorProto *numbers_of(const Entry *entry) {
    if (!string_equal(entry->definition->op, "Const") || entry->input_count || entry->callee_count)
        return NULL;
    const Tf__AttrValue *value = tf_find_attribute(entry->definition, "value");
    bool has_numbers =
        value && value->tensor && tf_element_type(value->tensor->dtype) != TYPE_UNKNOWN;
    return has_numbers ? value->tensor : NULL;
}

static void name_outputs(Arena *arena, const Node *node) {
    for (int port = 0; port < node->output_count; port++)
        node->outputs[port]->name = arena_format(arena, "%s:%d", node->name, port);
}

static bool check_growth(const Reader *reader) {
    const Model *model = reader->model;
    if (model->arena.total + reader->copied_bytes > reader->memory_limit ||
        model->node_count > MAX_NODES)
        return error_set(reader->error, "the graph expands past the limit for a file of this size");
    return true;
}

static bool create_node(Scope *scope, Entry *entry) {
    Reader *reader = scope->reader;
    const Tf__TensorProto *numbers = numbers_of(entry);
    if (numbers) {
        const Constant *constant =
            tf_constant(&reader->model->arena, numbers, reader->file, reader->error);
        if (!constant)
            return false;
        entry->node = assemble_constant(scope->graph, entry->definition->name, constant);
    } else if (!create_opaque(scope, entry)) {
        return false;
    }
    /* Two copies of a function would give two tensors one name. */
    if (scope->depth > 0)
        return check_growth(reader);
    name_outputs(&reader->model->arena, entry->node);
    return check_growth(reader) &&
           progress_report(reader->progress, "reading", (size_t)(entry - scope->nodes),
                           scope->node_count, reader->error);
}

static Tensor *tensor_at(Reference reference) {
    return reference.entry->node->outputs[reference.port];
}

static bool connect_node(Scope *scope, Entry *entry) {
    Node *node = entry->node;
    for (int port = 0; port < entry->input_count; port++)
        assemble_connect(node, port, tensor_at(entry->inputs[port]));
    if (entry->control_count)
        node->controls = ARENA_NEW(&scope->reader->model->arena, Node *, entry->control_count);
    for (int i = 0; i < entry->control_count; i++)
        node->controls[node->control_count++] = entry->controls[i]->node;
    return true;
}

static bool for_each_entry(Scope *scope, bool (*visit)(Scope *scope, Entry *entry)) {
    for (size_t i = 0; i < scope->node_count; i++)
        if (!visit(scope, &scope->nodes[i]))
            return error_add_context(scope->reader->error, "node %s",
                                     scope->nodes[i].definition->name);
    return true;
}

static bool declare_nodes(Scope *scope, Tf__NodeDef *const *definitions, size_t count) {
    scope->nodes = ARENA_NEW(&scope->scratch, Entry, count);
    scope->node_count = count;
    for (size_t i = 0; i < count; i++)
        scope->nodes[i].definition = definitions[i];
    return for_each_entry(scope, declare_node) && for_each_entry(scope, resolve_inputs);
}

static bool create_nodes(Scope *scope) {
    return for_each_entry(scope, create_node) && for_each_entry(scope, connect_node);
}

static void scope_free(Scope *scope) {
    arena_free(&scope->scratch);
    map_free(&scope->entries);
    map_free(&scope->open_ports);
}

static bool create_arguments(Scope *scope, const Tf__OpDef *signature) {
    for (size_t i = 0; i < signature->n_input_arg; i++) {
        const Tf__ArgDef *argument = signature->input_arg[i];
        Entry *entry = ARENA_NEW(&scope->scratch, Entry, 1);
        entry->output_count = 1;
        entry->node = assemble_parameter(scope->graph, argument->name,
                                         tf_element_type(argument->type), &SHAPE_UNKNOWN);
        if (!enter_name(scope, argument->name, entry))
            return false;
    }
    return true;
}

static bool resolve_results(Scope *scope, const Tf__FunctionDef *function, Reference *results) {
    Map returned = {0};
    for (size_t i = 0; i < function->n_ret; i++)
        map_put(&returned, function->ret[i]->key, function->ret[i]->value);
    bool ok = true;
    for (size_t i = 0; ok && i < function->signature->n_output_arg; i++) {
        const char *name = function->signature->output_arg[i]->name;
        const char *input = map_get(&returned, name);
        ok = resolve(scope, input ? input : name, &results[i]) ||
             error_add_context(scope->reader->error, "result %s", name);
    }
    map_free(&returned);
    return ok;
}

static bool read_function(Reader *reader, const Tf__FunctionDef *function, Graph *graph,
                          int depth) {
    const Tf__OpDef *signature = function->signature;
    Scope scope = {.reader = reader, .graph = graph, .depth = depth};
    Reference *results = ARENA_NEW(&scope.scratch, Reference, signature->n_output_arg);
    reader->copied_bytes += protobuf_c_message_get_packed_size(&function->base);
    bool ok = check_growth(reader) && create_arguments(&scope, signature) &&
              declare_nodes(&scope, function->node_def, function->n_node_def) &&
              resolve_results(&scope, function, results) && create_nodes(&scope);
    for (size_t i = 0; ok && i < signature->n_output_arg; i++)
        assemble_result(graph, signature->output_arg[i]->name, tensor_at(results[i]));
    scope_free(&scope);
    return ok;
}

bool tf_read_nodes(Model *model, const Tf__GraphDef *graph, const MappedFile *file, size_t size,
                   const Progress *progress, Error *error) {
    if (!graph || graph->n_node == 0)
        return error_set(error, "it holds no TensorFlow nodes");
    Reader reader = {
        .model = model,
        .file = file,
        .progress = progress,
        .error = error,
        .memory_limit = model->arena.total + FREE_BYTES + BYTES_PER_FILE_BYTE * size,
        .version = graph->versions ? graph->versions->producer : 0,
    };
    Scope scope = {.reader = &reader, .graph = model->graph};
    tf_ports_index(&scope.scratch, &reader.port_rows);
    for (size_t i = 0; graph->library && i < graph->library->n_function; i++) {
        const Tf__FunctionDef *function = graph->library->function[i];
        if (function->signature)
            map_put(&reader.functions, function->signature->name, function);
    }
    bool ok = declare_nodes(&scope, graph->node, graph->n_node) && create_nodes(&scope);
    scope_free(&scope);
    map_free(&reader.port_rows);
    map_free(&reader.functions);
    return ok;
}
