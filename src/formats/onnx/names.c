/* Ties the names in a file to tensors, across graphs and function calls. */
#include "src/formats/onnx/reader.h"

const char *onnx_scoped_name(const NameScope *scope, const char *name) {
    if (!scope->call)
        return name;
    return arena_format(&scope->reader->model->arena, "%s/%s", scope->call->name, name);
}

Binding *onnx_binding(NameScope *scope, const char *name) {
    void **slot = map_slot(&scope->bindings, name);
    if (!*slot) {
        Binding *binding = ARENA_NEW(&scope->reader->model->arena, Binding, 1);
        binding->name = scope->is_function ? onnx_scoped_name(scope, name) : name;
        binding->may_be_captured = !scope->is_function;
        *slot = binding;
    }
    return *slot;
}

bool onnx_define(OnnxReader *reader, Binding *binding, Tensor *tensor) {
    if (binding->tensor || binding->is_absent)
        return error_set(reader->error, "tensor %s is defined twice", binding->name);
    binding->tensor = tensor;
    tensor->name = binding->name;
    return true;
}

void onnx_connect(GraphReading *reading, Node *node, int port, Binding *binding) {
    if (binding->tensor)
        assemble_connect(node, port, binding->tensor);
    else if (!binding->is_absent)
        LIST_PUSH(&reading->pending, (PendingInput){node, port, binding});
}

/* The nearest outer binding of that name that is defined or absent so far; or NULL. */
static const Binding *find_settled(const NameScope *scope, const char *name) {
    for (; scope; scope = scope->reading->outer) {
        const Binding *binding = map_get(&scope->bindings, name);
        if (binding && (binding->tensor || binding->is_absent))
            return binding;
        if (scope->is_function)
            break;
    }
    return NULL;
}

bool onnx_capture(GraphReading *reading, Binding *binding) {
    if (!reading->outer || !binding->may_be_captured)
        return false;
    const Binding *settled = find_settled(reading->outer, binding->name);
    if (settled && settled->is_absent) {
        binding->is_absent = true;
        return true;
    }
    Node *node;
    /* A constant gets a node of its own in the body, where rules can see its value. */
    if (settled && node_is(settled->tensor->producer, "Const")) {
        node = assemble_constant(reading->graph, binding->name, settled->tensor->constant);
    } else {
        node = assemble_parameter(reading->graph, binding->name, TYPE_UNKNOWN, &SHAPE_UNKNOWN);
        LIST_PUSH(&reading->captures, (Capture){onnx_binding(reading->outer, binding->name), node});
    }
    binding->tensor = node->outputs[0];
    binding->tensor->name = binding->name;
    return true;
}

bool onnx_connect_pending(OnnxReader *reader, GraphReading *reading) {
    for (size_t i = 0; i < reading->pending.count; i++) {
        PendingInput input = reading->pending.items[i];
        Binding *binding = input.binding;
        if (!binding->tensor && !binding->is_absent && !onnx_capture(reading, binding))
            return error_set(reader->error, "node %s reads tensor %s, which nothing defines",
                             input.node->name, binding->name);
        if (binding->tensor)
            assemble_connect(input.node, input.port, binding->tensor);
    }
    return true;
}
