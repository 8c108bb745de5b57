/* Matrix products of f32, through OpenBLAS. The library is loaded at the first product, since
 * starting it takes longer than most conversions. */
#pragma once

#include "src/graph/op.h"

/* Row-major, with `stride` elements from one stored row to the next. */
typedef struct Matrix {
    const float *data;
    int64_t stride;
    bool transposed;
} Matrix;

/* out[rows, columns] = left[rows, depth] * right[depth, columns] */
typedef struct Product {
    int64_t rows, columns, depth;
    Matrix left, right;
    float *out;
    int64_t out_stride;
} Product;

/* A kernel calls this before its first product. Fails if the library is absent, or if one of the
 * evaluation's arrays is more than it can index. */
bool blas_prepare(const Evaluation *evaluation);
/* On the calling thread. No size may be zero. */
void blas_multiply(const Product *product);
/* On all cores, if it is large enough to gain by that. */
void blas_multiply_parallel(const Product *product);

/* parallel_for, unless all the jobs together take too few arithmetic `operations` to gain. */
void blas_spread(size_t count, double operations, void (*job)(void *context, size_t index),
                 void *context);
