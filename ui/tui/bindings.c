/* Every key of the UI, and when it applies. */
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

static bool in_aside(const App *app) {
    return app->place.view->is_aside;
}

static bool has_session(const App *app) {
    return app->session;
}

static bool on_panes(const App *app) {
    return app->session && !in_aside(app);
}

static bool in_comparison(const App *app) {
    return app->diff && !in_aside(app);
}

static bool on_rows(const App *app) {
    return app_row(app);
}

static bool on_node(const App *app) {
    return app_node(app);
}

static bool on_session_node(const App *app) {
    return app->session && app_node(app);
}

static bool on_pass(const App *app) {
    return app_stage(app) && !in_aside(app);
}

static bool can_switch(const App *app) {
    return on_pass(app) && !whatif_is_recording(app);
}

static bool in_passes(const App *app) {
    return app->focus == FOCUS_PASSES;
}

static bool is_about_switch(const App *app) {
    return can_switch(app) && (in_passes(app) || !app_stage(app)->enabled);
}

static bool in_graph(const App *app) {
    return app->place.view == &graph_view;
}

static bool in_whole_graph(const App *app) {
    return on_panes(app) && app->place.is_whole;
}

static bool in_body(const App *app) {
    return in_graph(app) && app->place.graph->owner;
}

static bool on_link(const App *app) {
    return moves_link(app).kind != LINK_NONE;
}

static bool on_scope(const App *app) {
    return app->focus == FOCUS_MAIN && app_row(app) && app_row(app)->run > 1;
}

static bool on_body(const App *app) {
    return on_session_node(app) && on_rows(app) && app_node(app)->body_count == 1;
}

static bool in_miss(const App *app) {
    return app->place.view == &miss_view;
}

static bool can_go_back(const App *app) {
    return app->back.count > 0 || app->focus == FOCUS_NODE;
}

static void quit(App *app, int direction) {
    (void)direction;
    app->quit = true;
}

// clang-format off
const Binding bindings[] = {
    {{'n', 'p'}, "change", 19, NULL, in_comparison, comparison_step, .group = "Step"},
    {{'n', 'p'}, "rewrite", 19, "next, previous rewrite (or change, in a diff)", on_panes, steps_by_rewrite},
    {{'n', 'p'}, NULL, 0, NULL, has_session, steps_by_rewrite},
    {{']', '['}, "pass", 18, "next, previous pass that changed something", on_panes, steps_by_pass},
    {{'}', '{'}, NULL, 0, "the result; the model as read", has_session, steps_to_end},
    {{'o'}, "changes", 15, NULL, in_whole_graph, steps_toggle_whole},
    {{'o'}, NULL, 0, NULL, in_graph, steps_toggle_whole},
    {{'o'}, "graph", 8, "the whole graph, or the change alone", on_panes, steps_toggle_whole},
    {{'a'}, NULL, 0, "show or hide the passes that changed nothing", on_panes, passes_toggle_idle},

    {{'j', 'k'}, "move", 12, "down, up", NULL, moves_by_row, {PRESS_DOWN, PRESS_UP}, "Move"},
    {{PRESS_PAGE_DOWN, PRESS_PAGE_UP}, NULL, 0, "a page down, up", NULL, moves_by_page, {PRESS_CONTROL('f'), PRESS_CONTROL('b')}},
    {{'g', 'G'}, NULL, 0, "first, last row", NULL, moves_to_end, {PRESS_HOME, PRESS_END}},
    {{'h', 'l'}, "follow port", 9, "follow a port to its producer, its reader", on_rows, follow_edge, {PRESS_LEFT, PRESS_RIGHT}},
    {{'0'}, NULL, 0, "follow that input port", on_node, follow_input},
    {{PRESS_TAB}, "pane", 1, "next pane; the node pane lists every port", on_rows, moves_focus, {0, PRESS_BACK_TAB}},
    {{PRESS_TAB}, NULL, 0, NULL, NULL, moves_focus, {0, PRESS_BACK_TAB}},
    {{PRESS_ENTER}, NULL, 0, NULL, in_passes, moves_focus},
    {{PRESS_ENTER}, "open", 17, "open a scope, body, node, constant or miss", on_link, follow_link},
    {{PRESS_ENTER}, "unfold", 17, NULL, on_scope, graph_unfold},
    {{PRESS_ENTER}, "body", 17, NULL, on_body, graph_enter_body},
    {{PRESS_ENTER}, "details", 3, NULL, on_node, node_open},
    {{PRESS_ESCAPE}, "back", 17, NULL, in_aside, moves_back},
    {{PRESS_ESCAPE}, "back", 4, "back to the place before", can_go_back, moves_back, {PRESS_BACKSPACE}},
    {{'<', '>'}, NULL, 0, "back, forward through the places visited", NULL, moves_back},
    {{'u'}, "up", 16, "up, out of a body", in_body, graph_leave_body},
    {{'f', 'F'}, NULL, 0, "fold this name scope; fold or unfold all", in_graph, graph_fold},

    {{'/'}, "search", 14, "search by name, op, [shape] or Pattern(_)", NULL, search_open, .group = "Look"},
    {{'i'}, NULL, 0, "the node in full, and what became of it", on_node, node_open},
    {{'m', 'r'}, NULL, 0, "the rewrite that made it, that removed it", on_session_node, steps_to_life_event},
    {{'x'}, NULL, 0, "explain the pass, with an example", on_pass, pass_explain},
    {{'c'}, NULL, 0, "op counts, before against after", NULL, counts_open},
    {{'w'}, "why", 13, "why a fusion did not fire, here or anywhere", on_panes, why_open},
    {{'t'}, "try it anyway", 16, "try a missed fusion, and measure the error", in_miss, why_try_entry},

    {{' '}, "on/off", 16, NULL, is_about_switch, whatif_switch_pass, .group = "What if"},
    {{' '}, "on/off", 6, "switch the pass off or on, and rerun", can_switch, whatif_switch_pass},
    {{'J', 'K'}, NULL, 0, "run the pass later, earlier", can_switch, whatif_move_pass},
    {{'s', 'S'}, NULL, 0, "set the inputs' shapes; choose the outputs", on_panes, whatif_set_ends},
    {{'E'}, NULL, 0, "edit the pass's rules in $EDITOR, and rerun", on_panes, whatif_edit_rules},
    {{'R'}, NULL, 0, "read the model and rule files again", on_panes, whatif_reload},

    {{'v'}, "verify", 7, "verify every rewrite numerically", on_panes, verdicts_run, .group = "Finish"},
    {{'e'}, "export", 11, "export the result or this step: IR, text, DOT", on_panes, export_model},
    {{'d'}, NULL, 0, "save this diff or node as text or DOT", on_rows, export_view},
    {{'?'}, "help", 20, "this help", NULL, help_toggle},
    {{'q'}, "quit", 5, "quit", NULL, quit},
    {{0}},
};
// clang-format on
