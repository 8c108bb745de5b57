/* Reads nodes as the file has them, with their attributes and bodies. A body's links are those of
 * the outer tensors that it reads, which follow the node's own inputs. */
#include <limits.h>

#include "src/formats/onnx/reader.h"
#include "src/formats/onnx/types.h"

enum {
    NODES_PER_REPORT = 4096
};

/* What a node's attributes come to. */
typedef struct NodeParts {
    LIST(Attribute) attributes;
    LIST(Body) bodies;
    CaptureList captures;
} NodeParts;

const char *onnx_domain(const char *domain) {
    return string_equal(domain, "ai.onnx") ? "" : domain;
}

void onnx_index_opsets(Map *map, Onnx__Opset *const *opsets, size_t count) {
    for (size_t i = 0; i < count; i++)
        map_put(map, onnx_domain(opsets[i]->domain), opsets[i]);
}

const char *onnx_node_name(const NameScope *scope, const Onnx__Node *source) {
    const char *name = source->name;
    for (size_t i = 0; !name[0] && i < source->n_outputs; i++)
        name = source->outputs[i];
    return onnx_scoped_name(scope, name[0] ? name : source->op_type);
}

Node *onnx_add_refused(Graph *graph, const char *op, const char *name, const char *refusal) {
    Node *node = assemble_node(graph, model_opaque_op(graph->model, "onnx.", op), name, 0, 1);
    node->refusal = refusal;
    return node;
}

static const char *type_refusal(Arena *arena, const Onnx__Tensor *source) {
    if (onnx_element_type(source->data_type) != TYPE_UNKNOWN)
        return NULL;
    return arena_format(arena, "element type %s is not supported",
                        onnx_type_name(source->data_type));
}

Node *onnx_add_tensor(NameScope *scope, const char *name, const Onnx__Tensor *source) {
    const char *refusal = type_refusal(&scope->reader->model->arena, source);
    if (refusal)
        return onnx_add_refused(scope->reading->graph, "Initializer", name, refusal);
    const Constant *constant = onnx_read_constant(scope->reader, source);
    return constant ? assemble_constant(scope->reading->graph, name, constant) : NULL;
}

/* The oldest files leave the kind out. */
static int attribute_kind(const Onnx__Attribute *source) {
    const bool is_present[] = {
        [ONNX__ATTRIBUTE__KIND__REAL] = source->has_real,
        [ONNX__ATTRIBUTE__KIND__INTEGER] = source->has_integer,
        [ONNX__ATTRIBUTE__KIND__STRING] = source->string != NULL,
        [ONNX__ATTRIBUTE__KIND__TENSOR] = source->tensor != NULL,
        [ONNX__ATTRIBUTE__KIND__REALS] = source->n_reals > 0,
        [ONNX__ATTRIBUTE__KIND__INTEGERS] = source->n_integers > 0,
        [ONNX__ATTRIBUTE__KIND__STRINGS] = source->n_strings > 0,
    };
    for (int kind = 0; !source->kind && kind < (int)COUNT_OF(is_present); kind++)
        if (is_present[kind])
            return kind;
    return source->kind;
}

static Reals widen_reals(Arena *arena, const float *items, size_t count) {
    double *reals = ARENA_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++)
        reals[i] = items[i];
    return (Reals){reals, count};
}

/* A value that graphstep cannot hold becomes a string that says so. */
static bool read_value(OnnxReader *reader, const Onnx__Attribute *source, Value *value) {
    Arena *arena = &reader->model->arena;
    int kind = attribute_kind(source);
    if (kind == ONNX__ATTRIBUTE__KIND__TENSOR && source->tensor) {
        const char *refusal = type_refusal(arena, source->tensor);
        const Constant *constant = refusal ? NULL : onnx_read_constant(reader, source->tensor);
        *value = constant ? value_constant(constant) : value_string(refusal ? refusal : "");
        return refusal || constant;
    }
    if (kind == ONNX__ATTRIBUTE__KIND__REAL)
        *value = value_real(source->real);
    else if (kind == ONNX__ATTRIBUTE__KIND__INTEGER)
        *value = value_integer(source->integer);
    else if (kind == ONNX__ATTRIBUTE__KIND__STRING)
        *value = value_string(source->string ? source->string : "");
    else if (kind == ONNX__ATTRIBUTE__KIND__REALS)
        *value = value_reals(widen_reals(arena, source->reals, source->n_reals));
    else if (kind == ONNX__ATTRIBUTE__KIND__INTEGERS)
        *value = value_integers((Integers){source->integers, source->n_integers});
    else if (kind == ONNX__ATTRIBUTE__KIND__STRINGS)
        *value = value_strings((Strings){(const char *const *)source->strings, source->n_strings});
    else
        *value = value_string("this kind of attribute is not supported");
    return true;
}

static bool read_body(NameScope *outer, const Onnx__Attribute *source, size_t own_inputs,
                      NodeParts *parts) {
    OnnxReader *reader = outer->reader;
    if (outer->reading->depth >= MAX_BODY_DEPTH)
        return error_set(reader->error, "bodies are nested more than %d deep", MAX_BODY_DEPTH);
    GraphReading reading = {
        .graph = assemble_graph(reader->model), .outer = outer, .depth = outer->reading->depth + 1};
    NameScope scope = {
        .reader = reader, .reading = &reading, .call = outer->call, .opsets = outer->opsets};
    bool succeeded = onnx_read_graph(&scope, source->graph);

    Body body = {.name = source->name, .graph = reading.graph};
    body.inputs = ARENA_NEW(&reader->model->arena, PortLink, reading.captures.count);
    for (size_t i = 0; i < reading.captures.count; i++) {
        Capture capture = reading.captures.items[i];
        int port = (int)(own_inputs + parts->captures.count);
        body.inputs[body.input_count++] = (PortLink){.port = port, .inner = capture.parameter};
        LIST_PUSH(&parts->captures, capture);
    }
    LIST_PUSH(&parts->bodies, body);
    LIST_FREE(&reading.captures);
    return succeeded;
}

static bool read_attribute(NameScope *scope, const Onnx__Node *node, const Onnx__Attribute *given,
                           NodeParts *parts) {
    const Onnx__Attribute *source = onnx_resolve_attribute(scope->call, given);
    if (!source)
        return true;
    if (source->graph && source != given)
        return error_set(scope->reader->error, "a function cannot take a graph from its caller");
    if (source->graph)
        return read_body(scope, source, node->n_inputs, parts);
    Attribute attribute = {.name = given->name};
    if (!read_value(scope->reader, source, &attribute.value))
        return false;
    LIST_PUSH(&parts->attributes, attribute);
    return true;
}

/* The value of a Constant node, or NULL if it is none that graphstep can hold. */
static const Constant *constant_of(Arena *arena, Value value) {
    switch (value.kind) {
    case VALUE_CONSTANT:
        return value.constant;
    case VALUE_INTEGER:
        return constant_from_integers(arena, TYPE_I64, &SHAPE_SCALAR, &value.integer);
    case VALUE_REAL:
        return constant_from_reals(arena, TYPE_F32, &SHAPE_SCALAR, &value.real);
    case VALUE_INTEGERS:
        return constant_from_integers(arena, TYPE_I64, &SHAPE((Dim)value.integers.count),
                                      value.integers.items);
    case VALUE_REALS:
        return constant_from_reals(arena, TYPE_F32, &SHAPE((Dim)value.reals.count),
                                   value.reals.items);
    default:
        return NULL;
    }
}

static Node *add_constant(NameScope *scope, const char *name, const NodeParts *parts) {
    Graph *graph = scope->reading->graph;
    const Constant *constant = NULL;
    if (parts->attributes.count == 1)
        constant = constant_of(&graph->model->arena, parts->attributes.items[0].value);
    if (constant)
        return assemble_constant(graph, name, constant);
    return onnx_add_refused(graph, "Constant", name,
                            "its value is not a dense tensor of a supported element type");
}

static const Op *find_op(Model *model, const char *domain, const char *name) {
    if (!domain[0])
        return model_opaque_op(model, "onnx.", name);
    return model_opaque_op(model, arena_format(&model->arena, "onnx.%s.", domain), name);
}

static Node *add_opaque(NameScope *scope, const Onnx__Node *source, const char *name,
                        const NodeParts *parts) {
    Model *model = scope->reader->model;
    Error *error = scope->reader->error;
    const char *domain = onnx_domain(source->domain);
    const Onnx__Opset *opset = map_get(scope->opsets, domain);
    size_t input_count = source->n_inputs + parts->captures.count;
    if (!opset && !domain[0]) {
        error_write(error, "the file does not say which opset it uses");
        return NULL;
    }
    if (input_count > MAX_PORTS || source->n_outputs > MAX_PORTS) {
        error_write(error, "it has more than %d inputs or outputs", MAX_PORTS);
        return NULL;
    }
    Node *node = assemble_node(scope->reading->graph, find_op(model, domain, source->op_type), name,
                               (int)input_count, (int)source->n_outputs);
    node->version = opset ? (int)MAX(1, MIN(opset->version, INT_MAX)) : 1;
    for (size_t i = 0; i < source->n_inputs; i++)
        if (source->inputs[i][0])
            onnx_connect(scope->reading, node, (int)i, onnx_binding(scope, source->inputs[i]));
    for (size_t i = 0; i < parts->captures.count; i++)
        onnx_connect(scope->reading, node, (int)(source->n_inputs + i),
                     parts->captures.items[i].outer);
    if (parts->bodies.count > 0) {
        size_t size = parts->bodies.count * sizeof(Body);
        assemble_bodies(node, arena_copy(&model->arena, parts->bodies.items, size),
                        (int)parts->bodies.count);
    }
    bool succeeded =
        assemble_attributes(node, parts->attributes.items, (int)parts->attributes.count, error);
    return succeeded ? node : NULL;
}

static bool read_plain_node(NameScope *scope, const Onnx__Node *source, NodeParts *parts) {
    parts->attributes.count = parts->bodies.count = parts->captures.count = 0;
    for (size_t i = 0; i < source->n_attributes; i++)
        if (!read_attribute(scope, source, source->attributes[i], parts))
            return error_add_context(scope->reader->error, "%s", source->attributes[i]->name);
    const char *name = onnx_node_name(scope, source);
    bool is_constant = string_equal(source->op_type, "Constant") && source->n_outputs == 1 &&
                       !onnx_domain(source->domain)[0] && parts->bodies.count == 0;
    Node *node =
        is_constant ? add_constant(scope, name, parts) : add_opaque(scope, source, name, parts);
    if (!node)
        return false;
    for (size_t i = 0; i < source->n_outputs; i++)
        if (source->outputs[i][0] &&
            !onnx_define(scope->reader, onnx_binding(scope, source->outputs[i]), node->outputs[i]))
            return false;
    return true;
}

static bool read_node(NameScope *scope, const Onnx__Node *source, NodeParts *parts) {
    OnnxReader *reader = scope->reader;
    if (reader->model->node_count >= MAX_NODES)
        return error_set(reader->error, "the model has more than %d nodes", MAX_NODES);
    if (scope->call && reader->model->arena.total > reader->arena_limit)
        return error_set(reader->error, "its functions expand to more than %zu MB",
                         reader->arena_limit >> 20);
    if (source->n_attributes > ONNX_MAX_ATTRIBUTES)
        return error_set(reader->error, "it has more than %d attributes", ONNX_MAX_ATTRIBUTES);
    const Onnx__Function *function = onnx_find_function(reader, source);
    return function ? onnx_expand_call(scope, source, function)
                    : read_plain_node(scope, source, parts);
}

bool onnx_read_nodes(NameScope *scope, Onnx__Node *const *nodes, size_t count) {
    OnnxReader *reader = scope->reader;
    NodeParts parts = {0};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < count; i++) {
        succeeded = read_node(scope, nodes[i], &parts);
        /* Inside a call, the outermost node is the one that the user can find. */
        if (!succeeded && !scope->call)
            error_write_context(reader->error, "node %s", onnx_node_name(scope, nodes[i]));
        if (succeeded && (i + 1) % NODES_PER_REPORT == 0)
            succeeded = progress_report(reader->progress, "reading", i, count, reader->error);
    }
    LIST_FREE(&parts.attributes);
    LIST_FREE(&parts.bodies);
    LIST_FREE(&parts.captures);
    return succeeded;
}
