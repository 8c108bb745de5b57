/* Element-wise functions of one operand. */
#include "src/ops/approximate.h"
#include "src/ops/elementwise.h"

REALS(acos, acos(x))
REALS(acosh, acosh(x))
REALS(asin, asin(x))
REALS(asinh, asinh(x))
REALS(atan, atan(x))
REALS(atanh, atanh(x))
REALS(cos, cos(x))
REALS(cosh, cosh(x))
REALS(log, log(x))
REALS(sin, sin(x))
REALS(sinh, sinh(x))
REALS(tan, tan(x))

REALS(erf, erf(x))
FLOATS(erf, float_erf(x))
REALS(exp, exp(x))
FLOATS(exp, float_exp(x))
REALS(sqrt, sqrt(x))
FLOATS(sqrt, sqrtf(x))
REALS(tanh, tanh(x))
FLOATS(tanh, float_tanh(x))

NATURALS(same, x)
REALS(abs, fabs(x))
FLOATS(abs, fabsf(x))
INTEGERS(abs, x < 0 ? -(uint64_t)x : (uint64_t)x)
REALS(negative, -x)
FLOATS(negative, -x)
NATURALS(negative, -x)
REALS(sign, x > 0 ? 1 : x < 0 ? -1 : x)
INTEGERS(sign, (x > 0) - (x < 0))
NATURALS(sign, x > 0)
REALS(ceiling, ceil(x))
REALS(floor, floor(x))
REALS(round_even, nearbyint(x))
REALS(round_away, round(x))

NATURALS(logical_not, !x)
NATURALS(bitwise_not, ~x)
REALS(is_nan, isnan(x) != 0)
REALS(is_finite, isfinite(x) != 0)
REALS(is_inf, isinf(x) && (x < 0 ? p : q) != 0)

static Dim abs_symbolic(Symbols *symbols, const Dim *operands) {
    return dim_never_negative(symbols, operands[0]) ? operands[0] : DIM_UNKNOWN;
}

static Dim negative_symbolic(Symbols *symbols, const Dim *operands) {
    return dim_subtract(symbols, 0, operands[0]);
}

static Dim same_symbolic(Symbols *symbols, const Dim *operands) {
    (void)symbols;
    return operands[0];
}

static bool round_evaluate(Evaluation *evaluation) {
    static const Elementwise away = {.reals = round_away_reals, .integers = same_naturals};
    if (string_equal(node_string(evaluation->node, "mode", ""), "half_away_from_zero"))
        return elementwise_run(evaluation, &away);
    return elementwise_evaluate(evaluation);
}

static bool bitwise_not_evaluate(Evaluation *evaluation) {
    static const Elementwise logical = {.integers = logical_not_naturals};
    if (evaluation->inputs[0].type == TYPE_BOOLEAN)
        return elementwise_run(evaluation, &logical);
    return elementwise_evaluate(evaluation);
}

#define UNARY_WITH(name, opset, summary, attributes, evaluate, ...)                                \
    {                                                                                              \
        name, "opset" #opset, summary, "data", NULL, attributes, OP_ELEMENTWISE,                   \
            elementwise_infer, evaluate, .detail = &(const Elementwise) {                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define UNARY(name, opset, summary, ...)                                                           \
    UNARY_WITH(name, opset, summary, NULL, elementwise_evaluate, __VA_ARGS__)
#define KEEPS_INTEGERS .integers = same_naturals, .symbolic = same_symbolic

const Op unary_ops[] = {
    UNARY("Abs", 1, "Absolute value", DOMAIN_NUMBERS, abs_reals, abs_floats, abs_integers,
          same_naturals, .symbolic = abs_symbolic),
    UNARY("Acos", 1, "Inverse cosine", DOMAIN_NUMBERS, acos_reals),
    UNARY("Acosh", 4, "Inverse hyperbolic cosine", DOMAIN_NUMBERS, acosh_reals),
    UNARY("Asin", 1, "Inverse sine", DOMAIN_NUMBERS, asin_reals),
    UNARY("Asinh", 4, "Inverse hyperbolic sine", DOMAIN_NUMBERS, asinh_reals),
    UNARY("Atan", 1, "Inverse tangent", DOMAIN_NUMBERS, atan_reals),
    UNARY("Atanh", 4, "Inverse hyperbolic tangent", DOMAIN_NUMBERS, atanh_reals),
    UNARY("Ceiling", 1, "Rounds up", DOMAIN_NUMBERS, ceiling_reals, KEEPS_INTEGERS),
    UNARY("Cos", 1, "Cosine", DOMAIN_NUMBERS, cos_reals),
    UNARY("Cosh", 1, "Hyperbolic cosine", DOMAIN_NUMBERS, cosh_reals),
    UNARY("Erf", 1, "The error function", DOMAIN_NUMBERS, erf_reals, erf_floats),
    UNARY("Exp", 1, "e to the power of x", DOMAIN_NUMBERS, exp_reals, exp_floats),
    UNARY("Floor", 1, "Rounds down", DOMAIN_NUMBERS, floor_reals, KEEPS_INTEGERS),
    UNARY("Log", 1, "Natural logarithm", DOMAIN_NUMBERS, log_reals),
    UNARY("Negative", 1, "Changes the sign", DOMAIN_NUMBERS, negative_reals, negative_floats,
          negative_naturals, .symbolic = negative_symbolic),
    UNARY("Sign", 1, "-1, 0 or 1, by the sign", DOMAIN_NUMBERS, sign_reals, NULL, sign_integers,
          sign_naturals),
    UNARY("Sin", 1, "Sine", DOMAIN_NUMBERS, sin_reals),
    UNARY("Sinh", 1, "Hyperbolic sine", DOMAIN_NUMBERS, sinh_reals),
    UNARY("Sqrt", 1, "Square root", DOMAIN_NUMBERS, sqrt_reals, sqrt_floats),
    UNARY("Tan", 1, "Tangent", DOMAIN_NUMBERS, tan_reals),
    UNARY("Tanh", 1, "Hyperbolic tangent", DOMAIN_NUMBERS, tanh_reals, tanh_floats),
    UNARY("LogicalNot", 1, "Logical negation", DOMAIN_BOOLEANS, .integers = logical_not_naturals),
    UNARY_WITH("BitwiseNot", 13, "Inverts every bit", NULL, bitwise_not_evaluate,
               DOMAIN_INTEGERS | DOMAIN_BOOLEANS, .integers = bitwise_not_naturals),
    UNARY_WITH(
        "Round", 5, "Rounds to the nearest whole number",
        ATTRIBUTES({"mode", VALUE_STRING, "half_to_even", "half_to_even|half_away_from_zero"}),
        round_evaluate, DOMAIN_NUMBERS, round_even_reals, KEEPS_INTEGERS),
    UNARY("IsNaN", 10, "Whether x is not a number", DOMAIN_REALS, is_nan_reals,
          .gives_boolean = true),
    UNARY("IsFinite", 10, "Whether x is neither infinite nor NaN", DOMAIN_REALS, is_finite_reals,
          .gives_boolean = true),
    UNARY_WITH("IsInf", 10, "Whether x is infinite",
               ATTRIBUTES({"detect_negative", VALUE_BOOLEAN, "true"},
                          {"detect_positive", VALUE_BOOLEAN, "true"}),
               elementwise_evaluate, DOMAIN_REALS, is_inf_reals, .gives_boolean = true,
               .parameters = {"detect_negative", "detect_positive"}),
    {0},
};
