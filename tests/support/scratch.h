/* A folder for one test's files, as a cmocka fixture: the test's state is a Scratch. */
#pragma once

#include "src/formats/formats.h"
#include "tests/support/support.h"

typedef struct Scratch {
    Arena arena;
    const char *folder;
    LIST(Session *) sessions;
} Scratch;

int scratch_set_up(void **state);
int scratch_tear_down(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_set_up, scratch_tear_down)

const char *scratch_path(Scratch *scratch, const char *name);
/* Returns the file's path. */
const char *scratch_write(Scratch *scratch, const char *name, const char *text);
const char *scratch_read(Scratch *scratch, const char *name);
size_t scratch_size(Scratch *scratch, const char *name);
bool scratch_files_equal(Scratch *scratch, const char *a, const char *b);
/* The names in the folder, hidden ones too, sorted and with a space after each. */
const char *scratch_list(Scratch *scratch);

/* Step 0 of a text graph, and of a file in the folder. The fixture frees them. */
Model *scratch_graph(Scratch *scratch, const char *graph);
Model *scratch_open(Scratch *scratch, const char *name);
/* The error with which opening the file fails. */
const char *scratch_refusal(Scratch *scratch, const char *name);
void scratch_export(Scratch *scratch, Model *model, const char *name, WriteOptions options);
const char *scratch_print(Scratch *scratch, const Model *model);
/* The text with every `old` replaced, of which there must be one at least. */
const char *scratch_replace(Scratch *scratch, const char *text, const char *old, const char *new);
