/* A pass, and what it is given while it runs. */
#pragma once

#include "src/base/progress.h"
#include "src/rewrite/build.h"
#include "src/rewrite/miss.h"

typedef enum Phase {
    PHASE_FRONT,
    PHASE_MIDDLE,
    PHASE_BACK
} Phase;

typedef struct PassRun PassRun;
typedef struct RuleFunction RuleFunction;

/* One of `before` and `after` names another pass. */
typedef struct Ordering {
    const char *before, *after;
    const char *reason;
} Ordering;

#define ORDERINGS(...) ((const Ordering[]){__VA_ARGS__, {0}})

typedef struct Pass {
    const char *name;
    Phase phase;
    const char *summary;       /* one line */
    const char *formula;       /* what it rewrites into what; may have several lines */
    const char *condition;     /* when that holds */
    const char *benefit;       /* why it pays */
    const char *example;       /* a tiny text graph on which it fires */
    const Ordering *orderings; /* ends with a zeroed row; may be NULL */

    /* A pass has rules, or is plain C. */
    const char *rules;
    const RuleFunction *functions; /* guards and builders of its own; see functions.h */
    void (*run)(PassRun *run);
    bool is_fusion; /* `why` looks for its misses unasked */
} Pass;

struct PassRun {
    Model *model;
    const Pass *pass;
    int index; /* in the pipeline */
    const Progress *progress;
    MissList *misses;
    Error *error;
    bool failed; /* with `error` set: the conversion ends */
};

Edit pass_edit(PassRun *run, const char *rule, Node *root);
/* Commits a rewrite that has no reason to fail. If it does, the run fails, naming pass and node. */
void pass_commit(PassRun *run, Edit *edit);
/* Reports progress now and then. False once the run has failed or is cancelled. */
bool pass_continue(PassRun *run, size_t done, size_t total);
/* Calls `visit` on each node of these ops ("Add Multiply"; NULL for all) that is present now and
 * still is when its turn comes, in bodies too, in topological order within each graph. */
void pass_visit(PassRun *run, const char *ops, void (*visit)(PassRun *run, Node *node));
/* Records that a C pass declines at `site`. Strings are borrowed; use the model's arena. The
 * result, valid until the next one, can be filled in further (matched, of, is_faint). */
Miss *pass_miss(PassRun *run, const char *rule, Node *site, Defect defect);

const char *phase_name(Phase phase);
