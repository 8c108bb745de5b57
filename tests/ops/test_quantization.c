/* The expected values are from PyTorch, in f64. */
#include "tests/support/layers.h"

static void computes_values(void **state) {
    (void)state;
    static const LayerCase cases[] = {
        {"FakeQuantize(f32[8], -1, 0.8, -1, 0.8, levels=7)",
         "f32[8] -0.7 0.8 -0.1 -1 0.5 -0.7 0.8 -0.1"},
        {"FakeQuantize(f32[2,3], -1.1, Add(Abs(f32[2,1]), 0.03), f32[3], 4, levels=256)",
         "f32[2,3] 0.1 4 2.116667 -0.875 3.938725 0.9833333"},
    };
    assert_layer_values(cases, COUNT_OF(cases));
}

static void infers_types(void **state) {
    (void)state;
    static const LayerCase cases[] = {
        {"FakeQuantize(f32[n,3], f32[3], 1, 0, 1, levels=2)", "f32[n,3]"},
    };
    assert_layer_types(cases, COUNT_OF(cases));
}

static void refuses_bad_operands(void **state) {
    (void)state;
    static const LayerCase cases[] = {
        {"FakeQuantize(f32[3], f32[2,3], 1, 0, 1, levels=2)", "must not enlarge"},
        {"FakeQuantize(f32[3], 0, 1, 0, 1, levels=1)", "levels is 1"},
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
