#include "src/ops/lane.h"

ElementType lane_of(ElementType type) {
    if (element_is_real(type))
        return TYPE_F64;
    return type == TYPE_U64 ? TYPE_U64 : TYPE_I64;
}

static void *address_of(const Array *array, int64_t index) {
    return (char *)array->data + element_size(array->type, index);
}

void lane_load(const Array *array, int64_t first, int64_t count, ElementType lane, void *out) {
    if (lane == TYPE_F32)
        elements_convert(array->type, address_of(array, first), lane, out, count);
    else if (lane == TYPE_F64)
        elements_load_reals(array->type, array->data, first, count, out);
    else
        elements_load_integers(array->type, array->data, first, count, out);
}

void lane_store(Array *array, int64_t first, int64_t count, ElementType lane, const void *in) {
    if (lane == TYPE_F32)
        elements_convert(lane, in, array->type, address_of(array, first), count);
    else if (lane == TYPE_F64)
        elements_store_reals(array->type, array->data, first, count, in);
    else
        elements_store_integers(array->type, array->data, first, count, in);
}
