#include "src/ops/evaluator.h"
#include "tests/support/layers.h"

#define CHOICE(condition)                                                                          \
    "x = Const([1, 2]) : i32[2]\n"                                                                 \
    "choice = If(" condition ", x)\n"                                                              \
    "then_body {\n a = Parameter()\n r = Result(Negative(a))\n input(1, a)\n output(0, r)\n}\n"    \
    "else_body {\n a = Parameter()\n r = Result(Concat(a, a, axis=0))\n input(1, a)\n"             \
    " output(0, r)\n}\n"                                                                           \
    "y = Result(choice)\n"

static void if_takes_one_branch(void **state) {
    (void)state;
    assert_graph_values(CHOICE("true"), "i32[2] -1 -2");
    assert_graph_values(CHOICE("false"), "i32[4] 1 2 1 2");
    assert_graph_types(CHOICE("false"), "i32[4]");
    assert_graph_types("c = Parameter() : boolean[]\n" CHOICE("c"), "i32[?]");
    assert_graph_refusal("c = Parameter() : boolean[2]\n" CHOICE("c"), "must have one element");
}

/* Doubles a value and adds the iteration's number, while the result is below `bound`. */
#define DOUBLING(trips, start, bound)                                                              \
    "x = Const([1]) : i64[1]\n"                                                                    \
    "loop = Loop(" trips ", " start ", x)\n"                                                       \
    "body {\n i = Parameter() : i64[]\n a = Parameter()\n b = Add(Add(a, a), i)\n"                 \
    " r = Result(b)\n more = Result(" bound ")\n"                                                  \
    " input(2, a)\n output(0, r)\n output(1, r, axis=0)\n back_edge(r, a)\n"                       \
    " iteration(i)\n condition(more)\n}\n"                                                         \
    "last = Result(loop:0)\nall = Result(loop:1)\n"

static void loop_ends_by_count_or_condition(void **state) {
    (void)state;
    assert_graph_values(DOUBLING("3", "true", "true"), "i64[1] 12; i64[3] 2 5 12");
    assert_graph_values(DOUBLING("-1", "true", "Less(b, 20)"), "i64[1] 27; i64[4] 2 5 12 27");
    assert_graph_values(DOUBLING("0", "true", "true"), "i64[1] 1; i64[0]");
    assert_graph_values(DOUBLING("3", "false", "true"), "i64[1] 1; i64[0]");
    assert_graph_refusal(DOUBLING("-1", "true", "true"), "has not ended after 1000 iterations");
}

static void loop_counts_trips_only_where_it_can(void **state) {
    (void)state;
    assert_graph_types(DOUBLING("3", "true", "true"), "i64[1]; i64[3]");
    assert_graph_types(DOUBLING("3", "true", "Less(b, 20)"), "i64[1]; i64[?]");
    assert_graph_types("p = Parameter() : f32[n]\n" DOUBLING("ShapeOf(p)", "true", "true"),
                       "i64[1]; i64[n]");
}

#define RUNNING_SUM(data, slicing)                                                                 \
    "x = " data "\nzero = Const(0) : i32[1,1]\n"                                                   \
    "scan = TensorIterator(x, zero)\n"                                                             \
    "body {\n a = Parameter()\n sum = Parameter()\n"                                               \
    " r = Result(Add(sum, ReduceSum(a, [1], keep_dims=true)))\n"                                   \
    " input(0, a, axis=1" slicing ")\n input(1, sum)\n output(0, r, axis=1" slicing ")\n"          \
    " back_edge(r, sum)\n}\n"                                                                      \
    "y = Result(scan)\n"
#define MATRIX "Const([1, 2, 3, 4, 10, 20, 30, 40]) : i32[2,4]"

static void iterator_slices_its_inputs(void **state) {
    (void)state;
    assert_graph_values(RUNNING_SUM(MATRIX, ""), "i32[2,4] 1 3 6 10 10 30 60 100");
    assert_graph_values(RUNNING_SUM(MATRIX, ", start=-1, end=0, stride=-1"),
                        "i32[2,4] 10 9 7 4 100 90 70 40");
    assert_graph_values(RUNNING_SUM(MATRIX, ", stride=2, part_size=2"), "i32[2,2] 3 10 30 100");
    assert_graph_values(RUNNING_SUM(MATRIX, ", start=1, end=2"), "i32[2,2] 2 5 20 50");
    assert_graph_types(RUNNING_SUM("Parameter() : i32[1,t]", ""), "i32[1,t]");
    assert_graph_refusal(RUNNING_SUM(MATRIX, ", stride=3"), "with a stride of 3");
}

/* One value grows, and the two others trade places. */
static void carried_values_hold_on_every_iteration(void **state) {
    (void)state;
    const char *graph = "x = Const([1]) : i32[1]\nw = Const([7]) : i32[1]\n"
                        "loop = Loop(3, true, x, w)\n"
                        "body {\n a = Parameter()\n b = Parameter()\n c = Parameter()\n"
                        " grown = Result(Concat(a, b, axis=0))\n rb = Result(b)\n rc = Result(c)\n"
                        " input(2, a)\n input(2, b)\n input(3, c)\n output(0, grown)\n"
                        " back_edge(grown, a)\n back_edge(rb, c)\n back_edge(rc, b)\n}\n"
                        "y = Result(loop)\n";
    assert_graph_types(graph, "i32[?]");
    assert_graph_values(graph, "i32[4] 1 1 7 1");
}

/* Every level takes two rounds to settle, which would be 2^16 for the innermost. */
static void nested_loops_are_inferred_in_few_rounds(void **state) {
    (void)state;
    Text graph = {0};
    for (int depth = 0; depth < MAX_BODY_DEPTH; depth++)
        text_format(&graph, "%sx = Const([1]) : i32[1]\nloop = Loop(1, true, x)\nbody {\n",
                    depth ? "a = Parameter()\n" : "");
    text_append(&graph, "a = Parameter()\nloop = Identity(a)\n");
    for (int depth = 0; depth < MAX_BODY_DEPTH; depth++)
        text_append(&graph, "r = Result(Concat(a, loop, axis=0))\n"
                            "input(2, a)\noutput(0, r)\nback_edge(r, a)\n}\n");
    text_append(&graph, "y = Result(loop)\n");
    assert_graph_types(text_string(&graph), "i32[?]");
    Session *session = support_read(text_string(&graph));
    /* Each round makes new symbols, whose numbers so count the rounds. */
    assert_in_range(dim_fresh(session->model->symbols) - DIM_UNKNOWN, 0, 20000);
    session_free(session);
    text_free(&graph);
}

static void errors_name_the_node_and_iteration(void **state) {
    (void)state;
    assert_graph_refusal("x = Const([5, 6]) : i32[2]\nloop = Loop(3, true, x)\n"
                         "body {\n i = Parameter() : i64[]\n a = Parameter()\n"
                         " pick = GatherND(a, Unsqueeze(i, [0]))\n r = Result(pick)\n"
                         " input(2, a)\n output(0, r)\n iteration(i)\n}\ny = Result(loop)\n",
                         "Loop loop: iteration 2: GatherND pick: ");
}

typedef struct Watch {
    Text names;
    Array kept;
    int reports_left;
} Watch;

static bool watch_node(void *context, const Node *node, Array *outputs, Error *error) {
    Watch *watch = context;
    (void)error;
    if (!node_is_const(node))
        text_format(&watch->names, "%s ", node->name);
    if (string_equal(node->name, "first")) {
        watch->kept = outputs[0];
        outputs[0].owned = false;
    }
    return true;
}

static bool count_down(void *context, const char *activity, size_t done, size_t total) {
    (void)activity, (void)done, (void)total;
    return ((Watch *)context)->reports_left-- > 0;
}

static void hook_sees_and_keeps_outputs(void **state) {
    (void)state;
    Session *session = support_read("first = Negative([3])\nloop = Loop(2, true, first)\n"
                                    "body {\n a = Parameter()\n b = Add(a, a)\n r = Result(b)\n"
                                    " input(2, a)\n output(0, r)\n back_edge(r, a)\n}\n"
                                    "y = Result(loop)\n");
    Watch watch = {.reports_left = 8};
    Array result;
    Error error;
    Evaluator evaluator = {.observe = watch_node, .context = &watch};
    assert_ok(evaluator_run(&evaluator, session->model->graph, NULL, &result, &error), &error);
    assert_string_equal(text_string(&watch.names), "first a b a b loop ");
    assert_int_equal(array_integer(&watch.kept, 0), -3);
    assert_int_equal(array_integer(&result, 0), -12);
    array_free(&result);

    evaluator = (Evaluator){&(Progress){count_down, &watch}};
    assert_false(evaluator_run(&evaluator, session->model->graph, NULL, &result, &error));
    assert_contains(error.message, "cancelled");
    array_free(&watch.kept);
    text_free(&watch.names);
    session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(if_takes_one_branch),
        cmocka_unit_test(loop_ends_by_count_or_condition),
        cmocka_unit_test(loop_counts_trips_only_where_it_can),
        cmocka_unit_test(iterator_slices_its_inputs),
        cmocka_unit_test(carried_values_hold_on_every_iteration),
        cmocka_unit_test(nested_loops_are_inferred_in_few_rounds),
        cmocka_unit_test(errors_name_the_node_and_iteration),
        cmocka_unit_test(hook_sees_and_keeps_outputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
