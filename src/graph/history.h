/* The journal of edits. Step 0 is the file as written, and step n the graph after n rewrites.
 * Seeking undoes and redoes edits in place, so it costs as much as the changes on the way. */
#pragma once

#include "src/graph/graph.h"

typedef struct Rewrite {
    int pass;         /* its index in the pipeline */
    const char *rule; /* the rule's name, or a few words on what a C pass did */
    Node *root;       /* the node at which it applied; may be NULL */
    size_t first_edit, end_edit;
} Rewrite;

typedef struct JournalEntry JournalEntry;

typedef struct History {
    LIST(JournalEntry) journal;
    LIST(Rewrite) rewrites; /* items[n - 1] leads to step n */
    size_t step;
    int fork_count;
} History;

size_t history_last_step(const Model *model);
/* The rewrite that leads to `step`, which is at least 1. */
const Rewrite *history_rewrite(const Model *model, size_t step);
void history_seek(Model *model, size_t step);

/* Whether the node is alive at that step, whichever the current one is. */
bool node_exists_at(const Node *node, size_t step);

/* An input that reads another tensor afterwards. */
typedef struct Rewiring {
    Node *node;
    int port;
    Tensor *before, *after;
} Rewiring;

/* The net effect of a run of rewrites, read off the journal at any step. A node that came and went
 * within it is in no list. An added node that took a removed one's place has the same output
 * tensors, so their readers are not rewired. The nodes of a body that came or went with its owner
 * need not be listed. Lists are in the journal's order: sort by `order` at a step that has them. */
typedef struct Change {
    NodeList removed, added;
    LIST(Rewiring) rewired; /* of nodes that exist before and after */
    NodeList uncontrolled;  /* nodes that lost their control inputs */
} Change;

Change history_change(const Model *model, size_t from_step, size_t to_step);
void change_free(Change *change);
/* For LIST_SORT on present nodes: by graph, then in topological order. */
int node_compare_order(const void *a, const void *b);

/* Appends the nodes of the file that `node` stands for, in the file's order. */
void history_list_sources(const Model *model, const Node *node, NodeList *list);

/* A side branch, for trying rewrites. Forking sets the steps after the current one aside; rejoining
 * returns to that step, forgets the rewrites made since, and brings the others back. */
typedef struct Fork Fork;
NEVER_NULL Fork *history_fork(Model *model);
void history_rejoin(Model *model, Fork *fork);
