/* Moves elements between arrays of one type, whichever it is. */
#pragma once

#include "src/ops/walk.h"

/* Operand 0 of the row or walk is `to`, and operand 1 is `from`. */
void copy_row(Array *to, const Array *from, const Row *row);
void copy_walk(Array *to, const Array *from, const Walk *walk);
void copy_elements(Array *to, int64_t at, const Array *from, int64_t first, int64_t count);
void copy_all(Array *to, const Array *from);
/* Axis n of `to` is axis order[n] of `from`. */
void copy_transposed(Array *to, const Array *from, const int *order);
/* With the one element of `value`, or with zeros if that is NULL. */
void copy_fill(Array *to, int64_t at, int64_t count, const Array *value);
