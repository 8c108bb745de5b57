/* How far two arrays are apart, and what one array holds. */
#pragma once

#include "src/graph/array.h"

/* Integers and booleans must be equal, but for their noise. */
typedef struct Tolerance {
    double relative;      /* of the largest finite expected magnitude */
    double least_scale;   /* what that magnitude counts as, at least; above 0 */
    bool by_row;          /* the magnitude is that of the element's row, not of the whole array */
    bool skips_undefined; /* ignore elements that are expected to be infinite or NaN */
    const Array *noise;   /* f64: a further allowance for each element; may be NULL */
} Tolerance;

typedef struct Deviation {
    bool differs;  /* by more than the tolerance */
    bool mismatch; /* in type or shape; then the figures below say nothing */
    /* The largest errors. Infinite where a number stands against NaN or infinity. */
    double absolute, relative;
    /* If it differs: the element that exceeds its tolerance by most. */
    size_t index;
    double expected, found;
} Deviation;

Deviation compare_arrays(const Array *expected, const Array *found, const Tolerance *tolerance);
/* Keeps the larger errors of the two, and the element of the first that differs. */
void deviation_merge(Deviation *total, const Deviation *part);
/* "off by up to 2.1e-02 (1.5e-02 relative); element 7 is 0.52 instead of 0.5". */
void deviation_print(Text *text, const Deviation *deviation, const Array *expected,
                     const Array *found);

/* Raises each element of `noise` to `factor` times the gap between the other two, if they are of
 * one shape. A zeroed `noise` is allocated. */
bool noise_include(Array *noise, const Array *plain, const Array *disturbed, double factor,
                   Error *error);

typedef struct Statistics {
    bool is_known;
    size_t count, nan_count, infinite_count;
    double lowest, highest, mean; /* of the finite elements; NaN if there are none */
} Statistics;

Statistics statistics_of(const Array *array);
bool array_has_infinity(const Array *array);
/* "-1.5 to 2.25, mean 0.125, 3 NaN". */
void statistics_print(Text *text, const Statistics *statistics);
/* "f32[2,3]". */
Label array_label(const Array *array);
