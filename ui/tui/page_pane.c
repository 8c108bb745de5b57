/* A pane that scrolls through a page. */
#include "ui/tui/screen.h"

static bool has_link(const Page *page, size_t line) {
    return line < page->lines.count && page->lines.items[line].link.kind != LINK_NONE;
}

/* Moves the cursor to the nearest link in sight. */
static void settle(const Page *page, Scroll *scroll, size_t height) {
    size_t count = page->lines.count;
    scroll->top = MIN(scroll->top, count - MIN(count, height));
    scroll->cursor = MAX(MIN(scroll->cursor, scroll->top + height - 1), scroll->top);
    for (size_t distance = 0; distance < height; distance++) {
        size_t lines[] = {scroll->cursor + distance, scroll->cursor - distance};
        for (size_t i = 0; i < COUNT_OF(lines); i++) {
            if (lines[i] - scroll->top < height && has_link(page, lines[i])) {
                scroll->cursor = lines[i];
                return;
            }
        }
    }
}

void page_pane_draw(App *app, Focus pane, const Page *page, Scroll *scroll, Line *title) {
    Box box = app->boxes[pane], inside = box_inside(box);
    bool focused = app->focus == pane;
    size_t height = (size_t)MAX(inside.height, 1);
    settle(page, scroll, height);
    grid_frame(&app->grid, box, title, focused);
    for (size_t i = scroll->top; i < MIN(page->lines.count, scroll->top + height); i++)
        grid_put(&app->grid, inside, (int)(i - scroll->top), &page->lines.items[i].line);
    if (has_link(page, scroll->cursor) && focused)
        grid_select(&app->grid, box, inside, (int)(scroll->cursor - scroll->top), true);
    grid_scrollbar(&app->grid, box, scroll->top, page->lines.count);
    if (scroll->top + height < page->lines.count)
        grid_frame_note(&app->grid, box, focused ? "more ↓" : "more: tab");
}
