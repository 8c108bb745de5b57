/* What the attention and rotary ops share. Heads are laid out [batch, head, position, feature]. */
#pragma once

#include "passes/front/onnx/operands.h"

/* From [batch, position, features], and back. */
NEVER_NULL Tensor *heads_split(Lower *lower, Tensor *tensor, int64_t count);
NEVER_NULL Tensor *heads_merge(Edit *edit, Tensor *heads);
/* Rotates pairs of each head's first features by the angles whose cosines and sines are given as
 * [batch, position, pair]. The node's attribute `interleaved` says which features pair up. */
NEVER_NULL Tensor *heads_rotate(Lower *lower, Tensor *heads, Tensor *cosines, Tensor *sines,
                                const char *interleaved);
