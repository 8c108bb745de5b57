/* Values for a model's inputs: the user's, checked, and seeded random ones for the rest. */
#pragma once

#include "src/inspect/data.h"

/* Nothing tells which sizes and integers a model accepts, so there are several guesses. */
enum {
    INPUT_GUESSES = 5
};

/* Appends one Datum for each Parameter, in order; it may borrow from `given`, which may be NULL.
 * `*may_vary` says whether another guess could give other shapes or integers. */
bool inputs_choose(const Graph *graph, const Data *given, int guess, Data *inputs, bool *may_vary,
                   Error *error);
