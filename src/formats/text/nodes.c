#include "src/formats/text/nodes.h"

#include "src/formats/bodies.h"
#include "src/formats/listing.h"
#include "src/formats/onnx/types.h"
#include "src/graph/assemble.h"
#include "src/graph/infer.h"

enum {
    MAX_UNLISTED_OUTPUTS = 1024 /* so that a short line stays a small node */
};

/* A call's operands, sorted into inputs and attributes. */
typedef struct Call {
    const Definition *definition;
    const Op *op;
    const Expression **operands;
    Tensor **inputs; /* NULL for one that is left out, or defined further down */
    Attribute *attributes;
    int input_count, attribute_count;
    bool is_connected;
} Call;

static Node *add_call(TextScope *scope, const Definition *definition);

static Parser *parser_of(const TextScope *scope) {
    return scope->literals->parser;
}

static Arena *arena_of(const TextScope *scope) {
    return &scope->graph->model->arena;
}

/* Puts the node's place and name before the cause that the parser's error holds. */
static bool blame(const TextScope *scope, const Definition *definition) {
    Parser *parser = parser_of(scope);
    return parser_fail(parser, definition->expression->start, "%s: %s", definition->name,
                       arena_string(parser->arena, parser->error->message));
}

Node *text_scope_find(const TextScope *scope, const Expression *name, bool is_result) {
    if (name->kind != EXPRESSION_NAME) {
        parser_fail(parser_of(scope), name->start, "expected the name of a node");
        return NULL;
    }
    Node *node = map_get(is_result ? &scope->results : &scope->nodes, name->name);
    if (node)
        return node;
    Nearest nearest = {.wanted = name->name};
    FOR_EACH_NODE (other, scope->graph)
        if (node_is(other, "Result") == is_result)
            nearest_consider(&nearest, other->name);
    Error cause;
    nearest_fail(&nearest, is_result ? "Result" : "node", &cause);
    parser_fail(parser_of(scope), name->start, "%s", cause.message);
    return NULL;
}

static const Expression *without_port(const Expression *operand) {
    return operand->kind == EXPRESSION_PORT ? operand->operands[0] : operand;
}

static bool is_left_out(const Expression *operand) {
    return operand->kind == EXPRESSION_NAME && string_equal(operand->name, "_") &&
           *operand->start != '`';
}

static Tensor *pick_output(const TextScope *scope, const Node *node, const Expression *operand) {
    int port = operand->kind == EXPRESSION_PORT ? operand->index : 0;
    if (!node || (port >= 0 && port < node->output_count))
        return node ? node->outputs[port] : NULL;
    parser_fail(parser_of(scope), operand->start, "%s has no output %d%s", node->name, port,
                node_has_trait(node, OP_OPAQUE) ? "; list its outputs, as in \": ?, ?\"" : "");
    return NULL;
}

/* Leaves literals and forward references for later. */
static bool read_tensor_operand(TextScope *scope, Call *call, int port) {
    const Expression *operand = call->operands[port], *source = without_port(operand);
    const Node *node;
    if (literal_is_numbers(operand))
        return true;
    if (is_left_out(operand))
        return call->op->traits & OP_OPAQUE ||
               parser_fail(parser_of(scope), operand->start, "only an opaque op leaves inputs out");
    if (source->kind == EXPRESSION_NAME) {
        node = map_get(&scope->nodes, source->name);
        call->is_connected &= node != NULL;
        if (!node)
            return true;
    } else if (source->kind == EXPRESSION_CALL) {
        const char *name =
            arena_format(arena_of(scope), "%.200s/%s", call->definition->name, source->name);
        node = add_call(scope, &(Definition){.name = name, .expression = source});
    } else {
        return parser_fail(parser_of(scope), operand->start, "expected a node, a call or numbers");
    }
    call->inputs[port] = pick_output(scope, node, operand);
    return call->inputs[port] != NULL;
}

static ElementType port_type(const Call *call, int port) {
    return call->op->traits & OP_OPAQUE ? TYPE_UNKNOWN : op_input_spec(call->op, port).literal_type;
}

/* The type of the inputs whose ports have none of their own. */
static ElementType shared_type(const Call *call) {
    for (int port = 0; !(call->op->traits & OP_OPAQUE) && port < call->input_count; port++) {
        ElementType type = call->inputs[port] ? call->inputs[port]->type
                                              : literal_stated_type(call->operands[port]);
        if (type != TYPE_UNKNOWN && port_type(call, port) == TYPE_UNKNOWN)
            return type;
    }
    return TYPE_UNKNOWN;
}

static bool add_literals(TextScope *scope, Call *call) {
    ElementType shared = shared_type(call);
    for (int port = 0; port < call->input_count; port++) {
        if (!literal_is_numbers(call->operands[port]))
            continue;
        ElementType type = port_type(call, port);
        const Constant *constant = literal_read_numbers(scope->literals, call->operands[port],
                                                        type == TYPE_UNKNOWN ? shared : type);
        if (!constant)
            return false;
        const char *name = arena_format(arena_of(scope), "%.200s/%d", call->definition->name, port);
        call->inputs[port] = assemble_constant(scope->graph, name, constant)->outputs[0];
    }
    return true;
}

static bool read_operands(TextScope *scope, Call *call) {
    const Expression *expression = call->definition->expression;
    Arena *scratch = parser_of(scope)->arena;
    size_t count = (size_t)expression->operand_count;
    call->operands = ARENA_NEW(scratch, const Expression *, count);
    call->inputs = ARENA_NEW(scratch, Tensor *, count);
    call->attributes = ARENA_NEW(scratch, Attribute, count);
    for (size_t i = 0; i < count; i++) {
        const Expression *operand = expression->operands[i];
        if (operand->keyword) {
            Attribute *attribute = &call->attributes[call->attribute_count++];
            attribute->name = operand->keyword;
            if (!literal_read_attribute(scope->literals, operand, &attribute->value))
                return false;
            continue;
        }
        call->operands[call->input_count] = operand;
        if (!read_tensor_operand(scope, call, call->input_count++))
            return false;
    }
    return add_literals(scope, call);
}

static const Op *find_op(const TextScope *scope, const Expression *call) {
    Model *model = scope->graph->model;
    const char *dot = strchr(call->name, '.');
    if (dot)
        return model_opaque_op(
            model,
            arena_substring(parser_of(scope)->arena, call->name, (size_t)(dot + 1 - call->name)),
            dot + 1);
    const Op *op = model_find_op(model, call->name);
    Error cause;
    if (!op && !op_fail_unknown(model->families, call->name, &cause))
        parser_fail(parser_of(scope), call->start, "%s", cause.message);
    return op;
}

static Node *assemble_call(const TextScope *scope, const Call *call, int output_count) {
    Node *node = assemble_node(scope->graph, call->op, call->definition->name, call->input_count,
                               output_count);
    node->version = onnx_implied_version(call->op->name);
    for (int port = 0; port < call->input_count; port++)
        if (call->inputs[port])
            assemble_connect(node, port, call->inputs[port]);
    return assemble_attributes(node, call->attributes, call->attribute_count,
                               parser_of(scope)->error)
               ? node
               : NULL;
}

static int count_linked_outputs(const Definition *definition) {
    int count = 0;
    for (size_t i = 0; i < definition->bodies.count; i++)
        for (int link = 0; link < definition->bodies.items[i].output_count; link++)
            count = MAX(count, definition->bodies.items[i].outputs[link].port + 1);
    return count;
}

/* Negative, with the cause in the parser's error, if it cannot be told. */
static int count_outputs(const TextScope *scope, const Call *call) {
    const Definition *definition = call->definition;
    int listed = (int)definition->outputs.count, linked = count_linked_outputs(definition);
    if (listed > 0 && listed >= linked && (linked > 0 || call->op->traits & OP_OPAQUE))
        return listed;
    if (linked > 0 || call->op->traits & OP_OPAQUE)
        return MAX(linked, !definition->has_no_outputs);
    int least, most;
    op_count_ports(call->op->outputs ? call->op->outputs : "output", &least, &most);
    if (most < MAX_PORTS || !call->op->count_outputs)
        return most < MAX_PORTS ? most : listed;
    if (listed > 0)
        return listed;
    error_write(parser_of(scope)->error, "the number of its outputs is not known; list them");
    op_count_ports(call->op->inputs, &least, &most);
    Node *trial =
        call->is_connected && call->input_count >= least ? assemble_call(scope, call, 0) : NULL;
    if (!trial)
        return -1;
    int count = call->op->count_outputs(trial);
    assemble_remove(trial);
    return count > MAX_UNLISTED_OUTPUTS ? -1 : count;
}

static bool attach_bodies(const TextScope *scope, Node *node, const Definition *definition) {
    size_t count = definition->bodies.count;
    for (size_t i = 0; i < count; i++)
        if (!body_check_links(&definition->bodies.items[i], node->input_count, node->output_count,
                              parser_of(scope)->error))
            return false;
    if (count > 0)
        assemble_bodies(node,
                        arena_copy(arena_of(scope), definition->bodies.items, count * sizeof(Body)),
                        (int)count);
    return true;
}

static bool annotate(const TextScope *scope, Node *node, const Definition *definition) {
    if (definition->outputs.count > (size_t)node->output_count)
        return error_set(parser_of(scope)->error, "%zu outputs are listed, and %s has %d",
                         definition->outputs.count, node->op->name, node->output_count);
    for (size_t port = 0; port < definition->outputs.count; port++) {
        node->outputs[port]->type = definition->outputs.items[port].type;
        node->outputs[port]->shape = definition->outputs.items[port].shape;
    }
    return true;
}

/* This gives the literals of later lines their types. A node that waits for a later line, here or
 * in a body, is left to assemble_finish. */
static bool infer_early(TextScope *scope, const Call *call, Node *node) {
    Error *error = parser_of(scope)->error;
    scope->has_unchecked_nodes |= !call->is_connected;
    return !call->is_connected || call->definition->has_unchecked_bodies ||
           (assemble_check_ports(node, error) && infer_node(node, error));
}

static Node *add_constant(TextScope *scope, const Definition *definition) {
    const Expression *expression = definition->expression;
    Annotation annotation =
        definition->outputs.count > 0 ? definition->outputs.items[0] : ANNOTATION_NONE;
    const Constant *constant =
        literal_is_numbers(expression)
            ? literal_read_numbers(scope->literals, expression, annotation.type)
            : literal_read_const(scope->literals, expression, &annotation);
    return constant ? assemble_constant(scope->graph, definition->name, constant) : NULL;
}

static Node *add_call(TextScope *scope, const Definition *definition) {
    const Expression *expression = definition->expression;
    if (literal_is_numbers(expression) || string_equal(expression->name, "Const"))
        return add_constant(scope, definition);
    Call call = {definition, find_op(scope, expression), .is_connected = true};
    if (!call.op || !read_operands(scope, &call))
        return NULL;
    int output_count = count_outputs(scope, &call);
    Node *node = output_count >= 0 ? assemble_call(scope, &call, output_count) : NULL;
    if (!node || !attach_bodies(scope, node, definition) || !annotate(scope, node, definition) ||
        !infer_early(scope, &call, node)) {
        blame(scope, definition);
        return NULL;
    }
    for (int port = 0; port < call.input_count; port++)
        if (!call.inputs[port] && !is_left_out(call.operands[port]))
            LIST_PUSH(&scope->forward, (ForwardReference){node, port, false, call.operands[port]});
    return node;
}

static void name_outputs(const TextScope *scope, Node *node, const Definition *definition) {
    for (int port = 0; port < node->output_count; port++) {
        Annotation given = (size_t)port < definition->outputs.count
                               ? definition->outputs.items[port]
                               : ANNOTATION_NONE;
        if (given.name)
            node->outputs[port]->name = arena_string(arena_of(scope), given.name);
        else if (!given.is_nameless || node_is_model_input(node))
            node->outputs[port]->name =
                port == 0 ? node->name : arena_format(arena_of(scope), "%s:%d", node->name, port);
    }
}

bool text_scope_define(TextScope *scope, const Definition *definition) {
    const Expression *expression = definition->expression;
    if (expression->kind != EXPRESSION_CALL && !literal_is_numbers(expression))
        return parser_fail(parser_of(scope), expression->start, "expected a call, as in ReLU(x)");
    Node *node = add_call(scope, definition);
    if (!node)
        return false;
    void **slot = map_slot(node_is(node, "Result") ? &scope->results : &scope->nodes, node->name);
    if (*slot && (scope->graph != scope->graph->model->graph || !node_is(node, "Result")))
        return parser_fail(parser_of(scope), expression->start, "%s is defined twice", node->name);
    *slot = node;
    name_outputs(scope, node, definition);
    if (definition->version > 0)
        node->version = definition->version;
    node->control_count = (int)definition->controls.count;
    node->controls = ARENA_NEW(arena_of(scope), Node *, definition->controls.count);
    for (int i = 0; i < node->control_count; i++)
        LIST_PUSH(&scope->forward,
                  (ForwardReference){node, i, true, definition->controls.items[i]});
    return !definition->remarks || literal_read_remarks(scope->literals, definition->remarks,
                                                        &node->remarks, &node->remark_count);
}

static bool resolve(const TextScope *scope, const ForwardReference *reference) {
    Node *node = text_scope_find(scope, without_port(reference->expression), false);
    if (reference->is_control) {
        reference->node->controls[reference->port] = node;
        return node != NULL;
    }
    Tensor *tensor = pick_output(scope, node, reference->expression);
    if (tensor)
        assemble_connect(reference->node, reference->port, tensor);
    return tensor != NULL;
}

bool text_scope_close(TextScope *scope) {
    for (size_t i = 0; i < scope->forward.count; i++)
        if (!resolve(scope, &scope->forward.items[i]))
            return false;
    return true;
}

void text_scope_free(TextScope *scope) {
    map_free(&scope->nodes);
    map_free(&scope->results);
    LIST_FREE(&scope->forward);
}
