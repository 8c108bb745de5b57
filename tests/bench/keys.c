/* Times the UI from a key to the drawn screen: `make bench-keys MODEL=FILE`. The terminal's own
 * time to show the cells is not in it. With --first-screen it exits as soon as that is drawn, for
 * timing as a whole process. */
#include <locale.h>
#include <time.h>
#include <unistd.h>

#include "passes/pipeline.h"
#include "ui/tui/app.h"

enum {
    WIDTH = 120,
    HEIGHT = 35
};

/* `before` is pressed once and not timed; `keys` are pressed `rounds` times. */
static const struct {
    const char *name, *before, *keys;
    int rounds;
} walks[] = {
    {"move in the graph", "{", "jjjjjjjjjk", 50},
    {"move, all unfolded", "{F", "jjjjjjjjjkGg", 40},
    {"follow ports", "{", "llllllllhh", 40},
    {"fold and unfold", "{jjjjjjjj", "f\n", 50},
    {"step by rewrite", "{F", "nnnnnnnnnp", 50},
    {"step back from the result", "}", "pppppppppn", 50},
    {"follow ports in a diff", "}pppp", "hhhhhhhhll", 30},
    {"step in the whole graph", "}pppo", "pppppppppn", 30},
    {"node details", "o{jjjjjjjj", "i\033", 100},
    {"search by name", "{", "/7/softmax\033/no such name\033", 10},
    {"search by shape", "{", "/[?,7,?]\033", 20},
    {"search by pattern", "}", "/Add(MatMul(_, _), _)\033", 10},
    {"jump over a pass", "{", "]]]]]]]][[[[[[[[", 3},
};

typedef LIST(double) Times;

static double milliseconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static double milliseconds_now(void) {
    return milliseconds_on(CLOCK_MONOTONIC);
}

static int compare_times(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double take_percentile(Times *times, size_t percent) {
    LIST_SORT(times, compare_times);
    return times->count ? times->items[(times->count - 1) * percent / 100] : 0;
}

/* Processor time leaves out the waiting for other programs, on a busy machine. */
static void time_walk(App *app, size_t index) {
    Times wall = {0}, processor = {0};
    for (const char *key = walks[index].before; *key; key++)
        app_press(app, *key);
    for (int round = 0; round < walks[index].rounds; round++) {
        for (const char *key = walks[index].keys; *key; key++) {
            double start = milliseconds_now(), used = milliseconds_on(CLOCK_THREAD_CPUTIME_ID);
            app_press(app, *key);
            LIST_PUSH(&processor, milliseconds_on(CLOCK_THREAD_CPUTIME_ID) - used);
            LIST_PUSH(&wall, milliseconds_now() - start);
        }
    }
    printf("%-28s %6zu %8.2f %8.2f %8.2f %14.2f\n", walks[index].name, wall.count,
           take_percentile(&wall, 50), take_percentile(&wall, 99), take_percentile(&wall, 100),
           take_percentile(&processor, 99));
    LIST_FREE(&wall);
    LIST_FREE(&processor);
}

int main(int count, char **words) {
    setlocale(LC_CTYPE, "C.UTF-8");
    memory_prepare_heap();
    Error error = {"usage: keys [--first-screen] MODEL"};
    bool first_screen_only = count == 3 && string_equal(words[1], "--first-screen");
    double start = milliseconds_now();
    Setup setup = {.path = words[count - 1], .passes = builtin_passes};
    Session *session = count == 2 + first_screen_only ? session_open(&setup, NULL, &error) : NULL;
    if (!session) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    double opened = milliseconds_now();
    App *app = app_create(session);
    app_resize(app, WIDTH, HEIGHT);
    if (first_screen_only)
        _exit(0);
    printf("%s: %zu nodes; reading and passes %.0f ms, first screen %.0f ms more\n\n", setup.path,
           app->source_size, opened - start, milliseconds_now() - opened);
    printf("%-28s %6s %8s %8s %8s %14s\n", "milliseconds a key", "keys", "median", "99%", "longest",
           "99% processor");
    for (size_t i = 0; i < COUNT_OF(walks); i++)
        time_walk(app, i);
    app_free(app);
    return 0;
}
