/* The attributes that convolutions and pools share, with their defaults filled in. */
#pragma once

#include "passes/front/onnx/operands.h"

typedef struct Window {
    int count; /* of spatial axes */
    int64_t kernel[MAX_RANK], strides[MAX_RANK], dilations[MAX_RANK];
    int64_t before[MAX_RANK], after[MAX_RANK];
    const char *auto_pad; /* "explicit", "same_upper" or "same_lower" */
} Window;

/* Refuses the node, and returns false, if the attributes do not fit that many spatial axes. A
 * kernel size that the node does not give is 0. */
bool window_read(Lower *lower, int count, Window *window);
/* An attribute with one size for each spatial axis; `fallback` throughout if it is absent. */
bool window_read_list(Lower *lower, const char *name, int count, int64_t fallback, int64_t *values);

/* An expression in which $n is operand n, and in which the names kernel, strides,
 * dilations, before, after and auto_pad stand for the window's. */
NEVER_NULL Tensor *window_build(Edit *edit, const Window *window, const char *expression,
                                const Value *operands, int count);

#define WINDOW_BUILD(edit, window, expression, ...)                                                \
    window_build(edit, window, expression, (const Value[]){__VA_ARGS__},                           \
                 (int)COUNT_OF(((const Value[]){__VA_ARGS__})))
#define WINDOW_PLACEMENT "strides=strides, pads_begin=before, pads_end=after, auto_pad=auto_pad"
