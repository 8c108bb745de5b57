/* Resizing, and sampling at the points of a grid. */
#include "passes/front/onnx/families.h"

/* What an Interpolate node is to be given. */
typedef struct Resizing {
    Tensor *target; /* sizes or scales */
    Tensor *axes;   /* NULL for all */
    bool by_sizes;
    const char *mode, *coordinates, *nearest;
} Resizing;

static bool is_given(const Tensor *tensor) {
    return tensor && shape_count(&tensor->shape) != 0;
}

/* Exporters join the ones of batch and channels to the scales that they compute. */
static const Constant *leading_scales(const Tensor *scales) {
    const Node *source = scales->producer;
    return !scales->constant && node_is(source, "Concat") ? node_input(source, 0)->constant
                                                          : scales->constant;
}

/* Whether this entry of the target is sure to leave its axis as it is. */
static bool keeps_axis(const Resizing *resizing, const Tensor *data, int entry, int64_t axis) {
    Dim sizes[MAX_RANK];
    if (resizing->by_sizes)
        return tensor_dims(resizing->target, sizes, MAX_RANK) > entry &&
               dim_same(sizes[entry], onnx_dim(data, axis));
    const Constant *scales = leading_scales(resizing->target);
    return constant_is_small(scales) && scales->count > (size_t)entry &&
           constant_real(scales, (size_t)entry) == 1;
}

/* The axes that may change, and their entries in the target. */
typedef struct Changes {
    int64_t axes[MAX_RANK], entries[MAX_RANK];
    int count;
    bool has_leading_axis; /* batch or channels */
} Changes;

static Changes list_changes(const Resizing *resizing, const Tensor *data) {
    Changes changes = {0};
    int64_t listed[MAX_RANK];
    int count =
        resizing->axes ? tensor_integers(resizing->axes, listed, MAX_RANK) : data->shape.rank;
    for (int entry = 0; entry < count; entry++) {
        int64_t axis = resizing->axes ? listed[entry] : entry;
        if (keeps_axis(resizing, data, entry, axis))
            continue;
        changes.has_leading_axis |= axis < 2;
        changes.axes[changes.count] = axis;
        changes.entries[changes.count++] = entry;
    }
    return changes;
}

/* The runtime's kernels resize the spatial axes. It moves others there only if the node lists
 * them. */
static void narrow_axes(Edit *edit, Resizing *resizing, const Tensor *data) {
    int rank = data->shape.rank;
    Changes changes = list_changes(resizing, data);
    Tensor *entries = NULL;
    if (rank >= 3 && changes.has_leading_axis && changes.count < rank) {
        resizing->axes = BUILD(edit, "i64($0)", INTEGERS(changes.axes, changes.count));
        entries = BUILD(edit, "i64($0)", INTEGERS(changes.entries, changes.count));
    } else if (rank >= 3 && !changes.has_leading_axis && !resizing->axes) {
        entries = resizing->axes = onnx_axis_range(edit, 2, rank);
    }
    if (entries)
        resizing->target = BUILD(edit, "Gather($0, $1, 0)", resizing->target, entries);
}

static void interpolate(Lower *lower, Resizing *resizing) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0);
    narrow_axes(edit, resizing, data);
    lower_finish(lower, BUILD(edit,
                              "Interpolate($0, $1, $2, mode=$3, shape_calculation_mode=$4, "
                              "coordinate_transformation_mode=$5, nearest_mode=$6, cube_coeff=$7)",
                              data, resizing->target, resizing->axes, resizing->mode,
                              resizing->by_sizes ? "sizes" : "scales", resizing->coordinates,
                              resizing->nearest, node_real(lower->node, "cubic_coeff_a", -0.75)));
}

static const char *read_mode(Lower *lower) {
    return onnx_choose(lower, "mode",
                       SPELLINGS({"nearest", "nearest"}, {"linear", "linear_onnx"},
                                 {"bilinear", "linear_onnx"}, {"cubic", "cubic"}));
}

/* Upsample, and Resize in opset 10. */
static void lower_upsample(Lower *lower) {
    const Value *scales = node_attribute(lower->node, "scales");
    Resizing resizing = {
        .target = scales ? build_operand(lower->edit, *scales, TYPE_F32) : lower_input(lower, 1),
        .mode = read_mode(lower),
        .coordinates = "asymmetric",
        .nearest = "simple",
    };
    if (resizing.target)
        interpolate(lower, &resizing);
    else
        onnx_refuse_attribute(lower, "scales");
}

/* Where each element of the result lies in the data, for `count` elements out of `size`. */
static Tensor *sample_positions(Lower *lower, Tensor *size, Tensor *count, Tensor *scale) {
    const char *expression = onnx_choose(
        lower, "coordinate_transformation_mode",
        SPELLINGS(
            {"half_pixel", "Subtract(Divide(Add($0, 0.5), $3), 0.5)"},
            {"pytorch_half_pixel",
             "Select(Greater($2, 1), Subtract(Divide(Add($0, 0.5), $3), 0.5), 0)"},
            {"half_pixel_symmetric", "Add(Divide(Subtract($0, Divide(Subtract($2, 1), 2)), $3), "
                                     "Divide(Subtract($1, 1), 2))"},
            {"align_corners", "Divide(Multiply($0, Subtract($1, 1)), Maximum(Subtract($2, 1), 1))"},
            {"asymmetric", "Divide($0, $3)"}));
    Tensor *indices = BUILD(lower->edit, "Range(f32(0), $0, f32(1), output_type=f32)", count);
    return BUILD(lower->edit, expression, indices, size, count, scale);
}

static Tensor *weigh_distances(Lower *lower, Tensor *distances, bool is_cubic) {
    if (!is_cubic)
        return BUILD(lower->edit, "Maximum(Subtract(1, $0), 0)", distances);
    double a = node_real(lower->node, "cubic_coeff_a", -0.75);
    return BUILD(
        lower->edit,
        "Select(Less($0, 1), Add(Multiply(Subtract(Multiply($0, $1), $2), Multiply($0, $0)), 1), "
        "Multiply(Multiply(Subtract($0, 1), $3), Power(Minimum(Subtract($0, 2), 0), 2)))",
        distances, a + 2, a + 3, a);
}

/* Resizes one axis by a product with the matrix of the filter's weights. `target` is a scalar. */
static Tensor *filter_axis(Lower *lower, const Resizing *resizing, Tensor *data, int axis,
                           Tensor *target) {
    Edit *edit = lower->edit;
    Tensor *size = lower_convert(edit, onnx_size(edit, data, axis), TYPE_F32);
    Tensor *count =
        resizing->by_sizes ? target : BUILD(edit, "Floor(Multiply($0, $1))", target, size);
    Tensor *scale = resizing->by_sizes ? BUILD(edit, "Divide($0, $1)", target, size) : target;
    Tensor *squeeze =
        BUILD(edit, onnx_flag(lower, "antialias", false) ? "Minimum($0, 1)" : "f32(1)", scale);
    Tensor *margin = BUILD(
        edit, onnx_flag(lower, "exclude_outside", false) ? "f32(0)" : "Ceiling(Divide(3, $0))",
        squeeze);
    Tensor *taps =
        BUILD(edit, "Range(Negative($0), Add($1, $0), f32(1), output_type=f32)", margin, size);
    Tensor *distances = BUILD(edit, "Multiply(Abs(Subtract(Unsqueeze($0, [1]), $1)), $2)",
                              sample_positions(lower, size, count, scale), taps, squeeze);
    Tensor *weights =
        BUILD(edit, "Divide($0, ReduceSum($0, [1], keep_dims=true))",
              weigh_distances(lower, distances, string_equal(resizing->mode, "cubic")));
    Tensor *rows = BUILD(edit, "Gather($0, i64(Minimum(Maximum($1, 0), Subtract($2, 1))), -1)",
                         onnx_move_axis(lower, data, axis, -1), taps, size);
    return onnx_move_axis(lower, BUILD(edit, "MatMul($0, $1, transpose_b=true)", rows, weights), -1,
                          axis);
}

/* For the filters that Interpolate does not have. */
static void resize_by_products(Lower *lower, const Resizing *resizing) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0), *result = lower_convert(edit, data, TYPE_F32);
    Changes changes = list_changes(resizing, data);
    if (data->shape.rank < 1 || element_is_integer(data->type))
        edit_fail(edit, "this filter needs real numbers of known rank");
    for (int i = 0; i < changes.count; i++) {
        int axis;
        if (lower_axis(lower, data, changes.axes[i], &axis))
            result = filter_axis(
                lower, resizing, result, axis,
                BUILD(edit, "f32(Gather($0, $1, 0))", resizing->target, changes.entries[i]));
    }
    lower_finish(lower, lower_convert(edit, result, data->type));
}

/* The runtime's cubic kernel gives wrong values if there are more axes than spatial places. */
static bool needs_products(const Lower *lower, const Resizing *resizing) {
    if (string_equal(resizing->mode, "nearest"))
        return false;
    int rank = lower_input(lower, 0)->shape.rank;
    Changes changes = list_changes(resizing, lower_input(lower, 0));
    return onnx_flag(lower, "antialias", false) ||
           string_equal(resizing->coordinates, "half_pixel_symmetric") ||
           (string_equal(resizing->mode, "cubic") &&
            (onnx_flag(lower, "exclude_outside", false) ||
             (changes.has_leading_axis && rank > 2 && changes.count > rank - 2)));
}

/* Where a scale gives a fractional size, ONNX's reference aligns the corners to that, and
 * ONNX Runtime and PyTorch to the whole size. Exporters write constants and mean the latter. */
static void check_corners(Lower *lower, const Resizing *resizing) {
    if (!resizing->by_sizes && !resizing->target->constant &&
        string_equal(resizing->coordinates, "align_corners"))
        edit_fail(lower->edit, "align_corners is not supported with scales that are not constant");
}

static void check_target(Lower *lower, const Resizing *resizing) {
    int rank = lower_input(lower, 0)->shape.rank;
    Dim count = resizing->axes ? onnx_dim(resizing->axes, 0) : rank;
    if (rank != RANK_UNKNOWN &&
        (count > rank || dim_conflict(onnx_dim(resizing->target, 0), count)))
        edit_fail(lower->edit, "its scales or sizes do not have one entry for each axis");
}

static void lower_resize(Lower *lower) {
    bool by_sizes = is_given(lower_input(lower, 3));
    Resizing resizing = {
        .target = lower_input(lower, by_sizes ? 3 : 2),
        .axes = onnx_list_operand(lower, MAX_PORTS, "axes"),
        .by_sizes = by_sizes,
        .mode = read_mode(lower),
        .coordinates = node_string(lower->node, "coordinate_transformation_mode", "half_pixel"),
        .nearest = onnx_choose(lower, "nearest_mode",
                               SPELLINGS({"round_prefer_floor", "round_prefer_floor"},
                                         {"round_prefer_ceil", "round_prefer_ceil"},
                                         {"floor", "floor"}, {"ceil", "ceil"})),
    };
    int rank;
    if (!is_given(resizing.target)) {
        edit_fail(lower->edit, "it has neither scales nor sizes");
        return;
    }
    if (by_sizes)
        onnx_choose(lower, "keep_aspect_ratio_policy", SPELLINGS({"stretch", ""}));
    if (resizing.axes && lower_rank(lower, lower_input(lower, 0), &rank))
        resizing.axes = onnx_positive_axes(lower->edit, resizing.axes, rank);
    check_target(lower, &resizing);
    check_corners(lower, &resizing);
    if (needs_products(lower, &resizing))
        resize_by_products(lower, &resizing);
    else if (string_in_words(resizing.coordinates, "half_pixel pytorch_half_pixel align_corners "
                                                   "asymmetric tf_half_pixel_for_nn"))
        interpolate(lower, &resizing);
    else
        onnx_refuse_attribute(lower, "coordinate_transformation_mode");
}

static void lower_grid_sample(Lower *lower) {
    const char *mode = onnx_choose(lower, "mode",
                                   SPELLINGS({"linear", "bilinear"}, {"bilinear", "bilinear"},
                                             {"cubic", "bicubic"}, {"bicubic", "bicubic"},
                                             {"nearest", "nearest"}));
    lower_finish(lower, BUILD(lower->edit,
                              "GridSample($0, $1, align_corners=$2, mode=$3, padding_mode=$4)",
                              lower_input(lower, 0), lower_input(lower, 1),
                              onnx_flag(lower, "align_corners", false), mode,
                              node_string(lower->node, "padding_mode", "zeros")));
}

/* Where the cells along one axis lie, between -1 and 1. */
static Tensor *cell_centres(Lower *lower, Tensor *size) {
    Edit *edit = lower->edit;
    Tensor *steps = BUILD(edit, "Multiply(Range(i64(0), $0, i64(1), output_type=f32), 2)", size);
    return BUILD(edit,
                 onnx_flag(lower, "align_corners", false)
                     ? "Subtract(Divide($0, Maximum(Subtract($1, 1), 1)), 1)"
                     : "Subtract(Divide(Add($0, 1), $1), 1)",
                 steps, lower_convert(edit, size, TYPE_F32));
}

/* The sum of theta's columns, each but the last weighted by one coordinate, x first. */
static void lower_affine_grid(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *theta = lower_input(lower, 0), *sizes = lower_input(lower, 1);
    Dim rank = onnx_dim(sizes, 0);
    if (rank != 4 && rank != 5) {
        edit_fail(edit, "size must be known to have 4 or 5 elements");
        return;
    }
    int count = (int)rank - 2;
    Tensor *wide = BUILD(edit, "Unsqueeze($0, $1)", theta, onnx_axis_range(edit, 1, count + 1));
    Tensor *grid = BUILD(edit, "Gather($0, $1, -1)", wide, count);
    for (int column = 0; column < count; column++) {
        int axis = count - column;
        Tensor *centres = cell_centres(lower, BUILD(edit, "Gather($0, $1, 0)", sizes, axis + 1));
        centres = onnx_along_axis(edit, lower_convert(edit, centres, theta->type), axis, count + 2);
        grid =
            BUILD(edit, "Add($0, Multiply(Gather($1, $2, -1), $3))", grid, wide, column, centres);
    }
    lower_finish(lower, grid);
}

const Lowering onnx_resampling_lowerings[] = {
    {"Upsample", NULL, "mode scales", lower_upsample, .inputs = 1, .since = 7},
    {"Resize", NULL, "mode", lower_upsample, .inputs = 2},
    {"Resize", NULL,
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
     "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
     lower_resize, .inputs = 1, .since = 11},
    {"GridSample", NULL, "align_corners mode padding_mode", lower_grid_sample, .inputs = 2},
    {"AffineGrid", NULL, "align_corners", lower_affine_grid, .inputs = 2},
    {0},
};
