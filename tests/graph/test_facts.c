/* Element types, dimensions, shapes and constants. */
#include <math.h>

#include "src/graph/infer.h"
#include "tests/support/support.h"

static void assert_dim(const Symbols *symbols, Dim dim, const char *expected) {
    Text text = {0};
    dim_print(&text, symbols, dim);
    assert_string_equal(text_string(&text), expected);
    text_free(&text);
}

static void equal_polynomials_are_one_dim(void **state) {
    (void)state;
    Symbols *symbols = symbols_create();
    Dim batch = dim_symbol(symbols, "batch"), seq = dim_symbol(symbols, "seq");
    Dim rows = dim_multiply(symbols, dim_multiply(symbols, seq, 12), batch);
    assert_dim(symbols, rows, "12*batch*seq");
    assert_int_equal(dim_parse(symbols, "seq*batch*12"), rows);
    assert_int_equal(dim_divide_exactly(symbols, rows, dim_multiply(symbols, batch, 12)), seq);
    assert_int_equal(dim_divide_exactly(symbols, rows, 5), DIM_UNKNOWN);
    Dim longer = dim_add(symbols, seq, 1);
    assert_int_equal(dim_subtract(symbols, longer, seq), 1);
    assert_int_equal(dim_divide_exactly(symbols, dim_multiply(symbols, longer, batch), longer),
                     batch);
    assert_int_equal(dim_divide(symbols, longer, 2), dim_divide(symbols, longer, 2));
    assert_int_equal(dim_divide(symbols, -7, 2), -4);
    assert_false(dim_never_negative(symbols, dim_subtract(symbols, seq, 1)));
    assert_dim(symbols, dim_add(symbols, dim_fresh(symbols), 1), "?");
    assert_int_equal(dim_multiply(symbols, INT64_MAX, 2), DIM_UNKNOWN);
    assert_int_equal(dim_unlimited(symbols, dim_at_most(symbols, seq, 512)), seq);
    symbols_free(symbols);
}

static void broadcasting_claims_only_what_always_holds(void **state) {
    (void)state;
    Symbols *symbols = symbols_create();
    Dim n = dim_symbol(symbols, "n"), m = dim_symbol(symbols, "m");
    Shape out;
    assert_true(shape_broadcast(&SHAPE(n, 1, m, n), &SHAPE(3, 4, m), &out));
    assert_string_equal(shape_label(symbols, &out).text, "[n,3,4,?]");
    assert_false(shape_broadcast(&SHAPE(2, 3), &SHAPE(2), &out));
    assert_true(shape_absorbs(&SHAPE(n, 3), &SHAPE(1, 3)));
    assert_false(shape_absorbs(&SHAPE(n, 3), &SHAPE(2, 3)));
    assert_false(shape_absorbs(&SHAPE(3), &SHAPE(1, 1)));
    assert_int_equal(shape_count(&SHAPE((Dim)1 << 40, (Dim)1 << 40, 0)), -1);
    symbols_free(symbols);
}

static unsigned code_of(ElementType type, double value) {
    uint16_t code = 0;
    elements_store_reals(type, &code, 0, 1, &value);
    return code;
}

static void narrow_reals_round_to_the_nearest_even(void **state) {
    (void)state;
    assert_int_equal(code_of(TYPE_F16, 1), 0x3c00);
    assert_int_equal(code_of(TYPE_F16, 2049), 0x6800);
    assert_int_equal(code_of(TYPE_F16, 2051), 0x6802);
    assert_int_equal(code_of(TYPE_F16, 65519), 0x7bff);
    assert_int_equal(code_of(TYPE_F16, 65520), 0x7c00);
    assert_int_equal(code_of(TYPE_F16, -0x1p-24), 0x8001);
    assert_int_equal(code_of(TYPE_F16, 0x1p-25), 0);
    assert_int_equal(code_of(TYPE_BF16, 3.140625), 0x4049);
    assert_int_equal(code_of(TYPE_F8E4M3, 448), 0x7e);
    assert_int_equal(code_of(TYPE_F8E5M2, -INFINITY), 0xfc);
    for (unsigned code = 0; code <= UINT16_MAX; code++) {
        double value = element_real(TYPE_F16, &(uint16_t){(uint16_t)code}, 0);
        assert_true(isnan(value) ? (code & 0x7fff) > 0x7c00 : code_of(TYPE_F16, value) == code);
    }
}

static void a_run_of_floats_narrows_as_each_does_alone(void **state) {
    (void)state;
    const float floats[] = {2049, 2051,      65519, 65520, -0x1p-24F, 0x1p-25F,
                            0.1F, -INFINITY, 3e-6F, -0.0F, 1e9F};
    uint16_t halves[COUNT_OF(floats)];
    elements_convert(TYPE_F32, floats, TYPE_F16, halves, COUNT_OF(floats));
    for (size_t i = 0; i < COUNT_OF(floats); i++)
        assert_int_equal(halves[i], code_of(TYPE_F16, floats[i]));
}

static void four_bit_integers_pack_low_half_first(void **state) {
    (void)state;
    uint8_t bytes[2];
    elements_store_integers(TYPE_I4, bytes, 0, 3, (const int64_t[]){-8, 7, -1});
    assert_memory_equal(bytes, "\x78\x0f", 2);
    assert_int_equal(element_integer(TYPE_I4, bytes, 0), -8);
    assert_int_equal(element_integer(TYPE_U4, bytes, 2), 15);
}

static const Node *node_named(const Session *session, const char *name) {
    Error error;
    const Node *node = model_find_node(session->model, name, &error);
    assert_ok(node, &error);
    return node;
}

static void large_values_are_recipes_and_growth_is_not_folded(void **state) {
    (void)state;
    Session *session =
        support_read("w = Const(3) : f32[100,100]\nscaled = Multiply(w, 2)\n"
                     "giant = Broadcast(f32(1), [100000, 100000])\n"
                     "q = Const(1) : i8[4]\nwide = Convert(q, destination_type=f32)\n"
                     "a = Result(scaled)\nb = Result(giant)\nc = Result(wide)\n");
    const Node *scaled = node_named(session, "scaled");
    Array array;
    Error error;
    assert_null(scaled->outputs[0]->constant->bytes);
    assert_ok(constant_load(scaled->outputs[0]->constant, &array, &error), &error);
    assert_true(array_real(&array, 9999) == 6);
    assert_true(node_is_foldable(scaled));
    assert_false(node_is_foldable(node_named(session, "giant")));
    assert_false(node_is_foldable(node_named(session, "wide")));
    array_free(&array);
    session_free(session);
}

static void symbols_pass_through_shape_arithmetic(void **state) {
    (void)state;
    Session *session =
        support_read("x = Parameter() : f32[batch,seq,768]\n"
                     "lead = Gather(ShapeOf(x), i64([0, 1]), 0)\n"
                     "heads = Reshape(x, Concat(lead, [12, -1], axis=0))\ny = Result(heads)\n");
    const Tensor *heads = node_named(session, "heads")->outputs[0];
    assert_string_equal(tensor_label(session->model->symbols, heads).text, "f32[batch,seq,12,64]");
    session_free(session);
}

static void sizes_cancel_only_if_they_come_from_the_same_inputs(void **state) {
    (void)state;
    Session *session =
        support_run("tokens = Parameter() : i64[1,seq]\nmask = Parameter() : i64[1,seq]\n"
                    "past = Subtract(ShapeOf(mask), ShapeOf(tokens))\ny = Result(past)\n",
                    NULL);
    assert_ops(session, "ShapeOf ShapeOf Subtract");
    session_free(session);
    session =
        support_run("tokens = Parameter() : i64[1,seq]\nmask = Parameter() : i64[1,seq]\n"
                    "past = Subtract(ShapeOf(Abs(tokens)), ShapeOf(tokens))\ny = Result(past)\n",
                    NULL);
    assert_ops(session, "");
    session_free(session);
}

static void an_integer_attribute_may_be_written_as_a_whole_real(void **state) {
    (void)state;
    Session *session = support_run(
        "x = Parameter() : f32[2,3,4]\nflat = onnx.Flatten(x, axis=2.0)\ny = Result(flat)\n", NULL);
    assert_string_equal(tensor_label(NULL, node_named(session, "flat")->outputs[0]).text,
                        "f32[6,4]");
    session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_polynomials_are_one_dim),
        cmocka_unit_test(broadcasting_claims_only_what_always_holds),
        cmocka_unit_test(narrow_reals_round_to_the_nearest_even),
        cmocka_unit_test(a_run_of_floats_narrows_as_each_does_alone),
        cmocka_unit_test(four_bit_integers_pack_low_half_first),
        cmocka_unit_test(large_values_are_recipes_and_growth_is_not_folded),
        cmocka_unit_test(sizes_cancel_only_if_they_come_from_the_same_inputs),
        cmocka_unit_test(an_integer_attribute_may_be_written_as_a_whole_real),
        cmocka_unit_test(symbols_pass_through_shape_arithmetic),
    };
    return cmocka_run_group_tests_name("facts", tests, NULL, NULL);
}
