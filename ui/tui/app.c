#include "ui/tui/app.h"

#include <time.h>

#include "src/inspect/census.h"
#include "src/inspect/run.h"
#include "src/inspect/unsupported.h"
#include "ui/draw/label.h"
#include "ui/tui/actions.h"
#include "ui/tui/screen.h"
#include "ui/tui/views.h"

enum {
    MAX_PLACES = 1000
};

static const double first_report_delay = 0.15, report_interval = 0.05;

static void warn_of_unsupported(App *app) {
    UnsupportedList list = unsupported_list(app->model, FOR_EXPORT);
    if (list.count > 0 && !app->session->setup.stop_after) {
        app_say(app, ROLE_CHANGED, "The result cannot be exported as IR. These ops remain:");
        for (size_t i = 0; i < MIN(list.count, 6); i++)
            text_format(&app->message, "%s %s", i ? "," : "", list.items[i].op->name);
        text_append(&app->message, list.count > 6 ? ", …" : ".");
    }
    LIST_FREE(&list);
}

static size_t count_nodes(const Model *model) {
    Census census = census_take(model);
    size_t count = census.node_count;
    census_free(&census);
    return count;
}

static void forget_session(App *app) {
    misses_forget(app);
    verdicts_forget(app);
    listing_free(&app->listing);
    outline_free(&app->outline);
    LIST_FREE(&app->file_nodes);
    LIST_FREE(&app->followed);
    search_forget(app);
    LIST_FREE(&app->back);
    LIST_FREE(&app->forward);
    page_free(&app->page);
    page_free(&app->node_pane.page);
    prompt_close(&app->prompt);
    if (app->session)
        session_free(app->session);
    app->place = (Place){0};
}

void app_adopt(App *app, Session *session) {
    forget_session(app);
    app->session = session;
    app->model = session->model;
    app->is_outdated = false;
    app->unreadable = (struct stat){0};
    history_seek(app->model, history_last_step(app->model));
    app->result_size = count_nodes(app->model);
    warn_of_unsupported(app);
    history_seek(app->model, 0);
    app->source_size = count_nodes(app->model);
    graph_list_nodes(app->model->graph, &app->file_nodes);
    outline_open_largest(&app->outline, app->model->graph);
    steps_go_to_stage(app, STAGE_SOURCE);
}

static App *create(void) {
    App *app = memory_allocate(1, sizeof *app);
    app->focus = FOCUS_MAIN;
    grid_reset(&app->grid, LEAST_WIDTH, LEAST_HEIGHT);
    return app;
}

App *app_create(Session *session) {
    App *app = create();
    setup_print_arguments(&app->first_arguments, &session->setup);
    app_adopt(app, session);
    return app;
}

App *app_create_comparison(const Diff *diff) {
    App *app = create();
    app->diff = diff;
    app->model = (Model *)diff->after;
    comparison_start(app);
    return app;
}

static void free_side_pane(SidePane *pane) {
    page_free(&pane->page);
    LIST_FREE(&pane->title);
}

void app_free(App *app) {
    forget_session(app);
    free_side_pane(&app->node_pane);
    free_side_pane(&app->companion_pane);
    text_free(&app->first_arguments);
    text_free(&app->message);
    grid_free(&app->grid);
    free(app);
}

void app_resize(App *app, int width, int height) {
    grid_reset(&app->grid, width, height);
    screen_draw(app);
}

static void finish_input(App *app) {
    if (app->companion.follow)
        app->companion.follow(app);
    screen_draw(app);
}

void app_press(App *app, Key key) {
    text_truncate(&app->message, 0);
    app->key = key;
    if (!screen_is_large_enough(app))
        app->quit = key == 'q';
    else if (app->prompt.accept)
        prompt_press(app, key);
    else
        keys_dispatch(app, key);
    finish_input(app);
}

static bool find_pane(const App *app, int x, int y, Focus *pane) {
    for (*pane = 0; *pane < FOCUS_COUNT; (*pane)++)
        if (box_contains(app->boxes[*pane], x, y))
            return true;
    return false;
}

void app_click(App *app, int x, int y) {
    Focus pane;
    if (!find_pane(app, x, y, &pane))
        return;
    text_truncate(&app->message, 0);
    prompt_close(&app->prompt);
    Box inside = box_inside(app->boxes[pane]);
    bool had_focus = app->focus == pane;
    app->focus = pane;
    if (y >= inside.y && y < inside.y + inside.height && (had_focus || pane != FOCUS_NODE))
        moves_click(app, (size_t)(y - inside.y), had_focus);
    finish_input(app);
}

void app_wheel(App *app, int x, int y, int direction) {
    Focus pane;
    if (!find_pane(app, x, y, &pane) || (pane == FOCUS_NODE && app->focus != pane))
        return;
    text_truncate(&app->message, 0);
    moves_move_pane(app, pane, pane == FOCUS_PASSES ? direction : 3L * direction);
    finish_input(app);
}

int app_start_idle_work(App *app) {
    return app->session ? miss_counts_start(&app->misses.counts, app->session) : -1;
}

void app_work_idly(App *app) {
    if (app_start_idle_work(app) >= 0) {
        miss_counts_finish(&app->misses.counts, app->session);
        screen_draw(app);
    }
}

static bool same_rewrites(const Place *a, const Place *b) {
    return a->since == b->since && a->step == b->step;
}

void app_go(App *app, Place place) {
    if (!same_rewrites(&app->place, &place))
        app->followed.count = 0;
    app->place = place;
    app->page_is_stale = true;
    app->node_pane.scroll = (Scroll){0};
    history_seek(app->model, place.step);
    if (place.view->fill_listing)
        place.view->fill_listing(app);
    if (place.view->is_aside || (app->focus == FOCUS_NODE && !app_node(app)))
        app->focus = FOCUS_MAIN;
}

void app_visit(App *app, Place place) {
    if (app->back.count == MAX_PLACES)
        memmove(app->back.items, app->back.items + 1, --app->back.count * sizeof(Place));
    LIST_PUSH(&app->back, app->place);
    app->forward.count = 0;
    app_go(app, place);
}

void app_open_aside(App *app, const View *view, Node *node, size_t item) {
    Place place = app->place;
    place.view = view;
    place.node = node;
    place.item = item;
    place.scroll = (Scroll){0};
    app_visit(app, place);
}

const Row *app_row(const App *app) {
    size_t cursor = app->place.scroll.cursor;
    bool has_row = app->place.view->fill_listing && cursor < app->listing.rows.count;
    return has_row ? &app->listing.rows.items[cursor] : NULL;
}

Node *app_node(const App *app) {
    const Row *row = app_row(app);
    if (row)
        return row->run > 1 ? NULL : row->nodes[row_side(row)];
    return app->place.view == &node_view ? app->place.node : NULL;
}

size_t app_node_step(const App *app) {
    const Node *node = app_node(app);
    return node && !node_is_present(node) ? app->place.since : app->place.step;
}

int app_result_stage(const App *app) {
    return app->session ? (int)app->session->pipeline->stages.count : 0;
}

const Stage *app_stage(const App *app) {
    int stage = app->place.stage;
    bool is_pass = stage > STAGE_SOURCE && stage < app_result_stage(app);
    return is_pass ? &app->session->pipeline->stages.items[stage] : NULL;
}

void app_say(App *app, Role role, const char *format, ...) {
    text_truncate(&app->message, 0);
    app->message_role = role;
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&app->message, format, arguments);
    va_end(arguments);
}

void app_fail(App *app, const Error *error) {
    if (run_was_cancelled(error))
        app_say(app, ROLE_FAINT, "Cancelled.");
    else
        app_say(app, ROLE_REMOVED, "%s", error->message);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool report(void *context, const char *activity, size_t done, size_t total) {
    App *app = context;
    double now = seconds_now();
    if (!app->host.show || now < app->next_report)
        return true;
    app->next_report = now + report_interval;
    screen_draw_progress(app, activity, done, total);
    return app->host.show(app->host.context, &app->grid);
}

const Progress *app_start_progress(App *app) {
    app->progress = (Progress){report, app};
    app->next_report = seconds_now() + first_report_delay;
    return &app->progress;
}
