/* Ops that move elements along axes: padding, rotation, and the reversal of sequences. */
#include <inttypes.h>

#include "src/ops/copy.h"
#include "src/ops/inference.h"

/* In the order of Pad's modes. */
typedef enum Border {
    BORDER_CONSTANT,
    BORDER_EDGE,
    BORDER_REFLECT,
    BORDER_SYMMETRIC,
    BORDER_WRAP,
} Border;

/* Output position p along an axis reads input position p - by[axis]. */
typedef struct Shift {
    Array *output;
    const Array *data, *value;
    Border border;
    int64_t by[MAX_RANK];
    int last;      /* the innermost axis that changes */
    int64_t inner; /* the elements inside that one */
} Shift;

/* The position that stands in for one that may lie outside; -1 for the constant. */
static int64_t fold_position(int64_t position, int64_t size, Border border) {
    bool is_before = position < 0;
    if (!is_before && position < size)
        return position;
    switch (border) {
    case BORDER_EDGE:
        return is_before ? 0 : size - 1;
    case BORDER_REFLECT:
        return is_before ? -position : 2 * size - 2 - position;
    case BORDER_SYMMETRIC:
        return is_before ? -1 - position : 2 * size - 1 - position;
    case BORDER_WRAP:
        return (position % size + size) % size;
    default:
        return -1;
    }
}

/* The input line that an output line reads, or -1. */
static int64_t find_source_line(const Shift *shift, int64_t line) {
    int64_t source = 0, stride = 1;
    for (int axis = shift->last - 1; axis >= 0; axis--) {
        int64_t length = shift->output->shape.dims[axis], size = shift->data->shape.dims[axis];
        int64_t position = fold_position(line % length - shift->by[axis], size, shift->border);
        if (position < 0)
            return -1;
        source += position * stride;
        stride *= size;
        line /= length;
    }
    return source;
}

static void shift_lines(void *context, int64_t first, int64_t end) {
    const Shift *shift = context;
    int64_t length = shift->output->shape.dims[shift->last], inner = shift->inner;
    int64_t size = shift->data->shape.dims[shift->last], by = shift->by[shift->last];
    for (int64_t line = first; line < end; line++) {
        int64_t source = find_source_line(shift, line), run;
        for (int64_t at = 0; at < length; at += run) {
            int64_t position = source < 0 ? -1 : fold_position(at - by, size, shift->border);
            int64_t target = (line * length + at) * inner;
            if (position < 0) {
                run = (source >= 0 && at < by ? MIN(by, length) : length) - at;
                copy_fill(shift->output, target, run * inner, shift->value);
                continue;
            }
            bool ascends = position == at - by || shift->border == BORDER_WRAP;
            run = ascends ? MIN(size - position, length - at) : 1;
            copy_elements(shift->output, target, shift->data, (source * size + position) * inner,
                          run * inner);
        }
    }
}

static void shift_array(Shift *shift) {
    const Shape *shape = &shift->output->shape;
    if (array_count(shift->data) == 0) {
        copy_fill(shift->output, 0, (int64_t)array_count(shift->output), shift->value);
        return;
    }
    if (shape->rank == 0) {
        copy_all(shift->output, shift->data);
        return;
    }
    for (int axis = 0; axis < shape->rank; axis++)
        if (shift->by[axis] != 0 || shape->dims[axis] != shift->data->shape.dims[axis])
            shift->last = axis;
    Sections sections = shape_sections(shape, shift->last, shift->last + 1);
    shift->inner = sections.inner;
    if (element_info(shift->output->type)->bits < 8)
        shift_lines(shift, 0, sections.outer);
    else
        parallel_ranges(sections.outer, sections.middle * sections.inner, shift_lines, shift);
}

static bool check_padding(Inference *inference, int axis, Dim size, Dim padding) {
    Border border = node_choice(inference->node, "pad_mode");
    if (!dim_is_number(padding))
        return true;
    if (padding > MAX_ELEMENTS || padding < -MAX_ELEMENTS)
        return error_set(inference->error, "the padding of axis %d is too large", axis);
    if (!dim_is_number(size) || padding <= 0 || border == BORDER_CONSTANT ||
        (border == BORDER_EDGE ? size > 0 : padding <= size - (border == BORDER_REFLECT)))
        return true;
    return infer_refuse(inference, 0, "axis %d is too short for %s padding of %" PRId64, axis,
                        node_string(inference->node, "pad_mode", ""), padding);
}

static bool pad_infer(Inference *inference) {
    Shape shape = inference->inputs[0]->shape;
    ElementType type;
    if (!infer_paired_type(inference, 0, 3, &type) || !infer_check_single(inference, 3))
        return false;
    for (int port = 1; port <= 2; port++) {
        DimList pads;
        if (!infer_list(inference, port, &pads))
            return false;
        if (shape.rank == RANK_UNKNOWN && pads.count <= MAX_RANK)
            shape = shape_of_rank(pads.count);
        if (pads.count != LIST_UNKNOWN && pads.count != shape.rank)
            return infer_refuse(inference, port, "must have one element for each axis of the data");
        const Shape *data = &inference->inputs[0]->shape;
        for (int axis = 0; axis < shape.rank; axis++) {
            Dim padding = pads.count == LIST_UNKNOWN ? DIM_UNKNOWN : pads.items[axis];
            if (!check_padding(inference, axis, axis < data->rank ? data->dims[axis] : DIM_UNKNOWN,
                               padding))
                return false;
            shape.dims[axis] = dim_add(inference->symbols, shape.dims[axis], padding);
        }
    }
    return infer_output(inference, type, &shape);
}

static bool pad_evaluate(Evaluation *evaluation) {
    Shift shift = {evaluation->outputs, evaluation->inputs,
                   evaluation->input_count > 3 ? &evaluation->inputs[3] : NULL,
                   node_choice(evaluation->node, "pad_mode")};
    DimList pads = evaluation_list(evaluation, 1);
    for (int axis = 0; axis < pads.count; axis++)
        shift.by[axis] = pads.items[axis];
    shift_array(&shift);
    return true;
}

static bool roll_infer(Inference *inference) {
    int rank = inference->inputs[0]->shape.rank;
    DimList shifts, list;
    AxisSet axes;
    if (!infer_list(inference, 1, &shifts) || !infer_list(inference, 2, &list))
        return false;
    if (MIN(shifts.count, list.count) != LIST_UNKNOWN && shifts.count != 1 &&
        shifts.count != list.count)
        return infer_refuse(inference, 1, "there are %d axes", list.count);
    return (rank == RANK_UNKNOWN || !dim_list_is_known(&list) ||
            dim_list_axes(&list, rank, &axes, inference->error)) &&
           infer_like_input(inference);
}

static bool roll_evaluate(Evaluation *evaluation) {
    Shift shift = {evaluation->outputs, evaluation->inputs, .border = BORDER_WRAP};
    const Shape *shape = &shift.data->shape;
    const Array *shifts = &evaluation->inputs[1];
    DimList axes = evaluation_list(evaluation, 2);
    for (int i = 0; i < axes.count; i++) {
        int64_t axis = index_from_start(axes.items[i], shape->rank);
        shift.by[axis] +=
            array_integer(shifts, array_count(shifts) == 1 ? 0 : i) % MAX(shape->dims[axis], 1);
    }
    shift_array(&shift);
    return true;
}

static bool find_sequence_axes(const Node *node, int rank, int *batch, int *time, Error *error) {
    return axis_normalise(node_integer(node, "batch_axis", 0), rank, batch, error) &&
           axis_normalise(node_integer(node, "seq_axis", 1), rank, time, error) &&
           (*batch != *time || error_set(error, "batch_axis and seq_axis are the same axis"));
}

static bool reverse_sequence_infer(Inference *inference) {
    const Shape *shape = &inference->inputs[0]->shape, *lengths = &inference->inputs[1]->shape;
    int batch, time;
    if (!infer_check_rank(inference, 1, 1, 1))
        return false;
    if (shape->rank == RANK_UNKNOWN)
        return infer_like_input(inference);
    if (!find_sequence_axes(inference->node, shape->rank, &batch, &time, inference->error))
        return false;
    if (shape_conflict(lengths, &SHAPE(shape->dims[batch])))
        return infer_refuse(inference, 1, "must have one length for each sequence");
    return infer_like_input(inference);
}

static bool reverse_sequence_evaluate(Evaluation *evaluation) {
    const Shape *shape = &evaluation->inputs[0].shape;
    Strides strides = strides_dense(shape);
    int batch, time;
    if (!find_sequence_axes(evaluation->node, shape->rank, &batch, &time, evaluation->error))
        return false;
    copy_all(evaluation->outputs, evaluation->inputs);
    for (int64_t item = 0; item < shape->dims[batch]; item++) {
        int64_t length = array_integer(&evaluation->inputs[1], item);
        if (length < 0 || length > shape->dims[time])
            return error_set(evaluation->error, "the length %" PRId64 " is outside 0 to %" PRId64,
                             length, shape->dims[time]);
        int64_t start = item * strides.of[batch];
        Walk walk = {.start = OFFSETS(start, start + (length - 1) * strides.of[time])};
        for (int axis = 0; axis < shape->rank; axis++)
            if (axis == time)
                walk_add_axis(&walk, length, OFFSETS(strides.of[axis], -strides.of[axis]));
            else if (axis != batch)
                walk_add_axis(&walk, shape->dims[axis],
                              OFFSETS(strides.of[axis], strides.of[axis]));
        copy_walk(evaluation->outputs, evaluation->inputs, &walk);
    }
    return true;
}

const Op shifting_ops[] = {
    {"Pad", "opset12", "Adds elements at both ends of each axis, or crops there",
     "data pads_begin:i64 pads_end:i64 pad_value?", NULL,
     ATTRIBUTES({"pad_mode", VALUE_STRING, "constant", "constant|edge|reflect|symmetric"}),
     OP_MOVES_DATA, pad_infer, pad_evaluate},
    {"Roll", "opset7", "Rotates the elements along some axes", "data shift:i64 axes:i64", NULL,
     NULL, OP_MOVES_DATA, roll_infer, roll_evaluate},
    {"ReverseSequence", "opset1", "Reverses the start of each sequence in a batch",
     "data seq_lengths:i64", NULL,
     ATTRIBUTES({"batch_axis", VALUE_INTEGER, "0"}, {"seq_axis", VALUE_INTEGER, "1"}),
     OP_MOVES_DATA, reverse_sequence_infer, reverse_sequence_evaluate},
    {0},
};
