#include "src/ops/blas.h"

#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>

#include "src/base/parallel.h"

#define LIBRARY "libopenblas.so.0"

enum {
    PARALLEL_OPERATIONS = 4000000, /* about what starting the threads costs */
    BLOCK_LENGTH = 384,
    BLOCK_ALIGNMENT = 16
};

/* Written once, under `loaded`. */
static pthread_once_t loaded = PTHREAD_ONCE_INIT;
static __typeof__(cblas_sgemm) *multiply;
static Error load_error;

static void load_library(void) {
    /* The kernels divide the work themselves, so that results do not depend on the number of
     * cores. Only this keeps the library from starting threads, which spin while they wait. */
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    multiply = library ? dlsym(library, "cblas_sgemm") : NULL;
    if (!multiply)
        error_write(&load_error, "matrix products need OpenBLAS (Debian's libopenblas0): %s",
                    dlerror());
}

static bool check_counts(const Array *arrays, int count, Error *error) {
    for (int i = 0; i < count; i++)
        if (array_count(&arrays[i]) > INT_MAX)
            return error_set(error, "a tensor of shape %s is too large for a matrix product",
                             shape_label(NULL, &arrays[i].shape).text);
    return true;
}

bool blas_prepare(const Evaluation *evaluation) {
    pthread_once(&loaded, load_library);
    if (!multiply)
        return error_set(evaluation->error, "%s", load_error.message);
    return check_counts(evaluation->inputs, evaluation->input_count, evaluation->error) &&
           check_counts(evaluation->outputs, evaluation->output_count, evaluation->error);
}

void blas_multiply(const Product *product) {
    const Matrix *left = &product->left, *right = &product->right;
    multiply(CblasRowMajor, left->transposed ? CblasTrans : CblasNoTrans,
             right->transposed ? CblasTrans : CblasNoTrans, product->rows, product->columns,
             product->depth, 1, left->data, left->stride, right->data, right->stride, 0,
             product->out, product->out_stride);
}

/* The longer side of the result is cut into an even number of blocks. */
typedef struct Blocks {
    const Product *whole;
    bool of_rows;
    int64_t length;
} Blocks;

static void multiply_block(void *context, size_t index) {
    const Blocks *blocks = context;
    Product part = *blocks->whole;
    int64_t first = index * blocks->length;
    if (blocks->of_rows) {
        part.rows = MIN(blocks->length, part.rows - first);
        part.left.data += first * (part.left.transposed ? 1 : part.left.stride);
        part.out += first * part.out_stride;
    } else {
        part.columns = MIN(blocks->length, part.columns - first);
        part.right.data += first * (part.right.transposed ? part.right.stride : 1);
        part.out += first;
    }
    blas_multiply(&part);
}

void blas_multiply_parallel(const Product *product) {
    double operations = 2.0 * product->rows * product->columns * product->depth;
    if (operations < PARALLEL_OPERATIONS) {
        blas_multiply(product);
        return;
    }
    int64_t side = MAX(product->rows, product->columns);
    int64_t count = 2 * ((side - 1) / (2 * BLOCK_LENGTH) + 1);
    int64_t length = ((side - 1) / (count * BLOCK_ALIGNMENT) + 1) * BLOCK_ALIGNMENT;
    Blocks blocks = {product, product->rows > product->columns, length};
    parallel_for((side - 1) / length + 1, multiply_block, &blocks);
}

void blas_spread(size_t count, double operations, void (*job)(void *context, size_t index),
                 void *context) {
    if (operations >= PARALLEL_OPERATIONS && count > 1) {
        parallel_for(count, job, context);
        return;
    }
    for (size_t index = 0; index < count; index++)
        job(context, index);
}
