#include "src/graph/graph.h"

#include "src/graph/model.h"

bool node_is_present(const Node *node) {
    while (node->alive && node->graph->owner)
        node = node->graph->owner;
    return node->alive && node->graph == node->graph->model->graph;
}

bool node_is_read(const Node *node) {
    for (int port = node->output_count - 1; port >= 0; port--)
        if (node->outputs[port]->reader_count)
            return true;
    return false;
}

bool node_is_end(const Node *node) {
    return node_is(node, "Parameter") || node_is(node, "Result");
}

const char *node_source_name(const Node *node) {
    return node->origin ? node->origin->name : node->name;
}

Tensors node_inputs(const Node *node) {
    Tensor **tensors = ARENA_NEW(&node->graph->model->arena, Tensor *, node->input_count);
    for (int port = 0; port < node->input_count; port++)
        tensors[port] = node->inputs[port].tensor;
    return (Tensors){tensors, (size_t)node->input_count};
}

bool node_same_operation(const Node *a, const Node *b) {
    if (a->op != b->op || a->input_count != b->input_count || a->output_count != b->output_count ||
        a->attribute_count != b->attribute_count || a->body_count || b->body_count)
        return false;
    for (int i = 0; i < a->attribute_count && a->attributes != b->attributes; i++)
        if (!string_equal(a->attributes[i].name, b->attributes[i].name) ||
            !value_equal(a->attributes[i].value, b->attributes[i].value))
            return false;
    return true;
}

const Value *node_attribute(const Node *node, const char *name) {
    for (int i = 0; i < node->attribute_count; i++)
        if (string_equal(node->attributes[i].name, name))
            return &node->attributes[i].value;
    return NULL;
}

static Value attribute_or_none(const Node *node, const char *name) {
    const Value *value = node_attribute(node, name);
    return value ? *value : (Value){VALUE_NONE};
}

int64_t node_integer(const Node *node, const char *name, int64_t fallback) {
    Value value = attribute_or_none(node, name);
    if (value.kind == VALUE_REAL && !value_coerce(NULL, value, VALUE_INTEGER, &value))
        return fallback;
    bool is_integer =
        value.kind == VALUE_INTEGER || value.kind == VALUE_BOOLEAN || value.kind == VALUE_TYPE;
    return is_integer ? value.integer : fallback;
}

double node_real(const Node *node, const char *name, double fallback) {
    Value value = attribute_or_none(node, name);
    if (value.kind == VALUE_INTEGER)
        return (double)value.integer;
    return value.kind == VALUE_REAL ? value.real : fallback;
}

const char *node_string(const Node *node, const char *name, const char *fallback) {
    Value value = attribute_or_none(node, name);
    return value.kind == VALUE_STRING ? value.string : fallback;
}

bool node_flag(const Node *node, const char *name) {
    return node_integer(node, name, 0) != 0;
}

ElementType node_type(const Node *node, const char *name) {
    Value value = attribute_or_none(node, name);
    return value.kind == VALUE_TYPE ? (ElementType)value.integer : TYPE_UNKNOWN;
}

Integers node_integers(const Node *node, const char *name) {
    Value value = attribute_or_none(node, name);
    return value.kind == VALUE_INTEGERS ? value.integers : (Integers){0};
}

Reals node_reals(const Node *node, const char *name) {
    Value value = attribute_or_none(node, name);
    return value.kind == VALUE_REALS ? value.reals : (Reals){0};
}

Strings node_strings(const Node *node, const char *name) {
    Value value = attribute_or_none(node, name);
    return value.kind == VALUE_STRINGS ? value.strings : (Strings){0};
}

Node *tensor_only_reader(const Tensor *tensor) {
    return tensor->reader_count == 1 ? tensor->first_reader->node : NULL;
}

bool tensor_same(const Tensor *a, const Tensor *b) {
    return a == b || (node_is_const(a->producer) && node_is_const(b->producer) &&
                      constant_same(a->constant, b->constant));
}

static const Constant *value_at_hand(const Tensor *tensor) {
    return tensor && tensor->constant && tensor->constant->bytes ? tensor->constant : NULL;
}

bool tensor_integer(const Tensor *tensor, int64_t *value) {
    return tensor_integers(tensor, value, 1) == 1;
}

bool tensor_is_true(const Tensor *tensor) {
    int64_t value;
    return tensor_integer(tensor, &value) && value;
}

bool tensor_real(const Tensor *tensor, double *value) {
    const Constant *constant = value_at_hand(tensor);
    if (!constant || constant->count != 1)
        return false;
    *value = constant_real(constant, 0);
    return true;
}

int tensor_integers(const Tensor *tensor, int64_t *values, int capacity) {
    const Constant *constant = value_at_hand(tensor);
    if (!constant || constant->count > (size_t)capacity)
        return -1;
    for (size_t i = 0; i < constant->count; i++)
        values[i] = constant_integer(constant, i);
    return (int)constant->count;
}

int tensor_dims(const Tensor *tensor, Dim *values, int capacity) {
    int64_t count = tensor ? shape_count(&tensor->shape) : -1;
    if (count < 0 || count > capacity)
        return -1;
    const Constant *constant = value_at_hand(tensor);
    for (int i = 0; i < count; i++) {
        Dim number = constant ? constant_integer(constant, (size_t)i) : DIM_UNKNOWN;
        if (constant)
            values[i] = dim_is_number(number) ? number : DIM_UNKNOWN;
        else
            values[i] = tensor->elements ? tensor->elements[i] : DIM_UNKNOWN;
    }
    return (int)count;
}

bool tensor_axes(const Tensor *tensor, int rank, AxisSet *axes) {
    int64_t list[2 * MAX_RANK];
    int count = tensor_integers(tensor, list, COUNT_OF(list));
    *axes = 0;
    for (int i = 0; i < count; i++) {
        if (rank < 0 || list[i] < -rank || list[i] >= rank)
            return false;
        *axes |= 1U << (list[i] < 0 ? list[i] + rank : list[i]);
    }
    return count >= 0;
}

void tensor_print_type(Text *text, const Symbols *symbols, const Tensor *tensor) {
    text_append(text, tensor->type == TYPE_UNKNOWN ? "?" : element_name(tensor->type));
    shape_print(text, symbols, &tensor->shape);
}

Label tensor_label(const Symbols *symbols, const Tensor *tensor) {
    Text text = {0};
    tensor_print_type(&text, symbols, tensor);
    return label_from_text(&text);
}

static void list_ends(const Graph *graph, const char *op, NodeList *list) {
    for (size_t i = 0; i < graph->ends.count; i++)
        if (graph->ends.items[i]->alive && node_is(graph->ends.items[i], op))
            LIST_PUSH(list, graph->ends.items[i]);
}

void graph_list_parameters(const Graph *graph, NodeList *list) {
    list_ends(graph, "Parameter", list);
}

void graph_list_results(const Graph *graph, NodeList *list) {
    list_ends(graph, "Result", list);
}

void graph_list_nodes(const Graph *graph, NodeList *list) {
    FOR_EACH_NODE (node, graph) {
        LIST_PUSH(list, node);
        for (int i = 0; i < node->body_count; i++)
            graph_list_nodes(node->bodies[i].graph, list);
    }
}

int graph_depth(const Graph *graph) {
    int depth = 0;
    for (; graph->owner; graph = graph->owner->graph)
        depth++;
    return depth;
}
