/* The parts of the matrix family that have files of their own. */
#pragma once

#include "src/graph/graph.h"

/* The batch of a stack of matrices: all of its axes but the last two. */
Shape matrix_batch(const Shape *shape);
/* Which matrix of `operand` goes into number `index` of a batch that it was broadcast to. */
size_t matrix_find_in_batch(const Shape *operand, const Shape *batch, size_t index);
/* Broadcasts the batch of input `port` into `batch`. */
bool matrix_merge_batch(Inference *inference, int port, Shape *batch);

bool attention_infer(Inference *inference);
bool attention_run(Evaluation *evaluation);
bool einsum_infer(Inference *inference);
bool einsum_run(Evaluation *evaluation);
