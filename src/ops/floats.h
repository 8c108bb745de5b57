/* Lets a kernel that knows only f32 serve every type of numbers. Real operands, and integers on
 * ports without a type of their own, are converted to f32, and the outputs back. Integers that f32
 * cannot hold exactly are refused. */
#pragma once

#include "src/graph/graph.h"

typedef struct FloatKernel {
    bool (*run)(Evaluation *evaluation);
    unsigned variant; /* for a kernel that several rows share */
    /* Otherwise an empty operand gives outputs of zeros, and the kernel is not run. */
    bool takes_empty;
} FloatKernel;

/* For an op's row: FLOAT_KERNEL(function), or FLOAT_KERNEL(function, .variant = ...). */
#define FLOAT_KERNEL(...)                                                                          \
    .evaluate = floats_evaluate, .detail = &(const FloatKernel) {                                  \
        __VA_ARGS__                                                                                \
    }

bool floats_evaluate(Evaluation *evaluation);
bool floats_run(Evaluation *evaluation, const FloatKernel *kernel);

static inline unsigned floats_variant(const Node *node) {
    return ((const FloatKernel *)node->op->detail)->variant;
}

/* Working memory of a size that the model chooses. NULL if there is not so much. */
float *floats_allocate(double count, Error *error);
/* out[i] += factor * in[i * stride] */
void floats_add_scaled(float *restrict out, const float *restrict in, int64_t stride, float factor,
                       int64_t count);
/* In place. */
void floats_softmax(float *row, size_t count);
/* Bilinear. A `padded` image fades to the zeros around it; any other is zero before its first row
 * and column, and repeats its last ones once. */
float floats_sample(const float *image, int64_t height, int64_t width, float y, float x,
                    bool padded);
