/* Search as you type, among the nodes of this step and those of the file that are gone. */
#include "src/inspect/search.h"
#include "ui/draw/label.h"
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

enum {
    MAX_HITS = 500
};

static const char *const examples[][2] = {
    {"layer.3 softmax", "every word is in the node's name or its op"},
    {"[1,?,768]   f16[", "an output has that shape or type; ? is any dimension"},
    {"Add(MatMul(_, _), _)", "a pattern in the rule language; _ is any tensor"},
};

static void list_candidates(App *app) {
    NodeList *candidates = &app->search.candidates;
    if (candidates->count > 0 && app->search.step == app->place.step)
        return;
    app->search.step = app->place.step;
    candidates->count = 0;
    text_free(&app->search.hits_query);
    graph_list_nodes(app->model->graph, candidates);
    for (size_t i = 0; app->place.step > 0 && i < app->file_nodes.count; i++)
        if (!node_is_present(app->file_nodes.items[i]))
            LIST_PUSH(candidates, app->file_nodes.items[i]);
    for (size_t i = 0; app->diff && i < app->diff->rows.count; i++)
        if (!app->diff->rows.items[i].after)
            LIST_PUSH(candidates, app->diff->rows.items[i].before);
}

void search_forget(App *app) {
    Search *search = &app->search;
    LIST_FREE(&search->candidates);
    LIST_FREE(&search->hits);
    text_free(&search->query);
    text_free(&search->hits_query);
}

/* While a query only grows, the hits of the one before are all that can match. */
static bool find(App *app, const char *query, Error *error) {
    Search *search = &app->search;
    bool narrows =
        search->hits_query.length > 0 && search_narrows(text_string(&search->hits_query), query);
    NodeList found = {0};
    bool is_valid = search_nodes(app->model, narrows ? &search->hits : &search->candidates, query,
                                 MAX_HITS + 1, &found, error);
    LIST_FREE(&search->hits);
    search->hits = found;
    text_truncate(&search->hits_query, 0);
    if (is_valid && found.count <= MAX_HITS)
        text_append(&search->hits_query, query);
    return is_valid;
}

static void add_hit(App *app, Page *page, Node *node) {
    bool is_gone = !node_is_present(node);
    Line *line = page_link(page, (Link){LINK_NODE, node, is_gone ? 0 : app->place.step});
    label_add_node(line, node, page->width - 12);
    if (is_gone || node->graph->owner) {
        line_pad(line, page->width - 11);
        line_add(line, ROLE_FAINT, is_gone ? "as read" : "in a body");
    }
}

static void fill(App *app, Page *page) {
    const char *query = text_string(&app->search.query);
    list_candidates(app);
    if (!query[strspn(query, " ")]) {
        for (size_t i = 0; i < COUNT_OF(examples); i++) {
            Line *line = page_line(page);
            line_format(line, ROLE_STRONG, "%-22s", examples[i][0]);
            line_add(line, ROLE_FAINT, examples[i][1]);
        }
        return;
    }
    Error error;
    if (!find(app, query, &error)) {
        page_paragraph(page, ROLE_CHANGED, 0, error.message);
        return;
    }
    const NodeList *hits = &app->search.hits;
    line_format(page_line(page), ROLE_FAINT, "%s%s", hits->count > MAX_HITS ? "more than " : "",
                label_plural(MIN(hits->count, MAX_HITS), "node").text);
    for (size_t i = 0; i < MIN(hits->count, MAX_HITS); i++)
        add_hit(app, page, hits->items[i]);
}

static void add_title(const App *app, Line *title, Side side) {
    (void)side;
    line_add(title, ROLE_STRONG, "Search");
    if (app->search.query.length > 0)
        line_format(title, ROLE_PLAIN, "  %s", text_string(&app->search.query));
}

static const View search_view = {.fill_page = fill, .add_title = add_title, .is_aside = true};

static void change(App *app, const char *answer) {
    text_truncate(&app->search.query, 0);
    text_append(&app->search.query, answer);
    app->place.scroll = (Scroll){0};
    app->page_is_stale = true;
}

static void cancel(App *app) {
    moves_back(app, 1);
}

static void accept(App *app, const char *answer, int choice) {
    (void)answer, (void)choice;
    if (moves_link(app).kind == LINK_NONE)
        cancel(app);
    else
        follow_link(app, 1);
}

static void move(App *app, Key key) {
    if (key == PRESS_UP || key == PRESS_DOWN || key == PRESS_TAB)
        moves_by_row(app, key == PRESS_UP ? -1 : 1);
    else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
        moves_by_page(app, key == PRESS_PAGE_UP ? -1 : 1);
}

void search_open(App *app, int direction) {
    (void)direction;
    if (app->place.view != &search_view) {
        text_truncate(&app->search.query, 0);
        app_open_aside(app, &search_view, NULL, 0);
    }
    Prompt prompt = {.hint = "↑↓ choose  enter go there  esc cancel", .accept = accept};
    prompt.change = change;
    prompt.other_key = move;
    prompt.cancel = cancel;
    prompt_open(app, prompt, "/", text_string(&app->search.query));
}
