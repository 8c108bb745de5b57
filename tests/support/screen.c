#include "tests/support/screen.h"

#include <locale.h>

const char l2norm_graph[] = "x = Parameter() : f32[n,64]\n"
                            "w = Const(random=1) : f32[64,128]\n"
                            "fc = MatMul(x, w)\n"
                            "l2/Square = Multiply(fc, fc)\n"
                            "l2/Sum = ReduceSum(l2/Square, [1], keep_dims=true)\n"
                            "l2/Max = Maximum(l2/Sum, 1e-9)\n"
                            "l2/Rsqrt = Power(l2/Max, -0.5)\n"
                            "l2 = Multiply(fc, l2/Rsqrt)\n"
                            "embedding = Result(l2)\n";

App *screen_open(Session *session, int width, int height) {
    setlocale(LC_CTYPE, "C.UTF-8");
    App *app = app_create(session);
    app_resize(app, width, height);
    return app;
}

void screen_press(App *app, const char *keys) {
    for (; *keys; keys++)
        app_press(app, *keys);
}

const char *screen_text(Arena *arena, const App *app) {
    Text text = {0};
    grid_print(&text, &app->grid, STYLE_PLAIN);
    return text_finish(&text, arena);
}

void screen_check(const char *file, int line, const App *app, const char *part, bool wanted) {
    Arena arena = {0};
    const char *screen = screen_text(&arena, app);
    if ((strstr(screen, part) != NULL) != wanted) {
        fputs(screen, stderr);
        support_fail(file, line,
                     arena_format(&arena, "the screen %s '%s'", wanted ? "lacks" : "has", part));
    }
    arena_free(&arena);
}

void assert_selected(const App *app, const char *expected) {
    const Node *node = app_node(app);
    char found[256] = "nothing";
    if (node)
        snprintf(found, sizeof found, "%s %s", node->name, node->op->name);
    assert_string_equal(found, expected);
}
