/* Seeded pseudo-random numbers, the same on every machine: SplitMix64. */
#pragma once

#include <stdint.h>

typedef struct Random {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* From `low` up to, but without, `high`. */
static inline double random_between(Random *random, double low, double high) {
    return low + (high - low) * ((double)(int64_t)(random_bits(random) >> 11) * 0x1p-53);
}

static inline int random_below(Random *random, int count) {
    return (int)(random_bits(random) % (uint64_t)count);
}
