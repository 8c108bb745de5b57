/* Gathering, scattering and masking. */
#include "passes/front/onnx/families.h"

static void lower_scatter(Lower *lower) {
    const char *reduction = onnx_choose(lower, "reduction",
                                        SPELLINGS({"none", "none"}, {"add", "sum"}, {"mul", "prod"},
                                                  {"max", "max"}, {"min", "min"}));
    lower_finish(lower, BUILD(lower->edit, lower->row->expression, lower_input(lower, 0),
                              lower_input(lower, 1), lower_input(lower, 2), reduction,
                              node_integer(lower->node, "axis", 0)));
}

/* ONNX lets the indices be smaller than the data along the other axes too, and IR does not. A Pad
 * crops the data, because the runtime would drop a Slice here. */
static void lower_gather_elements(Lower *lower) {
    Tensor *data = lower_input(lower, 0), *indices = lower_input(lower, 1);
    int64_t crops[MAX_RANK];
    int axis, count = 0;
    if (!lower_axis(lower, data, node_integer(lower->node, "axis", 0), &axis))
        return;
    for (int other = 0; other < data->shape.rank; other++) {
        crops[other] = other != axis && !dim_same(onnx_dim(data, other), onnx_dim(indices, other));
        count += (int)crops[other];
    }
    if (count > 0)
        data =
            BUILD(lower->edit,
                  "Pad($0, Broadcast(i64(0), [$1]), Multiply(Subtract(ShapeOf($2), ShapeOf($0)), "
                  "$3), like($0, 0), pad_mode=\"constant\")",
                  data, data->shape.rank, indices, INTEGERS(crops, data->shape.rank));
    lower_finish(lower, BUILD(lower->edit, "GatherElements($0, $1, axis=$2)", data, indices, axis));
}

static void lower_compress(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0);
    if (!node_attribute(lower->node, "axis"))
        data = onnx_vector(edit, data);
    lower_finish(lower, BUILD(edit, "Gather($0, Squeeze(NonZero($1), [0]), $2)", data,
                              lower_input(lower, 1), node_integer(lower->node, "axis", 0)));
}

/* Writes each batch entry's update into its cache, from that entry's position on. */
static void lower_tensor_scatter(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *cache = lower_input(lower, 0), *update = lower_input(lower, 1);
    const char *wrap =
        onnx_choose(lower, "mode", SPELLINGS({"linear", "$0"}, {"circular", "FloorMod($0, $1)"}));
    int rank, axis;
    if (!lower_rank(lower, cache, &rank) ||
        !lower_axis(lower, cache, node_integer(lower->node, "axis", -2), &axis))
        return;
    Tensor *positions = onnx_along_axis(edit, onnx_positions(edit, update, axis), axis, rank);
    if (lower_input(lower, 2))
        positions = BUILD(edit, "Add($0, $1)", positions,
                          onnx_along_axis(edit, lower_input(lower, 2), 0, rank));
    positions = BUILD(edit, wrap, positions, onnx_size(edit, cache, axis));
    lower_finish(lower, BUILD(edit, "ScatterElementsUpdate($0, Broadcast($1, ShapeOf($2)), $2, $3)",
                              cache, positions, update, axis));
}

static void lower_one_hot(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *indices = lower_convert(edit, lower_input(lower, 0), TYPE_I64);
    Tensor *depth = lower_convert(edit, onnx_scalar(edit, lower_input(lower, 1)), TYPE_I64);
    if (lower->node->version >= 11)
        indices = BUILD(edit, "Select(Less($0, 0), Add($0, $1), $0)", indices, depth);
    lower_finish(lower,
                 BUILD(edit, "OneHot($0, $1, Gather($2, 1, 0), Gather($2, 0, 0), axis=$3)", indices,
                       depth, lower_input(lower, 2), node_integer(lower->node, "axis", -1)));
}

/* For each element of the last two axes, how far it is to the right of the diagonal. */
static Tensor *diagonal_offsets(Edit *edit, Tensor *data) {
    return BUILD(edit, "Subtract($0, Unsqueeze($1, [1]))", onnx_positions(edit, data, -1),
                 onnx_positions(edit, data, -2));
}

static void lower_triangle(Lower *lower) {
    Tensor *data = lower_input(lower, 0);
    /* The runtime crashes on an empty Select whose operands broadcast. */
    if (shape_count(&data->shape) == 0) {
        lower_finish(lower, lower_build(lower, "Identity($0)"));
        return;
    }
    const char *expression = onnx_flag(lower, "upper", true) ? "Select(GreaterEqual($1, $2), $0, 0)"
                                                             : "Select(LessEqual($1, $2), $0, 0)";
    lower_finish(lower, BUILD(lower->edit, expression, data, diagonal_offsets(lower->edit, data),
                              onnx_scalar_input(lower, 1, 0, TYPE_I64)));
}

static void lower_eye(Lower *lower) {
    Tensor *data = lower_input(lower, 0);
    lower_finish(lower,
                 BUILD(lower->edit, "Convert(Equal($0, $1), destination_type=$2)",
                       diagonal_offsets(lower->edit, data), node_integer(lower->node, "k", 0),
                       onnx_type_attribute(lower, "dtype", data->type)));
}

#define SCATTER_ELEMENTS "ScatterElementsUpdate($0, $1, $2, $4, reduction=$3)"

const Lowering onnx_indexing_lowerings[] = {
    {"Gather", "Gather($0, $1, axis)", "axis=0"},
    {"GatherElements", NULL, "axis", lower_gather_elements, .inputs = 2},
    {"GatherND", "GatherND($0, $1, batch_dims=batch_dims)", "batch_dims=0"},
    {"Scatter", SCATTER_ELEMENTS, "axis", lower_scatter, .inputs = 3},
    {"ScatterElements", SCATTER_ELEMENTS, "axis reduction", lower_scatter, .inputs = 3},
    {"ScatterND", "ScatterNDUpdate($0, $1, $2, reduction=$3)", "reduction", lower_scatter,
     .inputs = 3},
    {"TensorScatter", NULL, "axis mode", lower_tensor_scatter, .inputs = 2},
    {"Compress", NULL, "axis", lower_compress, .inputs = 2},
    {"NonZero", "NonZero($0)"},
    {"OneHot", NULL, "axis", lower_one_hot, .inputs = 3},
    {"Trilu", NULL, "upper", lower_triangle, .inputs = 1},
    {"EyeLike", NULL, "dtype k", lower_eye, .inputs = 1},
    {0},
};
