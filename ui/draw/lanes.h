/* Draws the edges between rows in lanes, one node a row. It knows rows and edges only.
 *
 *     ●─╮    A row's output runs down one lane to its last reader, and never changes lane.
 *     │ ●    Earlier readers tap it. An edge that runs backwards, is too long, or finds no
 *     ●─╯    free lane is not drawn: the caller names its source instead.
 */
#pragma once

#include "ui/draw/line.h"

enum {
    MAX_LANES = 8,
    LANE_REACH = 96 /* rows that an edge may span */
};

typedef struct LaneRow {
    bool has_node;
    size_t first_source, source_count;

    /* Found by lanes_lay_out. */
    size_t last_reader; /* 0 if it has no lane */
    int column;
    uint8_t arms[MAX_LANES + 1];
} LaneRow;

/* All zeros is an empty drawing. */
typedef struct Lanes {
    LIST(LaneRow) rows;
    LIST(size_t) sources;
} Lanes;

void lanes_add_row(Lanes *lanes, bool has_node);
/* An edge from row `source` to the last row added. */
void lanes_add_source(Lanes *lanes, size_t source);
void lanes_lay_out(Lanes *lanes);
bool lanes_connect(const Lanes *lanes, size_t source, size_t reader);
int lanes_width(const Lanes *lanes, size_t row);
void lanes_draw(Line *line, const Lanes *lanes, size_t row, Cell node);
/* The lanes that run on below a row. */
void lanes_draw_below(Line *line, const Lanes *lanes, size_t row);
void lanes_free(Lanes *lanes);
