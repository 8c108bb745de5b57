#include "src/ops/operands.h"

#include <inttypes.h>

bool operand_match_shape(Inference *inference, int port, int rank, Dim *dims) {
    const Shape *shape = &inference->inputs[port]->shape;
    Shape wanted = {.rank = rank};
    memcpy(wanted.dims, dims, rank * sizeof *dims);
    if (shape_conflict(shape, &wanted))
        return infer_refuse(inference, port, "must have the shape %s",
                            shape_label(inference->symbols, &wanted).text);
    wanted = shape_merge(&wanted, shape);
    memcpy(dims, wanted.dims, rank * sizeof *dims);
    return true;
}

bool operand_merge_types(Inference *inference, int first, int end) {
    ElementType *merged = &inference->outputs[0]->type;
    for (int port = first; port < MIN(end, inference->input_count); port++) {
        ElementType type = inference->inputs[port]->type;
        if (!infer_check_domain(inference, port, DOMAIN_NUMBERS))
            return false;
        if (*merged == TYPE_UNKNOWN)
            *merged = type;
        if (type != TYPE_UNKNOWN && type != *merged)
            return infer_refuse(inference, port, "must be %s like the data", element_name(*merged));
    }
    return true;
}

Dim operand_dim(const Inference *inference, int port, int axis) {
    const Shape *shape = &inference->inputs[port]->shape;
    if (axis >= shape->rank || axis < -shape->rank)
        return DIM_UNKNOWN;
    return shape->dims[index_from_start(axis, shape->rank)];
}

bool operand_read_sizes(Inference *inference, int port, int count, Dim *sizes) {
    if (!infer_check_domain(inference, port, DOMAIN_INTEGERS) ||
        !operand_match_shape(inference, port, 1, (Dim[]){count}))
        return false;
    bool known = tensor_dims(inference->inputs[port], sizes, count) == count;
    for (int i = 0; i < count; i++) {
        if (!known)
            sizes[i] = DIM_UNKNOWN;
        if (dim_is_number(sizes[i]) && (sizes[i] < 0 || sizes[i] > MAX_ELEMENTS))
            return infer_refuse(inference, port, "%" PRId64 " is no size", sizes[i]);
    }
    return true;
}

bool operand_read_axes(Inference *inference, int port, int rank, int *axes, int *count) {
    const Tensor *tensor = inference->inputs[port];
    int64_t values[MAX_RANK];
    if (!infer_check_domain(inference, port, DOMAIN_INTEGERS) ||
        !infer_check_rank(inference, port, 0, 1))
        return false;
    if (shape_count(&tensor->shape) > MAX_RANK)
        return error_set(inference->error, "there are more than %d axes", MAX_RANK);
    *count = rank == RANK_UNKNOWN ? -1 : tensor_integers(tensor, values, MAX_RANK);
    AxisSet seen = 0;
    for (int i = 0; i < *count; i++) {
        if (!axis_normalise(values[i], rank, &axes[i], inference->error))
            return false;
        if (axes_contain(seen, axes[i]))
            return error_set(inference->error, "axis %d is listed twice", axes[i]);
        seen |= 1U << axes[i];
    }
    return true;
}

bool operand_check_attribute(Inference *inference, const char *name, int64_t least, int64_t most) {
    int64_t value = node_integer(inference->node, name, 0);
    return (value >= least && value <= most) ||
           error_set(inference->error, "%s is %" PRId64 ", not %" PRId64 " to %" PRId64, name,
                     value, least, most);
}

int operand_choice(const Node *node, const char *name) {
    const AttributeSpec *spec = node->op->attributes;
    while (!string_equal(spec->name, name))
        spec++;
    const char *value = node_string(node, name, ""), *word = spec->choices;
    for (int index = 0;; index++) {
        size_t length = strcspn(word, "|");
        if (!word[length] || (length == strlen(value) && strncasecmp(word, value, length) == 0))
            return index;
        word += length + 1;
    }
}
