/* The ops that read or change a shape, or rearrange whole axes. */
#include "passes/front/onnx/families.h"

static void lower_shape(Lower *lower) {
    Tensor *shape = lower_build(lower, "ShapeOf($0)");
    int64_t start = node_integer(lower->node, "start", 0);
    if (start != 0 || node_attribute(lower->node, "end"))
        shape = BUILD(lower->edit, "Slice($0, [$1], [$2], [1])", shape, start,
                      node_integer(lower->node, "end", INT32_MAX));
    lower_finish(lower, shape);
}

static void lower_reshape(Lower *lower) {
    lower_finish(lower, BUILD(lower->edit, "Reshape($0, $1, special_zero=$2)",
                              lower_input(lower, 0), onnx_list_operand(lower, 1, "shape"),
                              (bool)!onnx_flag(lower, "allowzero", false)));
}

static Tensor *flatten_at_run_time(Edit *edit, Tensor *data, int64_t axis) {
    return BUILD(edit,
                 "Reshape($0, Concat(ReduceProd(Slice($1, [0], [$2], [1]), [0], keep_dims=true), "
                 "ReduceProd(Slice($1, [$2], [$3], [1]), [0], keep_dims=true), axis=0))",
                 data, BUILD(edit, "ShapeOf($0)", data), axis, INT32_MAX);
}

Tensor *onnx_flatten(Lower *lower, Tensor *data, int64_t axis) {
    Edit *edit = lower->edit;
    int rank = data->shape.rank, split = rank;
    if (rank == RANK_UNKNOWN)
        return flatten_at_run_time(edit, data, axis);
    if (axis != rank && !lower_axis(lower, data, axis, &split))
        return data;
    Dim rows = shape_product(NULL, &data->shape, 0, split);
    Dim columns = shape_product(NULL, &data->shape, split, rank);
    if (dim_is_number(columns) && columns > 0)
        return BUILD(edit, "Reshape($0, [-1, $1])", data, columns);
    if (dim_is_number(rows) && rows > 0)
        return BUILD(edit, "Reshape($0, [$1, -1])", data, rows);
    return flatten_at_run_time(edit, data, split);
}

static void lower_flatten(Lower *lower) {
    int64_t axis = node_integer(lower->node, "axis", 1);
    lower_finish(lower, onnx_flatten(lower, lower_input(lower, 0), axis));
}

/* The number of axes, if only their values wait for run time; otherwise 0. A Reshape then keeps
 * the rank known, which the runtime needs. */
static int count_run_time_axes(const Tensor *data, const Tensor *axes) {
    if (!axes || axes->constant || data->shape.rank == RANK_UNKNOWN)
        return 0;
    Dim count = onnx_dim(axes, 0);
    return dim_is_number(count) && count <= MAX_RANK ? (int)count : 0;
}

static void lower_squeeze(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0), *axes = onnx_list_operand(lower, 1, "axes");
    int count = count_run_time_axes(data, axes);
    if (count == 0)
        lower_finish(lower, BUILD(edit, "Squeeze($0, $1)", data, axes));
    else
        lower_finish(lower, BUILD(edit, "Reshape($0, Gather(ShapeOf($0), $1, 0))", data,
                                  onnx_other_axes(edit, axes, count, data->shape.rank)));
}

static void lower_unsqueeze(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0), *axes = onnx_list_operand(lower, 1, "axes");
    int count = count_run_time_axes(data, axes), rank = data->shape.rank + count;
    if (count == 0)
        lower_finish(lower, BUILD(edit, "Unsqueeze($0, $1)", data, axes));
    else
        lower_finish(
            lower,
            BUILD(edit, "Reshape($0, ScatterUpdate(Broadcast(i64(1), [$1]), $2, ShapeOf($0), 0))",
                  data, rank, onnx_other_axes(edit, axes, count, rank)));
}

static void lower_transpose(Lower *lower) {
    Tensor *data = lower_input(lower, 0);
    Integers order = onnx_integers(lower, "perm");
    int64_t reversed[MAX_RANK];
    if (order.count == 0 && data->shape.rank != RANK_UNKNOWN) {
        for (int axis = 0; axis < data->shape.rank; axis++)
            reversed[axis] = data->shape.rank - 1 - axis;
        order = INTEGERS(reversed, data->shape.rank);
    }
    lower_finish(lower, BUILD(lower->edit, "Transpose($0, $1)", data, order));
}

/* Given repeats at run time, the runtime miscomputes a Tile along three axes or more. */
static void lower_tile(Lower *lower) {
    Tensor *result = lower_input(lower, 0), *repeats = lower_input(lower, 1);
    Dim counts[MAX_RANK];
    int rank = repeats->constant ? 0 : tensor_dims(repeats, counts, MAX_RANK), repeated = 0;
    for (int axis = 0; axis < rank; axis++)
        repeated += counts[axis] != 1;
    for (int axis = 0; repeated >= 3 && axis < rank; axis++)
        if (counts[axis] != 1)
            result = BUILD(lower->edit,
                           "Tile($0, ScatterUpdate(Broadcast(like($1, 1), [$2]), [$3], "
                           "Gather($1, [$3], 0), 0))",
                           result, repeats, rank, axis);
    lower_finish(lower, repeated >= 3 ? result : lower_build(lower, "Tile($0, $1)"));
}

static void lower_depth_to_space(Lower *lower) {
    const char *mode =
        onnx_choose(lower, "mode", SPELLINGS({"DCR", "blocks_first"}, {"CRD", "depth_first"}));
    lower_finish(lower, BUILD(lower->edit, lower->row->expression, lower_input(lower, 0),
                              node_integer(lower->node, "blocksize", 0), mode));
}

const Lowering onnx_reshaping_lowerings[] = {
    {"Shape", NULL, "start end", lower_shape, .inputs = 1},
    {"Size", "ReduceProd(ShapeOf($0), [0])"},
    {"Reshape", NULL, "shape allowzero", lower_reshape, .inputs = 1},
    {"Flatten", NULL, "axis", lower_flatten, .inputs = 1},
    {"Squeeze", NULL, "axes", lower_squeeze, .inputs = 1},
    {"Unsqueeze", NULL, "axes", lower_unsqueeze, .inputs = 1},
    {"Transpose", NULL, "perm", lower_transpose, .inputs = 1},
    {"Expand", "Broadcast($0, $1, mode=\"bidirectional\")"},
    {"Tile", .lower = lower_tile, .inputs = 2, .since = 6},
    {"DepthToSpace", "DepthToSpace($0, block_size=$1, mode=$2)", "blocksize mode",
     lower_depth_to_space, .inputs = 1},
    {"SpaceToDepth", "SpaceToDepth($0, block_size=$1, mode=$2)", "blocksize mode",
     lower_depth_to_space, .inputs = 1},
    {"ReverseSequence", "ReverseSequence($0, $1, batch_axis=batch_axis, seq_axis=time_axis)",
     "batch_axis=1 time_axis=0"},
    {0},
};
