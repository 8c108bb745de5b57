/* What several families of TensorFlow lowerings need. */
#pragma once

#include "passes/front/tf/tf.h"

/* Reads data_format, and refuses the node for any but the plain ones. */
bool tf_is_channels_last(Lower *lower);
/* From the node's data_format to NCHW, and back. */
NEVER_NULL Tensor *tf_to_channels_first(Lower *lower, Tensor *tensor, int rank);
NEVER_NULL Tensor *tf_from_channels_first(Lower *lower, Tensor *tensor, int rank);

/* A type attribute, which a SavedModel leaves out where it has its default. */
ElementType tf_type_or(const Node *node, const char *name, ElementType fallback);
/* Input `port` as i64. */
NEVER_NULL Tensor *tf_indices(Lower *lower, int port);
/* One dimension, as an i64 scalar. `axis` may count from the end. */
NEVER_NULL Tensor *tf_dimension(Edit *edit, Tensor *tensor, int axis);
/* 0, 1, ... up to an integer scalar, as i64. */
NEVER_NULL Tensor *tf_count_to(Edit *edit, Tensor *end);
/* One place along the last axis, which stays with size one. */
NEVER_NULL Tensor *tf_take_column(Edit *edit, Tensor *tensor, int column);
/* The tensor with `count` more axes of size one at its end. */
NEVER_NULL Tensor *tf_append_axes(Edit *edit, Tensor *tensor, int count);

/* Lowering functions that build the row's expression: with $0 in NCHW as a batch of images; */
void tf_lower_on_images(Lower *lower);
/* and with all the outputs of its outermost op. */
void tf_lower_outputs(Lower *lower);
