/* A convolution is a matrix product of its weights with columns gathered from the image, one tile
 * of output positions at a time. A transposed one scatters the columns of the reverse product. */
#include "src/ops/blas.h"
#include "src/ops/convolution.h"
#include "src/ops/floats.h"

enum {
    ENOUGH_JOBS = 8,
    DEPTHWISE_CHANNELS = 16, /* in one job */
    DEPTHWISE_COST = 8,      /* of one operation, against one in a matrix product */
    TRANSPOSED_ROWS = 256    /* of the columns of one job */
};

typedef struct Convolution Convolution;

/* Fills columns[channel][tap][position] for one group of one image. */
typedef void Gather(const Convolution *convolution, int64_t part, const WindowTile *tile,
                    float *columns);

/* A "part" is one group of one image of the batch. */
struct Convolution {
    const Evaluation *evaluation;
    Window window;
    WindowSizes sizes;
    int64_t parts, groups;
    int64_t reads, makes; /* channels of one group */
    const float *data, *weights;
    float *out;
    Gather *gather; /* NULL where the image is its own columns */
    int64_t tile_length, tiles;
    int64_t block_length, blocks; /* of the channels that a part makes */
};

static int64_t count_pieces(int64_t whole, int64_t piece) {
    return (whole - 1) / piece + 1;
}

static Convolution describe(const Evaluation *evaluation, int weights_port, int64_t groups) {
    const Array *data = &evaluation->inputs[0];
    return (Convolution){
        .evaluation = evaluation,
        .parts = data->shape.dims[0] * groups,
        .groups = groups,
        .reads = data->shape.dims[1] / groups,
        .makes = evaluation->outputs[0].shape.dims[1] / groups,
        .data = data->data,
        .weights = evaluation->inputs[weights_port].data,
        .out = evaluation->outputs[0].data,
    };
}

static int64_t count_groups(const Evaluation *evaluation) {
    bool grouped = floats_variant(evaluation->node) & CONVOLUTION_GROUPED;
    return grouped ? evaluation->inputs[1].shape.dims[0] : 1;
}

static const Dim *find_kernel(const Evaluation *evaluation, int weights_port) {
    const Shape *weights = &evaluation->inputs[weights_port].shape;
    return weights->dims + weights->rank - (evaluation->inputs[0].shape.rank - 2);
}

static bool slide(Convolution *convolution, int weights_port) {
    const Evaluation *evaluation = convolution->evaluation;
    const Shape *data = &evaluation->inputs[0].shape;
    if (!window_slide(&convolution->window, evaluation->node, NULL, data->rank - 2, data->dims + 2,
                      find_kernel(evaluation, weights_port), evaluation->error))
        return false;
    convolution->sizes = window_sizes(&convolution->window);
    return true;
}

static void choose_tiles(Convolution *convolution, int64_t rows) {
    convolution->tile_length = window_tile_length(&convolution->window, rows);
    convolution->tiles = count_pieces(convolution->sizes.outputs, convolution->tile_length);
}

static double count_operations(const Convolution *c) {
    return 2.0 * c->parts * c->makes * c->reads * c->sizes.taps * c->sizes.outputs;
}

static void gather_plain(const Convolution *c, int64_t part, const WindowTile *tile,
                         float *columns) {
    for (int64_t channel = 0; channel < c->reads; channel++)
        window_gather(tile, c->data + (part * c->reads + channel) * c->sizes.image,
                      columns + channel * tile->taps * tile->count, tile->count);
}

static void multiply_tile(void *context, size_t index) {
    const Convolution *c = context;
    int64_t channel = index % c->blocks * c->block_length;
    int64_t first = index / c->blocks % c->tiles * c->tile_length;
    int64_t part = index / c->blocks / c->tiles, depth = c->reads * c->sizes.taps;
    Product product = {
        .rows = MIN(c->block_length, c->makes - channel),
        .columns = MIN(c->tile_length, c->sizes.outputs - first),
        .depth = depth,
        .left = {c->weights + (part % c->groups * c->makes + channel) * depth, depth},
        .out = c->out + (part * c->makes + channel) * c->sizes.outputs + first,
        .out_stride = c->sizes.outputs,
    };
    float *columns = NULL;
    if (c->gather) {
        WindowTile tile = window_tile(&c->window, first, c->tile_length);
        columns = memory_allocate(depth * tile.count, sizeof(float));
        c->gather(c, part, &tile, columns);
        product.right = (Matrix){columns, tile.count};
        window_tile_free(&tile);
    } else {
        product.right = (Matrix){c->data + part * depth * c->sizes.image + first, c->sizes.image};
    }
    blas_multiply(&product);
    free(columns);
}

static bool multiply_tiles(Convolution *c) {
    if (!blas_prepare(c->evaluation))
        return false;
    choose_tiles(c, c->reads * c->sizes.taps);
    /* A small image has few tiles, so the cores share the channels instead. */
    int64_t jobs = c->parts * c->tiles;
    c->block_length = count_pieces(c->makes, jobs < ENOUGH_JOBS && jobs % 2 ? 2 : 1);
    c->blocks = count_pieces(c->makes, c->block_length);
    blas_spread(jobs * c->blocks, count_operations(c), multiply_tile, c);
    return true;
}

static void convolve_depthwise(void *context, size_t index) {
    const Convolution *c = context;
    WindowTile tile = window_tile(&c->window, index % c->tiles * c->tile_length, c->tile_length);
    int64_t first = index / c->tiles * DEPTHWISE_CHANNELS;
    int64_t end = MIN(first + DEPTHWISE_CHANNELS, c->parts * c->makes);
    for (int64_t plane = first; plane < end; plane++) {
        const float *image = c->data + plane / c->makes * c->sizes.image;
        const float *weights = c->weights + plane % (c->groups * c->makes) * c->sizes.taps;
        float *out = c->out + plane * c->sizes.outputs + tile.first;
        memset(out, 0, tile.count * sizeof(float));
        for (size_t i = 0; i < tile.runs.count; i++) {
            const WindowRun *run = &tile.runs.items[i];
            floats_add_scaled(out + run->output, image + run->image, tile.stride, weights[run->tap],
                              run->count);
        }
    }
    window_tile_free(&tile);
}

static bool is_pointwise(const Window *window) {
    for (int i = 0; i < WINDOW_AXES; i++) {
        const WindowAxis *axis = &window->axes[i];
        if (axis->kernel != 1 || axis->stride != 1 || axis->pad_begin != 0 || axis->pad_end != 0)
            return false;
    }
    return true;
}

bool convolution_run(Evaluation *evaluation) {
    Convolution c = describe(evaluation, 1, count_groups(evaluation));
    if (!slide(&c, 1))
        return false;
    if (c.reads == 1 && c.groups > 1) {
        choose_tiles(&c, c.sizes.taps);
        blas_spread(c.tiles * count_pieces(c.parts * c.makes, DEPTHWISE_CHANNELS),
                    DEPTHWISE_COST * count_operations(&c), convolve_depthwise, &c);
        return true;
    }
    c.gather = is_pointwise(&c.window) ? NULL : gather_plain;
    return multiply_tiles(&c);
}

/* A job makes whole channels, since the windows of different tiles overlap. */
static void scatter_channels(void *context, size_t index) {
    const Convolution *c = context;
    int64_t part = index / c->blocks, channel = index % c->blocks * c->block_length;
    int64_t count = MIN(c->block_length, c->makes - channel), taps = c->sizes.taps;
    const float *weights = c->weights + (part % c->groups * c->reads * c->makes + channel) * taps;
    float *out = c->out + (part * c->makes + channel) * c->sizes.image;
    float *columns = memory_allocate(count * taps * c->tile_length, sizeof(float));
    memset(out, 0, count * c->sizes.image * sizeof(float));
    for (int64_t first = 0; first < c->sizes.outputs; first += c->tile_length) {
        WindowTile tile = window_tile(&c->window, first, c->tile_length);
        Matrix data = {c->data + part * c->reads * c->sizes.outputs + first, c->sizes.outputs};
        blas_multiply(&(Product){count * taps,
                                 tile.count,
                                 c->reads,
                                 {weights, c->makes * taps, true},
                                 data,
                                 columns,
                                 tile.count});
        for (int64_t i = 0; i < count; i++)
            window_scatter(&tile, columns + i * taps * tile.count, tile.count,
                           out + i * c->sizes.image);
        window_tile_free(&tile);
    }
    free(columns);
}

bool convolution_run_transposed(Evaluation *evaluation) {
    Convolution c = describe(evaluation, 1, count_groups(evaluation));
    const Shape *data = &evaluation->inputs[0].shape;
    const Dim *image = evaluation->input_count > 2 ? evaluation->outputs[0].shape.dims + 2 : NULL;
    if (!blas_prepare(evaluation) ||
        !window_slide_back(&c.window, evaluation->node, NULL, data->rank - 2, data->dims + 2,
                           find_kernel(evaluation, 1), image, evaluation->error))
        return false;
    c.sizes = window_sizes(&c.window);
    c.block_length = MIN(count_pieces(TRANSPOSED_ROWS, c.sizes.taps), c.makes);
    c.blocks = count_pieces(c.makes, c.block_length);
    choose_tiles(&c, c.block_length * c.sizes.taps);
    blas_spread(c.parts * c.blocks, count_operations(&c), scatter_channels, &c);
    return true;
}

/* `plane` counts the channels of all images. */
static void gather_deformed_tap(const Convolution *c, int64_t plane, int64_t tap,
                                const WindowTile *tile, float *out) {
    const Evaluation *evaluation = c->evaluation;
    const WindowAxis *down = &c->window.axes[1], *across = &c->window.axes[2];
    bool padded = node_flag(evaluation->node, "bilinear_interpolation_pad");
    int64_t sharing = c->reads * c->groups / node_integer(evaluation->node, "deformable_group", 1);
    int64_t row = plane / sharing * tile->taps + tap, positions = c->sizes.outputs;
    const float *offsets = evaluation->inputs[DEFORMABLE_OFFSETS_PORT].data;
    const float *mask = evaluation->input_count > DEFORMABLE_MASK_PORT
                            ? evaluation->inputs[DEFORMABLE_MASK_PORT].data
                            : NULL;
    for (int64_t i = 0; i < tile->count; i++) {
        int64_t at = tile->first + i;
        float y = window_origin(down, at / across->output, tap / across->kernel);
        float x = window_origin(across, at % across->output, tap % across->kernel);
        out[i] = floats_sample(c->data + plane * c->sizes.image, down->image, across->image,
                               y + offsets[2 * row * positions + at],
                               x + offsets[(2 * row + 1) * positions + at], padded) *
                 (mask ? mask[row * positions + at] : 1);
    }
}

static void gather_deformed(const Convolution *c, int64_t part, const WindowTile *tile,
                            float *columns) {
    for (int64_t row = 0; row < c->reads * tile->taps; row++)
        gather_deformed_tap(c, part * c->reads + row / tile->taps, row % tile->taps, tile,
                            columns + row * tile->count);
}

bool convolution_run_deformable(Evaluation *evaluation) {
    Convolution c =
        describe(evaluation, DEFORMABLE_WEIGHTS_PORT, node_integer(evaluation->node, "group", 1));
    c.gather = gather_deformed;
    return slide(&c, DEFORMABLE_WEIGHTS_PORT) && multiply_tiles(&c);
}

bool convolution_run_col2im(Evaluation *evaluation) {
    const Array *inputs = evaluation->inputs, *output = &evaluation->outputs[0];
    const Dim kernel[] = {array_integer(&inputs[2], 0), array_integer(&inputs[2], 1)};
    Window window;
    if (!window_slide(&window, evaluation->node, NULL, 2,
                      output->shape.dims + output->shape.rank - 2, kernel, evaluation->error))
        return false;
    WindowSizes sizes = window_sizes(&window);
    WindowTile tile = window_tile(&window, 0, sizes.outputs);
    memset(output->data, 0, array_size(output));
    for (size_t plane = 0; plane < array_count(output) / sizes.image; plane++)
        window_scatter(&tile, (const float *)inputs[0].data + plane * sizes.taps * sizes.outputs,
                       sizes.outputs, (float *)output->data + plane * sizes.image);
    window_tile_free(&tile);
    return true;
}

bool convolution_run_patches(Evaluation *evaluation) {
    const Array *data = &evaluation->inputs[0];
    Window window;
    if (!window_slide(&window, evaluation->node, NULL, 2, data->shape.dims + 2,
                      node_integers(evaluation->node, "sizes").items, evaluation->error))
        return false;
    WindowSizes sizes = window_sizes(&window);
    WindowTile tile = window_tile(&window, 0, sizes.outputs);
    int64_t channels = data->shape.dims[1];
    for (int64_t plane = 0; plane < data->shape.dims[0] * channels; plane++) {
        int64_t row = plane / channels * sizes.taps * channels + plane % channels;
        window_gather(&tile, (const float *)data->data + plane * sizes.image,
                      (float *)evaluation->outputs[0].data + row * sizes.outputs,
                      channels * sizes.outputs);
    }
    window_tile_free(&tile);
    return true;
}
