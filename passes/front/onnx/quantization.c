/* Quantised models. Everything is computed on reals, exactly as ONNX rounds, and a quantised
 * weight stays small behind its Convert. */
#include "passes/front/onnx/families.h"

/* A scale or zero point that has one value, or one for each index along `axis`. */
static Tensor *align_with_axis(Lower *lower, Tensor *parameter, const Tensor *data, int64_t axis) {
    int rank, normalised;
    if (parameter->shape.rank == 0 || shape_count(&parameter->shape) == 1)
        return onnx_scalar(lower->edit, parameter);
    if (parameter->shape.rank > 1 || !lower_rank(lower, data, &rank) ||
        !lower_axis(lower, data, axis, &normalised))
        return parameter;
    return onnx_along_axis(lower->edit, parameter, normalised, rank);
}

static Tensor *subtract_zero_point(Edit *edit, Tensor *data, Tensor *zero_point, ElementType type) {
    Tensor *real = lower_convert(edit, data, type);
    if (!zero_point || onnx_is_zero(zero_point))
        return real;
    return BUILD(edit, "Subtract($0, $1)", real, lower_convert(edit, zero_point, type));
}

static Tensor *dequantize(Edit *edit, Tensor *data, Tensor *scale, Tensor *zero_point) {
    /* 16-bit reals cannot hold the integers of 16 bits and more. */
    ElementType type = element_info(data->type)->bits > 8 ? TYPE_F32 : scale->type;
    return BUILD(edit, "Multiply($0, $1)", subtract_zero_point(edit, data, zero_point, type),
                 lower_convert(edit, scale, type));
}

static Tensor *quantize(Edit *edit, Tensor *data, Tensor *scale, Tensor *zero_point,
                        ElementType type) {
    const ElementInfo *info = element_info(type);
    Tensor *result = BUILD(edit, "Divide($0, $1)", lower_convert(edit, data, TYPE_F32),
                           lower_convert(edit, scale, TYPE_F32));
    if (info->is_integer)
        result = BUILD(edit, "Round($0, mode=\"half_to_even\")", result);
    if (zero_point && !onnx_is_zero(zero_point))
        result = BUILD(edit, "Add($0, $1)", result, lower_convert(edit, zero_point, TYPE_F32));
    return BUILD(edit, "Convert(Clamp($0, min=$1, max=$2), destination_type=$3)", result,
                 info->lowest, info->highest, type);
}

/* The operands of QuantizeLinear or DequantizeLinear, in shapes that broadcast. */
typedef struct Quantized {
    Tensor *data, *scale, *zero_point;
    bool is_regrouped; /* the data has one more axis than the node's */
} Quantized;

static Tensor *align_blocks(Lower *lower, Tensor *parameter, int axis, int64_t block,
                            bool is_regrouped) {
    Edit *edit = lower->edit;
    if (is_regrouped)
        return BUILD(edit, "Unsqueeze($0, [$1])", parameter, axis + 1);
    return BUILD(edit, "Gather($0, Divide($1, $2), $3)", parameter,
                 onnx_positions(edit, lower_input(lower, 0), axis), block, axis);
}

/* Whole blocks get an axis of their own, which keeps the scales as few as they are. */
static void read_blocks(Lower *lower, Quantized *operands, int64_t block) {
    Shape shape = operands->data->shape;
    int axis;
    if (!lower_axis(lower, operands->data, node_integer(lower->node, "axis", 1), &axis))
        return;
    operands->is_regrouped = shape_is_static(&shape) && shape.dims[axis] % block == 0;
    if (operands->is_regrouped)
        operands->data = BUILD(lower->edit, "Reshape($0, [$1, $2, $3, $4])", operands->data,
                               INTEGERS(shape.dims, axis), shape.dims[axis] / block, block,
                               INTEGERS(shape.dims + axis + 1, shape.rank - axis - 1));
    operands->scale = align_blocks(lower, operands->scale, axis, block, operands->is_regrouped);
    if (operands->zero_point)
        operands->zero_point =
            align_blocks(lower, operands->zero_point, axis, block, operands->is_regrouped);
}

static Quantized read_quantized(Lower *lower) {
    Quantized operands = {onnx_required_input(lower, 0), onnx_required_input(lower, 1),
                          lower_input(lower, 2)};
    int64_t axis = node_integer(lower->node, "axis", 1);
    int64_t block = node_integer(lower->node, "block_size", 0);
    if (block > 0) {
        read_blocks(lower, &operands, block);
        return operands;
    }
    operands.scale = align_with_axis(lower, operands.scale, operands.data, axis);
    if (operands.zero_point)
        operands.zero_point = align_with_axis(lower, operands.zero_point, operands.data, axis);
    return operands;
}

static void finish_quantized(Lower *lower, const Quantized *operands, Tensor *result) {
    const Shape *shape = &lower_input(lower, 0)->shape;
    if (operands->is_regrouped)
        result = BUILD(lower->edit, "Reshape($0, $1)", result, INTEGERS(shape->dims, shape->rank));
    lower_finish(lower, result);
}

static void lower_quantize(Lower *lower) {
    Quantized operands = read_quantized(lower);
    ElementType type = onnx_type_attribute(
        lower, "output_dtype", operands.zero_point ? operands.zero_point->type : TYPE_U8);
    if (element_is_real(type))
        onnx_require_attribute(lower, "saturate", 1);
    if (onnx_type_attribute(lower, "precision", TYPE_F32) != TYPE_F32)
        onnx_refuse_attribute(lower, "precision");
    finish_quantized(
        lower, &operands,
        quantize(lower->edit, operands.data, operands.scale, operands.zero_point, type));
}

static void lower_dequantize(Lower *lower) {
    Quantized operands = read_quantized(lower);
    Tensor *result = dequantize(lower->edit, operands.data, operands.scale, operands.zero_point);
    ElementType type = onnx_type_attribute(lower, "output_dtype", operands.scale->type);
    finish_quantized(lower, &operands, lower_convert(lower->edit, result, type));
}

/* To u8, over the range of the data and zero. */
static Quantized quantize_dynamically(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0), *flat = onnx_vector(edit, data);
    Tensor *lowest = BUILD(edit, "Minimum(ReduceMin($0, [0]), 0)", flat);
    Tensor *range = BUILD(edit, "Subtract(Maximum(ReduceMax($0, [0]), 0), $1)", flat, lowest);
    Tensor *scale = BUILD(edit, "Select(Equal($0, 0), 1, Divide($0, 255))", range);
    Tensor *zero_point = quantize(edit, BUILD(edit, "Negative($0)", lowest), scale, NULL, TYPE_U8);
    return (Quantized){quantize(edit, data, scale, zero_point, TYPE_U8), scale, zero_point};
}

static void lower_dynamic_quantize(Lower *lower) {
    Quantized result = quantize_dynamically(lower);
    ONNX_FINISH(lower, result.data, result.scale, result.zero_point);
}

/* An operand less its zero point, which may vary along `axis`. */
static Tensor *centre_input(Lower *lower, int port, int zero_port, int64_t axis) {
    Tensor *data = lower_input(lower, port), *zero_point = lower_input(lower, zero_port);
    return subtract_zero_point(lower->edit, data,
                               zero_point ? align_with_axis(lower, zero_point, data, axis) : NULL,
                               TYPE_F32);
}

static Tensor *multiply_centred(Lower *lower, int left_zero, int right, int right_zero) {
    return BUILD(lower->edit, "MatMul($0, $1)", centre_input(lower, 0, left_zero, -2),
                 centre_input(lower, right, right_zero, -1));
}

/* Sums of integers, times the scales of the two operands. The right one's varies along `axis`. */
static Tensor *rescale(Lower *lower, Tensor *sums, Tensor *left, Tensor *right, int64_t axis) {
    Edit *edit = lower->edit;
    return BUILD(edit, "Multiply($0, Multiply($1, $2))", sums,
                 lower_convert(edit, align_with_axis(lower, left, sums, -2), TYPE_F32),
                 lower_convert(edit, align_with_axis(lower, right, sums, axis), TYPE_F32));
}

static void lower_integer_product(Lower *lower) {
    lower_finish(lower, lower_convert(lower->edit, multiply_centred(lower, 2, 1, 3), TYPE_I32));
}

static void lower_integer_convolution(Lower *lower) {
    Tensor *sums =
        onnx_convolve(lower, centre_input(lower, 0, 2, 1), centre_input(lower, 1, 3, 0), NULL);
    lower_finish(lower,
                 BUILD(lower->edit,
                       "Convert(Round($0, mode=\"half_to_even\"), destination_type=i32)", sums));
}

/* By the scale and zero point at `port` and after it. */
static void finish_requantized(Lower *lower, Tensor *real, int port) {
    Tensor *zero_point = lower_input(lower, port + 1);
    lower_finish(lower, quantize(lower->edit, real, onnx_required_input(lower, port), zero_point,
                                 zero_point ? zero_point->type : lower_input(lower, 0)->type));
}

static void lower_linear_product(Lower *lower) {
    Tensor *sums = multiply_centred(lower, 2, 3, 5);
    finish_requantized(lower,
                       rescale(lower, sums, lower_input(lower, 1), lower_input(lower, 4), -1), 6);
}

static void lower_linear_convolution(Lower *lower) {
    Tensor *bias = lower_input(lower, 8);
    Tensor *sums = onnx_convolve(lower, centre_input(lower, 0, 2, 1), centre_input(lower, 3, 5, 0),
                                 bias ? lower_convert(lower->edit, bias, TYPE_F32) : NULL);
    finish_requantized(lower, rescale(lower, sums, lower_input(lower, 1), lower_input(lower, 4), 1),
                       6);
}

static Tensor *dequantize_input(Lower *lower, int port) {
    return dequantize(lower->edit, onnx_required_input(lower, port),
                      onnx_required_input(lower, port + 1), lower_input(lower, port + 2));
}

static void lower_linear_binary(Lower *lower) {
    Tensor *real = BUILD(lower->edit, lower->row->expression, dequantize_input(lower, 0),
                         dequantize_input(lower, 3));
    finish_requantized(lower, real, 6);
}

static void lower_linear_unary(Lower *lower) {
    Tensor *data = dequantize_input(lower, 0);
    int rank;
    lower_rank(lower, data, &rank);
    onnx_require_attribute(lower, "channels_last", 0);
    Tensor *real =
        BUILD(lower->edit, lower->row->expression, data, node_real(lower->node, "alpha", 0.01F),
              onnx_axis_range(lower->edit, 2, rank));
    finish_requantized(lower, real, 3);
}

/* The result stays real unless it is given a scale. */
static void lower_linear_gemm(Lower *lower) {
    Edit *edit = lower->edit;
    bool transposes = onnx_flag(lower, "transB", false);
    Tensor *sums =
        BUILD(edit, "MatMul($0, $1, transpose_a=$2, transpose_b=$3)", centre_input(lower, 0, 2, 0),
              centre_input(lower, 3, 5, transposes ? 0 : 1), onnx_flag(lower, "transA", false),
              transposes);
    if (lower_input(lower, 6))
        sums = BUILD(edit, "Add($0, f32($1))", sums, lower_input(lower, 6));
    Tensor *real =
        onnx_scale(edit, rescale(lower, sums, lower_input(lower, 1), lower_input(lower, 4), 1),
                   node_real(lower->node, "alpha", 1));
    if (lower_input(lower, 7))
        finish_requantized(lower, real, 7);
    else
        lower_finish(lower, real);
}

static void finish_with_bias(Lower *lower, Tensor *product, ElementType type, int port) {
    lower_finish(lower, onnx_add_optional(lower->edit, lower_convert(lower->edit, product, type),
                                          lower_input(lower, port)));
}

static void lower_scaled_product(Lower *lower) {
    Tensor *scale = onnx_required_input(lower, 2), *sums = multiply_centred(lower, 4, 1, 5);
    finish_with_bias(lower, rescale(lower, sums, scale, lower_input(lower, 3), -1), scale->type, 6);
}

static void lower_dynamic_product(Lower *lower) {
    Quantized left = quantize_dynamically(lower);
    Tensor *sums = BUILD(lower->edit, "MatMul($0, $1)",
                         subtract_zero_point(lower->edit, left.data, left.zero_point, TYPE_F32),
                         centre_input(lower, 1, 3, -1));
    finish_with_bias(lower, rescale(lower, sums, left.scale, lower_input(lower, 2), -1), TYPE_F32,
                     4);
}

/* Constant bytes as `rows` by `columns` by `depth` unsigned numbers of that many bits. */
static Tensor *unpack(Lower *lower, Tensor *packed, int64_t bits, Shape shape) {
    const Constant *bytes = packed->constant;
    ElementType type = bits == 4 ? TYPE_U4 : TYPE_U8;
    int64_t count = shape_count(&shape);
    if (!bytes || !bytes->bytes || bytes->type != TYPE_U8 || count < 0 ||
        bytes->stored != element_size(type, (size_t)count)) {
        edit_fail(lower->edit, "weights and zero points must be constant bytes that fit N and K");
        return packed;
    }
    return edit_add_constant(lower->edit, constant_view(&lower->edit->model->arena, type, &shape,
                                                        bytes->bytes, bytes->file));
}

static Tensor *read_block_zero_points(Lower *lower, int64_t bits, int64_t rows, int64_t blocks) {
    Edit *edit = lower->edit;
    Tensor *given = lower_input(lower, 3);
    if (!given)
        return build_operand(edit, value_integer(bits == 4 ? 8 : 128), TYPE_U8);
    if (element_is_real(given->type))
        return BUILD(edit, "Reshape($0, [$1, $2, 1])", given, rows, blocks);
    /* Each row fills whole bytes. */
    int64_t padded = bits == 4 ? blocks + blocks % 2 : blocks;
    Tensor *all = unpack(lower, given, bits, SHAPE(rows, padded, 1));
    return padded == blocks ? all
                            : BUILD(edit, "Slice($0, [0], [$1], [1], [1])",
                                    lower_convert(edit, all, TYPE_U8), blocks);
}

/* The weights are N rows of K numbers, in blocks that each have a scale and a zero point. */
static void lower_block_product(Lower *lower) {
    Edit *edit = lower->edit;
    int64_t depth = node_integer(lower->node, "K", 0), rows = node_integer(lower->node, "N", 0);
    int64_t bits = node_integer(lower->node, "bits", 4);
    int64_t block = node_integer(lower->node, "block_size", 0);
    if (bits != 4 && bits != 8)
        onnx_refuse_attribute(lower, "bits");
    if (MIN(MIN(depth, rows), block) < 1 || MAX(MAX(depth, rows), block) > INT32_MAX)
        edit_fail(edit, "K, N and block_size must be positive sizes");
    onnx_refuse_input(lower, 4, "g_idx");
    if (edit->failed)
        return;
    int64_t blocks = (depth + block - 1) / block;
    Tensor *weights =
        dequantize(edit, unpack(lower, lower_input(lower, 1), bits, SHAPE(rows, blocks, block)),
                   BUILD(edit, "Reshape($0, [$1, $2, 1])", lower_input(lower, 2), rows, blocks),
                   read_block_zero_points(lower, bits, rows, blocks));
    weights = BUILD(edit, "Reshape($0, [$1, -1])", weights, rows);
    if (blocks * block != depth)
        weights = BUILD(edit, "Slice($0, [0], [$1], [1], [1])", weights, depth);
    Tensor *product =
        BUILD(edit, "MatMul($0, $1, transpose_b=true)", lower_input(lower, 0), weights);
    finish_with_bias(lower, product, weights->type, 5);
}

const Lowering onnx_quantization_lowerings[] = {
    {"QuantizeLinear", NULL, "axis block_size output_dtype precision saturate", lower_quantize,
     .inputs = 2},
    {"DequantizeLinear", NULL, "axis block_size output_dtype", lower_dequantize, .inputs = 2},
    {"DynamicQuantizeLinear", .lower = lower_dynamic_quantize, .inputs = 1},
    {"MatMulInteger", .lower = lower_integer_product, .inputs = 2},
    {"ConvInteger", NULL, CONVOLUTION_ATTRIBUTES, lower_integer_convolution, .inputs = 2},
    {"QLinearMatMul", .lower = lower_linear_product, .inputs = 8},
    {"QLinearConv", NULL, CONVOLUTION_ATTRIBUTES, lower_linear_convolution, .inputs = 8},
    {"com.microsoft.QuantizeLinear", NULL, "axis", lower_quantize, .inputs = 2},
    {"com.microsoft.DequantizeLinear", NULL, "axis", lower_dequantize, .inputs = 2},
    {"com.microsoft.QLinearAdd", "Add($0, $1)", .lower = lower_linear_binary, .inputs = 2},
    {"com.microsoft.QLinearMul", "Multiply($0, $1)", .lower = lower_linear_binary, .inputs = 2},
    {"com.microsoft.QLinearSigmoid", "Sigmoid($0)", .lower = lower_linear_unary, .inputs = 2},
    {"com.microsoft.QLinearLeakyRelu", "PReLU($0, [$1])", "alpha", lower_linear_unary, .inputs = 2},
    {"com.microsoft.QLinearGlobalAveragePool", "ReduceMean($0, $2, keep_dims=true)",
     "channels_last", lower_linear_unary, .inputs = 2},
    {"com.microsoft.QGemm", NULL, "alpha transA transB", lower_linear_gemm, .inputs = 5},
    {"com.microsoft.MatMulIntegerToFloat", .lower = lower_scaled_product, .inputs = 4},
    {"com.microsoft.DynamicQuantizeMatMul", .lower = lower_dynamic_product, .inputs = 3},
    {"com.microsoft.MatMulNBits", NULL, "K N accuracy_level bits block_size", lower_block_product,
     .inputs = 3},
    {0},
};
