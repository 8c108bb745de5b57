/* The algebra of Transposes: axis i of Transpose(x, p) is axis p.axes[i] of x. */
#pragma once

#include "src/rewrite/build.h"

typedef struct Permutation {
    int8_t rank;
    int8_t axes[MAX_RANK];
} Permutation;

/* False unless the node is a Transpose of known rank and order. */
bool permutation_of(const Node *node, Permutation *out);
Permutation permutation_invert(const Permutation *permutation);
/* The one that does `first`, then `second`. */
Permutation permutation_compose(const Permutation *first, const Permutation *second);
bool permutation_is_identity(const Permutation *permutation);
/* Whether it moves only axes of size one, where its result has this shape. */
bool permutation_keeps_bytes(const Permutation *permutation, const Shape *result);
/* The same for the two in a row. */
bool permutation_cancels(const Permutation *first, const Permutation *second, const Shape *result);
/* Ranks `count` keys: the lowest becomes axis 0, and ties keep their order. */
Permutation permutation_from_keys(const int *keys, int count);
/* What a Transpose must be given to yield `result`. */
Shape permutation_source_shape(const Permutation *permutation, const Shape *result);

/* Transpose(tensor, permutation), merged with a Transpose that produces the tensor, and spelled
 * without one where no data moves. */
NEVER_NULL Tensor *permutation_apply(Edit *edit, Tensor *tensor, const Permutation *permutation);
/* Always a Transpose node. */
NEVER_NULL Tensor *permutation_build(Edit *edit, Tensor *tensor, const Permutation *permutation);
/* Gives a tensor a shape that differs from its own in axes of size one only. */
NEVER_NULL Tensor *reshape_unit_axes(Edit *edit, Tensor *tensor, const Shape *shape);
