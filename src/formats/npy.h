/* NumPy's .npy files. Every error names the file. */
#pragma once

#include "src/graph/array.h"

/* The caller frees the array. */
bool npy_read(const char *path, Array *array, Error *error);
/* The same from memory. The error gives the cause only. */
bool npy_parse(const uint8_t *bytes, size_t size, Array *array, Error *error);
bool npy_write(const char *path, const Array *array, Error *error);
/* The type itself, or for one that NumPy lacks, the wider one that stands for it in files. */
ElementType npy_stored_type(ElementType type);
