/* Runs two models on the same inputs, and compares their outputs and the tensors that they share by
 * name. Each runs as lowering left it, so no later pass of graphstep's has a part in the result. */
#pragma once

#include "src/inspect/verify.h"

typedef struct Contrast {
    Arena arena;
    Run run;                /* of the first model */
    size_t shared_count;    /* inner tensors that were compared */
    size_t unlike_count;    /* those that share a name, but not their type and shape */
    size_t different_count; /* those through which a difference reaches an output */
    size_t healed_count;    /* those that differ to no effect */
    const Tensor *first_healed;
    Verdict first; /* its `tensor` is the second model's earliest different one, or NULL */
    OutputVerdicts outputs;
} Contrast;

/* Of the options, `inputs` and `tolerance` count. Inputs and outputs are paired by name, or by
 * position where the names differ. Leaves both histories where they were. Free it either way. */
bool contrast_sessions(Session *first, Session *second, const VerifyOptions *options,
                       const Progress *progress, Contrast *contrast, Error *error);

void contrast_free(Contrast *contrast);
