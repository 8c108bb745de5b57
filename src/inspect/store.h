/* The values of tensors. All zeros is an empty store. */
#pragma once

#include "src/base/map.h"
#include "src/graph/graph.h"

typedef struct Store {
    Map by_tensor;
    LIST(Array *) arrays;
} Store;

/* NULL if it has none. */
const Array *store_get(const Store *store, const Tensor *tensor);
/* Takes the array over if that is owned, and leaves a view behind; otherwise borrows it too. */
const Array *store_put(Store *store, const Tensor *tensor, Array *array);
/* The same, but copies an array that is not owned. */
bool store_keep(Store *store, const Tensor *tensor, Array *array, Error *error);
void store_drop(Store *store, const Tensor *tensor);
void store_free(Store *store);
