/* Checks on the operands of ops whose axes have fixed meanings, such as batch and channel. Each
 * passes where a fact is unknown, and otherwise fails with a cause that names the port. */
#pragma once

#include "src/ops/inference.h"

/* Refines each of `dims` with the operand's dimension, or fails where one conflicts. */
bool operand_match_shape(Inference *inference, int port, int rank, Dim *dims);
/* Output 0 and inputs `first` up to `end` share one type of numbers. Calls add up. */
bool operand_merge_types(Inference *inference, int first, int end);
/* `axis` may count from the end. Unknown where the rank is. */
Dim operand_dim(const Inference *inference, int port, int axis);
/* Reads a vector of `count` sizes, which are unknown where the operand's elements are. */
bool operand_read_sizes(Inference *inference, int port, int count, Dim *sizes);
/* Reads a list of distinct axes in its order. `*count` is -1 if the list or the rank is unknown. */
bool operand_read_axes(Inference *inference, int port, int rank, int *axes, int *count);
/* An integer attribute must lie in that range. */
bool operand_check_attribute(Inference *inference, const char *name, int64_t least, int64_t most);
/* Which of the "a|b|c" of its row a string attribute is, counted from 0. */
int operand_choice(const Node *node, const char *name);
