/* A variable's last value is an output only if something reads it; and a variable is needed only if
 * an output or the condition depends on it. */
#include "passes/front/flow/draft.h"
#include "passes/front/flow/loop_example.h"

static bool prune(PassRun *run, Draft *draft) {
    (void)run;
    return draft_prune(draft);
}

static void keep_last_values(PassRun *run) {
    draft_visit_loops(run, "last values", prune);
}

const Pass loop_last_value_pass = {
    .name = "loop-last-value",
    .phase = PHASE_FRONT,
    .summary = "Keeps the last values that are read, and the variables that they need",
    .formula = "Loop(x, unused) -> Loop(x)",
    .condition = "No output that is read, and no condition, depends on the variable.",
    .benefit = "Counters that the trip count and the slices have replaced disappear.",
    .example = EXAMPLE_LOOP,
    .orderings = ORDERINGS({.after = "loop-sliced-input", .reason = "that needs the counter"},
                           {.after = "loop-gathered-output", .reason = "that needs the counter"}),
    .run = keep_last_values,
};
