/* Users' rules: where they go, what they may do, and what a mistake is told. */
#include "passes/pipeline.h"
#include "tests/support/misses.h"
#include "tests/support/scratch.h"
#include "tests/support/values.h"

static const char graph[] = "x = Parameter() : f32[n,3]\nabs = Abs(x)\nadd = Add(abs, 1)\n"
                            "out = Divide(x, add)\ny = Result(out)\n";

static const char softsign[] =
    "rule softsign\n  match Divide(x, Add(Abs(x), 1))\n  rewrite SoftSign(x)\n";

static Session *open_with(const char *source, const char *rules, Error *error) {
    Setup setup = {.source = source, .rule_source = rules, .passes = builtin_passes, .check = true};
    return session_open(&setup, NULL, error);
}

static void a_users_pass_runs_where_it_says(void **state) {
    Scratch *scratch = *state;
    Error error;
    Session *session = open_with(
        graph, arena_format(&scratch->arena, "pass mine before gelu-fusion\n%s", softsign), &error);
    assert_ok(session, &error);
    assert_ops(session, "SoftSign");
    assert_int_equal(pipeline_find(session->pipeline, "mine", &error) + 1,
                     pipeline_find(session->pipeline, "gelu-fusion", &error));
    assert_same_values(session);
    session_free(session);
}

static void shared_nodes_block_unless_the_rule_keeps_them(void **state) {
    Scratch *scratch = *state;
    Error error;
    const char *shared = arena_format(&scratch->arena, "%sprobe = Result(abs)\n", graph);
    Session *session = open_with(shared, softsign, &error);
    assert_ops(session, "Abs Add Divide");
    session_free(session);
    session = open_with(shared,
                        scratch_replace(scratch, softsign, "  rewrite", "  keep shared\n  rewrite"),
                        &error);
    assert_ops(session, "Abs SoftSign");
    session_free(session);
}

static void naming_the_last_node_rules_leftovers_out(void **state) {
    Scratch *scratch = *state;
    static const char three[] = "x = Parameter() : f32[3]\n"
                                "y = Result(Add(Add(Abs(x), Exp(x)), Sin(x)))\n";
    static const char *const cases[][2] = {
        {"Add(Abs(x), Sin(x))", "Exp Cos Add"},
        {"all:Add(Abs(x), Sin(x))", "Abs Exp Add Sin Add"},
        {"all:(Add(Abs(x), Sin(x)) | Tan(x))", "Abs Exp Add Sin Add"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        Session *session = open_with(
            three, arena_format(&scratch->arena, "rule r\nmatch %s\nrewrite Cos(x)\n", cases[i][0]),
            &error);
        assert_ok(session, &error);
        assert_ops(session, cases[i][1]);
        session_free(session);
    }
}

static void a_mistake_gets_line_column_and_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"rule a\n  match Relu(x)\n  rewrite x\n",
         "rules:2:9: there is no op 'Relu'; did you mean 'ReLU'?"},
        {"rule a\n  match Abs(x\n  rewrite x\n", "rules:3:3: expected ',' or ')', found 'rewrite'"},
        {"rule a\n  match Abs(x, y)\n  rewrite x\n", "rules:2:9: Abs takes the inputs"},
        {"rule a\n  match Abs(data)\n  rewrite Exp(dta)\n",
         "rules:3:15: there is no name in the pattern 'dta'; did you mean 'data'?"},
        {"rule a\n  match Abs(x)\n  where keep_dims(x)\n  rewrite x\n",
         "rules:3:9: there is no guard 'keep_dims'; did you mean 'keeps_dims'?"},
        {"rule a\n  match Abs(x)\n  where same_axes(x)\n  rewrite x\n",
         "rules:3:9: same_axes takes (first second)"},
        {"rule a\n  match Clamp(x, low=0)\n  rewrite x\n",
         "rules:2:22: Clamp has no attribute 'low'"},
        {"rule a\n  match x\n  rewrite x\n", "rules:2:9: a pattern must be an op"},
        {"rule a\n  match Abs(x)\n",
         "expected 'where', 'keep shared', 'quiet' or 'rewrite' in rule a"},
        {"let f(x) = f(x)\nrule a\n  match f(x)\n  rewrite x\n", "rules:1:12: there is no op 'f'"},
        {"pass p after glu-fusion\nrule a\n  match Abs(x)\n  rewrite x\n",
         "rules:1:1: there is no pass 'glu-fusion'; did you mean 'gelu-fusion'?"},
        {"pass dead-code\nrule a\n  match Abs(x)\n  rewrite x\n", "written in C"},
        {"# nothing\n", "expected a rule"},
        {"rule again\n  match Abs(x)\n  rewrite Abs(Abs(x))\n",
         "rules (rule again) at node abs: it would loop for ever"},
        {"rule flat\n  match Abs(x)\n  rewrite ReduceMax(x, [0], keep_dims=true)\n",
         "rules (rule flat) at node abs: the result would change from f32[n,3] to f32[1,3]"},
        {"rule cast\n  match Abs(x)\n  rewrite Convert(x, destination_type=i32)\n",
         "would change from f32[n,3] to i32[n,3]"},
        {"rule self\n  match a:Abs(x)\n  rewrite Exp(a)\n", "uses the very result"},
        {"rule a\n  match TopK(x, _):1\n  rewrite x\n", "must end in a node's first output"},
        {"rule a\n  match Abs(x)\n  rewrite like(1, x)\n", "like takes a tensor first"},
        {"rule odd\n  match Abs(x)\n  rewrite dilate(x, x, x)\n",
         "dilate takes (to_batch:SpaceToBatch"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        assert_null(open_with(graph, cases[i][0], &error));
        assert_contains(error.message, cases[i][1]);
    }
}

static void every_printed_pass_loads_again(void **state) {
    Scratch *scratch = *state;
    const char *plain = support_command(&scratch->arena, "trace examples/tour.gst").output;
    Text files = {0};
    for (const Pass *const *pass = builtin_passes; *pass; pass++) {
        if (!(*pass)->rules)
            continue;
        Outcome printed = support_command(&scratch->arena, "passes %s", (*pass)->name);
        text_format(&files, " --rules %s", scratch_write(scratch, (*pass)->name, printed.output));
    }
    Outcome loaded =
        support_command(&scratch->arena, "trace examples/tour.gst%s", text_string(&files));
    assert_string_equal(loaded.messages, "");
    assert_string_equal(loaded.output, plain);
    text_free(&files);
}

static void an_edited_pass_replaces_the_built_in_one(void **state) {
    Scratch *scratch = *state;
    const char *printed = support_command(&scratch->arena, "passes gelu-fusion").output;
    const char *path = scratch_write(
        scratch, "gelu.rules", scratch_replace(scratch, printed, "x, 1.41421356", "x, Scalar"));
    assert_int_equal(support_command(&scratch->arena,
                                     "why examples/tour.gst --require gelu-fusion=2 --rules %s",
                                     path)
                         .status,
                     0);
}

static void a_broken_ordering_gives_its_reason(void **state) {
    (void)state;
    Error error;
    Setup setup = {.passes = builtin_passes, .move = "softmax-fusion:after:attention-fusion"};
    assert_null(setup_create_pipeline(&setup, &error));
    assert_string_equal(
        error.message,
        "attention-fusion must run after softmax-fusion: its rules need a SoftMax node");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_users_pass_runs_where_it_says),
        scratch_test(shared_nodes_block_unless_the_rule_keeps_them),
        scratch_test(naming_the_last_node_rules_leftovers_out),
        cmocka_unit_test(a_mistake_gets_line_column_and_cause),
        scratch_test(every_printed_pass_loads_again),
        scratch_test(an_edited_pass_replaces_the_built_in_one),
        cmocka_unit_test(a_broken_ordering_gives_its_reason),
    };
    return cmocka_run_group_tests_name("rules", tests, NULL, NULL);
}
