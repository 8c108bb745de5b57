/* A loop's ports, in a form that a pass can change. A node's bodies are fixed, so each loop pass
 * reads a draft, edits it along with the body's nodes, and puts a new node in the old one's place.
 *
 * A tf.Loop has the ports of IR's Loop: the trip count, the first condition, then the inputs. */
#pragma once

#include "passes/front/flow/copy.h"
#include "src/rewrite/pass.h"

typedef struct LoopOutput {
    PortLink link;   /* its port is that of the old node; `inner` is NULL once it is dropped */
    Tensor *minimum; /* for a gathered list: it has at least this many elements; or NULL */
} LoopOutput;

typedef struct LoopInput {
    PortLink link; /* `inner` is NULL once it is dropped */
    Tensor *outer;
    Node *next;         /* the Result that its back edge comes from, or NULL */
    LoopOutput *output; /* the last value of that Result, or NULL */
} LoopInput;

typedef struct Draft {
    Edit *edit;
    Node *node;
    Graph *graph;
    Tensor *trips, *first_condition;
    Node *condition, *iteration;
    LIST(LoopInput *) inputs;
    LoopOutput *outputs;
    int output_count;
    Tensor *valid_rows;    /* gathered outputs are cut to this many rows; or NULL */
    Tensor **replacements; /* for the old node's outputs that the new one will not have */
    Map by_parameter;
    Arena arena;
} Draft;

/* False, with nothing to free, unless the node is a tf.While with back edges, or a tf.Loop. */
bool draft_read(Draft *draft, Edit *edit, Node *node);
void draft_free(Draft *draft);
/* Calls `change` on a draft of each tf.Loop, and puts the result in its place if that returns true.
 */
void draft_visit_loops(PassRun *run, const char *rule, bool (*change)(PassRun *run, Draft *draft));
/* Replaces the node by one of this op: tf.Loop, Loop or TensorIterator. */
void draft_replace_node(Draft *draft, const Op *op);

/* Send the edit's next nodes before a node of the body (NULL for its end), or before the loop. */
void draft_move_inside(Draft *draft, Node *before);
void draft_move_outside(Draft *draft);

/* The input whose Parameter gives this tensor of the body, or NULL. */
LoopInput *draft_find_input(const Draft *draft, const Tensor *tensor);
/* Whether it has the same value on every iteration. NULL has not. */
bool input_is_invariant(const LoopInput *input);
/* Whether each iteration adds 1 to this integer variable. */
bool draft_is_counter(const Draft *draft, const LoopInput *input);
/* Whether this tensor of the body is 0 on the first iteration, 1 on the second, and so on. */
bool draft_counts_iterations(const Draft *draft, const Tensor *tensor);
/* For a tensor of the body that is an invariant input, the tensor outside; otherwise itself. */
Tensor *draft_resolve(const Draft *draft, Tensor *tensor);

/* Adds a Parameter at the start of the body. */
NEVER_NULL LoopInput *draft_add_input(Draft *draft, const char *name, Tensor *outer);
/* Takes the back edge and the output from an invariant variable, and drops it if nothing reads it.
 */
void draft_make_plain(Draft *draft, LoopInput *input);
/* Drops the outputs that nothing reads, and all that only they needed. False if there is none. */
bool draft_prune(Draft *draft);
