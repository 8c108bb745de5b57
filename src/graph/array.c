#include "src/graph/array.h"

#include <sys/sysinfo.h>

/* malloc would grant more than there is, and the process would be killed as it filled it. */
static bool fits_in_memory(size_t size) {
    struct sysinfo machine;
    return size < (size_t)1 << 28 || sysinfo(&machine) != 0 ||
           size / machine.mem_unit < machine.totalram / 2;
}

bool array_allocate(Array *array, ElementType type, const Shape *shape, Error *error) {
    *array = (Array){type, *shape};
    int64_t count = shape_count(&array->shape);
    if (count < 0 || type == TYPE_UNKNOWN)
        return error_set(error, "a tensor of %s%s is too large, or not fully known",
                         element_name(type), shape_label(NULL, &array->shape).text);
    size_t size = element_size(type, (size_t)count);
    array->data = fits_in_memory(size) ? malloc(MAX(size, 1)) : NULL;
    if (!array->data)
        return error_set(error, "a tensor of %s%s takes %.1f GB, which is too large for memory",
                         element_name(type), shape_label(NULL, &array->shape).text,
                         (double)size / 1e9);
    /* An odd number of four-bit elements leaves half of the last byte unwritten. */
    if (size && element_info(type)->bits < 8)
        ((char *)array->data)[size - 1] = 0;
    memory_prefer_huge_pages(array->data, size);
    array->owned = true;
    return true;
}

void array_free(Array *array) {
    if (array->owned)
        free(array->data);
    array->data = NULL;
    array->owned = false;
}

Array array_view(const Array *array) {
    return (Array){array->type, array->shape, array->data};
}

bool array_convert(const Array *array, ElementType type, Array *out, Error *error) {
    if (array->type == type) {
        *out = array_view(array);
        return true;
    }
    if (!array_allocate(out, type, &array->shape, error))
        return false;
    elements_convert(array->type, array->data, type, out->data, array_count(array));
    return true;
}

size_t array_count(const Array *array) {
    int64_t count = shape_count(&array->shape);
    return (size_t)MAX(count, 0);
}

size_t array_size(const Array *array) {
    return element_size(array->type, array_count(array));
}

double array_real(const Array *array, size_t index) {
    return element_real(array->type, array->data, index);
}

int64_t array_integer(const Array *array, size_t index) {
    return element_integer(array->type, array->data, index);
}
