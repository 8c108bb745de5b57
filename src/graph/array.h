/* A tensor's elements in memory: dense, row-major and aligned. */
#pragma once

#include "src/graph/element.h"
#include "src/graph/shape.h"

typedef struct Array {
    ElementType type;
    Shape shape;
    void *data; /* NULL only before allocation; read-only unless owned */
    bool owned; /* whether array_free frees it */
} Array;

/* Uninitialised. Fails, naming the size, if that is more than the machine has. */
bool array_allocate(Array *array, ElementType type, const Shape *shape, Error *error);
/* Harmless on a zeroed or freed array. */
void array_free(Array *array);
/* The same elements, borrowed. */
Array array_view(const Array *array);
/* In `type`: a view if it has that type already, and otherwise a copy. Free it either way. */
bool array_convert(const Array *array, ElementType type, Array *out, Error *error);

size_t array_count(const Array *array);
size_t array_size(const Array *array);
double array_real(const Array *array, size_t index);
int64_t array_integer(const Array *array, size_t index);
