/* Ops that change a tensor's shape, or report it. */
#include "src/ops/copy.h"
#include "src/ops/inference.h"

static Dim product_without(Symbols *symbols, const Shape *shape, AxisSet left_out) {
    Shape rest = *shape;
    for (int axis = 0; axis < shape->rank; axis++)
        if (axes_contain(left_out, axis))
            rest.dims[axis] = 1;
    return shape->rank == RANK_UNKNOWN ? DIM_UNKNOWN : shape_product(symbols, &rest, 0, rest.rank);
}

typedef struct Target {
    Shape shape;
    AxisSet copied;
    int free_axis; /* where -1 stands */
} Target;

static bool resolve_target(Inference *inference, Target *target) {
    const Shape *data = &inference->inputs[0]->shape;
    bool copies = node_flag(inference->node, "special_zero");
    for (int axis = 0; axis < target->shape.rank; axis++) {
        Dim *dim = &target->shape.dims[axis];
        if (*dim == 0 && copies) {
            if (data->rank != RANK_UNKNOWN && axis >= data->rank)
                return infer_refuse(inference, 0, "the target shape copies its axis %d", axis);
            *dim = data->rank == RANK_UNKNOWN ? DIM_UNKNOWN : data->dims[axis];
            target->copied |= 1U << axis;
        } else if (*dim == -1) {
            if (target->free_axis != AXIS_UNKNOWN)
                return error_set(inference->error, "the target shape has -1 more than once");
            target->free_axis = axis;
        } else if (!dim_is_number(*dim) && !dim_never_negative(inference->symbols, *dim)) {
            *dim = DIM_UNKNOWN;
        }
    }
    return true;
}

/* Copied dimensions cancel, also where they are unknown or zero. */
static Dim solve_free_axis(Symbols *symbols, const Shape *data, const Target *target) {
    Dim total = product_without(symbols, data, target->copied);
    Dim rest = product_without(symbols, &target->shape, target->copied | 1U << target->free_axis);
    if (rest == 0)
        return 0;
    if (dim_is_number(total) && dim_is_number(rest))
        return rest > 0 ? total / rest : 0;
    return dim_divide_exactly(symbols, total, rest);
}

static bool reshape_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    DimList list;
    Target target = {.free_axis = AXIS_UNKNOWN};
    if (!infer_list(inference, 1, &list) ||
        !shape_from_list(&list, &target.shape, inference->error))
        return false;
    Shape asked = target.shape;
    if (!resolve_target(inference, &target))
        return false;
    if (target.free_axis != AXIS_UNKNOWN)
        target.shape.dims[target.free_axis] =
            solve_free_axis(inference->symbols, &data->shape, &target);
    if (!infer_output(inference, data->type, &target.shape))
        return false;
    if (shape_is_static(&data->shape) && shape_is_static(&target.shape) &&
        shape_count(&data->shape) != shape_count(&target.shape))
        return infer_refuse(inference, 0, "its elements do not fill the shape %s",
                            shape_label(inference->symbols, &asked).text);
    return true;
}

/* With no axes given, all of size 1 go. An axis of another size stays, as in OpenVINO. */
static bool squeeze_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    int rank = data->shape.rank;
    DimList list;
    AxisSet axes;
    if (!infer_list(inference, 1, &list))
        return false;
    if (rank == RANK_UNKNOWN || !dim_list_is_known(&list) ||
        (list.count == 0 && !shape_is_static(&data->shape)))
        return infer_unknown_dims(inference, list.count == 1 ? rank - 1 : RANK_UNKNOWN);
    if (!dim_list_axes(&list, MAX(rank, 1), &axes, inference->error))
        return false;
    Shape shape = SHAPE_SCALAR;
    for (int axis = 0; axis < rank; axis++)
        if (dim_conflict(data->shape.dims[axis], 1) || (list.count && !axes_contain(axes, axis)))
            shape.dims[shape.rank++] = data->shape.dims[axis];
    return infer_output(inference, data->type, &shape);
}

static bool unsqueeze_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    DimList list;
    AxisSet axes;
    if (!infer_list(inference, 1, &list))
        return false;
    if (data->shape.rank == RANK_UNKNOWN || list.count == LIST_UNKNOWN)
        return infer_unknown_dims(inference, RANK_UNKNOWN);
    Shape shape = {.rank = data->shape.rank + list.count};
    if (!dim_list_is_known(&list) || shape.rank > MAX_RANK)
        return infer_unknown_dims(inference, shape.rank);
    if (!dim_list_axes(&list, shape.rank, &axes, inference->error))
        return false;
    if (__builtin_popcount(axes) != list.count)
        return infer_refuse(inference, 1, "must not name an axis twice");
    for (int axis = 0, next = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axes_contain(axes, axis) ? 1 : data->shape.dims[next++];
    return infer_output(inference, data->type, &shape);
}

static bool shape_of_infer(Inference *inference) {
    const Shape *shape = &inference->inputs[0]->shape;
    ElementType type;
    infer_elements(inference, shape->dims, shape->rank);
    return infer_index_type(inference, "output_type", &type) &&
           infer_output(inference, type,
                        &SHAPE(shape->rank == RANK_UNKNOWN ? DIM_UNKNOWN : shape->rank));
}

static bool shape_of_evaluate(Evaluation *evaluation) {
    const Shape *shape = &evaluation->inputs[0].shape;
    Array *output = evaluation->outputs;
    elements_store_integers(output->type, output->data, 0, shape->rank, shape->dims);
    return true;
}

/* An empty list reverses the axes. */
static int transposed_axis(const DimList *order, int rank, int axis) {
    return order->count ? (int)index_from_start(order->items[axis], rank) : rank - 1 - axis;
}

static bool transpose_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    DimList order;
    AxisSet axes;
    if (!infer_list(inference, 1, &order))
        return false;
    if (order.count > 0 && data->shape.rank != RANK_UNKNOWN && order.count != data->shape.rank)
        return infer_refuse(inference, 1, "the data have rank %d", data->shape.rank);
    int rank = order.count > 0 ? order.count : data->shape.rank;
    if (!dim_list_is_known(&order) || data->shape.rank == RANK_UNKNOWN)
        return infer_unknown_dims(inference, rank);
    if (!dim_list_axes(&order, rank, &axes, inference->error))
        return false;
    if (__builtin_popcount(axes) != order.count)
        return infer_refuse(inference, 1, "must not name an axis twice");
    Shape shape = {.rank = rank};
    for (int axis = 0; axis < rank; axis++)
        shape.dims[axis] = data->shape.dims[transposed_axis(&order, rank, axis)];
    return infer_output(inference, data->type, &shape);
}

static bool transpose_evaluate(Evaluation *evaluation) {
    DimList list = evaluation_list(evaluation, 1);
    int rank = evaluation->inputs[0].shape.rank, order[MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        order[axis] = transposed_axis(&list, rank, axis);
    copy_transposed(evaluation->outputs, evaluation->inputs, order);
    return true;
}

static bool has_mode(const Node *node, const char *mode) {
    return string_equal(node_string(node, "mode", ""), mode);
}

/* The data's shape with an axis of size 1 wherever the mapping puts none of its own. */
static bool map_axes(const Shape *data, const DimList *mapping, int rank, Shape *out,
                     Error *error) {
    if (mapping->count != data->rank)
        return error_set(error, "axes_mapping has %d axes, but the data have %d", mapping->count,
                         data->rank);
    Shape mapped = {.rank = rank};
    for (int axis = 0; axis < rank; axis++)
        mapped.dims[axis] = 1;
    for (int i = 0; i < mapping->count; i++) {
        if (mapping->items[i] <= (i ? mapping->items[i - 1] : -1) || mapping->items[i] >= rank)
            return error_set(error, "axes_mapping must rise, from 0 to at most %d", rank - 1);
        mapped.dims[mapping->items[i]] = data->dims[i];
    }
    *out = mapped;
    return true;
}

static bool broadcast_infer(Inference *inference) {
    Shape data = inference->inputs[0]->shape, target, both;
    bool is_explicit = has_mode(inference->node, "explicit");
    DimList list, mapping = {0};
    if (is_explicit && inference->input_count < 3)
        return error_set(inference->error, "the explicit mode needs the input axes_mapping");
    if (!infer_list(inference, 1, &list) || !shape_from_list(&list, &target, inference->error) ||
        (is_explicit && !infer_list(inference, 2, &mapping)))
        return false;
    if (is_explicit && (!dim_list_is_known(&mapping) || MIN(data.rank, target.rank) < 0))
        data = SHAPE_UNKNOWN;
    else if (is_explicit && !map_axes(&data, &mapping, target.rank, &data, inference->error))
        return false;
    if (!infer_broadcast(inference, &data, &target, &both))
        return false;
    if (has_mode(inference->node, "bidirectional"))
        return infer_output(inference, inference->inputs[0]->type, &both);
    if (shape_conflict(&both, &target))
        return infer_refuse(inference, 0, "must not be larger than the target shape %s",
                            shape_label(inference->symbols, &target).text);
    target = shape_merge(&target, &both);
    return infer_output(inference, inference->inputs[0]->type, &target);
}

static bool broadcast_evaluate(Evaluation *evaluation) {
    Shape data = evaluation->inputs[0].shape;
    const Shape *shape = &evaluation->outputs[0].shape;
    if (has_mode(evaluation->node, "explicit")) {
        DimList mapping = evaluation_list(evaluation, 2);
        if (!map_axes(&data, &mapping, shape->rank, &data, evaluation->error))
            return false;
    }
    Strides out = strides_dense(shape), in = strides_broadcast(&data, shape->rank);
    Walk walk = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        walk_add_axis(&walk, shape->dims[axis], OFFSETS(out.of[axis], in.of[axis]));
    copy_walk(evaluation->outputs, evaluation->inputs, &walk);
    return true;
}

/* Dimension `axis` of a shape that leading ones have brought up to `rank`. */
static Dim aligned_dim(const Shape *shape, int rank, int axis) {
    return axis < rank - shape->rank ? 1 : shape->dims[axis - (rank - shape->rank)];
}

static bool tile_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    DimList list;
    Shape repeats;
    if (!infer_list(inference, 1, &list) || !shape_from_list(&list, &repeats, inference->error))
        return false;
    if (data->shape.rank == RANK_UNKNOWN || repeats.rank == RANK_UNKNOWN)
        return infer_unknown_dims(inference, RANK_UNKNOWN);
    Shape shape = {.rank = MAX(data->shape.rank, repeats.rank)};
    for (int axis = 0; axis < shape.rank; axis++) {
        Dim times = aligned_dim(&repeats, shape.rank, axis);
        if (!dim_never_negative(inference->symbols, times))
            times = dim_is_number(times) ? 0 : DIM_UNKNOWN;
        shape.dims[axis] =
            dim_multiply(inference->symbols, aligned_dim(&data->shape, shape.rank, axis), times);
    }
    return infer_output(inference, data->type, &shape);
}

static bool tile_evaluate(Evaluation *evaluation) {
    const Shape *data = &evaluation->inputs[0].shape, *shape = &evaluation->outputs[0].shape;
    if (array_count(evaluation->outputs) == 0)
        return true;
    Strides out = strides_dense(shape), in = strides_broadcast(data, shape->rank);
    Walk walk = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = aligned_dim(data, shape->rank, axis);
        walk_add_axis(&walk, shape->dims[axis] / size, OFFSETS(out.of[axis] * size, 0));
        walk_add_axis(&walk, size, OFFSETS(out.of[axis], in.of[axis]));
    }
    copy_walk(evaluation->outputs, evaluation->inputs, &walk);
    return true;
}

const Op reshaping_ops[] = {
    {"Reshape", "opset1", "The same elements in another shape", "data shape:i64", NULL,
     ATTRIBUTES({"special_zero", VALUE_BOOLEAN, "false"}), OP_KEEPS_BYTES, reshape_infer},
    {"Squeeze", "opset1", "Removes axes of size 1", "data axes:i64?", NULL, NULL, OP_KEEPS_BYTES,
     squeeze_infer},
    {"Unsqueeze", "opset1", "Inserts axes of size 1", "data axes:i64", NULL, NULL, OP_KEEPS_BYTES,
     unsqueeze_infer},
    {"ShapeOf", "opset3", "The dimensions of a tensor", "data", NULL,
     ATTRIBUTES({"output_type", VALUE_TYPE, "i64"}), 0, shape_of_infer, shape_of_evaluate},
    {"Transpose", "opset1", "Reorders the axes", "data order:i64", NULL, NULL, OP_MOVES_DATA,
     transpose_infer, transpose_evaluate},
    {"Broadcast", "opset3", "Repeats along axes of size 1 to fill a shape",
     "data target_shape:i64 axes_mapping:i64?", NULL,
     ATTRIBUTES({"mode", VALUE_STRING, "numpy", "numpy|bidirectional|explicit"}), OP_MOVES_DATA,
     broadcast_infer, broadcast_evaluate},
    {"Tile", "opset1", "Repeats the whole tensor along each axis", "data repeats:i64", NULL, NULL,
     OP_MOVES_DATA, tile_infer, tile_evaluate},
    {0},
};
