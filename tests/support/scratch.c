#include "tests/support/scratch.h"

#include <dirent.h>

#include "passes/pipeline.h"

int scratch_set_up(void **state) {
    Scratch *scratch = *state = memory_allocate(1, sizeof(Scratch));
    scratch->folder = support_make_folder(&scratch->arena);
    return 0;
}

int scratch_tear_down(void **state) {
    Scratch *scratch = *state;
    for (size_t i = 0; i < scratch->sessions.count; i++)
        session_free(scratch->sessions.items[i]);
    LIST_FREE(&scratch->sessions);
    support_remove_folder(scratch->folder);
    arena_free(&scratch->arena);
    free(scratch);
    return 0;
}

const char *scratch_path(Scratch *scratch, const char *name) {
    return arena_format(&scratch->arena, "%s/%s", scratch->folder, name);
}

const char *scratch_write(Scratch *scratch, const char *name, const char *text) {
    return support_write_file(&scratch->arena, scratch->folder, name, text, strlen(text));
}

const char *scratch_read(Scratch *scratch, const char *name) {
    Error error;
    const char *text = file_read_text(&scratch->arena, scratch_path(scratch, name), &error);
    assert_ok(text, &error);
    return text;
}

size_t scratch_size(Scratch *scratch, const char *name) {
    struct stat status;
    assert_int_equal(stat(scratch_path(scratch, name), &status), 0);
    return (size_t)status.st_size;
}

bool scratch_files_equal(Scratch *scratch, const char *a, const char *b) {
    MappedFile left, right;
    Error error;
    assert_ok(file_map(&left, scratch_path(scratch, a), &error), &error);
    assert_ok(file_map(&right, scratch_path(scratch, b), &error), &error);
    bool equal = left.size == right.size && memcmp(left.bytes, right.bytes, left.size) == 0;
    file_unmap(&left);
    file_unmap(&right);
    return equal;
}

const char *scratch_list(Scratch *scratch) {
    struct dirent **entries;
    int count = scandir(scratch->folder, &entries, NULL, alphasort);
    assert_true(count >= 0);
    Text names = {0};
    for (int i = 0; i < count; i++) {
        if (!string_in_words(entries[i]->d_name, ". .."))
            text_format(&names, "%s ", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return text_finish(&names, &scratch->arena);
}

Model *scratch_graph(Scratch *scratch, const char *graph) {
    LIST_PUSH(&scratch->sessions, support_read(graph));
    return LIST_LAST(&scratch->sessions)->model;
}

static Session *try_to_open(Scratch *scratch, const char *name, Error *error) {
    Setup setup = {scratch_path(scratch, name), .skip_passes = true, .check = true,
                   .passes = builtin_passes};
    Session *session = session_open(&setup, NULL, error);
    LIST_PUSH(&scratch->sessions, session);
    return session;
}

Model *scratch_open(Scratch *scratch, const char *name) {
    Error error;
    Session *session = try_to_open(scratch, name, &error);
    assert_ok(session, &error);
    return session->model;
}

const char *scratch_refusal(Scratch *scratch, const char *name) {
    Error error;
    assert_null(try_to_open(scratch, name, &error));
    assert_contains(error.message, scratch->folder);
    return arena_string(&scratch->arena, error.message);
}

void scratch_export(Scratch *scratch, Model *model, const char *name, WriteOptions options) {
    Error error;
    assert_ok(formats_write(model, scratch_path(scratch, name), &options, &error), &error);
}

const char *scratch_print(Scratch *scratch, const Model *model) {
    Text text = {0};
    text_graph_print(&text, model);
    return text_finish(&text, &scratch->arena);
}

const char *scratch_replace(Scratch *scratch, const char *text, const char *old, const char *new) {
    assert_contains(text, old);
    Text result = {0};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        text_format(&result, "%.*s%s", (int)(found - text), text, new);
    text_append(&result, text);
    return text_finish(&result, &scratch->arena);
}
