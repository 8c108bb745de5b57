/* The expected values are from PyTorch, in f64. */
#include "tests/support/layers.h"

static void computes_values(void **state) {
    (void)state;
    static const LayerCase cases[] = {
        {"DFT(f32[5,2], [0])",
         "f32[5,2] -0.375 -0.25 -4.601521 0.7288093 0.2557368 0.1303044 1.271111 2.494696 "
         "-0.3003271 1.896191"},
        {"DFT(f32[2,60,7,2], [-1,1], [9,-1])", "f32[2,60,9,2] 222.9329 -1243.339 175.6065"},
        {"IDFT(f32[8,3,2], [0], [6])", "f32[6,3,2] 1.656248 1.018312 -0.3184998"},
        {"DFT(f32[1,2], [0])", "f32[1,2] -0.75 1"},
        {"RDFT(f32[6], [0])", "f32[4,2] -1.25 0 0.5 -0.8660254 -2.375 -1.948557 0.5 0"},
        {"RDFT(f32[5,4], [1,0], [3,7])", "f32[4,3,2] 9.285226 -7.445451 1.608489"},
        {"IRDFT(f32[4,2], [0])",
         "f32[6] 0.1875 0.1245992 0.180422 -0.1041667 -0.180422 -0.9579325"},
        {"IRDFT(f32[3,4,2], [0,1], [4,9])", "f32[4,9] 0.9105492 0.2408281 -0.01023426"},
    };
    assert_layer_values(cases, COUNT_OF(cases));
}

static void infers_types(void **state) {
    (void)state;
    static const LayerCase cases[] = {
        {"RDFT(f32[n,400], [1])", "f32[n,201,2]"},
        {"IRDFT(f32[n,201,2], [1], i64[1])", "f32[n,?]"},
        {"DFT(f32[n,4,2], i64[1])", "f32[?,?,2]"},
    };
    assert_layer_types(cases, COUNT_OF(cases));
}

static void refuses_bad_operands(void **state) {
    (void)state;
    static const LayerCase cases[] = {
        {"DFT(f32[4,3], [0])", "last axis of 2"},
        {"DFT(f32[4,2], [1])", "axis 1"},
        {"RDFT(f32[4], [0], [0])", "has no length"},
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
