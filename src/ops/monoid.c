#include "src/ops/monoid.h"

#include <math.h>

// NOLINTBEGIN(bugprone-macro-parentheses): Type is a type
#define COMBINE(name, Type, formula)                                                               \
    static void name(void *restrict totals, const void *restrict values, int64_t count) {          \
        for (int64_t i = 0; i < count; i++) {                                                      \
            Type total = ((Type *)totals)[i], x = ((const Type *)values)[i];                       \
            ((Type *)totals)[i] = (formula);                                                       \
        }                                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

COMBINE(sum_reals, double, total + x)
COMBINE(sum_naturals, uint64_t, total + x)
COMBINE(difference_reals, double, total - x)
COMBINE(difference_naturals, uint64_t, total - x)
COMBINE(product_reals, double, (total) * (x))
COMBINE(product_naturals, uint64_t, (total) * (x))
COMBINE(max_reals, double, ((total > x) | (isnan(total) != 0)) ? total : x)
COMBINE(max_integers, int64_t, MAX(total, x))
COMBINE(max_naturals, uint64_t, MAX(total, x))
COMBINE(min_reals, double, ((total < x) | (isnan(total) != 0)) ? total : x)
COMBINE(min_integers, int64_t, MIN(total, x))
COMBINE(min_naturals, uint64_t, MIN(total, x))

const Monoid monoid_sum = {sum_reals, sum_naturals, sum_naturals, 0};
const Monoid monoid_difference = {difference_reals, difference_naturals, difference_naturals, 0};
const Monoid monoid_product = {product_reals, product_naturals, product_naturals, 1};
const Monoid monoid_maximum = {max_reals, max_integers, max_naturals, -INFINITY};
const Monoid monoid_minimum = {min_reals, min_integers, min_naturals, INFINITY};

Combine *monoid_combine(const Monoid *monoid, ElementType lane) {
    return lane == TYPE_F64   ? monoid->reals
           : lane == TYPE_I64 ? monoid->integers
                              : monoid->naturals;
}

static int64_t neutral_integer(double neutral, ElementType type) {
    const ElementInfo *info = element_info(type);
    if (!isinf(neutral))
        return (int64_t)neutral;
    if (type == TYPE_BOOLEAN)
        return neutral > 0;
    uint64_t highest = UINT64_MAX >> (64 - info->bits + info->is_signed);
    return (int64_t)(neutral > 0 ? highest : info->is_signed ? ~highest : 0);
}

void monoid_start(const Monoid *monoid, ElementType type, Array *totals, int64_t first,
                  int64_t count) {
    bool is_real = totals->type == TYPE_F64;
    int64_t integer = is_real ? 0 : neutral_integer(monoid->neutral, type);
    for (int64_t i = first; i < first + count; i++)
        if (is_real)
            ((double *)totals->data)[i] = monoid->neutral;
        else
            ((int64_t *)totals->data)[i] = integer;
}

void total_divide(Array *totals, int64_t index, int64_t terms) {
    if (totals->type == TYPE_F64)
        ((double *)totals->data)[index] /= (double)terms;
    else if (totals->type == TYPE_I64)
        ((int64_t *)totals->data)[index] /= MAX(terms, 1);
    else
        ((uint64_t *)totals->data)[index] /= MAX(terms, 1);
}
