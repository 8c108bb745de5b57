/* Moving the cursor inside a pane, the focus between panes, and back through the places visited. */
#include "ui/tui/actions.h"
#include "ui/tui/screen.h"

static size_t clamp_sum(size_t at, long distance, size_t last) {
    if (distance < 0)
        return at - MIN(at, (size_t)-distance);
    return MIN(at + (size_t)distance, last);
}

void moves_select_row(App *app, size_t row) {
    app->place.scroll.cursor = app->listing.rows.count ? MIN(row, app->listing.rows.count - 1) : 0;
    const Row *selected = app_row(app);
    app->place.node = selected ? selected->nodes[row_side(selected)] : NULL;
}

bool moves_find_node(App *app) {
    size_t row = listing_find(&app->listing, AFTER, app->place.node);
    if (row == NO_ROW)
        row = listing_find(&app->listing, BEFORE, app->place.node);
    if (row != NO_ROW)
        app->place.scroll.cursor = row;
    return row != NO_ROW;
}

static void move_in_listing(App *app, long distance) {
    size_t count = app->listing.rows.count;
    if (count == 0)
        return;
    size_t row = clamp_sum(app->place.scroll.cursor, distance, count - 1);
    if (app->listing.rows.items[row].heading)
        row = distance < 0 && row > 0 ? row - 1 : row + 1;
    if (labs(distance) >= box_inside(app->boxes[FOCUS_MAIN]).height)
        app->place.scroll.top = clamp_sum(app->place.scroll.top, distance, count);
    moves_select_row(app, row);
}

/* The cursor goes from link to link. Where the next is not in sight, the page scrolls. */
static void move_in_page(const Page *page, Scroll *scroll, size_t height, long distance) {
    size_t count = page->lines.count, last_top = count - MIN(count, height);
    if (distance < -1 || distance > 1) {
        scroll->top = clamp_sum(scroll->top, distance, last_top);
        scroll->cursor = clamp_sum(scroll->cursor, distance, count ? count - 1 : 0);
        return;
    }
    size_t next = scroll->cursor + (size_t)distance;
    while (next < count && page->lines.items[next].link.kind == LINK_NONE)
        next += (size_t)distance;
    if (next >= count || next < scroll->top + (distance < 0) || next + 1 >= scroll->top + height)
        scroll->top = clamp_sum(scroll->top, distance, last_top);
    if (next < count && next >= scroll->top && next < scroll->top + height)
        scroll->cursor = next;
}

static const Page *page_of(const App *app, Focus pane) {
    if (pane == FOCUS_MAIN)
        return app->place.view->fill_page ? &app->page : NULL;
    if (pane == FOCUS_PASSES)
        return NULL;
    return pane == FOCUS_NODE ? &app->node_pane.page : &app->companion_pane.page;
}

static Scroll *scroll_of(App *app, Focus pane) {
    if (pane == FOCUS_MAIN)
        return &app->place.scroll;
    return pane == FOCUS_NODE ? &app->node_pane.scroll : &app->companion_pane.scroll;
}

static size_t height_of(const App *app, Focus pane) {
    return (size_t)MAX(box_inside(app->boxes[pane]).height, 1);
}

void moves_move_pane(App *app, Focus pane, long distance) {
    if (pane == FOCUS_PASSES)
        passes_move(app, distance);
    else if (page_of(app, pane))
        move_in_page(page_of(app, pane), scroll_of(app, pane), height_of(app, pane), distance);
    else
        move_in_listing(app, distance);
}

Link moves_link(const App *app) {
    const Page *page = page_of(app, app->focus);
    size_t cursor = scroll_of((App *)app, app->focus)->cursor;
    return page && cursor < page->lines.count ? page->lines.items[cursor].link : (Link){0};
}

void moves_click(App *app, size_t row, bool had_focus) {
    if (app->focus == FOCUS_PASSES) {
        passes_click(app, row);
        return;
    }
    Scroll *scroll = scroll_of(app, app->focus);
    const Page *page = page_of(app, app->focus);
    row = scroll->top + (page ? row : row / (size_t)app->row_height);
    if (row == scroll->cursor && had_focus)
        keys_dispatch(app, PRESS_ENTER);
    else if (!page && row < app->listing.rows.count)
        move_in_listing(app, (long)row - (long)scroll->cursor);
    else if (page && row < page->lines.count && page->lines.items[row].link.kind != LINK_NONE)
        scroll->cursor = row;
}

void moves_by_row(App *app, int direction) {
    moves_move_pane(app, app->focus, direction);
}

void moves_by_page(App *app, int direction) {
    moves_move_pane(app, app->focus, direction * (long)height_of(app, app->focus));
}

void moves_to_end(App *app, int direction) {
    moves_move_pane(app, app->focus, -direction * (long)INT32_MAX);
}

static bool can_focus(const App *app, Focus pane) {
    if (pane == FOCUS_MAIN || pane == FOCUS_COMPANION)
        return pane == FOCUS_MAIN || app->companion.fill;
    if (app->place.view->is_aside)
        return false;
    return pane == FOCUS_PASSES ? app->session != NULL : app_node(app) != NULL;
}

void moves_focus(App *app, int direction) {
    do
        app->focus = (app->focus + FOCUS_COUNT + direction) % FOCUS_COUNT;
    while (!can_focus(app, app->focus));
    app->node_pane.scroll = (Scroll){0};
}

void moves_back(App *app, int direction) {
    PlaceList *from = direction > 0 ? &app->back : &app->forward;
    PlaceList *to = direction > 0 ? &app->forward : &app->back;
    if (app->focus == FOCUS_NODE && app->key == PRESS_ESCAPE) {
        app->focus = FOCUS_MAIN;
    } else if (from->count == 0) {
        app_say(app, ROLE_FAINT, "There is no place to go %s to.",
                direction > 0 ? "back" : "forward");
    } else {
        LIST_PUSH(to, app->place);
        app_go(app, LIST_POP(from));
    }
}
