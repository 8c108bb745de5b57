/* Ops that join tensors along an axis, or part them. */
#include <inttypes.h>

#include "src/ops/copy.h"
#include "src/ops/inference.h"

static bool concat_infer(Inference *inference) {
    ElementType type;
    int rank = RANK_UNKNOWN, axis;
    if (inference->input_count == 0)
        return error_set(inference->error, "there is nothing to join");
    if (!infer_common_type(inference, 0, inference->input_count, &type))
        return false;
    for (int port = 0; port < inference->input_count && rank == RANK_UNKNOWN; port++)
        rank = inference->inputs[port]->shape.rank;
    Shape shape = shape_of_rank(rank);
    if (rank == RANK_UNKNOWN)
        return infer_output(inference, type, &shape);
    if (!axis_normalise(node_integer(inference->node, "axis", 0), rank, &axis, inference->error))
        return false;
    Dim length = 0;
    for (int port = 0; port < inference->input_count; port++) {
        Shape part = inference->inputs[port]->shape;
        if (!infer_check_rank(inference, port, rank, rank))
            return false;
        length = dim_add(inference->symbols, length,
                         part.rank == RANK_UNKNOWN ? DIM_UNKNOWN : part.dims[axis]);
        part.dims[axis] = DIM_UNKNOWN;
        if (shape_conflict(&shape, &part))
            return infer_refuse(inference, port, "the inputs before it are %s",
                                shape_label(inference->symbols, &shape).text);
        shape = shape_merge(&shape, &part);
    }
    shape.dims[axis] = length;
    return infer_output(inference, type, &shape);
}

/* Copies between `whole` and the part of it that starts at `*position` along the axis. One of `to`
 * and `from` is the whole. */
static void copy_part(Array *to, const Array *from, const Array *whole, int axis,
                      int64_t *position) {
    int side = whole == to ? 0 : 1;
    Sections all = shape_sections(&whole->shape, axis, axis + 1);
    int64_t size = (whole == to ? from : to)->shape.dims[axis], length = size * all.inner;
    Walk walk = {0};
    Offsets strides = OFFSETS(length, length);
    strides.of[side] = all.middle * all.inner;
    walk.start.of[side] = *position * all.inner;
    walk_add_axis(&walk, all.outer, strides);
    walk_add_axis(&walk, length, OFFSETS(1, 1));
    copy_walk(to, from, &walk);
    *position += size;
}

static bool concat_evaluate(Evaluation *evaluation) {
    Array *whole = evaluation->outputs;
    int axis = (int)index_from_start(node_integer(evaluation->node, "axis", 0), whole->shape.rank);
    int64_t position = 0;
    for (int port = 0; port < evaluation->input_count; port++)
        copy_part(whole, &evaluation->inputs[port], whole, axis, &position);
    return true;
}

static bool infer_part(Inference *inference, int port, int axis, Dim length) {
    const Tensor *data = inference->inputs[0];
    Shape shape = axis == AXIS_UNKNOWN ? shape_of_rank(data->shape.rank) : data->shape;
    if (axis != AXIS_UNKNOWN)
        shape.dims[axis] = length;
    return infer_output_at(inference, port, data->type, &shape);
}

static int split_count_outputs(const Node *node) {
    int64_t count = node_integer(node, "num_splits", 0);
    return count >= 1 && count <= MAX_PORTS ? (int)count : -1;
}

static bool split_infer(Inference *inference) {
    const Shape *shape = &inference->inputs[0]->shape;
    int count = inference->output_count, axis;
    if (split_count_outputs(inference->node) != count)
        return error_set(inference->error, "num_splits must be the number of outputs, %d", count);
    if (!infer_axis(inference, 1, shape->rank, &axis))
        return false;
    Dim size = axis == AXIS_UNKNOWN ? DIM_UNKNOWN : shape->dims[axis];
    if (dim_is_number(size) && size % count != 0)
        return infer_refuse(inference, 0, "axis %d does not part into %d equal pieces", axis,
                            count);
    Dim length = dim_divide_exactly(inference->symbols, size, count);
    for (int port = 0; port < count; port++)
        if (!infer_part(inference, port, axis, length))
            return false;
    return true;
}

static int variadic_split_count_outputs(const Node *node) {
    const Tensor *lengths = node_input(node, 2);
    int64_t count = lengths ? shape_count(&lengths->shape) : -1;
    return count <= MAX_PORTS ? (int)count : -1;
}

/* There may be more of them than a DimList holds. */
static Dim split_length(const Inference *inference, int port) {
    const Tensor *lengths = inference->inputs[2];
    if (lengths->constant && lengths->constant->bytes) {
        int64_t length = constant_integer(lengths->constant, port);
        return MAX(length, -2);
    }
    Dim length = lengths->elements ? lengths->elements[port] : DIM_UNKNOWN;
    return dim_is_number(length) || dim_never_negative(inference->symbols, length) ? length
                                                                                   : DIM_UNKNOWN;
}

/* What is left of `size` for the length that is given as -1. */
static bool find_remainder(Inference *inference, Dim size, Dim *remainder) {
    int open = 0;
    *remainder = size;
    for (int port = 0; port < inference->output_count; port++) {
        Dim length = split_length(inference, port);
        if (dim_is_number(length) && length < 0 && (length < -1 || ++open > 1))
            return infer_refuse(inference, 2, "its only negative length may be one -1");
        if (length != -1)
            *remainder = dim_subtract(inference->symbols, *remainder, length);
    }
    if (dim_is_number(*remainder) ? *remainder < 0 || (*remainder > 0 && !open)
                                  : !inference->symbols)
        return infer_refuse(inference, 2, "the lengths must add up to the axis's size, %" PRId64,
                            size);
    return true;
}

static bool variadic_split_infer(Inference *inference) {
    const Shape *shape = &inference->inputs[0]->shape;
    int64_t count = shape_count(&inference->inputs[2]->shape);
    int axis;
    Dim remainder;
    if (!infer_axis(inference, 1, shape->rank, &axis) || !infer_check_rank(inference, 2, 0, 1) ||
        !infer_check_domain(inference, 2, DOMAIN_INTEGERS))
        return false;
    if (count >= 0 && count != inference->output_count)
        return infer_refuse(inference, 2, "there are %d outputs", inference->output_count);
    if (!find_remainder(inference, axis == AXIS_UNKNOWN ? DIM_UNKNOWN : shape->dims[axis],
                        &remainder))
        return false;
    for (int port = 0; port < inference->output_count; port++) {
        Dim length = split_length(inference, port);
        if (!infer_part(inference, port, axis, length == -1 ? remainder : length))
            return false;
    }
    return true;
}

static bool split_evaluate(Evaluation *evaluation) {
    const Array *whole = evaluation->inputs;
    int axis = evaluation_axis(evaluation, 1);
    int64_t position = 0;
    for (int port = 0; port < evaluation->output_count; port++)
        copy_part(&evaluation->outputs[port], whole, whole, axis, &position);
    return true;
}

const Op joining_ops[] = {
    {"Concat", "opset1", "Joins tensors along an axis", "inputs*", NULL,
     ATTRIBUTES({"axis", VALUE_INTEGER}), OP_MOVES_DATA, concat_infer, concat_evaluate},
    {"Split", "opset1", "Parts a tensor into equal pieces along an axis", "data axis:i64",
     "outputs*", ATTRIBUTES({"num_splits", VALUE_INTEGER}), OP_MOVES_DATA, split_infer,
     split_evaluate, split_count_outputs},
    {"VariadicSplit", "opset1", "Parts a tensor into pieces of given lengths along an axis",
     "data axis:i64 split_lengths:i64", "outputs*", NULL, OP_MOVES_DATA, variadic_split_infer,
     split_evaluate, variadic_split_count_outputs},
    {0},
};
