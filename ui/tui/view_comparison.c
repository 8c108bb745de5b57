/* Two models side by side, as `graphstep diff` pairs their nodes. */
#include "ui/draw/label.h"
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

static const Mark marks[] = {[DIFF_SAME] = MARK_NONE,
                             [DIFF_REMOVED] = MARK_REMOVED,
                             [DIFF_ADDED] = MARK_ADDED,
                             [DIFF_CHANGED] = MARK_CHANGED};

static void fill(App *app) {
    if (!moves_find_node(app))
        moves_select_row(app, app->place.scroll.cursor);
}

/* Without the folders that both files are in. */
static void add_title(const App *app, Line *title, Side side) {
    const Model *model = side == BEFORE ? app->diff->before : app->diff->after;
    size_t shared = label_shared_scope(app->diff->before->path, app->diff->after->path);
    line_add(title, ROLE_STRONG, model->path + shared);
    line_format(title, ROLE_FAINT, "  %s", model->format);
}

const View comparison_view = {.fill_listing = fill, .add_title = add_title};

/* A constant that comes or goes changes its reader, whose label shows it. */
static bool is_in_label(const DiffRow *row, const Node *constant) {
    return row->kind == DIFF_SAME || (row->kind != DIFF_CHANGED && node_is_read(constant));
}

/* The listing never changes, so it is filled once. */
void comparison_start(App *app) {
    const Diff *diff = app->diff;
    listing_start(&app->listing, (Model *)diff->before, (Model *)diff->after);
    const Graph *graph = NULL;
    int depth = 0;
    for (size_t i = 0; i < diff->rows.count; i++) {
        const DiffRow *row = &diff->rows.items[i];
        const Node *node = row->after ? row->after : row->before;
        if (node_is_const(node) && is_in_label(row, node))
            continue;
        bool is_other_body =
            depth > 0 && graph->model == node->graph->model && graph != node->graph;
        if (row->depth != depth || is_other_body)
            listing_add(&app->listing, (Row){.heading = node->graph});
        graph = node->graph;
        depth = row->depth;
        listing_add(&app->listing, (Row){{row->before, row->after}, marks[row->kind], .item = i});
    }
    size_t step = app->model->history.step;
    app_go(app, (Place){&comparison_view, .since = step, .step = step});
    if (diff_change_count(diff) == 0)
        app_say(app, ROLE_ADDED, "The two models do not differ.");
    else if (app_row(app) && !app_row(app)->mark)
        comparison_step(app, 1);
}

/* Neighbouring rows that differ count as one change. */
void comparison_step(App *app, int direction) {
    const Row *rows = app->listing.rows.items;
    size_t count = app->listing.rows.count;
    for (size_t row = app->place.scroll.cursor + direction; row < count; row += direction) {
        if (rows[row].mark && (row == 0 || !rows[row - 1].mark || rows[row].mark == MARK_CHANGED)) {
            moves_select_row(app, row);
            return;
        }
    }
    app_say(app, ROLE_FAINT, "There is no %s change.", direction > 0 ? "later" : "earlier");
}

void comparison_add_details(Page *page, const App *app) {
    const DiffRow *row = &app->diff->rows.items[app_row(app)->item];
    for (int i = 0; i < row->detail_count; i++) {
        Text text = {0};
        diff_print_detail(&text, &row->details[i]);
        page_paragraph(page, ROLE_CHANGED, 0, text_string(&text));
        text_free(&text);
    }
}
