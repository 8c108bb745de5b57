/* ScaledDotProductAttention. The scores are made for a block of queries at a time, so a long
 * sequence never needs the whole square of them. */
#include <math.h>

#include "src/ops/blas.h"
#include "src/ops/floats.h"
#include "src/ops/matrix.h"
#include "src/ops/operands.h"

enum {
    QUERY,
    KEY,
    VALUES,
    MASK,
    SCALE
};

enum {
    BLOCK_SCORES = 1 << 16
};

static bool check_sides(Inference *inference, Dim a, Dim b, const char *what) {
    return !dim_conflict(a, b) ||
           error_set(inference->error, "query %s, key %s and value %s differ in %s",
                     shape_label(inference->symbols, &inference->inputs[QUERY]->shape).text,
                     shape_label(inference->symbols, &inference->inputs[KEY]->shape).text,
                     shape_label(inference->symbols, &inference->inputs[VALUES]->shape).text, what);
}

/* A causal node ignores its mask. */
static bool uses_mask(const Node *node, int input_count) {
    return input_count > MASK && !node_flag(node, "causal");
}

static bool infer_mask(Inference *inference, Shape *batch) {
    const Tensor *mask = inference->inputs[MASK];
    if (mask->type != TYPE_BOOLEAN && !operand_merge_types(inference, MASK, MASK + 1))
        return false;
    for (int axis = -2; axis < 0; axis++) {
        Dim side = operand_dim(inference, MASK, axis);
        if (side != 1 && dim_conflict(side, operand_dim(inference, axis == -2 ? QUERY : KEY, -2)))
            return error_set(inference->error, "the mask %s does not fit the scores",
                             shape_label(inference->symbols, &mask->shape).text);
    }
    return matrix_merge_batch(inference, MASK, batch);
}

bool attention_infer(Inference *inference) {
    Shape batch = SHAPE_SCALAR;
    if (!operand_merge_types(inference, QUERY, MASK) ||
        !operand_merge_types(inference, SCALE, SCALE + 1) || !infer_check_single(inference, SCALE))
        return false;
    for (int port = QUERY; port < MASK; port++)
        if (!infer_check_rank(inference, port, 3, MAX_RANK) ||
            !matrix_merge_batch(inference, port, &batch))
            return false;
    if (!check_sides(inference, operand_dim(inference, QUERY, -1), operand_dim(inference, KEY, -1),
                     "the length of a key") ||
        !check_sides(inference, operand_dim(inference, KEY, -2), operand_dim(inference, VALUES, -2),
                     "the number of keys") ||
        (uses_mask(inference->node, inference->input_count) && !infer_mask(inference, &batch)))
        return false;
    if (batch.rank != RANK_UNKNOWN) {
        batch.dims[batch.rank++] = operand_dim(inference, QUERY, -2);
        batch.dims[batch.rank++] = operand_dim(inference, VALUES, -1);
    }
    inference->outputs[0]->shape = batch;
    return true;
}

typedef struct Attention {
    const Array *inputs, *mask;
    float *out;
    Shape batch;
    int64_t queries, keys, key_length, value_length;
    int64_t block_length, blocks;
    float scale;
    bool causal;
} Attention;

static int64_t side_of(const Array *array, int from_end) {
    return array->shape.rank < from_end ? 1 : array->shape.dims[array->shape.rank - from_end];
}

/* Where a row of one matrix of the batch begins. A single row serves for all. */
static size_t find_row(const Attention *attention, const Array *array, size_t matrix, int64_t row) {
    int64_t rows = side_of(array, 2);
    matrix = matrix_find_in_batch(&array->shape, &attention->batch, matrix);
    return (matrix * rows + (rows == 1 ? 0 : row)) * side_of(array, 1);
}

static Matrix find_rows(const Attention *attention, int port, size_t matrix, int64_t row) {
    const Array *array = &attention->inputs[port];
    return (Matrix){(const float *)array->data + find_row(attention, array, matrix, row),
                    side_of(array, 1), port == KEY};
}

static void apply_mask(const Attention *attention, size_t matrix, int64_t query, float *scores) {
    const Array *mask = attention->mask;
    size_t first = find_row(attention, mask, matrix, query), step = side_of(mask, 1) != 1;
    if (mask->type != TYPE_BOOLEAN) {
        floats_add_scaled(scores, (const float *)mask->data + first, step, 1, attention->keys);
        return;
    }
    for (int64_t key = 0; key < attention->keys; key++)
        scores[key] += ((const uint8_t *)mask->data)[first + key * step] ? 0 : -INFINITY;
}

static void weigh_keys(const Attention *attention, size_t matrix, int64_t query, float *scores) {
    int64_t seen = attention->causal ? MIN(query + 1, attention->keys) : attention->keys;
    for (int64_t key = 0; key < seen; key++)
        scores[key] *= attention->scale;
    if (attention->mask)
        apply_mask(attention, matrix, query, scores);
    floats_softmax(scores, seen);
    memset(scores + seen, 0, (attention->keys - seen) * sizeof(float));
}

static void attend_block(void *context, size_t index) {
    const Attention *a = context;
    size_t matrix = index / a->blocks;
    int64_t first = index % a->blocks * a->block_length;
    int64_t count = MIN(a->block_length, a->queries - first);
    float *scores = memory_allocate(count * a->keys, sizeof(float));
    blas_multiply(&(Product){count, a->keys, a->key_length, find_rows(a, QUERY, matrix, first),
                             find_rows(a, KEY, matrix, 0), scores, a->keys});
    for (int64_t i = 0; i < count; i++)
        weigh_keys(a, matrix, first + i, scores + i * a->keys);
    float *out = a->out + (matrix * a->queries + first) * a->value_length;
    blas_multiply(&(Product){count,
                             a->value_length,
                             a->keys,
                             {scores, a->keys},
                             find_rows(a, VALUES, matrix, 0),
                             out,
                             a->value_length});
    free(scores);
}

bool attention_run(Evaluation *evaluation) {
    const Array *inputs = evaluation->inputs;
    Attention a = {
        .inputs = inputs,
        .mask = uses_mask(evaluation->node, evaluation->input_count) ? &inputs[MASK] : NULL,
        .out = evaluation->outputs[0].data,
        .batch = matrix_batch(&evaluation->outputs[0].shape),
        .queries = side_of(&inputs[QUERY], 2),
        .keys = side_of(&inputs[KEY], 2),
        .key_length = side_of(&inputs[KEY], 1),
        .value_length = side_of(&inputs[VALUES], 1),
        .causal = node_flag(evaluation->node, "causal"),
    };
    if (!blas_prepare(evaluation))
        return false;
    a.scale = evaluation->input_count > SCALE ? array_real(&inputs[SCALE], 0)
                                              : 1 / sqrt((double)a.key_length);
    a.block_length = BLOCK_SCORES / a.keys + 1;
    a.blocks = (a.queries - 1) / a.block_length + 1;
    size_t matrices = shape_count(&a.batch);
    blas_spread(matrices * a.blocks,
                2.0 * matrices * a.queries * a.keys * (a.key_length + a.value_length), attend_block,
                &a);
    return true;
}
