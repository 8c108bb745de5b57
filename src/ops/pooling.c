/* Pools: the largest element, or the mean, of each window of an image. */
#include <float.h>

#include "src/ops/floats.h"
#include "src/ops/operands.h"
#include "src/ops/walk.h"
#include "src/ops/window.h"

typedef enum PoolKind {
    POOL_MAX,
    POOL_AVERAGE,
    POOL_ADAPTIVE
} PoolKind;

static bool slide_pool(Window *window, const Node *node, Symbols *symbols, const Shape *data,
                       Error *error) {
    int rank = data->rank - 2;
    Dim kernel[WINDOW_AXES];
    if (!window_read_attribute(node, "kernel", rank, 0, 1, kernel, error) ||
        !window_slide(window, node, symbols, rank, data->dims + 2, kernel, error))
        return false;
    for (int i = 0; i < WINDOW_AXES; i++)
        if (window->axes[i].pad_begin < 0 || window->axes[i].pad_end < 0)
            return error_set(error, "a pool's pads cannot be negative");
    return true;
}

static bool infer_pool(Inference *inference) {
    size_t axes = node_integers(inference->node, "kernel").count;
    if (axes < 1 || axes > WINDOW_AXES)
        return error_set(inference->error, "kernel has %zu entries, not 1 to 3", axes);
    Shape data = shape_of_rank((int)axes + 2);
    Window window;
    if (!operand_merge_types(inference, 0, 1) ||
        !operand_match_shape(inference, 0, data.rank, data.dims) ||
        !slide_pool(&window, inference->node, inference->symbols, &data, inference->error))
        return false;
    inference->outputs[0]->shape = window_output_shape(&window, data.dims[0], data.dims[1]);
    return true;
}

static bool infer_max_pool(Inference *inference) {
    if (!infer_pool(inference))
        return false;
    Tensor *indices = inference->outputs[1];
    indices->shape = inference->outputs[0]->shape;
    return infer_index_type(inference, "index_element_type", &indices->type) &&
           operand_check_attribute(inference, "axis", -indices->shape.rank,
                                   indices->shape.rank - 1);
}

static bool infer_adaptive_pool(Inference *inference) {
    Shape *shape = &inference->outputs[0]->shape;
    if (!operand_merge_types(inference, 0, 1) || !infer_check_rank(inference, 0, 3, 5))
        return false;
    *shape = inference->inputs[0]->shape;
    return shape->rank == RANK_UNKNOWN ||
           operand_read_sizes(inference, 1, shape->rank - 2, shape->dims + 2);
}

/* What one output position reads along one axis. */
typedef struct Reach {
    int64_t first, count;
    int64_t share; /* of the divisor of a mean */
} Reach;

typedef struct Pool {
    const Evaluation *evaluation;
    PoolKind kind;
    Window window;
    int64_t image, outputs;
    int64_t index_range; /* indices count from 0 again after this many elements */
    Reach *reaches[WINDOW_AXES];
} Pool;

static Reach find_reach(const Pool *pool, const WindowAxis *axis, int64_t output) {
    if (pool->kind == POOL_ADAPTIVE) {
        int64_t first = (__int128)output * axis->image / axis->output;
        int64_t end = ((__int128)(output + 1) * axis->image + axis->output - 1) / axis->output;
        return (Reach){first, end - first, end - first};
    }
    int64_t origin = window_origin(axis, output, 0);
    WindowSpan inside = window_span(origin, axis->dilation, axis->kernel, axis->image);
    WindowSpan counted = node_flag(pool->evaluation->node, "exclude-pad")
                             ? inside
                             : window_span(origin + axis->pad_begin, axis->dilation, axis->kernel,
                                           axis->pad_begin + axis->image + axis->pad_end);
    return (Reach){origin + inside.first * axis->dilation, inside.end - inside.first,
                   counted.end - counted.first};
}

/* Where row `y` of layer `z` of a window begins in the image. */
static int64_t find_row(const Pool *pool, const Reach *reach, int64_t z, int64_t y) {
    const WindowAxis *axes = pool->window.axes;
    int64_t layer = reach[0].first + z * axes[0].dilation;
    return (layer * axes[1].image + reach[1].first + y * axes[1].dilation) * axes[2].image +
           reach[2].first;
}

static float find_mean(const Pool *pool, const float *image, const Reach *reach) {
    double sum = 0, divisor = (double)reach[0].share * reach[1].share * reach[2].share;
    int64_t step = pool->window.axes[2].dilation;
    for (int64_t z = 0; z < reach[0].count; z++)
        for (int64_t y = 0; y < reach[1].count; y++)
            for (int64_t x = 0, row = find_row(pool, reach, z, y); x < reach[2].count; x++)
                sum += image[row + x * step];
    return divisor > 0 ? sum / divisor : 0;
}

static float find_largest(const Pool *pool, const float *image, const Reach *reach,
                          int64_t *place) {
    int64_t step = pool->window.axes[2].dilation;
    bool any = reach[0].count && reach[1].count && reach[2].count;
    int64_t best = any ? find_row(pool, reach, 0, 0) : 0;
    float largest = any ? image[best] : -FLT_MAX;
    for (int64_t z = 0; z < reach[0].count; z++)
        for (int64_t y = 0; y < reach[1].count; y++)
            for (int64_t x = 0, at = find_row(pool, reach, z, y); x < reach[2].count;
                 x++, at += step) {
                /* Arithmetic, since a branch here cannot be predicted. */
                best += (at - best) * (image[at] > largest);
                largest = MAX(image[at], largest);
            }
    *place = best;
    return largest;
}

static void store_index(const Pool *pool, size_t output, int64_t index) {
    const Array *indices = &pool->evaluation->outputs[1];
    if (index >= pool->index_range)
        index %= pool->index_range;
    if (indices->type == TYPE_I32)
        ((int32_t *)indices->data)[output] = (int32_t)index;
    else
        ((int64_t *)indices->data)[output] = index;
}

static void pool_plane(const Pool *pool, int64_t plane) {
    const WindowAxis *axes = pool->window.axes;
    const float *image = (const float *)pool->evaluation->inputs[0].data + plane * pool->image;
    float *out = pool->evaluation->outputs[0].data;
    size_t output = plane * pool->outputs;
    for (int64_t row = 0; row < axes[0].output * axes[1].output; row++) {
        Reach reach[] = {
            pool->reaches[0][row / axes[1].output], pool->reaches[1][row % axes[1].output], {0}};
        for (int64_t x = 0, place; x < axes[2].output; x++, output++) {
            reach[2] = pool->reaches[2][x];
            if (pool->kind != POOL_MAX) {
                out[output] = find_mean(pool, image, reach);
                continue;
            }
            out[output] = find_largest(pool, image, reach, &place);
            store_index(pool, output, plane * pool->image + place);
        }
    }
}

static void pool_planes(void *context, int64_t first, int64_t end) {
    for (int64_t plane = first; plane < end; plane++)
        pool_plane(context, plane);
}

static bool find_pool_window(Pool *pool) {
    const Evaluation *evaluation = pool->evaluation;
    const Shape *data = &evaluation->inputs[0].shape, *output = &evaluation->outputs[0].shape;
    if (pool->kind != POOL_ADAPTIVE)
        return slide_pool(&pool->window, evaluation->node, NULL, data, evaluation->error);
    for (int i = 0, axis = data->rank - WINDOW_AXES; i < WINDOW_AXES; i++, axis++)
        pool->window.axes[i] = (WindowAxis){.image = axis < 2 ? 1 : data->dims[axis],
                                            .output = axis < 2 ? 1 : output->dims[axis],
                                            .dilation = 1};
    return true;
}

static bool run_pool(Evaluation *evaluation) {
    const Array *data = &evaluation->inputs[0];
    int rank = data->shape.rank, axis = (int)node_integer(evaluation->node, "axis", 0);
    Pool pool = {
        .evaluation = evaluation,
        .kind = floats_variant(evaluation->node),
        .image = shape_product(NULL, &data->shape, 2, rank),
        .outputs = shape_product(NULL, &evaluation->outputs[0].shape, 2, rank),
        .index_range = shape_product(NULL, &data->shape, index_from_start(axis, rank), rank),
    };
    if (!find_pool_window(&pool))
        return false;
    for (int i = 0; i < WINDOW_AXES; i++) {
        const WindowAxis *along = &pool.window.axes[i];
        pool.reaches[i] = memory_allocate(along->output, sizeof(Reach));
        for (int64_t output = 0; output < along->output; output++)
            pool.reaches[i][output] = find_reach(&pool, along, output);
    }
    parallel_ranges(array_count(data) / pool.image, 4 * pool.image, pool_planes, &pool);
    for (int i = 0; i < WINDOW_AXES; i++)
        free(pool.reaches[i]);
    return true;
}

#define POOL_ATTRIBUTES(...)                                                                       \
    ATTRIBUTES({"kernel", VALUE_INTEGERS}, WINDOW_ATTRIBUTES,                                      \
               {"rounding_type", VALUE_STRING, "floor", "floor|ceil|ceil_torch"}, __VA_ARGS__)

const Op pooling_ops[] = {
    {"MaxPool", "opset14", "The largest element of each window, and where it is", "data",
     "output indices:i64",
     POOL_ATTRIBUTES({"index_element_type", VALUE_TYPE, "i64"}, {"axis", VALUE_INTEGER, "0"}),
     .infer = infer_max_pool, FLOAT_KERNEL(run_pool, POOL_MAX)},
    {"AvgPool", "opset16", "The mean of each window", "data",
     .attributes = POOL_ATTRIBUTES({"exclude-pad", VALUE_BOOLEAN, "true"}), .infer = infer_pool,
     FLOAT_KERNEL(run_pool, POOL_AVERAGE)},
    {"AdaptiveAvgPool", "opset8", "The mean of each cell of a grid of a given size",
     "data output_shape:i64", .infer = infer_adaptive_pool, FLOAT_KERNEL(run_pool, POOL_ADAPTIVE)},
    {0},
};
