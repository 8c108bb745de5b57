#include "ui/draw/lanes.h"

enum {
    UP = 1,
    DOWN = 2,
    LEFT = 4,
    RIGHT = 8,
    CROSSED = 16, /* an edge passes behind the lane without touching it */
    NO_LANE = -1,
    /* The last lanes take short edges only, so that chains stay drawn among many long edges. */
    LONG_LANES = MAX_LANES - 2,
    SHORT_EDGE = 3
};

static const uint32_t arm_glyphs[CROSSED] = {
    ' ', U'│', U'│', U'│', U'─', U'╯', U'╮', U'┤', U'─', U'╰', U'╭', U'├', U'─', U'┴', U'┬', U'┼',
};

typedef struct Lane {
    size_t source;
    size_t end; /* the row at which it ends; 0 if it is free */
} Lane;

typedef struct Layout {
    Lanes *lanes;
    Lane open[MAX_LANES + 1];
    size_t index;
    LaneRow *row;
    int fork; /* the lane that the row above opened for this row alone */
} Layout;

void lanes_add_row(Lanes *lanes, bool has_node) {
    LIST_PUSH(&lanes->rows, (LaneRow){.has_node = has_node, .first_source = lanes->sources.count});
}

static bool within_reach(size_t source, size_t reader) {
    return source < reader && reader - source <= LANE_REACH;
}

void lanes_add_source(Lanes *lanes, size_t source) {
    size_t reader = lanes->rows.count - 1;
    if (!within_reach(source, reader) || lanes->rows.items[source].last_reader == reader)
        return;
    lanes->rows.items[source].last_reader = reader;
    lanes->rows.items[reader].source_count++;
    LIST_PUSH(&lanes->sources, source);
}

bool lanes_connect(const Lanes *lanes, size_t source, size_t reader) {
    return within_reach(source, reader) && lanes->rows.items[source].last_reader >= reader;
}

static bool reads(const Lanes *lanes, const LaneRow *row, size_t source) {
    for (size_t i = 0; i < row->source_count; i++)
        if (lanes->sources.items[row->first_source + i] == source)
            return true;
    return false;
}

/* A node right below another would seem to read it. */
static int find_free_lane(const Layout *layout, int limit) {
    const LaneRow *above = layout->index > 0 ? layout->row - 1 : NULL;
    for (int lane = 0; lane < limit; lane++)
        if (!layout->row->arms[lane] && !(above && above->has_node && above->column == lane))
            return lane;
    return NO_LANE;
}

/* Continues the open lanes, and returns the set of those that this row reads. */
static unsigned continue_lanes(Layout *layout) {
    unsigned touched = 0;
    for (int i = 0; i < MAX_LANES; i++) {
        Lane *lane = &layout->open[i];
        if (!lane->end)
            continue;
        layout->row->arms[i] = lane->end == layout->index ? UP : UP | DOWN;
        if (layout->fork == NO_LANE ? reads(layout->lanes, layout->row, lane->source)
                                    : layout->fork == i)
            touched |= 1U << i;
        if (lane->end == layout->index)
            lane->end = 0;
    }
    return touched;
}

static void place_node(Layout *layout) {
    LaneRow *row = layout->row;
    int column = 0;
    while (column < MAX_LANES && row->arms[column] != UP)
        column++;
    if (column == MAX_LANES)
        column = find_free_lane(layout, MAX_LANES);
    row->column = column == NO_LANE ? MAX_LANES : column;
    bool is_long = row->last_reader > layout->index + SHORT_EDGE;
    if (row->column >= (is_long ? LONG_LANES : MAX_LANES))
        row->last_reader = 0;
    layout->open[row->column] = (Lane){layout->index, row->last_reader};
    row->arms[row->column] |= DOWN;
}

/* Opens a lane for the next row, if that starts a side branch. */
static int open_fork(Layout *layout) {
    size_t next = layout->index + 1;
    if (layout->row->last_reader <= next || layout->row[1].source_count != 1 ||
        !reads(layout->lanes, &layout->row[1], layout->index))
        return NO_LANE;
    int lane = find_free_lane(layout, LONG_LANES);
    if (lane != NO_LANE) {
        layout->open[lane] = (Lane){layout->index, next};
        layout->row->arms[lane] = DOWN;
    }
    return lane;
}

static void join_lanes(LaneRow *row, unsigned touched) {
    int first = __builtin_ctz(touched), last = 31 - __builtin_clz(touched);
    for (int lane = first; lane <= last; lane++) {
        if (row->arms[lane] && !(touched >> lane & 1))
            row->arms[lane] |= CROSSED;
        row->arms[lane] |= (lane > first ? LEFT : 0) | (lane < last ? RIGHT : 0);
    }
}

void lanes_lay_out(Lanes *lanes) {
    Layout layout = {.lanes = lanes, .fork = NO_LANE};
    for (; layout.index < lanes->rows.count; layout.index++) {
        layout.row = &lanes->rows.items[layout.index];
        unsigned touched = continue_lanes(&layout);
        if (!layout.row->has_node)
            continue;
        place_node(&layout);
        bool joins_lanes = (touched & ~(1U << layout.row->column)) != 0;
        layout.fork = joins_lanes ? NO_LANE : open_fork(&layout);
        if (layout.fork != NO_LANE)
            touched |= 1U << layout.fork;
        join_lanes(layout.row, touched | 1U << layout.row->column);
    }
}

int lanes_width(const Lanes *lanes, size_t row) {
    int count = MAX_LANES + 1;
    while (count > 0 && !lanes->rows.items[row].arms[count - 1])
        count--;
    return 2 * count;
}

void lanes_draw(Line *line, const Lanes *lanes, size_t row, Cell node) {
    const LaneRow *drawn = &lanes->rows.items[row];
    int count = lanes_width(lanes, row) / 2;
    for (int lane = 0; lane < count; lane++) {
        unsigned arms = drawn->arms[lane];
        if (drawn->has_node && lane == drawn->column)
            LIST_PUSH(line, node);
        else
            line_repeat(line, ROLE_FAINT, arms & CROSSED ? U'│' : arm_glyphs[arms], 1);
        line_repeat(line, ROLE_FAINT, arms & RIGHT ? U'─' : ' ', 1);
    }
}

void lanes_draw_below(Line *line, const Lanes *lanes, size_t row) {
    const LaneRow *drawn = &lanes->rows.items[row];
    for (int lane = 0; lane < lanes_width(lanes, row) / 2; lane++) {
        bool ends = drawn->has_node && lane == drawn->column && !drawn->last_reader;
        line_add(line, ROLE_FAINT, drawn->arms[lane] & DOWN && !ends ? "│ " : "  ");
    }
}

void lanes_free(Lanes *lanes) {
    LIST_FREE(&lanes->rows);
    LIST_FREE(&lanes->sources);
}
