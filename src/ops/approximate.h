/* Functions of a float, good to a few units in the last place. Unlike libm's they have no calls or
 * branches, so a loop over them vectorises. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline float float_power_of_two(int32_t exponent) {
    uint32_t bits = (uint32_t)(exponent + 127) << 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* e^x = 2^n e^r with |r| <= ln(2)/2, and Taylor's series for e^r. */
static inline float float_exp(float x) {
    const float rounder = 0x1.8p23F, ln2_high = 0.693359375F, ln2_low = -2.12194440e-4F;
    float bounded = x > -87.3F ? x : -87.3F;
    bounded = bounded < 89.0F ? bounded : 89.0F;
    float n = (bounded * (float)M_LOG2E + rounder) - rounder;
    float r = (bounded - n * ln2_high) - n * ln2_low;
    float tail = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
    float series = 1 + (r + r * r * (0.5F + r * (1.0F / 6 + r * tail)));
    int32_t half = (int32_t)n / 2;
    float result = series * float_power_of_two(half) * float_power_of_two((int32_t)n - half);
    /* Subnormal results count as zero, as in the runtimes: they are a hundred times as slow. */
    float below = x < 0 ? 0 : x;
    return x > -87.3F ? result : below;
}

static inline float float_sigmoid(float x) {
    return 1 / (1 + float_exp(-x));
}

/* Near zero the closed forms of these two cancel, so Taylor's series stands in. */
static inline float float_tanh(float x) {
    float s = x * x;
    float tail = -17.0F / 315 + s * (62.0F / 2835 + s * (-1382.0F / 155925));
    float near = x + x * s * (-1.0F / 3 + s * (2.0F / 15 + s * tail));
    float far = copysignf(1 - 2 / (float_exp(2 * fabsf(x)) + 1), x);
    return s < 0.12F ? near : far;
}

/* Far from zero: Abramowitz and Stegun, formula 7.1.26. */
static inline float float_erf(float x) {
    float s = x * x, t = 1 / (1 + 0.3275911F * fabsf(x));
    float tail = 1.0F / 216 + s * (-1.0F / 1320 + s * (1.0F / 9360));
    float near =
        (float)M_2_SQRTPI * x * (1 + s * (-1.0F / 3 + s * (0.1F + s * (-1.0F / 42 + s * tail))));
    float sum = 1.421413741F + t * (-1.453152027F + t * 1.061405429F);
    sum = t * (0.254829592F + t * (-0.284496736F + t * sum));
    float far = copysignf(1 - sum * float_exp(s > 30 ? -30 : -s), x);
    return s < 0.5F ? near : far;
}
