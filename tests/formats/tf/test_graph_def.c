#include "tests/formats/tf/graph_text.h"

static bool try_text(Reading *reading, const char *text) {
    return reading_open(reading, reading_write(reading, "model.pbtxt", text), NULL);
}

static void read_text(Reading *reading, const char *text) {
    assert_ok(try_text(reading, text), &reading->error);
}

static void assert_ends(Reading *reading, const char *text, const char *ends) {
    read_text(reading, text);
    assert_string_equal(reading_ends(reading), ends);
}

// clang-format off
static const char binary_graph[] =
    "\x0a\x28" "\x0a\x01w" "\x12\x05" "Const" "\x2a\x1c" "\x0a\x05value" "\x12\x13" "\x42\x11"
        "\x08\x04" "\x12\x04\x12\x02\x08\x07" "\x22\x07\x01\x02\x03\x04\x05\x06\x07"
    "\x0a\x0b" "\x0a\x01y" "\x12\x03" "Abs" "\x1a\x01w";

static void weights_stay_in_the_file(void **state) {
    Reading *reading = *state;
    const char *path = support_write_file(&reading->arena, reading->folder, "model.pb",
                                          binary_graph, sizeof binary_graph - 1);
    assert_ok(reading_open(reading, path, NULL), &reading->error);
    const Constant *weights = reading_node(reading, "w")->outputs[0]->constant;
    assert_ptr_equal(weights->bytes, weights->file->bytes + 35);
    assert_string_equal(reading_values(reading, "w"), "[1,2,3,4,5,6,7]");
    assert_string_equal(reading_ends(reading), "-> y:0");
}

static void a_file_that_ends_inside_a_node_is_refused(void **state) {
    Reading *reading = *state;
    for (size_t size = 1; size < 42; size++) {
        const char *path =
            support_write_file(&reading->arena, reading->folder, "model.pb", binary_graph, size);
        assert_false(reading_open(reading, path, NULL));
        assert_contains(reading->error.message, "model.pb");
    }
}

static void short_value_lists_repeat(void **state) {
    Reading *reading = *state;
    read_text(reading,
        NODE("some", "Const", TENSOR("DT_FLOAT", DIM(4), "float_val: [1, -2.5f]"))
        NODE("none", "Const", TENSOR("DT_INT64", DIM(2), ""))
        NODE("bytes", "Const", TENSOR("DT_INT8", DIM(3), "int_val: -3 int_val: 4"))
        NODE("halves", "Const", TENSOR("DT_HALF", DIM(2), "half_val: [15360, 0xc000]"))
        NODE("escaped", "Const", TENSOR("DT_UINT8", DIM(5), "tensor_content: '\\000\\n\\377' \"\\x10A\"")));
    assert_string_equal(reading_values(reading, "some"), "[1,-2.5,-2.5,-2.5]");
    assert_string_equal(reading_values(reading, "none"), "[0,0]");
    assert_string_equal(reading_values(reading, "bytes"), "[-3,4,4]");
    assert_string_equal(reading_values(reading, "halves"), "[1,-2]");
    assert_string_equal(reading_values(reading, "escaped"), "[0,10,255,16,65]");
}

static void nodes_keep_attributes_ports_and_controls(void **state) {
    Reading *reading = *state;
    read_text(reading,
        NODE("y", "Less", IN("top") IN("parts:2") IN("^wait") FLOATS)
        NODE("top", "TopKV2", IN("x") IN("x") FLOATS ATTR("ksize", "list { i: [1, 2] }"))
        NODE("parts", "Split", IN("x") IN("x") ATTR("num_split", "i: 4"))
        NODE("wait", "NoOp", "device: '/cpu:0' debug < names: ['a', 'b'] [some.extension] {} >")
        PLACEHOLDER("x"));
    const Node *y = reading_node(reading, "y"), *top = reading_node(reading, "top");
    assert_string_equal(y->op->name, "tf.Less");
    assert_int_equal(y->outputs[0]->type, TYPE_BOOLEAN);
    assert_string_equal(node_input(y, 1)->name, "parts:2");
    assert_int_equal(node_producer(y, 1)->output_count, 4);
    assert_int_equal(y->control_count, 1);
    assert_string_equal(y->controls[0]->name, "wait");
    assert_int_equal(top->outputs[1]->type, TYPE_I32);
    assert_int_equal(node_type(top, "T"), TYPE_F32);
    assert_int_equal(node_integers(top, "ksize").items[1], 2);
}

static void text_reads_the_same_however_it_was_saved(void **state) {
    assert_ends(*state, "\xef\xbb\xbf# a comment\r\nnode {\r\n name: \"x\"; op: \"Placeholder\",\r\n"
                ATTR("dtype", "type: 1") "}\r\nnode: [{ name: 'y' op: 'Abs' input: 'x' }]", "x:0 -> y:0");
}

static void savers_asserts_and_unused_inputs_are_no_ends(void **state) {
    assert_ends(*state,
        PLACEHOLDER("unused") PLACEHOLDER("x") NODE("y", "Abs", IN("x") IN("^check"))
        NODE("positive", "Greater", IN("x") IN("x")) NODE("check", "Assert", IN("positive"))
        NODE("w", "VariableV2", "") NODE("w/read", "Identity", IN("w"))
        NODE("w/Assign", "Assign", IN("w") IN("x")) NODE("log", "HistogramSummary", IN("x")),
        "x:0 -> y:0");
}

#define WITH_LOSS                                                                                  \
    PLACEHOLDER("x") PLACEHOLDER("labels") NODE("logits", "Abs", IN("x"))                          \
    NODE("xent", "SoftmaxCrossEntropyWithLogits", IN("logits") IN("labels"))                       \
    NODE("loss", "Neg", IN("xent")) NODE("hits", "Equal", IN("logits") IN("labels"))

static void training_gives_no_ends(void **state) {
    assert_ends(*state, WITH_LOSS NODE("scores", "Softmax", IN("logits")), "x:0 -> scores:0");
    assert_ends(*state, WITH_LOSS, "x:0 -> logits:0");
}

static void by_products_and_plumbing_are_no_ends(void **state) {
    assert_ends(*state, PLACEHOLDER("x") NODE("norm", "FusedBatchNormV3", IN("x"))
                NODE("top", "TopKV2", IN("x")), "x:0 -> norm:0 top:0 top:1");
    assert_ends(*state, PLACEHOLDER("x") NODE("fork", "Switch", IN("x") IN("x"))
                NODE("switch_f", "Identity", IN("fork")) NODE("y", "Merge", IN("fork") IN("fork:1")),
                "x:0 -> y:0");
}

static void a_choice_between_constants_is_an_end(void **state) {
    assert_ends(*state,
        PLACEHOLDER("x") NODE("other", "Abs", IN("x")) NODE("fork", "Switch", IN("x") IN("x"))
        NODE("switch_f", "Identity", IN("fork")) NODE("switch_t", "Identity", IN("fork:1"))
        NODE("no", "Const", IN("^switch_f") TENSOR("DT_FLOAT", "", "float_val: 0"))
        NODE("yes", "Const", IN("^switch_t") TENSOR("DT_FLOAT", "", "float_val: 1"))
        NODE("dead", "Abs", IN("yes")) NODE("y", "Merge", IN("no") IN("yes")),
        "x:0 -> other:0 y:0");
}

static void a_frozen_function_ends_in_its_identities(void **state) {
    assert_ends(*state,
        NODE("x", "Placeholder", ATTR("dtype", "type: DT_FLOAT") ATTR("_user_specified_name", "s: 'x'"))
        NODE("dead", "Abs", IN("x")) NODE("Identity", "Identity", IN("x")), "x:0 -> Identity:0");
}

static void a_chosen_output_brings_its_input_back(void **state) {
    Reading *reading = *state;
    Outcome outcome = support_command(&reading->arena, "convert %s --output hits -o %s/out.xml",
                                      reading_write(reading, "model.pbtxt", WITH_LOSS), reading->folder);
    assert_int_equal(outcome.status, 0);
    const char *written = arena_format(&reading->arena, "%s/out.xml", reading->folder);
    assert_ok(reading_open(reading, written, NULL), &reading->error);
    assert_string_equal(reading_ends(reading), "x:0 labels:0 -> hits:0");
}

static void a_read_after_a_write_is_marked(void **state) {
    Reading *reading = *state;
    read_text(reading, PLACEHOLDER("x") NODE("w", "VarHandleOp", "") NODE("other", "VarHandleOp", "")
        NODE("write", "AssignAddVariableOp", IN("w") IN("x"))
        NODE("changed", "ReadVariableOp", IN("w") IN("^write"))
        NODE("same", "ReadVariableOp", IN("other") IN("^write")));
    assert_string_equal(node_string(reading_node(reading, "changed"), "after_write", ""), "write");
    assert_null(node_attribute(reading_node(reading, "same"), "after_write"));
}

#define FUNCTION(name, body)                                                                       \
    "function { signature { name: '" name "' " ARGUMENT("input", "a") ARGUMENT("output", "b") "} " body "}"

static void each_call_gets_its_own_body(void **state) {
    Reading *reading = *state;
    read_text(reading, PLACEHOLDER("x")
        NODE("first", "PartitionedCall", IN("x") CALLS("f", "ranks")) NODE("second", "ranks", IN("first"))
        "library {" FUNCTION("ranks", INNER("top", "TopKV2", IN("a") IN("a")) RETURN("b", "top:indices:0")) "}");
    const Body *first = reading_node(reading, "first")->bodies;
    const Body *second = reading_node(reading, "second")->bodies;
    assert_ptr_not_equal(first->graph, second->graph);
    assert_string_equal(second->name, "f");
    const Tensor *returned = node_input(second->outputs[0].inner, 0);
    assert_int_equal(returned->port, 1);
    assert_ptr_equal(node_producer(returned->producer, 0), second->inputs[0].inner);
}

static const char *const refusals[][2] = {
    {"versions { producer: 1 }", "no TensorFlow nodes"},
    {"node {\n name: 'x'\n op 'Abs' }", "line 3: expected ':' or '{'"},
    {"node { name: 'x", "does not end"},
    {"node { name: 'x'", "the text ends"},
    {NODE("x", "Abs", ATTR("n", "i: 1.5")), "i cannot be '1.5'"},
    {NODE("y", "Abs", IN("x")), "node y: it reads 'x', which no node gives"},
    {NODE("y", "NoOp", IN("^x")), "waits for 'x'"},
    {PLACEHOLDER("x") PLACEHOLDER("x"), "given twice"},
    {NODE("x", "TopKV2", "") NODE("y", "Abs", IN("x:2")), "no such output"},
    {NODE("x", "Split", ATTR("num_split", "i: 4000000000")), "number of outputs"},
    {NODE("a", "Abs", IN("b")) NODE("b", "Abs", IN("a")), "cycle"},
    {NODE("w", "Const", TENSOR("DT_FLOAT", DIM(2), "tensor_content: 'abc'")), "takes 8 bytes"},
    {NODE("w", "Const", TENSOR("DT_FLOAT", DIM(-1), "")), "cannot have the shape"},
    {NODE("w", "Const", TENSOR("DT_FLOAT", DIM(4000000000) DIM(4000000000), "")), "cannot have the shape"},
    {NODE("y", "PartitionedCall", CALLS("f", "g")), "calls 'g', which the file lacks"},
    {NODE("y", "g", "") "library {" FUNCTION("g", RETURN("b", "a")) "}", "'g' has 1 inputs"},
    {PLACEHOLDER("x") NODE("y", "g", IN("x"))
     "library {" FUNCTION("g", INNER("again", "g", IN("a")) RETURN("b", "again:b:0")) "}", "more than 16 deep"},
};
// clang-format on

static void bad_graphs_are_refused_with_the_cause(void **state) {
    Reading *reading = *state;
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        assert_false(try_text(reading, refusals[i][0]));
        assert_contains(reading->error.message, refusals[i][1]);
    }
}

static void deep_text_is_refused(void **state) {
    Reading *reading = *state;
    Text text = {0};
    for (int i = 0; i < 100000; i++)
        text_append(&text, "a{");
    assert_false(try_text(reading, text_finish(&text, &reading->arena)));
    assert_contains(reading->error.message, "nested more than");
}

static void functions_that_multiply_are_refused(void **state) {
    Reading *reading = *state;
    Text text = {0};
    text_append(&text, PLACEHOLDER("x") NODE("y", "f0", IN("x")) "library {");
    for (int level = 0; level < 12; level++) {
        Text calls = {0};
        for (int i = 0; i < 10; i++)
            text_format(&calls, INNER("n%d", "f%d", IN("a")), i, level + 1);
        text_format(&text, FUNCTION("f%d", "%s" RETURN("b", "a")), level, text_string(&calls));
        text_free(&calls);
    }
    text_append(&text, "}");
    assert_false(try_text(reading, text_finish(&text, &reading->arena)));
    assert_contains(reading->error.message, "expands");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        READING_TEST(weights_stay_in_the_file),
        READING_TEST(a_file_that_ends_inside_a_node_is_refused),
        READING_TEST(short_value_lists_repeat),
        READING_TEST(nodes_keep_attributes_ports_and_controls),
        READING_TEST(text_reads_the_same_however_it_was_saved),
        READING_TEST(savers_asserts_and_unused_inputs_are_no_ends),
        READING_TEST(training_gives_no_ends),
        READING_TEST(by_products_and_plumbing_are_no_ends),
        READING_TEST(a_choice_between_constants_is_an_end),
        READING_TEST(a_frozen_function_ends_in_its_identities),
        READING_TEST(a_chosen_output_brings_its_input_back),
        READING_TEST(a_read_after_a_write_is_marked),
        READING_TEST(each_call_gets_its_own_body),
        READING_TEST(bad_graphs_are_refused_with_the_cause),
        READING_TEST(deep_text_is_refused),
        READING_TEST(functions_that_multiply_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
