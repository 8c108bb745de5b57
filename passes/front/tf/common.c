#include "passes/front/tf/common.h"

bool tf_is_channels_last(Lower *lower) {
    const char *format = node_string(lower->node, "data_format", "NHWC");
    if (!string_in_words(format, "NHWC NDHWC NCHW NCDHW"))
        edit_fail(lower->edit, "the data_format %s is not supported", format);
    return !string_starts_with(format, "NC");
}

Tensor *tf_to_channels_first(Lower *lower, Tensor *tensor, int rank) {
    int64_t order[MAX_RANK] = {0, rank - 1};
    for (int axis = 2; axis < rank; axis++)
        order[axis] = axis - 1;
    if (!tf_is_channels_last(lower))
        return tensor;
    return BUILD(lower->edit, "Transpose($0, $1)", tensor, INTEGERS(order, rank));
}

Tensor *tf_from_channels_first(Lower *lower, Tensor *tensor, int rank) {
    int64_t order[MAX_RANK] = {0};
    for (int axis = 1; axis < rank; axis++)
        order[axis] = axis + 1 < rank ? axis + 1 : 1;
    if (!tf_is_channels_last(lower))
        return tensor;
    return BUILD(lower->edit, "Transpose($0, $1)", tensor, INTEGERS(order, rank));
}

ElementType tf_type_or(const Node *node, const char *name, ElementType fallback) {
    return node_attribute(node, name) ? node_type(node, name) : fallback;
}

Tensor *tf_indices(Lower *lower, int port) {
    return lower_convert(lower->edit, lower_input(lower, port), TYPE_I64);
}

Tensor *tf_dimension(Edit *edit, Tensor *tensor, int axis) {
    return BUILD(edit, "Gather(ShapeOf($0), i64($1), 0)", tensor, axis);
}

Tensor *tf_count_to(Edit *edit, Tensor *end) {
    return BUILD(edit, "Range(like($0, 0), $0, like($0, 1), output_type=i64)", end);
}

Tensor *tf_take_column(Edit *edit, Tensor *tensor, int column) {
    return BUILD(edit, "Gather($0, i64([$1]), -1)", tensor, column);
}

Tensor *tf_append_axes(Edit *edit, Tensor *tensor, int count) {
    int64_t axes[MAX_RANK];
    for (int i = 0; i < count; i++)
        axes[i] = i - count;
    return count > 0 ? BUILD(edit, "Unsqueeze($0, $1)", tensor, INTEGERS(axes, count)) : tensor;
}

static bool find_attribute(void *node, const char *name, Value *out) {
    const Value *value = node_attribute(node, name);
    if (value)
        *out = *value;
    return value != NULL;
}

void tf_lower_on_images(Lower *lower) {
    Value images = value_tensor(tf_to_channels_first(lower, lower_input(lower, 0), 4));
    Scope scope = {&images, 1, find_attribute, .context = lower->node};
    Tensor *result = build_tensor(lower->edit, lower->row->expression, &scope);
    lower_finish(lower, tf_from_channels_first(lower, result, 4));
}

void tf_lower_outputs(Lower *lower) {
    Tensor *first = lower_build(lower, lower->row->expression);
    if (!lower->edit->failed)
        edit_replace_node(lower->edit, lower->node, first->producer);
}
