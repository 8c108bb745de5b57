/* Copies nodes from one model into a rewrite of another, which then owes nothing to the first. */
#pragma once

#include "src/graph/edit.h"

typedef struct Transplant {
    Edit *edit;
    Node **copies; /* by the id of a node of the source: what stands for it in the edited model */
} Transplant;

/* Adds a copy of the node and its bodies, whose inputs have copies already. `origin` may be NULL.
 */
NEVER_NULL Node *transplant_node(Transplant *transplant, const Node *node, const Node *origin);
/* What stands for the tensor. A Const that has no copy yet gets one. */
NEVER_NULL Tensor *transplant_tensor(Transplant *transplant, const Tensor *tensor);
/* Fills in the type and the sizes that the source knows and the copy does not. */
void transplant_facts(Tensor *copy, const Tensor *source);
