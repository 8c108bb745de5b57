/* Convolutions, and the ops that cut an image into patches and put it together again. */
#include "src/ops/convolution.h"

#include <inttypes.h>

#include "src/ops/floats.h"
#include "src/ops/operands.h"

/* The shape at that rank, which it has if its rank is known. */
static Shape shape_at_rank(const Tensor *tensor, int rank) {
    return tensor->shape.rank == RANK_UNKNOWN ? shape_of_rank(rank) : tensor->shape;
}

static int find_rank(const Inference *inference, int grouped) {
    int data = inference->inputs[0]->shape.rank, weights = inference->inputs[1]->shape.rank;
    size_t strides = node_integers(inference->node, "strides").count;
    if (data != RANK_UNKNOWN)
        return data;
    if (weights != RANK_UNKNOWN)
        return weights - grouped;
    return strides > 0 && strides <= WINDOW_AXES ? (int)strides + 2 : RANK_UNKNOWN;
}

static bool check_channels(Inference *inference, Dim channels, Dim wanted) {
    return !dim_conflict(channels, wanted) ||
           error_set(inference->error,
                     "the data has %" PRId64 " channels, but the weights are for %" PRId64,
                     channels, wanted);
}

static bool infer_transposed_image(Inference *inference, const Shape *data, const Dim *kernel,
                                   Dim channels) {
    int rank = data->rank - 2;
    Dim image[WINDOW_AXES];
    bool given = inference->input_count > 2;
    Window window;
    if ((given && !operand_read_sizes(inference, 2, rank, image)) ||
        !window_slide_back(&window, inference->node, inference->symbols, rank, data->dims + 2,
                           kernel, given ? image : NULL, inference->error))
        return false;
    Shape *shape = &inference->outputs[0]->shape;
    *shape = (Shape){data->rank, {data->dims[0], channels}};
    for (int i = 0; i < rank; i++)
        shape->dims[2 + i] = window_axis(&window, i)->image;
    return true;
}

static bool infer_windows(Inference *inference, const Shape *data, const Dim *kernel,
                          Dim channels) {
    Window window;
    if (!window_slide(&window, inference->node, inference->symbols, data->rank - 2, data->dims + 2,
                      kernel, inference->error))
        return false;
    inference->outputs[0]->shape = window_output_shape(&window, data->dims[0], channels);
    return true;
}

static bool infer_convolution(Inference *inference) {
    int grouped = floats_variant(inference->node) & CONVOLUTION_GROUPED ? 1 : 0;
    int transposed = floats_variant(inference->node) & CONVOLUTION_TRANSPOSED ? 1 : 0;
    if (!operand_merge_types(inference, 0, 2) || !infer_check_rank(inference, 0, 3, 5) ||
        !infer_check_rank(inference, 1, 3 + grouped, 5 + grouped))
        return false;
    int rank = find_rank(inference, grouped);
    if (rank == RANK_UNKNOWN)
        return true;
    if (!infer_check_rank(inference, 1, rank + grouped, rank + grouped))
        return false;
    Shape data = shape_at_rank(inference->inputs[0], rank);
    Shape weights = shape_at_rank(inference->inputs[1], rank + grouped);
    const Dim *of_group = weights.dims + grouped;
    Dim groups = grouped ? weights.dims[0] : 1;
    Dim reads = dim_multiply(inference->symbols, groups, of_group[1 - transposed]);
    Dim makes = dim_multiply(inference->symbols, groups, of_group[transposed]);
    return check_channels(inference, data.dims[1], reads) &&
           (transposed ? infer_transposed_image : infer_windows)(inference, &data, of_group + 2,
                                                                 makes);
}

static bool check_multiple(Inference *inference, Dim channels, const char *attribute) {
    int64_t groups = node_integer(inference->node, attribute, 1);
    return !dim_is_number(channels) || channels % groups == 0 ||
           error_set(inference->error, "%" PRId64 " channels do not divide by %s %" PRId64,
                     channels, attribute, groups);
}

/* Offsets have two values for each tap and output position, and the mask one. */
static bool match_tap_values(Inference *inference, int port, Dim values) {
    Shape *output = &inference->outputs[0]->shape;
    Dim dims[] = {output->dims[0], values, output->dims[2], output->dims[3]};
    return port >= inference->input_count || operand_match_shape(inference, port, 4, dims);
}

static bool infer_deformable(Inference *inference) {
    Symbols *symbols = inference->symbols;
    if (!operand_merge_types(inference, 0, 4) || !infer_check_rank(inference, 0, 4, 4) ||
        !infer_check_rank(inference, DEFORMABLE_WEIGHTS_PORT, 4, 4) ||
        !operand_check_attribute(inference, "group", 1, MAX_WINDOW) ||
        !operand_check_attribute(inference, "deformable_group", 1, MAX_WINDOW))
        return false;
    Shape data = shape_at_rank(inference->inputs[0], 4);
    Shape weights = shape_at_rank(inference->inputs[DEFORMABLE_WEIGHTS_PORT], 4);
    Dim reads = dim_multiply(symbols, weights.dims[1], node_integer(inference->node, "group", 1));
    Dim taps = dim_multiply(symbols, shape_product(symbols, &weights, 2, 4),
                            node_integer(inference->node, "deformable_group", 1));
    return check_channels(inference, data.dims[1], reads) &&
           check_multiple(inference, weights.dims[0], "group") &&
           check_multiple(inference, data.dims[1], "deformable_group") &&
           infer_windows(inference, &data, weights.dims + 2, weights.dims[0]) &&
           match_tap_values(inference, DEFORMABLE_OFFSETS_PORT, dim_multiply(symbols, taps, 2)) &&
           match_tap_values(inference, DEFORMABLE_MASK_PORT, taps);
}

static bool infer_col2im(Inference *inference) {
    Symbols *symbols = inference->symbols;
    Dim image[2], kernel[2];
    Window window;
    if (!operand_merge_types(inference, 0, 1) || !infer_check_rank(inference, 0, 2, 3) ||
        !operand_read_sizes(inference, 1, 2, image) ||
        !operand_read_sizes(inference, 2, 2, kernel) ||
        !window_slide(&window, inference->node, symbols, 2, image, kernel, inference->error))
        return false;
    Shape data = inference->inputs[0]->shape;
    if (data.rank == RANK_UNKNOWN)
        return true;
    Dim rows = data.dims[data.rank - 2], taps = dim_multiply(symbols, kernel[0], kernel[1]);
    if (dim_is_number(rows) && dim_is_number(taps) && rows % taps != 0)
        return error_set(inference->error,
                         "%" PRId64 " rows do not divide by the kernel's %" PRId64 " elements",
                         rows, taps);
    data.dims[data.rank - 1] = dim_multiply(symbols, window.axes[1].output, window.axes[2].output);
    if (!operand_match_shape(inference, 0, data.rank, data.dims))
        return false;
    Dim channels = dim_divide_exactly(symbols, rows, taps);
    inference->outputs[0]->shape = data.rank == 3
                                       ? SHAPE(data.dims[0], channels, image[0], image[1])
                                       : SHAPE(channels, image[0], image[1]);
    return true;
}

static bool infer_patches(Inference *inference) {
    Dim sizes[2];
    if (!operand_merge_types(inference, 0, 1) || !infer_check_rank(inference, 0, 4, 4) ||
        !window_read_attribute(inference->node, "sizes", 2, 0, 1, sizes, inference->error))
        return false;
    Shape data = shape_at_rank(inference->inputs[0], 4);
    return infer_windows(inference, &data, sizes,
                         dim_multiply(inference->symbols, data.dims[1], sizes[0] * sizes[1]));
}

#define TRANSPOSED_ATTRIBUTES ATTRIBUTES(WINDOW_ATTRIBUTES, {"output_padding", VALUE_INTEGERS, ""})

const Op convolution_ops[] = {
    {"Convolution", "opset1", "Slides weights [out,in,...] over an image [batch,in,...]",
     "data weights", .attributes = ATTRIBUTES(WINDOW_ATTRIBUTES), .infer = infer_convolution,
     FLOAT_KERNEL(convolution_run)},
    {"GroupConvolution", "opset1",
     "A convolution for each group of channels; weights [group,out,in,...]", "data weights",
     .attributes = ATTRIBUTES(WINDOW_ATTRIBUTES), .infer = infer_convolution,
     FLOAT_KERNEL(convolution_run, CONVOLUTION_GROUPED)},
    {"ConvolutionBackpropData", "opset1", "Transposed convolution; weights [in,out,...]",
     "data weights output_shape:i64?", .attributes = TRANSPOSED_ATTRIBUTES,
     .infer = infer_convolution, FLOAT_KERNEL(convolution_run_transposed, CONVOLUTION_TRANSPOSED)},
    {"GroupConvolutionBackpropData", "opset1",
     "A transposed convolution for each group of channels; weights [group,in,out,...]",
     "data weights output_shape:i64?", .attributes = TRANSPOSED_ATTRIBUTES,
     .infer = infer_convolution,
     FLOAT_KERNEL(convolution_run_transposed, CONVOLUTION_GROUPED | CONVOLUTION_TRANSPOSED)},
    {"DeformableConvolution", "opset8", "A convolution whose taps are moved by computed offsets",
     "data offsets weights mask?",
     .attributes = ATTRIBUTES(WINDOW_ATTRIBUTES, {"group", VALUE_INTEGER, "1"},
                              {"deformable_group", VALUE_INTEGER, "1"},
                              {"bilinear_interpolation_pad", VALUE_BOOLEAN, "false"}),
     .infer = infer_deformable, FLOAT_KERNEL(convolution_run_deformable)},
    {"Col2Im", "opset15", "Adds up sliding patches into an image",
     "data output_size:i64 kernel_size:i64",
     .attributes = ATTRIBUTES(WINDOW_STEP_ATTRIBUTES("1,1", "0,0")), .infer = infer_col2im,
     FLOAT_KERNEL(convolution_run_col2im)},
    {"ExtractImagePatches", "opset3", "Stacks each sliding patch of an image along the channels",
     "data",
     .attributes = ATTRIBUTES({"sizes", VALUE_INTEGERS}, {"strides", VALUE_INTEGERS, "1,1"},
                              {"rates", VALUE_INTEGERS, "1,1"},
                              {"auto_pad", VALUE_STRING, "valid", "valid|same_upper|same_lower"}),
     .infer = infer_patches, FLOAT_KERNEL(convolution_run_patches)},
    {0},
};
