#include "src/ops/inference.h"

bool infer_like_input(Inference *inference) {
    return infer_output(inference, inference->inputs[0]->type, &inference->inputs[0]->shape);
}

bool infer_output_at(Inference *inference, int port, ElementType type, const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (dim_is_number(shape->dims[axis]) && shape->dims[axis] < 0)
            return error_set(inference->error, "the output would have a negative size: %s",
                             shape_label(inference->symbols, shape).text);
    if (!inference->symbols && !shape_is_static(shape))
        return error_set(inference->error, "the output's size overflows");
    inference->outputs[port]->type = type;
    inference->outputs[port]->shape = *shape;
    return true;
}

bool infer_output(Inference *inference, ElementType type, const Shape *shape) {
    return infer_output_at(inference, 0, type, shape);
}

bool infer_unknown_dims(Inference *inference, int rank) {
    if (rank > MAX_RANK)
        return error_set(inference->error, "the output would have more than %d axes", MAX_RANK);
    Shape shape = shape_of_rank(MAX(rank, RANK_UNKNOWN));
    return infer_output(inference, inference->inputs[0]->type, &shape);
}

void infer_elements(Inference *inference, const Dim *elements, int count) {
    if (inference->symbols && count > 0)
        inference->outputs[0]->elements =
            arena_copy(inference->arena, elements, (size_t)count * sizeof *elements);
}

void infer_write_refusal(Inference *inference, int port, const char *format, ...) {
    Text cause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&cause, format, arguments);
    va_end(arguments);
    error_write(inference->error, "input %d (%s) is %s, but %s", port,
                op_input_spec(inference->node->op, port).name,
                tensor_label(inference->symbols, inference->inputs[port]).text,
                text_string(&cause));
    text_free(&cause);
}

static Domain domain_of(ElementType type) {
    if (type == TYPE_UNKNOWN)
        return DOMAIN_ANY;
    if (type == TYPE_BOOLEAN)
        return DOMAIN_BOOLEANS;
    return element_is_real(type) ? DOMAIN_REALS : DOMAIN_INTEGERS;
}

bool infer_check_domain(Inference *inference, int port, Domain domain) {
    static const char *const names[DOMAIN_ANY + 1] = {
        [DOMAIN_BOOLEANS] = "booleans",
        [DOMAIN_INTEGERS] = "integers",
        [DOMAIN_BOOLEANS | DOMAIN_INTEGERS] = "integers or booleans",
        [DOMAIN_REALS] = "floating-point numbers",
        [DOMAIN_BOOLEANS | DOMAIN_REALS] = "floating-point numbers or booleans",
        [DOMAIN_NUMBERS] = "numbers",
    };
    if (port >= inference->input_count || (domain_of(inference->inputs[port]->type) & domain))
        return true;
    return infer_refuse(inference, port, "must hold %s", names[domain]);
}

bool infer_check_rank(Inference *inference, int port, int least, int most) {
    if (port >= inference->input_count)
        return true;
    int rank = inference->inputs[port]->shape.rank;
    if (rank == RANK_UNKNOWN || (rank >= least && rank <= most))
        return true;
    if (least == most)
        return infer_refuse(inference, port, "must have rank %d", least);
    return infer_refuse(inference, port, "must have rank %d or %s", rank < least ? least : most,
                        rank < least ? "more" : "less");
}

bool infer_check_single(Inference *inference, int port) {
    if (port >= inference->input_count)
        return true;
    const Shape *shape = &inference->inputs[port]->shape;
    for (int axis = 0; axis < shape->rank; axis++)
        if (dim_conflict(shape->dims[axis], 1))
            return infer_refuse(inference, port, "must have one element");
    return true;
}

static bool merge_type(Inference *inference, int port, ElementType *type) {
    ElementType found = port < inference->input_count ? inference->inputs[port]->type : *type;
    if (*type == TYPE_UNKNOWN)
        *type = found;
    if (found == TYPE_UNKNOWN || found == *type)
        return true;
    return infer_refuse(inference, port, "must be %s like the input before it",
                        element_name(*type));
}

bool infer_common_type(Inference *inference, int first, int end, ElementType *type) {
    *type = TYPE_UNKNOWN;
    for (int port = first; port < end; port++)
        if (!merge_type(inference, port, type))
            return false;
    return true;
}

bool infer_paired_type(Inference *inference, int first, int second, ElementType *type) {
    *type = inference->inputs[first]->type;
    return merge_type(inference, second, type);
}

bool infer_index_type(Inference *inference, const char *attribute, ElementType *type) {
    *type = node_type(inference->node, attribute);
    if (*type == TYPE_I32 || *type == TYPE_I64)
        return true;
    return error_set(inference->error, "%s is %s, but must be i32 or i64", attribute,
                     element_name(*type));
}

bool infer_broadcast(Inference *inference, const Shape *a, const Shape *b, Shape *out) {
    Shape result;
    if (!shape_broadcast(a, b, &result))
        return error_set(inference->error, "shapes %s and %s cannot be broadcast together",
                         shape_label(inference->symbols, a).text,
                         shape_label(inference->symbols, b).text);
    /* min(n, limit) fits n only by being equal to it, or by being 1. */
    for (int back = 1; back <= MIN(a->rank, b->rank); back++) {
        Dim left = a->dims[a->rank - back], right = b->dims[b->rank - back];
        if (dim_unlimited(inference->symbols, left) == right)
            result.dims[result.rank - back] = right;
        else if (dim_unlimited(inference->symbols, right) == left)
            result.dims[result.rank - back] = left;
    }
    *out = result;
    return true;
}

/* A few hugely negative numbers spell symbols. As an axis, size or bound, their neighbour does the
 * same as they would. */
static Dim dim_from_number(int64_t number) {
    return dim_is_number(number) ? number : DIM_UNKNOWN - 1;
}

static void read_list(const Tensor *tensor, DimList *list) {
    int count = tensor_integers(tensor, list->items, MAX_SYMBOLIC_ELEMENTS);
    for (int i = 0; i < count; i++)
        list->items[i] = dim_from_number(list->items[i]);
    if (count < 0)
        count = tensor_dims(tensor, list->items, MAX_SYMBOLIC_ELEMENTS);
    if (count < 0) {
        count = (int)shape_count(&tensor->shape);
        for (int i = 0; i < count; i++)
            list->items[i] = DIM_UNKNOWN;
    }
    list->count = count;
}

bool infer_list(Inference *inference, int port, DimList *list) {
    list->count = 0;
    if (port >= inference->input_count)
        return true;
    const Tensor *tensor = inference->inputs[port];
    bool is_empty = shape_count(&tensor->shape) == 0;
    if (!infer_check_rank(inference, port, 0, 1) ||
        (!is_empty && !infer_check_domain(inference, port, DOMAIN_INTEGERS)))
        return false;
    if (shape_count(&tensor->shape) > MAX_SYMBOLIC_ELEMENTS)
        return infer_refuse(inference, port, "a tensor has at most %d axes", MAX_RANK);
    if (!is_empty)
        read_list(tensor, list);
    return true;
}

bool infer_scalar(Inference *inference, int port, Dim *value) {
    if (!infer_check_single(inference, port) ||
        !infer_check_domain(inference, port, DOMAIN_INTEGERS))
        return false;
    DimList list;
    read_list(inference->inputs[port], &list);
    *value = list.count == 1 ? list.items[0] : DIM_UNKNOWN;
    return true;
}

bool infer_axis(Inference *inference, int port, int rank, int *axis) {
    Dim value;
    *axis = AXIS_UNKNOWN;
    if (!infer_scalar(inference, port, &value))
        return false;
    return rank == RANK_UNKNOWN || !dim_is_number(value) ||
           axis_normalise(value, rank, axis, inference->error);
}

DimList evaluation_list(const Evaluation *evaluation, int port) {
    DimList list = {0};
    if (port < evaluation->input_count)
        list.count = (int)array_count(&evaluation->inputs[port]);
    for (int i = 0; i < list.count; i++)
        list.items[i] = dim_from_number(array_integer(&evaluation->inputs[port], i));
    return list;
}

int evaluation_axis(const Evaluation *evaluation, int port) {
    return (int)index_from_start(array_integer(&evaluation->inputs[port], 0),
                                 evaluation->inputs[0].shape.rank);
}

int node_choice(const Node *node, const char *attribute) {
    const AttributeSpec *spec = node->op->attributes;
    while (!string_equal(spec->name, attribute))
        spec++;
    const char *value = node_string(node, attribute, ""), *word = spec->choices;
    for (int position = 0;; position++) {
        size_t length = strcspn(word, "|");
        if (!word[length] || (strncmp(word, value, length) == 0 && !value[length]))
            return position;
        word += length + 1;
    }
}

Dim dim_list_item(const DimList *list, int index, Dim absent) {
    return list->count == LIST_UNKNOWN ? DIM_UNKNOWN
           : index < list->count       ? list->items[index]
                                       : absent;
}

bool dim_list_is_known(const DimList *list) {
    for (int i = 0; i < list->count; i++)
        if (!dim_is_number(list->items[i]))
            return false;
    return list->count != LIST_UNKNOWN;
}

bool dim_list_axes(const DimList *list, int rank, AxisSet *axes, Error *error) {
    *axes = 0;
    for (int i = 0; i < list->count; i++) {
        int axis;
        if (!axis_normalise(list->items[i], rank, &axis, error))
            return false;
        *axes |= 1U << axis;
    }
    return true;
}

bool shape_append(Shape *shape, Dim dim, Error *error) {
    if (shape->rank == MAX_RANK)
        return error_set(error, "the output would have more than %d axes", MAX_RANK);
    shape->dims[shape->rank++] = dim;
    return true;
}

bool shape_append_range(Shape *shape, const Shape *from, int first, int end, Error *error) {
    for (int axis = first; axis < end; axis++)
        if (!shape_append(shape, from->dims[axis], error))
            return false;
    return true;
}

bool shape_from_list(const DimList *list, Shape *shape, Error *error) {
    *shape = list->count == LIST_UNKNOWN ? SHAPE_UNKNOWN : SHAPE_SCALAR;
    for (int i = 0; i < list->count; i++)
        if (!shape_append(shape, list->items[i], error))
            return false;
    return true;
}
