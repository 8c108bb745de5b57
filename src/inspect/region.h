/* The part of a graph that one rewrite changed, as two small programs that should agree. */
#pragma once

#include "src/graph/model.h"

enum {
    BEFORE,
    AFTER,
    SIDES
};

/* A tensor before the rewrite, and the one that takes its place. */
typedef struct Pair {
    Tensor *sides[SIDES];
} Pair;

typedef struct Region {
    size_t step;
    NodeList
        sides[SIDES]; /* in order, without Consts; a change within a body stands as its owner */
    LIST(Pair) pairs;
    bool can_widen;

    /* What the sides read from the rest of the graph, Consts aside. Some of it may follow from the
     * remainder, as a shared Sigmoid(x) does from x: `context` has the nodes that compute those. */
    TensorList boundary;
    NodeList context;
    TensorList sources; /* what neither the sides nor the context compute */
    bool is_closed;     /* whether the sides should agree whatever values the sources have */
} Region;

/* A node that was rewired may be meant to get other values, as when a Reshape skips another. A
 * narrow region pairs that node's inputs, and a wide one its outputs. Moves the history. */
Region region_find(Model *model, size_t step, bool is_wide);
void region_free(Region *region);
/* Moves the history to where that side exists. */
void region_enter(Model *model, const Region *region, int side);
