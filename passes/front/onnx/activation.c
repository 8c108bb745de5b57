/* Activation functions, and the softmax family. */
#include <math.h>

#include "passes/front/onnx/families.h"

/* An infinite bound bounds nothing. */
static Tensor *finite_bound(Tensor *bound, double infinity) {
    double value;
    return tensor_real(bound, &value) && value == infinity ? NULL : bound;
}

static Tensor *read_bound(Lower *lower, int port, const char *name, double infinity) {
    const Value *attribute = node_attribute(lower->node, name);
    return finite_bound(attribute
                            ? build_operand(lower->edit, *attribute, lower_input(lower, 0)->type)
                            : lower_input(lower, port),
                        infinity);
}

static void lower_clip(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *result = lower_input(lower, 0);
    Tensor *lowest = read_bound(lower, 1, "min", -INFINITY);
    Tensor *highest = read_bound(lower, 2, "max", INFINITY);
    double low, high;
    bool is_clamp = tensor_real(lowest, &low) && tensor_real(highest, &high) && low <= high;
    /* Clamp holds its bounds as reals, which large integers do not survive. */
    if (is_clamp && (element_is_real(result->type) || fmax(-low, high) < 0x1p24)) {
        lower_finish(lower, BUILD(edit, "Clamp($0, min=$1, max=$2)", result, low, high));
        return;
    }
    if (lowest)
        result = BUILD(edit, "Maximum($0, $1)", result, onnx_scalar(edit, lowest));
    if (highest)
        result = BUILD(edit, "Minimum($0, $1)", result, onnx_scalar(edit, highest));
    lower_finish(lower, lowest || highest ? result : lower_build(lower, "Identity($0)"));
}

/* PReLU lays a vector along the channels, as ONNX did before opset 7. Now it broadcasts. */
static void lower_prelu(Lower *lower) {
    Tensor *data = lower_input(lower, 0), *slope = lower_input(lower, 1);
    int rank;
    if (slope->shape.rank == 1 && slope->shape.dims[0] != 1 && lower_rank(lower, data, &rank) &&
        rank > 2)
        slope = BUILD(lower->edit, "Unsqueeze($0, $1)", slope,
                      onnx_axis_range(lower->edit, 0, rank - 1));
    lower_finish(lower, BUILD(lower->edit, "PReLU($0, $1)", data, slope));
}

static void lower_gelu(Lower *lower) {
    const char *mode =
        onnx_choose(lower, "approximate", SPELLINGS({"none", "ERF"}, {"tanh", "TANH"}));
    lower_finish(
        lower, BUILD(lower->edit, "Gelu($0, approximation_mode=$1)", lower_input(lower, 0), mode));
}

static void lower_biased_gelu(Lower *lower) {
    Tensor *sum = onnx_add_optional(lower->edit, lower_input(lower, 0), lower_input(lower, 1));
    lower_finish(lower, BUILD(lower->edit, lower->row->expression, sum));
}

/* The row's expression takes the data, the axis and the size along it. */
static Tensor *apply_along(Lower *lower, Tensor *data, int64_t axis) {
    bool needs_size = string_equal(lower->row->op, "Hardmax");
    return BUILD(lower->edit, lower->row->expression, data, axis,
                 needs_size ? onnx_size(lower->edit, data, axis) : NULL);
}

static void lower_softmax(Lower *lower) {
    Tensor *data = lower_input(lower, 0);
    int64_t axis = node_integer(lower->node, "axis", -1);
    lower_finish(lower, apply_along(lower, data, axis));
}

/* Before opset 13, all the axes from `axis` on count as one. */
static void lower_flat_softmax(Lower *lower) {
    Tensor *data = lower_input(lower, 0);
    int64_t axis = node_integer(lower->node, "axis", 1);
    if (axis == -1 || (axis >= 0 && axis == data->shape.rank - 1)) {
        lower_finish(lower, apply_along(lower, data, axis));
        return;
    }
    Tensor *rows = apply_along(lower, onnx_flatten(lower, data, axis), 1);
    lower_finish(lower, BUILD(lower->edit, "Reshape($0, ShapeOf($1))", rows, data));
}

#define SOFTMAX(op, expression)                                                                    \
    {op, expression, "axis", lower_flat_softmax, .inputs = 1}, {                                   \
        op, expression, "axis", lower_softmax, .inputs = 1, .since = 13                            \
    }

const Lowering onnx_activation_lowerings[] = {
    {"Celu", "Multiply(Elu(Divide($0, alpha), alpha=1.0), alpha)", "alpha=1.0"},
    {"Clip", NULL, "min max", lower_clip, .inputs = 1},
    {"Elu", "Elu($0, alpha=alpha)", "alpha=1.0"},
    {"Gelu", NULL, "approximate", lower_gelu, .inputs = 1},
    {"HardSigmoid", "HardSigmoid($0, alpha, beta)", "alpha=0.2 beta=0.5"},
    {"HardSwish", "HSwish($0)"},
    {"LeakyRelu", "PReLU($0, [alpha])", "alpha=0.01"},
    {"Mish", "Mish($0)"},
    {"PRelu", "PReLU($0, $1)"},
    {"PRelu", .lower = lower_prelu, .inputs = 2, .since = 7},
    {"Relu", "ReLU($0)"},
    {"Selu", "Selu($0, [alpha], [gamma])", "alpha=1.67326319 gamma=1.05070102"},
    {"Shrink",
     "Select(Greater($0, lambd), Subtract($0, bias), "
     "Select(Less($0, Negative(like($0, lambd))), Add($0, bias), 0))",
     "lambd=0.5 bias=0.0"},
    {"Sigmoid", "Sigmoid($0)"},
    {"Softplus", "SoftPlus($0)"},
    {"Softsign", "SoftSign($0)"},
    {"Swish", "Swish($0, alpha)", "alpha=1.0"},
    {"ThresholdedRelu", "Select(Greater($0, alpha), $0, 0)", "alpha=1.0"},
    SOFTMAX("Softmax", "SoftMax($0, axis=$1)"),
    SOFTMAX("LogSoftmax", "LogSoftmax($0, axis=$1)"),
    SOFTMAX("Hardmax", "OneHot(Squeeze(TopK($0, 1, axis=$1, mode=\"max\", sort=\"value\", "
                       "stable=true):1, [$1]), $2, like($0, 1), like($0, 0), axis=$1)"),

    {"com.microsoft.Gelu", "Gelu($0, approximation_mode=\"ERF\")"},
    {"com.microsoft.BiasGelu", "Gelu(Add($0, $1), approximation_mode=\"ERF\")"},
    {"com.microsoft.FastGelu", "Gelu($0, approximation_mode=\"TANH\")", .lower = lower_biased_gelu,
     .inputs = 1},
    {"com.microsoft.QuickGelu", "Swish($0, alpha)", "alpha=1.702"},
    {0},
};
