#include "passes/front/onnx/operands.h"

#include "src/formats/onnx/types.h"

void onnx_refuse_attribute(Lower *lower, const char *name) {
    const Value *value = node_attribute(lower->node, name);
    if (!value) {
        edit_fail(lower->edit, "attribute %s is missing", name);
        return;
    }
    Text text = {0};
    value_print(&text, NULL, *value);
    edit_fail(lower->edit, "%s=%s is not supported", name, text_string(&text));
    text_free(&text);
}

void onnx_require_attribute(Lower *lower, const char *name, int64_t value) {
    if (node_integer(lower->node, name, value) != value)
        onnx_refuse_attribute(lower, name);
}

void onnx_refuse_input(Lower *lower, int port, const char *name) {
    if (lower_input(lower, port))
        edit_fail(lower->edit, "the input %s is not supported", name);
}

void onnx_refuse_output(Lower *lower, int port, const char *name) {
    if (onnx_is_read(lower, port))
        edit_fail(lower->edit, "the output %s is not supported", name);
}

/* One of another kind would be read as if it were absent. */
static void require_kind(Lower *lower, const char *name, ValueKind kind) {
    const Value *value = node_attribute(lower->node, name);
    if (value && value->kind != kind)
        onnx_refuse_attribute(lower, name);
}

Integers onnx_integers(Lower *lower, const char *name) {
    require_kind(lower, name, VALUE_INTEGERS);
    return node_integers(lower->node, name);
}

const char *onnx_choose(Lower *lower, const char *name, const Spelling *spellings) {
    require_kind(lower, name, VALUE_STRING);
    const char *given = node_string(lower->node, name, spellings[0].onnx);
    for (const Spelling *spelling = spellings; spelling->onnx; spelling++)
        if (string_equal(spelling->onnx, given))
            return spelling->ir;
    onnx_refuse_attribute(lower, name);
    return spellings[0].ir;
}

bool onnx_flag(const Lower *lower, const char *name, bool fallback) {
    return node_integer(lower->node, name, fallback) != 0;
}

ElementType onnx_type_attribute(Lower *lower, const char *name, ElementType fallback) {
    int64_t code = node_integer(lower->node, name, 0);
    ElementType type = code == 0 ? fallback : onnx_element_type(code);
    if (type != TYPE_UNKNOWN)
        return type;
    edit_fail(lower->edit, "%s=%s is not supported", name, onnx_type_name(code));
    return TYPE_F32;
}

Tensor *onnx_required_input(Lower *lower, int port) {
    Tensor *input = lower_input(lower, port);
    if (input)
        return input;
    edit_fail(lower->edit, "its input %d is missing", port);
    return edit_placeholder(lower->edit);
}

Tensor *onnx_list_operand(Lower *lower, int port, const char *name) {
    if (!node_attribute(lower->node, name))
        return lower_input(lower, port);
    return build_operand(lower->edit, value_integers(onnx_integers(lower, name)), TYPE_I64);
}

Tensor *onnx_scalar_input(Lower *lower, int port, double fallback, ElementType type) {
    Tensor *input = lower_input(lower, port);
    return input ? onnx_scalar(lower->edit, input)
                 : build_operand(lower->edit, value_real(fallback), type);
}

bool onnx_is_read(const Lower *lower, int port) {
    return port < lower->node->output_count && lower->node->outputs[port]->reader_count > 0;
}

void onnx_finish(Lower *lower, Tensor *const *outputs, int count) {
    edit_replace_outputs(lower->edit, lower->node,
                         TENSORS(outputs, MIN(count, lower->node->output_count)));
}

Tensor *onnx_sibling(const Edit *edit, Tensor *first, int port) {
    return edit->failed ? first : first->producer->outputs[port];
}

Dim onnx_dim(const Tensor *tensor, int64_t axis) {
    int rank = tensor->shape.rank;
    if (rank == RANK_UNKNOWN || axis < -rank || axis >= rank)
        return DIM_UNKNOWN;
    return tensor->shape.dims[axis < 0 ? axis + rank : axis];
}

bool onnx_static_dim(Lower *lower, const Tensor *tensor, int64_t axis, const char *what,
                     int64_t *size) {
    *size = onnx_dim(tensor, axis);
    if (dim_is_number(*size) && *size <= MAX_ELEMENTS)
        return true;
    edit_fail(lower->edit, "%s must be known before the model runs", what);
    *size = 1;
    return false;
}

Tensor *onnx_size(Edit *edit, Tensor *tensor, int64_t axis) {
    Dim size = onnx_dim(tensor, axis);
    return dim_is_number(size) ? build_operand(edit, value_integer(size), TYPE_I64)
                               : BUILD(edit, "Gather(ShapeOf($0), i64($1), 0)", tensor, axis);
}

Tensor *onnx_size_vector(Edit *edit, Tensor *tensor, int64_t axis) {
    Dim size = onnx_dim(tensor, axis);
    return dim_is_number(size) ? build_operand(edit, value_integers(INTEGERS(&size, 1)), TYPE_I64)
                               : BUILD(edit, "Gather(ShapeOf($0), i64([$1]), 0)", tensor, axis);
}

Tensor *onnx_positions(Edit *edit, Tensor *tensor, int64_t axis) {
    return BUILD(edit, "Range(i64(0), $0, i64(1), output_type=i64)", onnx_size(edit, tensor, axis));
}

bool onnx_is_zero(const Tensor *tensor) {
    double value;
    return tensor->constant && constant_is_uniform(tensor->constant, &value) && value == 0;
}

Tensor *onnx_scalar(Edit *edit, Tensor *tensor) {
    if (tensor->shape.rank == 0)
        return tensor;
    return BUILD(edit, "Reshape($0, $1)", tensor, INTEGERS(NULL, 0));
}

Tensor *onnx_vector(Edit *edit, Tensor *tensor) {
    return tensor->shape.rank == 1 ? tensor : BUILD(edit, "Reshape($0, [-1])", tensor);
}

Tensor *onnx_axis_range(Edit *edit, int first, int end) {
    int64_t axes[MAX_RANK];
    int count = 0;
    for (int axis = first; axis < end && count < MAX_RANK; axis++)
        axes[count++] = axis;
    return build_operand(edit, value_integers(INTEGERS(axes, count)), TYPE_I64);
}

Tensor *onnx_positive_axes(Edit *edit, Tensor *axes, int rank) {
    return BUILD(edit, "Select(Less($0, 0), Add($0, $1), $0)", axes, rank);
}

Tensor *onnx_other_axes(Edit *edit, Tensor *axes, int count, int rank) {
    Tensor *is_listed = BUILD(edit, "ReduceLogicalOr(Equal(Unsqueeze($0, [1]), $1), [1])",
                              onnx_axis_range(edit, 0, rank), onnx_positive_axes(edit, axes, rank));
    return BUILD(edit, "Reshape(NonZero(LogicalNot($0)), [$1])", is_listed, MAX(rank - count, 0));
}

Tensor *onnx_along_axis(Edit *edit, Tensor *vector, int axis, int rank) {
    if (axis == rank - 1 && vector->shape.rank == 1)
        return vector;
    int64_t shape[MAX_RANK];
    for (int i = 0; i < rank; i++)
        shape[i] = i == axis ? -1 : 1;
    return BUILD(edit, "Reshape($0, $1)", vector, INTEGERS(shape, rank));
}

Tensor *onnx_move_axis(Lower *lower, Tensor *tensor, int64_t from, int64_t to) {
    int source, target;
    if (from == to || !lower_axis(lower, tensor, from, &source) ||
        !lower_axis(lower, tensor, to, &target) || source == target)
        return tensor;
    int rank, next = 0;
    if (!lower_rank(lower, tensor, &rank))
        return tensor;
    int64_t order[MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        next += next == source;
        order[axis] = axis == target ? source : next++;
    }
    return BUILD(lower->edit, "Transpose($0, $1)", tensor, INTEGERS(order, rank));
}

Tensor *onnx_reverse(Edit *edit, Tensor *tensor, int64_t axis) {
    return BUILD(edit, "Slice($0, [-1], [$1], [-1], [$2])", tensor, -(int64_t)INT32_MAX, axis);
}

Tensor *onnx_add_optional(Edit *edit, Tensor *tensor, Tensor *addend) {
    return addend ? BUILD(edit, "Add($0, $1)", tensor, addend) : tensor;
}

Tensor *onnx_scale(Edit *edit, Tensor *tensor, double factor) {
    return factor == 1 ? tensor : BUILD(edit, "Multiply($0, $1)", tensor, factor);
}
