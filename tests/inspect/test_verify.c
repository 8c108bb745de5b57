/* verify names a planted fault, and only that; and raises no alarm over rounding. */
#include "passes/pipeline.h"
#include "src/inspect/contrast.h"
#include "tests/support/values.h"

typedef struct Fault {
    const char *graph; /* its node `site` is where the rule applies */
    const char *match, *rewrite;
    const char *values; /* on which it shows */
} Fault;

#define OWN "the model's inputs"

static const Fault faults[] = {
    {"x = Parameter() : f32[2,8]\n"
     "site = Multiply(x, Power(Maximum(ReduceSum(Multiply(x, x), [1], keep_dims=true), 1e-12), -0.5))\n",
     "Multiply(x, Power(Maximum(ReduceSum(Power(x, 2), axes:Const), eps:Scalar), -0.5))",
     "NormalizeL2(x, axes, eps=eps, eps_mode=\"add\")", "tiny values"},
    {"x = Parameter() : f32[3,3,3]\nsite = ReduceSum(ReduceSum(x, [0]), [1])\n",
     "ReduceSum(ReduceSum(x, a:Const), b:Const)", "ReduceSum(x, Concat(a, b, axis=0))", OWN},
    {"x = Parameter() : f32[1,1,4,4]\n"
     "site = MaxPool(Pad(Abs(x), [0,0,1,1], [0,0,1,1], 0), kernel=[3,3])\n",
     "MaxPool(Pad(x, Const, Const, 0))",
     "MaxPool(x, kernel=[3,3], pads_begin=[1,1], pads_end=[1,1])", "negative values"},
    {"x = Parameter() : f32[1,2,4,4]\nw = Const(random=1) : f32[3,2,1,1]\nb = Const(random=2) : f32[3,1,1]\n"
     "site = Add(Convolution(x, w), b)\n",
     "Add(Convolution(x, w:Const), Const)", "Convolution(x, w)", OWN},
    {"x = Parameter() : f32[8]\nsite = Clamp(x, min=-100, max=100)\n", "Clamp(x)", "x",
     "large values"},
    {"x = Parameter() : f32[64]\nsite = Gelu(x)\n", "Gelu(x, approximation_mode=\"ERF\")",
     "Gelu(x, approximation_mode=\"TANH\")", OWN},
    {"x = Parameter() : f32[8]\nsite = Abs(x)\n", "Abs(x)", "Exp(Log(x))", OWN},
    {"x = Parameter() : i32[8]\nsite = FloorMod(Negative(x), 5)\n", "FloorMod(x, k)", "Mod(x, k)",
     OWN},
};

/* Sound rewrites come before and after the planted one. */
static Session *open_with_rule(Arena *arena, const Fault *fault) {
    Setup setup = {
        .source =
            arena_format(arena,
                         "%sy = Result(Identity(site))\nf = Convert(site, destination_type=f32)\n"
                         "z = Result(Multiply(f, Sigmoid(f)))\n",
                         fault->graph),
        .rule_source = arena_format(
            arena, "pass planted before pad-fusion\nrule faulty\n  match %s\n  rewrite %s\n",
            fault->match, fault->rewrite),
        .passes = builtin_passes,
        .check = true};
    Error error;
    Session *session = session_open(&setup, NULL, &error);
    assert_ok(session, &error);
    return session;
}

static void test_planted_faults_are_named(void **state) {
    (void)state;
    for (const Fault *fault = faults; fault < faults + COUNT_OF(faults); fault++) {
        Arena arena = {0};
        Session *session = open_with_rule(&arena, fault);
        Verification verification;
        Error error;
        assert_ok(verify_session(session, &(VerifyOptions){0}, NULL, &verification, &error),
                  &error);
        if (verification.counts[JUDGED_DIFFERENT] != 1)
            fail_msg("%s: %zu differences", fault->rewrite, verification.counts[JUDGED_DIFFERENT]);
        size_t step = verification.first_failure;
        assert_string_equal(session_stage_at(session, step)->pass->name, "planted");
        assert_string_equal(node_source_name(history_rewrite(session->model, step)->root), "site");
        assert_string_equal(verification.verdicts[step].values, fault->values);
        assert_true(verification.counts[JUDGED_SAME] >= 2);
        assert_false(verification_holds(&verification));
        assert_int_equal(session->model->history.step, verification.last_step);
        verification_free(&verification);
        session_free(session);
        arena_free(&arena);
    }
}

static void test_a_fault_in_a_body_is_named(void **state) {
    (void)state;
    static const char graph[] =
        "x = Parameter() : f32[2,4]\n"
        "site = TensorIterator(x)\n"
        "body {\n a = Parameter()\n bounded = Clamp(Tan(a), min=-100, max=100)\n"
        " r = Result(bounded)\n input(0, a, axis=1)\n output(0, r, axis=1)\n}\n";
    Arena arena = {0};
    Session *session = open_with_rule(&arena, &(Fault){graph, "Clamp(x)", "x"});
    Verification verification;
    Error error;
    assert_ok(verify_session(session, &(VerifyOptions){0}, NULL, &verification, &error), &error);
    assert_int_equal(verification.counts[JUDGED_DIFFERENT], 1);
    assert_string_equal(history_rewrite(session->model, verification.first_failure)->root->name,
                        "bounded");
    assert_true(outputs_agree(&verification.outputs));
    verification_free(&verification);
    session_free(session);
    arena_free(&arena);
}

static void test_one_step_is_measured_on_every_probe(void **state) {
    (void)state;
    Arena arena = {0};
    Session *session = open_with_rule(
        &arena, &(Fault){"x = Parameter() : f32[64]\nsite = Tanh(x)\n", "Tanh(x)", "Sign(x)"});
    size_t step = 1;
    while (!string_equal(session_stage_at(session, step)->pass->name, "planted"))
        step++;
    Verdict verdict;
    Error error;
    assert_ok(verify_step(session->model, step, NULL, &arena, &verdict, &error), &error);
    assert_int_equal(verdict.judgement, JUDGED_DIFFERENT);
    assert_float_equal(verdict.deviation.absolute, 1, 1e-5);
    assert_int_equal(verdict.probe_count, 7);
    session_free(session);
    arena_free(&arena);
}

static void test_sound_rewrites_raise_no_alarm(void **state) {
    (void)state;
    static const char *const graphs[] = {
        /* The removed nodes overflow on large values. */
        "x = Parameter() : f32[64,2]\ne = Exp(x)\ny = Result(Divide(e, ReduceSum(e, [1], keep_dims=true)))\n",
        /* They cancel. */
        "x = Parameter() : f32[2,1,3]\ny = Result(BatchNormInference(x, [0.7], [1.1342], [1.7], [1.1], epsilon=0.001))\n",
        "x = Parameter() : f32[64,1]\ny = Result(Add(Add(x, 1000), -1000))\n",
        "x = Parameter() : f16[16,8]\ny = Result(Multiply(Multiply(x, 0.5), Add(Erf(Divide(x, 1.41421)), 1)))\n",
        /* The tensors at the boundary depend on one another. */
        "x = Parameter() : f32[8]\na = Tanh(x)\nb = Tanh(x)\ny = Result(Subtract(a, b))\n",
        "x = Parameter() : f32[8]\ns = Sigmoid(x)\ny = Result(Multiply(s, Multiply(s, x)))\n",
        "x = Parameter() : f32[n,4]\nzeros = Broadcast(0.0, ShapeOf(x))\ny = Result(Exp(Add(zeros, Tanh(x))))\nz = Result(zeros)\n",
        "x = Parameter() : i32[2]\ny = Result(Add(Broadcast(1.0, x), Broadcast(1.0, x)))\n",
        ("x = Parameter() : f32[3,3,3,3]\na = Transpose(x, [0,3,1,2])\nb = Transpose(a, [0,3,1,2])\n"
         "y = Result(Transpose(Maximum(a, b), [0,2,3,1]))\nz = Result(ReduceSum(b, [3]))\n"),
    };
    for (size_t i = 0; i < COUNT_OF(graphs); i++) {
        Session *session = support_run(graphs[i], NULL);
        assert_true(history_last_step(session->model) > 0);
        assert_same_values(session);
        session_free(session);
    }
}

static const char swish[] = "x = Parameter() : f32[2,4]\nroot = Sqrt(Subtract(Multiply(x, 0), 1))\n"
                            "y = Result(Multiply(x, Sigmoid(x)))\nz = Result(root)\n";

static void test_statistics(void **state) {
    (void)state;
    Session *session = support_run(swish, "swish-fusion");
    Verification verification;
    Error error;
    assert_ok(verify_session(session, &(VerifyOptions){.wants_statistics = true}, NULL,
                             &verification, &error),
              &error);
    assert_true(verification_holds(&verification));
    const Statistics *root = verification_statistics(
        &verification, model_find_node(session->model, "root", &error)->outputs[0]);
    assert_int_equal(root->nan_count, 8);
    const Statistics *x = verification_statistics(
        &verification, model_find_node(session->model, "x", &error)->outputs[0]);
    assert_true(-1 <= x->lowest && x->lowest < x->mean && x->mean < x->highest && x->highest <= 1);
    verification_free(&verification);
    session_free(session);
}

static bool count_down(void *context, const char *activity, size_t done, size_t total) {
    (void)activity, (void)done, (void)total;
    return --*(int *)context >= 0;
}

static void test_cancelling_at_any_moment(void **state) {
    (void)state;
    Session *session = support_run(swish, NULL);
    history_seek(session->model, 0);
    int patience = 0;
    for (bool finished = false; !finished; patience++) {
        Verification verification;
        Error error;
        int left = patience;
        finished = verify_session(session, &(VerifyOptions){0}, &(Progress){count_down, &left},
                                  &verification, &error);
        assert_true(finished ? left >= 0 : run_was_cancelled(&error));
        assert_int_equal(session->model->history.step, 0);
        verification_free(&verification);
    }
    assert_true(patience > 3);
    session_free(session);
}

static void test_two_models_differ_first_at_a_named_tensor(void **state) {
    (void)state;
    Session *a = support_read(
        "x = Parameter() : f32[n,4]\nh = Add(x, 1)\np = Tanh(Add(h, 1))\nq = Add(p, 1)\nr = Exp(q)\ny = Result(r)\n");
    Session *b = support_read(
        "in = Parameter() : f32[n,4]\nh = Add(in, 2)\np = Tanh(h)\nq = Add(p, 1.01)\nr = Exp(q)\ny = Result(r)\n");
    Contrast contrast;
    Error error;
    assert_ok(contrast_sessions(a, b, &(VerifyOptions){0}, NULL, &contrast, &error), &error);
    assert_false(outputs_agree(&contrast.outputs));
    assert_string_equal(contrast.first.tensor->name, "q");
    assert_int_equal(contrast.different_count, 2);
    assert_string_equal(contrast.first_healed->name, "h");
    assert_float_equal(contrast.first.deviation.absolute, 0.01, 1e-5);
    contrast_free(&contrast);
    assert_ok(contrast_sessions(a, b, &(VerifyOptions){.tolerance = 0.05}, NULL, &contrast, &error),
              &error);
    assert_true(outputs_agree(&contrast.outputs));
    contrast_free(&contrast);
    session_free(a);
    session_free(b);
}

static void test_outputs_get_the_tolerance_of_the_narrowest_type(void **state) {
    (void)state;
    Session *narrow = support_read(
        "x = Parameter() : f16[4]\ny = Result(Convert(Exp(x), destination_type=f32))\n");
    Session *stored =
        support_read("w = Const(1) : f16[4]\ny = Result(Exp(Convert(w, destination_type=f32)))\n");
    assert_true(graph_tolerance(narrow->model->graph) == 0x1p-8);
    assert_true(graph_tolerance(stored->model->graph) == 1e-4);
    session_free(narrow);
    session_free(stored);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_planted_faults_are_named),
        cmocka_unit_test(test_one_step_is_measured_on_every_probe),
        cmocka_unit_test(test_sound_rewrites_raise_no_alarm),
        cmocka_unit_test(test_a_fault_in_a_body_is_named),
        cmocka_unit_test(test_statistics),
        cmocka_unit_test(test_outputs_get_the_tolerance_of_the_narrowest_type),
        cmocka_unit_test(test_cancelling_at_any_moment),
        cmocka_unit_test(test_two_models_differ_first_at_a_named_tensor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
