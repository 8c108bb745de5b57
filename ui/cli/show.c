#include "src/inspect/search.h"
#include "ui/cli/drawing.h"
#include "ui/draw/card.h"
#include "ui/draw/figure.h"
#include "ui/draw/label.h"
#include "ui/draw/life.h"

enum {
    SURROUNDINGS = 3
};

static bool seek_step(Session *session, const char *wanted, Error *error) {
    char *end;
    size_t last = history_last_step(session->model), step = strtoull(wanted, &end, 10);
    if (end == wanted || *end) {
        int stage = pipeline_find(session->pipeline, wanted, error);
        if (stage < 0)
            return false;
        step = session->pipeline->stages.items[stage].last_step;
    } else if (step > last) {
        return error_set(error, "there is no step %s; the last is %zu", wanted, last);
    }
    history_seek(session->model, step);
    return true;
}

/* A node at a time, since the tree of a large graph takes seconds to build and to free. */
static void print_nodes_json(const Model *model, const NodeList *nodes) {
    Text text = {0};
    text_format(&text, "{\n  \"step\": %zu,\n  \"last_step\": %zu,\n  \"nodes\": [",
                model->history.step, history_last_step(model));
    for (size_t i = 0; i < nodes->count; i++) {
        json_t *json = drawing_node_json(nodes->items[i]);
        char *line = json_dumps(json, JSON_ENSURE_ASCII);
        text_format(&text, "%s\n    %s", i ? "," : "", line);
        command_print(&text);
        free(line);
        json_decref(json);
    }
    text_append(&text, "\n  ]\n}\n");
    command_print(&text);
}

static void print_graph(Graph *graph, Listing *listing) {
    Page page = drawing_start_page();
    if (graph->owner) {
        page_line(&page);
        label_add_breadcrumb(page_line(&page), ROLE_ACCENT, graph);
    }
    listing_of_graph(listing, graph, NULL, NULL, SIZE_MAX);
    figure_add_to_page(&page, listing, 0);
    drawing_print_page(&page);
}

static void show_all(Model *model, const NodeList *nodes) {
    Listing listing = {0};
    print_graph(model->graph, &listing);
    for (size_t i = 0; i < nodes->count; i++)
        for (int body = 0; body < nodes->items[i]->body_count; body++)
            print_graph(nodes->items[i]->bodies[body].graph, &listing);
    listing_free(&listing);
}

static bool show_found(Model *model, const NodeList *nodes, const char *query, bool json,
                       Error *error) {
    NodeList found = {0};
    if (!search_nodes(model, nodes, query, SIZE_MAX, &found, error))
        return false;
    Page page = drawing_start_page();
    for (size_t i = 0; !json && i < found.count; i++)
        label_add_node(page_line(&page), found.items[i], page.width);
    drawing_print_page(&page);
    if (json)
        print_nodes_json(model, &found);
    else if (found.count == 0)
        command_say("no node matches at this step; --step 0 searches the file as it was read");
    LIST_FREE(&found);
    return true;
}

/* A node that the passes removed is shown as it was in the file, unless a step was asked for. */
static bool show_surroundings(Session *session, const char *name, bool any_step, bool json,
                              Error *error) {
    Model *model = session->model;
    Node *node = model_find_node(model, name, error);
    if (!node && any_step) {
        history_seek(model, 0);
        node = model_find_node(model, name, error);
    }
    if (!node)
        return false;
    Listing listing = {0};
    listing_of_surroundings(&listing, node, SURROUNDINGS);
    if (json) {
        NodeList nodes = {0};
        for (size_t i = 0; i < listing.rows.count; i++)
            if (listing.rows.items[i].nodes[AFTER])
                LIST_PUSH(&nodes, listing.rows.items[i].nodes[AFTER]);
        print_nodes_json(model, &nodes);
        LIST_FREE(&nodes);
    } else {
        Page page = drawing_start_page();
        figure_add_to_page(&page, &listing, 0);
        page_heading(&page, node->name);
        card_add_details(&page, &(Card){session, node});
        life_add_story(&page, session, node);
        drawing_print_page(&page);
    }
    listing_free(&listing);
    return true;
}

static bool show(Session *session, const Arguments *arguments, Error *error) {
    const char *step = arguments_option(arguments, "step"), *at = arguments_option(arguments, "at");
    const char *query = arguments_option(arguments, "find");
    if (step && !seek_step(session, step, error))
        return false;
    if (at)
        return show_surroundings(session, at, !step, arguments->json, error);
    NodeList nodes = {0};
    graph_list_nodes(session->model->graph, &nodes);
    bool succeeded = true;
    if (query)
        succeeded = show_found(session->model, &nodes, query, arguments->json, error);
    else if (arguments->json)
        print_nodes_json(session->model, &nodes);
    else
        show_all(session->model, &nodes);
    LIST_FREE(&nodes);
    return succeeded;
}

static int run(const Arguments *arguments) {
    if (arguments_option(arguments, "at") && arguments_option(arguments, "find"))
        return command_misuse("give --at or --find, not both");
    Session *session = command_open(arguments);
    if (!session)
        return EXIT_BAD_INPUT;
    Error error;
    bool succeeded = show(session, arguments, &error);
    session_free(session);
    return succeeded ? EXIT_DONE : command_fail(&error);
}

const Command show_command = {
    .name = "show",
    .operands = "MODEL",
    .summary = "print the graph, or a node's surroundings",
    .description = "Draws the graph after the passes, one node a line, as the UI does.",
    .least_operands = 1,
    .most_operands = 1,
    .loads_model = true,
    .reports = true,
    .options =
        OPTIONS({"at", "NODE", "only this node: its surroundings, ports, origin and fate"},
                {"find", "QUERY",
                 "list the nodes that match: words of a name or op, a [shape], or a Pattern(_)"},
                {"step", "N|PASS",
                 "the graph after N rewrites, or after that pass; 0 is the file as read"}),
    .run = run,
};
