/* An ordered list of passes with their switches, and the record of running it on a model. */
#pragma once

#include "src/rewrite/pass.h"
#include "src/rewrite/rules.h"

typedef struct Stage {
    const Pass *pass;
    const RuleSet *rules;  /* parsed; NULL for a C pass */
    const char *rule_file; /* for a user's pass */
    bool enabled;
    size_t first_step, last_step; /* after a run: it led from the one to the other */
} Stage;

typedef struct Pipeline {
    Arena arena;
    Vocabulary vocabulary;
    LIST(Stage) stages;
    MissList misses; /* those that C passes recorded */
} Pipeline;

/* `passes` ends with NULL. */
Pipeline *pipeline_create(const Pass *const *passes, OpFamilies families, Error *error);
void pipeline_free(Pipeline *pipeline);
/* The pass's index; or -1, and the error offers the nearest name. */
int pipeline_find(const Pipeline *pipeline, const char *name, Error *error);
/* Adds the passes of a rule file where it places them. One with a built-in name replaces that. */
bool pipeline_add_rules(Pipeline *pipeline, const char *file, const char *source, Error *error);
/* Moves a pass to just before or after another. */
void pipeline_move(Pipeline *pipeline, int pass, int other, bool after);
/* Fails on the first broken ordering, with its reason. */
bool pipeline_check_order(const Pipeline *pipeline, Error *error);
/* Runs the enabled passes on a model at step 0, and leaves it at the last step. With `check`, the
 * consistency check follows every pass. */
bool pipeline_run(Pipeline *pipeline, Model *model, bool check, const Progress *progress,
                  Error *error);

static inline size_t stage_rewrite_count(const Stage *stage) {
    return stage->last_step - stage->first_step;
}
