#include "src/inspect/store.h"

const Array *store_get(const Store *store, const Tensor *tensor) {
    const Array *array = map_get_number(&store->by_tensor, tensor->id);
    return array && array->data ? array : NULL;
}

const Array *store_put(Store *store, const Tensor *tensor, Array *array) {
    void **slot = map_slot_number(&store->by_tensor, tensor->id);
    if (!*slot) {
        *slot = memory_allocate(1, sizeof(Array));
        LIST_PUSH(&store->arrays, *slot);
    }
    Array *kept = *slot;
    array_free(kept);
    *kept = *array;
    array->owned = false;
    return kept;
}

bool store_keep(Store *store, const Tensor *tensor, Array *array, Error *error) {
    Array copy;
    if (!array->owned) {
        if (!array_allocate(&copy, array->type, &array->shape, error))
            return false;
        memcpy(copy.data, array->data, array_size(array));
    }
    store_put(store, tensor, array->owned ? array : &copy);
    return true;
}

void store_drop(Store *store, const Tensor *tensor) {
    Array *array = map_get_number(&store->by_tensor, tensor->id);
    if (array)
        array_free(array);
}

void store_free(Store *store) {
    for (size_t i = 0; i < store->arrays.count; i++) {
        array_free(store->arrays.items[i]);
        free(store->arrays.items[i]);
    }
    LIST_FREE(&store->arrays);
    map_free(&store->by_tensor);
}
