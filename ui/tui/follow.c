/* Following an edge to the node at its other end, and a link to its place. */
#include "ui/draw/body_link.h"
#include "ui/draw/label.h"
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

static void open_node(App *app, Node *node, size_t step) {
    if (app->diff) {
        app_visit(app, (Place){&comparison_view, .since = app->place.since, .step = app->place.step,
                               .node = node});
        return;
    }
    outline_reveal(&app->outline, node);
    app_visit(app, steps_place_of_node(app, node, step));
}

/* Selects the node among the rows on show, which a change grows to hold. */
static void reach_node(App *app, Node *node, size_t step) {
    Place place = app->place;
    place.node = node;
    bool is_in_place = place.view->fill_listing &&
                       (place.view != &graph_view || place.graph == node->graph) &&
                       (!app_node(app) || app->diff || app_node(app)->graph == node->graph);
    if (node_is_const(node) && place.view != &miss_view && app_node(app)) {
        app_open_aside(app, &values_view, node, 0);
    } else if (is_in_place) {
        if (place.view == &graph_view)
            outline_reveal(&app->outline, node);
        app_visit(app, place);
    } else {
        open_node(app, node, step);
    }
}

static Node *find_producer(const Node *node, size_t *choices) {
    Node *found = NULL;
    for (int port = node->input_count - 1; port >= 0; port--) {
        Node *producer = node_producer(node, port);
        if (producer && !node_is_const(producer)) {
            *choices += producer != found;
            found = producer;
        }
    }
    return found || node->input_count == 0 ? found : node_producer(node, 0);
}

static Node *find_reader(const Node *node, size_t *choices) {
    Node *found = NULL;
    for (int port = 0; port < node->output_count; port++) {
        FOR_EACH_READER (reader, node->outputs[port]) {
            *choices += reader->node != found;
            if (!found || reader->node->order < found->order)
                found = reader->node;
        }
    }
    return found;
}

void follow_edge(App *app, int direction) {
    if (app->focus == FOCUS_NODE && moves_link(app).kind != LINK_NONE) {
        follow_link(app, direction);
        return;
    }
    const Row *row = app_row(app);
    Node *node = row->run > 1 && direction < 0 ? row->last : row->nodes[row_side(row)];
    if (!node)
        return;
    size_t step = app_node_step(app), choices = 0;
    history_seek(app->model, step);
    Node *next = direction > 0 ? find_producer(node, &choices) : find_reader(node, &choices);
    if (!next && (direction > 0) == (node->input_count == 0))
        next = body_link_find_outer(node);
    history_seek(app->model, app->place.step);
    if (!next) {
        app_say(app, ROLE_FAINT, "%s has no %s.", node->name, direction > 0 ? "input" : "reader");
        return;
    }
    reach_node(app, next, step);
    if (choices > 1)
        app_say(app, ROLE_FAINT, "The first of %s. For another: esc, then %s.",
                label_plural(choices, direction > 0 ? "input" : "reader").text,
                direction > 0 ? "its port's number" : "tab");
}

void follow_input(App *app, int direction) {
    (void)direction;
    Node *node = app_node(app);
    size_t step = app_node_step(app);
    history_seek(app->model, step);
    Node *producer = node_producer(node, app->key - '0');
    history_seek(app->model, app->place.step);
    if (producer)
        reach_node(app, producer, step);
    else
        app_say(app, ROLE_FAINT, "%s has no input %c.", node->name, app->key);
}

void follow_link(App *app, int direction) {
    (void)direction;
    Link link = moves_link(app);
    if (link.kind == LINK_NODE && (app->focus == FOCUS_NODE || app->place.view == &node_view))
        reach_node(app, link.node, link.step);
    else if (link.kind == LINK_NODE)
        open_node(app, link.node, link.step);
    else if (link.kind == LINK_REWRITE)
        app_visit(app, steps_place_of_rewrite(app, link.step, link.node));
    else if (link.kind == LINK_MISS)
        app_open_aside(app, &miss_view, app->place.node, link.step);
    app->focus = FOCUS_MAIN;
}
