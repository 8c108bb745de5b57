/* Which files are read, and that writing never damages one. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/output.h"
#include "src/formats/dot.h"
#include "tests/formats/graphs.h"
#include "tests/support/scratch.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static void other_kinds_of_file_are_named(void **state) {
    static const struct {
        const char *name, *bytes;
        size_t size;
        const char *expected;
    } cases[] = {
        {"a.onnx", BYTES(""), "empty"},
        {"a.onnx", BYTES("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"},
        {"a.onnx", BYTES("\n<!DOCTYPE html><html>"), "HTML"},
        {"a.xml", BYTES("<html><body>404"), "HTML"},
        {"a.onnx", BYTES("PK\3\4\0\0archive/data.pkl"), "PyTorch"},
        {"a.PTH", BYTES("anything"), "PyTorch"},
        {"a.pb", BYTES("\x1c\0\0\0TFL3"), "TensorFlow Lite"},
        {"a.onnx", BYTES("\x10\0\0\0\0\0\0\0{\"w\":{}}"), "safetensors"},
        {"a.onnx", BYTES("GGUF\3\0\0\0"), "GGUF"},
        {"a.pb", BYTES("\x89HDF\r\n\x1a\n"), "Keras"},
        {"a.keras", BYTES("PK\3\4\0\0metadata.json"), "Keras"},
        {"a.ckpt.index", BYTES("anything"), "checkpoint"},
        {"a.bin", BYTES("anything"), "open the .xml"},
        {"a.model", BYTES("anything"), "graphstep reads ONNX"},
    };
    Scratch *scratch = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        support_write_file(&scratch->arena, scratch->folder, cases[i].name, cases[i].bytes,
                           cases[i].size);
        assert_contains(scratch_refusal(scratch, cases[i].name), cases[i].expected);
    }
}

static const char *refuse_export(Scratch *scratch, Model *model, const char *name,
                                 WriteOptions options) {
    Error error;
    assert_false(formats_write(model, scratch_path(scratch, name), &options, &error));
    return arena_string(&scratch->arena, error.message);
}

static void write_old_pair(Scratch *scratch) {
    scratch_write(scratch, "a.xml", "old graph");
    scratch_write(scratch, "a.bin", "old weights");
}

static void assert_old_pair(Scratch *scratch) {
    assert_string_equal(scratch_list(scratch), "a.bin a.xml ");
    assert_string_equal(scratch_read(scratch, "a.xml"), "old graph");
    assert_string_equal(scratch_read(scratch, "a.bin"), "old weights");
}

static void a_new_pair_replaces_the_old(void **state) {
    write_old_pair(*state);
    assert_int_equal(chmod(scratch_path(*state, "a.bin"), 0600), 0);
    scratch_export(*state, scratch_graph(*state, dense_graph), "a.xml", (WriteOptions){0});
    assert_string_equal(scratch_list(*state), "a.bin a.xml ");
    assert_int_equal(LIST_LAST(&scratch_open(*state, "a.xml")->files)->status.st_mode & 0777, 0600);
}

/* A limit on the size of files stands in for a full disk. */
static void a_failed_write_leaves_the_old_pair(void **state) {
    write_old_pair(*state);
    Model *model = scratch_graph(*state, dense_graph);
    const char *path = scratch_path(*state, "a.xml");
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    Error error;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, before.rlim_max});
    bool written = formats_write(model, path, NULL, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(written);
    assert_contains(error.message, "a.bin: cannot write");
    assert_old_pair(*state);
}

static bool stop(void *is_fatal, const char *activity, size_t done, size_t total) {
    (void)activity, (void)done, (void)total;
    if (is_fatal)
        raise(SIGKILL);
    return false;
}

static void a_cancelled_or_killed_export_leaves_the_old_pair(void **state) {
    write_old_pair(*state);
    Model *model = scratch_graph(*state, dense_graph);
    assert_contains(
        refuse_export(*state, model, "a.xml", (WriteOptions){.progress = &(Progress){stop}}),
        "cancelled");
    pid_t child = fork();
    if (child == 0)
        _exit(!refuse_export(*state, model, "a.xml",
                             (WriteOptions){.progress = &(Progress){stop, model}}));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_old_pair(*state);
}

static void a_failed_commit_brings_the_old_pair_back(void **state) {
    write_old_pair(*state);
    Output graph, weights;
    Error error;
    assert_ok(output_open(&graph, scratch_path(*state, "a.xml"), &error), &error);
    assert_ok(output_open(&weights, scratch_path(*state, "a.bin"), &error), &error);
    int descriptor = graph.descriptor;
    graph.descriptor = -1;
    assert_false(output_commit(&graph, &weights, &error));
    graph.descriptor = descriptor;
    output_close(&graph);
    output_close(&weights);
    assert_old_pair(*state);
}

static void bad_places_are_refused(void **state) {
    Model *model = scratch_graph(*state, dense_graph);
    assert_contains(refuse_export(*state, model, "none/a.xml", (WriteOptions){0}), "No such file");
    assert_contains(refuse_export(*state, model, "a.onnx", (WriteOptions){0}), "must end in .xml");
    assert_int_equal(mkdir(scratch_path(*state, "a.bin"), 0700), 0);
    assert_contains(refuse_export(*state, model, "a.xml", (WriteOptions){0}), "not a regular file");
    assert_string_equal(scratch_list(*state), "a.bin ");
}

static void a_models_own_files_are_replaced_only_by_name(void **state) {
    static const WriteOptions named = {.may_replace_input = true};
    scratch_export(*state, scratch_graph(*state, dense_graph), "a.xml", named);
    Model *model = scratch_open(*state, "a.xml");
    scratch_export(*state, model, "copy.xml", named);
    assert_contains(refuse_export(*state, model, "a.xml", (WriteOptions){0}),
                    "the model's own file");
    assert_contains(refuse_export(*state, model, "a.XML", named),
                    "a.bin: this holds the model's weights");
    scratch_export(*state, model, "a.xml", named);
    assert_true(scratch_files_equal(*state, "a.bin", "copy.bin"));
}

static void weights_that_changed_are_not_exported(void **state) {
    scratch_export(*state, scratch_graph(*state, dense_graph), "a.xml", (WriteOptions){0});
    Model *model = scratch_open(*state, "a.xml");
    scratch_write(*state, "a.bin", "rewritten in place");
    assert_contains(refuse_export(*state, model, "b.xml", (WriteOptions){0}), "has changed");
}

static void dot_draws_bodies_and_keeps_names_text(void **state) {
    scratch_export(*state, scratch_graph(*state, loop_graph), "a.dot", (WriteOptions){0});
    assert_contains(scratch_read(*state, "a.dot"), "label=\"then_body of pick\"");
    scratch_export(
        *state,
        scratch_graph(*state, "`\"]\\n&lt;` = Parameter() : f32[2]\ny = Result(`\"]\\n&lt;`)"),
        "a.DOT", (WriteOptions){0});
    const char *dot = scratch_read(*state, "a.DOT");
    assert_contains(dot, "label=\"Parameter\\n\\\"]\\\\n&amp;lt;\"");
    assert_contains(dot, "n0 -> n1 [label=\" f32[2]\"]");
}

static void dot_draws_a_change_between_its_neighbours(void **state) {
    Model *model = scratch_graph(*state, "x = Parameter() : f32[2]\nn = ReLU(x)\ny = Result(n)");
    Node *old = model->graph->first->next;
    Edit edit = edit_begin(model, 0, "test", old);
    edit_replace(&edit, old, BUILD(&edit, "Abs($0)", node_input(old, 0)));
    assert_true(edit_commit(&edit));
    Change change = history_change(model, 0, 1);
    Text dot = {0};
    dot_print_change(&dot, &change);
    static const char *const parts[] = {"- ReLU",   "+ Abs",    "n0 -> n1",
                                        "n0 -> n3", "n1 -> n2", "n3 -> n2"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(text_string(&dot), parts[i]);
    text_free(&dot);
    change_free(&change);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(other_kinds_of_file_are_named),
        scratch_test(a_new_pair_replaces_the_old),
        scratch_test(a_failed_write_leaves_the_old_pair),
        scratch_test(a_cancelled_or_killed_export_leaves_the_old_pair),
        scratch_test(a_failed_commit_brings_the_old_pair_back),
        scratch_test(bad_places_are_refused),
        scratch_test(a_models_own_files_are_replaced_only_by_name),
        scratch_test(weights_that_changed_are_not_exported),
        scratch_test(dot_draws_bodies_and_keeps_names_text),
        scratch_test(dot_draws_a_change_between_its_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
