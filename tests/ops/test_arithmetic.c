/* The values of the element-wise ops and the reductions. */
#include <math.h>

#include "src/ops/approximate.h"
#include "tests/support/op_cases.h"

static const char prelude[] = "x = Const([-2, -0.5, 0, 1.5]) : f32[4]\n"
                              "half = Const([0.5]) : f32[1]\n"
                              "odd = Const([nan, inf, -inf, 1]) : f32[4]\n"
                              "m = Const([1, 2, 3, 4, 5, 6]) : $T[2,3]\n"
                              "column = Const([1, 2]) : $T[2,1]\n"
                              "a = Const([7, -7, 7, -7]) : i32[4]\n"
                              "b = Const([2, 2, -2, -2]) : i32[4]\n"
                              "least = Const([-9223372036854775808]) : i64[1]\n"
                              "minus = Const([-1]) : i64[1]\n"
                              "huge = Convert(minus, destination_type=u64)\n"
                              "bytes = Const([200, 100]) : u8[2]\n"
                              "p = Const([0, 0, 1, 1]) : boolean[4]\n"
                              "q = Const([0, 1, 0, 1]) : boolean[4]\n"
                              "cube = Const([-1, -1, -1, -1]) : f32[1,2,2]\n"
                              "none = Const([]) : f32[2,0]\n";

static void test_unary(void **state) {
    (void)state;
    static const ValueCase cases[] = {
        {"Abs(x)", "f32[4]", "2 0.5 0 1.5"},
        {"Abs(a)", "i32[4]", "7 7 7 7"},
        {"Acos(half)", "f32[1]", "1.047198"},
        {"Acosh(Add(half, 1.5))", "f32[1]", "1.316958"},
        {"Asin(half)", "f32[1]", "0.5235988"},
        {"Asinh(half)", "f32[1]", "0.4812118"},
        {"Atan(half)", "f32[1]", "0.4636476"},
        {"Atanh(half)", "f32[1]", "0.5493061"},
        {"Ceiling(x)", "f32[4]", "-2 0 0 2"},
        {"Floor(x)", "f32[4]", "-2 -1 0 1"},
        {"Cos(half)", "f32[1]", "0.8775826"},
        {"Cosh(half)", "f32[1]", "1.127626"},
        {"Sin(half)", "f32[1]", "0.4794255"},
        {"Sinh(half)", "f32[1]", "0.5210953"},
        {"Tan(half)", "f32[1]", "0.5463025"},
        {"Erf(x)", "f32[4]", "-0.9953223 -0.5204999 0 0.9661051"},
        {"Erf(odd)", "f32[4]", "nan 1 -1 0.8427008"},
        {"Exp(odd)", "f32[4]", "nan inf 0 2.718282"},
        {"Tanh(odd)", "f32[4]", "nan 1 -1 0.7615942"},
        {"Log(x)", "f32[4]", "nan nan -inf 0.4054651"},
        {"Sqrt(x)", "f32[4]", "nan nan 0 1.224745"},
        {"Negative(a)", "i32[4]", "-7 7 -7 7"},
        {"Sign(x)", "f32[4]", "-1 -1 0 1"},
        {"Round(Add(x, 1))", "f32[4]", "-1 0 1 2"},
        {"Round(Add(x, 1), mode=\"half_away_from_zero\")", "f32[4]", "-1 1 1 3"},
        {"LogicalNot(p)", "boolean[4]", "1 1 0 0"},
        {"BitwiseNot(p)", "boolean[4]", "1 1 0 0"},
        {"BitwiseNot(bytes)", "u8[2]", "55 155"},
        {"IsNaN(odd)", "boolean[4]", "1 0 0 0"},
        {"IsFinite(odd)", "boolean[4]", "0 0 0 1"},
        {"IsInf(odd, detect_positive=false)", "boolean[4]", "0 0 1 0"},
        {"Convert(x, destination_type=i8)", "i8[4]", "-2 0 0 1"},
        {"ConvertLike(x, p)", "boolean[4]", "1 1 0 1"},
    };
    check_values(prelude, "f32", cases, COUNT_OF(cases));
}

static void test_binary(void **state) {
    (void)state;
    static const ValueCase cases[] = {
        {"Divide(a, b)", "i32[4]", "3 -4 -4 3"},
        {"Divide(a, b, m_pythondiv=false)", "i32[4]", "3 -3 -3 3"},
        {"Divide(a, 0)", "i32[4]", "0 0 0 0"},
        {"Divide(least, -1)", "i64[1]", "-9223372036854775808"},
        {"Divide(huge, 2)", "u64[1]", "9223372036854775807"},
        {"Divide(1, x)", "f32[4]", "-0.5 -2 inf 0.6666667"},
        {"Mod(a, b)", "i32[4]", "1 -1 1 -1"},
        {"FloorMod(a, b)", "i32[4]", "1 1 -1 -1"},
        {"Mod(x, 0.75)", "f32[4]", "-0.5 -0.5 0 0"},
        {"FloorMod(x, 0.75)", "f32[4]", "0.25 0.25 0 0"},
        {"Power(a, b)", "i32[4]", "49 49 0 0"},
        {"Power(x, 3)", "f32[4]", "-8 -0.125 0 3.375"},
        {"Power(half, -0.5)", "f32[1]", "1.414214"},
        {"Add(bytes, 100)", "u8[2]", "44 200"},
        {"Maximum(odd, 0)", "f32[4]", "nan inf 0 1"},
        {"Minimum(0, odd)", "f32[4]", "nan 0 -inf 0"},
        {"Greater(huge, 1)", "boolean[1]", "1"},
        {"Equal(odd, odd)", "boolean[4]", "0 1 1 1"},
        {"LogicalAnd(p, q)", "boolean[4]", "0 0 0 1"},
        {"LogicalOr(p, q)", "boolean[4]", "0 1 1 1"},
        {"LogicalXor(p, q)", "boolean[4]", "0 1 1 0"},
        {"BitwiseAnd(bytes, 12)", "u8[2]", "8 4"},
        {"BitwiseOr(bytes, 12)", "u8[2]", "204 108"},
        {"BitwiseXor(bytes, 12)", "u8[2]", "196 104"},
        {"BitwiseLeftShift(bytes, 1)", "u8[2]", "144 200"},
        {"BitwiseRightShift(a, 1)", "i32[4]", "3 -4 3 -4"},
        {"Select(q, odd, x)", "f32[4]", "-2 inf 0 1"},
    };
    check_values(prelude, "f32", cases, COUNT_OF(cases));
}

static void test_activations(void **state) {
    (void)state;
    static const ValueCase cases[] = {
        {"ReLU(odd)", "f32[4]", "nan inf 0 1"},
        {"PReLU(x, [0.25])", "f32[4]", "-0.5 -0.125 0 1.5"},
        {"PReLU(cube, [2, 3])", "f32[1,2,2]", "-2 -2 -3 -3"},
        {"Sigmoid(odd)", "f32[4]", "nan 1 0 0.7310586"},
        {"Clamp(x, min=-1, max=1)", "f32[4]", "-1 -0.5 0 1"},
        {"Clamp(a, min=-2.5, max=3.5)", "i32[4]", "3 -2 3 -2"},
        {"Elu(x, alpha=2)", "f32[4]", "-1.729329 -0.7869387 0 1.5"},
        {"Selu(x, [2], [3])", "f32[4]", "-5.187988 -2.360816 0 4.5"},
        {"Gelu(x)", "f32[4]", "-0.04550026 -0.1542688 0 1.399789"},
        {"Gelu(x, approximation_mode=\"TANH\")", "f32[4]", "-0.04540231 -0.154286 0 1.399572"},
        {"Swish(x)", "f32[4]", "-0.2384058 -0.1887703 0 1.226362"},
        {"Swish(half, 2)", "f32[1]", "0.3655293"},
        {"HSwish(x)", "f32[4]", "-0.3333333 -0.2083333 0 1.125"},
        {"HSigmoid(odd)", "f32[4]", "nan 1 0 0.6666667"},
        {"HardSigmoid(x, 0.5, 0.5)", "f32[4]", "0 0.25 0.5 1"},
        {"Mish(x)", "f32[4]", "-0.2525015 -0.2207438 0 1.403378"},
        {"SoftPlus(Multiply(x, 100))", "f32[4]", "0 0 0.6931472 150"},
        {"SoftSign(x)", "f32[4]", "-0.6666667 -0.3333333 0 0.6"},
    };
    check_values(prelude, "f32", cases, COUNT_OF(cases));
}

static void test_reductions(void **state) {
    (void)state;
    static const ValueCase cases[] = {
        {"ReduceL1(x, [0])", "f32[]", "4"},
        {"ReduceL1(a, [0])", "i32[]", "28"},
        {"ReduceL2(x, [0])", "f32[]", "2.54951"},
        {"ReduceProd(m, [1])", "f32[2]", "6 120"},
        {"ReduceMean(m, [0, 1])", "f32[]", "3.5"},
        {"ReduceMax(odd, [0])", "f32[]", "nan"},
        {"ReduceMax(none, [1])", "f32[2]", "-inf -inf"},
        {"ReduceSum(none, [1])", "f32[2]", "0 0"},
        {"ReduceMin(huge, [0])", "u64[]", "18446744073709551615"},
        {"ReduceMax(least, [0])", "i64[]", "-9223372036854775808"},
        {"ReduceLogicalAnd(Reshape(p, [2, 2]), [1])", "boolean[2]", "0 1"},
        {"ReduceLogicalOr(Reshape(q, [2, 2]), [0])", "boolean[2]", "0 1"},
        {"CumSum(m, 1)", "f32[2,3]", "1 3 6 4 9 15"},
        {"CumSum(m, -1, exclusive=true, reverse=true)", "f32[2,3]", "5 3 0 11 6 0"},
        {"CumSum(m)", "f32[2,3]", "1 2 3 5 7 9"},
    };
    check_values(prelude, "f32", cases, COUNT_OF(cases));
}

static void test_every_number_type(void **state) {
    (void)state;
    static const ValueCase cases[] = {
        {"Add(column, [1, 2, 3])", "$T[2,3]", "2 3 4 3 4 5"},
        {"Subtract(m, column)", "$T[2,3]", "0 1 2 2 3 4"},
        {"Multiply(column, 3)", "$T[2,1]", "3 6"},
        {"SquaredDifference(column, 3)", "$T[2,1]", "4 1"},
        {"Minimum(m, 4)", "$T[2,3]", "1 2 3 4 4 4"},
        {"Less(m, 3)", "boolean[2,3]", "1 1 0 0 0 0"},
        {"LessEqual(m, 3)", "boolean[2,3]", "1 1 1 0 0 0"},
        {"GreaterEqual(m, 3)", "boolean[2,3]", "0 0 1 1 1 1"},
        {"Select(NotEqual(m, 3), column, m)", "$T[2,3]", "1 1 3 2 2 2"},
        {"ReduceSum(column, [0], keep_dims=true)", "$T[1,1]", "3"},
        {"ReduceMax(m, [0])", "$T[3]", "4 5 6"},
        {"ReduceMin(m, [-1])", "$T[2]", "1 4"},
        {"ReduceMean(m, [1])", "$T[2]", "2 5"},
    };
    for (ElementType type = TYPE_I4; type < TYPE_COUNT; type++)
        check_values(prelude, element_name(type), cases, COUNT_OF(cases));
}

/* Large enough for several blocks and threads. The sums are those of arithmetic series. */
static void test_large_arrays(void **state) {
    (void)state;
    static const char large[] = "steps = Range(0, 300000, 1, output_type=$T)\n"
                                "rows = Reshape(steps, [3, 100000])\n"
                                "scales = Const([1, 2, 3]) : $T[3,1]\n";
    static const ValueCase cases[] = {
        {"ReduceSum(Multiply(rows, scales), [1])", "$T[3]", "4999950000 29999900000 74999850000"},
        {"ReduceMax(ReduceSum(Subtract(rows, scales), [0]), [0])", "$T[]", "599991"},
    };
    check_values(large, "f32", cases, COUNT_OF(cases));
    check_values(large, "i64", cases, COUNT_OF(cases));
}

static void test_approximations_match_libm(void **state) {
    (void)state;
    for (int step = -17000; step <= 17000; step++) {
        double wide = (float)step / 200, x = (float)(wide * wide * wide / 1e5);
        assert_true(fabs(float_exp(wide) - exp(wide)) <= 3e-7 * exp(wide));
        assert_true(fabs(float_tanh(x) - tanh(x)) <= 6e-7 * fabs(tanh(x)));
        assert_true(fabs(float_erf(x) - erf(x)) <= 6e-7 * fabs(erf(x)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_unary),
        cmocka_unit_test(test_binary),
        cmocka_unit_test(test_activations),
        cmocka_unit_test(test_reductions),
        cmocka_unit_test(test_every_number_type),
        cmocka_unit_test(test_large_arrays),
        cmocka_unit_test(test_approximations_match_libm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
