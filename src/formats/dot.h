/* Graphviz drawings of a part of a model. formats_write draws a whole one. */
#pragma once

#include "src/graph/history.h"

typedef enum DotMark {
    DOT_PLAIN,
    DOT_REMOVED,
    DOT_ADDED,
    DOT_CHANGED
} DotMark;

typedef struct DotNode {
    const Node *node;
    DotMark mark;
} DotNode;

/* A whole digraph of these nodes of one model, present or not. An edge comes from each listed node
 * that makes the tensor, as a removed node and its replacement both do. */
void dot_print_nodes(Text *text, const DotNode *nodes, size_t count);
/* The same for the nodes of a change and those next to them. */
void dot_print_change(Text *text, const Change *change);
