/* Runs a model as it stands at the current step. */
#pragma once

#include "src/graph/model.h"
#include "src/inspect/data.h"
#include "src/ops/evaluator.h"

typedef struct Run {
    Data inputs, outputs; /* in the model's order */
} Run;

/* Inputs that `given` lacks, or all if it is NULL, get seeded values. If the model refuses those,
 * others are tried, so an observer may see several runs: the last counts. The run borrows from
 * `given`. Free it either way. The error names the file. */
bool run_model(Model *model, const Data *given, const Evaluator *evaluator, Run *run, Error *error);
/* Again, on the inputs of an earlier run, and perhaps at another step. The caller frees `outputs`.
 */
bool run_again(Model *model, const Data *inputs, const Evaluator *evaluator, Data *outputs,
               Error *error);
void run_free(Run *run);
/* Whether the failure came from the progress callback. */
bool run_was_cancelled(const Error *error);
