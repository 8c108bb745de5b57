/* A screen's worth of cells. Views draw into one, and the terminal copies it out. */
#pragma once

#include "ui/draw/line.h"

typedef struct Box {
    int x, y, width, height;
} Box;

typedef struct Grid {
    int width, height;
    Cell *cells; /* row by row */
} Grid;

bool box_contains(Box box, int x, int y);
/* What a frame leaves, less a column of margin on each side. */
Box box_inside(Box box);
/* Each cuts a strip off `box`, and returns the strip. */
Box box_take_top(Box *box, int height);
Box box_take_bottom(Box *box, int height);
Box box_take_left(Box *box, int width);

/* Makes it blank, and of that size. All zeros is a grid without cells. */
void grid_reset(Grid *grid, int width, int height);
void grid_free(Grid *grid);
/* Draws the line on a row of the box, cut to fit. */
void grid_put(Grid *grid, Box box, int row, const Line *line);
/* The same, and frees the line. */
void grid_take(Grid *grid, Box box, int row, Line *line);
/* Marks a row inside a frame: by an arrow, and if the pane has the focus by a bar too, which keeps
 * the colour of a removed or added row. */
void grid_select(Grid *grid, Box frame, Box inside, int row, bool focused);
/* Frees the title. */
void grid_frame(Grid *grid, Box box, Line *title, bool focused);
/* A note at the right of the frame's lower edge. */
void grid_frame_note(Grid *grid, Box box, const char *note);
/* Shows on the frame's right edge which of `total` rows are in sight, unless all are. */
void grid_scrollbar(Grid *grid, Box box, size_t top, size_t total);
void grid_print(Text *text, const Grid *grid, Style style);
