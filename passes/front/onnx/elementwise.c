/* Arithmetic, comparison, logic and casts. */
#include "passes/front/onnx/families.h"

/* Before opset 7, the second operand is aligned with the first at `axis`, not at the end. */
static void lower_aligned(Lower *lower) {
    Tensor *left = lower_input(lower, 0), *right = lower_input(lower, 1);
    int axis, rank, right_rank;
    if (node_attribute(lower->node, "axis") && onnx_flag(lower, "broadcast", false)) {
        if (!lower_rank(lower, left, &rank) || !lower_rank(lower, right, &right_rank) ||
            !lower_axis(lower, left, node_integer(lower->node, "axis", 0), &axis))
            return;
        if (axis + right_rank < rank)
            right = BUILD(lower->edit, "Unsqueeze($0, $1)", right,
                          onnx_axis_range(lower->edit, right_rank, rank - axis));
    }
    lower_finish(lower, BUILD(lower->edit, lower->row->expression, left, right));
}

static Tensor *combine_inputs(Lower *lower) {
    Tensor *result = lower_input(lower, 0);
    if (lower->node->input_count == 1)
        return BUILD(lower->edit, "Identity($0)", result);
    for (int port = 1; port < lower->node->input_count; port++)
        result = BUILD(lower->edit, lower->row->expression, result, lower_input(lower, port));
    return result;
}

static void lower_variadic(Lower *lower) {
    lower_finish(lower, combine_inputs(lower));
}

static void lower_mean(Lower *lower) {
    Tensor *sum = combine_inputs(lower);
    lower_finish(lower, BUILD(lower->edit, "Divide($0, $1)", sum, lower->node->input_count));
}

static Tensor *convert_like(Edit *edit, Tensor *tensor, Tensor *like) {
    return like->type == TYPE_UNKNOWN ? BUILD(edit, "ConvertLike($0, $1)", tensor, like)
                                      : lower_convert(edit, tensor, like->type);
}

/* The exponent may have another type than the base, whose type the result has. */
static void lower_power(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *base = lower_input(lower, 0), *exponent = lower_input(lower, 1);
    Tensor *wide = element_is_integer(base->type) && element_is_real(exponent->type)
                       ? lower_convert(edit, base, TYPE_F32)
                       : base;
    Tensor *power = BUILD(edit, "Power($0, $1)", wide, convert_like(edit, exponent, wide));
    lower_finish(lower, wide == base ? power : lower_convert(edit, power, base->type));
}

static void lower_mod(Lower *lower) {
    bool truncates = onnx_flag(lower, "fmod", false);
    lower_finish(lower, lower_build(lower, truncates ? "Mod($0, $1)" : "FloorMod($0, $1)"));
}

static void lower_shift(Lower *lower) {
    const char *expression = onnx_choose(
        lower, "direction",
        SPELLINGS({"LEFT", "BitwiseLeftShift($0, $1)"}, {"RIGHT", "BitwiseRightShift($0, $1)"}));
    lower_finish(lower, lower_build(lower, expression));
}

static void cast_to(Lower *lower, ElementType type) {
    Tensor *data = lower_input(lower, 0);
    const ElementInfo *info = element_info(type);
    if (info->is_real && info->bits == 8) {
        onnx_require_attribute(lower, "saturate", 1);
        data = BUILD(lower->edit, "Clamp($0, min=$1, max=$2)",
                     lower_convert(lower->edit, data, TYPE_F32), info->lowest, info->highest);
    }
    lower_finish(lower, BUILD(lower->edit, "Convert($0, destination_type=$1)", data, type));
}

static void lower_cast(Lower *lower) {
    cast_to(lower, onnx_type_attribute(lower, "to", TYPE_UNKNOWN));
}

static void lower_cast_like(Lower *lower) {
    ElementType type = lower_input(lower, 1)->type;
    if (type == TYPE_UNKNOWN)
        lower_finish(lower, lower_build(lower, "ConvertLike($0, $1)"));
    else
        cast_to(lower, type);
}

/* Up to opset 11 a Dropout does nothing outside training, which only the caller can ask for. */
static void lower_dropout(Lower *lower) {
    Tensor *ratio = lower_input(lower, 1), *training = lower_input(lower, 2);
    if (training && !onnx_is_zero(training) && !(ratio && onnx_is_zero(ratio)))
        edit_fail(lower->edit, "training_mode must be a constant that is false");
    Tensor *mask = NULL;
    if (onnx_is_read(lower, 1))
        mask = lower_build(lower, lower->node->version < 10 ? "Broadcast(like($0, 1), ShapeOf($0))"
                                                            : "Broadcast(boolean(1), ShapeOf($0))");
    ONNX_FINISH(lower, lower_build(lower, "Identity($0)"), mask);
}

/* An optional that a tensor feeds always has its element. */
static void lower_has_element(Lower *lower) {
    Tensor *input = lower_input(lower, 0);
    if (input && node_has_trait(input->producer, OP_OPAQUE))
        edit_fail(lower->edit, "optionals are not supported");
    lower_finish(lower, build_operand(lower->edit, value_boolean(input != NULL), TYPE_BOOLEAN));
}

#define BINARY(op, expression)                                                                     \
    {op, expression, "axis broadcast", lower_aligned, .inputs = 2}, {                              \
        op, expression, .since = 7                                                                 \
    }

const Lowering onnx_elementwise_lowerings[] = {
    {"Abs", "Abs($0)"},
    {"Acos", "Acos($0)"},
    {"Acosh", "Acosh($0)"},
    {"Asin", "Asin($0)"},
    {"Asinh", "Asinh($0)"},
    {"Atan", "Atan($0)"},
    {"Atanh", "Atanh($0)"},
    {"BitwiseNot", "BitwiseNot($0)"},
    {"Ceil", "Ceiling($0)"},
    {"Cos", "Cos($0)"},
    {"Cosh", "Cosh($0)"},
    {"Erf", "Erf($0)"},
    {"Erfc", "Subtract(1, Erf($0))"}, /* not in ONNX, but tf2onnx writes it */
    {"Exp", "Exp($0)"},
    {"Floor", "Floor($0)"},
    {"IsInf", "IsInf($0, detect_negative=detect_negative, detect_positive=detect_positive)",
     "detect_negative=1 detect_positive=1"},
    {"IsNaN", "IsNaN($0)"},
    {"Log", "Log($0)"},
    {"Neg", "Negative($0)"},
    {"Not", "LogicalNot($0)"},
    {"Reciprocal", "Divide(1, $0)"},
    {"Round", "Round($0, mode=\"half_to_even\")"},
    {"Sign", "Sign($0)"},
    {"Sin", "Sin($0)"},
    {"Sinh", "Sinh($0)"},
    {"Sqrt", "Sqrt($0)"},
    {"Tan", "Tan($0)"},
    {"Tanh", "Tanh($0)"},

    BINARY("Add", "Add($0, $1)"),
    BINARY("Sub", "Subtract($0, $1)"),
    BINARY("Mul", "Multiply($0, $1)"),
    BINARY("Div", "Divide($0, $1, m_pythondiv=false)"),
    BINARY("Equal", "Equal($0, $1)"),
    BINARY("Greater", "Greater($0, $1)"),
    BINARY("Less", "Less($0, $1)"),
    BINARY("And", "LogicalAnd($0, $1)"),
    BINARY("Or", "LogicalOr($0, $1)"),
    BINARY("Xor", "LogicalXor($0, $1)"),
    {"Pow", "Power($0, $1)", "axis broadcast", lower_aligned, .inputs = 2},
    {"Pow", .lower = lower_power, .inputs = 2, .since = 7},
    {"GreaterOrEqual", "GreaterEqual($0, $1)"},
    {"LessOrEqual", "LessEqual($0, $1)"},
    {"BitwiseAnd", "BitwiseAnd($0, $1)"},
    {"BitwiseOr", "BitwiseOr($0, $1)"},
    {"BitwiseXor", "BitwiseXor($0, $1)"},
    {"BitShift", NULL, "direction", lower_shift, .inputs = 2},
    {"Mod", NULL, "fmod", lower_mod, .inputs = 2},
    {"Where", "Select($0, $1, $2)"},
    {"Max", "Maximum($0, $1)", .lower = lower_variadic, .inputs = 1},
    {"Min", "Minimum($0, $1)", .lower = lower_variadic, .inputs = 1},
    {"Sum", "Add($0, $1)", .lower = lower_variadic, .inputs = 1},
    {"Mean", "Add($0, $1)", .lower = lower_mean, .inputs = 1},

    {"Cast", NULL, "to saturate round_mode", lower_cast, .inputs = 1},
    {"CastLike", NULL, "saturate round_mode", lower_cast_like, .inputs = 2},
    {"Identity", "Identity($0)"},
    {"Dropout", NULL, "ratio seed is_test", lower_dropout, .inputs = 1},
    {"OptionalGetElement", "Identity($0)"},
    {"OptionalHasElement", .lower = lower_has_element},
    {0},
};
