/* Runs the two sides of a rewrite on the same values, and compares what they give. */
#pragma once

#include "src/inspect/region.h"
#include "src/inspect/store.h"
#include "src/inspect/verdict.h"
#include "src/ops/evaluator.h"

typedef struct Bench {
    Model *model;
    const Store *values;     /* the real ones, at the region's boundary */
    const Evaluator *keeper; /* its observer sees what the added nodes give on the real values */
    bool probes;
    bool is_exhaustive; /* go on probing after a difference */
    Arena *arena;       /* for the verdict's words */
} Bench;

/* Fails only if cancelled. Moves the history. */
bool trial_judge(const Bench *bench, const Region *region, Verdict *verdict, Error *error);
