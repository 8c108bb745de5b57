/* The main pane where it shows rows of nodes: one frame, or two that share their rows. */
#include "ui/draw/figure.h"
#include "ui/draw/label.h"
#include "ui/tui/screen.h"

enum {
    SCROLL_MARGIN = 2
};

/* The column of marks is margin enough. */
static Box inside_of(Box frame) {
    Box inside = box_inside(frame);
    return (Box){inside.x - 1, inside.y, inside.width + 1, inside.height};
}

/* After a short move the view follows the cursor; after a jump it centres on it. */
static void settle(Scroll *scroll, size_t count, size_t height) {
    size_t cursor = scroll->cursor, margin = MIN(SCROLL_MARGIN, height / 4);
    if (cursor + margin < scroll->top || cursor > scroll->top + height + margin)
        scroll->top = cursor - MIN(cursor, height / 2);
    else if (cursor < scroll->top + margin)
        scroll->top = cursor - MIN(cursor, margin);
    else if (cursor + margin >= scroll->top + height)
        scroll->top = cursor + margin + 1 - height;
    scroll->top = MIN(scroll->top, count - MIN(count, height));
}

static void draw_side(App *app, const Figure *figure, Side side, Box box) {
    const Scroll *scroll = &app->place.scroll;
    const Row *row = app_row(app);
    bool focused = app->focus == FOCUS_MAIN;
    Line title = {0};
    app->place.view->add_title(app, &title, side);
    if ((side == BEFORE || !app->listing.sides[BEFORE].model) && figure->scope.text[0])
        line_format(&title, ROLE_FAINT, "  in %s", figure->scope.text);
    grid_frame(&app->grid, box, &title, focused);
    const Page *page = &figure->sides[side];
    for (size_t i = 0; i < page->lines.count; i++)
        grid_put(&app->grid, inside_of(box), (int)i, &page->lines.items[i].line);
    if (row && row->nodes[side])
        grid_select(&app->grid, box, inside_of(box),
                    (int)(scroll->cursor - scroll->top) * figure->row_height, focused);
}

void listing_pane_draw(App *app) {
    Box right = app->boxes[FOCUS_MAIN];
    bool is_pair = app->listing.sides[BEFORE].model != NULL;
    Box left = box_take_left(&right, is_pair ? right.width / 2 : 0);
    Box inside = inside_of(is_pair ? left : right);
    Scroll *scroll = &app->place.scroll;
    size_t count = app->listing.rows.count;
    settle(scroll, count, (size_t)inside.height);
    Figure figure = figure_draw(&app->listing, scroll->top, (size_t)inside.height, inside.width);
    if (is_pair)
        draw_side(app, &figure, BEFORE, left);
    draw_side(app, &figure, AFTER, right);
    app->row_height = figure.row_height;
    figure_free(&figure);
    grid_scrollbar(&app->grid, right, scroll->top, count);
    if (count > (size_t)inside.height) {
        char note[96];
        snprintf(note, sizeof note,
                 app->listing.omitted ? "%zu/%zu, and %zu more rewired" : "%zu/%zu",
                 scroll->cursor + 1, count, app->listing.omitted);
        grid_frame_note(&app->grid, right, note);
    }
}
