/* Element-wise functions of two operands, and Select. Integers wrap, and division by zero gives 0.
 */
#include "src/ops/elementwise.h"

static int64_t integer_remainder(int64_t x, int64_t y) {
    return y == 0 || y == -1 ? 0 : x % y;
}

/* Whether truncating x / y rounds up. */
static bool rounds_up(int64_t x, int64_t y) {
    return integer_remainder(x, y) != 0 && (x < 0) != (y < 0);
}

static int64_t integer_quotient(int64_t x, int64_t y, bool floors) {
    if (y == 0 || y == -1)
        return (int64_t)((uint64_t)x * (uint64_t)y);
    return x / y - (floors && rounds_up(x, y));
}

static double floor_remainder(double x, double y) {
    double remainder = fmod(x, y);
    return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

static uint64_t natural_power(uint64_t base, uint64_t exponent) {
    uint64_t power = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1)
            power *= base;
    return power;
}

#define FRACTIONS(name, formula) REALS(name, formula) FLOATS(name, formula)
#define RING(name, formula) FRACTIONS(name, formula) NATURALS(name, formula)
#define ORDER(name, formula) RING(name, formula) INTEGERS(name, formula)

RING(add, x + y)
RING(subtract, x - y)
RING(multiply, (x) * (y))
RING(squared_difference, (x - y) * (x - y))
FRACTIONS(divide, x / y)
INTEGERS(divide, integer_quotient(x, y, p != 0))
NATURALS(divide, y ? x / y : 0)
REALS(mod, fmod(x, y))
INTEGERS(mod, integer_remainder(x, y))
NATURALS(mod, y ? x % y : 0)
REALS(floor_mod, floor_remainder(x, y))
INTEGERS(floor_mod, integer_remainder(x, y) + (rounds_up(x, y) ? y : 0))
REALS(power, pow(x, y))
FLOATS(power, y == 2 ? x * x : y == 3 ? x * x * x : powf(x, y))
INTEGERS(power, y < 0 && x != 1 && x != -1 ? 0 : natural_power(x, y))
NATURALS(power, natural_power(x, y))

FRACTIONS(maximum, ((x > y) | (isnan(x) != 0)) ? x : y)
INTEGERS(maximum, MAX(x, y))
NATURALS(maximum, MAX(x, y))
FRACTIONS(minimum, ((x < y) | (isnan(x) != 0)) ? x : y)
INTEGERS(minimum, MIN(x, y))
NATURALS(minimum, MIN(x, y))

ORDER(equal, x == y)
ORDER(not_equal, x != y)
ORDER(less, x < y)
ORDER(less_equal, x <= y)
ORDER(greater, x > y)
ORDER(greater_equal, x >= y)

NATURALS(logical_and, (x != 0) & (y != 0))
NATURALS(logical_or, x || y)
NATURALS(logical_xor, !x != !y)
NATURALS(bitwise_and, (x) & (y))
NATURALS(bitwise_or, x | y)
NATURALS(bitwise_xor, x ^ y)
NATURALS(left_shift, y < 64 ? x << y : 0)
INTEGERS(right_shift, x >> MIN((uint64_t)y, 63))
NATURALS(right_shift, y < 64 ? x >> y : 0)

RING(select, x != 0 ? y : z)

static Dim add_symbolic(Symbols *symbols, const Dim *operands) {
    return dim_add(symbols, operands[0], operands[1]);
}

static Dim subtract_symbolic(Symbols *symbols, const Dim *operands) {
    return dim_subtract(symbols, operands[0], operands[1]);
}

static Dim multiply_symbolic(Symbols *symbols, const Dim *operands) {
    return dim_multiply(symbols, operands[0], operands[1]);
}

/* Flooring and truncation agree where neither operand is negative. */
static Dim divide_symbolic(Symbols *symbols, const Dim *operands) {
    if (dim_never_negative(symbols, operands[0]) && dim_never_negative(symbols, operands[1]))
        return dim_divide(symbols, operands[0], operands[1]);
    return dim_divide_exactly(symbols, operands[0], operands[1]);
}

static Dim mod_symbolic(Symbols *symbols, const Dim *operands) {
    Dim quotient = divide_symbolic(symbols, operands);
    return dim_subtract(symbols, operands[0], dim_multiply(symbols, quotient, operands[1]));
}

/* Whatever it is, such a remainder is a size, and a symbol for it may cancel later. */
static Dim floor_mod_symbolic(Symbols *symbols, const Dim *operands) {
    Dim remainder = mod_symbolic(symbols, operands);
    bool is_size = dim_is_number(operands[1]) && operands[1] > 0;
    return remainder == DIM_UNKNOWN && is_size ? dim_fresh(symbols) : remainder;
}

/* 1 if a + gap <= b on every run, 0 if on none, and otherwise unknown. */
static Dim decide_order(Symbols *symbols, Dim a, Dim b, int gap) {
    Dim room = dim_subtract(symbols, dim_subtract(symbols, b, a), gap);
    if (dim_never_negative(symbols, room))
        return 1;
    return dim_never_negative(symbols, dim_subtract(symbols, -1, room)) ? 0 : DIM_UNKNOWN;
}

static Dim less_symbolic(Symbols *symbols, const Dim *operands) {
    return decide_order(symbols, operands[0], operands[1], 1);
}

static Dim less_equal_symbolic(Symbols *symbols, const Dim *operands) {
    return decide_order(symbols, operands[0], operands[1], 0);
}

static Dim greater_symbolic(Symbols *symbols, const Dim *operands) {
    return decide_order(symbols, operands[1], operands[0], 1);
}

static Dim greater_equal_symbolic(Symbols *symbols, const Dim *operands) {
    return decide_order(symbols, operands[1], operands[0], 0);
}

static Dim equal_symbolic(Symbols *symbols, const Dim *operands) {
    if (dim_same(operands[0], operands[1]))
        return 1;
    bool differ = less_symbolic(symbols, operands) == 1 || greater_symbolic(symbols, operands) == 1;
    return differ ? 0 : DIM_UNKNOWN;
}

static Dim not_equal_symbolic(Symbols *symbols, const Dim *operands) {
    return dim_subtract(symbols, 1, equal_symbolic(symbols, operands));
}

static Dim maximum_symbolic(Symbols *symbols, const Dim *operands) {
    return dim_maximum(symbols, operands[0], operands[1]);
}

static Dim minimum_symbolic(Symbols *symbols, const Dim *operands) {
    return dim_minimum(symbols, operands[0], operands[1]);
}

static Dim select_symbolic(Symbols *symbols, const Dim *operands) {
    (void)symbols;
    if (dim_is_number(operands[0]))
        return operands[operands[0] ? 1 : 2];
    return operands[1] == operands[2] ? operands[1] : DIM_UNKNOWN;
}

static bool select_infer(Inference *inference) {
    ElementType type;
    return infer_check_domain(inference, 0, DOMAIN_BOOLEANS) &&
           infer_common_type(inference, 1, 3, &type) && elementwise_infer_output(inference, type);
}

#define BINARY(name, opset, summary, traits, ...)                                                  \
    {                                                                                              \
        name, "opset" #opset, summary, "a b", NULL, ATTRIBUTES(BROADCASTING),                      \
            OP_ELEMENTWISE | (traits), elementwise_infer, elementwise_evaluate,                    \
            .detail = &(const Elementwise) {                                                       \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define RING_LANES(name) name##_reals, name##_floats, name##_naturals
#define ORDER_LANES(name)                                                                          \
    name##_reals, name##_floats, name##_integers, name##_naturals, .symbolic = name##_symbolic
#define COMPARISON(name, summary, traits, lanes)                                                   \
    BINARY(name, 1, summary, traits, DOMAIN_ANY, ORDER_LANES(lanes), .gives_boolean = true)
#define LOGICAL(name, summary, loop)                                                               \
    BINARY(name, 1, summary, OP_COMMUTATIVE, DOMAIN_BOOLEANS, .integers = (loop))
#define BITWISE(name, summary, loop)                                                               \
    BINARY(name, 13, summary, OP_COMMUTATIVE, DOMAIN_INTEGERS | DOMAIN_BOOLEANS, .integers = (loop))

const Op binary_ops[] = {
    BINARY("Add", 1, "a + b", OP_COMMUTATIVE, DOMAIN_NUMBERS, RING_LANES(add),
           .symbolic = add_symbolic),
    BINARY("Subtract", 1, "a - b", 0, DOMAIN_NUMBERS, RING_LANES(subtract),
           .symbolic = subtract_symbolic),
    BINARY("Multiply", 1, "a * b", OP_COMMUTATIVE, DOMAIN_NUMBERS, RING_LANES(multiply),
           .symbolic = multiply_symbolic),
    {"Divide", "opset1", "a / b; integers round down, or towards zero without m_pythondiv", "a b",
     NULL, ATTRIBUTES(BROADCASTING, {"m_pythondiv", VALUE_BOOLEAN, "true"}), OP_ELEMENTWISE,
     elementwise_infer, elementwise_evaluate,
     .detail =
         &(const Elementwise){DOMAIN_NUMBERS, ORDER_LANES(divide), .parameters = {"m_pythondiv"}}},
    BINARY("Power", 1, "a to the power of b", 0, DOMAIN_NUMBERS, power_reals, power_floats,
           power_integers, power_naturals),
    BINARY("Maximum", 1, "The greater of a and b", OP_COMMUTATIVE, DOMAIN_NUMBERS,
           ORDER_LANES(maximum)),
    BINARY("Minimum", 1, "The lesser of a and b", OP_COMMUTATIVE, DOMAIN_NUMBERS,
           ORDER_LANES(minimum)),
    BINARY("Mod", 1, "The remainder of a / b, with the sign of a", 0, DOMAIN_NUMBERS, mod_reals,
           NULL, mod_integers, mod_naturals, .symbolic = mod_symbolic),
    BINARY("FloorMod", 1, "The remainder of a / b, with the sign of b", 0, DOMAIN_NUMBERS,
           floor_mod_reals, NULL, floor_mod_integers, mod_naturals, .symbolic = floor_mod_symbolic),
    BINARY("SquaredDifference", 1, "The square of a - b", OP_COMMUTATIVE, DOMAIN_NUMBERS,
           RING_LANES(squared_difference)),
    COMPARISON("Equal", "Whether a = b", OP_COMMUTATIVE, equal),
    COMPARISON("NotEqual", "Whether a differs from b", OP_COMMUTATIVE, not_equal),
    COMPARISON("Less", "Whether a < b", 0, less),
    COMPARISON("LessEqual", "Whether a <= b", 0, less_equal),
    COMPARISON("Greater", "Whether a > b", 0, greater),
    COMPARISON("GreaterEqual", "Whether a >= b", 0, greater_equal),
    LOGICAL("LogicalAnd", "Whether both are true", logical_and_naturals),
    LOGICAL("LogicalOr", "Whether either is true", logical_or_naturals),
    LOGICAL("LogicalXor", "Whether exactly one is true", logical_xor_naturals),
    BITWISE("BitwiseAnd", "The bits that both have", bitwise_and_naturals),
    BITWISE("BitwiseOr", "The bits that either has", bitwise_or_naturals),
    BITWISE("BitwiseXor", "The bits that exactly one has", bitwise_xor_naturals),
    BINARY("BitwiseLeftShift", 15, "a shifted left by b bits", 0, DOMAIN_INTEGERS,
           .integers = left_shift_naturals),
    BINARY("BitwiseRightShift", 15, "a shifted right by b bits", 0, DOMAIN_INTEGERS,
           .integers = right_shift_integers, .naturals = right_shift_naturals),
    {"Select", "opset1", "Takes each element from one of two tensors, by a condition",
     "condition:boolean then else", NULL, ATTRIBUTES(BROADCASTING), OP_ELEMENTWISE, select_infer,
     elementwise_evaluate,
     .detail = &(const Elementwise){DOMAIN_ANY, RING_LANES(select), .symbolic = select_symbolic}},
    {0},
};
