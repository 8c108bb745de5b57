/* Finds the nodes that some tensors depend on, and copies them into or out of a body. */
#pragma once

#include "src/graph/edit.h"

/* Start it with `stops` and `context`, or all zeros. A Parameter always stops it. */
typedef struct Closure {
    bool (*stops)(const Tensor *tensor, const void *context);
    const void *context;
    NodeList nodes;
    TensorList boundary; /* where it stopped, in the order of discovery */
    Map seen_nodes, seen_tensors;
} Closure;

/* Adds what `tensor` depends on. */
void closure_extend(Closure *closure, Tensor *tensor);
bool closure_has(const Closure *closure, const Node *node);
void closure_free(Closure *closure);

/* Start it with `edit`. New nodes go where that is at the time. */
typedef struct Copy {
    Edit *edit;
    Map tensors; /* from an original's id to what stands for it */
} Copy;

void copy_bind(Copy *copy, const Tensor *original, Tensor *substitute);
/* Sorts the closure's nodes and copies them with their bodies. Its boundary must be bound. */
void copy_closure(Copy *copy, Closure *closure);
/* The edit fails if the original is neither bound nor copied. */
NEVER_NULL Tensor *copy_of(Copy *copy, const Tensor *original);
void copy_free(Copy *copy);

/* Replaces a node by what one of its bodies computes. */
void body_inline(Edit *edit, Node *node, const Body *body);
