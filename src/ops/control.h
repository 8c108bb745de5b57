/* What the inference of If, Loop and TensorIterator shares with their kernels. */
#pragma once

#include "src/ops/plan.h"

enum {
    LOOP_TRIP_COUNT_PORT,
    LOOP_CONDITION_PORT
};

/* The part of an axis that a sliced input walks over. */
typedef struct SliceRange {
    int64_t first; /* where the first iteration's slice begins */
    int64_t step, count;
} SliceRange;

/* As in IR, a link's start and end are both inside the range, and may count from the back. */
SliceRange control_slice_range(const PortLink *link, int64_t length);

bool control_run_if(Execution *execution, Evaluation *evaluation);
/* Loop and TensorIterator. */
bool control_run_loop(Execution *execution, Evaluation *evaluation);
