#include "tests/support/misses.h"
#include "tests/support/values.h"

/* `yes` and `no` are known only at run time. */
#define START                                                                                      \
    "seed = Parameter() : f32[]\n"                                                                 \
    "yes = tf.Less(tf.Tanh(seed), f32(2))\n"                                                       \
    "no = tf.LogicalNot(yes)\n"                                                                    \
    "x = Const([1, 2]) : f32[2]\n"
#define TWO ": ?[...], ?[...]\n"
#define SWITCH(name, data, predicate) name " = tf.Switch(" data ", " predicate ")" TWO
#define COND(predicate)                                                                            \
    START SWITCH("gate", "x", predicate) "joined = tf.Merge(tf.Neg(gate:0), tf.Square(gate:1))\n"
#define BRANCH(name, op)                                                                           \
    name " {\na = Parameter() : f32[2]\nb = Result(" op ")\ninput(1, a)\noutput(0, b)\n}\n"

static void check(const char *graph, size_t ifs, const char *form, const char *elements) {
    Session *session = support_run(graph, NULL);
    assert_int_equal(support_count_ops(session, "If"), ifs);
    assert_output(session, form, elements);
    session_free(session);
}

static void switch_and_merge_become_if(void **state) {
    (void)state;
    check(COND("yes") "y = Result(joined)", 1, "f32[2]", "1 4");
    check(COND("no") "y = Result(joined)", 1, "f32[2]", "-1 -2");
}

static void constant_conditions_fold(void **state) {
    (void)state;
    check(COND("boolean(true)") "y = Result(joined)", 0, "f32[2]", "1 4");
    check(START "training = tf.PlaceholderWithDefault(boolean(false))\n" SWITCH(
              "gate", "x", "training") "y = Result(tf.Merge(tf.Neg(gate:0), tf.Unheard(gate:1)))",
          0, "f32[2]", "-1 -2");
    check(COND("tf.Equal(tf.Rank(seed), i32(0))") "y = Result(joined)", 0, "f32[2]", "1 4");
}

static void control_inputs_place_constants(void **state) {
    (void)state;
    check(START SWITCH("pivot", "no", "no") "t = tf.Identity(pivot:1)\nf = tf.Identity(pivot:0)\n"
                                            "a = Const([5]) : f32[] after t\n"
                                            "b = Const([7]) : f32[] after f\n"
                                            "y = Result(tf.Merge(a, b))",
          1, "f32[]", "7");
}

static void merges_of_one_condition_share_an_if(void **state) {
    (void)state;
    check(
        COND("yes") "other = tf.Merge(gate:1, tf.Exp(gate:0))\ny = Result(tf.AddV2(joined, other))",
        1, "f32[2]", "2 6");
}

static void one_predicate_may_serve_two_conditions_in_a_row(void **state) {
    (void)state;
    check(COND("yes") SWITCH("second", "joined", "yes") "y = Result(tf.Merge(second:0, "
                                                        "tf.Mul(second:1, gate:1)))",
          2, "f32[2]", "1 8");
}

static void conditions_nest(void **state) {
    (void)state;
    check(START SWITCH("outer", "x", "yes") SWITCH("test", "no", "yes")
              SWITCH("inner", "outer:1", "test:1") "both = tf.Merge(tf.Neg(inner:0), inner:1)\n"
                                                   "y = Result(tf.Merge(outer:0, both))",
          2, "f32[2]", "-1 -2");
}

static void functional_if_and_case(void **state) {
    (void)state;
#define IF(condition)                                                                              \
    START "c = tf.StatelessIf(" condition ", x) : f32[2]\n" BRANCH("then_branch", "tf.Neg(a)")     \
        BRANCH("else_branch", "tf.Square(a)") "y = Result(c)"
    check(IF("no"), 1, "f32[2]", "1 4");
    check(IF("boolean(true)"), 0, "f32[2]", "-1 -2");
#define CASE(index)                                                                                \
    START "c = tf.Case(tf.SelectV2(yes, i32(" index                                                \
          "), i32(0)), x) : f32[2]\n" BRANCH("branches", "a") BRANCH("branches", "tf.Neg(a)")      \
              BRANCH("branches", "tf.Square(a)") "y = Result(c)"
    check(CASE("1"), 2, "f32[2]", "-1 -2");
    check(CASE("-4"), 2, "f32[2]", "1 4");
}

static void numbered_switches_become_a_chain_of_ifs(void **state) {
    (void)state;
#define SWITCH_N(index)                                                                            \
    START "gate = tf._SwitchN(x, " index ", num_outs=3) : ?[...], ?[...], ?[...]\n"                \
          "y = Result(tf.Merge(tf.Square(gate:2), gate:0, tf.Neg(gate:1)))"
    check(SWITCH_N("tf.SelectV2(yes, i32(1), i32(0))"), 2, "f32[2]", "-1 -2");
    check(SWITCH_N("i32(9)"), 0, "f32[2]", "1 4");
}

static void assertions_vanish(void **state) {
    (void)state;
    check(START SWITCH("guard", "yes", "yes") "fail = tf.Assert(guard:0) : none\n"
                                              "f = tf.Identity(guard:0) after fail\n"
                                              "checked = tf.Merge(f, guard:1)\n"
                                              "z = tf.Neg(x) after checked\ny = Result(z)",
          0, "f32[2]", "-1 -2");
}

static void a_merge_of_two_conditions_is_refused(void **state) {
    (void)state;
    Session *session = support_run(START SWITCH("a", "x", "yes")
                                       SWITCH("b", "x", "no") "odd = tf.Merge(a:1, b:1)\n"
                                                              "y = Result(odd)",
                                   NULL);
    assert_recorded_miss(session, "control-flow-recovery", MISS_OP, "odd");
    assert_unsupported(session, "was not recovered");
    session_free(session);
}

static void calls_are_inlined_at_every_depth(void **state) {
    (void)state;
    check(START "outer = tf.StatefulPartitionedCall(x) : f32[2]\n"
                "f {\np = Parameter() : f32[2]\ninner = tf.PartitionedCall(p) : f32[2]\n"
                "f {\nq = Parameter() : f32[2]\nr = Result(tf.Square(q))\ninput(0, q)\n"
                "output(0, r)\n}\n"
                "s = Result(tf.Sub(inner, p))\ninput(0, p)\noutput(0, s)\n}\ny = Result(outer)",
          0, "f32[2]", "0 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(switch_and_merge_become_if),
        cmocka_unit_test(constant_conditions_fold),
        cmocka_unit_test(control_inputs_place_constants),
        cmocka_unit_test(merges_of_one_condition_share_an_if),
        cmocka_unit_test(one_predicate_may_serve_two_conditions_in_a_row),
        cmocka_unit_test(conditions_nest),
        cmocka_unit_test(functional_if_and_case),
        cmocka_unit_test(numbered_switches_become_a_chain_of_ifs),
        cmocka_unit_test(assertions_vanish),
        cmocka_unit_test(a_merge_of_two_conditions_is_refused),
        cmocka_unit_test(calls_are_inlined_at_every_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
