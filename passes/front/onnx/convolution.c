/* Convolutions: plain, grouped, transposed, deformable and causal. */
#include "passes/front/onnx/families.h"
#include "passes/front/onnx/window.h"

#define CONVOLUTION(op, operands, more)                                                            \
    op "(" operands ", dilations=dilations, " WINDOW_PLACEMENT more ")"

static bool read_window(Lower *lower, const Tensor *data, const Tensor *weights, Window *window) {
    int rank;
    return lower_rank(lower, weights->shape.rank == RANK_UNKNOWN ? data : weights, &rank) &&
           window_read(lower, rank - 2, window);
}

/* Splits the first axis of the weights into groups and the channels of each. */
static Tensor *group_weights(Lower *lower, Tensor *weights, int64_t groups) {
    Edit *edit = lower->edit;
    const Shape *shape = &weights->shape;
    if (groups < 1 || (dim_is_number(onnx_dim(weights, 0)) && shape->dims[0] % groups != 0)) {
        edit_fail(edit, "group=%lld does not divide the weights' first axis", (long long)groups);
        return weights;
    }
    if (shape_is_static(shape))
        return BUILD(edit, "Reshape($0, [$1, $2, $3])", weights, groups, shape->dims[0] / groups,
                     INTEGERS(shape->dims + 1, shape->rank - 1));
    return BUILD(edit, "Reshape($0, Concat([$1, -1], Slice(ShapeOf($0), [1], [$2], [1]), axis=0))",
                 weights, groups, MAX_RANK);
}

static Tensor *add_bias(Edit *edit, const Window *window, Tensor *result, Tensor *bias) {
    return onnx_add_optional(edit, result,
                             bias ? onnx_along_axis(edit, bias, 1, window->count + 2) : NULL);
}

Tensor *onnx_convolve(Lower *lower, Tensor *data, Tensor *weights, Tensor *bias) {
    Window window;
    if (!read_window(lower, data, weights, &window))
        return data;
    int64_t groups = node_integer(lower->node, "group", 1);
    const char *expression = groups == 1 ? CONVOLUTION("Convolution", "$0, $1", "")
                                         : CONVOLUTION("GroupConvolution", "$0, $1", "");
    if (groups != 1)
        weights = group_weights(lower, weights, groups);
    Tensor *result = WINDOW_BUILD(lower->edit, &window, expression, VALUE(data), VALUE(weights));
    return add_bias(lower->edit, &window, result, bias);
}

static void lower_convolution(Lower *lower) {
    lower_finish(lower, onnx_convolve(lower, lower_input(lower, 0), lower_input(lower, 1),
                                      lower_input(lower, 2)));
}

/* By how much the full result along an axis is longer than the one that the node asks for. */
static int64_t measure_surplus(Lower *lower, const Window *window, int axis, int64_t wanted) {
    int64_t kernel, size, stride = window->strides[axis];
    onnx_static_dim(lower, lower_input(lower, 1), axis + 2, "the kernel's size", &kernel);
    int64_t reach = (MIN(kernel, INT32_MAX) - 1) * window->dilations[axis] + 1;
    if (wanted == 0)
        return reach - stride;
    onnx_static_dim(lower, lower_input(lower, 0), axis + 2, "with output_shape, the input's size",
                    &size);
    return (MIN(size, INT32_MAX) - 1) * stride + reach - wanted;
}

/* Spells output_shape and the SAME paddings out as pads, and as `extra` elements at the end. */
static void resolve_pads(Lower *lower, Window *window, int64_t *extra) {
    int64_t wanted[MAX_RANK];
    Integers given = node_integers(lower->node, "output_shape");
    int skipped = given.count == (size_t)window->count + 2 ? 2 : 0;
    if (!window_read_list(lower, "output_shape", window->count + skipped, 0, wanted) ||
        (given.count == 0 && string_equal(window->auto_pad, "explicit")))
        return;
    for (int axis = 0; axis < window->count; axis++) {
        int64_t surplus = measure_surplus(lower, window, axis, wanted[axis + skipped]);
        int64_t total = MAX(surplus + extra[axis], 0), half = total / 2;
        extra[axis] = total - surplus;
        window->before[axis] = string_equal(window->auto_pad, "same_upper") ? half : total - half;
        window->after[axis] = total - window->before[axis];
    }
    window->auto_pad = "explicit";
}

static void lower_transposed(Lower *lower) {
    Tensor *data = lower_input(lower, 0), *weights = lower_input(lower, 1);
    Window window;
    int64_t extra[MAX_RANK], groups = node_integer(lower->node, "group", 1);
    if (!read_window(lower, data, weights, &window) ||
        !window_read_list(lower, "output_padding", window.count, 0, extra))
        return;
    resolve_pads(lower, &window, extra);
    const char *expression =
        groups == 1 ? CONVOLUTION("ConvolutionBackpropData", "$0, $1", ", output_padding=$2")
                    : CONVOLUTION("GroupConvolutionBackpropData", "$0, $1", ", output_padding=$2");
    if (groups != 1)
        weights = group_weights(lower, weights, groups);
    Tensor *result = WINDOW_BUILD(lower->edit, &window, expression, VALUE(data), VALUE(weights),
                                  value_integers(INTEGERS(extra, window.count)));
    lower_finish(lower, add_bias(lower->edit, &window, result, lower_input(lower, 2)));
}

static void lower_deformable(Lower *lower) {
    Tensor *data = lower_input(lower, 0), *weights = lower_input(lower, 1);
    Window window;
    if (!read_window(lower, data, weights, &window))
        return;
    Tensor *result = WINDOW_BUILD(
        lower->edit, &window,
        CONVOLUTION("DeformableConvolution", "$0, $1, $2, $3",
                    ", group=$4, deformable_group=$5, bilinear_interpolation_pad=true"),
        VALUE(data), VALUE(lower_input(lower, 2)), VALUE(weights), VALUE(lower_input(lower, 4)),
        VALUE(node_integer(lower->node, "group", 1)),
        VALUE(node_integer(lower->node, "offset_group", 1)));
    lower_finish(lower, add_bias(lower->edit, &window, result, lower_input(lower, 3)));
}

static void lower_columns_to_image(Lower *lower) {
    Window window;
    if (onnx_dim(lower_input(lower, 1), 0) != 2)
        edit_fail(lower->edit, "only images with two spatial axes are supported");
    else if (window_read(lower, 2, &window))
        lower_finish(lower, WINDOW_BUILD(lower->edit, &window,
                                         "Col2Im($0, $1, $2, strides=strides, dilations=dilations, "
                                         "pads_begin=before, pads_end=after)",
                                         VALUE(lower_input(lower, 0)), VALUE(lower_input(lower, 1)),
                                         VALUE(lower_input(lower, 2))));
}

/* A depthwise convolution over time, which the last elements of the previous call precede. */
static void lower_causal(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0), *weights = lower_input(lower, 1);
    Tensor *past = lower_input(lower, 3);
    const char *activation =
        onnx_choose(lower, "activation",
                    SPELLINGS({"none", "$0"}, {"silu", "Swish($0)"}, {"swish", "Swish($0)"}));
    Window window;
    int64_t kernel;
    if (!window_read(lower, 1, &window) ||
        !onnx_static_dim(lower, weights, 2, "the kernel's size", &kernel))
        return;
    Tensor *whole =
        past ? BUILD(edit, "Concat($0, $1, axis=2)", past, data)
             : BUILD(edit, "Pad($0, [0, 0, $1], [0, 0, 0], like($0, 0), pad_mode=\"constant\")",
                     data, kernel - 1);
    Tensor *result =
        WINDOW_BUILD(edit, &window, CONVOLUTION("GroupConvolution", "$0, Unsqueeze($1, [1])", ""),
                     VALUE(whole), VALUE(weights));
    ONNX_FINISH(lower,
                BUILD(edit, activation, add_bias(edit, &window, result, lower_input(lower, 2))),
                BUILD(edit, "Slice($0, $1, [$2], [1], [2])", whole, onnx_size_vector(edit, data, 2),
                      INT32_MAX));
}

const Lowering onnx_convolution_lowerings[] = {
    {"Conv", NULL, CONVOLUTION_ATTRIBUTES, lower_convolution, .inputs = 2},
    {"ConvTranspose", NULL,
     "auto_pad dilations group kernel_shape output_padding output_shape pads strides",
     lower_transposed, .inputs = 2},
    {"DeformConv", NULL, "dilations group kernel_shape offset_group pads strides", lower_deformable,
     .inputs = 3},
    {"Col2Im", NULL, "dilations pads strides", lower_columns_to_image, .inputs = 3},
    {"CausalConvWithState", NULL, "activation", lower_causal, .inputs = 2},
    {0},
};
