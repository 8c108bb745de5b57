/* Reductions, running totals, sorting and counting. */
#include "passes/front/tf/common.h"

/* OpenVINO's CPU plugin does not load a reduction over no axes. */
static void lower_reduction(Lower *lower) {
    const char *idle = node_is(lower->node, "tf.EuclideanNorm") ? "Abs($0)" : "Identity($0)";
    bool has_axes = shape_count(&lower_input(lower, 1)->shape) != 0;
    lower_finish(lower, lower_build(lower, has_axes ? lower->row->expression : idle));
}

/* A stable TopK, since TensorFlow gives the first of equal elements. */
static void lower_extreme_index(Lower *lower) {
    Tensor *x = lower_input(lower, 0);
    int64_t axis;
    if (!lower_integer(lower, 1, &axis))
        return;
    if (x->type == TYPE_BOOLEAN)
        x = lower_convert(lower->edit, x, TYPE_I32);
    ElementType type = tf_type_or(lower->node, "output_type", TYPE_I64);
    Tensor *index = BUILD(lower->edit,
                          "Squeeze(TopK($0, 1, axis=$1, mode=$2, sort=\"value\", stable=true, "
                          "index_element_type=$3):1, [$1])",
                          x, axis, node_is(lower->node, "tf.ArgMax") ? "max" : "min",
                          type == TYPE_I64 ? TYPE_I64 : TYPE_I32);
    lower_finish(lower, lower_convert(lower->edit, index, type));
}

/* IR has no running product, so each element multiplies those that a triangular mask leaves. */
static void lower_running_product(Lower *lower) {
    static const char *const comparisons[2][2] = {
        {"LessEqual($0, Unsqueeze($0, [1]))", "Less($0, Unsqueeze($0, [1]))"},
        {"GreaterEqual($0, Unsqueeze($0, [1]))", "Greater($0, Unsqueeze($0, [1]))"},
    };
    Edit *edit = lower->edit;
    Tensor *x = lower_input(lower, 0);
    int64_t given;
    int axis;
    if (!lower_integer(lower, 1, &given) || !lower_axis(lower, x, given, &axis))
        return;
    const char *comparison =
        comparisons[node_flag(lower->node, "reverse")][node_flag(lower->node, "exclusive")];
    Tensor *mask = BUILD(edit, comparison, tf_count_to(edit, tf_dimension(edit, x, axis)));
    lower_finish(lower,
                 BUILD(edit, "ReduceProd(Select($0, Unsqueeze($1, [$2]), like($1, 1)), [$3])",
                       tf_append_axes(edit, mask, x->shape.rank - 1 - axis), x, axis, axis + 1));
}

static void lower_unique(Lower *lower) {
    Tensor *values = lower_build(
        lower, "Unique($0, sorted=false, index_element_type=out_idx, count_element_type=out_idx)");
    if (lower->edit->failed)
        return;
    Tensor *const *found = values->producer->outputs;
    Tensor *outputs[] = {values, found[2], found[3]};
    edit_replace_outputs(lower->edit, lower->node,
                         TENSORS(outputs, MIN(lower->node->output_count, 3)));
}

/* Counts along the last axis. An empty tensor of weights means ones. */
static void lower_bin_count(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *weights = lower_input(lower, 2);
    Tensor *hits =
        BUILD(edit, "Equal(Unsqueeze(Convert($0, destination_type=i64), [-1]), $1)",
              lower_build(lower, lower->row->expression), tf_count_to(edit, lower_input(lower, 1)));
    const char *source = "ReduceSum(ConvertLike($0, $1), [-2])";
    if (node_flag(lower->node, "binary_output"))
        source = "ConvertLike(ReduceLogicalOr($0, [-2]), $1)";
    else if (shape_count(&weights->shape) != 0)
        source = "ReduceSum(Select($0, Reshape($1, Concat(Slice(ShapeOf($0), [0], [-1], [1]), [1], "
                 "axis=0)), like($1, 0)), [-2])";
    lower_finish(lower, BUILD(edit, source, hits, weights));
}

#define REDUCTION(op) op "($0, $1, keep_dims=keep_dims)", "keep_dims=false", lower_reduction, 2
#define TOP_K_OPTIONS "axis=-1, mode=\"max\", sort=\"value\", stable=true"

const Lowering tf_reduction_lowerings[] = {
    {"Sum", REDUCTION("ReduceSum")},
    {"Prod", REDUCTION("ReduceProd")},
    {"Max", REDUCTION("ReduceMax")},
    {"Min", REDUCTION("ReduceMin")},
    {"Mean", REDUCTION("ReduceMean")},
    {"All", REDUCTION("ReduceLogicalAnd")},
    {"Any", REDUCTION("ReduceLogicalOr")},
    {"EuclideanNorm", REDUCTION("ReduceL2")},
    {"Cumsum", "CumSum($0, $1, exclusive=exclusive, reverse=reverse)",
     "exclusive=false reverse=false"},
    {"Cumprod", NULL, "exclusive reverse", lower_running_product, 2},

    {"ArgMax", NULL, "output_type", lower_extreme_index, 2},
    {"ArgMin", NULL, "output_type", lower_extreme_index, 2},
    {"TopK", "TopK($0, k, " TOP_K_OPTIONS ", index_element_type=i32)", "k sorted",
     tf_lower_outputs},
    {"TopKV2", "TopK($0, $1, " TOP_K_OPTIONS ", index_element_type=index_type)",
     "sorted Tk index_type=i32", tf_lower_outputs},
    {"InTopKV2", "Less(ReduceSum(ConvertLike(Greater($0, Gather($0, Unsqueeze($1, [1]), 1, "
                 "batch_dims=1)), $2), [1]), $2)"},
    {"Unique", NULL, "out_idx=i32", lower_unique, 1},
    {"UniqueWithCounts", NULL, "out_idx=i32", lower_unique, 1},

    {"LowerBound",
     "ReduceSum(Convert(Less(Unsqueeze($0, [1]), Unsqueeze($1, [2])), destination_type=out_type), [2])",
     "out_type=i32"},
    {"UpperBound",
     "ReduceSum(Convert(LessEqual(Unsqueeze($0, [1]), Unsqueeze($1, [2])), "
     "destination_type=out_type), [2])",
     "out_type=i32"},
    {"Bucketize",
     "ReduceSum(Convert(GreaterEqual(Unsqueeze(Convert($0, destination_type=f32), [-1]), "
     "boundaries), destination_type=i32), [-1])",
     "boundaries"},
    {"Bincount", "Reshape($0, [-1])", NULL, lower_bin_count, 3},
    {"DenseBincount", "$0", "binary_output", lower_bin_count, 3},
    {0},
};
