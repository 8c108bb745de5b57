#include "src/ops/indexing.h"

#include <inttypes.h>

#include "src/ops/walk.h"

bool index_resolve(int64_t index, int64_t size, int64_t *position, Error *error) {
    *position = index_from_start(index, size);
    if (*position >= 0 && *position < size)
        return true;
    return error_set(error, "index %" PRId64 " is outside an axis of size %" PRId64, index, size);
}

/* Starts with the indices themselves, which the callers turn into offsets in place. */
static bool load_indices(const Array *indices, Places *places, Error *error) {
    *places = (Places){.count = (int64_t)array_count(indices), .length = 1};
    if (!array_allocate(&places->offsets, TYPE_I64, &indices->shape, error))
        return false;
    elements_load_integers(indices->type, indices->data, 0, places->count, places->offsets.data);
    return true;
}

static void add_own_position(void *context, const Row *row) {
    int64_t *offsets = context;
    for (int64_t i = 0; i < row->count; i++)
        offsets[row->at.of[0] + i] += row->at.of[1] + i * row->step.of[1];
}

bool places_of_elements(const Shape *data, const Array *indices, int axis, Places *places,
                        Error *error) {
    if (!load_indices(indices, places, error))
        return false;
    int64_t *offsets = places->offsets.data;
    Strides own = strides_dense(&indices->shape), strides = strides_dense(data);
    for (int64_t i = 0; i < places->count; i++) {
        if (!index_resolve(offsets[i], data->dims[axis], &offsets[i], error))
            return false;
        offsets[i] *= strides.of[axis];
    }
    strides.of[axis] = 0;
    Walk walk = {0};
    for (int other = 0; other < data->rank; other++)
        walk_add_axis(&walk, indices->shape.dims[other], OFFSETS(own.of[other], strides.of[other]));
    walk_rows(&walk, TYPE_I64, add_own_position, offsets);
    return true;
}

bool places_of_tuples(const Shape *data, const Array *indices, int batch_axes, Places *places,
                      Error *error) {
    Sections tuples = shape_sections(&indices->shape, batch_axes, indices->shape.rank - 1);
    int width = (int)tuples.inner;
    Sections runs = shape_sections(data, batch_axes, batch_axes + width);
    *places = (Places){.count = tuples.outer * tuples.middle, .length = runs.inner};
    if (!array_allocate(&places->offsets, TYPE_I64, &SHAPE(places->count), error))
        return false;
    for (int64_t i = 0; i < places->count; i++) {
        int64_t tuple[MAX_RANK], run = i / tuples.middle, position;
        elements_load_integers(indices->type, indices->data, i * width, width, tuple);
        for (int part = 0; part < width; part++) {
            if (!index_resolve(tuple[part], data->dims[batch_axes + part], &position, error))
                return false;
            run = run * data->dims[batch_axes + part] + position;
        }
        ((int64_t *)places->offsets.data)[i] = run * runs.inner;
    }
    return true;
}

bool infer_picked_elements(Inference *inference, int axis, Shape *shape) {
    const Shape *data = &inference->inputs[0]->shape;
    *shape = inference->inputs[1]->shape;
    if (!infer_check_domain(inference, 1, DOMAIN_INTEGERS) ||
        (data->rank != RANK_UNKNOWN && !infer_check_rank(inference, 1, data->rank, data->rank)))
        return false;
    if (shape->rank == RANK_UNKNOWN)
        *shape = shape_of_rank(data->rank);
    for (int other = 0; other < data->rank && axis != AXIS_UNKNOWN; other++)
        if (other != axis && dim_conflict(shape->dims[other], data->dims[other]) &&
            shape->dims[other] > data->dims[other])
            return infer_refuse(inference, 1, "the data are shorter along axis %d", other);
    return true;
}

/* The first `taken` axes of the indices, of which the batch axes are also the data's. */
static bool append_index_axes(Inference *inference, int batch_axes, int first, int taken,
                              Shape *shape) {
    const Shape *data = &inference->inputs[0]->shape, *indices = &inference->inputs[1]->shape;
    *shape = *data;
    shape->rank = first;
    for (int axis = 0; axis < batch_axes; axis++) {
        if (dim_conflict(data->dims[axis], indices->dims[axis]))
            return infer_refuse(inference, 1, "its batch axis %d must match the data's", axis);
        shape->dims[axis] = dim_merge(data->dims[axis], indices->dims[axis]);
    }
    return shape_append_range(shape, indices, batch_axes, taken, inference->error);
}

bool infer_picked_tuples(Inference *inference, int64_t batch_axes, Shape *shape) {
    const Shape *data = &inference->inputs[0]->shape, *indices = &inference->inputs[1]->shape;
    *shape = SHAPE_UNKNOWN;
    if (!infer_check_domain(inference, 1, DOMAIN_INTEGERS) ||
        !infer_check_rank(inference, 1, 1, MAX_RANK))
        return false;
    if (MIN(data->rank, indices->rank) == RANK_UNKNOWN)
        return true;
    if (batch_axes < 0 || batch_axes >= indices->rank || batch_axes > data->rank)
        return error_set(inference->error,
                         "batch_dims is %" PRId64 ", which the inputs' ranks do not allow",
                         batch_axes);
    Dim width = indices->dims[indices->rank - 1];
    if (!dim_is_number(width))
        return true;
    if (width > data->rank - batch_axes)
        return infer_refuse(inference, 1, "its tuples name more axes than the data have");
    return append_index_axes(inference, batch_axes, batch_axes, indices->rank - 1, shape) &&
           shape_append_range(shape, data, batch_axes + width, data->rank, inference->error);
}

bool infer_picked_slices(Inference *inference, int axis, int64_t batch_axes, Shape *shape) {
    const Shape *data = &inference->inputs[0]->shape, *indices = &inference->inputs[1]->shape;
    *shape = SHAPE_UNKNOWN;
    if (!infer_check_domain(inference, 1, DOMAIN_INTEGERS))
        return false;
    if (axis == AXIS_UNKNOWN || indices->rank == RANK_UNKNOWN)
        return true;
    batch_axes = index_from_start(batch_axes, indices->rank);
    if (batch_axes < 0 || batch_axes > MIN(axis, indices->rank))
        return error_set(inference->error,
                         "batch_dims must not exceed the axis or the indices' rank");
    return append_index_axes(inference, batch_axes, axis, indices->rank, shape) &&
           shape_append_range(shape, data, axis + 1, data->rank, inference->error);
}
