/* Finds the facts of tensors: type, shape and, where the inputs allow it, value. */
#pragma once

#include "src/graph/graph.h"

/* Replaces the facts of the node's outputs by what follows from its inputs. Those of a Parameter,
 * a Const and an opaque node stay. The error gives the cause only. */
bool infer_node(Node *node, Error *error);
/* The same for each node in order, as after a change to a body's Parameters. Names the node. */
bool infer_graph(Graph *graph, Error *error);
