/* Gathering, scattering and segments. */
#include "passes/front/tf/common.h"

/* Reduces the rows of input 0 into `count` rows that start as `neutral`. Rows with a negative id
 * are to be dropped, so they go to one more row, which is cut off. */
static Tensor *build_segments(Lower *lower, Tensor *data, Tensor *count, const char *reduction,
                              Value neutral) {
    Edit *edit = lower->edit;
    Tensor *ids = tf_indices(lower, 1);
    int id_rank, rank;
    if (!lower_rank(lower, ids, &id_rank) || !lower_rank(lower, data, &rank))
        return data;
    count = BUILD(edit, "Reshape($0, [1])", lower_convert(edit, count, TYPE_I64));
    Tensor *shape = BUILD(edit, "Add($0, 1)", count);
    if (id_rank < rank)
        shape = BUILD(edit, "Concat($0, $1, axis=0)", shape,
                      lower_dimensions(edit, data, id_rank, rank));
    Tensor *rows = BUILD(edit, "Select(Less($0, 0), $1, $0)", tf_append_axes(edit, ids, 1), count);
    return BUILD(
        edit,
        "Slice(ScatterNDUpdate(Broadcast(like($0, $1), $2), $3, $0, reduction=$4), [0], $5, "
        "[1])",
        data, neutral, shape, rows, reduction, count);
}

/* The runtime computes i64 in 32 bits, so the bounds of i32 serve for both. */
static Value bound_of(ElementType type, bool highest) {
    const ElementInfo *info = element_info(type == TYPE_I64 ? TYPE_I32 : type);
    return value_real(highest ? info->highest : info->lowest);
}

/* The row's expression holds the kind of reduction. */
static void lower_unsorted_segments(Lower *lower) {
    const char *reduction = lower->row->expression;
    Tensor *data = lower_input(lower, 0);
    Value neutral = string_in_words(reduction, "min max")
                        ? bound_of(data->type, string_equal(reduction, "min"))
                        : value_integer(string_equal(reduction, "prod"));
    lower_finish(lower, build_segments(lower, data, lower_input(lower, 2), reduction, neutral));
}

static Tensor *build_sorted_sums(Lower *lower, Tensor *data) {
    Tensor *count = lower_build(lower, "Add(ReduceMax($1, [0]), 1)");
    return build_segments(lower, data, count, "sum", value_integer(0));
}

static void lower_segment_sum(Lower *lower) {
    lower_finish(lower, build_sorted_sums(lower, lower_input(lower, 0)));
}

static void lower_segment_mean(Lower *lower) {
    Tensor *sums = build_sorted_sums(lower, lower_input(lower, 0));
    Tensor *sizes =
        build_sorted_sums(lower, lower_build(lower, "Broadcast(like($0, 1), ShapeOf($0))"));
    lower_finish(lower,
                 BUILD(lower->edit, "Divide($0, Maximum($1, 1), m_pythondiv=false)", sums, sizes));
}

static void lower_inverse_permutation(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *order = lower_input(lower, 0);
    lower_finish(lower, BUILD(edit, "ScatterUpdate($0, $0, ConvertLike($1, $0), 0)", order,
                              tf_count_to(edit, tf_dimension(edit, order, 0))));
}

const Lowering tf_indexing_lowerings[] = {
    {"Gather", "Gather($0, $1, 0)", "validate_indices"},
    {"GatherV2", "Gather($0, $1, $2, batch_dims=batch_dims)", "batch_dims=0"},
    {"ResourceGather", "Gather($0, $1, batch_dims, batch_dims=batch_dims)",
     "batch_dims=0 validate_indices"},
    {"GatherNd", "GatherND($0, $1)", "bad_indices_policy"},
    {"ResourceGatherNd", "GatherND($0, $1)"},
    {"Where", "Transpose(NonZero($0), [1, 0])"},
    {"OneHot", "OneHot($0, $1, $2, $3, axis=axis)", "axis=-1 TI"},
    {"InvertPermutation", NULL, NULL, lower_inverse_permutation, 1},

    {"ScatterNd", "ScatterNDUpdate(Broadcast(like($1, 0), $2), $0, $1, reduction=\"sum\")",
     "bad_indices_policy"},
    {"TensorScatterUpdate", "ScatterNDUpdate($0, $1, $2)", "bad_indices_policy"},
    {"TensorScatterAdd", "ScatterNDUpdate($0, $1, $2, reduction=\"sum\")", "bad_indices_policy"},
    {"TensorScatterSub", "ScatterNDUpdate($0, $1, $2, reduction=\"sub\")", "bad_indices_policy"},
    {"TensorScatterMin", "ScatterNDUpdate($0, $1, $2, reduction=\"min\")", "bad_indices_policy"},
    {"TensorScatterMax", "ScatterNDUpdate($0, $1, $2, reduction=\"max\")", "bad_indices_policy"},

    {"UnsortedSegmentSum", "sum", "Tnumsegments", lower_unsorted_segments, 3},
    {"UnsortedSegmentProd", "prod", "Tnumsegments", lower_unsorted_segments, 3},
    {"UnsortedSegmentMin", "min", "Tnumsegments", lower_unsorted_segments, 3},
    {"UnsortedSegmentMax", "max", "Tnumsegments", lower_unsorted_segments, 3},
    {"SegmentSum", NULL, NULL, lower_segment_sum, 2},
    {"SegmentMean", NULL, NULL, lower_segment_mean, 2},
    {0},
};
