/* The ways in which exporters write what the fusions look for, each through the whole pipeline. */
#include "src/inspect/why.h"
#include "tests/support/misses.h"
#include "tests/support/values.h"

#define HEADS                                                                                      \
    "q = Parameter() : f32[batch,2,3,4]\nk = Parameter() : f32[batch,2,4,3]\n"                     \
    "v = Parameter() : f32[batch,2,3,4]\nbias = Parameter() : f32[batch,1,3,3]\n"
#define SCORES HEADS "s = MatMul(q, k)\n"
#define JOINED                                                                                     \
    HEADS "s = MatMul(Reshape(q, [-1, 3, 4]), Reshape(k, [-1, 4, 3]))\n"                           \
          "values = Reshape(v, [-1, 3, 4])\n"
/* The second query may see no key. */
#define KEEP "keep = Const([1, 0, 1, 0, 0, 0, 1, 1, 0]) : boolean[3,3]\n"
#define SOFTMAX(logits) "p = SoftMax(" logits ", axis=-1)\n"
#define CONTEXT(weights) "y = Result(MatMul(" weights ", v))\n"
#define SPLIT_CONTEXT "y = Result(Reshape(MatMul(p, values), [-1, 2, 3, 4]))\n"
#define ROWS "x = Parameter() : f32[batch,5,8]\n"
#define ATTENTION "ScaledDotProductAttention"

static void check_counts(const char *graph, const char *op, size_t count, const char *absent) {
    Session *session = support_run(graph, NULL);
    if (support_count_ops(session, op) != count || support_count_ops(session, absent) != 0)
        fail_msg("expected %zu %s and none of %s from\n%s", count, op, absent, graph);
    assert_same_values(session);
    session_free(session);
}

static void check_attention(const char *graph) {
    check_counts(graph, ATTENTION, 1, "MatMul SoftMax Einsum");
}

static void check_left_alone(const char *graph) {
    Session *session = support_run(graph, NULL);
    assert_int_equal(support_count_rewrites(session, "attention-normalize"), 0);
    assert_int_equal(support_count_ops(session, ATTENTION), 0);
    session_free(session);
}

static void check_ops(const char *graph, const char *ops) {
    Session *session = support_run(graph, NULL);
    assert_ops(session, ops);
    assert_same_values(session);
    session_free(session);
}

static void fully_masked_rows_keep_their_result(void **state) {
    (void)state;
    check_attention(SCORES KEEP SOFTMAX("Add(s, Select(keep, f32(0), f32(-inf)))")
                        CONTEXT("Select(IsNaN(p), 0, p)"));
    check_attention(SCORES SOFTMAX("s") CONTEXT("Select(IsNaN(p), 0, p)"));
    check_attention(SCORES KEEP SOFTMAX("Select(keep, s, -3e38)") CONTEXT("Select(keep, p, 0)"));
    check_attention(SCORES KEEP SOFTMAX("Select(keep, -inf, s)") CONTEXT("Select(keep, 0, p)"));
    check_attention(SCORES KEEP SOFTMAX("Select(keep, s, -1e9)") CONTEXT("p"));
    check_attention(SCORES KEEP SOFTMAX("Select(keep, Add(s, bias), -1e9)") CONTEXT("p"));
}

static void other_selects_are_no_masks(void **state) {
    (void)state;
    check_left_alone(SCORES KEEP SOFTMAX("Select(keep, s, -100)") CONTEXT("p"));
    check_left_alone(SCORES KEEP SOFTMAX("Add(Select(keep, s, -1e9), bias)") CONTEXT("p"));
    check_left_alone(SCORES KEEP SOFTMAX("s") CONTEXT("Select(keep, p, 0)"));
    check_left_alone(SCORES KEEP SOFTMAX("Select(keep, s, -3e38)") CONTEXT("Select(keep, 0, p)"));
    check_left_alone(SCORES SOFTMAX("Add(s, bias)") CONTEXT("Select(IsNaN(p), 1, p)"));
}

static void steps_come_in_any_order(void **state) {
    (void)state;
    check_attention(SCORES SOFTMAX("Multiply(Add(s, bias), 0.5)") CONTEXT("p"));
    check_attention(SCORES SOFTMAX("Subtract(s, bias)") CONTEXT("p"));
    check_attention(SCORES KEEP SOFTMAX("Add(Divide(Select(keep, s, -3e38), 2), bias)")
                        CONTEXT("p"));
    check_attention(SCORES KEEP SOFTMAX("Select(keep, Add(s, bias), -3e38)") CONTEXT("p"));
    check_attention(SCORES SOFTMAX("Maximum(Add(s, bias), -3e38)") CONTEXT("p"));
    check_left_alone(SCORES SOFTMAX("Maximum(Add(s, bias), -1)") CONTEXT("p"));
}

static void a_factor_for_each_head_moves_to_the_queries(void **state) {
    (void)state;
    check_attention(SCORES "f = Const([2, -3]) : f32[2,1,1]\n" SOFTMAX("Multiply(s, f)")
                        CONTEXT("p"));
    check_left_alone(SCORES SOFTMAX("Multiply(s, [1, 2, 3])") CONTEXT("p"));
}

static void joined_heads_are_split_again(void **state) {
    (void)state;
    check_ops(JOINED SOFTMAX("Reshape(Add(Reshape(s, [-1, 2, 3, 3]), bias), [-1, 3, 3])")
                  SPLIT_CONTEXT,
              "Transpose " ATTENTION);
    check_attention(JOINED "slopes = Reshape(Concat(bias, Exp(bias), axis=1), [-1, 3, 3])\n"
                           "split = SoftMax(Reshape(Add(s, slopes), [-1, 2, 3, 3]), axis=3)\n"
                           "p = Reshape(split, [-1, 3, 3])\n" SPLIT_CONTEXT);
    check_left_alone(
        JOINED "p = Reshape(SoftMax(Reshape(s, [-1, 1, 9]), axis=2), [-1, 3, 3])\n" SPLIT_CONTEXT);
}

#define GRID                                                                                       \
    "q = Parameter() : f32[n,4,2]\nk = Parameter() : f32[n,2,4]\nv = Parameter() : f32[n,4,2]\n"   \
    "rows = Parameter() : f32[n,2,2,2,1]\ngrid = Reshape(MatMul(q, k), [-1, 2, 2, 2, 2])\n"

static void a_bias_may_be_added_on_a_grid(void **state) {
    (void)state;
    check_attention(GRID SOFTMAX("Reshape(Add(grid, rows), [-1, 4, 4])") CONTEXT("p"));
    check_left_alone(GRID SOFTMAX("Reshape(Multiply(grid, rows), [-1, 4, 4])") CONTEXT("p"));
    check_left_alone(GRID SOFTMAX("Add(grid, rows)") CONTEXT("Reshape(p, [-1, 4, 4])"));
}

static void a_mask_may_take_its_shape_from_the_scores(void **state) {
    (void)state;
    check_attention(SCORES KEEP SOFTMAX("Select(Broadcast(keep, ShapeOf(s)), s, -3e38)")
                        CONTEXT("p"));
}

static void heads_may_share_keys_and_values(void **state) {
    (void)state;
    check_attention("q = Parameter() : f32[2,2,3,4]\nk = Parameter() : f32[2,1,4,3]\n"
                    "v = Parameter() : f32[2,1,3,4]\n" SOFTMAX("MatMul(q, k)") CONTEXT("p"));
}

static void the_softmax_may_be_wider_than_the_values(void **state) {
    (void)state;
    check_attention("q = Parameter() : f32[2,3,4]\nk = Parameter() : f32[2,4,3]\n"
                    "v = Parameter() : f16[2,3,4]\n" SOFTMAX("MatMul(q, k)")
                        CONTEXT("Convert(p, destination_type=f16)"));
}

static void the_values_may_come_first(void **state) {
    (void)state;
    check_attention(SCORES SOFTMAX("s") "y = Result(MatMul(k, Transpose(p, [0, 1, 3, 2])))\n");
    check_left_alone(SCORES SOFTMAX("s") "y = Result(MatMul(k, p))\n");
}

static void keys_are_not_transposed_and_back(void **state) {
    (void)state;
    check_ops("q = Parameter() : f32[2,2,3,4]\nv = Parameter() : f32[2,2,3,4]\n"
              "k = Parameter() : f32[4,3,4]\n"
              "keys = Reshape(Transpose(k, [0, 2, 1]), [-1, 2, 4, 3])\n" SOFTMAX("MatMul(q, keys)")
                  CONTEXT("p"),
              "Reshape " ATTENTION);
}

#define EINSUM(a, b, equation)                                                                     \
    "a = Parameter() : f32" a "\nb = Parameter() : f32" b "\n"                                     \
    "y = Result(Einsum(a, b, equation=\"" equation "\"))\n"

static void einsums_that_are_products_become_matmuls(void **state) {
    (void)state;
    check_attention("q = Parameter() : f32[n,3,2,4]\nk = Parameter() : f32[n,5,2,4]\n"
                    "v = Parameter() : f32[n,5,2,4]\n"
                    "p = SoftMax(Einsum(k, q, equation=\"aecd,abcd->acbe\"), axis=3)\n"
                    "y = Result(Einsum(p, v, equation=\"acbe,aecd->abcd\"))\n");
    check_ops(EINSUM("[2,2,3,4]", "[2,1,5,4]", "...id, ...jd -> ...ij"), "MatMul");
    check_counts(EINSUM("[3,2,4]", "[5,4,2]", "ibd,jdb->jbi"), "MatMul", 1, "Einsum");
    check_ops(EINSUM("[3,3]", "[3,4]", "ii,ij->ij"), "Einsum");
    check_ops(EINSUM("[3,1]", "[4,5]", "ik,kj->ij"), "Einsum");
    check_ops(EINSUM("[3,4]", "[4,5]", "ik,kj->i"), "Einsum");
    check_ops(EINSUM("[3,4]", "[4,5]", "ik,kj->k"), "Einsum");
    check_ops(EINSUM("[3,4]", "[4,5]", "ik,kj->ikj"), "Einsum");
}

static void layer_norms_of_keras_and_of_torch_var(void **state) {
    (void)state;
    check_ops(ROWS "mean = ReduceMean(x, [-1], keep_dims=true)\n"
                   "var = ReduceMean(SquaredDifference(x, mean), [-1], keep_dims=true)\n"
                   "gamma = Const(random=1) : f32[8]\nbeta = Const(random=2) : f32[8]\n"
                   "k = Multiply(Power(Add(var, 0.001), -0.5), gamma)\n"
                   "y = Result(Add(Multiply(x, k), Add(Multiply(Negative(mean), k), beta)))\n",
              "MVN Multiply Add");
    check_ops(ROWS "c = Subtract(x, ReduceMean(x, 2, keep_dims=true))\n"
                   "var = Unsqueeze(ReduceMean(Multiply(c, c), 2), [2])\n"
                   "y = Result(Divide(Subtract(x, ReduceMean(x, [-1], keep_dims=true)),"
                   " Sqrt(Add(var, 0.001))))\n",
              "MVN");
    check_ops(ROWS "y = Result(Unsqueeze(ReduceMean(x, [1]), [2]))\n", "ReduceMean Unsqueeze");
}

#define WIDENED(last)                                                                              \
    "x = Parameter() : f16[batch,8]\n"                                                             \
    "c = Convert(Subtract(x, ReduceMean(x, [1], keep_dims=true)), destination_type=f64)\n"         \
    "n = Divide(c, Sqrt(Add(ReduceMean(Power(c, 2), [1], keep_dims=true), 0.001)))\n"              \
    "y = Result(Convert(n, destination_type=" last "))\n"

static void the_variance_may_be_taken_in_a_wider_type(void **state) {
    (void)state;
    check_ops(WIDENED("f16"), "MVN");
    check_counts(WIDENED("f32"), "ReduceMean", 2, "MVN");
}

static void mish_with_a_threshold(void **state) {
    (void)state;
    check_ops(ROWS "y = Result(Multiply(x, Tanh(Select(Greater(x, 20), x, SoftPlus(x)))))\n",
              "Mish");
}

static void broadcast_zeros_are_not_added(void **state) {
    (void)state;
    check_ops(ROWS "y = Result(Add(Broadcast(f32(0), ShapeOf(x)), Exp(x)))\n", "Exp");
}

static void a_pad_of_nothing_is_no_miss(void **state) {
    (void)state;
    Session *session = support_run(
        "x = Parameter() : f32[1,2,4]\nw = Const(random=1) : f32[3,2,1]\n"
        "y = Result(Convolution(Pad(x, [0, 0, 0], [0, 0, 0], 0, pad_mode=\"constant\"), w))\n",
        NULL);
    Error error;
    WhyReport report;
    assert_ok(why_explain(session, (WhyQuery){0}, NULL, &report, &error), &error);
    assert_int_equal(report.entries.count, 0);
    why_free(&report);
    session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fully_masked_rows_keep_their_result),
        cmocka_unit_test(other_selects_are_no_masks),
        cmocka_unit_test(steps_come_in_any_order),
        cmocka_unit_test(a_factor_for_each_head_moves_to_the_queries),
        cmocka_unit_test(joined_heads_are_split_again),
        cmocka_unit_test(a_bias_may_be_added_on_a_grid),
        cmocka_unit_test(a_mask_may_take_its_shape_from_the_scores),
        cmocka_unit_test(heads_may_share_keys_and_values),
        cmocka_unit_test(the_softmax_may_be_wider_than_the_values),
        cmocka_unit_test(the_values_may_come_first),
        cmocka_unit_test(keys_are_not_transposed_and_back),
        cmocka_unit_test(einsums_that_are_products_become_matmuls),
        cmocka_unit_test(layer_norms_of_keras_and_of_torch_var),
        cmocka_unit_test(the_variance_may_be_taken_in_a_wider_type),
        cmocka_unit_test(mish_with_a_threshold),
        cmocka_unit_test(broadcast_zeros_are_not_added),
        cmocka_unit_test(a_pad_of_nothing_is_no_miss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
