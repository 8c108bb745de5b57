/* Plays every built-in lesson through the UI on the smallest screen. The scripts must bring up each
 * of a lesson's texts, and give a wrong answer and then a right one to each exercise. */
#include <locale.h>

#include "src/base/random.h"
#include "tests/support/screen.h"
#include "ui/learn/tutor.h"

/* In a script's keys, besides those of screen_press. */
#define CLEAR "\025"
#define UP "\020"
#define DOWN "\016"
#define ESCAPE "\033"

typedef struct Step {
    const char *keys;
    const char *shown; /* afterwards */
} Step;

typedef struct Script {
    const char *lesson;
    const Step *steps;
} Script;

#define SCRIPT(lesson, ...)                                                                        \
    {                                                                                              \
        lesson, (const Step[]) {                                                                   \
            __VA_ARGS__, {                                                                         \
                0                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }

// clang-format off
static const Script scripts[] = {
    SCRIPT("graphs",
        {"j", "f32[n,8]: 32-bit floats"}, {"jj", "Two lines arrive"}, {"i", "act:0"},
        {".\n[n,8]\n", "✗ The number of axes is right, but axis 1 is not 8."},
        {CLEAR "f32[n, 16]\n", "✓ Inference finds the same: both is f32[n,16]."},
        {".\nn\n", "✗ The shape has 2 axes; you gave 1."},
        {" 1\n", "✓"}),
    SCRIPT("lowering",
        {"n", "● MatMul"}, {"nn", "● Identity"}, {"n", "identity-removal"}, {"x", "Formula"},
        {ESCAPE "n", "This is the result"},
        {".\n(n, 16, 4)\n", "✗"}, {CLEAR "(n, 64)\n", "✓"}, {"nn", "● Reshape"}),
    SCRIPT("folding",
        {"jjj\n", "✗ After dead-code, the node act is still there, and y reads it."},
        {"j\n", "✓"}, {"n", "Two nodes went"},
        {".n", "The pass did not do"}, {"]", "● ShapeOf"}, {"]", "Const [2,2]"},
        {"}", "SpaceToBatch [1,2,2,1] [0,1,1,0] [0,1,1,0]"},
        {".jjj\n", "✗"}, {"k\n", "✓"}, {"}", "Const 0.25"}),
    SCRIPT("fusion",
        {"n", "NormalizeL2 1"}, {"v", "verified ✓"}, {".", "a pattern"},
        {".jjj\n", "✗ max is in order"}, {"j\n", "the rule needs -0.5"},
        {".jjjjj\n", "✗ Close: length"}, {"h\n", "✓"}),
    SCRIPT("guards",
        {"\nn 8 7\n", "✗"}, {CLEAR "n 8\n", "✓"}, {".", "ReduceMean [2,3]"}, {".w", "i32"},
        {".jj\n\n", "✗ reduce-merge still misses."},
        {"\n" CLEAR "ReduceMean(cols, [2], keep_dims=yes)\n", "keep_dims"},
        {CLEAR "ReduceMean(cols, [3], keep_dims=true)\n", "✗ It fires, but the model no longer"},
        {"\n" CLEAR "ReduceMean(cols, [2], keep_dims=true)\n", "✓"}),
    SCRIPT("batchnorm",
        {"\n3 1\n", "✗ Number 2 of 2 is not 1: it is smaller."}, {CLEAR "3, 0.5\n", "✓"},
        {".n", "Multiply [3,0.5]"}, {"n", "The Multiply is gone"}, {"v", "verified ✓"},
        {".j\n", "✗"}, {"j\n", "✓"}),
    SCRIPT("order",
        {"nn", "rule erf"}, {"p ", "switched off"}, {"}", "Divide 1.41421"},
        {".\n", "✗ tanh-fusion still misses."}, {"J\n", "✓"},
        {".\n", "conv-scale-fusion"}, {"w", "order"}, {ESCAPE "K\n", "✓"}),
    SCRIPT("loops",
        {"i", "cond"}, {"\n", "tf.TensorListGetItem"},
        {".\n", "✗ After loop-sliced-input, the node loop is still there"}, {"kk\n", "✓"},
        {".nn", "tf.Loop"}, {"nnn}", "◆ TensorIterator"}, {"\n", "Squeeze 0"}),
    SCRIPT("why",
        {"w", "div2"}, {"\n", "Culprit"}, {"t", "Forced     "},
        {".jjjjjj\n" CLEAR "Divide(gelu1, 1.4)\n", "✗ gelu-fusion still misses. div2 divides by 1.4"},
        {"\n" CLEAR "Multiply(gelu1, 0.70710678)\n", "✓"},
        {".w", "keep_dims=false"},
        {ESCAPE "jj\n" CLEAR "ReduceMax(exp, [1], keep_dims=true)\n", "✗"},
        {"\n" CLEAR "ReduceSum(exp, [1], keep_dims=true)\n", "✓"}),
    SCRIPT("verify",
        {"n", "Two nodes fewer"}, {"v", "differs ✗"},
        {".\n\n", "✗ Verify refutes the rewrite at root"},
        {DOWN DOWN CLEAR "ReLU(x)\n", "✗ Verify refutes"},
        {CLEAR "Maximum(x, Negative(x))\n", "✗ The rule is sound, but leaves 3 nodes"},
        {CLEAR "Abs(x)\n", "✓"}),
    SCRIPT("rule",
        {".\nDivide(x, add)\n", "✗ Right in this model, but not in all. In a pattern, add stands"},
        {CLEAR "Divide(x, Add(Abs(x), Scalar))\n", "Scalar stands for any"},
        {CLEAR "Divide(x, Add(Abs(x), 2))\n", "✗ The rule matches nowhere."},
        {CLEAR "Divide(x, Add(Abs(x), 1)\n", "✗ A bracket on this line is not closed."},
        {")\n", "✓"},
        {"..\n\n", "f32[1,8]"}, {DOWN "keeps_dims(sum)\n", "✓"},
        {"..\nSelect(Greater(x, 0), x, Multiply(Subtract(Exp(x), 1), 0.5))\nElu(x, alpha=0.5)\n",
         "✗ The rule is sound, but leaves 6 nodes"},
        {UP UP CLEAR "Select(Greater(x, 0), x, Multiply(Subtract(Exp(x), 1), a:Scalar))\n",
         "✗ Verify refutes the rewrite at act2"},
        {DOWN DOWN CLEAR "Elu(x, alpha=a)\n", "✓ my-fusion makes 2 rewrites"}),
};
// clang-format on

typedef struct Play {
    Course course;
    Tutor *tutor;
    Map seen; /* cues that were shown, hints that were read, and exercises that refused an answer */
} Play;

/* Whether this is the first time. */
static bool note_seen(Play *play, const void *thing) {
    void **slot = map_slot_number(&play->seen, (uintptr_t)thing);
    bool is_new = !*slot;
    *slot = play;
    return is_new;
}

static void assert_fits(const App *app) {
    const Page *page = &app->companion_pane.page;
    Box inside = box_inside(app->boxes[FOCUS_COMPANION]);
    bool fits = page->lines.count <= (size_t)inside.height && app->boxes[FOCUS_MAIN].height >= 13;
    for (size_t i = 0; i < page->lines.count; i++)
        fits &= line_width(&page->lines.items[i].line) <= inside.width;
    if (!fits)
        assert_shows(app, "the whole text of the lesson");
}

static void read_hints(Play *play) {
    App *app = play->tutor->app;
    size_t count = tutor_page(play->tutor)->hints.count;
    assert_true(count > 0);
    assert_lacks(app, "Hint ");
    for (size_t i = 0; i < count; i++) {
        app_press(app, 'H');
        assert_shows(app, "Hint ");
        assert_fits(app);
    }
    app_press(app, 'H');
    assert_lacks(app, "Hint ");
}

static void look(Play *play) {
    const Tutor *tutor = play->tutor;
    const LessonPage *page = tutor_page(tutor);
    assert_fits(tutor->app);
    note_seen(play, tutor->visit.cue);
    if (tutor->visit.note && tutor->visit.note_kind == NOTE_WRONG) {
        assert_false(tutor->visit.is_solved);
        note_seen(play, &page->exercise);
    }
    if (tutor_open_exercise(tutor) && note_seen(play, &page->hints))
        read_hints(play);
}

static void press(Play *play, const char *keys) {
    for (; *keys; keys++) {
        app_press(play->tutor->app, *keys == *UP ? PRESS_UP : *keys == *DOWN ? PRESS_DOWN : *keys);
        look(play);
    }
}

static void assert_all_played(Play *play) {
    const Lesson *lesson = tutor_lesson(play->tutor);
    for (size_t i = 0; i < lesson->pages.count; i++) {
        const LessonPage *page = &lesson->pages.items[i];
        for (size_t j = 0; j < page->cues.count; j++)
            if (note_seen(play, &page->cues.items[j]))
                fail_msg("%s:%d was never shown", lesson->path, page->cues.items[j].line);
        if (page->exercise.kind &&
            (note_seen(play, &page->exercise) || !tutor_has_solved(play->tutor, page)))
            fail_msg("%s:%d was not both failed and solved", lesson->path, page->exercise_line);
    }
}

static void start(Play *play, const char *lesson) {
    Error error;
    assert_ok(course_open(&play->course, lesson, &error), &error);
    assert_ok(lesson_check(&play->course.lessons.items[play->course.first], &error), &error);
    assert_ok(play->tutor = tutor_create(&play->course, &error), &error);
    app_resize(play->tutor->app, LEAST_WIDTH, LEAST_HEIGHT);
    look(play);
}

static void finish(Play *play) {
    tutor_free(play->tutor);
    course_free(&play->course);
    map_free(&play->seen);
}

static void test_lesson(void **state) {
    const Script *script = *state;
    Play play = {0};
    start(&play, script->lesson);
    assert_int_equal(play.course.lessons.count, COUNT_OF(scripts));
    assert_int_equal(play.course.first, script - scripts);
    for (const Step *step = script->steps; step->keys; step++) {
        press(&play, step->keys);
        assert_shows(play.tutor->app, step->shown);
    }
    assert_shows(play.tutor->app, "That ends this lesson.");
    press(&play, ".");
    assert_shows(play.tutor->app, " solved");
    assert_all_played(&play);
    finish(&play);
}

static void test_the_list_leads_to_every_lesson(void **state) {
    (void)state;
    Play play = {0};
    start(&play, NULL);
    for (size_t i = 1; i < COUNT_OF(scripts); i++) {
        press(&play, "Lj");
        assert_shows(play.tutor->app, " 1. Reading a graph");
        assert_shows(play.tutor->app, "11. Writing a fusion of your own");
        press(&play, "\n");
        assert_int_equal(play.tutor->lesson, i);
        assert_shows(play.tutor->app, "page 1/");
    }
    press(&play, "Ljjj\n");
    assert_int_equal(play.tutor->lesson, COUNT_OF(scripts) - 1);
    finish(&play);
}

static void test_an_exercise_is_skipped_only_on_purpose(void **state) {
    (void)state;
    Play play = {0};
    start(&play, "3");
    press(&play, ".j.");
    assert_shows(play.tutor->app, "page 1/");
    press(&play, ".");
    assert_shows(play.tutor->app, "page 2/");
    assert_false(tutor_has_solved(play.tutor, &tutor_lesson(play.tutor)->pages.items[0]));
    press(&play, ",G");
    press(&play, "k\n.");
    assert_shows(play.tutor->app, "page 2/");
    finish(&play);
}

/* With dead-code switched off on the screen, penalty is dead all the same. */
static void test_a_choice_is_judged_on_the_lessons_own_run(void **state) {
    (void)state;
    Play play = {0};
    start(&play, "folding");
    press(&play, "n {Gk\n");
    assert_shows(play.tutor->app, "✓ Yes: dead-code removes the node penalty.");
    finish(&play);
}

static void test_a_saved_rule_runs_on_another_model(void **state) {
    (void)state;
    Arena arena = {0};
    const char *folder = support_make_folder(&arena);
    const char *graph = "a = Parameter() : f32[3]\ny = Result(Divide(a, Add(1, Abs(a))))\n";
    const char *model = support_write_file(&arena, folder, "a.gst", graph, strlen(graph));
    Play play = {0};
    start(&play, "rule");
    press(&play, ".\nDivide(x, Add(Abs(x), 1))\n");
    press(&play, arena_format(&arena, "S" CLEAR "%s\n", model));
    assert_shows(play.tutor->app, "exists");
    press(&play, arena_format(&arena, "S" CLEAR "%s/mine.rules\n", folder));
    assert_contains(support_command(&arena, "show %s --rules %s/mine.rules", model, folder).output,
                    "SoftSign");
    finish(&play);
    support_remove_folder(folder);
    arena_free(&arena);
}

/* Without the keys that write files. A part of what is typed is a piece of an answer. */
static void test_no_keys_break_a_lesson(void **state) {
    (void)state;
    static const char keys[] = "....,\n\n\n\n\t\033\033\025\177HLjjkkhlnnp[]{}oiwtvxJK Rs/?<>cu";
    static const char *const pieces[] = {"x", "Abs(x)", "[n,8]", ")", "1", "`", "_", "#"};
    Random random = {1};
    for (size_t lesson = 0; lesson < COUNT_OF(scripts); lesson++) {
        Play play = {0};
        start(&play, scripts[lesson].lesson);
        App *app = play.tutor->app;
        for (int i = 0; i < 500; i++) {
            if (app->prompt.accept && random_below(&random, 3) == 0)
                screen_press(app, pieces[random_below(&random, COUNT_OF(pieces))]);
            else if (random_below(&random, 10) == 0)
                app_press(app, PRESS_UP + random_below(&random, LAST_PRESS - PRESS_UP + 1));
            else
                app_press(app, keys[random_below(&random, sizeof keys - 1)]);
            assert_true(app->companion_pane.page.lines.count > 0);
        }
        screen_press(app, "\033L\n");
        assert_shows(app, "page 1/");
        finish(&play);
    }
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    struct CMUnitTest lessons[COUNT_OF(scripts)];
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        lessons[i] = (struct CMUnitTest){scripts[i].lesson, test_lesson,
                                         .initial_state = (void *)&scripts[i]};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_list_leads_to_every_lesson),
        cmocka_unit_test(test_an_exercise_is_skipped_only_on_purpose),
        cmocka_unit_test(test_a_choice_is_judged_on_the_lessons_own_run),
        cmocka_unit_test(test_no_keys_break_a_lesson),
        cmocka_unit_test(test_a_saved_rule_runs_on_another_model),
    };
    return cmocka_run_group_tests(lessons, NULL, NULL) + cmocka_run_group_tests(tests, NULL, NULL);
}
