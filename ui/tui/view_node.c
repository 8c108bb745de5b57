/* One node in full, with its life. */
#include "ui/draw/card.h"
#include "ui/draw/life.h"
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

static void fill(App *app, Page *page) {
    Card card = {app->session, app->place.node, verdicts_add_measures, app};
    history_seek(app->model, app_node_step(app));
    card_add_details(page, &card);
    history_seek(app->model, app->place.step);
    if (app->session)
        life_add_story(page, app->session, card.node);
}

static void add_title(const App *app, Line *title, Side side) {
    (void)side;
    line_add(title, ROLE_FAINT, "Node ");
    line_add(title, ROLE_STRONG, app->place.node->name);
}

const View node_view = {.fill_page = fill, .add_title = add_title, .is_aside = true};

void node_open(App *app, int direction) {
    (void)direction;
    Node *node = app_node(app);
    if (app->place.view != &node_view)
        app_open_aside(app, node_is_const(node) ? &values_view : &node_view, node, 0);
}
