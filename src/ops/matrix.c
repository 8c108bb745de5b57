/* Products and inverses of stacks of matrices. */
#include "src/ops/matrix.h"

#include <inttypes.h>
#include <math.h>

#include "src/ops/blas.h"
#include "src/ops/floats.h"
#include "src/ops/operands.h"

Shape matrix_batch(const Shape *shape) {
    Shape batch = *shape;
    if (batch.rank != RANK_UNKNOWN)
        batch.rank = MAX(batch.rank - 2, 0);
    return batch;
}

size_t matrix_find_in_batch(const Shape *operand, const Shape *batch, size_t index) {
    size_t found = 0, stride = 1;
    for (int own = operand->rank - 3, axis = batch->rank - 1; own >= 0; own--, axis--) {
        if (operand->dims[own] != 1)
            found += index % batch->dims[axis] * stride;
        index /= batch->dims[axis];
        stride *= operand->dims[own];
    }
    return found;
}

bool matrix_merge_batch(Inference *inference, int port, Shape *batch) {
    Shape own = matrix_batch(&inference->inputs[port]->shape), before = *batch;
    return shape_broadcast(&before, &own, batch) ||
           error_set(inference->error, "the batches %s and %s do not broadcast",
                     shape_label(inference->symbols, &before).text,
                     shape_label(inference->symbols, &own).text);
}

/* An operand of a product has an axis that is summed over and, unless it is a vector, one that
 * is kept. */
typedef struct Factor {
    Dim kept, summed;
    bool transposed;
} Factor;

static Factor describe_factor(const Node *node, int port, const Shape *shape) {
    if (shape->rank == 1)
        return (Factor){1, shape->dims[0], false};
    bool transposed = node_flag(node, port == 0 ? "transpose_a" : "transpose_b");
    const Dim *sides = shape->dims + shape->rank - 2;
    int summed = (port == 0) != transposed;
    return (Factor){sides[1 - summed], sides[summed], transposed};
}

static bool infer_product(Inference *inference) {
    const Shape *a = &inference->inputs[0]->shape, *b = &inference->inputs[1]->shape;
    if (!operand_merge_types(inference, 0, 2) || !infer_check_rank(inference, 0, 1, MAX_RANK) ||
        !infer_check_rank(inference, 1, 1, MAX_RANK))
        return false;
    if (a->rank == RANK_UNKNOWN || b->rank == RANK_UNKNOWN)
        return true;
    Factor left = describe_factor(inference->node, 0, a);
    Factor right = describe_factor(inference->node, 1, b);
    if (dim_conflict(left.summed, right.summed))
        return error_set(inference->error,
                         "cannot multiply %s by %s: the inner sizes are %" PRId64 " and %" PRId64,
                         shape_label(inference->symbols, a).text,
                         shape_label(inference->symbols, b).text, left.summed, right.summed);
    Shape *shape = &inference->outputs[0]->shape;
    *shape = matrix_batch(a);
    if (!matrix_merge_batch(inference, 1, shape))
        return false;
    if (a->rank > 1)
        shape->dims[shape->rank++] = left.kept;
    if (b->rank > 1)
        shape->dims[shape->rank++] = right.kept;
    return true;
}

typedef struct Products {
    const Array *a, *b, *out;
    Shape batch;
    Product each; /* without its data */
} Products;

static Products describe_products(const Evaluation *evaluation) {
    const Array *a = &evaluation->inputs[0], *b = &evaluation->inputs[1];
    Factor left = describe_factor(evaluation->node, 0, &a->shape);
    Factor right = describe_factor(evaluation->node, 1, &b->shape);
    Products products = {a, b, &evaluation->outputs[0], evaluation->outputs[0].shape};
    products.batch.rank -= (a->shape.rank > 1) + (b->shape.rank > 1);
    products.each = (Product){
        .rows = left.kept,
        .columns = right.kept,
        .depth = left.summed,
        .left = {NULL, left.transposed ? left.kept : left.summed, left.transposed},
        .right = {NULL, right.transposed ? right.summed : right.kept, right.transposed},
        .out_stride = right.kept,
    };
    return products;
}

static size_t find_left(const Products *products, size_t index) {
    return matrix_find_in_batch(&products->a->shape, &products->batch, index) *
           products->each.rows * products->each.depth;
}

static size_t find_right(const Products *products, size_t index) {
    return matrix_find_in_batch(&products->b->shape, &products->batch, index) *
           products->each.depth * products->each.columns;
}

static Product select_product(const Products *products, size_t index) {
    Product product = products->each;
    product.left.data = (const float *)products->a->data + find_left(products, index);
    product.right.data = (const float *)products->b->data + find_right(products, index);
    product.out = (float *)products->out->data + index * product.rows * product.columns;
    return product;
}

static void multiply_one(void *context, size_t index) {
    Product product = select_product(context, index);
    blas_multiply(&product);
}

static bool multiply_reals(Evaluation *evaluation) {
    if (!blas_prepare(evaluation))
        return false;
    Products products = describe_products(evaluation);
    Product first = select_product(&products, 0);
    size_t count = shape_count(&products.batch);
    bool shares_right = array_count(products.b) == (size_t)(first.depth * first.columns);
    if (count == 1 || (shares_right && !first.left.transposed)) {
        first.rows *= count;
        blas_multiply_parallel(&first);
    } else {
        blas_spread(count, 2.0 * array_count(products.out) * first.depth, multiply_one, &products);
    }
    return true;
}

static int64_t find_element(const Matrix *matrix, int64_t row, int64_t column) {
    return matrix->transposed ? column * matrix->stride + row : row * matrix->stride + column;
}

/* Unsigned arithmetic wraps as the element type does, whatever its width and sign. */
static void multiply_wide(const Products *products, const uint64_t *a, const uint64_t *b) {
    const Product *each = &products->each;
    int64_t *row = memory_allocate(each->columns, sizeof *row);
    int64_t step = find_element(&each->right, 0, 1);
    for (size_t i = 0; i < array_count(products->out) / each->columns; i++) {
        const uint64_t *left = a + find_left(products, i / each->rows);
        const uint64_t *right = b + find_right(products, i / each->rows);
        memset(row, 0, each->columns * sizeof *row);
        for (int64_t k = 0; k < each->depth; k++) {
            uint64_t factor = left[find_element(&each->left, i % each->rows, k)];
            const uint64_t *from = right + find_element(&each->right, k, 0);
            for (int64_t j = 0; j < each->columns; j++)
                row[j] = (int64_t)((uint64_t)row[j] + factor * from[j * step]);
        }
        elements_store_integers(products->out->type, products->out->data, i * each->columns,
                                each->columns, row);
    }
    free(row);
}

static bool multiply_integers(Evaluation *evaluation) {
    Products products = describe_products(evaluation);
    Array a = {0}, b = {0};
    bool converted = array_convert(products.a, TYPE_I64, &a, evaluation->error) &&
                     array_convert(products.b, TYPE_I64, &b, evaluation->error);
    if (converted && array_count(products.out) > 0)
        multiply_wide(&products, a.data, b.data);
    array_free(&a);
    array_free(&b);
    return converted;
}

static bool evaluate_product(Evaluation *evaluation) {
    if (element_is_integer(evaluation->inputs[0].type))
        return multiply_integers(evaluation);
    return floats_run(evaluation, &(FloatKernel){multiply_reals});
}

static bool infer_inverse(Inference *inference) {
    Shape *shape = &inference->outputs[0]->shape;
    if (!operand_merge_types(inference, 0, 1) || !infer_check_rank(inference, 0, 2, MAX_RANK))
        return false;
    *shape = inference->inputs[0]->shape;
    return !dim_conflict(operand_dim(inference, 0, -1), operand_dim(inference, 0, -2)) ||
           error_set(inference->error, "the matrices of %s are not square",
                     shape_label(inference->symbols, shape).text);
}

/* One step of Gauss-Jordan elimination, with partial pivoting, on rows [matrix | identity]. */
static void eliminate_column(double *rows, int64_t side, int64_t column) {
    int64_t width = 2 * side;
    double *pivot = rows + column * width, *largest = pivot;
    for (int64_t i = column + 1; i < side; i++)
        if (fabs(rows[i * width + column]) > fabs(largest[column]))
            largest = rows + i * width;
    double divisor = largest[column];
    for (int64_t j = 0; j < width; j++) {
        double value = largest[j];
        largest[j] = pivot[j];
        pivot[j] = value / divisor;
    }
    for (double *row = rows; row < rows + side * width; row += width) {
        double factor = row[column];
        for (int64_t j = 0; row != pivot && j < width; j++)
            row[j] -= factor * pivot[j];
    }
}

static bool run_inverse(Evaluation *evaluation) {
    const Array *data = &evaluation->inputs[0];
    int64_t side = data->shape.dims[data->shape.rank - 1], area = side * side;
    bool adjoint = node_flag(evaluation->node, "adjoint");
    double *rows = memory_allocate(2 * area, sizeof *rows);
    for (size_t first = 0; first < array_count(data); first += area) {
        const float *in = (const float *)data->data + first;
        float *out = (float *)evaluation->outputs[0].data + first;
        for (int64_t i = 0; i < side; i++)
            for (int64_t j = 0; j < side; j++) {
                rows[2 * i * side + j] = adjoint ? in[j * side + i] : in[i * side + j];
                rows[(2 * i + 1) * side + j] = i == j;
            }
        for (int64_t column = 0; column < side; column++)
            eliminate_column(rows, side, column);
        for (int64_t i = 0; i < area; i++)
            out[i] = rows[(2 * (i / side) + 1) * side + i % side];
    }
    free(rows);
    return true;
}

const Op matrix_ops[] = {
    {"MatMul", "opset1", "Matrix product, with broadcasting of the leading axes", "a b",
     .attributes = ATTRIBUTES({"transpose_a", VALUE_BOOLEAN, "false"},
                              {"transpose_b", VALUE_BOOLEAN, "false"}),
     .infer = infer_product, .evaluate = evaluate_product},
    {"Einsum", "opset7", "Sums of products, in Einstein's notation", "operands*",
     .attributes = ATTRIBUTES({"equation", VALUE_STRING}), .infer = einsum_infer,
     FLOAT_KERNEL(einsum_run)},
    {"ScaledDotProductAttention", "opset13", "SoftMax(query * key^T * scale + mask) * value",
     "query key value mask? scale?", .attributes = ATTRIBUTES({"causal", VALUE_BOOLEAN, "false"}),
     .infer = attention_infer, FLOAT_KERNEL(attention_run)},
    {"Inverse", "opset14", "The inverse of each square matrix, or of its transpose", "data",
     .attributes = ATTRIBUTES({"adjoint", VALUE_BOOLEAN, "false"}), .infer = infer_inverse,
     FLOAT_KERNEL(run_inverse)},
    {0},
};
