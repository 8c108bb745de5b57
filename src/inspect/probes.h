/* Floating-point values that bring out what one set of inputs may hide, and the small disturbances
 * that show how much of a difference rounding alone can cause. */
#pragma once

#include "src/base/random.h"
#include "src/graph/array.h"

typedef struct Probe {
    const char *name; /* "tiny values" */
    double low, high;
    bool scales_rows;
} Probe;

/* Ends with a zeroed row. The first has values of ordinary size. */
extern const Probe probes[];

void probe_fill(const Probe *probe, Array *array, Random *random);

enum {
    DISTURBANCES = 6, /* runs that it takes to measure noise */
    NOISE_FACTOR = 4, /* the allowance, as a multiple of the largest effect seen */
};

/* Changes each real by about the rounding of a few operations in its type. Disturbance 0 moves all
 * away from zero and 1 all towards it, so that both sides of a threshold are met. */
void array_disturb(Array *array, int disturbance, Random *random);
/* The error that rounding in this type excuses, as a fraction of the values' magnitude. */
double type_tolerance(ElementType type);
/* The magnitude below which the type loses digits. */
double type_least_scale(ElementType type);
