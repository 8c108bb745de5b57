/* Pools over a sliding window. The global ones are reductions. */
#include "passes/front/onnx/families.h"
#include "passes/front/onnx/window.h"

static bool read_window(Lower *lower, Window *window) {
    size_t count = node_integers(lower->node, "kernel_shape").count;
    return window_read(lower, (int)MIN(count, MAX_RANK), window);
}

/* As in PyTorch, rounding up never adds a window that starts in the padding. */
static const char *rounding_of(const Lower *lower, const Window *window) {
    bool rounds_up =
        onnx_flag(lower, "ceil_mode", false) && string_equal(window->auto_pad, "explicit");
    return rounds_up ? "ceil_torch" : "floor";
}

static bool is_dilated(const Window *window) {
    bool dilated = false;
    for (int axis = 0; axis < window->count; axis++)
        dilated |= window->dilations[axis] > 1;
    return dilated;
}

/* With indices or dilations, the runtime misplaces automatic padding unless all sizes are fixed. */
static void spell_out_padding(Lower *lower, Window *window) {
    bool is_upper = string_equal(window->auto_pad, "same_upper");
    for (int axis = 0; axis < window->count; axis++) {
        int64_t size = 1, stride = window->strides[axis];
        if (stride > 1)
            onnx_static_dim(lower, lower_input(lower, 0), axis + 2,
                            "with auto_pad and indices or dilations, the input's size", &size);
        int64_t reach = (window->kernel[axis] - 1) * window->dilations[axis];
        int64_t total = MAX(reach - (size - 1) % stride, 0);
        window->before[axis] = is_upper ? total / 2 : total - total / 2;
        window->after[axis] = total - window->before[axis];
    }
    window->auto_pad = "explicit";
}

static void lower_max_pool(Lower *lower) {
    Window window;
    if (!read_window(lower, &window))
        return;
    if (onnx_is_read(lower, 1))
        onnx_require_attribute(lower, "storage_order", 0);
    const char *rounding = rounding_of(lower, &window);
    if (!string_equal(window.auto_pad, "explicit") &&
        (onnx_is_read(lower, 1) || is_dilated(&window)))
        spell_out_padding(lower, &window);
    Tensor *values =
        WINDOW_BUILD(lower->edit, &window,
                     "MaxPool($0, kernel=kernel, dilations=dilations, " WINDOW_PLACEMENT
                     ", rounding_type=$1, index_element_type=i64, axis=0)",
                     VALUE(lower_input(lower, 0)), VALUE(rounding));
    ONNX_FINISH(lower, values, onnx_sibling(lower->edit, values, 1));
}

static Tensor *average(Lower *lower, const Window *window, Tensor *data, bool counts_padding) {
    return WINDOW_BUILD(lower->edit, window,
                        "AvgPool($0, kernel=kernel, dilations=dilations, " WINDOW_PLACEMENT
                        ", rounding_type=$1, `exclude-pad`=$2)",
                        VALUE(data), VALUE(rounding_of(lower, window)),
                        value_boolean(!counts_padding));
}

/* Whether there are pads, and rounding up may take the last window past them. */
static bool may_overhang_pads(const Lower *lower, const Window *window) {
    bool has_pads = false, may_overhang = false;
    for (int axis = 0; axis < window->count; axis++) {
        int64_t pads = window->before[axis] + window->after[axis], stride = window->strides[axis];
        Dim size = onnx_dim(lower_input(lower, 0), axis + 2);
        has_pads |= pads > 0;
        may_overhang |= dim_is_number(size)
                            ? (size % stride + pads - window->kernel[axis]) % stride != 0
                            : stride > 1;
    }
    return has_pads && may_overhang && onnx_flag(lower, "ceil_mode", false);
}

/* For each window along an axis, its elements in the data over those in the padded data. */
static Tensor *share_of_data(Lower *lower, const Window *window, Tensor *means, int axis) {
    Edit *edit = lower->edit;
    Tensor *starts =
        BUILD(edit, "Subtract(Multiply($0, $1), $2)", onnx_positions(edit, means, axis + 2),
              window->strides[axis], window->before[axis]);
    Tensor *shares = BUILD(edit,
                           "Divide(f32(Subtract(Minimum($1, $2), Maximum($0, 0))), "
                           "f32(Subtract(Minimum($1, Add($2, $3)), $0)))",
                           starts, BUILD(edit, "Add($0, $1)", starts, window->kernel[axis]),
                           onnx_size(edit, lower_input(lower, 0), axis + 2), window->after[axis]);
    return onnx_along_axis(edit, lower_convert(edit, shares, means->type), axis + 2,
                           window->count + 2);
}

/* Where it counts the pads, the runtime counts the elements past them too. So it is left to count
 * neither, and the means are scaled. */
static void lower_average_pool(Lower *lower) {
    Window window;
    bool counts_padding = onnx_flag(lower, "count_include_pad", false);
    if (!read_window(lower, &window))
        return;
    if (counts_padding && is_dilated(&window))
        onnx_require_attribute(lower, "ceil_mode", 0);
    bool is_scaled = counts_padding && may_overhang_pads(lower, &window);
    Tensor *means = average(lower, &window, lower_input(lower, 0), counts_padding && !is_scaled);
    Tensor *result = means;
    for (int axis = 0; is_scaled && axis < window.count; axis++)
        result = BUILD(lower->edit, "Multiply($0, $1)", result,
                       share_of_data(lower, &window, means, axis));
    lower_finish(lower, result);
}

static void lower_norm_pool(Lower *lower) {
    Edit *edit = lower->edit;
    Window window;
    double power = (double)node_integer(lower->node, "p", 2), size = 1;
    onnx_require_attribute(lower, "ceil_mode", 0);
    if (!read_window(lower, &window))
        return;
    for (int axis = 0; axis < window.count; axis++)
        size *= (double)window.kernel[axis];
    Tensor *powers = BUILD(edit, "Power(Abs($0), $1)", lower_input(lower, 0), power);
    Tensor *sums = onnx_scale(edit, average(lower, &window, powers, true), size);
    lower_finish(lower, BUILD(edit, "Power($0, $1)", sums, 1 / power));
}

static void lower_unpool(Lower *lower) {
    Edit *edit = lower->edit;
    Window window;
    /* Runtimes disagree on which shape the indices then refer to. */
    onnx_refuse_input(lower, 2, "output_shape");
    if (!read_window(lower, &window))
        return;
    int64_t growth[MAX_RANK];
    for (int axis = 0; axis < window.count; axis++)
        growth[axis] =
            window.kernel[axis] - window.strides[axis] - window.before[axis] - window.after[axis];
    Tensor *data = lower_input(lower, 0);
    Tensor *shape = BUILD(edit, "Add(Multiply(ShapeOf($0), [1, 1, $1]), [0, 0, $2])", data,
                          INTEGERS(window.strides, window.count), INTEGERS(growth, window.count));
    Tensor *zeros =
        BUILD(edit, "Broadcast(like($0, 0), ReduceProd($1, [0], keep_dims=true))", data, shape);
    lower_finish(lower,
                 BUILD(edit, "Reshape(ScatterElementsUpdate($0, $1, $2, 0), $3)", zeros,
                       onnx_vector(edit, lower_input(lower, 1)), onnx_vector(edit, data), shape));
}

#define POOL_ATTRIBUTES "auto_pad ceil_mode dilations kernel_shape pads strides"

const Lowering onnx_pooling_lowerings[] = {
    {"MaxPool", NULL, POOL_ATTRIBUTES " storage_order", lower_max_pool, .inputs = 1},
    {"AveragePool", NULL, POOL_ATTRIBUTES " count_include_pad", lower_average_pool, .inputs = 1},
    {"LpPool", NULL, POOL_ATTRIBUTES " p", lower_norm_pool, .inputs = 1, .since = 2},
    {"MaxUnpool", NULL, "kernel_shape pads strides", lower_unpool, .inputs = 2},
    {0},
};
