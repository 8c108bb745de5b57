#include "passes/pipeline.h"
#include "src/inspect/why.h"
#include "tests/support/misses.h"
#include "tests/support/sites.h"
#include "tests/support/values.h"

static const char *fired_rule(const Session *session, const char *pass) {
    Error error;
    int index = pipeline_find(session->pipeline, pass, &error);
    assert_ok(index >= 0, &error);
    const Stage *stage = &session->pipeline->stages.items[index];
    assert_int_equal(stage_rewrite_count(stage), 1);
    return history_rewrite(session->model, stage->last_step)->rule;
}

static void each_rule_fuses_its_site_and_keeps_the_values(void **state) {
    (void)state;
    for (const Site *site = fusion_sites; site->pass; site++) {
        Arena arena = {0};
        Session *session = support_run(site_graph(&arena, site->lines), NULL);
        assert_ops(session, site->fused);
        assert_string_equal(fired_rule(session, site->pass), site->rule);
        assert_string_equal(node_producer(session->model->graph->last, 0)->name, "out");
        assert_same_values(session);
        session_free(session);
        arena_free(&arena);
    }
}

typedef struct Spelling {
    const char *lines, *ops;
} Spelling;

static void check_spellings(const Spelling *spellings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Arena arena = {0};
        Session *session = support_run(site_graph(&arena, spellings[i].lines), NULL);
        assert_ops(session, spellings[i].ops);
        assert_same_values(session);
        session_free(session);
        arena_free(&arena);
    }
}

static void order_grouping_and_leftovers_are_the_engines_business(void **state) {
    (void)state;
    static const Spelling spellings[] = {
        {"out = Multiply(Multiply(Add(1, Erf(Multiply(0.707107, x))), 0.5), x)\n", "Gelu"},
        {"out = Divide(Multiply(x, Add(Erf(Divide(x, 1.41421)), 1)), 2)\n", "Gelu"},
        {"out = Multiply(Multiply(k, x), Sigmoid(x))\n", "Swish Multiply"},
        {"out = Multiply(Divide(x, Exp(k)), Sigmoid(x))\n", "Exp Swish Divide"},
        {"z = Multiply(x, k)\nout = Multiply(z, Sigmoid(z))\n", "Multiply Swish"},
        {"out = Multiply(x, Divide(1, Power(Add(ReduceSum(Power(x, 2), [-1], keep_dims=true), 0.1), 0.5)))\n",
         "NormalizeL2"},
        {"out = Multiply(Minimum(ReLU(Add(3, x)), 6), Multiply(x, 0.166667))\n", "HSwish"},
        {"g = Sigmoid(x)\nout = Reshape(Multiply(x, g), Reverse(ShapeOf(g), [0], mode=\"index\"))\n",
         "Swish Reshape"},
    };
    check_spellings(spellings, COUNT_OF(spellings));
}

static void reductions_merge_in_every_order(void **state) {
    (void)state;
    static const Spelling spellings[] = {
        {"out = ReduceMax(ReduceMax(x, [2]), [-1])\n", "ReduceMax"},
        {"out = ReduceMean(ReduceMean(ReduceMean(x, [0]), [2]), [1])\n", "ReduceMean"},
        {"out = ReduceL2(ReduceL2(x, [1, 3]), [0])\n", "ReduceL2"},
        {"out = ReduceMean(ReduceMean(x, [2], keep_dims=true), [-2], keep_dims=true)\n",
         "ReduceMean"},
        {"out = ReduceMax(ReduceSum(x, [2]), [1])\n", "ReduceSum ReduceMax"},
    };
    check_spellings(spellings, COUNT_OF(spellings));
}

static void scales_move_into_every_kind_of_weights(void **state) {
    (void)state;
#define LAYER(op, weights, scale)                                                                  \
    "w = Const(random=1) : f32" weights "\ns = Const(random=2) : f32" scale "\n"                   \
    "out = Multiply(" op ", s)\n"
    static const Spelling spellings[] = {
        {LAYER("GroupConvolution(x, w, " WINDOW ")", "[2,3,2,1,1]", "[6,1,1]"), "GroupConvolution"},
        {LAYER("ConvolutionBackpropData(x, w, " WINDOW ")", "[4,4,2,2]", "[1,4,1,1]"),
         "ConvolutionBackpropData"},
        {LAYER("GroupConvolutionBackpropData(x, w, " WINDOW ")", "[2,2,3,2,2]", "[1,6,1,1]"),
         "GroupConvolutionBackpropData"},
        {LAYER("MatMul(x, w)", "[6,6]", "[6]"), "MatMul"},
        {LAYER("MatMul(x, w, transpose_b=true)", "[6,6]", "[6]"), "MatMul"},
        {LAYER("Convolution(x, w, " WINDOW ")", "[1,4,1,1]", "[1,5,1,1]"), "Convolution Multiply"},
    };
    check_spellings(spellings, COUNT_OF(spellings));
}

static void clean_up_keeps_what_is_not_idle(void **state) {
    (void)state;
#define TO(type, x) "Convert(" x ", destination_type=" type ")"
    static const Spelling spellings[] = {
        {"out = Abs(Multiply(Add(Identity(x), 0), 1))\n", "Abs"},
        {"one = Const(1) : f32[1,1,1,1,1]\nout = Multiply(x, one)\n", "Multiply"},
        {"out = Subtract(0, x)\n", "Subtract"},
        {"out = Abs(" TO("f32", TO("f64", "x")) ")\n", "Abs"},
        {"out = " TO("f32", TO("f16", "x")) "\n", "Convert Convert"},
        {"out = " TO("f32", TO("i32", "x")) "\n", "Convert Convert"},
        {"out = Slice(x, [-1], [-99], [-1], [3])\n", "Slice"},
        {"out = Abs(Reshape(Reshape(x, [8, 36]), [2, 4, 6, 6]))\n", "Abs"},
        {"out = Reshape(Reshape(x, [0, 8, 18], special_zero=true), [-1, 0], special_zero=true)\n",
         "Reshape"},
        {"out = Subtract(Add(x, k), Add(k, x))\n", "Add Subtract"},
        {"out = Add(Subtract(x, k), Subtract(k, x))\n", "Subtract Subtract Add"},
        {"out = Multiply(Multiply(x, 3), 0.25)\n", "Multiply"},
        {"out = Add(Add(x, 8388608), -8388608)\n", "Add Add"},
        {"out = MatMul(x, Transpose(k, [0, 1, 3, 2]))\n", "MatMul"},
        {"out = MatMul(x, Transpose(k, [0, 1, 2, 3]))\n", "MatMul"},
    };
    check_spellings(spellings, COUNT_OF(spellings));
}

typedef struct Refusal {
    const char *pass, *kind, *culprit, *words, *lines;
} Refusal;

#define L2(sum, eps) "sum = " sum "\nmax = Maximum(sum, " eps ")\nout = Divide(x, Sqrt(max))\n"
#define ATTENTION(keys, mask, axis)                                                                \
    "scores = MatMul(x, " keys ")\nmask = Const(random=1) : f32" mask "\n"                         \
    "p = SoftMax(Add(scores, mask), axis=" axis ")\nout = MatMul(p, v)\n"
#define PADDED(pad, window)                                                                        \
    "w = Const(random=1) : f32[3,4,3,3]\npad = " pad "\nout = Convolution(pad, w, " window ")\n"

static const Refusal refusals[] = {
    {"l2norm-fusion", "attribute", "sum", "keep_dims=false",
     L2("ReduceSum(Multiply(x, x), [0])", "0.1")},
    {"l2norm-fusion", "constant", "max", "from 0 to",
     L2("ReduceSum(Multiply(x, x), [3], keep_dims=true)", "-1")},
    {"l2norm-fusion", "constant", "max", "values differ",
     L2("ReduceSum(Multiply(x, x), [2], keep_dims=true)", "[1,2,3,4,5,6]")},
    {"l2norm-fusion", "attribute", "max", "enlarges",
     "e = Const(0.1) : f32[1,1,1,1,1]\n" L2("ReduceSum(Multiply(x, x), [3], keep_dims=true)", "e")},
    {"l2norm-fusion", "attribute", "sum", "no axes",
     L2("ReduceSum(Multiply(x, x), [], keep_dims=true)", "0.1")},
    {"mvn-fusion", "attribute", "var", "axes [3], as mean has",
     "mean = ReduceMean(x, [3], keep_dims=true)\nc = Subtract(x, mean)\n"
     "var = ReduceMean(Power(c, 2), [2], keep_dims=true)\nout = Divide(c, Sqrt(Add(var, 0.1)))\n"},
    {"softmax-fusion", "attribute", "sum", "a single axis",
     "e = Exp(x)\nsum = ReduceSum(e, [2, 3], keep_dims=true)\nout = Divide(e, sum)\n"},
    {"attention-fusion", "attribute", "p", "the last axis", ATTENTION("k", "[6,6]", "2")},
    {"attention-fusion", "attribute", "scores", "the same leading axes",
     ATTENTION("ReduceMax(k, [1], keep_dims=true)", "[6,6]", "3")},
    {"leaky-relu-fusion", "constant", "leak", "from 0 to 1",
     "leak = Multiply(x, 1.5)\nout = Maximum(x, leak)\n"},
    {"pad-fusion", "attribute", "pad", "no negative",
     PADDED("Pad(x, [0,0,-1,0], [0,0,1,1], pad_mode=\"constant\")", WINDOW)},
    {"pad-fusion", "attribute", "pad", "pad_mode=\"edge\"",
     PADDED("Pad(x, [0,0,1,1], [0,0,1,1], pad_mode=\"edge\")", WINDOW)},
    {"pad-fusion", "attribute", "out", "auto_pad=same_upper",
     PADDED("Pad(x, [0,0,1,1], [0,0,1,1], pad_mode=\"constant\")",
            WINDOW ", auto_pad=\"same_upper\"")},
    {"conv-scale-fusion", "attribute", "out", "one for each output channel",
     "w = Const(random=1) : f32[6,4,1,1]\nout = Multiply(Convolution(x, w, " WINDOW
     "), [1,2,3,4,5,6])\n"},
    {"reduce-merge", "attribute", "out", "keep_dims=true, as first has",
     "first = ReduceMax(x, [1], keep_dims=true)\nout = ReduceMax(first, [2])\n"},
    {"reduce-merge", "attribute", "first", "each step rounds",
     "first = ReduceMean(Convert(x, destination_type=i32), [1])\nout = ReduceMean(first, [2])\n"},
};

static void each_guard_refuses_and_says_why(void **state) {
    (void)state;
    for (const Refusal *refusal = refusals; refusal < refusals + COUNT_OF(refusals); refusal++) {
        Arena arena = {0};
        Error error;
        WhyReport report;
        Session *session = support_run(site_graph(&arena, refusal->lines), NULL);
        assert_int_equal(support_count_rewrites(session, refusal->pass), 0);
        assert_ok(why_explain(session, (WhyQuery){0}, NULL, &report, &error), &error);
        assert_ok(report.entries.count, &(Error){"no miss is listed"});
        const Miss *miss = &report.entries.items[0].miss;
        assert_contains(miss->defects[0].message, refusal->words);
        assert_string_equal(session->pipeline->stages.items[miss->pass].pass->name, refusal->pass);
        assert_string_equal(miss_kind_name(miss->defects[0].kind), refusal->kind);
        assert_string_equal(node_source_name(miss->defects[0].culprit), refusal->culprit);
        why_free(&report);
        session_free(session);
        arena_free(&arena);
    }
}

static void every_pass_explains_itself_and_fires_on_its_example(void **state) {
    (void)state;
    for (const Pass *const *row = builtin_passes; *row; row++) {
        const Pass *pass = *row;
        assert_true(pass->summary && pass->formula && pass->condition && pass->benefit &&
                    pass->example);
        Session *session = support_run(pass->example, NULL);
        Session *alone = support_run(pass->example, pass->name);
        if (!support_count_rewrites(session, pass->name) &&
            !support_count_rewrites(alone, pass->name))
            fail_msg("%s does not fire on its example", pass->name);
        for (const Ordering *ordering = pass->orderings; ordering && ordering->reason; ordering++) {
            Error error;
            const char *other = ordering->before ? ordering->before : ordering->after;
            assert_ok(pipeline_find(session->pipeline, other, &error) >= 0, &error);
        }
        session_free(session);
        session_free(alone);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_fuses_its_site_and_keeps_the_values),
        cmocka_unit_test(order_grouping_and_leftovers_are_the_engines_business),
        cmocka_unit_test(reductions_merge_in_every_order),
        cmocka_unit_test(scales_move_into_every_kind_of_weights),
        cmocka_unit_test(clean_up_keeps_what_is_not_idle),
        cmocka_unit_test(each_guard_refuses_and_says_why),
        cmocka_unit_test(every_pass_explains_itself_and_fires_on_its_example),
    };
    return cmocka_run_group_tests_name("fusions", tests, NULL, NULL);
}
