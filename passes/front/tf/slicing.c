/* Slicing, padding and reversing. */
#include "passes/front/tf/common.h"

enum {
    MAX_SLICE_ENTRIES = 2 * MAX_RANK + 1 /* every axis, as many new ones, and an ellipsis */
};

static bool has_bit(const Node *node, const char *mask, int entry) {
    return (uint64_t)node_integer(node, mask, 0) >> entry & 1;
}

typedef struct Masks {
    int count;
    int64_t ellipsis[MAX_SLICE_ENTRIES], added[MAX_SLICE_ENTRIES], shrunk[MAX_SLICE_ENTRIES];
    int64_t open_begin[MAX_SLICE_ENTRIES], open_end[MAX_SLICE_ENTRIES];
} Masks;

/* Where an entry has several bits, TensorFlow obeys the first of ellipsis, new axis and shrink, and
 * then no other. IR leaves that open, so only the bit that counts is passed on. */
static Masks read_masks(const Node *node, int count) {
    Masks masks = {count};
    for (int i = 0; i < count; i++) {
        masks.ellipsis[i] = has_bit(node, "ellipsis_mask", i);
        masks.added[i] = !masks.ellipsis[i] && has_bit(node, "new_axis_mask", i);
        bool takes_axis = !masks.ellipsis[i] && !masks.added[i];
        masks.shrunk[i] = takes_axis && has_bit(node, "shrink_axis_mask", i);
        masks.open_begin[i] = takes_axis && !masks.shrunk[i] && has_bit(node, "begin_mask", i);
        masks.open_end[i] = takes_axis && !masks.shrunk[i] && has_bit(node, "end_mask", i);
    }
    return masks;
}

/* OpenVINO's CPU plugin reads the wrong elements where one slice both adds and drops axes. So the
 * new axes are added first, and their entries become whole ranges. */
static Tensor *add_axes_first(Edit *edit, Tensor *x, Masks *masks) {
    int64_t axes[MAX_SLICE_ENTRIES];
    int count = 0, origin = 0;
    for (int i = 0; i < masks->count; i++) {
        if (masks->ellipsis[i])
            origin = masks->count;
        if (!masks->added[i])
            continue;
        axes[count++] = i - origin;
        masks->added[i] = false;
        masks->open_begin[i] = masks->open_end[i] = true;
    }
    return count ? BUILD(edit, "Unsqueeze($0, $1)", x, INTEGERS(axes, count)) : x;
}

static Tensor *build_masked_slice(Edit *edit, Tensor *x, Tensors bounds, const Masks *masks) {
    int count = masks->count;
    return BUILD(edit,
                 count ? "StridedSlice($0, $1, begin_mask=$2, end_mask=$3, new_axis_mask=$4, "
                         "shrink_axis_mask=$5, ellipsis_mask=$6)"
                       : "Identity($0)",
                 x, bounds, INTEGERS(masks->open_begin, count), INTEGERS(masks->open_end, count),
                 INTEGERS(masks->added, count), INTEGERS(masks->shrunk, count),
                 INTEGERS(masks->ellipsis, count));
}

/* The bounds as a constant, if all of them that count are known. */
static Tensor *settle_bounds(Edit *edit, Tensor *bounds, const Masks *masks, const int64_t *open) {
    Dim values[MAX_SLICE_ENTRIES];
    bool are_known = tensor_dims(bounds, values, MAX_SLICE_ENTRIES) == masks->count;
    for (int i = 0; are_known && i < masks->count; i++) {
        values[i] = open[i] || masks->ellipsis[i] ? 0 : values[i];
        are_known = dim_is_number(values[i]);
    }
    return are_known ? BUILD(edit, "like($0, $1)", bounds, INTEGERS(values, masks->count)) : bounds;
}

/* x[i] with i known only at run time. OpenVINO's CPU plugin cannot load that as a StridedSlice when
 * the shapes are static, so the indexed axes are left whole and then gathered. */
static Tensor *slice_then_gather(Lower *lower, Tensor *x, const Masks *masks,
                                 const int64_t *steps) {
    Edit *edit = lower->edit;
    Masks ranges = *masks;
    bool is_whole = true;
    int ellipsis = masks->count;
    for (int i = 0; i < masks->count; i++) {
        ranges.open_begin[i] |= masks->shrunk[i];
        ranges.open_end[i] |= masks->shrunk[i];
        ranges.shrunk[i] = false;
        ellipsis = masks->ellipsis[i] ? i : ellipsis;
        is_whole &=
            masks->ellipsis[i] || (ranges.open_begin[i] && ranges.open_end[i] && steps[i] == 1);
    }
    Tensor *begin = lower_input(lower, 1);
    if (!is_whole) {
        Tensor *bounds[] = {begin, lower_input(lower, 2), lower_input(lower, 3)};
        bounds[0] = settle_bounds(edit, bounds[0], &ranges, ranges.open_begin);
        bounds[1] = settle_bounds(edit, bounds[1], &ranges, ranges.open_end);
        x = build_masked_slice(edit, x, TENSORS(bounds, 3), &ranges);
    }
    /* From the ellipsis outwards, so that no Gather renumbers the axis of a later one. */
    for (int k = 0; k < masks->count; k++) {
        int i = k < ellipsis ? ellipsis - 1 - k : k;
        if (masks->shrunk[i])
            x = BUILD(edit, "Gather($0, Gather($1, $2, 0), $3)", x, begin, i,
                      i < ellipsis ? i : i - masks->count);
    }
    return x;
}

static bool indexes_at_run_time(const Lower *lower, const Masks *masks, int64_t *steps) {
    bool indexes = false;
    if (lower_input(lower, 1)->constant ||
        tensor_integers(lower_input(lower, 3), steps, MAX_SLICE_ENTRIES) != masks->count)
        return false;
    for (int i = 0; i < masks->count; i++) {
        if (masks->shrunk[i] && steps[i] != 1)
            return false;
        indexes |= masks->shrunk[i] != 0;
    }
    return indexes;
}

static Tensor *build_strided_slice(Lower *lower, Tensor *x) {
    int64_t count = -1, steps[MAX_SLICE_ENTRIES];
    for (int port = 1; port <= 3; port++)
        count = MAX(count, shape_count(&lower_input(lower, port)->shape));
    if (count < 0 || count > MAX_SLICE_ENTRIES) {
        edit_fail(lower->edit, "its number of indices is unknown or too large");
        return x;
    }
    Masks masks = read_masks(lower->node, (int)count);
    if (node_integer(lower->node, "shrink_axis_mask", 0))
        x = add_axes_first(lower->edit, x, &masks);
    if (indexes_at_run_time(lower, &masks, steps))
        return slice_then_gather(lower, x, &masks, steps);
    return build_masked_slice(lower->edit, x, TENSORS(node_inputs(lower->node).items + 1, 3),
                              &masks);
}

static void lower_strided_slice(Lower *lower) {
    lower_finish(lower, build_strided_slice(lower, lower_input(lower, 0)));
}

/* The same slice of the elements' numbers tells where the new values go. */
static void lower_slice_update(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *shape = lower_build(lower, "ShapeOf($0)"),
           *flat = lower_build(lower, "Reshape($0, [-1])");
    Tensor *numbers = tf_count_to(edit, tf_dimension(edit, flat, 0));
    Tensor *places = build_strided_slice(lower, BUILD(edit, "Reshape($0, $1)", numbers, shape));
    lower_finish(lower,
                 BUILD(edit, "Reshape(ScatterUpdate($0, $1, Broadcast($2, ShapeOf($1)), 0), $3)",
                       flat, places, lower_input(lower, 4), shape));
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
        return BUILD(edit, "Select(Less($1, 0), ShapeOf($2, output_type=$3), $0)", end, size,
                     lower_input(lower, 0), begin->type);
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

#define MASKS "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask"

const Lowering tf_slicing_lowerings[] = {
    {"StridedSlice", NULL, MASKS, lower_strided_slice, 4},
    {"TensorStridedSliceUpdate", NULL, MASKS, lower_slice_update, 5},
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
