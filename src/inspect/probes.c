#include "src/inspect/probes.h"

#include <math.h>

#include "src/ops/lane.h"

/* An eps shows in sums of squares within about 10^4 of it, so the scales lie 10^3 apart. */
const Probe probes[] = {
    {"ordinary values", -4, 4},
    {"zeros", 0, 0},
    {"negative values", -8, -0.5},
    {"small values", -1e-3, 1e-3},
    {"tiny values", -1e-6, 1e-6},
    {"large values", -1e3, 1e3},
    {"rows of unlike scale", -1, 1, .scales_rows = true},
    {0},
};

void probe_fill(const Probe *probe, Array *array, Random *random) {
    static const double row_scales[] = {1e-5, 30, 1e-2, 1e-8, 1, 1e-4, 1e4, 1e-7, 0.1, 1e-10, 1e-3};
    size_t total = array_count(array);
    int rank = array->shape.rank;
    size_t length = probe->scales_rows && rank > 0 ? (size_t)array->shape.dims[rank - 1] : total;
    double block[BLOCK_ELEMENTS];
    for (size_t first = 0, count; first < total; first += count) {
        count = MIN(length - first % length, BLOCK_ELEMENTS);
        double scale = probe->scales_rows ? row_scales[first / length % COUNT_OF(row_scales)] : 1;
        for (size_t i = 0; i < count; i++)
            block[i] = scale * random_between(random, probe->low, probe->high);
        elements_store_reals(array->type, array->data, first, count, block);
    }
}

static bool is_half_precision(ElementType type) {
    return type == TYPE_F16 || type == TYPE_BF16;
}

/* f64 gets no less than f32: several kernels compute it in f32, and a rule accepts constants that
 * are right to six digits. */
double type_tolerance(ElementType type) {
    return is_half_precision(type) ? 4 * element_info(type)->epsilon : 3e-5;
}

double type_least_scale(ElementType type) {
    return type == TYPE_F16 ? 0x1p-14 : 1e-30;
}

void array_disturb(Array *array, int disturbance, Random *random) {
    if (!element_is_real(array->type))
        return;
    double size = type_tolerance(array->type) / 4, least = type_least_scale(array->type);
    double block[BLOCK_ELEMENTS];
    for (size_t first = 0, total = array_count(array), count; first < total; first += count) {
        count = MIN(total - first, BLOCK_ELEMENTS);
        elements_load_reals(array->type, array->data, first, count, block);
        for (size_t i = 0; i < count; i++) {
            double amount = disturbance < 2 ? 1 - 2 * disturbance : random_between(random, -1, 1);
            if (isfinite(block[i]))
                block[i] += amount * size * copysign(fmax(fabs(block[i]), least), block[i]);
        }
        elements_store_reals(array->type, array->data, first, count, block);
    }
}
