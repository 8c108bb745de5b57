/* How a reader builds step 0: add nodes in any order, connect them, then call assemble_finish.
 * Nothing here is journalled, so it is for use before the first rewrite only. */
#pragma once

#include "src/graph/model.h"

/* An empty graph, for a body. */
NEVER_NULL Graph *assemble_graph(Model *model);
/* A node with unconnected inputs and with outputs of which nothing is known. `name` is borrowed.
 * The reader may then set its version and controls, and its tensors' names and facts. */
NEVER_NULL Node *assemble_node(Graph *graph, const Op *op, const char *name, int input_count,
                               int output_count);
NEVER_NULL Node *assemble_parameter(Graph *graph, const char *name, ElementType type,
                                    const Shape *shape);
NEVER_NULL Node *assemble_constant(Graph *graph, const char *name, const Constant *constant);
NEVER_NULL Node *assemble_result(Graph *graph, const char *name, Tensor *tensor);
/* Connects an input, or connects it anew. */
void assemble_connect(Node *node, int port, Tensor *tensor);
/* Copies the attributes. For an op with a row, checks them against it and fills in the rest. */
bool assemble_attributes(Node *node, const Attribute *attributes, int count, Error *error);
/* Borrows the bodies, which are in the model's arena. */
void assemble_bodies(Node *node, const Body *bodies, int count);
void assemble_remove(Node *node);
/* For a reader that needs a node's facts before the finish: whether its row allows its ports, which
 * infer_node relies on. The error gives the cause only. */
bool assemble_check_ports(Node *node, Error *error);

/* For every graph: sorts the nodes, with each Const just before its first reader and otherwise in
 * the order given; makes node names unique, and names the nameless; turns the unknown dimensions
 * of the model's inputs into symbols; and infers the ops that have rows. Fails on a cycle, and on
 * a node that its row refuses. The error names the node. May be called again after more changes. */
bool assemble_finish(Model *model, Error *error);
