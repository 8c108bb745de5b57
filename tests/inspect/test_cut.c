#include "passes/pipeline.h"
#include "tests/support/support.h"

#define TWO_INPUTS                                                                                 \
    "x = Parameter() : f32[batch,4]\n"                                                             \
    "`m,ask[0]` = Parameter() : f32[batch,4]\n"                                                    \
    "hidden = onnx.Relu(x) version 13\n"                                                           \
    "halves = Split(hidden, 1, num_splits=2)\n"                                                    \
    "product = Multiply(hidden, `m,ask[0]`)\n"                                                     \
    "y = Result(product)\n"

static Session *open_cut(const char *graph, const char *input, const char *output, Error *error) {
    Setup setup = {
        .source = graph, .input = input, .output = output, .check = true, .passes = builtin_passes};
    return session_open(&setup, NULL, error);
}

/* `ends` reads "x f32[1,4] -> y f32[1,4]". */
static void check(const char *graph, const char *input, const char *output, const char *ends) {
    Error error;
    Session *session = open_cut(graph, input, output, &error);
    assert_ok(session, &error);
    NodeList nodes = {0};
    Text found = {0};
    graph_list_parameters(session->model->graph, &nodes);
    size_t input_count = nodes.count;
    graph_list_results(session->model->graph, &nodes);
    for (size_t i = 0; i < nodes.count; i++) {
        const Node *node = nodes.items[i];
        const Tensor *tensor = i < input_count ? node->outputs[0] : node_input(node, 0);
        text_format(&found, "%s%s %s",
                    i == input_count ? " -> "
                    : i              ? ", "
                                     : "",
                    i < input_count ? tensor->name : node->name,
                    tensor_label(session->model->symbols, tensor).text);
    }
    assert_string_equal(text_string(&found), ends);
    text_free(&found);
    LIST_FREE(&nodes);
    session_free(session);
}

static void check_refused(const char *input, const char *output, const char *words) {
    Error error;
    assert_null(open_cut(TWO_INPUTS, input, output, &error));
    assert_contains(error.message, words);
}

static void shapes_are_set(void **state) {
    (void)state;
    const char *one = "x = Parameter() : f32[n,3,h,8]\ny = Result(ReLU(x))";
    check(one, "x[1,3,5,7]", NULL, "x f32[1,3,5,7] -> y f32[1,3,5,7]");
    check(one, "[2 3 5 7]", NULL, "x f32[2,3,5,7] -> y f32[2,3,5,7]");
    check(one, "x[?, -1, 1..10, ..9]", NULL, "x f32[n,?,h,?] -> y f32[n,?,h,?]");
    check(one, "x[b,3,s,s]", NULL, "x f32[b,3,s,s] -> y f32[b,3,s,s]");
    check(one, "x", NULL, "x f32[n,3,h,8] -> y f32[n,3,h,8]");
    check("x = Parameter() : f32[...]\ny = Result(x)", "x[]", NULL, "x f32[] -> y f32[]");
}

static void names_may_hold_commas_and_brackets(void **state) {
    (void)state;
    const char *ends = "x f32[2,4], m,ask[0] f32[2,4] -> y f32[2,4]";
    check(TWO_INPUTS, "m,ask[0][2,4], x[2,4]", NULL, ends);
    check(TWO_INPUTS, "[2,4],[2,4]", NULL, ends);
    check(TWO_INPUTS, NULL, "m,ask[0],hidden",
          "x f32[batch,4], m,ask[0] f32[batch,4] -> m,ask[0] f32[batch,4], hidden f32[batch,4]");
}

static void outputs_are_chosen_in_order(void **state) {
    (void)state;
    check(TWO_INPUTS, NULL, "halves:1,hidden",
          "x f32[batch,4] -> halves:1 f32[batch,2], hidden f32[batch,4]");
}

static void inner_tensors_become_inputs(void **state) {
    (void)state;
    check(TWO_INPUTS, "hidden", "halves:1", "hidden f32[?,4] -> halves:1 f32[?,2]");
    check(TWO_INPUTS, "hidden[3,6]", "halves:1", "hidden f32[3,6] -> halves:1 f32[3,3]");
    check("x = Parameter() : u8[9]\nimage = tf.Decode(x)\ny = Result(tf.Relu(image))",
          "image[2,2]{f32}", NULL, "image f32[2,2] -> y f32[2,2]");
}

static void mistakes_are_named(void **state) {
    (void)state;
    check_refused("hiden[1,4]", NULL, "did you mean 'hidden'");
    check_refused(NULL, "prodct", "--output: there is no node or tensor 'prodct'");
    check_refused("[1,4]", NULL, "the model has 2 inputs");
    check_refused("x[1,4,1]", NULL, "needs 2 sizes, not 3");
    check_refused("x[1,-4]", NULL, "'-4' is no size");
    check_refused("x[1,99999999999999999999]", NULL, "is no size");
    check_refused("x[1,4", NULL, "lacks its ]");
    check_refused("x[1,4],x[2,4]", NULL, "named twice");
    check_refused("x,", NULL, "a name is missing");
    check_refused("x{i32}", NULL, "keeps its type");
    check_refused("halves:1[1,2]{f32}", NULL, "no output depends on halves:1");
    check_refused(NULL, "hidden[1,4]", "takes no shape");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_are_set),
        cmocka_unit_test(names_may_hold_commas_and_brackets),
        cmocka_unit_test(outputs_are_chosen_in_order),
        cmocka_unit_test(inner_tensors_become_inputs),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
