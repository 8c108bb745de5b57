#include "passes/front/flow/loop_example.h"
#include "src/graph/check.h"
#include "tests/support/misses.h"
#include "tests/support/values.h"

#define TWO ": ?[...], ?[...]\n"
#define VARIABLE(name, first, next)                                                                \
    name "_merge = tf.Merge(tf.Enter(" first ", frame_name=\"scan\"), " name "_next)\n" name       \
         " = tf.Switch(" name "_merge, go_on)" TWO name "_next = tf.NextIteration(" next ")\n"
#define INSIDE(tensor) "tf.Enter(" tensor ", frame_name=\"scan\", is_constant=true)"
#define OR(value, fallback) ((value) ? (value) : (fallback))

/* The parts of a running sum over x, as tf.scan writes it. NULL leaves a part as it is. */
typedef struct Scan {
    const char *x, *length, *indices, *limit, *condition, *read_at, *write_at, *row, *output,
        *extra;
    const char *array_attributes;
} Scan;

static Session *run_scan(Scan scan) {
    Text graph = {0};
    text_format(&graph, "x = %s\n", OR(scan.x, "Const([1, 2, 3, 4, 5, 6]) : f32[3,2]"));
    text_format(&graph, "length = %s\n",
                OR(scan.length, "tf.StridedSlice(tf.Shape(x), i32([0]), i32([1]), i32([1]), "
                                "shrink_axis_mask=1)"));
    text_format(&graph,
                "source = tf.TensorArrayV3(length, dtype=f32)" TWO
                "filled = tf.TensorArrayScatterV3(source:0, %s, x, source:1)\n"
                "sums = tf.TensorArrayV3(length, dtype=f32%s)" TWO,
                OR(scan.indices, "tf.Range(i32(0), length, i32(1))"),
                OR(scan.array_attributes, ", element_shape=shape(\"[2]\")"));
    text_append(&graph, VARIABLE("i", "i32(0)", "step") VARIABLE("total", "f32([0, 0])", "sum")
                            VARIABLE("flow", "sums:1", "write"));
    text_format(&graph, "counts = tf.Less(i_merge, " INSIDE("%s") ")\ngo_on = tf.LoopCond(%s)\n",
                OR(scan.limit, "length"), OR(scan.condition, "counts"));
    text_format(&graph,
                "step = tf.Add(tf.Identity(i:1), i32(1))\n"
                "backwards = tf.Sub(i32(2), i:1)\n"
                "read = tf.TensorArrayReadV3(" INSIDE("source:0") ", %s, " INSIDE(
                    "filled") ")\n"
                              "sum = tf.Add(total:1, tf.Mul(%s, " INSIDE(
                                  "f32(10)") "))\n"
                                             "write = tf.TensorArrayWriteV3(" INSIDE(
                                                 "sums:0") ", %s, sum, flow:1)\n",
                OR(scan.read_at, "i:1"), OR(scan.row, "read"), OR(scan.write_at, "i:1"));
    text_format(&graph,
                "done = tf.Exit(flow:0)\n"
                "all = tf.Range(i32(0), tf.TensorArraySizeV3(sums:0, done), i32(1))\n"
                "y = Result(%s)\n%s",
                OR(scan.output, "tf.TensorArrayGatherV3(sums:0, all, done)"), OR(scan.extra, ""));
    Session *session = support_run(text_string(&graph), NULL);
    text_free(&graph);
    return session;
}

static const Body *only_body(Session *session, const char *op) {
    NodeList nodes = {0};
    model_list_nodes(session->model, op, &nodes);
    assert_int_equal(nodes.count, 1);
    const Body *body = nodes.items[0]->bodies;
    LIST_FREE(&nodes);
    return body;
}

static void check_and_free(Session *session, const char *op, const char *form, const char *values) {
    only_body(session, op);
    assert_output(session, form, values);
    session_free(session);
}

static void a_scan_becomes_a_tensor_iterator(void **state) {
    (void)state;
    Session *session = run_scan((Scan){0});
    static const char *const passes[] = {
        "control-flow-recovery", "loop-back-edge",       "loop-condition",  "loop-sliced-input",
        "loop-plain-input",      "loop-gathered-output", "loop-last-value",
    };
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        assert_int_equal(support_count_rewrites(session, passes[i]), 1);
    const Body *body = only_body(session, "TensorIterator");
    assert_int_equal(body->input_count, 2);
    assert_true(body->inputs[1].sliced && body->outputs[0].sliced);
    assert_int_equal(body->back_edge_count, 1);
    assert_int_equal(session->model->notes.count, 0);
    check_and_free(session, "TensorIterator", "f32[3,2]", "10 20 40 60 90 120");
}

static void a_last_value_needs_no_list(void **state) {
    (void)state;
    check_and_free(run_scan((Scan){.output = "tf.Exit(total:0)"}), "TensorIterator", "f32[2]",
                   "90 120");
}

static void dynamic_lengths_stay_dynamic(void **state) {
    (void)state;
    Session *session = run_scan((Scan){.x = "Parameter() : f32[time,2]",
                                       .limit = "tf.Minimum(length, tf.Maximum(i32(1), length))"});
    const Node *loop = only_body(session, "TensorIterator")->graph->owner;
    assert_string_equal(tensor_label(session->model->symbols, loop->outputs[0]).text,
                        "f32[time,2]");
    session_free(session);
}

static void a_constant_length_is_reported_and_enforced(void **state) {
    (void)state;
    Session *session = run_scan((Scan){.length = "Const([3]) : i32[]"});
    assert_contains(session->model->notes.items[0], "fixes the sequence length at 3");
    check_and_free(session, "TensorIterator", "f32[3,2]", "10 20 40 60 90 120");
    session = run_scan((Scan){.x = "Parameter() : f32[4,2]", .length = "Const([3]) : i32[]"});
    assert_unsupported(session, "fixes the sequence length at 3");
    session_free(session);
}

static void an_early_end_leaves_zeros(void **state) {
    (void)state;
    check_and_free(run_scan((Scan){.limit = "i32(2)"}), "Loop", "f32[3,2]", "10 20 40 60 0 0");
    check_and_free(run_scan((Scan){.limit = "i32(-1)"}), "Loop", "f32[3,2]", "0 0 0 0 0 0");
}

static void data_may_end_the_loop(void **state) {
    (void)state;
#define BELOW(limit) "tf.LogicalAnd(counts, tf.Less(tf.Sum(total_merge, i32(0)), f32(" limit ")))"
    check_and_free(run_scan((Scan){.condition = BELOW("50"), .output = "tf.Exit(i:0)"}), "Loop",
                   "i32[]", "2");
    check_and_free(run_scan((Scan){.condition = BELOW("0"), .output = "tf.Exit(total:0)"}), "Loop",
                   "f32[2]", "0 0");
}

static void other_indices_are_misses_and_still_right(void **state) {
    (void)state;
    Session *session = run_scan((Scan){.indices = "tf.Range(i32(2), i32(-1), i32(-1))"});
    assert_recorded_miss(session, "loop-sliced-input", MISS_CONSTANT, "filled");
    check_and_free(session, "Loop", "f32[3,2]", "50 60 80 100 90 120");
    session = run_scan((Scan){.read_at = "backwards"});
    assert_recorded_miss(session, "loop-sliced-input", MISS_OPERAND, "read");
    check_and_free(session, "Loop", "f32[3,2]", "50 60 80 100 90 120");
    session = run_scan((Scan){.write_at = "backwards"});
    assert_recorded_miss(session, "loop-gathered-output", MISS_OPERAND, "write");
    check_and_free(session, "TensorIterator", "f32[3,2]", "90 120 40 60 10 20");
}

static void a_carried_list_learns_its_shape_from_the_body(void **state) {
    (void)state;
    check_and_free(run_scan((Scan){.write_at = "backwards", .array_attributes = ""}),
                   "TensorIterator", "f32[3,2]", "90 120 40 60 10 20");
}

static void lists_are_joined_along_their_first_axis(void **state) {
    (void)state;
    check_and_free(run_scan((Scan){.output = "tf.TensorArrayConcatV3(sums:0, done)"}),
                   "TensorIterator", "f32[6]", "10 20 40 60 90 120");
}

static void a_flow_is_f32_whatever_its_array_holds(void **state) {
    (void)state;
    Session *session = support_run("a = tf.TensorArrayV3(i32(1), dtype=i64) : ?[...], f32[]\n"
                                   "w = tf.TensorArrayWriteV3(a:0, i32(0), i64(7), a:1) : f32[]\n"
                                   "y = Result(tf.TensorArrayReadV3(a:0, i32(0), w))",
                                   NULL);
    assert_output(session, "i64[]", "7");
    session_free(session);
}

static void an_index_from_the_counter_is_gathered(void **state) {
    (void)state;
    /* x[i, ::-1] */
    Session *session = run_scan((Scan){
        .row = "tf.StridedSlice(" INSIDE("x") ", tf.Pack(i:1, i32(0)), tf.Pack(step, i32(0)), "
                                              "i32([1, -1]), begin_mask=2, end_mask=2, "
                                              "shrink_axis_mask=1)"});
    assert_int_equal(support_count_ops(session, "StridedSlice"), 0);
    check_and_free(session, "Loop", "f32[3,2]", "20 10 60 40 120 90");
}

static void a_list_that_is_read_back_is_carried(void **state) {
    (void)state;
    Session *session = run_scan(
        (Scan){.row = "tf.Add(read, tf.TensorArrayReadV3(" INSIDE("sums:0") ", i32(0), flow:1))"});
    assert_recorded_miss(session, "loop-gathered-output", MISS_SHARED, "write");
    check_and_free(session, "TensorIterator", "f32[3,2]", "10 20 140 260 290 520");
}

static void a_list_with_other_readers_stays(void **state) {
    (void)state;
    Session *session =
        run_scan((Scan){.extra = "z = Result(tf.TensorArrayReadV3(source:0, i32(1), filled))"});
    assert_output_at(session, 1, "f32[2]", "3 4");
    check_and_free(session, "TensorIterator", "f32[3,2]", "10 20 40 60 90 120");
}

static void a_value_cannot_leave_without_an_exit(void **state) {
    (void)state;
    Session *session = run_scan((Scan){.extra = "z = Result(sum)"});
    assert_recorded_miss(session, "control-flow-recovery", MISS_OP, "go_on");
    assert_unsupported(session, "was not recovered");
    session_free(session);
}

static void a_variable_may_not_change_its_rank(void **state) {
    (void)state;
    Session *session =
        run_scan((Scan){.row = "tf.ExpandDims(read, i32(0))", .output = "tf.Exit(total:0)"});
    assert_unsupported(session, "changes its rank from 1 to 2");
    session_free(session);
}

static void conditions_inside_loops(void **state) {
    (void)state;
    check_and_free(run_scan((Scan){.row = "tf.Merge(gate:0, tf.Neg(gate:1))",
                                   .extra = "gate = tf.Switch(read, tf.Equal(i:1, i32(1)))" TWO}),
                   "If", "f32[3,2]", "10 20 -20 -20 30 40");
}

/* Adds up the elements of each row, in a loop of its own. */
static void loops_nest_and_only_the_inner_one_iterates(void **state) {
    (void)state;
#define INNER(tensor, constant) "tf.Enter(" tensor ", frame_name=\"in\", is_constant=" constant ")"
    Session *session = run_scan((Scan){
        .row = "tf.Exit(part:0)",
        .extra = "j_merge = tf.Merge(" INNER(
            "j_zero",
            "false") ", j_next)\n"
                     "zero = Const([0]) : f32[] after read\n"
                     "part_merge = tf.Merge(" INNER(
                         "zero",
                         "false") ", part_next)\n"
                                  "j_zero = Const([0]) : i32[] after read\n"
                                  "more = tf.LoopCond(tf.Less(j_merge, i32(2)))\n"
                                  "j = tf.Switch(j_merge, more)" TWO
                                  "part = tf.Switch(part_merge, more)" TWO
                                  "j_next = tf.NextIteration(tf.Add(j:1, i32(1)))\n"
                                  "elements = " INNER(
                                      "tf.TensorListFromTensor(read, i32(-1))",
                                      "true") "\n"
                                              "part_next = tf.NextIteration(tf.Add(part:1, tf.TensorListGetItem(elements, j:1)))"});
    assert_ptr_equal(only_body(session, "TensorIterator")->graph->owner->graph,
                     only_body(session, "Loop")->graph);
    check_and_free(session, "Loop", "f32[3,2]", "30 30 100 100 210 210");
}

static void functional_loops_take_the_same_way(void **state) {
    (void)state;
    Session *session = support_run(EXAMPLE_WHILE(""), NULL);
    assert_int_equal(only_body(session, "Loop")->input_count, 1);
    session_free(session);
    session = support_run(EXAMPLE_LOOP, NULL);
    assert_ops(session, "TensorIterator Squeeze Multiply Unsqueeze");
    session_free(session);
}

static void every_step_is_consistent(void **state) {
    (void)state;
    Session *session = run_scan((Scan){.limit = "i32(2)"});
    for (size_t step = history_last_step(session->model) + 1; step-- > 0;) {
        Error error;
        history_seek(session->model, step);
        assert_ok(model_check(session->model, &error), &error);
    }
    session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scan_becomes_a_tensor_iterator),
        cmocka_unit_test(a_last_value_needs_no_list),
        cmocka_unit_test(dynamic_lengths_stay_dynamic),
        cmocka_unit_test(a_constant_length_is_reported_and_enforced),
        cmocka_unit_test(an_early_end_leaves_zeros),
        cmocka_unit_test(data_may_end_the_loop),
        cmocka_unit_test(other_indices_are_misses_and_still_right),
        cmocka_unit_test(a_carried_list_learns_its_shape_from_the_body),
        cmocka_unit_test(lists_are_joined_along_their_first_axis),
        cmocka_unit_test(a_flow_is_f32_whatever_its_array_holds),
        cmocka_unit_test(an_index_from_the_counter_is_gathered),
        cmocka_unit_test(a_list_that_is_read_back_is_carried),
        cmocka_unit_test(a_list_with_other_readers_stays),
        cmocka_unit_test(a_value_cannot_leave_without_an_exit),
        cmocka_unit_test(a_variable_may_not_change_its_rank),
        cmocka_unit_test(conditions_inside_loops),
        cmocka_unit_test(loops_nest_and_only_the_inner_one_iterates),
        cmocka_unit_test(functional_loops_take_the_same_way),
        cmocka_unit_test(every_step_is_consistent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
