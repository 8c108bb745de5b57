#include "src/inspect/weight_diff.h"

#include <math.h>

#include "src/formats/tiles.h"

enum {
    BLOCK_ELEMENTS = 1024,
    SAMPLED_BLOCKS = 3
};

static bool have_one_source(const Constant *a, const Constant *b) {
    return a->file && b->file && a->bytes && b->bytes && a->stored == b->stored &&
           a->file->status.st_dev == b->file->status.st_dev &&
           a->file->status.st_ino == b->file->status.st_ino &&
           (const uint8_t *)a->bytes - a->file->bytes == (const uint8_t *)b->bytes - b->file->bytes;
}

/* The element stands for `repeats` of them. */
static void compare_element(const Constant *a, const Constant *b, size_t index, size_t repeats,
                            WeightDiff *diff) {
    double before = constant_real(a, index), after = constant_real(b, index);
    if (element_is_real(a->type) ? before == after || (isnan(before) && isnan(after))
                                 : constant_integer(a, index) == constant_integer(b, index))
        return;
    diff->differing += repeats;
    diff->largest = fmax(diff->largest, isnan(before - after) ? INFINITY : fabs(before - after));
}

static void compare_bytes(const Constant *a, const Constant *b, bool sampled, WeightDiff *diff) {
    size_t stored = MAX(a->stored, b->stored), step = BLOCK_ELEMENTS;
    if (sampled)
        step *= stored / BLOCK_ELEMENTS / SAMPLED_BLOCKS + 1;
    for (size_t first = 0; first < stored; first += step) {
        size_t count = MIN(stored - first, BLOCK_ELEMENTS), skipped = element_size(a->type, first);
        if (first + count <= MIN(a->stored, b->stored) &&
            memcmp((const char *)a->bytes + skipped, (const char *)b->bytes + skipped,
                   element_size(a->type, count)) == 0)
            continue;
        for (size_t i = first; i < first + count; i++)
            compare_element(a, b, i, 1, diff);
    }
    if (stored < a->count)
        compare_element(a, b, stored, a->count - stored, diff);
}

/* Turns a recipe into a view of `array`. */
static bool compute(Constant *constant, Array *array, Error *error) {
    if (!constant->recipe)
        return true;
    if (!constant_load(constant, array, error))
        return false;
    *constant =
        (Constant){array->type, array->shape, constant->count, constant->count, array->data};
    return true;
}

bool weight_diff(const Constant *before, const Constant *after, bool sampled, WeightDiff *diff,
                 Error *error) {
    *diff = (WeightDiff){0};
    if (have_one_source(before, after))
        return true;
    Constant a = *before, b = *after;
    Array arrays[2] = {0};
    bool computed = compute(&a, &arrays[0], error) && compute(&b, &arrays[1], error);
    if (computed && a.bytes && b.bytes)
        compare_bytes(&a, &b, sampled, diff);
    array_free(&arrays[0]);
    array_free(&arrays[1]);
    if (!sampled) {
        tiles_release(before);
        tiles_release(after);
    }
    return computed;
}
