/* What differs between two models, each at its current step. Nodes are paired by their names and
 * then by their places in the graph, so a renamed node is no change. Time is linear in the nodes.
 */
#pragma once

#include "src/base/progress.h"
#include "src/graph/model.h"

typedef enum DiffKind {
    DIFF_SAME,
    DIFF_REMOVED,
    DIFF_ADDED,
    DIFF_CHANGED
} DiffKind;

/* One thing in which two paired nodes differ. The strings may hold text from the models. */
typedef struct DiffDetail {
    const char *what; /* "op", "attribute axis", "input 1", "type", "values", "link" */
    const char *before, *after;
    const char *note; /* "3 of 768 differ, by up to 0.25"; or NULL */
} DiffDetail;

typedef struct DiffRow {
    DiffKind kind;
    Node *before, *after; /* NULL on the side that lacks it */
    int depth;            /* of its graph: 0 for the main one */
    const DiffDetail *details;
    int detail_count;
} DiffRow;

typedef struct Diff {
    Arena arena;
    const Model *before, *after;
    /* Every node of both models once, each side in a topological order as far as the pairing
     * allows. The rows of a node's bodies follow its own. */
    LIST(DiffRow) rows;
    size_t removed, added, changed; /* rows */
    size_t renamed;                 /* pairs whose names differ, whatever their kind */
} Diff;

/* Free the diff either way. It points into both models. */
bool diff_models(const Model *before, const Model *after, const Progress *progress, Diff *diff,
                 Error *error);
/* The same, where a large constant is judged by a few stretches of it. */
bool diff_models_sampled(const Model *before, const Model *after, Diff *diff, Error *error);
void diff_free(Diff *diff);

static inline size_t diff_change_count(const Diff *diff) {
    return diff->removed + diff->added + diff->changed;
}

/* "attribute axis: 1 -> 2", made printable. */
void diff_print_detail(Text *text, const DiffDetail *detail);
/* The rows that differ, with their details, and a line of totals. */
void diff_print(Text *text, const Diff *diff);
