/* Element types, and the conversion of their bytes to and from C numbers. */
#pragma once

#include "src/base/memory.h"

typedef enum ElementType {
    TYPE_UNKNOWN,
    TYPE_BOOLEAN,
    TYPE_I4,
    TYPE_I8,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_U4,
    TYPE_U8,
    TYPE_U16,
    TYPE_U32,
    TYPE_U64,
    TYPE_F8E4M3,
    TYPE_F8E5M2,
    TYPE_BF16,
    TYPE_F16,
    TYPE_F32,
    TYPE_F64,
    TYPE_COUNT
} ElementType;

typedef struct ElementInfo {
    const char *name;      /* "f32", as in IR attributes */
    const char *precision; /* "FP32", as on IR ports */
    int bits;              /* four-bit elements are packed, the first in the low half */
    bool is_real, is_integer, is_signed;
    double epsilon; /* the gap between 1 and the next real; 0 for other types */
    double lowest, highest;
} ElementInfo;

NEVER_NULL const ElementInfo *element_info(ElementType type);
const char *element_name(ElementType type);
bool element_is_real(ElementType type);
bool element_is_integer(ElementType type);
/* TYPE_UNKNOWN if there is none of that name. */
ElementType element_from_name(const char *name);
/* The bytes that `count` elements take. */
size_t element_size(ElementType type, size_t count);

/* Elements `first` to `first + count` of `data`, which need not be aligned. Reals round to the
 * nearest even, and become integers by truncation; integers wrap; any non-zero is true. */
void elements_load_reals(ElementType type, const void *data, size_t first, size_t count,
                         double *out);
void elements_load_integers(ElementType type, const void *data, size_t first, size_t count,
                            int64_t *out);
void elements_store_reals(ElementType type, void *data, size_t first, size_t count,
                          const double *in);
void elements_store_integers(ElementType type, void *data, size_t first, size_t count,
                             const int64_t *in);
/* `count` elements from one type to another. */
void elements_convert(ElementType from, const void *in, ElementType to, void *out, size_t count);

double element_real(ElementType type, const void *data, size_t index);
int64_t element_integer(ElementType type, const void *data, size_t index);
