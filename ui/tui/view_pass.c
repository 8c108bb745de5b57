/* A pass as a whole: its rewrites by rule where there are many, and its explanation. */
#include "ui/draw/explain.h"
#include "ui/draw/label.h"
#include "ui/draw/tally.h"
#include "ui/tui/views.h"

void pass_add_status(Line *line, const App *app) {
    const Stage *stage = app_stage(app);
    if (!stage->enabled)
        line_add(line, ROLE_REMOVED, "switched off");
    else if (stage_rewrite_count(stage) == 0)
        line_add(line, ROLE_PLAIN, "changed nothing");
    else
        line_add(line, ROLE_PLAIN, label_plural(stage_rewrite_count(stage), "rewrite").text);
}

static void fill_explanation(App *app, Page *page) {
    explain_add_pass(page, app_stage(app)->pass, app->session->setup.passes, true);
}

static void fill(App *app, Page *page) {
    const Stage *stage = app_stage(app);
    if (stage_rewrite_count(stage) == 0) {
        fill_explanation(app, page);
        return;
    }
    Tally tally = {0};
    tally_rules(&tally, app->model, stage);
    tally_sort(&tally);
    line_add(page_line(page), ROLE_FAINT, "By rule. Enter opens a rule's first rewrite.");
    tally_add_bars(page, &tally, NULL);
    tally_free(&tally);
}

static void add_title(const App *app, Line *title, Side side) {
    (void)side;
    line_format(title, ROLE_STRONG, "%s  ", app_stage(app)->pass->name);
    pass_add_status(title, app);
}

const View pass_view = {.fill_page = fill, .add_title = add_title};

const View explanation_view = {
    .fill_page = fill_explanation, .add_title = add_title, .is_aside = true};

void pass_explain(App *app, int direction) {
    (void)direction;
    app_open_aside(app, &explanation_view, NULL, 0);
}
