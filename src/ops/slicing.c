/* Ops that take evenly spaced elements along each axis. Bounds are as in Python. */
#include <inttypes.h>

#include "src/ops/copy.h"
#include "src/ops/inference.h"

/* What a slice takes of one axis. The start counts only in evaluation. */
typedef struct Cut {
    Dim start, length, step;
} Cut;

typedef struct Slicing {
    const Node *node;
    Symbols *symbols;
    const Shape *data;
    DimList begin, end, steps, axes;
    Error *error;

    Cut cuts[MAX_RANK];
    Shape shape;
} Slicing;

/* A bound as a position from `low` to size + low, where low is 0 forwards and -1 backwards.
 * Exporters write "to the end" as the largest i32 or i64. */
static Dim place_bound(Symbols *symbols, Dim bound, Dim size, Dim low) {
    Dim high = dim_add(symbols, size, low);
    if (dim_is_number(bound) && dim_is_number(size)) {
        int64_t position = index_from_start(bound, size);
        return MAX(low, MIN(position, high));
    }
    if (dim_is_number(bound) && (bound >= INT32_MAX || bound <= -INT32_MAX))
        return bound > 0 ? high : low;
    if (bound == 0 && low == 0)
        return 0;
    if (dim_never_negative(symbols, bound))
        return dim_minimum(symbols, bound, high);
    Dim position = dim_add(symbols, size, bound);
    return dim_never_exceeds(symbols, bound, -1) && dim_never_exceeds(symbols, low, position)
               ? position
               : DIM_UNKNOWN;
}

static bool cut_axis(Slicing *slicing, int axis, Dim begin, Dim end, Dim step) {
    Symbols *symbols = slicing->symbols;
    Cut *cut = &slicing->cuts[axis];
    *cut = (Cut){DIM_UNKNOWN, DIM_UNKNOWN, step};
    if (step == 0)
        return error_set(slicing->error, "the step along axis %d is 0", axis);
    if (!dim_is_number(step))
        return true;
    Dim size = slicing->data->dims[axis], low = step < 0 ? -1 : 0;
    Dim start = place_bound(symbols, begin, size, low), stop = place_bound(symbols, end, size, low);
    Dim span = step > 0 ? dim_subtract(symbols, stop, start) : dim_subtract(symbols, start, stop);
    cut->start = start;
    cut->length = dim_count_steps(symbols, span, step);
    return true;
}

/* How many axes the slice names, or LIST_UNKNOWN. */
static bool count_entries(const Slicing *slicing, int *count) {
    const DimList *lists[] = {&slicing->begin, &slicing->end, &slicing->steps, &slicing->axes};
    *count = LIST_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i]->count == LIST_UNKNOWN || (lists[i]->count == 0 && i >= 2))
            continue;
        if (*count != LIST_UNKNOWN && *count != lists[i]->count)
            return error_set(slicing->error,
                             "the bounds, steps and axes differ in length: %d and %d", *count,
                             lists[i]->count);
        *count = lists[i]->count;
    }
    return true;
}

static bool plan_slice(Slicing *slicing, int count) {
    AxisSet seen = 0;
    slicing->shape = shape_of_rank(slicing->data->rank);
    if (count == LIST_UNKNOWN || !dim_list_is_known(&slicing->axes))
        return true;
    slicing->shape = *slicing->data;
    for (int i = 0, axis; i < count; i++) {
        if (!axis_normalise(dim_list_item(&slicing->axes, i, i), slicing->data->rank, &axis,
                            slicing->error))
            return false;
        if (axes_contain(seen, axis))
            return error_set(slicing->error, "axis %d is sliced twice", axis);
        seen |= 1U << axis;
        if (!cut_axis(slicing, axis, dim_list_item(&slicing->begin, i, 0),
                      dim_list_item(&slicing->end, i, 0), dim_list_item(&slicing->steps, i, 1)))
            return false;
        slicing->shape.dims[axis] = slicing->cuts[axis].length;
    }
    return true;
}

static bool is_masked(const Slicing *slicing, const char *name, int entry) {
    Integers mask = node_integers(slicing->node, name);
    return (size_t)entry < mask.count && mask.items[entry] != 0;
}

static bool plan_single_index(Slicing *slicing, int entry, int axis) {
    Dim size = slicing->data->dims[axis];
    Dim index =
        is_masked(slicing, "begin_mask", entry) ? 0 : dim_list_item(&slicing->begin, entry, 0);
    if (!dim_is_number(index) || !dim_is_number(size))
        return true;
    if (index < -size || index >= size)
        return error_set(slicing->error, "index %" PRId64 " is outside axis %d, of size %" PRId64,
                         index, axis, size);
    slicing->cuts[axis] = (Cut){index_from_start(index, size), 1, 1};
    return true;
}

static bool plan_range(Slicing *slicing, int entry, int axis) {
    Dim step = dim_list_item(&slicing->steps, entry, 1), far = step > 0 ? INT64_MAX : INT64_MIN;
    Dim begin = is_masked(slicing, "begin_mask", entry) ? -1 - far
                                                        : dim_list_item(&slicing->begin, entry, 0);
    Dim end = is_masked(slicing, "end_mask", entry) ? far : dim_list_item(&slicing->end, entry, 0);
    return cut_axis(slicing, axis, begin, end, step) &&
           shape_append(&slicing->shape, slicing->cuts[axis].length, slicing->error);
}

/* The axes that no entry names. */
static bool count_spare_axes(const Slicing *slicing, int count, int *spare) {
    int ellipses = 0;
    *spare = slicing->data->rank;
    for (int entry = 0; entry < count; entry++)
        if (is_masked(slicing, "ellipsis_mask", entry))
            ellipses++;
        else if (!is_masked(slicing, "new_axis_mask", entry))
            --*spare;
    if (ellipses > 1)
        return error_set(slicing->error, "ellipsis_mask has more than one ellipsis");
    return *spare >= 0 || error_set(slicing->error, "the slice names more axes than the data's %d",
                                    slicing->data->rank);
}

static bool plan_strided_slice(Slicing *slicing, int count) {
    const Shape *data = slicing->data;
    int spare, axis = 0;
    if (count == LIST_UNKNOWN)
        return true;
    if (!count_spare_axes(slicing, count, &spare))
        return false;
    slicing->shape = SHAPE_SCALAR;
    for (int entry = 0; entry < count; entry++) {
        bool planned;
        if (is_masked(slicing, "ellipsis_mask", entry)) {
            planned = shape_append_range(&slicing->shape, data, axis, axis + spare, slicing->error);
            axis += spare;
        } else if (is_masked(slicing, "new_axis_mask", entry)) {
            planned = shape_append(&slicing->shape, 1, slicing->error);
        } else if (is_masked(slicing, "shrink_axis_mask", entry)) {
            planned = plan_single_index(slicing, entry, axis++);
        } else {
            planned = plan_range(slicing, entry, axis++);
        }
        if (!planned)
            return false;
    }
    return shape_append_range(&slicing->shape, data, axis, data->rank, slicing->error);
}

static bool plan(Slicing *slicing) {
    int count;
    slicing->shape = SHAPE_UNKNOWN;
    if (!count_entries(slicing, &count))
        return false;
    if (slicing->data->rank == RANK_UNKNOWN)
        return true;
    for (int axis = 0; axis < slicing->data->rank; axis++)
        slicing->cuts[axis] = (Cut){0, slicing->data->dims[axis], 1};
    return node_is(slicing->node, "Slice") ? plan_slice(slicing, count)
                                           : plan_strided_slice(slicing, count);
}

/* OpenVINO would not load the model. */
static bool check_masks(const Node *node, Error *error) {
    size_t length = node_integers(node, "begin_mask").count;
    for (int i = 0; i < node->attribute_count; i++) {
        size_t count = node->attributes[i].value.integers.count;
        if (count && count != length)
            return error_set(error, "%s must be empty, or as long as begin_mask",
                             node->attributes[i].name);
    }
    return true;
}

static bool slice_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    Slicing slicing = {inference->node, inference->symbols, &data->shape,
                       .error = inference->error};
    return infer_list(inference, 1, &slicing.begin) && infer_list(inference, 2, &slicing.end) &&
           infer_list(inference, 3, &slicing.steps) && infer_list(inference, 4, &slicing.axes) &&
           check_masks(inference->node, inference->error) && plan(&slicing) &&
           infer_output(inference, data->type, &slicing.shape);
}

static void copy_cuts(Evaluation *evaluation, const Cut *cuts) {
    Shape taken = evaluation->inputs[0].shape;
    Strides in = strides_dense(&taken);
    for (int axis = 0; axis < taken.rank; axis++)
        taken.dims[axis] = cuts[axis].length;
    Strides out = strides_dense(&taken);
    Walk walk = {0};
    for (int axis = 0; axis < taken.rank; axis++) {
        int64_t step = cuts[axis].length > 1 ? cuts[axis].step : 0;
        walk.start.of[1] += cuts[axis].start * in.of[axis];
        walk_add_axis(&walk, cuts[axis].length, OFFSETS(out.of[axis], step * in.of[axis]));
    }
    copy_walk(evaluation->outputs, evaluation->inputs, &walk);
}

static bool slice_evaluate(Evaluation *evaluation) {
    Slicing slicing = {.node = evaluation->node,
                       .data = &evaluation->inputs[0].shape,
                       .begin = evaluation_list(evaluation, 1),
                       .end = evaluation_list(evaluation, 2),
                       .steps = evaluation_list(evaluation, 3),
                       .axes = evaluation_list(evaluation, 4),
                       .error = evaluation->error};
    if (!plan(&slicing))
        return false;
    copy_cuts(evaluation, slicing.cuts);
    return true;
}

static bool takes_mask(const Node *node) {
    return string_equal(node_string(node, "mode", ""), "mask");
}

static bool reverse_infer(Inference *inference) {
    int rank = inference->inputs[0]->shape.rank;
    int64_t count = shape_count(&inference->inputs[1]->shape);
    DimList list;
    AxisSet axes;
    if (takes_mask(inference->node)) {
        if (rank != RANK_UNKNOWN && count >= 0 && count != rank)
            return infer_refuse(inference, 1, "the data have rank %d", rank);
        return infer_like_input(inference);
    }
    return infer_list(inference, 1, &list) &&
           (rank == RANK_UNKNOWN || !dim_list_is_known(&list) ||
            dim_list_axes(&list, rank, &axes, inference->error)) &&
           infer_like_input(inference);
}

static bool reverse_evaluate(Evaluation *evaluation) {
    const Shape *shape = &evaluation->inputs[0].shape;
    DimList list = evaluation_list(evaluation, 1);
    bool is_mask = takes_mask(evaluation->node);
    AxisSet axes = 0;
    if (!is_mask && !dim_list_axes(&list, shape->rank, &axes, evaluation->error))
        return false;
    Cut cuts[MAX_RANK];
    for (int axis = 0; axis < shape->rank; axis++) {
        bool reverses = is_mask ? list.items[axis] != 0 : axes_contain(axes, axis);
        Dim size = shape->dims[axis];
        cuts[axis] = reverses ? (Cut){size - 1, size, -1} : (Cut){0, size, 1};
    }
    copy_cuts(evaluation, cuts);
    return true;
}

#define MASK(name)                                                                                 \
    { name "_mask", VALUE_INTEGERS, "" }

const Op slicing_ops[] = {
    {"Slice", "opset8", "Takes a range along each of some axes",
     "data start:i64 stop:i64 step:i64 axes:i64?", NULL, NULL, OP_MOVES_DATA, slice_infer,
     slice_evaluate},
    {"StridedSlice", "opset1", "Indexes as NumPy does: ranges, single indices, new axes, ellipsis",
     "data begin:i64 end:i64 stride:i64?", NULL,
     ATTRIBUTES(MASK("begin"), MASK("end"), MASK("new_axis"), MASK("shrink_axis"),
                MASK("ellipsis")),
     OP_MOVES_DATA, slice_infer, slice_evaluate},
    {"Reverse", "opset1", "Reverses the order along some axes", "data axes:i64", NULL,
     ATTRIBUTES({"mode", VALUE_STRING, "index", "index|mask"}), OP_MOVES_DATA, reverse_infer,
     reverse_evaluate},
    {0},
};
