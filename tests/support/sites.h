/* One site for each built-in rule: lines of a text graph, one node a line, that read the
 * tensor x of type f32[2,4,6,6] and end in the node `out`. */
#pragma once

#include "tests/support/support.h"

typedef struct Site {
    const char *pass, *rule;
    const char *lines;
    const char *fused; /* the ops that are left, as assert_ops takes them */
} Site;

/* Ends with a zeroed row. */
extern const Site fusion_sites[];

/* The lines as a whole graph, with the inputs x, k and v, and the output y. */
const char *site_graph(Arena *arena, const char *lines);

#define WINDOW "strides=[1,1], dilations=[1,1], pads_begin=[0,0], pads_end=[0,0]"
