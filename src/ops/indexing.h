/* Where the indices of a gathering or scattering op point. A negative index counts from the end. */
#pragma once

#include "src/ops/inference.h"

/* Each of `count` places is the offset in the data of a run of `length` elements. */
typedef struct Places {
    Array offsets; /* i64; the caller frees it */
    int64_t count, length;
} Places;

static inline int64_t places_offset(const Places *places, int64_t index) {
    return ((const int64_t *)places->offsets.data)[index];
}

/* Each index replaces its own position along `axis`. Fails on one that is out of range. */
bool places_of_elements(const Shape *data, const Array *indices, int axis, Places *places,
                        Error *error);
/* The last axis of the indices holds tuples, which index the axes after the batch axes. */
bool places_of_tuples(const Shape *data, const Array *indices, int batch_axes, Places *places,
                      Error *error);
bool index_resolve(int64_t index, int64_t size, int64_t *position, Error *error);

/* These check input 1 against input 0 for the two above, and give the shape of what they pick. */
bool infer_picked_elements(Inference *inference, int axis, Shape *shape);
bool infer_picked_tuples(Inference *inference, int64_t batch_axes, Shape *shape);
/* The same for whole slices along an axis, which may be AXIS_UNKNOWN. */
bool infer_picked_slices(Inference *inference, int axis, int64_t batch_axes, Shape *shape);
