/* Slicing, padding and reversing. */
#include "passes/front/tf/common.h"

enum {
    MAX_SLICE_ENTRIES = 2 * MAX_RANK + 1 /* every axis, as many new ones, and an ellipsis */
};

static bool has_bit(const Node *node, const char *mask, int entry) {
    return (uint64_t)node_integer(node, mask, 0) >> entry & 1;
}

/* Where an entry has several bits, TensorFlow obeys the first of ellipsis, new axis and shrink, and
 * then no other. IR leaves that open, so only the bit that counts is passed on. */
static void lower_strided_slice(Lower *lower) {
    const Node *node = lower->node;
    int64_t count = -1;
    for (int port = 1; port <= 3; port++)
        count = MAX(count, shape_count(&lower_input(lower, port)->shape));
    if (count < 0 || count > MAX_SLICE_ENTRIES) {
        edit_fail(lower->edit, "its number of indices is unknown or too large");
        return;
    }
    int64_t ellipsis[MAX_SLICE_ENTRIES], added[MAX_SLICE_ENTRIES], shrunk[MAX_SLICE_ENTRIES];
    int64_t open_begin[MAX_SLICE_ENTRIES], open_end[MAX_SLICE_ENTRIES];
    for (int i = 0; i < count; i++) {
        ellipsis[i] = has_bit(node, "ellipsis_mask", i);
        added[i] = !ellipsis[i] && has_bit(node, "new_axis_mask", i);
        shrunk[i] = !ellipsis[i] && !added[i] && has_bit(node, "shrink_axis_mask", i);
        bool is_range = !ellipsis[i] && !added[i] && !shrunk[i];
        open_begin[i] = is_range && has_bit(node, "begin_mask", i);
        open_end[i] = is_range && has_bit(node, "end_mask", i);
    }
    if (count == 0) {
        lower_finish(lower, lower_build(lower, "Identity($0)"));
        return;
    }
    lower_finish(lower,
                 BUILD(lower->edit,
                       "StridedSlice($0, begin_mask=$1, end_mask=$2, new_axis_mask=$3, "
                       "shrink_axis_mask=$4, ellipsis_mask=$5)",
                       node_inputs(node), INTEGERS(open_begin, count), INTEGERS(open_end, count),
                       INTEGERS(added, count), INTEGERS(shrunk, count), INTEGERS(ellipsis, count)));
}

/* A size of -1 means all the rest. Where it is known which sizes those are, no test is built, and
 * the result keeps the dimensions that are known. */
static Tensor *build_slice_end(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *begin = lower_input(lower, 1), *size = lower_input(lower, 2);
    int64_t beyond = begin->type == TYPE_I64 ? INT64_MAX : INT32_MAX;
    int64_t picks[MAX_RANK];
    Dim sizes[MAX_RANK];
    int count = tensor_dims(size, sizes, MAX_RANK), open_count = 0;
    bool is_known = count > 0;
    for (int i = 0; i < count; i++) {
        is_known &= sizes[i] == -1 || dim_never_negative(edit->model->symbols, sizes[i]);
        picks[i] = sizes[i] == -1 ? count : i;
        open_count += sizes[i] == -1;
    }
    Tensor *end = BUILD(edit, "Add($0, $1)", begin, size);
    if (!is_known)
        return BUILD(edit, "Select(Less($1, 0), like($0, $2), $0)", end, size, beyond);
    if (open_count == 0)
        return end;
    return BUILD(edit, "Gather(Concat($0, like($0, [$1]), axis=0), i64($2), 0)", end, beyond,
                 INTEGERS(picks, count));
}

static void lower_slice(Lower *lower) {
    Tensor *begin = lower_input(lower, 1), *end = build_slice_end(lower);
    int64_t ones[MAX_RANK], count = shape_count(&begin->shape);
    for (int i = 0; i < MAX_RANK; i++)
        ones[i] = 1;
    Tensor *steps = count >= 0 && count <= MAX_RANK
                        ? BUILD(lower->edit, "like($0, $1)", begin, INTEGERS(ones, count))
                        : BUILD(lower->edit, "Broadcast(like($0, 1), ShapeOf($0))", begin);
    lower_finish(lower, BUILD(lower->edit, "Slice($0, $1, $2, $3)", lower_input(lower, 0), begin,
                              end, steps));
}

/* Column 0 or 1 of the [rank, 2] paddings. */
static Tensor *build_pads(Lower *lower, int side) {
    Tensor *paddings = lower_input(lower, 1);
    int64_t pairs[2 * MAX_RANK], pads[MAX_RANK];
    int count = tensor_integers(paddings, pairs, 2 * MAX_RANK);
    if (count < 0)
        return BUILD(lower->edit, "Gather($0, i64($1), 1)", paddings, side);
    for (int i = 0; i < count / 2; i++)
        pads[i] = pairs[2 * i + side];
    return BUILD(lower->edit, "i64($0)", INTEGERS(pads, count / 2));
}

static void lower_pad(Lower *lower) {
    const char *mode = node_string(lower->node, "mode", "CONSTANT");
    if (!string_in_words(mode, "CONSTANT REFLECT SYMMETRIC"))
        edit_fail(lower->edit, "the mode %s is unknown", mode);
    Tensor *begin = build_pads(lower, 0), *end = build_pads(lower, 1);
    lower_finish(lower, BUILD(lower->edit, "Pad($0, $1, $2, $3, pad_mode=$4)",
                              lower_input(lower, 0), begin, end, lower_input(lower, 2),
                              string_equal(mode, "CONSTANT")  ? "constant"
                              : string_equal(mode, "REFLECT") ? "reflect"
                                                              : "symmetric"));
}

/* As a Slice with steps of -1, which takes negative axes and which every plugin runs. */
static void lower_reverse(Lower *lower) {
    int64_t axes[MAX_RANK], last[MAX_RANK], before_first[MAX_RANK];
    int count;
    if (!lower_integers(lower, 1, axes, MAX_RANK, &count))
        return;
    for (int i = 0; i < count; i++) {
        last[i] = -1;
        before_first[i] = INT32_MIN;
    }
    lower_finish(lower, BUILD(lower->edit, count ? "Slice($0, $1, $2, $1, $3)" : "Identity($0)",
                              lower_input(lower, 0), INTEGERS(last, count),
                              INTEGERS(before_first, count), INTEGERS(axes, count)));
}

const Lowering tf_slicing_lowerings[] = {
    {"StridedSlice", NULL, "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask",
     lower_strided_slice, 4},
    {"Slice", NULL, NULL, lower_slice, 3},
    {"Pad", NULL, NULL, lower_pad, 2},
    {"PadV2", NULL, NULL, lower_pad, 3},
    {"MirrorPad", NULL, "mode", lower_pad, 2},
    {"ReverseV2", NULL, NULL, lower_reverse, 2},
    {"ReverseSequence", "ReverseSequence($0, $1, batch_axis=batch_dim, seq_axis=seq_dim)",
     "batch_dim=0 seq_dim"},
    {"Roll", "Roll($0, $1, $2)", "Tshift"},
    {0},
};
