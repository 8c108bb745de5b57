#include "ui/draw/grid.h"

bool box_contains(Box box, int x, int y) {
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

Box box_inside(Box box) {
    return (Box){box.x + 2, box.y + 1, MAX(box.width - 4, 0), MAX(box.height - 2, 0)};
}

Box box_take_top(Box *box, int height) {
    box->y += height;
    box->height -= height;
    return (Box){box->x, box->y - height, box->width, height};
}

Box box_take_bottom(Box *box, int height) {
    box->height -= height;
    return (Box){box->x, box->y + box->height, box->width, height};
}

Box box_take_left(Box *box, int width) {
    box->x += width;
    box->width -= width;
    return (Box){box->x - width, box->y, width, box->height};
}

void grid_reset(Grid *grid, int width, int height) {
    size_t count = (size_t)width * (size_t)height;
    Cell *cells = memory_allocate(count + 1, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i].character = ' ';
    free(grid->cells);
    *grid = (Grid){width, height, cells};
}

void grid_free(Grid *grid) {
    free(grid->cells);
    *grid = (Grid){0};
}

static Cell *cell_at(Grid *grid, int x, int y) {
    bool inside = box_contains((Box){0, 0, grid->width, grid->height}, x, y);
    return inside ? &grid->cells[y * grid->width + x] : NULL;
}

static void set_cell(Grid *grid, int x, int y, Cell value) {
    Cell *cell = cell_at(grid, x, y);
    if (cell)
        *cell = value;
}

void grid_take(Grid *grid, Box box, int row, Line *line) {
    line_cut(line, row >= 0 && row < box.height ? box.width : 0);
    for (size_t i = 0; i < line->count; i++)
        set_cell(grid, box.x + (int)i, box.y + row, line->items[i]);
    LIST_FREE(line);
}

void grid_put(Grid *grid, Box box, int row, const Line *line) {
    Line copy = {0};
    line_append(&copy, line);
    grid_take(grid, box, row, &copy);
}

void grid_select(Grid *grid, Box frame, Box inside, int row, bool focused) {
    if (row < 0 || row >= frame.height - 2)
        return;
    int y = frame.y + 1 + row;
    set_cell(grid, inside.x - 1, y, (Cell){U'▸', ROLE_ACCENT});
    const Cell *sign = cell_at(grid, inside.x, y);
    Role role = ROLE_SELECTED;
    if (sign && sign->role == ROLE_REMOVED)
        role = ROLE_SELECTED_REMOVED;
    else if (sign && sign->role == ROLE_ADDED)
        role = ROLE_SELECTED_ADDED;
    for (int x = frame.x + 1; focused && x < frame.x + frame.width - 1; x++) {
        Cell *cell = cell_at(grid, x, y);
        if (cell)
            cell->role = role;
    }
}

void grid_frame(Grid *grid, Box box, Line *title, bool focused) {
    Role role = focused ? ROLE_ACCENT : ROLE_FAINT;
    int right = box.x + box.width - 1, bottom = box.y + box.height - 1;
    for (int x = box.x; x <= right; x++) {
        set_cell(grid, x, box.y, (Cell){x == box.x ? U'┌' : x == right ? U'┐' : U'─', role});
        set_cell(grid, x, bottom, (Cell){x == box.x ? U'└' : x == right ? U'┘' : U'─', role});
    }
    for (int y = box.y + 1; y < bottom; y++) {
        set_cell(grid, box.x, y, (Cell){U'│', role});
        set_cell(grid, right, y, (Cell){U'│', role});
    }
    Line spaced = {0};
    line_shorten(title, box.width - 5);
    line_pad(&spaced, 1);
    line_take(&spaced, title);
    line_add(&spaced, role, " ");
    grid_take(grid, (Box){box.x + 1, box.y, box.width - 2, 1}, 0, &spaced);
}

void grid_frame_note(Grid *grid, Box box, const char *note) {
    Line line = {0};
    line_format(&line, ROLE_FAINT, " %s ", note);
    int width = MIN(line_width(&line), box.width - 4);
    grid_take(grid, (Box){box.x + box.width - 2 - width, box.y + box.height - 1, width, 1}, 0,
              &line);
}

void grid_scrollbar(Grid *grid, Box box, size_t top, size_t total) {
    size_t rows = (size_t)box_inside(box).height;
    if (total <= rows || rows == 0)
        return;
    size_t length = MAX(rows * rows / total, 1);
    size_t first = MIN(top, total - rows) * (rows - length) / (total - rows);
    for (size_t i = first; i < first + length; i++) {
        Cell *cell = cell_at(grid, box.x + box.width - 1, box.y + 1 + (int)i);
        if (cell)
            cell->character = U'┃';
    }
}

void grid_print(Text *text, const Grid *grid, Style style) {
    for (int y = 0; y < grid->height; y++)
        cells_print(text, grid->cells + y * grid->width, (size_t)grid->width, style);
}
