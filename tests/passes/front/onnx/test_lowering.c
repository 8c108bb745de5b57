/* ONNX lowerings that take more than one node to show, the forms that keep clear of the runtime's
 * faults, and refusals. */
#include "passes/front/onnx/frontend.h"
#include "src/inspect/unsupported.h"
#include "tests/support/values.h"

static void assert_lowered_output(const char *graph, const char *form, const char *elements) {
    Session *session = support_run(graph, "onnx-lower");
    assert_output(session, form, elements);
    session_free(session);
}

static void assert_lowered_ops(const char *graph, const char *ops) {
    Session *session = support_run(graph, "onnx-lower");
    assert_ops(session, ops);
    session_free(session);
}

static size_t count_lowered(const char *graph, const char *op) {
    Session *session = support_run(graph, "onnx-lower");
    size_t count = support_count_ops(session, op);
    session_free(session);
    return count;
}

#define DOUBLING(trips, port)                                                                      \
    "loop = onnx.Loop(" trips ", _, f32([1]), f32([10])) : ?[...], ?[...]\n"                       \
    "body {\n i = Parameter()\n c = Parameter()\n v = Parameter()\n outer = Parameter()\n"         \
    " w = onnx.Add(v, v)\n more = Result(c)\n next = Result(w)\n"                                  \
    " each = Result(onnx.Add(w, outer))\n input(3, outer)\n}\n"                                    \
    "y = Result(loop:" port ")\n"

static void loop_carries_stacks_and_captures(void **state) {
    (void)state;
    assert_lowered_output(DOUBLING("i64(3)", "0"), "f32[1]", "8");
    assert_lowered_output(DOUBLING("i64(3)", "1"), "f32[3,1]", "12 14 18");
    assert_lowered_output(DOUBLING("i64(-1)", "0"), "f32[1]", "1");
    assert_int_equal(count_lowered(DOUBLING("i64(3)", "1"), "Slice"), 0);
    assert_int_equal(count_lowered("n = Parameter() : i64[]\n" DOUBLING("n", "1"), "Slice"), 1);
}

static void scan_follows_axes_and_directions(void **state) {
    (void)state;
    assert_lowered_output(
        "x = Const([1, 2, 3, 4, 5, 6]) : f32[2,3]\n"
        "scan = onnx.Scan(f32([0, 0]), x, num_scan_inputs=1, scan_input_axes=[-1],\n"
        " scan_input_directions=[1], scan_output_axes=[1]) : ?[...], ?[...] version 9\n"
        "body {\n s = Parameter()\n e = Parameter()\n t = onnx.Add(s, e)\n"
        " next = Result(t)\n each = Result(t)\n}\ny = Result(scan:1)\n",
        "f32[2,3]", "3 5 6 6 11 15");
}

static void outer_of_nested_scans_is_a_loop(void **state) {
    (void)state;
    const char *graph = "x = Const([1, 2, 3, 4, 5, 6]) : f32[2,3]\n"
                        "rows = onnx.Scan(f32(0), x, num_scan_inputs=1) version 9\n"
                        "body {\n s = Parameter()\n row = Parameter()\n"
                        " cells = onnx.Scan(s, row, num_scan_inputs=1) version 9\n"
                        " body {\n  t = Parameter()\n  e = Parameter()\n"
                        "  sum = Result(onnx.Add(t, e))\n }\n next = Result(cells)\n}\n"
                        "y = Result(rows)\n";
    assert_lowered_output(graph, "f32[]", "21");
    assert_lowered_ops(graph, "Loop Squeeze TensorIterator Squeeze Add");
}

#define BRANCHES(condition, other)                                                                 \
    "x = Const([1, -2]) : f32[2]\nif = onnx.If(" condition ", x, x)\n"                             \
    "then_branch {\n a = Parameter()\n r = Result(onnx.Neg(a))\n input(1, a)\n}\n"                 \
    "else_branch {\n b = Parameter()\n r = Result(" other ")\n input(2, b)\n}\ny = Result(if)\n"

static void if_keeps_only_the_branches_that_can_run(void **state) {
    (void)state;
    assert_lowered_output(BRANCHES("true", "onnx.Unheard(b)"), "f32[2]", "-1 2");
    assert_lowered_output(BRANCHES("false", "onnx.Abs(b)"), "f32[2]", "1 2");
    assert_lowered_ops("c = Parameter() : boolean[]\n" BRANCHES("c", "onnx.Abs(b)"),
                       "If Negative Abs");
}

static void sequences_resolve_to_their_tensors(void **state) {
    (void)state;
    assert_lowered_output("parts = onnx.SplitToSequence(f32([1, 2, 3, 4, 5]), i64(2))\n"
                          "y = Result(onnx.SequenceAt(parts, i64(-1)))\n",
                          "f32[1]", "5");
    assert_lowered_output("a = onnx.SequenceConstruct(f32([1]), f32([2]), f32([3]))\n"
                          "b = onnx.SequenceInsert(onnx.SequenceErase(a), f32([4]), i64(-1))\n"
                          "y = Result(onnx.ConcatFromSequence(b, axis=0, new_axis=1))\n",
                          "f32[3,1]", "1 4 2");
}

static void a_position_past_the_parts_is_refused(void **state) {
    (void)state;
    Session *session = support_run("parts = onnx.SplitToSequence(f32([1, 2]))\n"
                                   "y = Result(onnx.SequenceAt(parts, i64(2)))\n",
                                   "onnx-lower");
    const Node *taker = node_producer(session->model->graph->last, 0);
    assert_non_null(taker->refusal);
    assert_contains(taker->refusal, "no position 2");
    session_free(session);
}

static void old_broadcasting_aligns_at_its_axis(void **state) {
    (void)state;
    assert_lowered_output("x = Const(0) : f32[2,2]\n"
                          "sum = onnx.Add(x, f32([1, 2]), broadcast=1, axis=0) version 6\n"
                          "y = Result(sum)\n",
                          "f32[2,2]", "1 1 2 2");
}

static void complementary_error_function_is_known(void **state) {
    (void)state;
    assert_lowered_output("y = Result(onnx.Erfc(f32([0, 1])))\n", "f32[2]", "1 0.157299");
}

static void four_bit_weights_stay_packed(void **state) {
    (void)state;
    const char *graph = "x = Const([1, 10, 100, 1000]) : f32[1,4]\n"
                        "y = Result(onnx.com.microsoft.MatMulNBits(x, u8([169, 203]), f32([1, 2]),"
                        " K=4, N=1, bits=4, block_size=2))\n";
    assert_lowered_output(graph, "f32[1,1]", "8621");
    assert_int_equal(count_lowered(graph, "Convert"), 2);
}

static void axes_from_run_time_leave_the_rank_known(void **state) {
    (void)state;
    Session *session = support_run("x = Parameter() : f32[2,3,4]\naxes = Parameter() : i64[2]\n"
                                   "sum = onnx.ReduceSum(x, axes, keepdims=0) version 13\n"
                                   "y = Result(onnx.Unsqueeze(sum, axes))\n",
                                   "onnx-lower");
    assert_int_equal(node_input(session->model->graph->last, 0)->shape.rank, 3);
    assert_int_equal(support_count_ops(session, "Reshape"), 4);
    session_free(session);
}

static void tile_with_run_time_repeats_goes_axis_by_axis(void **state) {
    (void)state;
    assert_int_equal(count_lowered("x = Parameter() : f32[2,3,4]\nn = Parameter() : i64[3]\n"
                                   "t = onnx.Tile(x, n) version 13\ny = Result(t)\n",
                                   "Tile"),
                     3);
}

static void lengths_of_dynamic_sequences_bring_a_clip(void **state) {
    (void)state;
    Session *session = support_run("x = Parameter() : f32[steps,2,1]\nn = Parameter() : i32[2]\n"
                                   "w = Const(1) : f32[1,1,1]\n"
                                   "y = Result(onnx.RNN(x, w, w, _, n, hidden_size=1))\n",
                                   "onnx-lower");
    NodeList nodes = {0};
    model_list_nodes(session->model, "RNNSequence", &nodes);
    assert_int_equal(nodes.count, 1);
    assert_true(node_real(nodes.items[0], "clip", 0) > 1e20);
    LIST_FREE(&nodes);
    session_free(session);
}

static void an_op_without_a_version_has_its_newest_meaning(void **state) {
    (void)state;
    assert_lowered_output("x = Const(0) : f32[1,2,2]\ny = Result(onnx.Softmax(x, axis=1))\n",
                          "f32[1,2,2]", "0.5 0.5 0.5 0.5");
}

static void old_softmax_flattens_a_tensor_of_unknown_rank(void **state) {
    (void)state;
    assert_int_equal(count_lowered("x = Parameter() : f32[...]\n"
                                   "s = onnx.Softmax(x, axis=-2) version 11\ny = Result(s)\n",
                                   "Reshape"),
                     2);
}

#define OVERHANG(width)                                                                            \
    "x = Const(3) : f32[1,1," width "]\ny = Result(onnx.AveragePool(x, kernel_shape=[3],\n"        \
    " strides=[2], pads=[1, 1], ceil_mode=1, count_include_pad=1))\n"

static void means_past_the_pads_are_scaled(void **state) {
    (void)state;
    assert_lowered_output(OVERHANG("4"), "f32[1,1,3]", "2 3 1.5");
    assert_int_equal(count_lowered(OVERHANG("5"), "Multiply"), 0);
    assert_int_not_equal(count_lowered(OVERHANG("4"), "Multiply"), 0);
}

#define CUBIC(scales)                                                                              \
    "x = Parameter() : f32[1,2,2,3]\ns = Parameter() : f32[2]\n"                                   \
    "y = Result(onnx.Resize(x, _, " scales ", mode=\"cubic\"))\n"

static void cubic_resizing_keeps_off_leading_axes(void **state) {
    (void)state;
    assert_int_equal(count_lowered(CUBIC("f32([1, 2, 2, 2])"), "MatMul"), 3);
    assert_int_equal(count_lowered(CUBIC("onnx.Concat(f32([1, 1]), s, axis=0)"), "MatMul"), 0);
    Session *session = support_run(CUBIC("f32([1, 2, 2, 1])"), "onnx-lower");
    int64_t axes[MAX_RANK];
    const Node *resize = node_producer(session->model->graph->last, 0);
    assert_int_equal(tensor_integers(node_input(resize, 2), axes, MAX_RANK), 2);
    assert_true(axes[0] == 1 && axes[1] == 2);
    session_free(session);
}

static void refusals_name_their_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"Relu(x, slope=2)", "slope"},
        {"Cast(x, to=8)", "to=string"},
        {"Pad(x, pads=[0, 0], mode=\"odd\") version 2", "mode=\"odd\""},
        {"Conv(x, x, strides=[1])", "strides=[1]"},
        {"Conv(x, x, group=3)", "group=3"},
        {"MaxPool(x, kernel_shape=[2, 2], dilations=[2, 2], strides=[2, 2], "
         "auto_pad=\"SAME_UPPER\")",
         "must be known"},
        {"RoiAlign(x, x, x, mode=\"max\")", "mode=\"max\""},
        {"LRN(x, size=2)", "size=2"},
        {"LSTM(x, x, x, _, _, _, _, x, hidden_size=1)", "peepholes"},
        {"RNN(x, x, x, hidden_size=1, activations=[\"Elu\"])", "activations"},
        {"Dropout(x, f32(0.5), true) version 13", "training_mode"},
        {"Resize(x, _, f32([1, 1, 2, 2]), coordinate_transformation_mode=\"tf_crop_and_resize\") "
         "version 13",
         "tf_crop_and_resize"},
        {"Resize(x, _, f32([1, 1, 2, 2, 2]))", "one entry for each axis"},
        {"ReduceSum(x, axes=1)", "axes=1"},
        {"Conv(x, x, strides=2)", "strides=2"},
        {"DepthToSpace(x, blocksize=1, mode=1)", "mode=1"},
        {"com.microsoft.GroupQueryAttention(x, x, x, _, _, x, x, _, _, _, _, _, _, _, x)",
         "normalised heads"},
        {"Scan(x) version 8", "opset 8"},
        {"If(true)", "then_branch"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text graph = {0};
        text_format(&graph,
                    "x = Parameter() : f32[1,2,h,4]\nculprit = onnx.%s\ny = Result(culprit)",
                    cases[i][0]);
        Session *session = support_run(text_string(&graph), "onnx-lower");
        Error error;
        assert_false(unsupported_require_none(session->model, FOR_EXPORT, &error));
        assert_contains(error.message, "culprit");
        assert_contains(error.message, cases[i][1]);
        session_free(session);
        text_free(&graph);
    }
}

static size_t draw(uint64_t *seed, size_t count) {
    *seed = hash_bytes(seed, sizeof *seed, 1);
    return *seed % count;
}

static void append_odd_attributes(Text *graph, const char *listed, uint64_t *seed) {
    static const char *const values[] = {"1",
                                         "1",
                                         "2",
                                         "0",
                                         "-1",
                                         "9223372036854775807",
                                         "-9223372036854775807",
                                         "[1, 1]",
                                         "[2]",
                                         "[]",
                                         "0.5",
                                         "nan",
                                         "\"SAME_UPPER\"",
                                         "[9223372036854775807, -1]",
                                         "4",
                                         "\"linear\""};
    for (const char *at = listed; at && *at; at = strchrnul(at, ' '), at += *at == ' ')
        if (draw(seed, 3) == 0)
            text_format(graph, "%.*s=%s, ", (int)strcspn(at, " ="), at,
                        values[draw(seed, COUNT_OF(values))]);
}

static void write_odd_graph(Text *graph, const Lowering *row, uint64_t *seed) {
    static const char *const operands[] = {"image",
                                           "image",
                                           "rows",
                                           "rows",
                                           "any",
                                           "empty",
                                           "deep",
                                           "huge",
                                           "whole",
                                           "_",
                                           "i64([1])",
                                           "f32(2)",
                                           "f32([1, 1, 2, 2])",
                                           "i64([9223372036854775807, -9223372036854775807])"};
    text_format(graph,
                "image = Parameter() : f32[1,2,4,4]\nrows = Parameter() : f32[n,2,4]\n"
                "any = Parameter()\nempty = Const([]) : f32[0,2,0]\nwhole = Parameter() : i64[4]\n"
                "deep = Parameter() : f32[1,1,1,1,1,1,1,1,1,1]\n"
                "huge = Parameter() : f32[n,1099511627776,1099511627776]\nnode = onnx.%s(",
                row->op);
    for (size_t count = (size_t)MAX(row->inputs, 1) + draw(seed, 3) * draw(seed, 4); count; count--)
        text_format(graph, "%s, ", operands[draw(seed, COUNT_OF(operands))]);
    append_odd_attributes(graph, row->attributes, seed);
    text_format(graph, "_end=0) : ?[...]%s version %d\ny = Result(node)\n",
                draw(seed, 3) ? "" : ", ?[...], ?[...]", draw(seed, 2) ? row->since : 27);
}

/* Whatever a node is given, it is either lowered or refused with a cause. */
static void odd_operands_are_lowered_or_refused(void **state) {
    (void)state;
    enum {
        ROUNDS = 8
    };
    uint64_t seed = 0;
    for (const Lowering *const *family = onnx_frontend.families; *family; family++) {
        for (size_t i = 0; (*family)[i / ROUNDS].op; i++) {
            Text graph = {0};
            write_odd_graph(&graph, &(*family)[i / ROUNDS], &seed);
            Session *session = support_run(text_string(&graph), "onnx-lower");
            const Node *node = node_producer(session->model->graph->last, 0);
            assert_true(!node_has_trait(node, OP_OPAQUE) || node->refusal);
            session_free(session);
            text_free(&graph);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loop_carries_stacks_and_captures),
        cmocka_unit_test(scan_follows_axes_and_directions),
        cmocka_unit_test(outer_of_nested_scans_is_a_loop),
        cmocka_unit_test(if_keeps_only_the_branches_that_can_run),
        cmocka_unit_test(sequences_resolve_to_their_tensors),
        cmocka_unit_test(a_position_past_the_parts_is_refused),
        cmocka_unit_test(old_broadcasting_aligns_at_its_axis),
        cmocka_unit_test(complementary_error_function_is_known),
        cmocka_unit_test(four_bit_weights_stay_packed),
        cmocka_unit_test(axes_from_run_time_leave_the_rank_known),
        cmocka_unit_test(tile_with_run_time_repeats_goes_axis_by_axis),
        cmocka_unit_test(lengths_of_dynamic_sequences_bring_a_clip),
        cmocka_unit_test(an_op_without_a_version_has_its_newest_meaning),
        cmocka_unit_test(old_softmax_flattens_a_tensor_of_unknown_rank),
        cmocka_unit_test(means_past_the_pads_are_scaled),
        cmocka_unit_test(cubic_resizing_keeps_off_leading_axes),
        cmocka_unit_test(refusals_name_their_cause),
        cmocka_unit_test(odd_operands_are_lowered_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
