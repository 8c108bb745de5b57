/* What a numeric check found, and the check of whole models' outputs. */
#pragma once

#include "src/inspect/compare.h"
#include "src/inspect/data.h"

/* For whole models: the error allowed, as a fraction of an output's largest magnitude. */
#define OUTPUT_TOLERANCE 1e-4

typedef enum Judgement {
    JUDGED_NOT,
    JUDGED_SAME,
    JUDGED_DIFFERENT,
} Judgement;

typedef struct Verdict {
    Judgement judgement;
    const char *reason;   /* why it was not checked, or how it differs; NULL if it is the same */
    const char *values;   /* on which it first differs: "the model's inputs", "tiny values" */
    const Tensor *tensor; /* that differs; may be NULL */
    Deviation deviation;  /* the largest errors over all the values tried */
    int probe_count;
} Verdict;

/* Of one model output. */
typedef struct OutputVerdict {
    const char *name;
    Verdict verdict;
} OutputVerdict;

typedef LIST(OutputVerdict) OutputVerdicts;

/* What suits the narrowest type that the graph computes in, whatever type its outputs have. */
double graph_tolerance(const Graph *graph);
/* `relative` is the error allowed, or 0 for what suits the type. `noise` may be NULL. The
 * verdict's words go into `arena`. */
Verdict judge_output(const Array *expected, const Array *found, double relative, const Array *noise,
                     Arena *arena);
/* Replaces the verdicts by one for each of `expected`, for each of which `noise` has an array. */
void judge_outputs(const Data *expected, const Data *found, double relative, const Array *noise,
                   Arena *arena, OutputVerdicts *verdicts);
bool outputs_agree(const OutputVerdicts *verdicts);
