#include "tests/support/values.h"

#define INPUT "x = Parameter() : f32[2,4,6,8]\nt = Transpose(x, [0, 2, 3, 1])\n"
#define BACK(tensor) "y = Result(Transpose(" tensor ", [0, 3, 1, 2]))\n"
#define WEIGHTS "w = Const(random=1) : f32[4,4,1,1]\n"

static void check(const char *graph, const char *ops) {
    Session *session = support_run(graph, "transpose-sinking");
    assert_ops(session, ops);
    assert_same_values(session);
    session_free(session);
}

static void check_count(const char *graph, size_t transposes) {
    Session *session = support_run(graph, "transpose-sinking");
    assert_int_equal(support_count_ops(session, "Transpose"), transposes);
    assert_same_values(session);
    session_free(session);
}

static void check_untouched(const char *graph) {
    Session *session = support_run(graph, "transpose-sinking");
    assert_int_equal(history_last_step(session->model), 0);
    session_free(session);
}

static void pairs_cancel_or_merge(void **state) {
    (void)state;
    check(INPUT BACK("t"), "");
    check(INPUT "y = Result(Transpose(t, [3, 1, 2, 0]))", "Transpose");
    check("x = Parameter() : f32[2,4,1,1]\ny = Result(Transpose(x, [0, 2, 3, 1]))", "Reshape");
}

static void every_op_is_passed(void **state) {
    (void)state;
    static const char *const nodes[] = {
        "ReLU(t)",
        "Add(t, [1, 2, 3, 4])",
        "Subtract(column, t)",
        "Multiply(t, t)",
        "Select(Greater(t, 0), t, [1, 2, 3, 4])",
        "PReLU(t, [0.1])",
        "Swish(t, 2)",
        "NormalizeL2(t, [-1], eps=1e-6, eps_mode=\"max\")",
        "MVN(t, [1, 2], eps=1e-5, normalize_variance=true, eps_mode=\"inside_sqrt\")",
        "SoftMax(t, axis=-1)",
        "LogSoftmax(t, axis=1)",
        "ReduceMax(t, [3, 1], keep_dims=true)",
        "CumSum(t, 3)",
        "Concat(t, ReLU(t), axis=-1)",
        "Split(t, 3, num_splits=2):1",
        "VariadicSplit(t, 1, [2, 4]):0",
        "Pad(t, [0, 1, 2, 0], [0, 3, 0, 1], pad_mode=\"reflect\")",
        "Tile(t, [1, 2, 1, 3])",
        "Slice(t, [1, 0], [3, 5], [1, 2], [-1, 1])",
        "Slice(t, [0, 2], [1, 5], [1, 1])",
        "StridedSlice(t, [0, 1, 6], [0, 4, 0], [1, 1, -2], begin_mask=[1, 0, 0], end_mask=[1, 0, 1])",
        "Interpolate(t, [9, 5], [1, 2], mode=\"linear_onnx\", shape_calculation_mode=\"sizes\")",
        "SpaceToBatch(t, [1, 2, 3, 1], [0, 0, 1, 0], [0, 2, 0, 0])",
        "BatchToSpace(t, [1, 1, 2, 1], [0, 1, 0, 0], [0, 0, 3, 0])",
        "Squeeze(Unsqueeze(t, [2]), [2])",
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        check_count(arena_format(&arena, INPUT "column = Const(random=2) : f32[8,1]\n" BACK("%s"),
                                 nodes[i]),
                    0);
    }
    arena_free(&arena);
}

static void reductions_drop_axes(void **state) {
    (void)state;
    check(INPUT "y = Result(ReduceMean(t, [1, 2]))", "ReduceMean");
    check(INPUT "y = Result(Transpose(ReduceSum(t, [1]), [0, 2, 1]))", "ReduceSum");
}

static void residuals_and_gates_move_together(void **state) {
    (void)state;
    check(INPUT WEIGHTS
          "a = ReLU(t)\n"
          "pooled = Reshape(ReduceMean(a, [1, 2]), [2, 1, 1, 4])\n"
          "gate = Transpose(Convolution(Transpose(pooled, [0, 3, 1, 2]), w), [0, 2, 3, 1])\n"
          "sum = Add(Multiply(a, Sigmoid(gate)), a)\n" BACK("sum"),
          "ReLU ReduceMean Reshape Reshape Convolution Sigmoid Multiply Add");
}

static void computed_operands_of_lower_rank_are_reshaped(void **state) {
    (void)state;
    check(INPUT "bias = Parameter() : f32[4]\n" BACK("Add(t, bias)"), "Unsqueeze Add");
}

static void shapes_are_read_before_the_transpose(void **state) {
    (void)state;
    check_count("x = Parameter() : f32[n,4,h,w]\nt = Transpose(x, [0, 2, 3, 1])\n"
                "a = ReLU(t)\nsize = Result(ShapeOf(a))\n" BACK("a"),
                0);
}

static void a_side_branch_does_not_hold_up_the_rest(void **state) {
    (void)state;
    check(INPUT "a = ReLU(t)\nlarge = Result(Tile(a, [1, 3, 3, 1]))\n" BACK("a"),
          "ReLU Transpose Tile");
}

static void convolutions_meet_their_padding_and_bias(void **state) {
    (void)state;
    check("x = Parameter() : f32[2,6,8,4]\n" WEIGHTS
          "padded = Pad(x, [0, 1, 1, 0], [0, 1, 1, 0], pad_mode=\"constant\")\n"
          "conv = Transpose(Convolution(Transpose(padded, [0, 3, 1, 2]), w), [0, 2, 3, 1])\n"
          "y = Result(ReLU(Add(conv, [1, 2, 3, 4])))",
          "Transpose Pad Convolution Add ReLU Transpose");
}

static void pools_meet_their_padding_too(void **state) {
    (void)state;
    check("x = Parameter() : f32[2,6,8,4]\n"
          "parts = SpaceToBatch(x, [1, 2, 2, 1], [0, 0, 0, 0], [0, 0, 0, 0])\n"
          "pool = AvgPool(Transpose(parts, [0, 3, 1, 2]), kernel=[2, 2])\n"
          "y = Result(BatchToSpace(Transpose(pool, [0, 2, 3, 1]), [1, 2, 2, 1], [0, 0, 0, 0], "
          "[0, 0, 0, 0]))",
          "Transpose SpaceToBatch AvgPool BatchToSpace Transpose");
}

static void nothing_moves_without_gain(void **state) {
    (void)state;
    check_untouched(INPUT "y = Result(ReLU(t))");
    check_untouched(INPUT "s = Split(t, 3, num_splits=2)\na = Result(s:0)\nb = Result(s:1)");
    check_untouched(INPUT "u = Parameter() : f32[2,6,8,4]\nv = Parameter() : f32[2,6,8,4]\n"
                          "y = Result(Add(Add(t, u), v))");
    /* Two small Transposes would become one large one. */
    check_untouched(INPUT
                    "y = Result(Tile(Add(t, Transpose(ReLU(x), [0, 2, 3, 1])), [1, 4, 4, 1]))");
}

static void unsafe_moves_are_refused(void **state) {
    (void)state;
    check_untouched("x = Parameter() : f32[2,4,4,4]\nt = Transpose(x, [0, 2, 3, 1])\n" BACK(
        "PReLU(t, [1, 2, 3, 4])"));
    check_untouched(INPUT BACK("SpaceToBatch(t, [1, 2, 1, 2], [0, 0, 0, 0], [0, 0, 0, 0])"));
    check_untouched(INPUT BACK("Reshape(t, [2, 8, 6, 4])"));
    check_untouched(INPUT
                    "axes = Parameter() : i64[1]\n" BACK("ReduceSum(t, axes, keep_dims=true)"));
}

static void transformers_stay_as_they_are(void **state) {
    (void)state;
    check_untouched(
        INPUT BACK("MVN(t, [-1], eps=1e-5, normalize_variance=true, eps_mode=\"inside_sqrt\")"));
    /* The residual of a ConvNeXt block. */
    check_untouched("u = Parameter() : f32[2,6,8,4]\nv = Parameter() : f32[2,6,8,4]\n" WEIGHTS
                    "sum = Add(Transpose(u, [0, 3, 1, 2]), Transpose(v, [0, 3, 1, 2]))\n"
                    "y = Result(Convolution(sum, w))");
    check_untouched(INPUT BACK("Subtract(t, ReduceMean(t, [-1], keep_dims=true))"));
    check_untouched("q = Parameter() : f32[1,2,5,3]\nk = Parameter() : f32[1,5,2,3]\n"
                    "y = Result(MatMul(q, Transpose(Transpose(k, [0, 2, 1, 3]), [0, 1, 3, 2])))");
}

static void the_working_node_keeps_its_name(void **state) {
    (void)state;
    Session *session = support_run(INPUT "act = ReLU(t)\n" BACK("act"), "transpose-sinking");
    Error error;
    assert_true(node_is(model_find_node(session->model, "act", &error), "ReLU"));
    session_free(session);
}

static uint32_t draw(uint32_t *seed, uint32_t limit) {
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 16) % limit;
}

static double transposed_elements(Model *model) {
    NodeList nodes = {0};
    model_list_nodes(model, "Transpose", &nodes);
    double total = 0;
    for (size_t i = 0; i < nodes.count; i++)
        total += (double)shape_count(&nodes.items[i]->outputs[0]->shape);
    LIST_FREE(&nodes);
    return total;
}

/* Each size is 3 or 1, so that any two tensors broadcast. */
static void random_graphs_never_get_worse(void **state) {
    (void)state;
    static const char *const forms[] = {
        "Transpose(n%u, [0, 2, 3, 1])",
        "Transpose(n%u, [0, 3, 1, 2])",
        "Transpose(n%u, [1, 0, 3, 2])",
        "Add(n%u, n%u)",
        "Maximum(n%u, n%u)",
        "Tanh(n%u)",
        "Multiply(n%u, [1, 2, 3])",
        "ReduceMax(n%u, [1], keep_dims=true)",
        "Unsqueeze(ReduceSum(n%u, [3]), [2])",
        "Add(ReduceSum(n%u, [0, 2]), n%u)",
        "Convolution(Add(n%u, full), w)",
    };
    for (uint32_t trial = 0, seed = 1; trial < 300; trial++) {
        Text graph = {0};
        text_append(&graph,
                    "n0 = Parameter() : f32[3,3,3,3]\nfull = Const(random=1) : f32[3,3,3,3]\n"
                    "w = Const(random=2) : f32[3,3,1,1]\n");
        for (uint32_t i = 1; i <= 14; i++) {
            uint32_t first = i - 1 - draw(&seed, MIN(i, 2)), second = draw(&seed, i);
            text_format(&graph, "n%u = ", i);
            text_format(&graph, forms[draw(&seed, COUNT_OF(forms))], first, second);
            text_format(&graph, i == 14 || draw(&seed, 8) == 0 ? "\ny%u = Result(n%u)\n" : "\n", i,
                        i);
        }
        Session *session = support_run(text_string(&graph), "transpose-sinking");
        assert_same_values(session);
        history_seek(session->model, history_last_step(session->model));
        size_t count = support_count_ops(session, "Transpose");
        double elements = transposed_elements(session->model);
        history_seek(session->model, 0);
        if (count > support_count_ops(session, "Transpose") ||
            elements > transposed_elements(session->model))
            fail_msg("worse:\n%s", text_string(&graph));
        session_free(session);
        text_free(&graph);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_cancel_or_merge),
        cmocka_unit_test(every_op_is_passed),
        cmocka_unit_test(reductions_drop_axes),
        cmocka_unit_test(residuals_and_gates_move_together),
        cmocka_unit_test(computed_operands_of_lower_rank_are_reshaped),
        cmocka_unit_test(shapes_are_read_before_the_transpose),
        cmocka_unit_test(a_side_branch_does_not_hold_up_the_rest),
        cmocka_unit_test(convolutions_meet_their_padding_and_bias),
        cmocka_unit_test(pools_meet_their_padding_too),
        cmocka_unit_test(nothing_moves_without_gain),
        cmocka_unit_test(unsafe_moves_are_refused),
        cmocka_unit_test(transformers_stay_as_they_are),
        cmocka_unit_test(the_working_node_keeps_its_name),
        cmocka_unit_test(random_graphs_never_get_worse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
