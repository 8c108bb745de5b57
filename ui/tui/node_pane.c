/* The pane below the main one: the selected node, a folded scope, or else the pass. */
#include "ui/draw/card.h"
#include "ui/draw/label.h"
#include "ui/draw/tally.h"
#include "ui/tui/actions.h"
#include "ui/tui/screen.h"
#include "ui/tui/views.h"

static void fill_with_node(App *app, Node *node, SidePane *pane, int height) {
    Card card = {app->session, node, verdicts_add_measures, app};
    line_add(&pane->title, ROLE_FAINT, "Node ");
    line_add(&pane->title, ROLE_STRONG, node->name);
    if (app->diff)
        comparison_add_details(&pane->page, app);
    history_seek(app->model, app_node_step(app));
    if (app->focus == FOCUS_NODE)
        card_add_details(&pane->page, &card);
    else
        card_add_brief(&pane->page, &card, height - (int)pane->page.lines.count);
    history_seek(app->model, app->place.step);
}

static void fill_with_run(const Row *row, SidePane *pane, int height) {
    line_add(&pane->title, ROLE_FAINT, "Scope ");
    line_add(&pane->title, ROLE_STRONG, row->scope->path);
    Tally tally = {0};
    for (Node *node = row->nodes[AFTER]; tally.totals[AFTER] < row->run; node = node->next)
        if (!node_is_const(node))
            tally_count(&tally, AFTER, node->op->name, (Link){0});
    tally_sort(&tally);
    Line line = {0};
    for (size_t i = 0; i < tally.entries.count; i++) {
        const Count *entry = &tally.entries.items[i];
        line_format(&line, ROLE_FAINT, "%s%s×", i ? ", " : "",
                    label_count(entry->counts[AFTER]).text);
        line_add(&line, ROLE_PLAIN, entry->name);
    }
    line_cut(&line, (height - 1) * (pane->page.width - 12));
    page_wrap(&pane->page, &line, 0);
    tally_free(&tally);
}

static void fill_with_pass(const Pass *pass, SidePane *pane) {
    line_add(&pane->title, ROLE_FAINT, "Pass ");
    line_add(&pane->title, ROLE_STRONG, pass->name);
    page_paragraph(&pane->page, ROLE_PLAIN, 0, pass->summary);
    page_paragraph(&pane->page, ROLE_TYPE, 0, pass->formula);
}

void node_pane_fill(App *app, int width, int height) {
    SidePane *pane = &app->node_pane;
    page_free(&pane->page);
    pane->page.width = width;
    const Row *row = app_row(app);
    const Stage *stage = app_stage(app);
    if (stage && (!row || app->focus == FOCUS_PASSES))
        fill_with_pass(stage->pass, pane);
    else if (app_node(app))
        fill_with_node(app, app_node(app), pane, height);
    else if (row && row->run > 1)
        fill_with_run(row, pane, height);
    while (app->focus != FOCUS_NODE && pane->page.lines.count > (size_t)height)
        free(LIST_POP(&pane->page.lines).line.items);
}
