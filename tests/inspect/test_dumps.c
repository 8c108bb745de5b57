#include <unistd.h>

#include "src/base/random.h"
#include "src/graph/check.h"
#include "src/inspect/diff.h"
#include "tests/formats/graphs.h"
#include "tests/support/scratch.h"

static const char gates[] = "x = Parameter() : f32[n,4]\n"
                            "z = Parameter() : f32[4]\n"
                            "two = Const(2) : f32[]\n"
                            "a = Multiply(x, Sigmoid(Multiply(x, two)))\n"
                            "middle = Add(a, z)\n"
                            "turn = Abs(middle)\n"
                            "b = Multiply(turn, Sigmoid(Multiply(turn, two)))\n"
                            "y = Result(b)\n";

static const char fused[] = "x = Parameter() : f32[n,4]\n"
                            "z = Parameter() : f32[4]\n"
                            "beta = Const(2) : f32[]\n"
                            "a = Swish(x, beta)\n"
                            "middle = Add(a, z)\n"
                            "turn = Abs(middle)\n"
                            "b = Swish(turn, beta)\n"
                            "y = Result(b)\n";

static void dump(Scratch *scratch, const char *name, const char *graph) {
    scratch_export(scratch, scratch_graph(scratch, graph), name, (WriteOptions){0});
}

static Session *open_dumps(Scratch *scratch) {
    LIST_PUSH(&scratch->sessions, support_open(scratch->folder));
    return LIST_LAST(&scratch->sessions);
}

static const Stage *stage_named(const Session *session, const char *name) {
    Error error;
    int index = pipeline_find(session->pipeline, name, &error);
    assert_ok(index >= 0, &error);
    return &session->pipeline->stages.items[index];
}

static void assert_leads_to(Scratch *scratch, Session *session, const char *pass,
                            const char *graph) {
    Diff diff;
    Error error;
    history_seek(session->model, stage_named(session, pass)->last_step);
    assert_ok(model_check(session->model, &error), &error);
    assert_ok(diff_models(session->model, scratch_graph(scratch, graph), NULL, &diff, &error),
              &error);
    Text report = {0};
    diff_print(&report, &diff);
    assert_contains(text_string(&report), "no differences");
    text_free(&report);
    diff_free(&diff);
}

static void passes_come_in_order_with_a_rewrite_for_each_site(void **state) {
    dump(*state, "Model9_998_ov::pass::Validate.xml", gates);
    dump(*state, "Model9_999_ov::pass::Validate.xml", gates);
    dump(*state, "Model10_1000_ov::pass::SwishFusion.xml", fused);
    dump(*state, "Model10_1001_Serialize.xml", fused);
    Session *session = open_dumps(*state);
    assert_ops(session, "Swish Add Abs Swish");
    assert_ptr_equal(stage_named(session, "Validate.999") + 1, stage_named(session, "SwishFusion"));
    assert_int_equal(stage_rewrite_count(stage_named(session, "SwishFusion")), 2);
    assert_int_equal(history_last_step(session->model), 2);
    assert_string_equal(history_rewrite(session->model, 1)->rule, "makes Swish");
    assert_leads_to(*state, session, "Validate.998", gates);
    assert_leads_to(*state, session, "Serialize", fused);
}

/* As dumps, the graphs must give a history that passes through them all. */
static void check_history(Scratch *scratch, const char *const *graphs, size_t count) {
    for (size_t i = 0; i < count; i++)
        dump(scratch, arena_format(&scratch->arena, "Model0_%zu_Pass%zu.xml", i, i), graphs[i]);
    Session *session = open_dumps(scratch);
    for (size_t i = count; i-- > 0;)
        assert_leads_to(scratch, session, arena_format(&scratch->arena, "Pass%zu", i), graphs[i]);
}

static void check_edits(Scratch *scratch, const char *graph, const char *const edits[][2],
                        size_t count) {
    const char **graphs = ARENA_NEW(&scratch->arena, const char *, count + 1);
    graphs[0] = graph;
    for (size_t i = 0; i < count; i++)
        graphs[i + 1] = scratch_replace(scratch, graphs[i], edits[i][0], edits[i][1]);
    check_history(scratch, graphs, count + 1);
}

static void history_passes_through_every_dump(void **state) {
    static const char *const edits[][2] = {
        {"Const(2)", "Const(3)"},
        {"middle = Add(a, z)\nturn = Abs(middle)\nb = Swish(turn",
         "turn = Abs(a)\nmiddle = Add(turn, z)\nb = Swish(middle"},
        {"Abs(a)", "ir.Odd(a, mode=\"new\") : f32[?,4] version 3"},
        {"turn", "renamed"},
        {"f32", "f16"},
        {"x = Parameter() : f16[n,4]", "x = Parameter() : f16[7,4]"},
    };
    check_edits(*state, fused, edits, COUNT_OF(edits));
    assert_contains(scratch_print(*state, open_dumps(*state)->model),
                    "x = Parameter() : f16[7,4]\nz = Parameter() : f16[4]\n");
}

static void changes_reach_into_bodies(void **state) {
    static const char *const edits[][2] = {
        {"Multiply(a, 0.5)", "Negative(Abs(a))"},
        {"    iteration(i)\n", "    input(0, i)\n"},
        {"Add(pick", "Subtract(pick"},
    };
    check_edits(*state, loop_graph, edits, COUNT_OF(edits));
    Session *session = open_dumps(*state);
    assert_non_null(history_rewrite(session->model, 1)->root->graph->owner);
}

/* Few names, ops and constants, so that two such graphs pair in every crooked way. */
static const char *make_up_graph(Scratch *scratch, Random *random) {
    static const char *const ops[] = {"Add", "Subtract", "Maximum"};
    int count = 3 + random_below(random, 8), shift = random_below(random, 11);
    int stride = 1 + random_below(random, 3);
    Text text = {0};
    text_format(&text, "c = Const(%d) : f32[]\nn%d = Parameter() : f32[2]\n",
                random_below(random, 2), shift);
    for (int i = 1; i <= count; i++) {
        int other = (shift + random_below(random, i) * stride) % 11;
        text_format(&text, "n%d = %s(n%d, ", (shift + i * stride) % 11,
                    ops[random_below(random, 3)], (shift + (i - 1) * stride) % 11);
        text_format(&text, random_below(random, 3) ? "n%d)\n" : "c)\n", other);
    }
    text_format(&text, "y = Result(Multiply(n%d, c))\n", (shift + count * stride) % 11);
    return text_finish(&text, &scratch->arena);
}

static void any_graph_can_follow_any_other(void **state) {
    Scratch *scratch = *state;
    const char *graphs[150];
    Random random = {1};
    for (size_t i = 0; i < COUNT_OF(graphs); i++)
        graphs[i] = make_up_graph(scratch, &random);
    check_history(scratch, graphs, COUNT_OF(graphs));
}

static void dumps_of_bodies_are_left_out(void **state) {
    static const char body[] = "p = Parameter() : f32[4]\ny = Result(p)";
    dump(*state, "Model1_000_Early.xml", body);
    dump(*state, "Model0_001_First.xml", gates);
    dump(*state, "Model2_002_Inner.xml", fused);
    dump(*state, "Model0_003_Last.xml", gates);
    Session *session = open_dumps(*state);
    assert_int_equal(history_last_step(session->model), 0);
    assert_ptr_equal(stage_named(session, "First") + 1, stage_named(session, "Last"));
    assert_contains(session->model->notes.items[0], "2 dumps of bodies");
}

static void a_run_that_broke_off_opens(void **state) {
    dump(*state, "Model0_000_First.xml", gates);
    dump(*state, "Model0_001_Second.xml", fused);
    dump(*state, "Model0_002_Third.xml", gates);
    assert_int_equal(truncate(scratch_path(*state, "Model0_002_Third.xml"), 500), 0);
    scratch_write(*state, "Model1_003_Fourth.xml", "");
    Session *session = open_dumps(*state);
    assert_leads_to(*state, session, "Fourth", fused);
    assert_contains(session->model->notes.items[0], "2 of 4 dumps cannot be read");
    Scratch *scratch = *state;
    assert_contains(support_command(&scratch->arena, "why %s", scratch->folder).messages,
                    "2 of 4 dumps cannot be read");
}

static void why_names_the_pass_that_fused_and_looks_before_compression(void **state) {
    Scratch *scratch = *state;
    static const char site[] = "c/gate = Clamp(Add(b, 2), min=0, max=6)\n"
                               "c = Divide(Multiply(b, c/gate), 6)\ny = Result(c)";
    const char *last = scratch_replace(scratch, fused, "y = Result(b)", site);
    dump(scratch, "Model0_000_First.xml", scratch_replace(scratch, gates, "y = Result(b)", site));
    dump(scratch, "Model0_001_CommonFusions.xml", last);
    const char *compressed = scratch_replace(scratch, last, "gate), 6)",
                                             "gate), Convert(f16(6), destination_type=f32))");
    dump(scratch, "Model0_002_CompressFloatConstants.xml", compressed);
    const char *said = support_command(&scratch->arena, "why %s", scratch->folder).output;
    assert_contains(said, "swish-fusion: all 2 fused, the first by OpenVINO's CommonFusions\n");
    assert_contains(said, "adds 2; the rule needs 3.");
    assert_contains(support_command(&scratch->arena, "why %s --at a", scratch->folder).output,
                    "a was fused by OpenVINO's CommonFusions, which makes Swish.");
    Outcome required = support_command(
        &scratch->arena, "why %s pad-fusion --require swish-fusion=2", scratch->folder);
    assert_int_equal(required.status, 0);
    assert_contains(support_command(&scratch->arena, "why %s swish-fusion",
                                    scratch_path(scratch, "Model0_001_CommonFusions.xml"))
                        .output,
                    "What the converter fused is one node in this IR");
}

static void a_new_input_is_no_wrong_result(void **state) {
    Scratch *scratch = *state;
    dump(scratch, "Model0_000_First.xml", fused);
    dump(scratch, "Model0_001_Second.xml", scratch_replace(scratch, fused, "f32[n,4]", "f32[n,m]"));
    Outcome outcome = support_command(&scratch->arena, "verify %s", scratch->folder);
    assert_contains(outcome.output, "not checked: it replaces an input of the model");
    assert_null(strstr(outcome.output, "DIFFERENT"));
}

static void two_runs_in_one_folder_are_refused(void **state) {
    dump(*state, "Model0_000_First.xml", gates);
    dump(*state, "Model0_000_Other.xml", fused);
    assert_contains(scratch_refusal(*state, ""), "several runs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(passes_come_in_order_with_a_rewrite_for_each_site),
        scratch_test(history_passes_through_every_dump),
        scratch_test(changes_reach_into_bodies),
        scratch_test(any_graph_can_follow_any_other),
        scratch_test(dumps_of_bodies_are_left_out),
        scratch_test(a_run_that_broke_off_opens),
        scratch_test(why_names_the_pass_that_fused_and_looks_before_compression),
        scratch_test(a_new_input_is_no_wrong_result),
        scratch_test(two_runs_in_one_folder_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
