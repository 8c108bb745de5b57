/* Element-wise arithmetic, comparison and logic. */
#include <math.h>

#include "passes/front/tf/common.h"

static bool has_integers(const Lower *lower) {
    return element_is_integer(lower_input(lower, 0)->type);
}

/* For reals it builds the row's expression. */
static void lower_truncating_division(Lower *lower) {
    lower_finish(lower, lower_build(lower, has_integers(lower) ? "Divide($0, $1, m_pythondiv=false)"
                                                               : lower->row->expression));
}

static bool is_never_negative(const Lower *lower, int port) {
    Dim values[MAX_SYMBOLIC_ELEMENTS];
    int count = tensor_dims(lower_input(lower, port), values, MAX_SYMBOLIC_ELEMENTS);
    for (int i = 0; i < count; i++)
        if (!dim_never_negative(lower->edit->model->symbols, values[i]))
            return false;
    return count >= 0;
}

/* OpenVINO 2026.4 truncates an integer quotient whatever m_pythondiv says, so where an operand may
 * be negative the remainder is taken off first. */
static void lower_floor_division(Lower *lower) {
    const char *source = "Floor(Divide($0, $1))";
    if (has_integers(lower))
        source = is_never_negative(lower, 0) && is_never_negative(lower, 1)
                     ? "Divide($0, $1)"
                     : "Divide(Subtract($0, FloorMod($0, $1)), $1)";
    lower_finish(lower, lower_build(lower, source));
}

/* In pairs, so that a long sum is no long chain. */
static Tensor *build_sum(Lower *lower, int first, int count) {
    if (count == 1)
        return lower_input(lower, first);
    Tensor *left = build_sum(lower, first, count / 2);
    Tensor *right = build_sum(lower, first + count / 2, count - count / 2);
    return BUILD(lower->edit, "Add($0, $1)", left, right);
}

static void lower_sum(Lower *lower) {
    lower_finish(lower, build_sum(lower, 0, lower->node->input_count));
}

/* A vector as the condition picks whole rows. */
static void lower_row_select(Lower *lower) {
    Tensor *condition = lower_input(lower, 0), *yes = lower_input(lower, 1);
    Tensor *no = lower_input(lower, 2);
    int condition_rank, rank;
    if (!lower_rank(lower, condition, &condition_rank))
        return;
    if (condition_rank == 1) {
        if (!lower_rank(lower, yes->shape.rank == RANK_UNKNOWN ? no : yes, &rank))
            return;
        condition = tf_append_axes(lower->edit, condition, rank - 1);
    }
    lower_finish(lower, BUILD(lower->edit, "Select($0, $1, $2)", condition, yes, no));
}

static void lower_clip(Lower *lower) {
    Tensor *x = lower_input(lower, 0);
    double low, high;
    if (element_is_real(x->type) && tensor_real(lower_input(lower, 1), &low) &&
        tensor_real(lower_input(lower, 2), &high) && low <= high && isfinite(high - low))
        lower_finish(lower, BUILD(lower->edit, "Clamp($0, min=$1, max=$2)", x, low, high));
    else
        lower_finish(lower, lower_build(lower, "Maximum(Minimum($0, $2), $1)"));
}

static void lower_cast(Lower *lower) {
    const Node *node = lower->node;
    ElementType type = node_type(node, "DstT");
    if (type == TYPE_UNKNOWN)
        edit_fail(lower->edit, "IR has no type %s", node_string(node, "DstT", "unknown"));
    if (node_flag(node, "Truncate") && element_is_real(type))
        edit_fail(lower->edit, "a cast that truncates the mantissa is not supported");
    lower_finish(lower, lower_build(lower, "Convert($0, destination_type=DstT)"));
}

/* The range is moved so that zero falls on a level. */
static void lower_fake_quantization(Lower *lower) {
    Edit *edit = lower->edit;
    const Node *node = lower->node;
    int64_t bits = node_integer(node, "num_bits", 8);
    if (bits < 2 || bits > 16) {
        edit_fail(edit, "num_bits is %lld, not between 2 and 16", (long long)bits);
        return;
    }
    int64_t steps = (1 << bits) - 1 - node_flag(node, "narrow_range");
    Tensor *least = lower_build(lower, node->input_count > 1 ? "$1" : "f32(min)");
    Tensor *most = lower_build(lower, node->input_count > 1 ? "$2" : "f32(max)");
    Tensor *scale = BUILD(edit, "Divide(Subtract($1, $0), $2)", least, most, steps);
    Tensor *zero = BUILD(edit, "Clamp(Floor(Subtract(0.5, Divide($0, $1))), min=0, max=$2)", least,
                         scale, steps);
    Tensor *low = BUILD(edit, "Multiply(Negative($0), $1)", zero, scale);
    Tensor *high = BUILD(edit, "Multiply(Subtract($2, $0), $1)", zero, scale, steps);
    lower_finish(lower, BUILD(edit, "FakeQuantize($0, $1, $2, $1, $2, levels=$3)",
                              lower_input(lower, 0), low, high, steps + 1));
}

const Lowering tf_math_lowerings[] = {
    {"Abs", "Abs($0)"},
    {"Neg", "Negative($0)"},
    {"Sign", "Sign($0)"},
    {"Ceil", "Ceiling($0)"},
    {"Floor", "Floor($0)"},
    {"Round", "Round($0, mode=\"half_to_even\")"},
    {"Rint", "Round($0, mode=\"half_to_even\")"},
    {"Square", "Multiply($0, $0)"},
    {"Sqrt", "Sqrt($0)"},
    {"Rsqrt", "Power($0, -0.5)"},
    {"Reciprocal", "Divide(1, $0)"},
    {"Inv", "Divide(1, $0)"},
    {"Exp", "Exp($0)"},
    /* Exp(x) - 1 would cancel near zero. */
    {"Expm1", "Multiply(Tanh(Multiply($0, 0.5)), Add(Exp($0), 1))"},
    {"Log", "Log($0)"},
    {"Log1p", "Log(Add($0, 1))"},
    {"Erf", "Erf($0)"},
    {"Erfc", "Subtract(1, Erf($0))"},
    {"Sin", "Sin($0)"},
    {"Cos", "Cos($0)"},
    {"Tan", "Tan($0)"},
    {"Asin", "Asin($0)"},
    {"Acos", "Acos($0)"},
    {"Atan", "Atan($0)"},
    {"Sinh", "Sinh($0)"},
    {"Cosh", "Cosh($0)"},
    {"Tanh", "Tanh($0)"},
    {"Asinh", "Asinh($0)"},
    {"Acosh", "Acosh($0)"},
    {"Atanh", "Atanh($0)"},
    {"Atan2", "Select(Equal($1, 0), Multiply(Sign($0), 1.5707963267948966), "
              "Add(Atan(Divide($0, $1)), Select(Less($1, 0), Select(Less($0, 0), "
              "like($0, -3.141592653589793), like($0, 3.141592653589793)), like($0, 0))))"},

    {"Add", "Add($0, $1)"},
    {"AddV2", "Add($0, $1)"},
    {"AddN", NULL, NULL, lower_sum, 1},
    {"AccumulateNV2", NULL, "shape", lower_sum, 1},
    {"Sub", "Subtract($0, $1)"},
    {"Mul", "Multiply($0, $1)"},
    {"Div", "Divide($0, $1)", NULL, lower_truncating_division, 2},
    {"RealDiv", "Divide($0, $1)", NULL, lower_truncating_division, 2},
    {"TruncateDiv", "Multiply(Floor(Abs(Divide($0, $1))), Multiply(Sign($0), Sign($1)))", NULL,
     lower_truncating_division, 2},
    {"FloorDiv", NULL, NULL, lower_floor_division, 2},
    {"Mod", "Mod($0, $1)"},
    {"TruncateMod", "Mod($0, $1)"},
    {"FloorMod", "FloorMod($0, $1)"},
    {"Pow", "Power($0, $1)"},
    {"Maximum", "Maximum($0, $1)"},
    {"Minimum", "Minimum($0, $1)"},
    {"SquaredDifference", "SquaredDifference($0, $1)"},
    {"DivNoNan", "Select(Equal($1, 0), like($0, 0), Divide($0, $1))"},
    {"MulNoNan", "Select(Equal($1, 0), like($0, 0), Multiply($0, $1))"},
    {"Xdivy", "Select(Equal($0, 0), like($0, 0), Divide($0, $1))"},
    {"Xlogy", "Select(Equal($0, 0), like($0, 0), Multiply($0, Log($1)))"},
    {"Xlog1py", "Select(Equal($0, 0), like($0, 0), Multiply($0, Log(Add($1, 1))))"},
    {"ClipByValue", NULL, NULL, lower_clip, 3},

    {"Equal", "Equal($0, $1)", "incompatible_shape_error"},
    {"NotEqual", "NotEqual($0, $1)", "incompatible_shape_error"},
    {"ApproximateEqual", "Less(Abs(Subtract($0, $1)), tolerance)", "tolerance=0.00001"},
    {"Less", "Less($0, $1)"},
    {"LessEqual", "LessEqual($0, $1)"},
    {"Greater", "Greater($0, $1)"},
    {"GreaterEqual", "GreaterEqual($0, $1)"},
    {"IsNan", "IsNaN($0)"},
    {"IsInf", "IsInf($0)"},
    {"IsFinite", "IsFinite($0)"},
    {"LogicalNot", "LogicalNot($0)"},
    {"LogicalAnd", "LogicalAnd($0, $1)"},
    {"LogicalOr", "LogicalOr($0, $1)"},
    {"Invert", "BitwiseNot($0)"},
    {"BitwiseAnd", "BitwiseAnd($0, $1)"},
    {"BitwiseOr", "BitwiseOr($0, $1)"},
    {"BitwiseXor", "BitwiseXor($0, $1)"},
    {"LeftShift", "BitwiseLeftShift($0, $1)"},
    {"RightShift", "BitwiseRightShift($0, $1)"},
    {"Select", NULL, NULL, lower_row_select, 3},
    {"SelectV2", "Select($0, $1, $2)"},

    {"Cast", NULL, "SrcT DstT Truncate", lower_cast, 1},
    {"FakeQuantWithMinMaxArgs", NULL, "min=-6.0 max=6.0 num_bits narrow_range",
     lower_fake_quantization, 1},
    {"FakeQuantWithMinMaxVars", NULL, "num_bits narrow_range", lower_fake_quantization, 3},
    {"FakeQuantWithMinMaxVarsPerChannel", NULL, "num_bits narrow_range", lower_fake_quantization,
     3},
    {0},
};
