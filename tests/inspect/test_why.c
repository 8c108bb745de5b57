/* `graphstep why`, as users call it. */
#include <jansson.h>

#include "tests/support/scratch.h"

#define INPUTS "x = Parameter() : f32[n,4]\nz = Parameter() : f32[n,4]\n"
#define GELU(at, input, root, one)                                                                 \
    at "/div = Divide(" input ", " root ")\n" at "/erf = Erf(" at "/div)\n" at "/add = Add(" at    \
       "/erf, " one ")\n" at " = Multiply(Multiply(" input ", " at "/add), 0.5)\n"

static Outcome ask(Scratch *scratch, const char *graph, const char *arguments) {
    const char *path = scratch_write(scratch, "model.gst", graph);
    return support_command(&scratch->arena, "why %s %s", path, arguments);
}

static const char *answer(Scratch *scratch, const char *graph, const char *arguments) {
    Outcome outcome = ask(scratch, graph, arguments);
    assert_string_equal(outcome.messages, "");
    assert_int_equal(outcome.status, 0);
    return outcome.output;
}

static const char three_gelus[] = INPUTS GELU("a", "x", "1.4142135", "1") GELU("b", "a", "1.5", "1")
    GELU("c", "b", "1.5", "1") "y = Result(c)\n";

static void a_miss_names_culprit_cause_count_and_cure(void **state) {
    assert_string_equal(
        answer(*state, three_gelus, ""),
        "gelu-fusion missed at b: 4 of 5 nodes match rule erf\n"
        "  Multiply(x, 0.5, Add(Erf(Divide(x, 1.41421)), 1))\n"
        "                                     ^^^^^^^\n"
        "  b/div divides by 1.5; the rule needs 1.41421. The same holds at 1 more site: c. It fired at 1\n"
        "  other site.\n"
        "  To make it fire: correct the constant b/div/1 in the source model.\n\n"
        "gelu-fusion: 1 of 3 fused\n");
}

static void json_has_the_documented_fields(void **state) {
    json_t *json = json_loads(answer(*state, three_gelus, "--json"), 0, NULL);
    const char *pass, *kind, *node, *expected, *found, *site;
    int matched, of, fired;
    assert_int_equal(json_unpack(json, "{s[{ss ss ss ss ss si si s[s]}] s{si}}", "misses", "pass",
                                 &pass, "kind", &kind, "node", &node, "expected", &expected,
                                 "found", &found, "matched", &matched, "of", &of, "sites", &site,
                                 "fired", "gelu-fusion", &fired),
                     0);
    const char *all = arena_format(&((Scratch *)*state)->arena, "%s %s %s %s %s %s %d %d %d", pass,
                                   kind, node, expected, found, site, matched, of, fired);
    assert_string_equal(all, "gelu-fusion constant b/div 1.41421 1.5 b 4 5 1");
    json_decref(json);
}

static void counts_tell_the_three_cases_apart(void **state) {
    const char *two =
        INPUTS GELU("a", "x", "1.4142135", "1") GELU("b", "a", "1.4142135", "1") "y = Result(b)\n";
    assert_string_equal(answer(*state, two, "gelu-fusion"), "gelu-fusion: all 2 fused\n");
    assert_string_equal(answer(*state, two, "pad-fusion"),
                        "pad-fusion: nothing like it in this model\n");
    Outcome unknown = ask(*state, two, "glu-fusion");
    assert_int_equal(unknown.status, 1);
    assert_contains(unknown.messages, "there is no pass 'glu-fusion'; did you mean 'gelu-fusion'?");
    assert_contains(answer(*state, two, "--at b/erf"),
                    "b/erf was fused by gelu-fusion, rule erf, into b.");
    assert_string_equal(answer(*state, three_gelus, "pad-fusion --at b/erf"),
                        "b/erf is no part of a miss of pad-fusion.\n");
    assert_contains(ask(*state, two, "--at b/erff").messages, "did you mean 'b/erf'?");
}

static void require_is_a_check_for_ci(void **state) {
    assert_int_equal(
        ask(*state, three_gelus, "--require gelu-fusion=1 --require pad-fusion=0").status, 0);
    Outcome failed = ask(*state, three_gelus, "--require gelu-fusion=3");
    assert_int_equal(failed.status, 1);
    assert_contains(failed.messages, "gelu-fusion fired 1 time, and is required to fire 3");
    assert_int_equal(ask(*state, three_gelus, "--require gelu-fusion").status, 2);
}

static void two_defects_are_explained_on_request(void **state) {
    const char *graph = INPUTS GELU("a", "x", "1.5", "2") "y = Result(a)\n";
    assert_contains(answer(*state, graph, ""), "No fusion fired");
    const char *pointed = answer(*state, graph, "--at a/erf");
    assert_contains(pointed, "a/div divides by 1.5");
    assert_contains(pointed, "a/add adds 2");
    assert_contains(answer(*state, graph, "gelu-fusion"), "3 of 5 nodes match");
}

static void chance_likenesses_are_not_listed_unasked(void **state) {
    const char *graph = INPUTS
        "gate = Multiply(x, Sigmoid(z))\n"
        "hard = Multiply(gate, Divide(Clamp(Add(z, 3), min=0, max=6), 6))\n"
        "rms = Divide(hard, Sqrt(Add(ReduceMean(Power(hard, 2), [1], keep_dims=true), 1e-6)))\n"
        "w = Const(random=1) : f32[4,4]\n"
        "mlp = Multiply(ReLU(MatMul(ReLU(MatMul(rms, w)), w)), 3)\n"
        "y = Result(Divide(mlp, ReduceSum(mlp, [1], keep_dims=true)))\n";
    assert_string_equal(answer(*state, graph, ""),
                        "hsigmoid-fusion: 1 of 1 fused\nNo fusion was missed.\n");
    assert_contains(answer(*state, graph, "swish-fusion"), "swish-fusion came near at gate");
}

static void a_likeness_hides_no_miss_and_adds_nothing_to_a_fusion(void **state) {
    assert_contains(answer(*state,
                           INPUTS "half = Multiply(x, 0.5)\ngate = Sigmoid(half)\n"
                                  "y = Result(Multiply(half, gate))\nprobe = Result(gate)\n",
                           ""),
                    "gate is also the model output probe");
    assert_string_equal(
        answer(*state,
               INPUTS "w = Const(random=1) : f32[4,4]\nc = Const(random=2) : f32[4]\n"
                      "bn = BatchNormInference(MatMul(x, w), c, c, c, Abs(c), epsilon=1e-5)\n"
                      "y = Result(bn)\n",
               "conv-scale-fusion --at bn"),
        "bn was fused by conv-scale-fusion, rule scale, into bn.\n");
}

static void a_run_time_operand_leads_to_its_input(void **state) {
    const char *graph =
        INPUTS "rows = Convert(Gather(ShapeOf(z), 0, 0), destination_type=f32)\n" GELU(
            "a", "x", "rows", "1") "y = Result(a)\n";
    assert_contains(answer(*state, graph, ""), "depends on the shape of the model input z");
    assert_contains(answer(*state, graph, ""), "--input 'z[...]'");
}

static void a_switched_off_pass_says_so(void **state) {
    const char *said = answer(*state, three_gelus, "--disable gelu-fusion --json");
    assert_contains(said, "\"kind\": \"disabled\"");
    assert_contains(said, "The pattern is whole, and gelu-fusion is switched off.");
}

static void the_history_names_the_pass_that_broke_or_completed_a_pattern(void **state) {
    Scratch *scratch = *state;
    const char *graph = INPUTS "first = Multiply(x, 3)\nsecond = Multiply(first, 5)\n"
                               "out = Exp(Tanh(second))\ny = Result(out)\n";
    const char *late = scratch_write(
        scratch, "late.rules",
        "pass late after linear-merge\nrule r\n  match Exp(Tanh(Multiply(a:Multiply(x, 3), 5)))\n"
        "  rewrite Exp(Tanh(Multiply(x, 15)))\n");
    const char *said = answer(scratch, graph, arena_format(&scratch->arena, "--rules %s", late));
    assert_contains(said, "The pattern was whole until linear-merge changed first.");
    assert_contains(said, "--move late:before:linear-merge");
    said =
        answer(scratch, graph,
               arena_format(&scratch->arena, "--rules %s --move late:before:linear-merge", late));
    assert_contains(said, "late: 1 of 1 fused");

    const char *early = scratch_write(
        scratch, "early.rules",
        "pass early before swish-fusion\nrule r\n  match Abs(Swish(x))\n  rewrite Mish(x)\n");
    said = answer(scratch, INPUTS "y = Result(Abs(Multiply(x, Sigmoid(x))))\n",
                  arena_format(&scratch->arena, "--rules %s --json", early));
    assert_contains(said, "\"kind\": \"order\"");
    assert_contains(said, "became whole only through swish-fusion, which runs later");
}

static void a_guard_without_words_is_named(void **state) {
    Scratch *scratch = *state;
    const char *rules = scratch_write(
        scratch, "odd.rules", "rule r\n  match Abs(x)\n  where composes_exactly(x)\n  rewrite x\n");
    assert_contains(answer(scratch, INPUTS "a = Abs(x)\ny = Result(a)\n",
                           arena_format(&scratch->arena, "--rules %s", rules)),
                    "a has another form; the rule needs composes_exactly to hold.");
}

static void trying_tells_a_strict_rule_from_another_function(void **state) {
    assert_contains(answer(*state, three_gelus, "--try"), "this is another function");
    assert_contains(answer(*state, INPUTS GELU("a", "x", "1.4142", "1") "y = Result(a)\n", "--try"),
                    "the rule is stricter");
    assert_contains(
        answer(*state,
               INPUTS GELU("a", "x", "1.4142135", "1") "y = Result(a)\nprobe = Result(a/erf)\n",
               "--try"),
        "keep 2 of the 5 nodes for the other reader");
    assert_contains(answer(*state,
                           INPUTS "gain = Parameter() : f32[4]\nw = Const(random=1) : f32[4,4]\n"
                                  "y = Result(Multiply(MatMul(x, w), gain))\n",
                           "--try"),
                    "would be computed at every inference");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_miss_names_culprit_cause_count_and_cure),
        scratch_test(json_has_the_documented_fields),
        scratch_test(counts_tell_the_three_cases_apart),
        scratch_test(require_is_a_check_for_ci),
        scratch_test(two_defects_are_explained_on_request),
        scratch_test(chance_likenesses_are_not_listed_unasked),
        scratch_test(a_likeness_hides_no_miss_and_adds_nothing_to_a_fusion),
        scratch_test(a_run_time_operand_leads_to_its_input),
        scratch_test(a_switched_off_pass_says_so),
        scratch_test(the_history_names_the_pass_that_broke_or_completed_a_pattern),
        scratch_test(a_guard_without_words_is_named),
        scratch_test(trying_tells_a_strict_rule_from_another_function),
    };
    return cmocka_run_group_tests_name("why", tests, NULL, NULL);
}
