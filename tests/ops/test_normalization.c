/* The expected values are from PyTorch, in f64. */
#include "tests/support/layers.h"

static void computes_values(void **state) {
    (void)state;
    static const LayerCase cases[] = {
        {"SoftMax(f32[2,3], axis=-1)",
         "f32[2,3] 0.115971 0.6673668 0.2166623 0.115971 0.6673668 0.2166623"},
        {"SoftMax(f32[2,3,2])",
         "f32[2,3,2] 0.1572676 0.7678658 0.2938146 0.08093246 0.5489179 0.1512017 0.7678658 "
         "0.1572676 0.08093246 0.2938146 0.1512017 0.5489179"},
        {"SoftMax(Multiply(f32[3], 1000), axis=0)", "f32[3] 0 1 0"},
        {"SoftMax(f32[300,500])", "f32[300,500] 0.0006933434 0.00127366 -0.03951577"},
        {"LogSoftmax(f64[3,2], axis=0)",
         "f64[3,2] -1.849806 -0.2641403 -1.224806 -2.51414 -0.5998065 -1.88914"},
        {"MVN(f32[2,3,2], [0,-1], eps=0.1)",
         "f32[2,3,2] -1.317802 0.7906815 0.4141665 -0.9412875 0.4141665 -0.9412875 0.9412875 "
         "-0.4141665 -0.7906815 1.317802 -0.7906815 1.317802"},
        {"MVN(f32[2,3], [1], eps=0.1, eps_mode=\"outside_sqrt\")",
         "f32[2,3] -0.9606562 1.1629 -0.2022434 -0.9606562 1.1629 -0.2022434"},
        {"MVN(f16[2,3], [1], eps=0.1, normalize_variance=false)",
         "f16[2,3] -0.7916667 0.9583333 -0.1666667 -0.7916667 0.9583333 -0.1666667"},
        {"NormalizeL2(f32[3,2], [1], eps=1.5, eps_mode=\"add\")",
         "f32[3,2] -0.4285714 0.5714286 -0.07124705 -0.7124705 0.3417431 -0.4271788"},
        {"NormalizeL2(f32[3,2], [1], eps=1.5, eps_mode=\"max\")",
         "f32[3,2] -0.6 0.8 -0.09950372 -0.9950372 0.4082483 -0.5103104"},
        {"NormalizeL2(f32[2,3,2], [0,2], eps=1e-9, eps_mode=\"max\")",
         "f32[2,3,2] -0.4459765 0.5946353 -0.0695048 -0.695048 0.3192348 -0.3990434 0.6689647 0 "
         "-0.6255432 0.347524 -0.3192348 0.7980869"},
        {"NormalizeL2(ReLU(f32[3]), [], eps=1e-9, eps_mode=\"max\")", "f32[3] 0 1 0"},
        {"BatchNormInference(f32[2,3,2], f32[3], f32[3], f32[3], Abs(f32[3]), epsilon=0.1)",
         "f32[2,3,2] -1.619893 -0.5770429 0.6038369 1.213954 -1.383557 -3.423959 -0.5025537 "
         "-1.172957 1.146163 0.1970923 -3.197247 -0.02328867"},
        {"GroupNormalization(f32[2,4,3], f32[4], f32[4], num_groups=2, epsilon=0.1)",
         "f32[2,4,3] 0.7835802 2.366851 -1.978673"},
        {"LRN(f32[1,5,2], [1], alpha=0.7, beta=0.75, bias=1.5, size=3)",
         "f32[1,5,2] -0.5187328 0.5736656 -0.08421185 -0.6945706 0.3142751 -0.3779188 0.6338427 "
         "0 -0.6470613 0.4411614"},
        {"LRN(f32[1,1,3,4], [2,3], alpha=0.7, beta=0.5, bias=1, size=3)",
         "f32[1,1,3,4] -0.6929743 0.8870049 -0.1084156 -1.13115 0.4384997 -0.5246231 0.9183461 "
         "0 -1.036241 0.5488948 -0.4384997 1.1228"},
    };
    assert_layer_values(cases, COUNT_OF(cases));
}

static void infers_types(void **state) {
    (void)state;
    static const LayerCase cases[] = {
        {"MVN(f32[batch,seq,8], [-1], eps=1e-5)", "f32[batch,seq,8]"},
        {"NormalizeL2(f16[...], i64[1], eps=1e-5, eps_mode=\"add\")", "f16[...]"},
    };
    assert_layer_types(cases, COUNT_OF(cases));
}

static void refuses_bad_operands(void **state) {
    (void)state;
    static const LayerCase cases[] = {
        {"NormalizeL2(f32[2], [0], eps=1, eps_mode=\"min\")", "eps_mode"},
        {"NormalizeL2(f32[2], [1], eps=1, eps_mode=\"max\")", "axis 1"},
        {"MVN(f32[2,2], [1,-1], eps=1)", "listed twice"},
        {"SoftMax(i32[2,2])", "floating-point"},
        {"BatchNormInference(f32[1,3], f32[3], f32[3], f32[2], f32[3], epsilon=1)",
         "(mean) is f32[2]"},
        {"GroupNormalization(f32[1,3], f32[3], f32[3], num_groups=2, epsilon=1)",
         "do not divide into 2 groups"},
    };
    assert_layer_refusals(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(computes_values),
        cmocka_unit_test(infers_types),
        cmocka_unit_test(refuses_bad_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
