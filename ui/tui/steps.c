/* Stepping through the history: which place shows a rewrite, a pass or a node. */
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

enum {
    SUMMARY_REWRITES = 100 /* a pass with so many opens on its summary */
};

static const Stage *stage_at(const App *app, int stage) {
    return &app->session->pipeline->stages.items[stage];
}

static int stage_of_step(const App *app, size_t step) {
    return step ? history_rewrite(app->model, step)->pass : STAGE_SOURCE;
}

/* The node itself, or else the one that makes its output at the current step. */
static Node *find_present(Node *node) {
    if (node && !node_is_present(node) && node->output_count > 0)
        node = node->outputs[0]->producer;
    return node && node_is_present(node) ? node : NULL;
}

/* A node that shows, after the rewrite, where it happened. */
static Node *find_result_of(const Model *model, size_t step) {
    Change change = history_change(model, step - 1, step);
    Node *node = change.rewired.count > 0 ? change.rewired.items[0].node : NULL;
    for (size_t i = 0; i < change.added.count; i++)
        if (!node || !node_is_const(change.added.items[i]))
            node = change.added.items[i];
    change_free(&change);
    return node;
}

/* The whole graph at that step, near `node`. */
static Place place_of_graph(App *app, int stage, size_t since, size_t step, Node *node) {
    const Place *from = &app->place;
    history_seek(app->model, step);
    Place place = {&graph_view, stage, since, step, from->is_whole, find_present(node)};
    place.graph = place.node ? place.node->graph : app->model->graph;
    if (from->view == &graph_view && from->graph == place.graph)
        place.scroll = from->scroll;
    return place;
}

Place steps_place_of_rewrite(App *app, size_t step, Node *node) {
    int stage = stage_of_step(app, step);
    if (!app->place.is_whole || node)
        return (Place){&change_view, stage, step - 1, step, .node = node};
    node = find_result_of(app->model, step);
    if (node)
        outline_reveal(&app->outline, node);
    return place_of_graph(app, stage, step - 1, step, node ? node : app->place.node);
}

Place steps_place_of_node(const App *app, Node *node, size_t step) {
    Place place = {&graph_view, app->place.stage, app->place.since, step, app->place.is_whole};
    place.node = node;
    place.graph = node->graph;
    if (step != app->place.step) {
        bool is_result = step == history_last_step(app->model);
        place.stage = is_result && step ? app_result_stage(app) : stage_of_step(app, step);
        place.since = step;
    }
    return place;
}

void steps_go_to_stage(App *app, int stage) {
    if (stage == STAGE_SOURCE || stage == app_result_stage(app)) {
        size_t step = stage == STAGE_SOURCE ? 0 : history_last_step(app->model);
        Node *node = app->place.view == &graph_view ? app->place.node : NULL;
        app_go(app, place_of_graph(app, stage, step, step, node));
        return;
    }
    const Stage *pass = stage_at(app, stage);
    size_t count = stage_rewrite_count(pass), first = pass->first_step;
    if (app->place.is_whole)
        app_go(app, place_of_graph(app, stage, first, pass->last_step, app->place.node));
    else if (count == 0 || count >= SUMMARY_REWRITES)
        app_go(app, (Place){&pass_view, stage, first, first});
    else
        app_go(app, steps_place_of_rewrite(app, first + 1, NULL));
}

static bool is_at_end(App *app, int direction) {
    bool is_end = app->place.stage == (direction > 0 ? app_result_stage(app) : STAGE_SOURCE);
    if (is_end)
        app_say(app, ROLE_FAINT, "%s",
                direction > 0 ? "This is the result. e exports it, and { returns to the start."
                              : "This is the model as read. n shows the first rewrite.");
    return is_end;
}

void steps_by_rewrite(App *app, int direction) {
    if (is_at_end(app, direction))
        return;
    const Place *place = &app->place;
    size_t step = direction > 0 ? place->step + 1 : place->step - (place->since + 1 == place->step);
    if (step == 0)
        steps_go_to_stage(app, STAGE_SOURCE);
    else if (step > history_last_step(app->model))
        steps_go_to_stage(app, app_result_stage(app));
    else
        app_go(app, steps_place_of_rewrite(app, step, NULL));
}

void steps_by_pass(App *app, int direction) {
    if (is_at_end(app, direction))
        return;
    int stage = app->place.stage + direction;
    while (stage > STAGE_SOURCE && stage < app_result_stage(app) &&
           stage_rewrite_count(stage_at(app, stage)) == 0)
        stage += direction;
    steps_go_to_stage(app, stage);
}

void steps_to_end(App *app, int direction) {
    steps_go_to_stage(app, direction > 0 ? app_result_stage(app) : STAGE_SOURCE);
}

void steps_to_life_event(App *app, int direction) {
    Node *node = app_node(app);
    size_t step = direction > 0 ? node->made_by : node->removed_by;
    if (step)
        app_visit(app, steps_place_of_rewrite(app, step, node));
    else if (direction > 0)
        app_say(app, ROLE_FAINT, "No rewrite made %s: it is in the file.", node->name);
    else
        app_say(app, ROLE_FAINT, "No rewrite removes %s.", node->name);
}

/* The selected node, or for one that is removed the nearest row that is not. */
static Node *find_survivor(const App *app) {
    if (!app_row(app))
        return NULL;
    size_t cursor = app->place.scroll.cursor, count = app->listing.rows.count;
    for (size_t i = 0; i < count; i++)
        if (app->listing.rows.items[(cursor + i) % count].nodes[AFTER])
            return app->listing.rows.items[(cursor + i) % count].nodes[AFTER];
    return NULL;
}

void steps_toggle_whole(App *app, int direction) {
    (void)direction;
    Place place = app->place;
    if (!place.is_whole && place.view != &graph_view) {
        Node *node = find_survivor(app);
        if (node)
            outline_reveal(&app->outline, node);
        place = place_of_graph(app, place.stage, place.since, place.step, node);
    }
    place.is_whole = !app->place.is_whole;
    app_visit(app, place);
    if (!place.is_whole && app_stage(app)) {
        if (place.since + 1 == place.step)
            app_go(app, steps_place_of_rewrite(app, place.step, NULL));
        else
            steps_go_to_stage(app, place.stage);
    }
}
