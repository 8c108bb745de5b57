/* How a Transpose passes one node: op(Transpose(x, p)) = Transpose(op'(x), q). */
#pragma once

#include "passes/middle/layout/permutation.h"
#include "src/rewrite/pass.h"

/* How many of the node's first inputs hold data that changes layout. 0 if none can pass it. */
int move_count_data_inputs(const Node *node);
/* Finds q for p. False if this Transpose cannot pass the node, or should not. */
bool move_is_possible(const Node *node, const Permutation *before, Permutation *after);
/* Whether a data input serves any layout as it is, or by folding. */
bool move_input_is_free(const Tensor *tensor);
/* One rewrite, for a possible move. Inputs that lack the Transpose get its inverse. Returns the
 * node that now does the work. */
NEVER_NULL Node *move_node(PassRun *run, const char *rule, Node *node, const Permutation *before);

/* Whether the node is a Reshape, Squeeze or Unsqueeze that only adds and drops axes of size one. */
bool node_reshapes_unit_axes(const Node *node);
/* For such a node: the layout of shape `to` that matches `layout` of shape `from`. */
Permutation move_across_unit_axes(const Permutation *layout, const Shape *from, const Shape *to);
