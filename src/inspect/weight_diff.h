/* Compares the values of two constants of two models. */
#pragma once

#include "src/graph/constant.h"

typedef struct WeightDiff {
    size_t differing; /* elements */
    double largest;   /* absolute difference */
} WeightDiff;

/* The two have one type and shape. Absent values differ from none. With `sampled`, a large constant
 * is judged by a few stretches of it, and the figures count only those. */
bool weight_diff(const Constant *before, const Constant *after, bool sampled, WeightDiff *diff,
                 Error *error);
