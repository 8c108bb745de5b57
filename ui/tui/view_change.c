/* One rewrite: the nodes that it removed and added, among their neighbours. */
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

/* The row that says most about the rewrite: its last new node, if it made one. */
static size_t find_main_row(const Listing *listing) {
    static const int interest[] = {[MARK_ADDED] = 3, [MARK_REMOVED] = 2, [MARK_CHANGED] = 1};
    size_t best = 0;
    for (size_t i = 0; i < listing->rows.count; i++) {
        const Row *row = &listing->rows.items[i], *other = &listing->rows.items[best];
        bool is_deeper = row->mark && other->mark &&
                         row->nodes[row_side(row)]->graph != other->nodes[row_side(other)]->graph;
        if (interest[row->mark] > interest[other->mark] || (row->mark == other->mark && !is_deeper))
            best = i;
    }
    return best;
}

static void fill(App *app) {
    const Place *place = &app->place;
    listing_of_change(&app->listing, app->model, place->since, place->step, &app->followed);
    if (place->node && !moves_find_node(app)) {
        LIST_PUSH(&app->followed, place->node);
        listing_of_change(&app->listing, app->model, place->since, place->step, &app->followed);
    }
    if (!moves_find_node(app))
        moves_select_row(app, find_main_row(&app->listing));
}

static void add_title(const App *app, Line *title, Side side) {
    const char *rule = history_rewrite(app->model, app->place.step)->rule;
    line_add(title, ROLE_STRONG, side == BEFORE ? "Before" : "After");
    if (side == AFTER && rule)
        line_format(title, ROLE_FAINT, "  %s%s", app_stage(app)->rules ? "rule " : "", rule);
}

const View change_view = {.fill_listing = fill, .add_title = add_title};
