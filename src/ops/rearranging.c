/* Ops that trade blocks of the spatial axes for entries of the batch or channel axis. */
#include <inttypes.h>

#include "src/ops/copy.h"
#include "src/ops/inference.h"

static bool starts_from_space(const Node *node) {
    return string_starts_with(node->op->name, "Space");
}

/* Multiplies a dimension by `factor`, or divides it. */
static bool scale_dim(Inference *inference, Shape *shape, int axis, Dim factor, bool divides) {
    Dim *dim = &shape->dims[axis];
    if (divides && dim_is_number(*dim) && dim_is_number(factor) && *dim % factor != 0)
        return infer_refuse(inference, 0,
                            "the size %" PRId64 " of axis %d is no multiple of %" PRId64, *dim,
                            axis, factor);
    *dim = (divides ? dim_divide : dim_multiply)(inference->symbols, *dim, factor);
    return true;
}

/* The blocks, and the padding or cropping at either end. */
static bool read_block_lists(Inference *inference, int *rank, DimList *lists) {
    for (int port = 1; port <= 3; port++) {
        DimList *list = &lists[port - 1];
        if (!infer_list(inference, port, list))
            return false;
        if (*rank == RANK_UNKNOWN)
            *rank = MIN(list->count, MAX_RANK);
        if (list->count != LIST_UNKNOWN && (list->count != *rank || *rank < 2))
            return infer_refuse(inference, port,
                                "must have one element for each of two or more axes");
        for (int axis = 0, least = port == 1; axis < list->count; axis++) {
            Dim item = list->items[axis];
            if (dim_is_number(item) && (item < least || item > (axis ? MAX_ELEMENTS : least)))
                return infer_refuse(inference, port, "element %d must not be %" PRId64, axis, item);
        }
    }
    return true;
}

static bool batch_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    Symbols *symbols = inference->symbols;
    bool to_batch = starts_from_space(inference->node);
    int rank = data->shape.rank;
    DimList lists[3];
    if (!read_block_lists(inference, &rank, lists))
        return false;
    Shape shape = data->shape.rank == RANK_UNKNOWN ? shape_of_rank(rank) : data->shape;
    for (int axis = 1; axis < rank; axis++) {
        Dim block = dim_list_item(&lists[0], axis, 1), *dim = &shape.dims[axis];
        Dim margin =
            dim_add(symbols, dim_list_item(&lists[1], axis, 0), dim_list_item(&lists[2], axis, 0));
        *dim = to_batch ? dim_add(symbols, *dim, margin) : *dim;
        if (!scale_dim(inference, &shape, axis, block, to_batch) ||
            !scale_dim(inference, &shape, 0, block, !to_batch))
            return false;
        *dim = to_batch ? *dim : dim_subtract(symbols, *dim, margin);
    }
    return infer_output(inference, data->type, &shape);
}

/* The output is operand 0. */
static Offsets order_sides(const Evaluation *evaluation, int64_t space, int64_t other) {
    return starts_from_space(evaluation->node) ? OFFSETS(other, space) : OFFSETS(space, other);
}

static int64_t divide_upwards(int64_t a, int64_t b) {
    return a <= 0 ? 0 : (a - 1) / b + 1;
}

/* Each position within a block has its own part of the batch axis. */
static void copy_block_position(Evaluation *evaluation, const Shape *space, const Shape *batch,
                                int64_t position) {
    DimList blocks = evaluation_list(evaluation, 1), margins = evaluation_list(evaluation, 2);
    Strides wide = strides_dense(space), deep = strides_dense(batch);
    int64_t counts[MAX_RANK] = {space->dims[0]};
    int64_t space_start = 0, batch_start = position * space->dims[0] * deep.of[0];
    for (int axis = space->rank - 1; axis > 0; axis--) {
        int64_t block = blocks.items[axis], shift = margins.items[axis] - position % block;
        int64_t first = divide_upwards(shift, block);
        counts[axis] = divide_upwards(space->dims[axis] + shift, block) - first;
        if (counts[axis] <= 0)
            return;
        space_start += (first * block - shift) * wide.of[axis];
        batch_start += first * deep.of[axis];
        position /= block;
    }
    Walk walk = {.start = order_sides(evaluation, space_start, batch_start)};
    for (int axis = 0; axis < space->rank; axis++) {
        int64_t step = counts[axis] > 1 ? blocks.items[axis] : 0;
        walk_add_axis(&walk, counts[axis],
                      order_sides(evaluation, step * wide.of[axis], deep.of[axis]));
    }
    copy_walk(evaluation->outputs, evaluation->inputs, &walk);
}

static bool batch_evaluate(Evaluation *evaluation) {
    bool to_batch = starts_from_space(evaluation->node);
    const Array *space = to_batch ? evaluation->inputs : evaluation->outputs;
    const Array *batch = to_batch ? evaluation->outputs : evaluation->inputs;
    if (to_batch)
        copy_fill(evaluation->outputs, 0, (int64_t)array_count(batch), NULL);
    int64_t positions = array_count(space) ? batch->shape.dims[0] / space->shape.dims[0] : 0;
    for (int64_t position = 0; position < positions; position++)
        copy_block_position(evaluation, &space->shape, &batch->shape, position);
    return true;
}

static bool depth_infer(Inference *inference) {
    Shape shape = inference->inputs[0]->shape;
    int64_t block = node_integer(inference->node, "block_size", 1);
    bool to_depth = starts_from_space(inference->node);
    if (block < 1)
        return error_set(inference->error, "block_size must be at least 1");
    if (!infer_check_rank(inference, 0, 3, MAX_RANK))
        return false;
    for (int axis = 2; axis < shape.rank; axis++)
        if (!scale_dim(inference, &shape, axis, block, to_depth) ||
            !scale_dim(inference, &shape, 1, block, !to_depth))
            return false;
    return infer_output(inference, inference->inputs[0]->type, &shape);
}

static bool depth_evaluate(Evaluation *evaluation) {
    bool to_depth = starts_from_space(evaluation->node);
    const Shape *space = &(to_depth ? evaluation->inputs : evaluation->outputs)->shape;
    const Shape *depth = &(to_depth ? evaluation->outputs : evaluation->inputs)->shape;
    if (shape_count(space) == 0)
        return true;
    bool blocks_first = string_equal(node_string(evaluation->node, "mode", ""), "blocks_first");
    int64_t block = node_integer(evaluation->node, "block_size", 1);
    Strides wide = strides_dense(space), deep = strides_dense(depth);
    int64_t block_stride = blocks_first ? deep.of[0] : deep.of[0] / space->dims[1];
    Walk walk = {0};
    walk_add_axis(&walk, space->dims[0], order_sides(evaluation, wide.of[0], deep.of[0]));
    walk_add_axis(&walk, space->dims[1],
                  order_sides(evaluation, wide.of[1], blocks_first ? deep.of[1] : block_stride));
    for (int axis = 2; axis < space->rank; axis++) {
        block_stride /= block;
        walk_add_axis(&walk, depth->dims[axis],
                      order_sides(evaluation, block * wide.of[axis], deep.of[axis]));
        walk_add_axis(&walk, block, order_sides(evaluation, wide.of[axis], block_stride));
    }
    copy_walk(evaluation->outputs, evaluation->inputs, &walk);
    return true;
}

static const AttributeSpec depth_attributes[] = {
    {"block_size", VALUE_INTEGER, "1"},
    {"mode", VALUE_STRING, "blocks_first", "blocks_first|depth_first"},
    {0},
};

const Op rearranging_ops[] = {
    {"SpaceToBatch", "opset2", "Pads, and moves blocks of space into the batch axis",
     "data block_shape:i64 pads_begin:i64 pads_end:i64", NULL, NULL, 0, batch_infer,
     batch_evaluate},
    {"BatchToSpace", "opset2", "Moves the batch axis into blocks of space, and crops",
     "data block_shape:i64 crops_begin:i64 crops_end:i64", NULL, NULL, 0, batch_infer,
     batch_evaluate},
    {"SpaceToDepth", "opset1", "Moves blocks of space into the channel axis", "data", NULL,
     depth_attributes, 0, depth_infer, depth_evaluate},
    {"DepthToSpace", "opset1", "Moves channels into blocks of space", "data", NULL,
     depth_attributes, 0, depth_infer, depth_evaluate},
    {0},
};
