/* Runs each "$ graphstep" line of the manual in an empty folder, and compares what it prints with
 * the indented lines under it, if there are any. */
#include <glob.h>
#include <unistd.h>

#include "tests/support/scratch.h"

static const char prompt[] = "    $ graphstep ";

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

static bool is_output(const char *line) {
    if (*line == '\n')
        line++;
    return string_starts_with(line, "    ") && !string_starts_with(line, prompt);
}

static const char *read_output(Arena *arena, const char *line) {
    Text output = {0};
    for (; is_output(line); line = next_line(line)) {
        const char *start = *line == '\n' ? line : line + 4;
        text_append_bytes(&output, start, (size_t)(next_line(line) - start));
    }
    return text_finish(&output, arena);
}

static size_t run_page(Scratch *scratch, const char *page) {
    Arena *arena = &scratch->arena;
    Error error;
    const char *text = file_read_text(arena, page, &error);
    assert_ok(text, &error);
    size_t count = 0;
    for (const char *line = text; *line; line = next_line(line)) {
        if (!string_starts_with(line, prompt))
            continue;
        const char *words = line + strlen(prompt);
        words = arena_substring(arena, words, strcspn(words, "\n"));
        Outcome outcome = support_command_in(arena, scratch->folder, words);
        if (outcome.status != 0)
            fail_msg("%s: graphstep %s\n%s", page, words, outcome.messages);
        const char *shown = read_output(arena, next_line(line));
        if (*shown)
            assert_string_equal(outcome.output, shown);
        count++;
    }
    return count;
}

static void the_manuals_commands_do_what_it_shows(void **state) {
    Scratch *scratch = *state;
    char *examples = realpath("examples", NULL);
    assert_non_null(examples);
    assert_int_equal(symlink(examples, scratch_path(scratch, "examples")), 0);
    free(examples);
    glob_t pages;
    assert_int_equal(glob("{README,docs/*}.md", GLOB_BRACE, NULL, &pages), 0);
    size_t count = 0;
    for (size_t i = 0; i < pages.gl_pathc; i++)
        count += run_page(scratch, pages.gl_pathv[i]);
    globfree(&pages);
    assert_true(count >= 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(the_manuals_commands_do_what_it_shows)};
    return cmocka_run_group_tests_name("manual", tests, NULL, NULL);
}
