#include "tests/support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/wait.h>

#include "passes/pipeline.h"

void support_fail(const char *file, int line, const char *message) {
    print_error("%s\n", message);
    _fail(file, line);
    abort();
}

void support_check_contains(const char *file, int line, const char *string, const char *part) {
    if (string && strstr(string, part))
        return;
    print_error("expected \"%s\" in:\n", part);
    support_fail(file, line, string ? string : "(null)");
}

static Session *open_or_fail(Setup setup) {
    Error error;
    setup.passes = builtin_passes;
    setup.check = true;
    Session *session = session_open(&setup, NULL, &error);
    assert_ok(session, &error);
    return session;
}

Session *support_read(const char *graph) {
    return open_or_fail((Setup){.source = graph, .skip_passes = true});
}

Session *support_run(const char *graph, const char *passes) {
    Text others = {0};
    for (const Pass *const *pass = builtin_passes; passes && *pass; pass++)
        if (!string_in_words((*pass)->name, passes))
            text_format(&others, "%s,", (*pass)->name);
    Session *session = open_or_fail((Setup){.source = graph, .disable = text_string(&others)});
    text_free(&others);
    return session;
}

Session *support_open(const char *path) {
    return open_or_fail((Setup){.path = path});
}

void assert_ops(const Session *session, const char *expected) {
    NodeList nodes = {0};
    Text found = {0};
    graph_list_nodes(session->model->graph, &nodes);
    for (size_t i = 0; i < nodes.count; i++)
        if (!node_is_const(nodes.items[i]) && !node_is_end(nodes.items[i]))
            text_format(&found, "%s%s", found.length ? " " : "", nodes.items[i]->op->name);
    assert_string_equal(text_string(&found), expected);
    text_free(&found);
    LIST_FREE(&nodes);
}

size_t support_count_ops(const Session *session, const char *op) {
    NodeList nodes = {0};
    model_list_nodes(session->model, op, &nodes);
    size_t count = nodes.count;
    LIST_FREE(&nodes);
    return count;
}

const char *support_make_folder(Arena *arena) {
    char *folder = arena_string(arena, P_tmpdir "/graphstep-test-XXXXXX");
    assert_non_null(mkdtemp(folder));
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void support_remove_folder(const char *folder) {
    assert_int_equal(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

const char *support_write_file(Arena *arena, const char *folder, const char *name,
                               const void *bytes, size_t size) {
    const char *path = arena_format(arena, "%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

static const char *read_back(Arena *arena, const char *folder, const char *name) {
    Error error;
    const char *text = file_read_text(arena, arena_format(arena, "%s/%s", folder, name), &error);
    assert_ok(text, &error);
    return text;
}

Outcome support_command_in(Arena *arena, const char *place, const char *words) {
    const char *folder = support_make_folder(arena);
    char *program = realpath(GRAPHSTEP_PROGRAM, NULL);
    assert_non_null(program);
    int status = system(arena_format(arena, "exec >%s/out 2>%s/err </dev/null; cd %s && '%s' %s",
                                     folder, folder, place, program, words));
    free(program);
    Outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                       read_back(arena, folder, "out"), read_back(arena, folder, "err")};
    support_remove_folder(folder);
    return outcome;
}

Outcome support_command(Arena *arena, const char *format, ...) {
    Text words = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&words, format, arguments);
    va_end(arguments);
    return support_command_in(arena, ".", text_finish(&words, arena));
}
