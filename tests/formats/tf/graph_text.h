/* Short ways to spell a GraphDef as text, and to read one from a file. */
#pragma once

#include "src/formats/formats.h"
#include "src/ops/ops.h"
#include "tests/support/support.h"

#define FIELDS(name, op, rest) "{ name: '" name "' op: '" op "' " rest " }\n"
#define NODE(name, op, rest) "node " FIELDS(name, op, rest)
#define INNER(name, op, rest) "node_def " FIELDS(name, op, rest)
#define IN(name) "input: '" name "' "
#define ATTR(key, value) "attr { key: '" key "' value { " value " } } "
#define FLOATS ATTR("T", "type: DT_FLOAT")
#define DIM(size) "dim { size: " #size " } "
#define PLACEHOLDER(name)                                                                          \
    NODE(name, "Placeholder", ATTR("dtype", "type: DT_FLOAT") ATTR("shape", "shape {" DIM(2) "}"))
#define TENSOR(type, dims, values)                                                                 \
    ATTR("value", "tensor { dtype: " type " tensor_shape { " dims " } " values " }")
#define ARGUMENT(kind, name) kind "_arg { name: '" name "' type: DT_FLOAT } "
#define RETURN(name, source) "ret { key: '" name "' value: '" source "' } "
#define CALLS(key, function) ATTR(key, "func { name: '" function "' }")

typedef struct Reading {
    Arena arena;
    const char *folder;
    Model *model;
    Error error;
} Reading;

static inline int reading_start(void **state) {
    Reading *reading = memory_allocate(1, sizeof *reading);
    reading->folder = support_make_folder(&reading->arena);
    *state = reading;
    return 0;
}

static inline int reading_end(void **state) {
    Reading *reading = *state;
    if (reading->model)
        model_free(reading->model);
    support_remove_folder(reading->folder);
    arena_free(&reading->arena);
    free(reading);
    return 0;
}

#define READING_TEST(test) cmocka_unit_test_setup_teardown(test, reading_start, reading_end)

static inline bool reading_open(Reading *reading, const char *path, const char *signature) {
    if (reading->model)
        model_free(reading->model);
    reading->model = model_create(path, op_families);
    return formats_read(reading->model, &(ReadOptions){signature}, &reading->error);
}

static inline const char *reading_write(Reading *reading, const char *name, const char *text) {
    return support_write_file(&reading->arena, reading->folder, name, text, strlen(text));
}

static inline Node *reading_node(Reading *reading, const char *name) {
    Node *node = model_find_node(reading->model, name, &reading->error);
    assert_ok(node, &reading->error);
    return node;
}

/* "x:0 -> y:0 z:0" */
static inline const char *reading_ends(Reading *reading) {
    Text text = {0};
    NodeList inputs = {0}, outputs = {0};
    graph_list_parameters(reading->model->graph, &inputs);
    graph_list_results(reading->model->graph, &outputs);
    for (size_t i = 0; i < inputs.count; i++)
        text_format(&text, "%s ", inputs.items[i]->outputs[0]->name);
    text_append(&text, "->");
    for (size_t i = 0; i < outputs.count; i++)
        text_format(&text, " %s", outputs.items[i]->name);
    LIST_FREE(&inputs);
    LIST_FREE(&outputs);
    return text_finish(&text, &reading->arena);
}

static inline const char *reading_values(Reading *reading, const char *name) {
    const Constant *constant = reading_node(reading, name)->outputs[0]->constant;
    assert_non_null(constant);
    Text text = {0};
    constant_print(&text, constant, 16);
    return text_finish(&text, &reading->arena);
}
