/* Decides where sinking pays. A region is a set of Transposes with the nodes that they can pass,
 * joined wherever two paths meet. It changes layout as a whole or not at all: one move alone often
 * adds a Transpose, which later moves take away. */
#pragma once

#include "src/rewrite/pass.h"

typedef enum Reach {
    REACH_FURTHEST,  /* every node that the Transposes can pass */
    REACH_CANCELLING /* only nodes on the way to a place where they vanish */
} Reach;

/* Moves the nodes of each region that ends up with fewer Transposes, and no more transposed
 * elements. The pairs that cancel are left side by side. Returns whether any region was refused. */
bool regions_sink(PassRun *run, Reach reach);
