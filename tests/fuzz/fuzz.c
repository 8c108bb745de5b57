/* The libFuzzer targets, of which --target=NAME picks one. Each reads its input as a user's files,
 * and goes on through the passes, the writers and the evaluator. Refusing an input is fine;
 * crashing, hanging, leaking and leaving an inconsistent graph are not. */
#include <stdio.h>

#include "passes/pipeline.h"
#include "src/formats/formats.h"
#include "src/formats/npy.h"
#include "src/graph/assemble.h"
#include "src/graph/check.h"
#include "src/inspect/run.h"
#include "src/inspect/session.h"
#include "src/ops/ops.h"
#include "tests/fuzz/one_op.h"

/* Parts an input that stands for several files. tests/fuzz/run joins seeds with it. */
#define SEPARATOR "\n--next-file--\n"

enum {
    MOST_FILES = 3,
    /* A small file may fairly ask for a large result, which is then not made. */
    MOST_ELEMENTS = 1 << 16,
    MOST_TRIPS = 20
};

typedef struct Target {
    const char *name;
    const char *model; /* the file or folder to open */
    const char *files[MOST_FILES];
    const char *rules;                              /* the one of the files that holds rules */
    void (*run)(const uint8_t *bytes, size_t size); /* in place of all those */
} Target;

static void require(bool holds, const char *message) {
    if (holds)
        return;
    fprintf(stderr, "%s\n", message);
    abort();
}

static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, path);
}

static void write_files(const Target *target, const uint8_t *bytes, size_t size) {
    const uint8_t *end = bytes + size;
    for (int i = 0; i < MOST_FILES && target->files[i]; i++) {
        bool is_last = i + 1 == MOST_FILES || !target->files[i + 1];
        const uint8_t *cut =
            is_last ? NULL : memmem(bytes, end - bytes, SEPARATOR, strlen(SEPARATOR));
        write_file(target->files[i], bytes, (cut ? cut : end) - bytes);
        bytes = cut ? cut + strlen(SEPARATOR) : end;
    }
}

/* Whether no tensor is large; one whose size is not known counts as `unknown_size`. */
static bool is_small(const Model *model, int64_t unknown_size) {
    NodeList nodes = {0};
    bool small = true;
    graph_list_nodes(model->graph, &nodes);
    for (size_t i = 0; i < nodes.count; i++)
        for (int port = 0; port < nodes.items[i]->output_count; port++) {
            int64_t count = shape_count(&nodes.items[i]->outputs[port]->shape);
            small &= (count < 0 ? unknown_size : count) <= MOST_ELEMENTS;
        }
    LIST_FREE(&nodes);
    return small;
}

static void evaluate_model(Model *model, int64_t unknown_size) {
    Run run;
    Error error;
    if (!is_small(model, unknown_size))
        return;
    run_model(model, &(Data){0}, &(Evaluator){.max_trips = MOST_TRIPS}, &run, &error);
    run_free(&run);
}

static void export_model(Model *model) {
    static const char *const outputs[] = {"output.xml", "output.gst", "output.dot"};
    Error error;
    require(model_check(model, &error), error.message);
    for (size_t i = 0; i < COUNT_OF(outputs) && is_small(model, 0); i++)
        formats_write(model, outputs[i], &(WriteOptions){0}, &error);
}

static void convert_files(const Target *target, const uint8_t *bytes, size_t size) {
    const char *rules = target->rules;
    Setup setup = {
        .path = target->model, .passes = builtin_passes, .rule_files = {&rules, !!rules}};
    Error error;
    write_files(target, bytes, size);
    Session *session = session_open(&setup, NULL, &error);
    if (!session)
        return;
    export_model(session->model);
    evaluate_model(session->model, INT64_MAX);
    session_free(session);
}

static void read_array(const uint8_t *bytes, size_t size) {
    Array array;
    Error error;
    if (!npy_parse(bytes, size, &array, &error))
        return;
    npy_write("output.npy", &array, &error);
    array_free(&array);
}

static void evaluate_one_op(const uint8_t *bytes, size_t size) {
    Text graph = {0};
    Error error;
    one_op_write_graph(&graph, bytes, size);
    if (getenv("FUZZ_SHOW")) /* to see what a finding's bytes stand for */
        fputs(text_string(&graph), stderr);
    Model *model = model_create("op.gst", op_families);
    if (text_graph_read(model, text_string(&graph), &error) && assemble_finish(model, &error))
        evaluate_model(model, 0);
    model_free(model);
    text_free(&graph);
}

static const Target targets[] = {
    {"onnx", "model.onnx", {"model.onnx"}},
    {"graphdef", "model.pb", {"model.pb"}},
    {"pbtxt", "model.pbtxt", {"model.pbtxt"}},
    {"savedmodel",
     "saved",
     {"saved/variables/variables.index", "saved/variables/variables.data-00000-of-00001",
      "saved/saved_model.pb"}},
    {"ir", "model.xml", {"model.xml", "model.bin"}},
    {"text", "model.gst", {"model.gst"}},
    {"rules", "model.gst", {"user.rules", "model.gst"}, "user.rules"},
    {"npy", .run = read_array},
    {"ops", .run = evaluate_one_op},
};

/* Each pass's example is a seed, and so are its rules with that example. */
static void write_examples(const char *folder) {
    Arena arena = {0};
    for (const Pass *const *at = builtin_passes; *at && (*at)->name; at++) {
        const Pass *pass = *at;
        if (!pass->example)
            continue;
        write_file(arena_format(&arena, "%s/%s.gst", folder, pass->name), pass->example,
                   strlen(pass->example));
        if (!pass->rules)
            continue;
        const char *both = arena_format(&arena, "pass mine before %s\n%s" SEPARATOR "%s",
                                        pass->name, pass->rules, pass->example);
        write_file(arena_format(&arena, "%s/%s.rules", folder, pass->name), both, strlen(both));
    }
    arena_free(&arena);
}

/* libFuzzer's entry points have no context to keep this in. */
static const Target *chosen;

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    for (int i = 1; i < *count; i++) {
        const char *argument = (*arguments)[i], *value = strchrnul(argument, '=');
        if (string_starts_with(argument, "--examples=")) {
            write_examples(value + 1);
            exit(0);
        }
        for (size_t j = 0; j < COUNT_OF(targets); j++)
            if (string_starts_with(argument, "--target=") &&
                string_equal(value + 1, targets[j].name))
                chosen = &targets[j];
    }
    require(chosen, "give --target=NAME");
    mkdir("saved", 0777);
    mkdir("saved/variables", 0777);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (chosen->run)
        chosen->run(bytes, size);
    else
        convert_files(chosen, bytes, size);
    return 0;
}
