/* Finds the facts of tensors: type, shape and, where the inputs allow it, value. */
#pragma once

#include "src/graph/graph.h"

/* Replaces the facts of the node's outputs by what follows from its inputs. Those of a Parameter,
 * a Const and an opaque node stay. The error gives the cause only. */
bool infer_node(Node *node, Error *error);
/* The same for each node in order, as after a change to a body's Parameters. Names the node. */
bool infer_graph(Graph *graph, Error *error);
/* Refuses a shape that cannot be, and gives each unknown dimension a symbol of its own, so that
 * the tensors computed from this one are known to share it. */
bool infer_settle_shape(Tensor *tensor, Error *error);
void tensor_set_constant(Tensor *tensor, const Constant *constant);

/* Whether its outputs' values are known, and storing them in its place is no loss. */
bool node_is_foldable(const Node *node);
