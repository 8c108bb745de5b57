/* TensorFlow's control flow. Frames and Switch/Merge become tf.While and tf.If, which is what
 * TensorFlow 2 writes; the loop passes turn a tf.While into a tf.Loop with IR's ports; and these
 * rows lower both, once shapes are known. A list of tensors is one tensor with a further axis. */
#pragma once

#include "passes/front/lowering.h"

extern const Lowering tf_flow_lowerings[];

bool node_is_one_of(const Node *node, const char *ops);
/* The same value at its source, past Identity and its kin. NULL stays NULL. */
Tensor *tensor_skip_identities(Tensor *tensor);
/* The node that computes this input, past identities; or NULL. */
Node *node_source(const Node *node, int port);
/* Whether the tensor is, past identities, an integer constant of this value. */
bool tensor_equals(Tensor *tensor, int64_t value);
/* Whether the tensor is tf.Range(0, n, 1). */
bool tensor_counts_from_zero(Tensor *tensor);
/* NULL if the node has none of that name. */
const Body *node_find_body(const Node *node, const char *name);

/* Adds the opaque node tf.`op`. */
NEVER_NULL Node *flow_add_node(Edit *edit, const char *op, NodeSpec spec);
/* Records a miss, with a message made from the defect and from what happens instead. */
void flow_miss(PassRun *run, const char *rule, Node *site, Defect defect, const char *outcome);
