/* The ONNX reader and the wire walk, on files that are written here field by field. */
#include <unistd.h>

#include "src/formats/onnx/onnx.pb-c.h"
#include "src/formats/protobuf/protobuf.h"
#include "tests/support/scratch.h"
#include "tests/support/values.h"

/* A file's fields are spelled as text: `7{...}` is a message, `1=5` a varint, `2'name'` a string
 * and `9<0000803f>` bytes. These are the pieces that the tests share. */
#define MODEL(graph, more) "1=8 8{2=17} 7{" graph "} " more
#define NODE(op, fields) " 1{4'" op "' " fields "} "
#define INPUT(name, dims) " 11{1'" name "' 2{1{1=1 2{" dims "}}}} "
#define OUTPUT(name) " 12{1'" name "'} "
#define WEIGHT(fields) " 5{8'w' " fields "} "
#define ONE_TWO "1=2 2=1 9<0000803f00000040>"
#define EXTERNAL(location, more) "1=2 2=1 14=1 13{1'location' 2'" location "'} " more
#define FUNCTION(name, fields) " 25{1'" name "' 10'local' " fields "} "
#define INNER(op, fields) " 7{4'" op "' " fields "} "

static void append_varint(Text *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        text_append_bytes(out, &(char){(char)(value | 0x80)}, 1);
    text_append_bytes(out, &(char){(char)value}, 1);
}

static const char *encode_fields(Text *out, const char *at);

/* Returns the place of the closing mark. */
static const char *encode_content(Text *out, const char *at) {
    if (*at == '{')
        return encode_fields(out, at + 1);
    const char *end = strchr(at + 1, *at == '<' ? '>' : '\'');
    if (*at == '\'')
        text_append_bytes(out, at + 1, (size_t)(end - at - 1));
    for (const char *digit = at + 1; *at == '<' && digit < end; digit += 2)
        text_append_bytes(out, &(char){(char)strtol((char[]){digit[0], digit[1], 0}, NULL, 16)}, 1);
    return end;
}

static const char *encode_fields(Text *out, const char *at) {
    for (at += strspn(at, " "); *at && *at != '}'; at += strspn(at, " ")) {
        char *end;
        uint64_t number = strtoull(at, &end, 10);
        if (*end == '=') {
            append_varint(out, number << 3);
            append_varint(out, (uint64_t)strtoll(end + 1, &end, 10));
            at = end;
            continue;
        }
        Text content = {0};
        at = encode_content(&content, end) + 1;
        append_varint(out, number << 3 | 2);
        append_varint(out, content.length);
        text_append_bytes(out, text_string(&content), content.length);
        text_free(&content);
    }
    return at;
}

static const char *write_file(Scratch *scratch, const char *name, const char *fields) {
    Text bytes = {0};
    encode_fields(&bytes, fields);
    const char *path = support_write_file(&scratch->arena, scratch->folder, name,
                                          text_string(&bytes), bytes.length);
    text_free(&bytes);
    return path;
}

static Model *open_fields(Scratch *scratch, const char *fields) {
    write_file(scratch, "model.onnx", fields);
    return scratch_open(scratch, "model.onnx");
}

static const char *refusal_of(Scratch *scratch, const char *fields) {
    write_file(scratch, "model.onnx", fields);
    return scratch_refusal(scratch, "model.onnx");
}

static void assert_result(Scratch *scratch, const char *fields, const char *form,
                          const char *elements) {
    Session *session = support_open(write_file(scratch, "model.onnx", fields));
    assert_output(session, form, elements);
    session_free(session);
}

static const Tensor *first_output(const Model *model) {
    NodeList results = {0};
    graph_list_results(model->graph, &results);
    const Tensor *tensor = node_input(results.items[0], 0);
    LIST_FREE(&results);
    if (!tensor)
        support_fail(__FILE__, __LINE__, "the output reads nothing");
    return tensor;
}

static void step_zero_is_the_file_as_written(void **state) {
    Model *model = open_fields(
        *state, MODEL(NODE("Pool", "3'head' 7'vendor' 1't' 1'' 2'y' 5{1'size' 8=2 8=3 20=7}")
                          NODE("Relu", "1'x' 2't'") INPUT("x", "1{2'batch'} 1{1=3}") OUTPUT("y"),
                      "8{1'vendor' 2=4}"));
    const Node *pool = first_output(model)->producer;
    assert_string_equal(pool->op->name, "onnx.vendor.Pool");
    assert_string_equal(pool->name, "head");
    assert_int_equal(pool->version, 4);
    assert_int_equal(node_integers(pool, "size").items[1], 3);
    assert_null(node_input(pool, 1));
    const Node *relu = node_producer(pool, 0);
    assert_int_equal(relu->version, 17);
    assert_string_equal(tensor_label(model->symbols, node_input(relu, 0)).text, "f32[batch,3]");
}

#define NAMED(name) "1{2'" name "'} "

static void placeholders_are_not_names(void **state) {
    static const struct {
        const char *other_input, *dims;
        bool are_equal; /* the last two */
    } cases[] = {
        {"", NAMED("batch") NAMED("n") NAMED("n"), true},
        {"", NAMED("batch") NAMED("?") NAMED("?"), false},
        {"", NAMED("batch") NAMED("None") NAMED("None"), false},
        {"", NAMED("batch") "1{1=-1} 1{1=-1}", false},
        {"", NAMED("n") NAMED("n"), false},
        {"", "1{1=1}" NAMED("n") NAMED("n") NAMED("n"), false},
        {NAMED("n") "1{1=3}" NAMED("n"), NAMED("batch") NAMED("n") NAMED("n"), false},
    };
    Scratch *scratch = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *file =
            arena_format(&scratch->arena, MODEL(INPUT("x", "%s") INPUT("z", "%s") OUTPUT("x"), ""),
                         cases[i].dims, cases[i].other_input);
        Shape shape = first_output(open_fields(scratch, file))->shape;
        assert_int_equal(dim_same(shape.dims[shape.rank - 2], shape.dims[shape.rank - 1]),
                         cases[i].are_equal);
    }
}

static void weights_stay_in_the_file(void **state) {
    Model *model = open_fields(*state, MODEL(WEIGHT(ONE_TWO) INPUT("w", "") OUTPUT("w"), ""));
    const Constant *constant = first_output(model)->constant;
    assert_ptr_equal(constant->file, model->files.items[0]);
    assert_true(constant_real(constant, 1) == 2);
}

static void typed_fields_hold_the_same_values(void **state) {
    static const char *const cases[][3] = {
        {"2=1 4<0000803f> 4<00000040>", "f32[2]", "1 2"},
        {"2=7 7=-5 7=300", "i64[2]", "-5 300"},
        {"2=3 5=-3 5=4", "i8[2]", "-3 4"},
        {"2=10 5<8078808001>", "f16[2]", "1 2"},
        {"2=22 5=47", "i4[2]", "-1 2"},
    };
    Scratch *scratch = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_result(
            scratch,
            arena_format(&scratch->arena, MODEL(WEIGHT("1=2 %s") OUTPUT("w"), ""), cases[i][0]),
            cases[i][1], cases[i][2]);
}

static void external_data_stays_inside_the_folder(void **state) {
    Scratch *scratch = *state;
    assert_int_equal(mkdir(scratch_path(scratch, "inner"), 0700), 0);
    write_file(scratch, "data", "1<0000803f00000040>");
    assert_result(scratch, MODEL(WEIGHT(EXTERNAL("data", "13{1'offset' 2'2'}")) OUTPUT("w"), ""),
                  "f32[2]", "1 2");
    assert_contains(
        refusal_of(scratch, MODEL(WEIGHT(EXTERNAL("data", "13{1'offset' 2'3'}")) OUTPUT("w"), "")),
        "too short");

    write_file(scratch, "inner/path.onnx", MODEL(WEIGHT(EXTERNAL("../data", "")) OUTPUT("w"), ""));
    assert_contains(scratch_refusal(scratch, "inner/path.onnx"), "leaves the model's folder");
    assert_int_equal(symlink("../data", scratch_path(scratch, "inner/link")), 0);
    const char *linking = MODEL(WEIGHT(EXTERNAL("link", "")) OUTPUT("w"), "");
    write_file(scratch, "inner/link.onnx", linking);
    assert_contains(scratch_refusal(scratch, "inner/link.onnx"), "symbolic link");

    write_file(scratch, "stored", linking);
    assert_int_equal(symlink("../stored", scratch_path(scratch, "inner/cached.onnx")), 0);
    assert_non_null(first_output(scratch_open(scratch, "inner/cached.onnx"))->constant);
}

static void functions_expand_with_their_callers_attributes(void **state) {
    assert_result(*state,
                  MODEL(WEIGHT(ONE_TWO) NODE("Shift", "7'local' 1'w' 2't' 5{1'by' 3=10 20=2}")
                            NODE("Shift", "7'local' 1't' 2'y'") OUTPUT("y"),
                        FUNCTION("Shift", "4'y' 5'w' 11{1'by' 3=100 20=2}" INNER(
                                              "Constant", "2't' 5{1'value_int' 21'by' 20=2}")
                                              INNER("CastLike", "1't' 1'y' 2'u'")
                                                  INNER("Add", "1'y' 1'u' 2'w'"))),
                  "f32[2]", "111 112");
}

static void endless_functions_are_refused(void **state) {
    Scratch *scratch = *state;
    const char *start = MODEL(WEIGHT(ONE_TWO) NODE("F0", "7'local' 1'w' 2'y'") OUTPUT("y"), "");
    Text file = {0};
    text_format(&file, "%s" FUNCTION("F0", "4'a' 5'b'" INNER("F0", "7'local' 1'a' 2'b'")), start);
    assert_contains(refusal_of(scratch, text_string(&file)), "F0 calls itself");
    text_truncate(&file, strlen(start));
    for (int i = 0; i < 40; i++)
        text_format(&file,
                    FUNCTION("F%d", "4'a' 5'b'" INNER("F%d", "7'local' 1'a' 2't'")
                                        INNER("F%d", "7'local' 1't' 2'b'")),
                    i, i + 1, i + 1);
    assert_contains(refusal_of(scratch, text_string(&file)), "expand to more than");
    text_free(&file);
}

#define BRANCH(name, graph) " 5{1'" name "' 20=5 6{" graph "}} "

static void bodies_capture_outer_tensors(void **state) {
    const char *file =
        MODEL(WEIGHT(ONE_TWO) "5{8'c' 2=9 9<00>}" NODE(
                  "If", "1'c' 2'y'" BRANCH("then_branch", OUTPUT("w"))
                            BRANCH("else_branch", NODE("Mul", "1'late' 1'w' 2'p'") OUTPUT("p")))
                  NODE("Neg", "1'w' 2'late'") OUTPUT("y"),
              "");
    const Node *branch = first_output(open_fields(*state, file))->producer;
    assert_int_equal(branch->input_count, 2);
    assert_string_equal(node_input(branch, 1)->name, "late");
    assert_result(*state, file, "f32[2]", "-1 -4");
}

static void a_body_may_list_its_initializers_as_inputs(void **state) {
    const char *file = MODEL(
        "5{8'c' 2=9 9<01>}" NODE(
            "If", "1'c' 2'y'" BRANCH("then_branch", WEIGHT(ONE_TWO) INPUT("w", "") OUTPUT("w"))
                      BRANCH("else_branch", WEIGHT(ONE_TWO) OUTPUT("w"))) OUTPUT("y"),
        "");
    assert_result(*state, file, "f32[2]", "1 2");
}

static void declared_types_yield_to_inferred_ones(void **state) {
    const char *file =
        MODEL(WEIGHT(ONE_TWO) NODE("Neg", "1'w' 2'y'") "12{1'y' 2{1{1=1 2{1{1=7}}}}}", "");
    assert_int_equal(first_output(open_fields(*state, file))->shape.dims[0], 7);
    assert_result(*state, file, "f32[2]", "-1 -2");
}

static void unsupported_tensors_still_open(void **state) {
    static const char *const cases[][2] = {
        {MODEL(WEIGHT("1=1 2=8") OUTPUT("w"), ""), "string"},
        {MODEL("15{1{8'w'}}" OUTPUT("w"), ""), "sparse"},
        {MODEL("11{1'x' 2{4{}}}" OUTPUT("x"), ""), "sequences"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(first_output(open_fields(*state, cases[i][0]))->producer->refusal,
                        cases[i][1]);
}

static void faults_are_named(void **state) {
    static const char *const cases[][2] = {
        {"1=8", "no graph"},
        {MODEL(OUTPUT("y"), ""), "output y"},
        {MODEL(NODE("Neg", "3'n' 1'gone' 2'y'") OUTPUT("y"), ""), "n reads tensor gone"},
        {MODEL(WEIGHT(ONE_TWO) NODE("Neg", "1'w' 2'w'") OUTPUT("w"), ""), "w is defined twice"},
        {MODEL(WEIGHT("1=3 2=1 9<0000803f>") OUTPUT("w"), ""), "holds 4 bytes"},
        {MODEL(WEIGHT("1=1000000000 2=7 7=1") OUTPUT("w"), ""), "fewer than"},
        {MODEL(WEIGHT("1=-1 2=1") OUTPUT("w"), ""), "negative"},
        {MODEL(WEIGHT("1=4294967296 1=4294967296 2=1") OUTPUT("w"), ""), "too many"},
        {MODEL(OUTPUT("y"), "7{}"), "twice"},
        {"1=8 7{" INPUT("x", "") NODE("Neg", "1'x' 2'y'") OUTPUT("y") "}", "opset"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(refusal_of(*state, cases[i][0]), cases[i][1]);
}

static void wire_walk_checks_lengths_and_depth(void **state) {
    Scratch *scratch = *state;
    Text fields = {0}, bytes = {0};
    for (int i = 0; i < MAX_MESSAGE_DEPTH / 2; i++)
        text_append(&fields, "1{5{6{");
    for (int i = 0; i < MAX_MESSAGE_DEPTH / 2; i++)
        text_append(&fields, "}}}");
    encode_fields(&bytes, text_string(&fields));
    Error error;
    for (size_t size = 1; size <= bytes.length; size++) {
        Bytes part = {(const uint8_t *)bytes.characters, size};
        assert_null(protobuf_unpack(&scratch->arena, &onnx__graph__descriptor, part, &error));
        assert_contains(error.message, size < bytes.length ? "cut short" : "nested");
    }
    text_free(&fields);
    text_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(step_zero_is_the_file_as_written),
        scratch_test(placeholders_are_not_names),
        scratch_test(weights_stay_in_the_file),
        scratch_test(typed_fields_hold_the_same_values),
        scratch_test(external_data_stays_inside_the_folder),
        scratch_test(functions_expand_with_their_callers_attributes),
        scratch_test(endless_functions_are_refused),
        scratch_test(bodies_capture_outer_tensors),
        scratch_test(a_body_may_list_its_initializers_as_inputs),
        scratch_test(declared_types_yield_to_inferred_ones),
        scratch_test(unsupported_tensors_still_open),
        scratch_test(faults_are_named),
        scratch_test(wire_walk_checks_lengths_and_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
