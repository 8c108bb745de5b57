/* One graph made ready to run, once or on every iteration of a loop. This is the evaluator's
 * inside, which it shares with the kernels of the ops that have bodies. */
#pragma once

#include "src/ops/evaluator.h"

/* What the graphs of one evaluation share. */
typedef struct Execution {
    const Evaluator *evaluator;
    int64_t trips;      /* of the outermost running loop, and of all inside it */
    int loop_depth;     /* loops that are running */
    size_t done, total; /* nodes of the outermost graph */
} Execution;

/* The `detail` of an op with bodies. */
typedef struct BodyKernel {
    bool (*run)(Execution *execution, Evaluation *evaluation);
} BodyKernel;

typedef struct Plan Plan;

/* A plan that `repeats` loads each constant once. */
NEVER_NULL Plan *plan_create(const Graph *graph, bool repeats);
void plan_free(Plan *plan);
/* Borrows the array for the next runs. */
void plan_bind(Plan *plan, const Node *parameter, const Array *array);
bool plan_run(Plan *plan, Execution *execution, Error *error);
/* Valid until the next run, and while the bound arrays last. */
NEVER_NULL const Array *plan_result(const Plan *plan, const Node *result);
/* A copy of that, which the caller frees. */
bool plan_copy_result(const Plan *plan, const Node *result, Array *out, Error *error);
