/* Reductions, and the ops that pick or sort along an axis. */
#include <math.h>

#include "passes/front/onnx/families.h"

static Tensor *all_axes(Edit *edit, Tensor *data) {
    if (data->shape.rank != RANK_UNKNOWN)
        return onnx_axis_range(edit, 0, data->shape.rank);
    return BUILD(edit, "Range(i64(0), Squeeze(ShapeOf(ShapeOf($0))), i64(1), output_type=i64)",
                 data);
}

static Tensor *read_axes(Lower *lower) {
    Tensor *axes = onnx_list_operand(lower, 1, "axes");
    bool keeps_empty = onnx_flag(lower, "noop_with_empty_axes", false);
    int64_t count = axes ? shape_count(&axes->shape) : 0;
    if (count == 0)
        return keeps_empty ? onnx_axis_range(lower->edit, 0, 0)
                           : all_axes(lower->edit, lower_input(lower, 0));
    if (count < 0 && !keeps_empty)
        edit_fail(lower->edit, "the number of axes must be known before the model runs");
    return axes;
}

/* The runtime needs to know each rank, which it cannot tell from axes that arrive at run time. */
static bool hides_rank(const Tensor *data, const Tensor *axes) {
    return !axes->constant && data->shape.rank != RANK_UNKNOWN &&
           dim_is_number(onnx_dim(axes, 0)) && onnx_dim(axes, 0) <= data->shape.rank;
}

/* The expression takes the data, the axes and keep_dims. */
static Tensor *reduce(Lower *lower, Tensor *data, const char *expression) {
    Edit *edit = lower->edit;
    Tensor *axes = read_axes(lower);
    bool keeps = onnx_flag(lower, "keepdims", true);
    /* The runtime does not load a reduction over no axes. */
    if (shape_count(&axes->shape) == 0)
        return BUILD(edit, expression, BUILD(edit, "Unsqueeze($0, [0])", data),
                     onnx_axis_range(edit, 0, 1), (bool)false);
    if (keeps || !hides_rank(data, axes))
        return BUILD(edit, expression, data, axes, keeps);
    Tensor *others = onnx_other_axes(edit, axes, (int)onnx_dim(axes, 0), data->shape.rank);
    return BUILD(edit, "Reshape($0, Gather(ShapeOf($1), $2, 0))",
                 BUILD(edit, expression, data, axes, (bool)true), data, others);
}

static void lower_reduction(Lower *lower) {
    lower_finish(lower, reduce(lower, lower_input(lower, 0), lower->row->expression));
}

static void lower_logarithmic(Lower *lower) {
    if (element_is_integer(lower_input(lower, 0)->type))
        edit_fail(lower->edit, "it is not supported on integers");
    lower_reduction(lower);
}

/* `of_nothing` is the result for an empty set, where the runtime gives the largest finite real. */
static void reduce_to_extreme(Lower *lower, double of_nothing) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0);
    bool is_logical = data->type == TYPE_BOOLEAN;
    Tensor *result = reduce(lower, is_logical ? lower_convert(edit, data, TYPE_U8) : data,
                            lower->row->expression);
    if (element_is_real(data->type) && shape_count(&data->shape) == 0)
        result = BUILD(edit, "Broadcast(like($0, $1), ShapeOf($0))", result, of_nothing);
    lower_finish(lower, is_logical ? lower_convert(edit, result, TYPE_BOOLEAN) : result);
}

static void lower_maximum(Lower *lower) {
    reduce_to_extreme(lower, -INFINITY);
}

static void lower_minimum(Lower *lower) {
    reduce_to_extreme(lower, INFINITY);
}

/* The largest element is taken out first, so that no exponential overflows. */
#define FINITE_MAXIMUM(keep) "Clamp(ReduceMax($0, $1, keep_dims=" keep "), min=-3e38, max=3e38)"
#define LOG_SUM_EXP                                                                                \
    "Add(Log(ReduceSum(Exp(Subtract($0, " FINITE_MAXIMUM(                                          \
        "true") ")), $1, keep_dims=$2)), " FINITE_MAXIMUM("$2") ")"

static void lower_global_pool(Lower *lower) {
    Tensor *data = lower_input(lower, 0);
    int rank;
    if (lower_rank(lower, data, &rank))
        lower_finish(lower, BUILD(lower->edit, lower->row->expression, data,
                                  onnx_axis_range(lower->edit, 2, rank),
                                  (double)node_integer(lower->node, "p", 2)));
}

static Tensor *take_top(Edit *edit, Tensor *data, Value count, int64_t axis, const char *mode) {
    return BUILD(edit,
                 "TopK($0, $1, axis=$2, mode=$3, sort=\"value\", stable=true, "
                 "index_element_type=i64)",
                 data, count, axis, mode);
}

static void find_extreme(Lower *lower, const char *mode) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0);
    int64_t axis = node_integer(lower->node, "axis", 0);
    bool wants_last = onnx_flag(lower, "select_last_index", false);
    Tensor *searched = wants_last ? onnx_reverse(edit, data, axis) : data;
    Tensor *index = onnx_sibling(edit, take_top(edit, searched, value_integer(1), axis, mode), 1);
    if (wants_last)
        index = BUILD(edit, "Subtract(Subtract($0, 1), $1)", onnx_size(edit, data, axis), index);
    if (!onnx_flag(lower, "keepdims", true))
        index = BUILD(edit, "Squeeze($0, [$1])", index, axis);
    lower_finish(lower, index);
}

static void lower_arg_max(Lower *lower) {
    find_extreme(lower, "max");
}

static void lower_arg_min(Lower *lower) {
    find_extreme(lower, "min");
}

static void lower_top_k(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *count =
        onnx_scalar_input(lower, 1, (double)node_integer(lower->node, "k", -1), TYPE_I64);
    Tensor *values = take_top(edit, lower_input(lower, 0), value_tensor(count),
                              node_integer(lower->node, "axis", -1),
                              onnx_flag(lower, "largest", true) ? "max" : "min");
    ONNX_FINISH(lower, values, onnx_sibling(edit, values, 1));
}

static void lower_cumulative_sum(Lower *lower) {
    lower_finish(lower,
                 BUILD(lower->edit, "CumSum($0, $1, exclusive=$2, reverse=$3)",
                       lower_input(lower, 0), onnx_scalar(lower->edit, lower_input(lower, 1)),
                       onnx_flag(lower, "exclusive", false), onnx_flag(lower, "reverse", false)));
}

static void lower_unique(Lower *lower) {
    Edit *edit = lower->edit;
    const Value *axis = node_attribute(lower->node, "axis");
    Tensor *values =
        BUILD(edit, "Unique($0, $1, sorted=$2, index_element_type=i64, count_element_type=i64)",
              lower_input(lower, 0), axis ? build_operand(edit, *axis, TYPE_I64) : NULL,
              onnx_flag(lower, "sorted", true));
    ONNX_FINISH(lower, values, onnx_sibling(edit, values, 1), onnx_sibling(edit, values, 2),
                onnx_sibling(edit, values, 3));
}

#define REDUCTION(op, expression, function)                                                        \
    { op, expression, "axes keepdims noop_with_empty_axes", function, .inputs = 1 }

const Lowering onnx_reduction_lowerings[] = {
    REDUCTION("ReduceL1", "ReduceL1($0, $1, keep_dims=$2)", lower_reduction),
    REDUCTION("ReduceL2", "ReduceL2($0, $1, keep_dims=$2)", lower_reduction),
    REDUCTION("ReduceLogSum", "Log(ReduceSum($0, $1, keep_dims=$2))", lower_logarithmic),
    REDUCTION("ReduceLogSumExp", LOG_SUM_EXP, lower_logarithmic),
    REDUCTION("ReduceMax", "ReduceMax($0, $1, keep_dims=$2)", lower_maximum),
    REDUCTION("ReduceMean", "ReduceMean($0, $1, keep_dims=$2)", lower_reduction),
    REDUCTION("ReduceMin", "ReduceMin($0, $1, keep_dims=$2)", lower_minimum),
    REDUCTION("ReduceProd", "ReduceProd($0, $1, keep_dims=$2)", lower_reduction),
    REDUCTION("ReduceSum", "ReduceSum($0, $1, keep_dims=$2)", lower_reduction),
    REDUCTION("ReduceSumSquare", "ReduceSum(Multiply($0, $0), $1, keep_dims=$2)", lower_reduction),
    {"GlobalAveragePool", "ReduceMean($0, $1, keep_dims=true)", .lower = lower_global_pool,
     .inputs = 1},
    {"GlobalMaxPool", "ReduceMax($0, $1, keep_dims=true)", .lower = lower_global_pool, .inputs = 1},
    {"GlobalLpPool",
     "Power(ReduceSum(Power(Abs($0), $2), $1, keep_dims=true), Divide(1, like($0, $2)))", "p",
     lower_global_pool, .inputs = 1, .since = 2},
    {"ArgMax", NULL, "axis keepdims select_last_index", lower_arg_max, .inputs = 1},
    {"ArgMin", NULL, "axis keepdims select_last_index", lower_arg_min, .inputs = 1},
    {"TopK", NULL, "axis k largest sorted", lower_top_k, .inputs = 1},
    {"CumSum", NULL, "exclusive reverse", lower_cumulative_sum, .inputs = 2},
    {"Unique", NULL, "axis sorted", lower_unique, .inputs = 1},
    {0},
};
