/* A teacher's lesson file, and the built program away from the project's files. */
#include <locale.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/scratch.h"
#include "tests/support/screen.h"
#include "ui/learn/tutor.h"

enum {
    PATIENCE = 60000 /* milliseconds */
};

static const char lesson[] = "# A comment\n"
                             "lesson Swish\n"
                             "model\n"
                             "    x = Parameter() : f32[n,8]\n"
                             "    gate = Sigmoid(x)\n"
                             "    act = Multiply(x, gate)\n"
                             "    y = Result(act)\n"
                             "rules\n"
                             "    rule twice\n"
                             "      match   Abs(Abs(x))\n"
                             "      rewrite Abs(x)\n"
                             "page on gate\n"
                             "    Two nodes, `one`\n"
                             "    formula.\n"
                             "    > Predict.\n"
                             "ask shape sum = ReduceSum(act, [0])\n"
                             "hint\n"
                             "    Count.\n"
                             "when at swish-fusion, rewrite 1\n"
                             "    Fused.\n";

static void assert_plays(Scratch *scratch, const char *text) {
    Course course;
    Error error;
    assert_ok(course_open(&course, scratch_write(scratch, "own.lesson", text), &error), &error);
    Tutor *tutor = tutor_create(&course, &error);
    assert_ok(tutor, &error);
    app_resize(tutor->app, LEAST_WIDTH, LEAST_HEIGHT);
    assert_selected(tutor->app, "gate Sigmoid");
    assert_shows(tutor->app, "Two nodes, one formula. ");
    screen_press(tutor->app, "n");
    assert_shows(tutor->app, "Fused. ");
    screen_press(tutor->app, "pH");
    assert_shows(tutor->app, "Hint 1/1: Count. ");
    screen_press(tutor->app, "\n8\n");
    assert_shows(tutor->app, "✓");
    tutor_free(tutor);
    course_free(&course);
}

static void test_a_lesson_reads_the_same_however_it_was_saved(void **state) {
    Scratch *scratch = *state;
    assert_plays(scratch, lesson);
    assert_plays(scratch, scratch_replace(scratch, lesson, "\n", "\r\n"));
    assert_plays(scratch, scratch_replace(scratch, lesson, "\n", "  \n"));
    assert_plays(scratch, scratch_replace(scratch, lesson, "    ", "\t"));
    assert_plays(scratch, scratch_replace(scratch, lesson, "# A comment\n", "\xef\xbb\xbf"));
    assert_plays(scratch, scratch_replace(scratch, lesson, "Fused.\n", "Fused."));
}

static void test_a_mistake_gets_file_line_and_cause(void **state) {
    static const struct {
        const char *right, *wrong, *place, *cause;
    } mistakes[] = {
        {"lesson Swish", "model", ":2: ", "starts with 'lesson TITLE'"},
        {"lesson Swish", "lesson", ":2: ", "needs a title"},
        {"model\n", "modle\n", ":3: ", "did you mean 'model'"},
        {"Sigmoid(x)", "Sigmod(x)", ":5:12: ", "Sigmoid"},
        {"rewrite Abs(x)", "rewrite Abs(z)", ":11:", "z"},
        {"page on gate", "page on gait", ":12: ", "gait"},
        {"page on gate", "page verified", ":12: ", "cannot open on 'verified'"},
        {"page on gate", "when on gate", ":12: ", "needs a 'page'"},
        {"    formula.", "formula and more.", ":14: ", "indented"},
        {"    formula.", "    > formula.", ":12: ", "only the last line"},
        {"ask shape", "ask shap", ":16: ", "did you mean 'shape'"},
        {"ask shape", "ask value", ":16: ", "not known before the model runs"},
        {"act, [0]", "act, [5]", ":16: ", "5"},
        {"sum = ", "", ":16: ", "expected a node's line"},
        {"shape sum = ReduceSum(act, [0])", "culprit mish-fusion", ":16: ", "misses nothing"},
        {"shape sum = ReduceSum(act, [0])", "removed dead-code", ":16: ", "removes nothing"},
        {"shape sum = ReduceSum(act, [0])", "mend", ":16: ", "needs a pass"},
        {"shape sum = ReduceSum(act, [0])", "rule 1", ":16: ", "fewer than the 1"},
        {"    Count.\n", "", ":17: ", "needs indented lines"},
        {"swish-fusion", "swich-fusion", ":19: ", "did you mean 'swish-fusion'"},
        {"rewrite 1", "rewrite 2", ":19: ", "it makes 1"},
        {"fusion, rewrite", "fusion rewrite", ":19: ", "expected a comma"},
        {"rewrite 1", "showing all", ":19: ", "explanation"},
    };
    Scratch *scratch = *state;
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const char *text = scratch_replace(scratch, lesson, mistakes[i].right, mistakes[i].wrong);
        const char *path = scratch_write(scratch, "own.lesson", text);
        Course course;
        Error error;
        assert_false(course_open(&course, path, &error));
        assert_contains(error.message,
                        arena_format(&scratch->arena, "%s%s", path, mistakes[i].place));
        assert_contains(error.message + strlen(path) + strlen(mistakes[i].place),
                        mistakes[i].cause);
        course_free(&course);
    }
}

static void test_without_a_terminal_it_prints(void **state) {
    Arena *arena = &((Scratch *)*state)->arena;
    assert_contains(support_command(arena, "learn").output, " 4  fusion     A first fusion");
    assert_contains(support_command(arena, "learn fusion").output, "NormalizeL2");
    Outcome outcome = support_command(arena, "learn 12");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.messages, "a number from 1 to 11");
}

/* Types the keys, and reads the terminal until it has been sent the word. */
static void converse(int terminal, const char *keys, const char *word) {
    assert_int_equal(write(terminal, keys, strlen(keys)), strlen(keys));
    Text output = {0};
    char bytes[4096];
    ssize_t count;
    while (!strstr(text_string(&output), word) &&
           poll(&(struct pollfd){terminal, POLLIN}, 1, PATIENCE) > 0 &&
           (count = read(terminal, bytes, sizeof bytes)) > 0)
        text_append_bytes(&output, bytes, (size_t)count);
    assert_contains(text_string(&output), word);
    text_free(&output);
}

static void test_a_lone_copy_of_the_program_teaches(void **state) {
    Scratch *scratch = *state;
    const char *program = scratch_path(scratch, "graphstep");
    assert_int_equal(system(arena_format(&scratch->arena, "cp %s %s", GRAPHSTEP_PROGRAM, program)),
                     0);
    int terminal, status;
    pid_t child = forkpty(&terminal, NULL, NULL, &(struct winsize){LEAST_HEIGHT, LEAST_WIDTH});
    assert_true(child >= 0);
    if (child == 0) {
        if (chdir(scratch->folder) == 0)
            execle(program, "graphstep", "learn", NULL, (char *[]){"TERM=xterm", NULL});
        _exit(EXIT_FAILURE);
    }
    converse(terminal, "", "TensorIterator");
    converse(terminal, "jjjjjjjjjj\n.\nDivide(x, Add(Abs(x), 1))\n", "working");
    converse(terminal, "q", "");
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    close(terminal);
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_lesson_reads_the_same_however_it_was_saved),
        scratch_test(test_a_mistake_gets_file_line_and_cause),
        scratch_test(test_without_a_terminal_it_prints),
        scratch_test(test_a_lone_copy_of_the_program_teaches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
