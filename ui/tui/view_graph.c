/* A whole graph or body at one step, with name scopes that fold. */
#include "ui/draw/label.h"
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

static void fill(App *app) {
    const Place *place = &app->place;
    listing_of_graph(&app->listing, place->graph, &app->outline, place->node, place->since);
    if (!moves_find_node(app))
        moves_select_row(app, place->scroll.cursor);
}

static void add_title(const App *app, Line *title, Side side) {
    (void)side;
    const Place *place = &app->place;
    if (app_stage(app))
        line_format(title, ROLE_STRONG, "Graph at step %zu", place->step);
    else
        line_add(title, ROLE_STRONG, place->stage == STAGE_SOURCE ? "Graph as read" : "Result");
    if (place->graph->owner) {
        line_add(title, ROLE_PLAIN, "  ");
        label_add_breadcrumb(title, ROLE_ACCENT, place->graph);
    }
}

const View graph_view = {.fill_listing = fill, .add_title = add_title};

static bool has_folded_row(const Listing *listing) {
    for (size_t i = 0; i < listing->rows.count; i++)
        if (listing->rows.items[i].run > 1)
            return true;
    return false;
}

static size_t count_rows_around(const App *app, const NameScope *scope) {
    size_t count = 0, cursor = app->place.scroll.cursor;
    for (size_t i = cursor - (cursor > 0); i < MIN(cursor + 2, app->listing.rows.count); i++)
        count += string_starts_with(node_source_name(app->listing.rows.items[i].nodes[AFTER]),
                                    scope->path);
    return count;
}

void graph_fold(App *app, int direction) {
    const Row *row = app_row(app);
    if (direction < 0) {
        bool unfold = has_folded_row(&app->listing);
        outline_open_all(&app->outline, unfold);
        if (!unfold)
            outline_open_largest(&app->outline, app->place.graph);
    } else if (row) {
        /* A scope that holds this row alone would fold into the same picture. */
        NameScope *scope = outline_find_scope(&app->outline, row->nodes[AFTER]);
        while (scope->parent && count_rows_around(app, scope) < 2)
            scope = scope->parent;
        outline_set_open(&app->outline, scope, false);
        if (!scope->parent)
            app_say(app, ROLE_FAINT, "No name scope holds this row and a neighbour.");
    }
    app_go(app, app->place);
}

void graph_unfold(App *app, int direction) {
    (void)direction;
    size_t run = app_row(app)->run;
    app->place.node = app_row(app)->nodes[AFTER];
    do {
        outline_set_open(&app->outline, app_row(app)->scope, true);
        app_go(app, app->place);
    } while (app_row(app)->run == run && app_row(app)->scope);
}

void graph_enter_body(App *app, int direction) {
    (void)direction;
    size_t step = app_node_step(app);
    Graph *body = app_node(app)->bodies[0].graph;
    Place place = steps_place_of_node(app, app_node(app), step);
    place.graph = body;
    place.node = NULL;
    history_seek(app->model, step);
    outline_open_largest(&app->outline, body);
    app_visit(app, place);
}

void graph_leave_body(App *app, int direction) {
    (void)direction;
    Node *owner = app->place.graph->owner;
    outline_reveal(&app->outline, owner);
    app_visit(app, steps_place_of_node(app, owner, app->place.step));
}
