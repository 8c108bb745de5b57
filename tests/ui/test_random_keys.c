/* Seeded random keys, clicks and resizes, which must leave the UI and the model in order. */
#include <unistd.h>

#include "src/base/random.h"
#include "src/graph/check.h"
#include "tests/support/screen.h"

enum {
    MANY_INPUTS = 1500,
    FEW_INPUTS = 400
};

static Key random_key(Random *random) {
    static const char common[] = "nnnnpp]]][jjjjkkhhll\n\n\n\n\033\033\t\t";
    size_t count = 1;
    while (bindings[count].run)
        count++;
    switch (random_below(random, 8)) {
    case 0:
        return ' ' + random_below(random, 95);
    case 1:
        return PRESS_UP + random_below(random, LAST_PRESS - PRESS_UP + 1);
    case 2:
    case 3:
    case 4:
        return bindings[random_below(random, (int)count)].keys[random_below(random, 2)];
    default:
        return common[random_below(random, sizeof common - 1)];
    }
}

static void give_random_input(App *app, Random *random) {
    int kind = random_below(random, 40);
    int x = random_below(random, app->grid.width), y = random_below(random, app->grid.height);
    Key key = random_key(random);
    if (kind == 0)
        app_resize(app, 1 + random_below(random, 200), 1 + random_below(random, 60));
    else if (kind < 3)
        app_resize(app, LEAST_WIDTH + random_below(random, 90), LEAST_HEIGHT + y % 16);
    else if (kind < 6)
        app_click(app, x, y);
    else if (kind == 6)
        app_wheel(app, x, y, y % 2 ? 1 : -1);
    else if (kind == 7 && x % 8 == 0)
        app_work_idly(app);
    else if (key != '/' || !app->prompt.accept) /* files are written to this folder only */
        app_press(app, key);
}

static void shake(App *app, uint64_t seed, int inputs) {
    Arena arena = {0};
    const char *folder = support_make_folder(&arena);
    char *before = getcwd(NULL, 0);
    assert_int_equal(chdir(folder), 0);
    Random random = {seed};
    for (int i = 0; i < inputs; i++) {
        give_random_input(app, &random);
        assert_int_equal(app->model->history.step, app->place.step);
    }
    Error error;
    assert_ok(model_check(app->model, &error), &error);
    assert_int_equal(chdir(before), 0);
    free(before);
    support_remove_folder(folder);
    arena_free(&arena);
    app_free(app);
}

static Session *run_tour(const char *passes) {
    Arena arena = {0};
    Error error;
    const char *tour = file_read_text(&arena, "examples/tour.gst", &error);
    assert_ok(tour, &error);
    Session *session = support_run(tour, passes);
    arena_free(&arena);
    return session;
}

static void on_the_tour(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 3; seed++)
        shake(screen_open(run_tour(NULL), 120, 35), seed, MANY_INPUTS);
}

/* Those examples have cycles, control inputs, bodies and dead code. */
static void on_the_example_of_every_pass(void **state) {
    (void)state;
    Session *passes = support_read(l2norm_graph);
    for (size_t i = 0; i < passes->pipeline->stages.count; i++) {
        const Pass *pass = passes->pipeline->stages.items[i].pass;
        if (pass->phase == PHASE_FRONT && pass->example)
            shake(screen_open(support_run(pass->example, NULL), 80, 24), i, FEW_INPUTS);
    }
    session_free(passes);
}

static void on_a_comparison(void **state) {
    (void)state;
    Session *before = run_tour("onnx-lower"), *after = run_tour(NULL);
    Diff diff = {0};
    Error error;
    assert_ok(diff_models(before->model, after->model, NULL, &diff, &error), &error);
    shake(app_create_comparison(&diff), 1, MANY_INPUTS);
    diff_free(&diff);
    session_free(before);
    session_free(after);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_the_tour),
        cmocka_unit_test(on_the_example_of_every_pass),
        cmocka_unit_test(on_a_comparison),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
