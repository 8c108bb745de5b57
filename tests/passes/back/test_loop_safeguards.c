#include "tests/support/values.h"

#define LOOP(trips, next_a, next_b)                                                                \
    "x = Parameter() : f32[2]\n"                                                                   \
    "n = Convert(Greater(ReduceSum(x, [0]), 9), destination_type=i64)\n"                           \
    "loop = Loop(" trips ", true, f32([1, 2]), f32([3, 4])) : f32[2]\n"                            \
    "body {\na = Parameter() : f32[2]\nb = Parameter() : f32[2]\n"                                 \
    "next_a = Result(" next_a ")\nnext_b = Result(" next_b ")\ngo_on = Result(boolean(true))\n"    \
    "input(2, a)\ninput(3, b)\noutput(0, next_a)\nback_edge(next_a, a)\nback_edge(next_b, b)\n"    \
    "condition(go_on)\n}\ny = Result(loop)"

static void check(const char *graph, size_t copies, size_t ifs, const char *elements) {
    Session *session = support_run(graph, "loop-safeguards");
    assert_int_equal(support_count_ops(session, "Maximum"), copies);
    assert_int_equal(support_count_ops(session, "If"), ifs);
    assert_output(session, "f32[2]", elements);
    assert_same_values(session);
    session_free(session);
}

static void a_value_that_passes_between_variables_is_copied(void **state) {
    (void)state;
    check(LOOP("3", "b", "Reshape(a, [2])"), 2, 0, "3 4");
    check(LOOP("3", "b", "b"), 0, 0, "3 4");
    check(LOOP("3", "Add(a, b)", "Negative(b)"), 0, 0, "4 6");
}

static void an_unread_variable_keeps_its_initial_value(void **state) {
    (void)state;
    check(LOOP("n", "Negative(b)", "b"), 0, 1, "1 2");
    check(LOOP("2", "Negative(b)", "b"), 0, 0, "-3 -4");
    check(LOOP("n", "Negative(a)", "b"), 0, 0, "1 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_that_passes_between_variables_is_copied),
        cmocka_unit_test(an_unread_variable_keeps_its_initial_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
