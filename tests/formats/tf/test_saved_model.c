#include "tests/formats/tf/graph_text.h"
#include "tests/support/misses.h"

// clang-format off
#define END(side, key, tensor) side " { key: '" key "' value { name: '" tensor "' dtype: DT_FLOAT } } "
#define SIGNATURE(key, ends) "signature_def { key: '" key "' value { " ends " } } "
#define SERVING SIGNATURE("serving_default", END("inputs", "features", "x:0") END("outputs", "sum", "y:0") END("outputs", "echo", "x:0"))
#define SAVED_MODEL(graph, signatures) "meta_graphs { graph_def { " graph " } " signatures " }"
#define KEYS TENSOR("DT_STRING", DIM(1), "string_val: 'key'")
#define ONE_FLOAT ATTR("dtypes", "list { type: DT_FLOAT }")

#define FIRST_VERSION                                                                              \
    PLACEHOLDER("x") NODE("w", "VariableV2", "") NODE("y", "Add", IN("x") IN("w"))                 \
    NODE("keys", "Const", KEYS) NODE("restore", "RestoreV2", IN("keys") IN("keys") ONE_FLOAT)      \
    NODE("assign", "Assign", IN("w") IN("restore"))

#define SECOND_VERSION SECOND_VERSION_WITH("")
#define SECOND_VERSION_WITH(functions)                                                             \
    PLACEHOLDER("x") NODE("w", "VarHandleOp", "") NODE("read", "ReadVariableOp", IN("w"))          \
    NODE("y", "Add", IN("x") IN("read"))                                                           \
    NODE("load", "StatefulPartitionedCall", IN("w") CALLS("f", "restore"))                         \
    "library { function { signature { name: 'restore' " ARGUMENT("input", "handle") "} "           \
    INNER("keys", "Const", KEYS)                                                                   \
    INNER("all", "RestoreV2", IN("keys:output:0") IN("keys:output:0") ONE_FLOAT)                   \
    INNER("one", "Identity", IN("all:tensors:0"))                                                  \
    INNER("assign", "AssignVariableOp", IN("handle") IN("one:output:0")) "} " functions "}"

#define WRITES(variable)                                                                           \
    NODE("count", "VarHandleOp", "")                                                               \
    NODE("step", "StatefulPartitionedCall", IN(variable) IN("x") CALLS("f", "step"))               \
    NODE("z", "Identity", IN("y") IN("^step"))                                                     \
    SECOND_VERSION_WITH("function { signature { name: 'step' " ARGUMENT("input", "handle")         \
                        ARGUMENT("input", "value") "} "                                            \
                        INNER("update", "AssignAddVariableOp", IN("handle") IN("value")) "} ")
#define AFTER_WRITING SIGNATURE("s", END("inputs", "x", "x:0") END("outputs", "z", "z:0"))

#define BLOCK_END "\0\0\0\0" "\1\0\0\0" /* one restart, at 0 */ "\0" "\0\0\0\0" /* the trailer */

/* A header for one shard, and "key": f32[2] in bytes 4 to 12. */
static const char bundle_index[] =
    "\0\0\2" "\x08\x01"  "\0\3\x0c" "key" "\x08\x01" "\x12\x04\x12\x02\x08\x02" "\x20\x04" "\x28\x08" BLOCK_END
    BLOCK_END
    "\0\1\2" "l" "\0\x1f" BLOCK_END
    "\x24\x08" "\x31\x0e" "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
    "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
// clang-format on

static const float shard[] = {9, 1.5f, -2};

static void write_variables(Reading *reading, const char *index, size_t shard_size) {
    const char *folder = arena_format(&reading->arena, "%s/variables", reading->folder);
    mkdir(folder, 0700);
    support_write_file(&reading->arena, folder, "variables.index", index, sizeof bundle_index - 1);
    support_write_file(&reading->arena, folder, "variables.data-00000-of-00001", shard, shard_size);
}

static const char *write_model(Reading *reading, const char *text) {
    write_variables(reading, bundle_index, sizeof shard);
    return reading_write(reading, "saved_model.pbtxt", text);
}

static void variables_become_views_of_the_bundle(void **state) {
    static const char *const texts[] = {SAVED_MODEL(FIRST_VERSION, SERVING),
                                        SAVED_MODEL(SECOND_VERSION, SERVING)};
    Reading *reading = *state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *file = write_model(reading, texts[i]);
        assert_ok(reading_open(reading, i ? file : reading->folder, NULL), &reading->error);
        assert_string_equal(reading_values(reading, "w"), "[1.5,-2]");
        assert_non_null(reading_node(reading, "w")->outputs[0]->constant->file);
        assert_string_equal(reading_ends(reading), "features -> echo sum");
    }
}

static void a_signature_is_chosen_by_name(void **state) {
    Reading *reading = *state;
    write_model(reading, SAVED_MODEL(FIRST_VERSION,
                                     SIGNATURE("weights", END("outputs", "all", "w:0")) SERVING));
    assert_ok(reading_open(reading, reading->folder, "weights"), &reading->error);
    assert_string_equal(reading_ends(reading), "-> all");
    assert_false(reading_open(reading, reading->folder, "other"));
    assert_contains(reading->error.message, "weights, serving_default");
}

static void a_variable_that_the_signature_writes_is_no_constant(void **state) {
    Reading *reading = *state;
    write_model(reading, SAVED_MODEL(WRITES("w"), AFTER_WRITING));
    Session *session = support_open(reading->folder);
    assert_unsupported(session, "update writes this variable");
    session_free(session);

    static const char *const harmless[] = {SAVED_MODEL(WRITES("count"), AFTER_WRITING),
                                           SAVED_MODEL(WRITES("w"), SERVING)};
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        write_model(reading, harmless[i]);
        session = support_open(reading->folder);
        assert_ops(session, "Add");
        session_free(session);
    }
}

static void bad_signatures_are_refused(void **state) {
    Reading *reading = *state;
    write_model(reading, SAVED_MODEL(FIRST_VERSION, SIGNATURE("__saved_model_init_op", "")));
    assert_false(reading_open(reading, reading->folder, NULL));
    assert_contains(reading->error.message, "has no signature");
    write_model(reading, SAVED_MODEL(FIRST_VERSION, SIGNATURE("s", END("outputs", "a", "z:0"))));
    assert_false(reading_open(reading, reading->folder, NULL));
    assert_contains(reading->error.message, "no tensor 'z:0'");
}

static void a_short_shard_is_refused(void **state) {
    Reading *reading = *state;
    write_model(reading, SAVED_MODEL(FIRST_VERSION, SERVING));
    write_variables(reading, bundle_index, sizeof shard - 1);
    assert_false(reading_open(reading, reading->folder, NULL));
    assert_contains(reading->error.message, "variable key");
    assert_contains(reading->error.message, "too short");
}

static void a_damaged_index_never_gives_other_values(void **state) {
    Reading *reading = *state;
    write_model(reading, SAVED_MODEL(FIRST_VERSION, SERVING));
    int refused = 0;
    for (size_t at = 0; at < sizeof bundle_index - 1; at++) {
        char *damaged = arena_copy(&reading->arena, bundle_index, sizeof bundle_index);
        damaged[at] = 0x7f;
        write_variables(reading, damaged, sizeof shard);
        if (!reading_open(reading, reading->folder, NULL))
            refused++;
        else if (node_is_const(reading_node(reading, "w")))
            assert_string_equal(reading_values(reading, "w"), "[1.5,-2]");
    }
    assert_true(refused > 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        READING_TEST(variables_become_views_of_the_bundle),
        READING_TEST(a_signature_is_chosen_by_name),
        READING_TEST(a_variable_that_the_signature_writes_is_no_constant),
        READING_TEST(bad_signatures_are_refused),
        READING_TEST(a_short_shard_is_refused),
        READING_TEST(a_damaged_index_never_gives_other_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
