/* Gathering, scattering and segments. */
#include "passes/front/tf/common.h"

/* The runtime computes i64 in 32 bits, so the bounds of i32 serve for both. */
static Value neutral_of(const char *reduction, ElementType type) {
    const ElementInfo *info = element_info(type == TYPE_I64 ? TYPE_I32 : type);
    if (string_in_words(reduction, "min max"))
        return value_real(string_equal(reduction, "min") ? info->highest : info->lowest);
    return value_integer(string_equal(reduction, "prod"));
}

/* Reduces the rows of `data` into `count` rows, by the ids of input 1. Rows with a negative id are
 * to be dropped, so they go to one more row, which is cut off. */
static Tensor *build_segments(Lower *lower, Tensor *data, Tensor *count, const char *reduction) {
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
        data, neutral_of(reduction, data->type), shape, rows, reduction, count);
}

/* In this function and the next, the row's expression is the kind of reduction. */
static void lower_unsorted_segments(Lower *lower) {
    lower_finish(lower, build_segments(lower, lower_input(lower, 0), lower_input(lower, 2),
                                       lower->row->expression));
}

/* Here the mean, least and greatest of no rows are zero. */
static void lower_sorted_segments(Lower *lower) {
    const char *reduction = lower->row->expression;
    bool is_mean = string_equal(reduction, "mean");
    Tensor *count = lower_build(lower, "Add(ReduceMax($1, [0]), 1)");
    Tensor *result =
        build_segments(lower, lower_input(lower, 0), count, is_mean ? "sum" : reduction);
    if (!string_in_words(reduction, "sum prod")) {
        Tensor *ones = lower_build(lower, "Broadcast(like($0, 1), ShapeOf($0))");
        result = BUILD(lower->edit,
                       is_mean ? "Divide($0, Maximum($1, 1), m_pythondiv=false)"
                               : "Select(Greater($1, 0), $0, like($0, 0))",
                       result, build_segments(lower, ones, count, "sum"));
    }
    lower_finish(lower, result);
}

static void lower_partition(Lower *lower) {
    int count = lower->node->output_count;
    Tensor **parts = memory_allocate((size_t)count, sizeof *parts);
    for (int i = 0; i < count; i++)
        if (lower->node->outputs[i]->reader_count > 0)
            parts[i] = BUILD(lower->edit, "GatherND($0, Transpose(NonZero(Equal($1, $2)), [1, 0]))",
                             lower_input(lower, 0), lower_input(lower, 1), i);
    edit_replace_outputs(lower->edit, lower->node, TENSORS(parts, count));
    free(parts);
}

/* The first half of the inputs says which rows those of the second half are. Later ones win. */
static void lower_stitch(Lower *lower) {
    Edit *edit = lower->edit;
    int count = lower->node->input_count / 2, index_rank, rank;
    Tensor *first = lower_input(lower, count);
    if (!lower_rank(lower, lower_input(lower, 0), &index_rank) || !lower_rank(lower, first, &rank))
        return;
    Tensor *all = BUILD(edit, "i64([-1])");
    for (int i = 0; i < count; i++)
        all = BUILD(edit, "Concat($0, Reshape($1, [-1]), axis=0)", all, tf_indices(lower, i));
    Tensor *merged =
        BUILD(edit,
              "Broadcast(like($0, 0), Concat(Add(ReduceMax($1, [0], keep_dims=true), 1), "
              "$2, axis=0))",
              first, all, lower_dimensions(edit, first, index_rank, rank));
    for (int i = 0; i < count; i++)
        merged = BUILD(edit, "ScatterNDUpdate($0, Unsqueeze($1, [-1]), $2)", merged,
                       lower_input(lower, i), lower_input(lower, count + i));
    lower_finish(lower, merged);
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
    {"SegmentSum", "sum", NULL, lower_sorted_segments, 2},
    {"SegmentProd", "prod", NULL, lower_sorted_segments, 2},
    {"SegmentMin", "min", NULL, lower_sorted_segments, 2},
    {"SegmentMax", "max", NULL, lower_sorted_segments, 2},
    {"SegmentMean", "mean", NULL, lower_sorted_segments, 2},
    {"DynamicPartition", NULL, "num_partitions", lower_partition, 2},
    {"DynamicStitch", NULL, NULL, lower_stitch, 2},
    {"ParallelDynamicStitch", NULL, NULL, lower_stitch, 2},
    {0},
};
