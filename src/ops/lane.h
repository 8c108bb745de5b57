/* Type dispatch for arithmetic. A kernel is written for a few wide types, the lanes, and elements
 * of any other type pass through one of them in blocks. */
#pragma once

#include "src/graph/array.h"

enum {
    BLOCK_ELEMENTS = 1024
};

typedef union LaneBuffer {
    float floats[BLOCK_ELEMENTS];
    double reals[BLOCK_ELEMENTS];
    int64_t integers[BLOCK_ELEMENTS];
} LaneBuffer;

/* The lane that holds every value of `type`: f64, i64 or u64. */
ElementType lane_of(ElementType type);
/* `lane` may also be f32, for an array whose elements are whole bytes. */
void lane_load(const Array *array, int64_t first, int64_t count, ElementType lane, void *out);
void lane_store(Array *array, int64_t first, int64_t count, ElementType lane, const void *in);

static inline int lane_size(ElementType lane) {
    return lane == TYPE_F32 ? 4 : 8;
}
