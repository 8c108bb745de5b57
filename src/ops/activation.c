/* Activation functions. All of them pass NaN on. */
#include "src/ops/approximate.h"
#include "src/ops/elementwise.h"

#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))
#define GELU_CUBIC 0.044715
#define GELU_SCALE (M_2_SQRTPI * M_SQRT1_2)

static double softplus(double x) {
    return x > 0 ? x + log1p(exp(-x)) : log1p(exp(x));
}

/* tanh(log(1 + e)) = n / (n + 2) with n = e (e + 2), which is 1 in f32 long before it overflows. */
static float float_mish(float x) {
    float e = float_exp(x < 20 ? x : 20), n = e * (e + 2);
    return x * (n / (n + 2));
}

static int64_t saturate(double bound) {
    return bound >= 0x1p63 ? INT64_MAX : bound > -0x1p63 ? (int64_t)bound : INT64_MIN;
}

REALS(relu, x < 0 ? 0 : x)
FLOATS(relu, x < 0 ? 0 : x)
INTEGERS(relu, x < 0 ? 0 : x)
NATURALS(relu, x)
REALS(prelu, x < 0 ? x * y : x)
FLOATS(prelu, x < 0 ? x * y : x)
INTEGERS(prelu, (uint64_t)x *(x < 0 ? y : 1))
REALS(sigmoid, 1 / (1 + exp(-x)))
FLOATS(sigmoid, float_sigmoid(x))
REALS(clamp, CLAMP(x, p, q))
FLOATS(clamp, CLAMP(x, (float)p, (float)q))
INTEGERS(clamp, CLAMP(x, saturate(ceil(p)), saturate(floor(q))))
NATURALS(clamp, (double)x<p ? (uint64_t)saturate(ceil(p)) : (double)x> q
                    ? (uint64_t)saturate(fmax(q, 0))
                    : x)
REALS(elu, x < 0 ? p * expm1(x) : x)
REALS(selu, (x > 0 ? x : y * expm1(x)) * z)
REALS(gelu, 0.5 * x * erfc(-x * M_SQRT1_2))
FLOATS(gelu, 0.5F * x * (1 + float_erf(x * (float)M_SQRT1_2)))
REALS(gelu_tanh, x / (1 + exp(-2 * GELU_SCALE * x * (1 + GELU_CUBIC * x * x))))
FLOATS(gelu_tanh, float_sigmoid((float)(2 * GELU_SCALE) * x * (1 + (float)GELU_CUBIC * x * x)) * x)
REALS(swish, x / (1 + exp(-x)))
FLOATS(swish, float_sigmoid(x) * x)
REALS(swish_beta, x / (1 + exp(-x * y)))
FLOATS(swish_beta, float_sigmoid(x *y) * x)
REALS(hswish, CLAMP(x + 3, 0, 6) / 6 * x)
FLOATS(hswish, CLAMP(x + 3, 0, 6) / 6 * x)
REALS(hsigmoid, CLAMP(x + 3, 0, 6) / 6)
FLOATS(hsigmoid, CLAMP(x + 3, 0, 6) / 6)
REALS(hard_sigmoid, CLAMP(x *y + z, 0, 1))
FLOATS(hard_sigmoid, CLAMP(x *y + z, 0, 1))
REALS(mish, tanh(softplus(x)) * x)
FLOATS(mish, float_mish(x))
REALS(softplus, softplus(x))
REALS(softsign, x / (1 + fabs(x)))

/* For ops whose further inputs are single numbers. */
static bool activation_infer(Inference *inference) {
    const Elementwise *formula = inference->node->op->detail;
    ElementType type;
    return infer_common_type(inference, 0, inference->input_count, &type) &&
           infer_check_domain(inference, 0, formula->domain) && infer_check_single(inference, 1) &&
           infer_check_single(inference, 2) &&
           infer_output(inference, type, &inference->inputs[0]->shape);
}

static bool clamp_infer(Inference *inference) {
    double low = node_real(inference->node, "min", 0), high = node_real(inference->node, "max", 0);
    if (!(low <= high))
        return error_set(inference->error, "min is %g, but must not exceed max, %g", low, high);
    return activation_infer(inference);
}

/* A 1-D slope as long as axis 1 lies along that axis; any other broadcasts as usual. */
static Shape align_slope(const Shape *data, const Shape *slope) {
    Shape aligned = *slope;
    if (slope->rank == 1 && data->rank > 2 && !dim_conflict(slope->dims[0], data->dims[1]))
        while (aligned.rank < data->rank - 1)
            aligned.dims[aligned.rank++] = 1;
    return aligned;
}

static bool prelu_infer(Inference *inference) {
    const Shape *data = &inference->inputs[0]->shape;
    Shape slope = align_slope(data, &inference->inputs[1]->shape), both;
    ElementType type;
    if (!infer_common_type(inference, 0, 2, &type) ||
        !infer_check_domain(inference, 0, DOMAIN_NUMBERS) ||
        !infer_broadcast(inference, data, &slope, &both))
        return false;
    if (shape_count(&slope) != 1 && shape_conflict(data, &both))
        return infer_refuse(inference, 1, "must not be larger than the data");
    return infer_output(inference, type, data);
}

static bool prelu_evaluate(Evaluation *evaluation) {
    Array inputs[] = {evaluation->inputs[0], evaluation->inputs[1]};
    inputs[1].shape = align_slope(&inputs[0].shape, &inputs[1].shape);
    Evaluation aligned = *evaluation;
    aligned.inputs = inputs;
    return elementwise_evaluate(&aligned);
}

static bool gelu_evaluate(Evaluation *evaluation) {
    static const Elementwise with_tanh = {DOMAIN_REALS, gelu_tanh_reals, gelu_tanh_floats};
    if (string_in_words(node_string(evaluation->node, "approximation_mode", ""), "TANH tanh"))
        return elementwise_run(evaluation, &with_tanh);
    return elementwise_evaluate(evaluation);
}

static bool swish_evaluate(Evaluation *evaluation) {
    static const Elementwise with_beta = {DOMAIN_REALS, swish_beta_reals, swish_beta_floats};
    if (evaluation->input_count > 1)
        return elementwise_run(evaluation, &with_beta);
    return elementwise_evaluate(evaluation);
}

#define FORMULA(...) .detail = (&(const Elementwise){__VA_ARGS__})
#define ACTIVATION(name, opset, summary, inputs, ...)                                              \
    {                                                                                              \
        name, "opset" #opset, summary, inputs, NULL, NULL, OP_ELEMENTWISE, activation_infer,       \
            elementwise_evaluate, FORMULA(__VA_ARGS__)                                             \
    }

const Op activation_ops[] = {
    ACTIVATION("ReLU", 1, "max(x, 0)", "data", DOMAIN_NUMBERS, relu_reals, relu_floats,
               relu_integers, relu_naturals),
    /* Not OP_ELEMENTWISE: which axis a 1-D slope follows depends on the data's shape. */
    {"PReLU", "opset1", "x, times a slope where x is negative", "data slope", NULL, NULL, 0,
     prelu_infer, prelu_evaluate,
     FORMULA(DOMAIN_NUMBERS, prelu_reals, prelu_floats, prelu_integers, relu_naturals)},
    ACTIVATION("Sigmoid", 1, "1 / (1 + exp(-x))", "data", DOMAIN_NUMBERS, sigmoid_reals,
               sigmoid_floats),
    {"Clamp", "opset1", "Limits x to a range", "data", NULL,
     ATTRIBUTES({"min", VALUE_REAL}, {"max", VALUE_REAL}), OP_ELEMENTWISE, clamp_infer,
     elementwise_evaluate,
     FORMULA(DOMAIN_NUMBERS, clamp_reals, clamp_floats, clamp_integers, clamp_naturals,
             .parameters = {"min", "max"})},
    {"Elu", "opset1", "x, or alpha (exp(x) - 1) where x is negative", "data", NULL,
     ATTRIBUTES({"alpha", VALUE_REAL, "1"}), OP_ELEMENTWISE, activation_infer, elementwise_evaluate,
     FORMULA(DOMAIN_REALS, elu_reals, .parameters = {"alpha"})},
    ACTIVATION("Selu", 1, "lambda times Elu(x)", "data alpha lambda", DOMAIN_REALS, selu_reals),
    {"Gelu", "opset7", "x times the normal distribution function of x", "data", NULL,
     ATTRIBUTES({"approximation_mode", VALUE_STRING, "ERF", "ERF|TANH|erf|tanh"}), OP_ELEMENTWISE,
     activation_infer, gelu_evaluate, FORMULA(DOMAIN_REALS, gelu_reals, gelu_floats)},
    {"Swish", "opset4", "x Sigmoid(beta x)", "data beta?", NULL, NULL, OP_ELEMENTWISE,
     activation_infer, swish_evaluate, FORMULA(DOMAIN_REALS, swish_reals, swish_floats)},
    ACTIVATION("HSwish", 4, "x HSigmoid(x)", "data", DOMAIN_REALS, hswish_reals, hswish_floats),
    ACTIVATION("HSigmoid", 5, "(x + 3) / 6, limited to 0..1", "data", DOMAIN_REALS, hsigmoid_reals,
               hsigmoid_floats),
    ACTIVATION("HardSigmoid", 1, "alpha x + beta, limited to 0..1", "data alpha beta", DOMAIN_REALS,
               hard_sigmoid_reals, hard_sigmoid_floats),
    ACTIVATION("Mish", 4, "x tanh(SoftPlus(x))", "data", DOMAIN_REALS, mish_reals, mish_floats),
    ACTIVATION("SoftPlus", 4, "log(1 + exp(x))", "data", DOMAIN_REALS, softplus_reals),
    ACTIVATION("SoftSign", 9, "x / (1 + |x|)", "data", DOMAIN_REALS, softsign_reals),
    {0},
};
