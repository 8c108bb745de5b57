#include "src/inspect/compare.h"

#include <math.h>

#include "src/ops/lane.h"

static bool have_same_form(const Array *a, const Array *b) {
    return a->type == b->type && shape_same(&a->shape, &b->shape);
}

/* Loads the next block before `end`, and returns its length. */
static size_t load_block(const Array *array, size_t first, size_t end, double *block) {
    size_t count = MIN(end - first, BLOCK_ELEMENTS);
    elements_load_reals(array->type, array->data, first, count, block);
    return count;
}

static double largest_magnitude(const Array *array, size_t first, size_t end) {
    double block[BLOCK_ELEMENTS], largest = 0;
    for (size_t count; first < end; first += count) {
        count = load_block(array, first, end, block);
        for (size_t i = 0; i < count; i++)
            if (fabs(block[i]) > largest && isfinite(block[i]))
                largest = fabs(block[i]);
    }
    return largest;
}

static inline double gap_between(double a, double b) {
    double gap = fabs(a - b);
    if (!isnan(gap))
        return gap;
    return a == b || (isnan(a) && isnan(b)) ? 0 : INFINITY;
}

typedef struct Comparison {
    const Array *expected, *found;
    const Tolerance *tolerance;
    Deviation deviation;
    double excess;
} Comparison;

static void note_excess(Comparison *comparison, size_t index, double gap, double allowed) {
    const Array *noise = comparison->tolerance->noise;
    double limit = allowed + (noise && noise->data ? ((const double *)noise->data)[index] : 0);
    if (gap <= limit || gap - limit <= comparison->excess)
        return;
    comparison->excess = gap - limit;
    comparison->deviation.differs = true;
    comparison->deviation.index = index;
    comparison->deviation.expected = array_real(comparison->expected, index);
    comparison->deviation.found = array_real(comparison->found, index);
}

static void note_largest(Comparison *comparison, double gap, double scale) {
    Deviation *deviation = &comparison->deviation;
    deviation->absolute = MAX(deviation->absolute, gap);
    deviation->relative = MAX(deviation->relative, gap / scale);
}

/* Magnitudes order as their bits do, with NaN last, and a maximum of integers vectorises. */
typedef union FloatBits {
    float real;
    int32_t bits;
} FloatBits;

/* The usual case, quickly: finite floats, all within the tolerance. */
static bool accept_floats(Comparison *comparison, size_t first, size_t end) {
    const float *expected = comparison->expected->data, *found = comparison->found->data;
    int32_t magnitude = 0, gap = 0;
    for (size_t i = first; i < end; i++) {
        int32_t own = (FloatBits){fabsf(expected[i])}.bits,
                apart = (FloatBits){fabsf(expected[i] - found[i])}.bits;
        magnitude = MAX(magnitude, own);
        gap = MAX(gap, apart);
    }
    double scale = MAX((FloatBits){.bits = magnitude}.real, comparison->tolerance->least_scale);
    double largest = (FloatBits){.bits = gap}.real;
    if (!isfinite(largest) || largest > comparison->tolerance->relative * scale)
        return false;
    note_largest(comparison, largest, scale);
    return true;
}

static void compare_range(Comparison *comparison, size_t first, size_t end) {
    const Array *expected = comparison->expected, *found = comparison->found;
    const Tolerance *tolerance = comparison->tolerance;
    bool is_real = element_is_real(expected->type);
    double scale = fmax(largest_magnitude(expected, first, end), tolerance->least_scale);
    double allowed = is_real ? tolerance->relative * scale : 0, largest = 0;
    double wanted[BLOCK_ELEMENTS], got[BLOCK_ELEMENTS];
    for (size_t count; first < end; first += count) {
        count = load_block(expected, first, end, wanted);
        load_block(found, first, end, got);
        for (size_t i = 0; i < count; i++) {
            double gap = gap_between(wanted[i], got[i]);
            /* Large integers may differ although their reals are equal. */
            if (!is_real && array_integer(expected, first + i) != array_integer(found, first + i))
                gap = fmax(gap, 1);
            if (tolerance->skips_undefined && !isfinite(wanted[i]))
                continue;
            largest = MAX(largest, gap);
            if (gap > allowed)
                note_excess(comparison, first + i, gap, allowed);
        }
    }
    note_largest(comparison, largest, scale);
}

Deviation compare_arrays(const Array *expected, const Array *found, const Tolerance *tolerance) {
    if (!have_same_form(expected, found))
        return (Deviation){.differs = true, .mismatch = true};
    Comparison comparison = {expected, found, tolerance};
    size_t count = array_count(expected);
    if (count == 0 || memcmp(expected->data, found->data, array_size(expected)) == 0)
        return comparison.deviation;
    int rank = expected->shape.rank;
    size_t length = tolerance->by_row && rank > 0 ? (size_t)expected->shape.dims[rank - 1] : count;
    for (size_t first = 0; first < count; first += length)
        if (expected->type != TYPE_F32 || !accept_floats(&comparison, first, first + length))
            compare_range(&comparison, first, first + length);
    return comparison.deviation;
}

void deviation_merge(Deviation *total, const Deviation *part) {
    double absolute = fmax(total->absolute, part->absolute);
    double relative = fmax(total->relative, part->relative);
    if (part->differs && !total->differs)
        *total = *part;
    total->absolute = absolute;
    total->relative = relative;
}

Label array_label(const Array *array) {
    Text text = {0};
    text_append(&text, element_name(array->type));
    shape_print(&text, NULL, &array->shape);
    return label_from_text(&text);
}

void deviation_print(Text *text, const Deviation *deviation, const Array *expected,
                     const Array *found) {
    if (deviation->mismatch) {
        text_format(text, "%s instead of %s", array_label(found).text, array_label(expected).text);
        return;
    }
    if (isfinite(deviation->absolute))
        text_format(text, "off by up to %.1e (%.1e relative)", deviation->absolute,
                    deviation->relative);
    else
        text_append(text, "not finite in the same places");
    if (deviation->differs)
        text_format(text, "; element %zu is %.7g instead of %.7g", deviation->index,
                    deviation->found, deviation->expected);
}

bool noise_include(Array *noise, const Array *plain, const Array *disturbed, double factor,
                   Error *error) {
    if (!have_same_form(plain, disturbed))
        return true;
    if (!noise->data) {
        if (!array_allocate(noise, TYPE_F64, &plain->shape, error))
            return false;
        memset(noise->data, 0, array_size(noise));
    }
    double a[BLOCK_ELEMENTS], b[BLOCK_ELEMENTS], *levels = noise->data;
    for (size_t first = 0, end = array_count(plain), count; first < end; first += count) {
        count = load_block(plain, first, end, a);
        load_block(disturbed, first, end, b);
        for (size_t i = 0; i < count; i++)
            levels[first + i] = fmax(levels[first + i], factor * gap_between(a[i], b[i]));
    }
    return true;
}

Statistics statistics_of(const Array *array) {
    Statistics statistics = {true, array_count(array)};
    double block[BLOCK_ELEMENTS], sum = 0, lowest = INFINITY, highest = -INFINITY;
    for (size_t first = 0, count; first < statistics.count; first += count) {
        count = load_block(array, first, statistics.count, block);
        for (size_t i = 0; i < count; i++) {
            if (!isfinite(block[i])) {
                ++*(isnan(block[i]) ? &statistics.nan_count : &statistics.infinite_count);
                continue;
            }
            lowest = MIN(lowest, block[i]);
            highest = MAX(highest, block[i]);
            sum += block[i];
        }
    }
    size_t finite = statistics.count - statistics.nan_count - statistics.infinite_count;
    statistics.lowest = finite ? lowest : NAN;
    statistics.highest = finite ? highest : NAN;
    statistics.mean = finite ? sum / (double)finite : NAN;
    return statistics;
}

bool array_has_infinity(const Array *array) {
    if (array->type != TYPE_F32)
        return element_is_real(array->type) && statistics_of(array).infinite_count;
    const float *values = array->data;
    int found = 0;
    for (size_t i = 0, count = array_count(array); i < count; i++)
        found |= fabsf(values[i]) == INFINITY;
    return found;
}

void statistics_print(Text *text, const Statistics *statistics) {
    if (isnan(statistics->mean))
        text_append(text, statistics->count ? "nothing finite" : "empty");
    else if (statistics->lowest == statistics->highest)
        text_format(text, "%s%.6g", statistics->count > 1 ? "all " : "", statistics->lowest);
    else
        text_format(text, "%.4g to %.4g, mean %.4g", statistics->lowest, statistics->highest,
                    statistics->mean);
    if (statistics->nan_count)
        text_format(text, ", %zu NaN", statistics->nan_count);
    if (statistics->infinite_count)
        text_format(text, ", %zu infinite", statistics->infinite_count);
}
