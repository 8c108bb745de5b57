/* The functions behind tf_flow_lowerings, and what they share. */
#pragma once

#include "passes/front/flow/flow.h"

void branch_lower(Lower *lower);
void case_lower(Lower *lower);
void loop_prepare(Node *node);
void loop_lower(Lower *lower);
void list_lower_reserve(Lower *lower);
void list_lower_write(Lower *lower);
void list_lower_append(Lower *lower);
void list_lower_extend(Lower *lower);
void list_lower_resize(Lower *lower);
void list_lower_concat(Lower *lower);

/* The tf.TensorListReserve or tf.EmptyTensorList behind a list, if it could not be lowered for want
 * of its elements' shape. Otherwise NULL. */
const Node *list_find_blank(const Tensor *list);
/* What such a node gives, for elements of this type and shape. */
NEVER_NULL Tensor *list_build_zeros(Edit *edit, const Node *blank, ElementType type,
                                    Tensor *row_shape);
/* The rows that lowered nodes last wrote to this list, in branches and loops too; or NULL. */
const Tensor *list_find_rows(const Tensor *list);

/* Gives a body's Parameter all that is known of the tensor that it stands for. */
void parameter_take_facts(Node *parameter, const Tensor *outer);
/* Does so for every linked Parameter of the node's bodies. */
void bodies_take_facts(Node *node);
/* If that tensor is constant, puts the constant in the Parameter's place and returns true. */
bool parameter_take_constant(Edit *edit, Node *parameter, const Tensor *outer);
/* Fails the edit unless the tensor is one truth value or number. */
NEVER_NULL Tensor *condition_as_boolean(Edit *edit, Tensor *condition);

/* OpenVINO does not load a TensorIterator directly inside another. */
bool graph_holds_iterator(const Graph *graph);

/* What holds on every run for a count and a size. */
typedef struct Comparison {
    bool at_least, at_most;
} Comparison;

Comparison count_compare(const Tensor *count, Dim size);
