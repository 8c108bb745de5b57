/* The built program in tmux. Each screen must be the one that the same keys draw in memory. */
#include <unistd.h>

#include "tests/support/screen.h"

enum {
    PATIENCE = 1000, /* looks at the screen */
    PAUSE = 20000    /* microseconds between them */
};

typedef struct Walk {
    Arena arena;
    const char *folder, *model;
    App *twin;
} Walk;

/* On a server of its own, in the test's folder. */
static const char *tmux(Walk *walk, const char *command) {
    const char *line =
        arena_format(&walk->arena, "LC_ALL=C.UTF-8 tmux -u -f /dev/null -S %s/socket %s 2>&1",
                     walk->folder, command);
    FILE *pipe = popen(line, "r");
    assert_non_null(pipe);
    Text output = {0};
    char bytes[4096];
    for (size_t count; (count = fread(bytes, 1, sizeof bytes, pipe)) > 0;)
        text_append_bytes(&output, bytes, count);
    pclose(pipe);
    return text_finish(&output, &walk->arena);
}

static void await(Walk *walk, const char *part) {
    const char *screen = "";
    for (int i = 0; i < PATIENCE && !strstr(screen = tmux(walk, "capture-pane -p"), part); i++)
        usleep(PAUSE);
    assert_contains(screen, part);
}

static void await_twin(Walk *walk) {
    app_work_idly(walk->twin);
    await(walk, screen_text(&walk->arena, walk->twin));
}

static void send(Walk *walk, const char *keys) {
    tmux(walk, arena_format(&walk->arena, "send-keys %s", keys));
}

static void press(Walk *walk, const char *keys) {
    for (const char *key = keys; *key; key++)
        send(walk, arena_format(&walk->arena, "-H %02x", *key));
    screen_press(walk->twin, keys);
    await_twin(walk);
}

/* The leak check is left to the twin: it spins for ever if the terminal closes while it runs. */
static void start(Walk *walk, int width, int height, const char *environment) {
    if (!string_starts_with(tmux(walk, "-V"), "tmux "))
        skip();
    char *program = realpath(GRAPHSTEP_PROGRAM, NULL);
    tmux(walk, arena_format(&walk->arena,
                            "new-session -d -c %s 'read go; ASAN_OPTIONS=detect_leaks=0 %s %s %s; "
                            "echo status $?; read end' \\; "
                            "set status off \\; resize-window -x %d -y %d \\; send-keys Enter",
                            walk->folder, environment, program, walk->model, width, height));
    free(program);
    walk->twin = screen_open(support_open(walk->model), width, height);
}

static int set_up(void **state) {
    Walk *walk = *state = memory_allocate(1, sizeof *walk);
    walk->folder = support_make_folder(&walk->arena);
    Error error;
    const char *tour = file_read_text(&walk->arena, "examples/tour.gst", &error);
    assert_ok(tour, &error);
    walk->model = support_write_file(&walk->arena, walk->folder, "tour.gst", tour, strlen(tour));
    return 0;
}

static int tear_down(void **state) {
    Walk *walk = *state;
    tmux(walk, "kill-server");
    if (walk->twin)
        app_free(walk->twin);
    support_remove_folder(walk->folder);
    arena_free(&walk->arena);
    free(walk);
    return 0;
}

static void assert_same_file(Walk *walk, const char *a, const char *b) {
    MappedFile files[2];
    Error error;
    assert_ok(file_map(&files[0], arena_format(&walk->arena, "%s/%s", walk->folder, a), &error),
              &error);
    assert_ok(file_map(&files[1], arena_format(&walk->arena, "%s/%s", walk->folder, b), &error),
              &error);
    assert_int_equal(files[0].size, files[1].size);
    assert_memory_equal(files[0].bytes, files[1].bytes, files[0].size);
    file_unmap(&files[0]);
    file_unmap(&files[1]);
}

static void a_walk_to_the_end_and_back_exports_what_convert_does(void **state) {
    Walk *walk = *state;
    start(walk, 120, 35, "");
    await_twin(walk);
    while (walk->twin->place.stage != app_result_stage(walk->twin))
        press(walk, "n");
    tmux(walk, "resize-window -x 80 -y 24");
    app_resize(walk->twin, 80, 24);
    await_twin(walk);
    while (walk->twin->place.stage != STAGE_SOURCE)
        press(walk, "[");
    press(walk, "?");
    press(walk, "\033");
    press(walk, "e");
    send(walk, "Enter");
    await(walk, "Wrote tour.xml");
    send(walk, "q");
    await(walk, "status 0");
    Outcome outcome =
        support_command(&walk->arena, "convert %s -o %s/batch.xml", walk->model, walk->folder);
    assert_int_equal(outcome.status, 0);
    assert_same_file(walk, "tour.xml", "batch.xml");
    assert_same_file(walk, "tour.bin", "batch.bin");
}

static void a_plain_terminal_gets_ascii_without_colour(void **state) {
    Walk *walk = *state;
    start(walk, 80, 24, "LC_ALL=C NO_COLOR=1");
    app_work_idly(walk->twin);
    Text ascii = {0};
    grid_print(&ascii, &walk->twin->grid, (Style){0});
    await(walk, text_finish(&ascii, &walk->arena));
    assert_null(strstr(tmux(walk, "capture-pane -p -e"), "[38;5"));
}

static void a_rewritten_model_is_read_again(void **state) {
    Walk *walk = *state;
    start(walk, 80, 24, "");
    await_twin(walk);
    support_write_file(&walk->arena, walk->folder, "tour.gst", l2norm_graph, strlen(l2norm_graph));
    await(walk, "l2/Rsqrt");
    await(walk, "changed on disk");
}

static void weights_cut_short_are_neither_fatal_nor_exported(void **state) {
    Walk *walk = *state;
    const char *convert =
        arena_format(&walk->arena, "convert %s -o %s/m.xml", walk->model, walk->folder);
    assert_int_equal(support_command(&walk->arena, "%s", convert).status, 0);
    walk->model = arena_format(&walk->arena, "%s/m.xml", walk->folder);
    start(walk, 120, 35, "");
    await_twin(walk);
    support_write_file(&walk->arena, walk->folder, "m.bin", "", 0);
    await(walk, "m.bin changed on disk, and cannot be read again");
    send(walk, "G e C-u out.xml Enter");
    await(walk, "m.bin changed on disk after it was read");
    assert_false(path_exists(arena_format(&walk->arena, "%s/out.xml", walk->folder)));
    assert_int_equal(support_command(&walk->arena, "%s", convert).status, 0);
    await(walk, "was read again");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_walk_to_the_end_and_back_exports_what_convert_does,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_plain_terminal_gets_ascii_without_colour, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_rewritten_model_is_read_again, set_up, tear_down),
        cmocka_unit_test_setup_teardown(weights_cut_short_are_neither_fatal_nor_exported, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
