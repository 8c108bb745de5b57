/* Which nodes a drawing shows, and on which rows. A listing has one side, or a before and an
 * after that share their rows. A constant has no row unless it is the point of the drawing: it
 * appears in its reader's label. All zeros is an empty listing, and filling one again is cheap. */
#pragma once

#include "ui/draw/outline.h"

typedef enum Side {
    BEFORE,
    AFTER, /* the only side of a listing that has one */
    SIDE_COUNT
} Side;

typedef enum Mark {
    MARK_NONE,
    MARK_REMOVED,
    MARK_ADDED,
    MARK_CHANGED
} Mark;

/* A node; a folded run of nodes, from the row's node on; or the heading of a body. */
typedef struct Row {
    Node *nodes[SIDE_COUNT];
    Mark mark;
    uint32_t run; /* the nodes folded, constants aside */
    Node *last;   /* of those */
    NameScope *scope;
    const Graph *heading;
    size_t weights;                      /* elements of the constants folded */
    uint32_t first_source, source_count; /* see listing_sources */
    bool has_sources;
    size_t item; /* the caller's own */
} Row;

typedef struct RowIndex {
    uint32_t filling, row;
} RowIndex;

typedef struct ListingSide {
    Model *model;
    size_t step;
    LIST(RowIndex) index; /* by node id */
} ListingSide;

/* What a whole graph's rows follow from, besides the step. */
typedef struct GraphChoice {
    const Graph *graph;
    const Node *pinned;
    size_t since, revision;
} GraphChoice;

typedef struct Listing {
    ListingSide sides[SIDE_COUNT];
    LIST(Row) rows;
    GraphChoice choice; /* so that the same rows are not listed twice in a row */
    NodeList walk;      /* the nodes that it met */
    NodeList sources;
    uint32_t filling;
    size_t omitted;  /* rewired inputs that were too many to show */
    bool is_excerpt; /* unmarked rows may read nodes that are left out */
} Listing;

#define NO_ROW SIZE_MAX

/* Empties it, for these models at their current steps. `before` may be NULL. */
void listing_start(Listing *listing, Model *before, Model *after);
void listing_add(Listing *listing, Row row);
size_t listing_find(const Listing *listing, Side side, const Node *node);
/* For a folded run: a node of each other row that it reads. Borrowed, until the next call. */
NodeList listing_sources(Listing *listing, size_t index);
/* The side on which a row is best looked at. */
Side row_side(const Row *row);
void listing_free(Listing *listing);

/* A graph at the current step, with the nodes made after step `since` marked. `outline` may be
 * NULL; `pinned` gets a row even if it is a constant. */
void listing_of_graph(Listing *listing, Graph *graph, Outline *outline, const Node *pinned,
                      size_t since);
/* The present nodes within `distance` edges of one, which is marked. */
void listing_of_surroundings(Listing *listing, Node *centre, int distance);
/* What changed between two steps, among its neighbours and the `extra` nodes, which may be NULL.
 * Leaves the history at `to_step`. */
void listing_of_change(Listing *listing, Model *model, size_t from_step, size_t to_step,
                       const NodeList *extra);
