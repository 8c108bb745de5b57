/* Op counts as bars: around the selected pass, or of the model as read against the result. */
#include "ui/draw/tally.h"
#include "ui/tui/views.h"

static const Stage *counted_stage(const App *app) {
    const Stage *stage = app_stage(app);
    return stage && stage_rewrite_count(stage) > 0 ? stage : NULL;
}

static void fill(App *app, Page *page) {
    static const char *const around[] = {"before", "after"}, *const ends[] = {"as read", "result"};
    const Stage *stage = counted_stage(app);
    Tally tally = {0};
    if (app->diff) {
        tally_ops(&tally, BEFORE, app->diff->before);
        tally_ops(&tally, AFTER, app->diff->after);
    } else {
        history_seek(app->model, stage ? stage->first_step : 0);
        tally_ops(&tally, BEFORE, app->model);
        history_seek(app->model, stage ? stage->last_step : history_last_step(app->model));
        tally_ops(&tally, AFTER, app->model);
        history_seek(app->model, app->place.step);
    }
    tally_sort(&tally);
    tally_add_bars(page, &tally, stage || app->diff ? around : ends);
    tally_free(&tally);
}

static void add_title(const App *app, Line *title, Side side) {
    (void)side;
    line_add(title, ROLE_STRONG, "Op counts");
    if (counted_stage(app))
        line_format(title, ROLE_FAINT, "  around %s", counted_stage(app)->pass->name);
}

static const View counts_view = {.fill_page = fill, .add_title = add_title, .is_aside = true};

void counts_open(App *app, int direction) {
    (void)direction;
    if (app->place.view != &counts_view)
        app_open_aside(app, &counts_view, NULL, 0);
}
