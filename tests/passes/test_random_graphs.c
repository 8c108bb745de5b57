/* Seeded random graphs, with fusable and nearly fusable patterns planted in them, go through the
 * whole pipeline. GRAPHSTEP_GRAPHS sets how many. */
#include <stdio.h>

#include "src/base/random.h"
#include "src/inspect/verify.h"
#include "tests/support/support.h"

/* Each maps tensors of f32[4,4,4,4] to another, so that they chain and a wrong axis still runs.
 * '@' and '&' are earlier tensors, '#' makes a name unique, and {a|b} is either. The result is y#,
 * and t# an inner tensor that may get another reader. */
static const char *const patterns[] = {
    "t# = ReduceSum(Multiply(@, @), {[1]|[-1]|[2,3]}, keep_dims={true|true|false})\n"
    "y# = {Multiply(@, Power({Maximum|Add}(t#, {1e-12|1e-3}), {-0.5|-0.5|-1}))|Divide(@, Maximum(Sqrt(t#), 1e-6))}",
    "t# = Subtract(@, ReduceMean(@, {[-1]|[-1]|[1]}, keep_dims={true|true|false}))\n"
    "v# = ReduceMean(Power(t#, 2), {[3]|[3]|[1]}, keep_dims=true)\n"
    "y# = Divide(t#, {Sqrt(Add(v#, 1e-5))|Add(Sqrt(v#), 1e-5)|Sqrt(Maximum(v#, 1e-5))})",
    "t# = Erf({Divide(@, 1.41421356)|Multiply(@, 0.70710678)|Divide(@, 1.5)|Divide(&, 1.41421356)})\n"
    "y# = {Multiply(Multiply(@, Add(t#, 1)), 0.5)|Multiply(Multiply(0.5, @), Add(1, t#))|Multiply(@, Add(t#, 1))}",
    "t# = Tanh(Multiply(Add(@, Multiply(Power(@, 3), {0.044715|0.05})), 0.7978846))\n"
    "y# = Multiply(Multiply(@, 0.5), Add(t#, {1|1|2}))",
    "t# = Sigmoid({@|@|Multiply(@, 1.702)|&})\ny# = Multiply(t#, @)",
    "t# = {Clamp(Add(@, 3), min=0, max={6|6|5})|Minimum(ReLU(Add(@, {3|3|2})), 6)}\n"
    "y# = {Divide(Multiply(@, t#), 6)|Multiply(t#, 0.16666667)|Multiply(Divide(t#, 6), &)}",
    "s# = Sin(@)\nt# = {SoftPlus(s#)|Log(Add(Exp(s#), {1|1|2}))}\ny# = Multiply(s#, Tanh(t#))",
    "s# = Sin(@)\nt# = Exp({s#|Subtract(s#, ReduceMax(s#, {[-1]|[1]}, keep_dims={true|false}))})\n"
    "y# = Divide(t#, ReduceSum(t#, {[3]|[1]|[2,3]}, keep_dims={true|true|false}))",
    "k# = Const(random=#) : f32[{4,4|4,1,1,4}]\n"
    "s# = {Multiply|Divide}(MatMul(@, {Transpose(&, [0,1,3,2])|&, transpose_b=true|&}), {2|-0.5})\n"
    "t# = SoftMax({s#|Add(s#, k#)}, axis={3|-1|2})\ny# = MatMul(t#, {@|&})",
    "w# = Const(random=#) : f32[4,4,3,3]\n"
    "k# = Const(random=#1) : f32[{4,1,1|1,4,1,1|4|4,1,1,1|1}]\n"
    "t# = Convolution(Pad(@, [0,0,1,1], [0,0,1,1], {0|0|1}, pad_mode={\"constant\"|\"constant\"|\"edge\"}), w#)\n"
    "y# = {Multiply(t#, k#)|Multiply(Add(t#, k#), k#)|Add(Multiply(k#, t#), &)}",
    "w# = Const(random=#) : f32[2,2,2,1,1]\nk# = Const(random=#1) : f32[{4,1,1|4,1}]\n"
    "t# = GroupConvolution(@, w#)\ny# = Multiply(t#, k#)",
    "w# = Const(random=#) : f32[4,4]\nk# = Const(random=#1) : f32[{4|4,1|1}]\n"
    "t# = MatMul({@|Transpose(@, [0,1,3,2])|Transpose(@, [1,0,2,3])}, w#, transpose_b={true|false})\n"
    "y# = {Multiply|Add}(t#, k#)",
    "t# = Pad(@, [0,0,1,1], [0,0,0,0], 0)\ny# = {MaxPool|AvgPool}(t#, kernel=[2,2])",
    "t# = Multiply(@, {0.1|1.5|-0.2})\ny# = {Maximum(@, t#)|Minimum(@, t#)|Select(Greater(@, 0), @, t#)}",
    "t# = {Maximum|Minimum}(@, {-1|0|2})\ny# = {Maximum|Minimum}(t#, {-2|0.5|6})",
    "k# = Const(random=#) : f32[{1|4|4,1,1}]\nt# = {Multiply|Add|Subtract}({@, k#|k#, @})\n"
    "y# = {Multiply|Add|Subtract|Divide}(t#, {1|2|-0.5})",
    "t# = Transpose(@, {[0,2,3,1]|[0,3,1,2]|[1,0,2,3]})\nk# = Const(random=#) : f32[{4|4,1}]\n"
    "y# = Transpose({t#|ReLU(t#)|Add(t#, k#)|PReLU(t#, k#)|Maximum(t#, &)|SoftMax(t#, axis=1)}, {[0,2,3,1]|[0,3,1,2]})",
    "t# = {ReduceSum|ReduceMax|ReduceMean}({@|Transpose(@, [0,2,3,1])}, {[1]|[-1]}, keep_dims={true|false})\n"
    "y# = Add(&, {ReduceSum|ReduceMax|ReduceMean}(t#, {[0]|[1]|[-1]}, keep_dims={true|false}))",
    "t# = Reshape(@, {[16,16]|[0,-1]|[2,2,64]}, special_zero=true)\n"
    "y# = Reshape({t#|Tanh(t#)|Unsqueeze(t#, [1])}, {[4,4,4,-1]|ShapeOf(&)})",
    "t# = {Identity(@)|Convert(@, destination_type=f32)|Concat(@, axis=1)}\ny# = Add(ReLU(t#), ReLU({@|&}))",
};

typedef struct Writer {
    Text text;
    Random random;
    int unique, first, second;
} Writer;

/* The '|' or '}' that ends the alternative at `at`, or the end of the string. */
static const char *end_of_alternative(const char *at) {
    for (int depth = 0; *at && (depth > 0 || (*at != '|' && *at != '}')); at++)
        depth += (*at == '{') - (*at == '}');
    return at;
}

static void write_alternative(Writer *writer, const char *at) {
    for (const char *end = end_of_alternative(at); at < end; at++) {
        if (*at == '{') {
            const char *chosen = at + 1;
            for (int seen = 1; *at != '}'; at = end_of_alternative(at + 1), seen++)
                if (random_below(&writer->random, seen) == 0)
                    chosen = at + 1;
            write_alternative(writer, chosen);
        } else if (*at == '#') {
            text_append_integer(&writer->text, writer->unique);
        } else if (*at == '@' || *at == '&') {
            text_format(&writer->text, "y%d", *at == '@' ? writer->first : writer->second);
        } else {
            text_append_bytes(&writer->text, at, 1);
        }
    }
}

static Text write_graph(uint64_t seed) {
    Writer writer = {.random = {seed}};
    text_append(&writer.text, "y0 = Parameter() : f32[4,4,4,4]\ny1 = Parameter() : f32[4,4,4,4]\n");
    int last = 2 + random_below(&writer.random, 5);
    for (writer.unique = 2; writer.unique <= last; writer.unique++) {
        writer.first = writer.unique - 1;
        writer.second = random_below(&writer.random, writer.unique);
        write_alternative(&writer, patterns[random_below(&writer.random, COUNT_OF(patterns))]);
        write_alternative(&writer, "\n{||||||||inner# = Result(t#)\n|outer# = Result(y#)\n}");
    }
    text_format(&writer.text, "last = Result(y%d)\n", last);
    return writer.text;
}

static bool check_graph(const char *graph, size_t *rewrites_by_stage) {
    Session *session = support_run(graph, NULL);
    Verification verification;
    Error error;
    assert_ok(verify_session(session, &(VerifyOptions){0}, NULL, &verification, &error), &error);
    bool holds = verification_holds(&verification) && !verification.counts[JUDGED_NOT];
    if (!holds)
        fprintf(stderr, "# `graphstep verify` does not pass this graph:\n%s\n", graph);
    for (size_t step = 1; step <= verification.last_step; step++)
        rewrites_by_stage[history_rewrite(session->model, step)->pass]++;
    verification_free(&verification);
    session_free(session);
    return holds;
}

static void test_random_graphs_keep_their_values(void **state) {
    (void)state;
    const char *wanted = getenv("GRAPHSTEP_GRAPHS");
    Session *empty = support_run("x = Parameter() : f32[1]\ny = Result(x)\n", NULL);
    const Pipeline *pipeline = empty->pipeline;
    size_t *rewrites = memory_allocate(pipeline->stages.count, sizeof *rewrites);
    size_t failures = 0;
    for (uint64_t seed = 0; seed < (wanted ? strtoull(wanted, NULL, 10) : 400); seed++) {
        Text graph = write_graph(seed);
        failures += !check_graph(text_string(&graph), rewrites);
        text_free(&graph);
    }
    assert_int_equal(failures, 0);
    static const char planted[] =
        "l2norm-fusion mvn-fusion gelu-fusion swish-fusion hswish-fusion mish-fusion "
        "softmax-fusion attention-fusion conv-scale-fusion pad-fusion reduce-merge "
        "transpose-sinking reshape-merge linear-merge";
    for (size_t i = 0; i < pipeline->stages.count; i++)
        if (string_in_words(pipeline->stages.items[i].pass->name, planted) && rewrites[i] == 0)
            fail_msg("%s never fired", pipeline->stages.items[i].pass->name);
    free(rewrites);
    session_free(empty);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_graphs_keep_their_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
