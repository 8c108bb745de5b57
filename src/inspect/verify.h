/* Checks a session's rewrites numerically: each on its own, the nodes removed against the nodes
 * added, and then the last graph against the first that can run. */
#pragma once

#include "src/inspect/run.h"
#include "src/inspect/session.h"
#include "src/inspect/verdict.h"

/* All zeros is the default. */
typedef struct VerifyOptions {
    const Data *inputs;   /* those that are absent get seeded values */
    const Data *expected; /* outputs of the source framework; the only check of the front phase */
    double tolerance;     /* for outputs; 0 for what suits their type */
    bool skips_probes;
    bool wants_statistics;
} VerifyOptions;

typedef struct Verification {
    Arena arena;
    Run run;           /* of the first graph */
    size_t first_step; /* that graph's: rewrites up to it lower the model, and are not checked */
    size_t last_step;
    Verdict *verdicts; /* verdicts[n] is of the rewrite that leads to step n >= 1 */
    size_t counts[JUDGED_DIFFERENT + 1]; /* of rewrites, by judgement */
    size_t first_failure;                /* a step, or 0 */
    OutputVerdicts outputs;              /* the last graph against the first */
    OutputVerdicts expectations;         /* the last graph against `expected` */
    Statistics *statistics;              /* by tensor id, if wanted; see verification_statistics */
    size_t tensor_count;
} Verification;

/* False if the check could not be made, or was cancelled; a difference is no failure. Leaves the
 * history where it was. The verification borrows from the options' data. Free it either way. */
bool verify_session(Session *session, const VerifyOptions *options, const Progress *progress,
                    Verification *verification, Error *error);
void verification_free(Verification *verification);
/* Whether nothing differs. */
bool verification_holds(const Verification *verification);
/* Of the rewrites after `from_step` up to `to_step`, as of a pass: different if any is, and
 * otherwise the same if any was checked. */
Judgement verification_judge_steps(const Verification *verification, size_t from_step,
                                   size_t to_step);
/* On the model's inputs, and in a body on its first iteration. NULL for a Const's tensor, for which
 * statistics_of serves, and for one that was not computed. */
const Statistics *verification_statistics(const Verification *verification, const Tensor *tensor);

/* Checks the one rewrite that leads to `step`, also on a fork of the history: on seeded inputs and
 * on every probe. The verdict's words go into `arena`. Leaves the history where it was. */
bool verify_step(Model *model, size_t step, const Progress *progress, Arena *arena,
                 Verdict *verdict, Error *error);
