#include <math.h>

#include "tests/formats/graphs.h"
#include "tests/support/scratch.h"

static const WriteOptions compressed = {.compress_to_fp16 = true};

/* Writes a.xml, and checks that it has the same bytes once read back and written again. */
static const char *write_ir(Scratch *scratch, const char *graph, WriteOptions options) {
    scratch_export(scratch, scratch_graph(scratch, graph), "a.xml", options);
    scratch_export(scratch, scratch_open(scratch, "a.xml"), "b.xml", (WriteOptions){0});
    assert_string_equal(scratch_read(scratch, "b.xml"), scratch_read(scratch, "a.xml"));
    assert_true(scratch_files_equal(scratch, "a.bin", "b.bin"));
    return scratch_read(scratch, "a.xml");
}

static const Constant *constant_named(Model *model, const char *name) {
    Error error;
    const Node *node = model_find_node(model, name, &error);
    assert_ok(node, &error);
    return node->outputs[0]->constant;
}

static void a_graph_reads_back_as_it_was(void **state) {
    const char *xml = write_ir(*state, dense_graph, (WriteOptions){0});
    assert_contains(xml, "<data element_type=\"f32\" shape=\"?,32\"/>");
    assert_contains(xml, "type=\"SoftMax\" version=\"opset8\"");
    Model *source = scratch_graph(*state, dense_graph), *read = scratch_open(*state, "a.xml");
    assert_string_equal(scratch_print(*state, read), scratch_print(*state, source));
    assert_memory_equal(constant_named(read, "w")->bytes, constant_named(source, "w")->bytes,
                        sizeof(float) * 32 * 48);
}

static void bodies_have_port_maps(void **state) {
    const char *xml = write_ir(*state, loop_graph, (WriteOptions){0});
    assert_contains(xml,
                    "<input external_port_id=\"2\" internal_layer_id=\"1\" axis=\"0\" start=\"-1\" "
                    "end=\"0\" stride=\"-1\" part_size=\"1\"/>");
    assert_contains(
        xml, "external_port_id=\"-1\" internal_layer_id=\"0\" purpose=\"current_iteration\"");
    assert_contains(xml, "<then_port_map>");
    assert_string_equal(scratch_print(*state, scratch_open(*state, "a.xml")),
                        scratch_print(*state, scratch_graph(*state, loop_graph)));
}

static void ends_keep_their_names_and_order(void **state) {
    const char *xml = write_ir(*state,
                               "b = Parameter() : f32[2] as `b,1`\n"
                               "inner = ReLU(b) : f32[2] as second\n"
                               "sum = Add(inner, a)\n"
                               "a = Parameter() : f32[2]\n"
                               "second = Result(sum)\n"
                               "first = Result(sum)\n"
                               "copy = Result(a)\n"
                               "a = Result(a)\n",
                               (WriteOptions){0});
    assert_contains(xml, "names=\"b\\,1\"");
    assert_contains(xml, "names=\"sum,second\"");
    assert_null(strstr(xml, " names=\"second\""));
    const char *read = scratch_print(*state, scratch_open(*state, "a.xml"));
    assert_contains(read, "b = Parameter() : f32[2] as `b,1`\na = Parameter() : f32[2]\n");
    assert_contains(read, "second = Result(sum)\n"
                          "first/Identity = Identity(sum) : f32[2]\n"
                          "first = Result(first/Identity)\n"
                          "copy/Identity = Identity(a) : f32[2]\n"
                          "copy = Result(copy/Identity)\n"
                          "a = Result(a)\n");
}

static void names_stay_text(void **state) {
    const char *xml =
        write_ir(*state,
                 "`<a&\"\\n\\x01\\xff\\xef\\xbf\\xbe\xc3\xa9` = Parameter() : f32[2]\n"
                 "`\\x02` = ReLU(`<a&\"\\n\\x01\\xff\\xef\\xbf\\xbe\xc3\xa9`)\n"
                 "`\\\\x02` = ReLU(`\\x02`)\n"
                 "`end\\\\` = Result(`\\\\x02`)\n",
                 (WriteOptions){0});
    assert_contains(xml, " name=\"&lt;a&amp;&quot;&#10;\\x01\\xff\\xef\\xbf\\xbe\xc3\xa9\"");
    assert_contains(xml, " name=\"\\x02_2\"");
    assert_contains(xml, "output_names=\"end\\x5c\"");
}

static void reals_are_exact(void **state) {
    assert_contains(write_ir(*state,
                             "x = Parameter() : f64[2]\n"
                             "y = Result(Clamp(x, min=0.10000000149011612, max=inf))",
                             (WriteOptions){0}),
                    "min=\"0.10000000149011612\" max=\"1.7976931348623157e+308\"");
}

static void equal_small_constants_are_stored_once(void **state) {
    write_ir(*state,
             "x = Parameter() : f64[2]\n"
             "y = Result(Add(Multiply(Add(x, [1, 2]), [3, 4]), [1, 2]))",
             (WriteOptions){0});
    assert_int_equal(scratch_size(*state, "a.bin"), 4 * sizeof(double));
}

static void a_filled_constant_is_written_out(void **state) {
    write_ir(*state, "c = Const(7) : i16[300,1000]\ny = Result(c)", (WriteOptions){0});
    const Constant *constant = constant_named(scratch_open(*state, "a.xml"), "c");
    for (size_t i = 0; i < constant->count; i++)
        assert_int_equal(constant_integer(constant, i), 7);
}

static void recipes_are_computed(void **state) {
    static const char graph[] = "w = Const(random=3) : f32[300,400]\n"
                                "t = Transpose(Multiply(w, 2), [1, 0])\ny = Result(t)";
    Session *session = support_run(graph, NULL);
    assert_ops(session, "");
    scratch_export(*state, session->model, "a.xml", (WriteOptions){0});
    session_free(session);
    const Constant *source = constant_named(scratch_graph(*state, graph), "w");
    const Constant *written = constant_named(scratch_open(*state, "a.xml"), "t");
    for (size_t i = 0; i < source->count; i++)
        assert_true(constant_real(written, i % 400 * 300 + i / 400) ==
                    2 * constant_real(source, i));
}

static void compression_halves_the_weights(void **state) {
    const char *xml = write_ir(*state, dense_graph, compressed);
    assert_contains(xml, "<attribute name=\"decompression\" version=\"0\"/>");
    assert_int_equal(scratch_size(*state, "a.bin"), 2 * (32 * 48 + 48));
    const Constant *source = constant_named(scratch_graph(*state, dense_graph), "w");
    const Constant *half = constant_named(scratch_open(*state, "a.xml"), "w_compressed");
    for (size_t i = 0; i < source->count; i++)
        assert_true(fabs(constant_real(half, i) - constant_real(source, i)) <= 0x1p-11);
}

static void compression_survives_the_passes(void **state) {
    Scratch *scratch = *state;
    write_ir(scratch, dense_graph, compressed);
    Session *session = support_open(scratch_path(scratch, "a.xml"));
    scratch_export(scratch, session->model, "c.xml", (WriteOptions){0});
    session_free(session);
    assert_string_equal(scratch_read(scratch, "c.xml"), scratch_read(scratch, "a.xml"));
    assert_true(scratch_files_equal(scratch, "a.bin", "c.bin"));
}

static void compression_spares_what_it_would_harm(void **state) {
    const char *xml =
        write_ir(*state,
                 "x = Parameter() : f32[n,2]\n"
                 "fits = Const([0.3, 0.7]) : f32[2]\n"
                 "large = Const([1, 70000]) : f32[2]\n"
                 "tiny = Const([1e-7, 2e-7]) : f32[2]\n"
                 "epsilon = Const(0.001) : f32[]\n"
                 "scales = Const([0.3, 1]) : f32[2]\n"
                 "size = Multiply(Convert(ShapeOf(x), destination_type=f32), scales)\n"
                 "sum = Add(Add(Add(Add(x, fits), large), tiny), epsilon)\n"
                 "y = Result(sum)\n"
                 "z = Result(Broadcast(f32(0.1), Convert(size, destination_type=i64)))\n",
                 compressed);
    const char *only = strstr(xml, "_compressed");
    assert_contains(xml, "fits_compressed");
    assert_null(strstr(only + 1, "_compressed"));
}

static void quantised_weights_leave_activations_exact(void **state) {
    assert_null(strstr(write_ir(*state, dense_graph, (WriteOptions){0}), "runtime_options"));
    assert_contains(write_ir(*state,
                             "w = Const(random=1) : i4[33,33]\n"
                             "y = Result(Convert(w, destination_type=f32))",
                             (WriteOptions){0}),
                    "<DYNAMIC_QUANTIZATION_GROUP_SIZE value=\"0\">");
}

static void what_ir_cannot_hold_is_refused(void **state) {
    static const char *const cases[][2] = {
        {"c = Const() : f32[1000]\ny = Result(c)", "node c: its values are absent"},
        {"n = onnx.Odd()\ny = Result(n)", "node n: IR has no layer for onnx.Odd"},
        {"c = Const(1) : f64[1000000,1000000]\ny = Result(c)", "the disk has"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        assert_false(formats_write(scratch_graph(*state, cases[i][0]),
                                   scratch_path(*state, "a.xml"), NULL, &error));
        assert_contains(error.message, cases[i][1]);
    }
    assert_string_equal(scratch_list(*state), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_graph_reads_back_as_it_was),
        scratch_test(bodies_have_port_maps),
        scratch_test(ends_keep_their_names_and_order),
        scratch_test(names_stay_text),
        scratch_test(reals_are_exact),
        scratch_test(equal_small_constants_are_stored_once),
        scratch_test(a_filled_constant_is_written_out),
        scratch_test(recipes_are_computed),
        scratch_test(compression_halves_the_weights),
        scratch_test(compression_survives_the_passes),
        scratch_test(compression_spares_what_it_would_harm),
        scratch_test(quantised_weights_leave_activations_exact),
        scratch_test(what_ir_cannot_hold_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
