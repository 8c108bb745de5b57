/* The ways to fold many values into one, which reductions and scattering share. Totals are kept in
 * a lane: f64, i64 or u64. */
#pragma once

#include "src/graph/array.h"

/* Sets totals[i] from itself and values[i]. */
typedef void Combine(void *restrict totals, const void *restrict values, int64_t count);

typedef struct Monoid {
    Combine *reals, *integers, *naturals;
    double neutral;
} Monoid;

extern const Monoid monoid_sum, monoid_difference, monoid_product, monoid_maximum, monoid_minimum;

Combine *monoid_combine(const Monoid *monoid, ElementType lane);
/* Sets `count` totals to the result of folding no elements of `type`. */
void monoid_start(const Monoid *monoid, ElementType type, Array *totals, int64_t first,
                  int64_t count);
/* Turns a sum into a mean. Integers round towards zero. */
void total_divide(Array *totals, int64_t index, int64_t terms);
