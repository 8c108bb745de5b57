/* Lowering turns a framework's ops into opset ops, one node a rewrite, in topological order, so
 * that each sees the inferred facts of its inputs. A node that cannot be lowered stays as it is,
 * with the cause in its `refusal`: call edit_fail to refuse. */
#pragma once

#include "src/rewrite/pass.h"

typedef struct Lowering Lowering;

/* What a lowering function is given. */
typedef struct Lower {
    Edit *edit;
    Node *node;
    const Lowering *row;
    PassRun *run;
} Lower;

struct Lowering {
    const char *op; /* without the framework's prefix */
    /* An expression, in which $n is input n, `inputs` is all of them, and any other name is an
     * attribute of the node. With a function too, it is there for that function's use. */
    const char *expression;
    /* Every attribute that the lowering honours or may ignore, with spaces between, and with the
     * default of those that the expression uses: "alpha=0.01 axis". Any other is refused. */
    const char *attributes;
    void (*lower)(Lower *lower); /* ends by replacing the node */
    int inputs;                  /* this many must be there; an expression checks its own */
    int since;                   /* the lowest node->version; the highest row that fits is used */
    /* Runs before the rewrite, on a node with bodies: gives their Parameters the facts that hold
     * on every iteration. The bodies are lowered next, and the node last. */
    void (*prepare_bodies)(Node *node);
};

typedef struct Frontend {
    const char *prefix;              /* "onnx." */
    const Lowering *const *families; /* each ends with a zeroed row; the list ends with NULL */
    /* Attributes that no row needs to list. Those that start with "_" are ignored as well. */
    const char *ignored_attributes;
} Frontend;

/* Lowers every node of the frontend, and infers anew the opset nodes between them. */
void lowering_run(PassRun *run, const Frontend *frontend);

/* Input `port`, or NULL if it is absent. */
static inline Tensor *lower_input(const Lower *lower, int port) {
    return node_input(lower->node, port);
}

/* Replaces a node that has one output, or whose others nothing reads. */
static inline void lower_finish(Lower *lower, Tensor *output) {
    edit_replace(lower->edit, lower->node, output);
}

/* Builds an expression with the names of Lowering.expression. */
NEVER_NULL Tensor *lower_build(Lower *lower, const char *expression);

/* Each of these refuses the node, naming the cause, and returns false, if it has no answer. */
bool lower_rank(Lower *lower, const Tensor *tensor, int *rank);
bool lower_axis(Lower *lower, const Tensor *tensor, int64_t axis, int *normalised);
bool lower_integer(Lower *lower, int port, int64_t *value);
bool lower_real(Lower *lower, int port, double *value);
bool lower_integers(Lower *lower, int port, int64_t *values, int capacity, int *count);

/* The tensor in that element type: itself, if it has it. */
NEVER_NULL Tensor *lower_convert(Edit *edit, Tensor *tensor, ElementType type);
/* Dimensions `first` up to `end` of a tensor of known rank, as an i64 vector. */
NEVER_NULL Tensor *lower_dimensions(Edit *edit, Tensor *tensor, int first, int end);
