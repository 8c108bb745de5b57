/* A convolution or MatMul is linear in its weights, and each output channel has weights of its
 * own: layer(x, w) * s = layer(x, w * s), if s holds one factor for each output channel. A bias in
 * between is scaled too. */
#include "passes/middle/fusion.h"

static const char rules[] =
    "let weighted() = layer:(Convolution(_, Const) | GroupConvolution(_, Const)\n"
    "                      | MatMul(_, Const)\n"
    "                      | ConvolutionBackpropData(_, Const)\n"
    "                      | ConvolutionBackpropData(_, Const, _)\n"
    "                      | GroupConvolutionBackpropData(_, Const)\n"
    "                      | GroupConvolutionBackpropData(_, Const, _))\n"
    "\n"
    "rule scale\n"
    "  match   Multiply(weighted(), scale:Const)\n"
    "  where   per_channel(layer, scale)\n"
    "  quiet   op, interposed\n"
    "  rewrite scale_weights(layer, scale)\n"
    "\n"
    "rule bias-and-scale\n"
    "  match   Multiply(Add(weighted(), bias:Const), scale:Const)\n"
    "  where   per_channel(layer, scale), is_bias(layer, bias)\n"
    "  quiet   op, interposed\n"
    "  rewrite Add(scale_weights(layer, scale), Multiply(bias, scale))\n"
    "\n"
    "rule divisor\n"
    "  match   Divide(weighted(), divisor:Const)\n"
    "  where   per_channel(layer, divisor)\n"
    "  quiet   op, interposed\n"
    "  rewrite scale_weights(layer, Divide(1, divisor))\n"
    "\n"
    "rule bias-and-divisor\n"
    "  match   Divide(Add(weighted(), bias:Const), divisor:Const)\n"
    "  where   per_channel(layer, divisor), is_bias(layer, bias)\n"
    "  quiet   op, interposed\n"
    "  rewrite Add(scale_weights(layer, Divide(1, divisor)), Divide(bias, divisor))\n";

/* The axes of the weights that the output channels lie along. */
static AxisSet channel_axes(const Node *layer) {
    if (node_is(layer, "MatMul"))
        return node_flag(layer, "transpose_b") ? 1U << 0 : 1U << 1;
    AxisSet own = strstr(layer->op->name, "Backprop") ? 1U << 1 : 1U << 0;
    return string_starts_with(layer->op->name, "Group") ? own << 1 | 1U : own;
}

static bool per_channel(Guard *guard) {
    Node *layer = guard_node(guard, 0);
    const Tensor *output = guard_tensor(guard, 0), *scale = guard_tensor(guard, 1);
    const Tensor *weights = node_input(layer, 1);
    bool is_product = node_is(layer, "MatMul");
    if (!weights || !element_is_real(output->type) || (is_product && weights->shape.rank != 2)) {
        guard->is_faint = true;
        return guard_refuse(guard, layer, "other weights", "a floating-point kernel or matrix",
                            NULL);
    }
    if (!guard_require_rank(guard, layer, output))
        return false;
    int rank = output->shape.rank, channel = is_product ? rank - 1 : 1;
    Shape allowed = output->shape;
    for (int axis = 0; axis < rank; axis++)
        allowed.dims[axis] = axis == channel ? allowed.dims[axis] : 1;
    if (shape_is_static(&scale->shape) && shape_absorbs(&allowed, &scale->shape))
        return true;
    guard->defect.related = scale->producer;
    return guard_refuse(
        guard, NULL, guard_text(guard, "factors of shape %s", guard_shape(guard, scale)),
        guard_text(guard, "one for each output channel, as in %s",
                   guard->arena ? shape_label(guard->model->symbols, &allowed).text : ""),
        "lay the factors along the channel axis, if that is what they are meant for");
}

/* Anything else that is added there, such as a residual, is no likeness to a bias. */
static bool is_bias(Guard *guard) {
    const Tensor *bias = guard_tensor(guard, 1);
    int long_axes = 0;
    for (int axis = 0; axis < bias->shape.rank; axis++)
        long_axes += bias->shape.dims[axis] != 1;
    guard->is_faint = true;
    return bias->constant || long_axes <= 1 ||
           guard_refuse(guard, NULL, "a whole tensor added", "a bias", NULL);
}

static Value scale_weights(Edit *edit, const Value *arguments) {
    const Node *layer = arguments[0].tensor->producer;
    Tensor *scale = arguments[1].tensor, *weights = node_input(layer, 1);
    if (!weights || layer->input_count > 3) {
        edit_fail(edit, "%s has no weights", layer->op->name);
        return arguments[0];
    }
    int64_t aligned[MAX_RANK];
    int rank = shape_count(&scale->shape) == 1 ? 0 : MAX(weights->shape.rank, 0);
    for (int axis = 0; axis < rank; axis++)
        aligned[axis] = channel_axes(layer) >> axis & 1 ? weights->shape.dims[axis] : 1;
    Tensor *inputs[] = {
        node_input(layer, 0),
        BUILD(edit, "Multiply($0, Reshape($1, $2))", weights, scale, INTEGERS(aligned, rank)),
        node_input(layer, 2)};
    return value_tensor(build_variant(edit, layer, TENSORS(inputs, layer->input_count), NULL, 0));
}

const Pass conv_scale_fusion_pass = {
    .name = "conv-scale-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Moves a scale or BatchNorm into the weights of the layer before it",
    .formula = "conv(x, w) * s        ->  conv(x, w * s)\n"
               "(conv(x, w) + b) * s  ->  conv(x, w * s) + b * s",
    .condition =
        "Weights and scale are constant, the scale has one factor for each output channel, "
        "and nothing else reads the unscaled result. It holds for grouped and transposed "
        "convolutions, and for a MatMul.",
    .benefit = "The Multiply is gone: the weights are scaled once, instead of the activations at "
               "every inference.",
    .example = "x = Parameter() : f32[1,2,4,4]\n"
               "w = Const(random=1) : f32[3,2,1,1]\n"
               "s = Const([2, 3, 4]) : f32[1,3,1,1]\n"
               "conv = Convolution(x, w, strides=[1,1], dilations=[1,1], pads_begin=[0,0], "
               "pads_end=[0,0])\n"
               "scale = Multiply(conv, s)\n"
               "y = Result(scale)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP),
    .rules = rules,
    .functions = FUNCTIONS(
        {"per_channel", "layer scale", "it has one factor, or one for each output channel",
         per_channel},
        {"is_bias", "layer bias", "it is a constant, or has the shape of a bias", is_bias},
        {"scale_weights", "layer scale", "the layer with its weights times the scale",
         .build = scale_weights}),
    .is_fusion = true,
};
