/* Cutting, joining and padding. */
#include "passes/front/onnx/families.h"

static Tensor *unit_steps(Edit *edit, Tensor *starts) {
    static const int64_t ones[MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    Dim count = onnx_dim(starts, 0);
    if (dim_is_number(count) && count <= MAX_RANK)
        return build_operand(edit, value_integers(INTEGERS(ones, count)), starts->type);
    return BUILD(edit, "Broadcast(like($0, 1), ShapeOf($0))", starts);
}

static void lower_slice(Lower *lower) {
    Tensor *starts = onnx_list_operand(lower, 1, "starts"), *steps = lower_input(lower, 4);
    if (!starts) {
        onnx_refuse_attribute(lower, "starts");
        return;
    }
    lower_finish(lower, BUILD(lower->edit, "Slice($0, $1, $2, $3, $4)", lower_input(lower, 0),
                              starts, onnx_list_operand(lower, 2, "ends"),
                              steps ? steps : unit_steps(lower->edit, starts),
                              onnx_list_operand(lower, 3, "axes")));
}

/* From opset 18 on, the last part may be smaller than the others. */
static Tensor *uneven_lengths(Lower *lower, int64_t axis, int count) {
    Tensor *data = lower_input(lower, 0);
    Dim size = onnx_dim(data, axis);
    if (lower->node->version < 18 || count < 2 || (dim_is_number(size) && size % count == 0))
        return NULL;
    Tensor *part = BUILD(lower->edit, "Divide(Add($0, $1), $2)",
                         onnx_size_vector(lower->edit, data, axis), count - 1, count);
    return BUILD(lower->edit, "Concat(Broadcast($0, [$1]), [-1], axis=0)", part, count - 1);
}

static void lower_split(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0), *lengths = onnx_list_operand(lower, 1, "split");
    int64_t axis = node_integer(lower->node, "axis", 0);
    int count = lower->node->output_count;
    onnx_require_attribute(lower, "num_outputs", count);
    if (!lengths || onnx_dim(lengths, 0) == 0)
        lengths = uneven_lengths(lower, axis, count);
    else if (!dim_is_number(onnx_dim(lengths, 0)))
        lengths = BUILD(edit, "Reshape($0, [$1])", lengths, count);
    else if (onnx_dim(lengths, 0) != count)
        edit_fail(edit, "split has %lld lengths for %d outputs", (long long)onnx_dim(lengths, 0),
                  count);
    Tensor *first = lengths ? BUILD(edit, "VariadicSplit($0, $1, $2)", data, axis, lengths)
                            : BUILD(edit, "Split($0, $1, num_splits=$2)", data, axis, count);
    if (!edit->failed)
        edit_replace_node(edit, lower->node, first->producer);
}

/* The amounts before and after, for every axis. */
typedef struct Padding {
    Tensor *before, *after;
} Padding;

/* A value for each of `axes` as one for every axis, with 0 for the others. */
static Tensor *spread_over_axes(Lower *lower, Tensor *values, Tensor *axes) {
    int rank;
    if (!axes || !lower_rank(lower, lower_input(lower, 0), &rank))
        return values;
    return BUILD(lower->edit, "ScatterUpdate(Broadcast(i64(0), [$0]), $1, $2, 0)", rank,
                 onnx_positive_axes(lower->edit, axes, rank), values);
}

static Padding split_pads(Edit *edit, Tensor *pads) {
    int64_t amounts[2 * MAX_RANK];
    int count = tensor_integers(pads, amounts, 2 * MAX_RANK), half = count / 2;
    if (count >= 0 && count % 2 == 0)
        return (Padding){
            build_operand(edit, value_integers(INTEGERS(amounts, half)), TYPE_I64),
            build_operand(edit, value_integers(INTEGERS(amounts + half, half)), TYPE_I64)};
    Tensor *before = BUILD(edit, "Split($0, 0, num_splits=2)", pads);
    return (Padding){before, onnx_sibling(edit, before, 1)};
}

/* What a negative amount crops does not wrap around. */
static Tensor *pad_by_wrapping(Lower *lower, Padding padding) {
    Edit *edit = lower->edit;
    Tensor *data = BUILD(edit, "Pad($0, Minimum($1, 0), Minimum($2, 0), pad_mode=\"edge\")",
                         lower_input(lower, 0), padding.before, padding.after);
    Tensor *result = data;
    int rank = 0;
    lower_rank(lower, data, &rank);
    for (int axis = 0; axis < rank; axis++) {
        Tensor *before = BUILD(edit, "Maximum(Gather($0, $1, 0), 0)", padding.before, axis);
        Tensor *after = BUILD(edit, "Maximum(Gather($0, $1, 0), 0)", padding.after, axis);
        if (!onnx_is_zero(before) || !onnx_is_zero(after))
            result = BUILD(edit,
                           "Gather($0, FloorMod(Range(Negative($1), Add($3, $2), i64(1), "
                           "output_type=i64), $3), $4)",
                           result, before, after, onnx_size(edit, data, axis), axis);
    }
    return result;
}

static void lower_pad(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0), *pads = onnx_list_operand(lower, 1, "pads");
    const char *mode = onnx_choose(lower, "mode",
                                   SPELLINGS({"constant", "constant"}, {"reflect", "reflect"},
                                             {"edge", "edge"}, {"wrap", "wrap"}));
    if (!pads) {
        onnx_refuse_attribute(lower, "pads");
        return;
    }
    Padding padding = split_pads(edit, pads);
    padding.before = spread_over_axes(lower, padding.before, lower_input(lower, 3));
    padding.after = spread_over_axes(lower, padding.after, lower_input(lower, 3));
    if (string_equal(mode, "wrap")) {
        lower_finish(lower, pad_by_wrapping(lower, padding));
        return;
    }
    Tensor *value = NULL;
    if (string_equal(mode, "constant"))
        value = onnx_scalar_input(lower, 2, node_real(lower->node, "value", 0), data->type);
    lower_finish(lower, BUILD(edit, "Pad($0, $1, $2, $3, pad_mode=$4)", data, padding.before,
                              padding.after, value, mode));
}

/* Negative amounts crop. The odd element goes to the end, whether it is added or taken. */
static void lower_center_crop_pad(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0), *axes = onnx_list_operand(lower, 2, "axes");
    Tensor *sizes = lower_build(lower, "ShapeOf($0)");
    if (axes)
        sizes = BUILD(edit, "Gather($0, $1, 0)", sizes, axes);
    Tensor *growth = BUILD(edit, "Subtract($0, $1)",
                           lower_convert(edit, lower_input(lower, 1), TYPE_I64), sizes);
    growth = spread_over_axes(lower, growth, axes);
    Tensor *before = BUILD(edit, "Divide($0, 2, m_pythondiv=false)", growth);
    lower_finish(lower,
                 BUILD(edit, "Pad($0, $1, Subtract($2, $1), like($0, 0), pad_mode=\"constant\")",
                       data, before, growth));
}

const Lowering onnx_slicing_lowerings[] = {
    {"Slice", NULL, "starts ends axes", lower_slice, .inputs = 1},
    {"Split", NULL, "axis split num_outputs", lower_split, .inputs = 1},
    {"Concat", "Concat(inputs, axis=axis)", "axis=1"},
    {"Pad", NULL, "mode pads value", lower_pad, .inputs = 1, .since = 2},
    {"CenterCropPad", NULL, "axes", lower_center_crop_pad, .inputs = 2},
    {0},
};
