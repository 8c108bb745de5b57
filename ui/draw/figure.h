/* Draws rows of a listing: mark, lanes, op with its constants, name and type. Only the rows asked
 * for, and those near enough to share an edge with them, are laid out. */
#pragma once

#include "ui/draw/listing.h"
#include "ui/draw/page.h"

typedef struct Figure {
    Page sides[SIDE_COUNT];
    int row_height; /* lines; 2 if the names stand below their rows */
    Label scope;    /* the start that names go without, where room is short; or empty */
} Figure;

/* Draws up to `count` rows, with the same columns on both sides, within `width`. Where that leaves
 * no room for names, and the whole listing fits twice in `count` lines, each name gets a line of
 * its own. Leaves the history where it was. */
Figure figure_draw(Listing *listing, size_t first, size_t count, int width);
void figure_free(Figure *figure);
/* The whole listing, indented; two sides stand side by side. */
void figure_add_to_page(Page *page, Listing *listing, int indent);
