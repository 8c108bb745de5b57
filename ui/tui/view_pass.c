/* A pass as a whole: its rewrites by rule where there are many, and its explanation. */
#include "ui/draw/explain.h"
#include "ui/draw/label.h"
#include "ui/draw/tally.h"
#include "ui/tui/views.h"

enum {
    FEW_RULES = 4 /* so few say little of what a large pass did */
};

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
    Tally rules = {0}, roots = {0};
    tally_rules(&rules, app->model, stage);
    tally_sort(&rules);
    page_heading(page, "By rule");
    tally_add_bars(page, &rules, NULL);
    if (rules.entries.count <= FEW_RULES)
        tally_roots(&roots, app->model, stage);
    if (roots.entries.count > rules.entries.count) {
        tally_sort(&roots);
        page_heading(page, "By the op rewritten");
        tally_add_bars(page, &roots, NULL);
    }
    tally_free(&rules);
    tally_free(&roots);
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
