/* Turns a diff into history: rewrites of a third model, which is like the diff's first one before
 * them and like its second one afterwards. Changes that touch one another make one rewrite. */
#pragma once

#include "src/inspect/diff.h"

typedef struct Replay {
    Model *model;
    int pass;
    /* By node id, what stands in `model` for each node of the diff's two models. The caller gives
     * the first, and zeroed room for the second. */
    Node **of_before, **of_after;
} Replay;

/* The diff's models were read from IR, so they have no control inputs and no cycle. */
bool replay_diff(const Replay *replay, const Diff *diff, Error *error);
