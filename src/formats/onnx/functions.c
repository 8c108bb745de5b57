/* Expands calls of a model's local functions in place. */
#include "src/formats/onnx/reader.h"

enum {
    MAX_CALL_DEPTH = 64,
    MAX_FUNCTION_OPSETS = 256,
};

const char *onnx_function_key(Arena *arena, const char *domain, const char *name,
                              const char *overload) {
    return arena_format(arena, "%s\n%s\n%s", onnx_domain(domain), name, overload);
}

const Onnx__Function *onnx_find_function(OnnxReader *reader, const Onnx__Node *source) {
    if (reader->functions.count == 0)
        return NULL;
    return map_get(&reader->functions, onnx_function_key(&reader->model->arena, source->domain,
                                                         source->op_type, source->overload));
}

static const Onnx__Attribute *find_attribute(Onnx__Attribute *const *attributes, size_t count,
                                             const char *name) {
    for (size_t i = 0; i < count; i++)
        if (string_equal(attributes[i]->name, name))
            return attributes[i];
    return NULL;
}

const Onnx__Attribute *onnx_resolve_attribute(const FunctionCall *call,
                                              const Onnx__Attribute *attribute) {
    if (!attribute || !attribute->reference[0])
        return attribute;
    if (!call)
        return NULL;
    const char *name = attribute->reference;
    const Onnx__Attribute *given = onnx_resolve_attribute(
        call->caller, find_attribute(call->node->attributes, call->node->n_attributes, name));
    return given ? given
                 : find_attribute(call->function->defaults, call->function->n_defaults, name);
}

static void bind_inputs(NameScope *scope, NameScope *caller) {
    const Onnx__Function *function = scope->call->function;
    const Onnx__Node *source = scope->call->node;
    for (size_t i = 0; i < function->n_inputs; i++) {
        if (i < source->n_inputs && source->inputs[i][0])
            map_put(&scope->bindings, function->inputs[i], onnx_binding(caller, source->inputs[i]));
        else
            onnx_binding(scope, function->inputs[i])->is_absent = true;
    }
}

/* An output that is also an input, or another output, needs a node to have a name of its own. */
static bool bind_output(NameScope *scope, const char *formal, Binding *actual) {
    Binding *taken = map_get(&scope->bindings, formal);
    if (!taken) {
        map_put(&scope->bindings, formal, actual);
        return true;
    }
    const Op *identity = model_opaque_op(scope->reader->model, "onnx.", "Identity");
    Node *node = assemble_node(scope->reading->graph, identity, actual->name, 1, 1);
    node->version = 1;
    onnx_connect(scope->reading, node, 0, taken);
    return onnx_define(scope->reader, actual, node->outputs[0]);
}

static bool bind_outputs(NameScope *scope, NameScope *caller) {
    const Onnx__Node *source = scope->call->node;
    for (size_t i = 0; i < source->n_outputs; i++)
        if (source->outputs[i][0] && !bind_output(scope, scope->call->function->outputs[i],
                                                  onnx_binding(caller, source->outputs[i])))
            return false;
    return true;
}

static bool check_call(const FunctionCall *call, Error *error) {
    const Onnx__Function *function = call->function;
    for (const FunctionCall *outer = call->caller; outer; outer = outer->caller)
        if (outer->function == function)
            return error_set(error, "function %s calls itself", function->name);
    if (call->depth > MAX_CALL_DEPTH)
        return error_set(error, "function calls are nested more than %d deep", MAX_CALL_DEPTH);
    if (call->node->n_inputs > function->n_inputs || call->node->n_outputs > function->n_outputs)
        return error_set(error, "function %s has fewer inputs or outputs than its call",
                         function->name);
    if (function->n_defaults > ONNX_MAX_ATTRIBUTES || function->n_opsets > MAX_FUNCTION_OPSETS)
        return error_set(error, "function %s has too many attributes or opsets", function->name);
    return true;
}

bool onnx_expand_call(NameScope *caller, const Onnx__Node *source, const Onnx__Function *function) {
    OnnxReader *reader = caller->reader;
    FunctionCall call = {
        .function = function,
        .node = source,
        .caller = caller->call,
        .name = onnx_node_name(caller, source),
        .depth = caller->call ? caller->call->depth + 1 : 1,
    };
    if (!check_call(&call, reader->error))
        return false;
    Map opsets = {0};
    map_put(&opsets, "", map_get(caller->opsets, ""));
    onnx_index_opsets(&opsets, function->opsets, function->n_opsets);
    NameScope scope = {.reader = reader,
                       .reading = caller->reading,
                       .call = &call,
                       .opsets = &opsets,
                       .is_function = true};
    bind_inputs(&scope, caller);
    bool succeeded =
        bind_outputs(&scope, caller) && onnx_read_nodes(&scope, function->nodes, function->n_nodes);
    map_free(&scope.bindings);
    map_free(&opsets);
    return succeeded;
}
