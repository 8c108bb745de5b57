#include "ui/tui/actions.h"

void verification_run(App *app, int direction) {
    (void)direction;
    app_say(app, ROLE_FAINT, "This build cannot verify yet.");
}

void verification_forget(App *app) {
    (void)app;
}

void verification_add_mark(Line *line, const App *app, size_t from_step, size_t to_step,
                           bool in_words) {
    (void)line, (void)app, (void)from_step, (void)to_step, (void)in_words;
}

void verification_add_measures(const void *app, Line *line, const Tensor *tensor) {
    (void)app, (void)line, (void)tensor;
}
