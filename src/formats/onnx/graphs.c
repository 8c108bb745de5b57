/* Reads one graph: its initializers, inputs, nodes and outputs, and the types that it declares. */
#include "src/formats/onnx/reader.h"
#include "src/formats/onnx/types.h"

/* Exporters write these for any size that they do not know, so two of them need not be equal. */
static bool is_dimension_name(const char *name) {
    return name[0] && !strchr("?*-0123456789", name[0]) &&
           !string_in_words(name, "None none null unk unknown dynamic");
}

static Dim read_dimension(OnnxReader *reader, const Onnx__Dimension *source) {
    if (source->has_value)
        return source->value >= 0 ? source->value : DIM_UNKNOWN;
    if (!is_dimension_name(source->name) || map_get(&reader->placeholders, source->name))
        return DIM_UNKNOWN;
    return dim_symbol(reader->model->symbols, source->name);
}

static const Onnx__TensorType *tensor_type_of(const Onnx__ValueInfo *info) {
    return info->type ? info->type->tensor : NULL;
}

static ElementType declared_type(const Onnx__ValueInfo *info) {
    const Onnx__TensorType *type = tensor_type_of(info);
    return type ? onnx_element_type(type->element_type) : TYPE_UNKNOWN;
}

/* A name that one input has for its first axis and for another, or for three axes, is more likely
 * an exporter's word for "any size" than a promise that they are equal. */
static void find_placeholders(OnnxReader *reader, const Onnx__ValueInfo *input) {
    const Onnx__TensorType *type = tensor_type_of(input);
    size_t rank = type && type->shape ? MIN(type->shape->n_dims, MAX_RANK) : 0;
    for (size_t axis = 0; axis < rank; axis++) {
        const char *name = type->shape->dims[axis]->name;
        int repeats = 0;
        for (size_t later = axis + 1; later < rank; later++)
            repeats += string_equal(name, type->shape->dims[later]->name);
        if (repeats >= (axis == 0 ? 1 : 2))
            map_put(&reader->placeholders, name, name);
    }
}

static Shape declared_shape(OnnxReader *reader, const Onnx__ValueInfo *info) {
    const Onnx__TensorType *type = tensor_type_of(info);
    if (!type || !type->shape || type->shape->n_dims > MAX_RANK)
        return SHAPE_UNKNOWN;
    Shape shape = {.rank = (int)type->shape->n_dims};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = read_dimension(reader, type->shape->dims[axis]);
    return shape;
}

/* Why a model cannot have this input, or NULL. */
static const char *input_refusal(Arena *arena, const Onnx__ValueInfo *info) {
    const Onnx__TensorType *type = tensor_type_of(info);
    if (!info->type)
        return "the file gives this input no type";
    if (!type)
        return "inputs that are sequences, maps, optionals or sparse are not supported";
    if (declared_type(info) == TYPE_UNKNOWN)
        return arena_format(arena, "element type %s is not supported",
                            onnx_type_name(type->element_type));
    if (type->shape && type->shape->n_dims > MAX_RANK)
        return arena_format(arena, "rank %zu is more than %d", type->shape->n_dims, MAX_RANK);
    return NULL;
}

static bool read_input(NameScope *scope, const Onnx__ValueInfo *info) {
    Model *model = scope->reader->model;
    Graph *graph = scope->reading->graph;
    bool is_main = !scope->reading->outer;
    Binding *binding = onnx_binding(scope, info->name);
    /* Before IR version 4, every initializer is listed as an input too, also in a body. */
    if (binding->tensor && !node_is(binding->tensor->producer, "Parameter"))
        return true;
    const char *refusal = is_main ? input_refusal(&model->arena, info) : NULL;
    Shape shape = declared_shape(scope->reader, info);
    Node *node = refusal ? onnx_add_refused(graph, "Input", info->name, refusal)
                         : assemble_parameter(graph, info->name, declared_type(info), &shape);
    return onnx_define(scope->reader, binding, node->outputs[0]);
}

static bool read_initializers(NameScope *scope, const Onnx__Graph *source) {
    OnnxReader *reader = scope->reader;
    for (size_t i = 0; i < source->n_initializers; i++) {
        const char *name = source->initializers[i]->name;
        Node *node = onnx_add_tensor(scope, name, source->initializers[i]);
        if (!node)
            return error_add_context(reader->error, "initializer %s", name);
        if (!onnx_define(reader, onnx_binding(scope, name), node->outputs[0]))
            return false;
    }
    for (size_t i = 0; i < source->n_sparse_initializers; i++) {
        const Onnx__Tensor *values = source->sparse_initializers[i]->values;
        const char *name = values ? values->name : "";
        Node *node = onnx_add_refused(scope->reading->graph, "Initializer", name,
                                      "sparse tensors are not supported");
        if (!onnx_define(reader, onnx_binding(scope, name), node->outputs[0]))
            return false;
    }
    return true;
}

static bool read_output(NameScope *scope, const char *name) {
    Binding *binding = onnx_binding(scope, name);
    if (!binding->tensor)
        onnx_capture(scope->reading, binding);
    if (!binding->tensor)
        return error_set(scope->reader->error, "nothing defines the output %s", name);
    assemble_result(scope->reading->graph, name, binding->tensor);
    return true;
}

/* Declared types are often stale. They last only where no lowering finds the true ones. */
static void declare_types(NameScope *scope, Onnx__ValueInfo *const *infos, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const Binding *binding = map_get(&scope->bindings, infos[i]->name);
        Tensor *tensor = binding ? binding->tensor : NULL;
        if (!tensor || !node_has_trait(tensor->producer, OP_OPAQUE))
            continue;
        tensor->type = declared_type(infos[i]);
        tensor->shape = declared_shape(scope->reader, infos[i]);
    }
}

static bool read_parts(NameScope *scope, const Onnx__Graph *source) {
    for (size_t i = 0; !scope->reading->outer && i < source->n_inputs; i++)
        find_placeholders(scope->reader, source->inputs[i]);
    if (!read_initializers(scope, source))
        return false;
    for (size_t i = 0; i < source->n_inputs; i++)
        if (!read_input(scope, source->inputs[i]))
            return false;
    if (!onnx_read_nodes(scope, source->nodes, source->n_nodes) ||
        !onnx_connect_pending(scope->reader, scope->reading))
        return false;
    for (size_t i = 0; i < source->n_outputs; i++)
        if (!read_output(scope, source->outputs[i]->name))
            return false;
    declare_types(scope, source->value_infos, source->n_value_infos);
    declare_types(scope, source->outputs, source->n_outputs);
    return true;
}

bool onnx_read_graph(NameScope *scope, const Onnx__Graph *source) {
    bool succeeded = read_parts(scope, source);
    map_free(&scope->bindings);
    LIST_FREE(&scope->reading->pending);
    return succeeded;
}
