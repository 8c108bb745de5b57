/* Interpolate and GridSample. Every mode of Interpolate is a filter along one axis, applied to each
 * axis in turn. Coordinates are computed in f32, as the runtime does, so that ties fall alike. */
#include <inttypes.h>
#include <math.h>

#include "src/ops/floats.h"
#include "src/ops/operands.h"
#include "src/ops/walk.h"

/* These enumerations follow the order of their attributes' choices. */
#define FILTERS "nearest|linear|linear_onnx|cubic|bilinear_pillow|bicubic_pillow"
typedef enum Filter {
    FILTER_NEAREST,
    FILTER_LINEAR,
    FILTER_LINEAR_ONNX,
    FILTER_CUBIC,
    FILTER_BILINEAR_PILLOW,
    FILTER_BICUBIC_PILLOW
} Filter;

#define MAPPINGS "half_pixel|pytorch_half_pixel|asymmetric|tf_half_pixel_for_nn|align_corners"
typedef enum Mapping {
    MAPPING_HALF_PIXEL,
    MAPPING_PYTORCH,
    MAPPING_ASYMMETRIC,
    MAPPING_TENSORFLOW,
    MAPPING_CORNERS
} Mapping;

#define ROUNDINGS "round_prefer_floor|round_prefer_ceil|floor|ceil|simple"
typedef enum Rounding {
    ROUNDING_HALF_DOWN,
    ROUNDING_HALF_UP,
    ROUNDING_FLOOR,
    ROUNDING_CEIL,
    ROUNDING_SIMPLE
} Rounding;

#define GRID_FILTERS "nearest|bilinear|bicubic"
#define GRID_BORDERS "zeros|border|reflection"
typedef enum Border {
    BORDER_ZEROS,
    BORDER_REPEAT,
    BORDER_REFLECT
} Border;

enum {
    MAX_PAD = 1 << 24
};

static bool uses_scales(const Node *node) {
    return string_equal(node_string(node, "shape_calculation_mode", ""), "scales");
}

/* A list of pads may be shorter than the rank. */
static int64_t find_pad(const Node *node, const char *name, int axis) {
    Integers pads = node_integers(node, name);
    return (size_t)axis < pads.count ? pads.items[axis] : 0;
}

static bool pad_shape(Inference *inference, Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t begin = find_pad(inference->node, "pads_begin", axis);
        int64_t end = find_pad(inference->node, "pads_end", axis);
        if (MIN(begin, end) < 0 || MAX(begin, end) > MAX_PAD)
            return error_set(inference->error, "pads must be 0 to %d", MAX_PAD);
        shape->dims[axis] = dim_add(inference->symbols, shape->dims[axis], begin + end);
    }
    return true;
}

static Dim scale_dim(Symbols *symbols, Dim dim, float scale) {
    if (scale == 1)
        return dim;
    if (dim_is_number(dim)) {
        /* The runtime adds this, so that 3 * (1/3) is 1. */
        float scaled = (float)dim * (scale + 1e-6F);
        return scaled <= MAX_ELEMENTS ? (Dim)scaled : DIM_UNKNOWN;
    }
    return scale == floorf(scale) ? dim_multiply(symbols, dim, (Dim)scale) : DIM_UNKNOWN;
}

static bool read_scaled_sizes(Inference *inference, const Shape *padded, const int *axes, int count,
                              Dim *sizes) {
    const Constant *scales = inference->inputs[1]->constant;
    if (!infer_check_domain(inference, 1, DOMAIN_REALS) ||
        !operand_match_shape(inference, 1, 1, (Dim[]){count}))
        return false;
    for (int i = 0; i < count; i++) {
        sizes[i] = DIM_UNKNOWN;
        if (!constant_is_small(scales))
            continue;
        float scale = constant_real(scales, i);
        if (!(scale > 0 && scale <= MAX_ELEMENTS))
            return infer_refuse(inference, 1, "%g is no scale", scale);
        sizes[i] = scale_dim(inference->symbols, padded->dims[axes[i]], scale);
    }
    return true;
}

static bool infer_interpolate(Inference *inference) {
    Shape shape = inference->inputs[0]->shape;
    int axes[MAX_RANK], count = shape.rank;
    for (int axis = 0; axis < shape.rank; axis++)
        axes[axis] = axis;
    if (!infer_check_domain(inference, 0, DOMAIN_NUMBERS) || !pad_shape(inference, &shape) ||
        (inference->input_count > 2 && !operand_read_axes(inference, 2, shape.rank, axes, &count)))
        return false;
    if (count < 0)
        return infer_unknown_dims(inference, shape.rank);
    Dim sizes[MAX_RANK];
    if (uses_scales(inference->node) ? !read_scaled_sizes(inference, &shape, axes, count, sizes)
                                     : !operand_read_sizes(inference, 1, count, sizes))
        return false;
    for (int i = 0; i < count; i++)
        shape.dims[axes[i]] = sizes[i];
    return infer_output(inference, inference->inputs[0]->type, &shape);
}

static float weigh_linear(float distance) {
    return MAX(1 - fabsf(distance), 0);
}

/* Keys's cubic convolution, with the slope `a` at distance 1. */
static float weigh_cubic(float distance, float a) {
    float x = fabsf(distance);
    if (x < 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

typedef struct Tap {
    int64_t index;
    float weight;
} Tap;

/* The resizing of one axis. */
typedef struct Resize {
    Filter filter;
    Mapping mapping;
    Rounding rounding;
    bool antialias;
    float scale, cube;
    int64_t pad, padded, size;

    LIST(Tap) taps; /* of all outputs, in the padded axis */
    size_t *ends;   /* of each output's taps */
    Sections sections;
    const float *in;
    float *out;
} Resize;

static float map_coordinate(const Resize *resize, float x) {
    if (resize->scale == 1 || resize->size == resize->padded)
        return x;
    switch (resize->mapping) {
    case MAPPING_ASYMMETRIC:
        return x / resize->scale;
    case MAPPING_TENSORFLOW:
        return (x + 0.5F) / resize->scale;
    case MAPPING_CORNERS:
        return resize->size == 1 ? 0 : x * (resize->padded - 1) / (resize->size - 1);
    default:
        if (resize->mapping == MAPPING_PYTORCH && resize->size == 1)
            return 0;
        return (x + 0.5F) / resize->scale - 0.5F;
    }
}

static float round_coordinate(const Resize *resize, float x) {
    switch (resize->rounding) {
    case ROUNDING_HALF_DOWN:
        return x - floorf(x) == 0.5F ? floorf(x) : roundf(x);
    case ROUNDING_HALF_UP:
        return roundf(x);
    case ROUNDING_FLOOR:
        return floorf(x);
    case ROUNDING_CEIL:
        return ceilf(x);
    default:
        return resize->scale < 1 ? ceilf(x) : truncf(x);
    }
}

/* Past the ends, the outermost element repeats. */
static void add_tap(Resize *resize, double place, float weight) {
    if (weight != 0)
        LIST_PUSH(&resize->taps, (Tap){(int64_t)fmin(fmax(place, 0), resize->padded - 1), weight});
}

/* A filter that is `width` times as wide as usual, cut off at the ends, with weights that add to 1.
 */
static void add_stretched_taps(Resize *resize, double centre, double width) {
    bool cubic = resize->filter == FILTER_BICUBIC_PILLOW;
    double reach = cubic ? 2 * width : width, sum = 0;
    size_t first = resize->taps.count;
    int64_t last = fmin(centre + reach, resize->padded - 1);
    for (int64_t i = fmin(fmax(centre - reach, 0), resize->padded); i <= last; i++) {
        float distance = (i - centre) / width;
        add_tap(resize, i, cubic ? weigh_cubic(distance, resize->cube) : weigh_linear(distance));
    }
    for (size_t i = first; i < resize->taps.count; i++)
        sum += resize->taps.items[i].weight;
    for (size_t i = first; i < resize->taps.count; i++)
        resize->taps.items[i].weight /= sum;
}

static void add_taps(Resize *resize, int64_t output) {
    float x = map_coordinate(resize, output);
    double left = floorf(x), ratio = (double)resize->padded / resize->size;
    if (resize->filter == FILTER_NEAREST)
        add_tap(resize, round_coordinate(resize, x), 1);
    else if (resize->filter == FILTER_LINEAR)
        add_stretched_taps(resize, x, resize->antialias ? 1 / resize->scale : 1);
    else if (resize->filter == FILTER_LINEAR_ONNX)
        for (int i = 0; i <= 1; i++)
            add_tap(resize, left + i, weigh_linear(left + i - x));
    else if (resize->filter == FILTER_CUBIC)
        for (int i = -1; i <= 2; i++)
            add_tap(resize, left + i, weigh_cubic(left + i - x, resize->cube));
    else
        add_stretched_taps(resize, (output + 0.5) * ratio - 0.5, MAX(ratio, 1));
}

static void filter_sections(void *context, int64_t first, int64_t end) {
    const Resize *resize = context;
    int64_t inner = resize->sections.inner, length = resize->sections.middle;
    memset(resize->out + first * resize->size * inner, 0,
           (end - first) * resize->size * inner * sizeof(float));
    for (int64_t outer = first; outer < end; outer++) {
        const float *in = resize->in + outer * length * inner;
        float *out = resize->out + outer * resize->size * inner;
        size_t next = 0;
        for (int64_t output = 0; output < resize->size; output++, out += inner)
            for (; next < resize->ends[output]; next++) {
                Tap tap = resize->taps.items[next];
                int64_t index = tap.index - resize->pad;
                for (int64_t i = 0; index >= 0 && index < length && i < inner; i++)
                    out[i] += tap.weight * in[index * inner + i];
            }
    }
}

static bool resize_axis(Resize *resize, int axis, Array *array, Error *error) {
    Shape shape = array->shape;
    Array resized;
    shape.dims[axis] = resize->size;
    if (!array_allocate(&resized, TYPE_F32, &shape, error))
        return false;
    resize->ends = memory_allocate(resize->size, sizeof(size_t));
    for (int64_t output = 0; output < resize->size; output++) {
        add_taps(resize, output);
        resize->ends[output] = resize->taps.count;
    }
    resize->sections = shape_sections(&array->shape, axis, axis + 1);
    resize->in = array->data;
    resize->out = resized.data;
    parallel_ranges(resize->sections.outer, resize->taps.count * resize->sections.inner,
                    filter_sections, resize);
    LIST_FREE(&resize->taps);
    free(resize->ends);
    array_free(array);
    *array = resized;
    return true;
}

static Resize describe_resize(const Evaluation *evaluation, int axis) {
    const Node *node = evaluation->node;
    const Array *inputs = evaluation->inputs;
    Resize resize = {operand_choice(node, "mode"),
                     operand_choice(node, "coordinate_transformation_mode"),
                     operand_choice(node, "nearest_mode"),
                     .cube = node_real(node, "cube_coeff", 0),
                     .pad = find_pad(node, "pads_begin", axis),
                     .size = evaluation->outputs[0].shape.dims[axis]};
    resize.padded = resize.pad + inputs[0].shape.dims[axis] + find_pad(node, "pads_end", axis);
    resize.scale = (float)resize.size / resize.padded;
    for (size_t i = 0; uses_scales(node) && i < array_count(&inputs[1]); i++) {
        int64_t listed = evaluation->input_count > 2 ? array_integer(&inputs[2], i) : (int64_t)i;
        if (index_from_start(listed, inputs[0].shape.rank) == axis)
            resize.scale = array_real(&inputs[1], i);
    }
    return resize;
}

/* Where one axis shrinks, the specification antialiases all. */
static bool antialiases(const Evaluation *evaluation) {
    bool shrinks = false;
    for (int axis = 0; axis < evaluation->inputs[0].shape.rank; axis++)
        shrinks |= describe_resize(evaluation, axis).scale < 1;
    return shrinks && node_flag(evaluation->node, "antialias");
}

static bool run_interpolate(Evaluation *evaluation) {
    Array array = array_view(&evaluation->inputs[0]);
    bool resized = true;
    /* The last axis is the slowest to filter, so it goes first, while an enlarged image is small.
     */
    for (int axis = array.shape.rank - 1; resized && axis >= 0; axis--) {
        Resize resize = describe_resize(evaluation, axis);
        resize.antialias = antialiases(evaluation);
        if (resize.size != array.shape.dims[axis] || resize.size != resize.padded)
            resized = resize_axis(&resize, axis, &array, evaluation->error);
    }
    if (resized)
        memcpy(evaluation->outputs[0].data, array.data, array_size(&array));
    array_free(&array);
    return resized;
}

static bool infer_grid_sample(Inference *inference) {
    Dim grid[] = {operand_dim(inference, 0, 0), DIM_UNKNOWN, DIM_UNKNOWN, 2};
    return infer_check_domain(inference, 0, DOMAIN_NUMBERS) &&
           infer_check_domain(inference, 1, DOMAIN_REALS) && infer_check_rank(inference, 0, 4, 4) &&
           operand_match_shape(inference, 1, 4, grid) &&
           infer_output(inference, inference->inputs[0]->type,
                        &SHAPE(grid[0], operand_dim(inference, 0, 1), grid[1], grid[2]));
}

typedef struct Sampler {
    int taps; /* on each axis: 1, 2 or 4 */
    Border border;
    bool align_corners;
} Sampler;

/* The index that stands for one that may lie outside the image, or -1 for a zero. */
static int64_t resolve_border(const Sampler *sampler, int64_t index, int64_t length) {
    if (sampler->border == BORDER_ZEROS)
        return index >= 0 && index < length ? index : -1;
    if (sampler->border == BORDER_REPEAT || length == 1)
        return MAX(0, MIN(index, length - 1));
    int64_t period = 2 * (length - sampler->align_corners);
    index = (index % period + period) % period;
    return index < length ? index : period - index - !sampler->align_corners;
}

static void find_grid_taps(const Sampler *sampler, float place, int64_t length, Tap *taps) {
    float x =
        sampler->align_corners ? (place + 1) / 2 * (length - 1) : ((place + 1) * length - 1) / 2;
    x = fminf(fmaxf(x, -MAX_ELEMENTS), MAX_ELEMENTS);
    int64_t first = sampler->taps == 1 ? lrintf(x) : (int64_t)floorf(x) + 1 - sampler->taps / 2;
    for (int i = 0; i < sampler->taps; i++) {
        float distance = (double)(first + i) - x;
        taps[i].index = resolve_border(sampler, first + i, length);
        taps[i].weight = sampler->taps == 1   ? 1
                         : sampler->taps == 2 ? weigh_linear(distance)
                                              : weigh_cubic(distance, -0.75F);
    }
}

static float sample_taps(const float *image, int64_t width, const Tap *down, const Tap *across,
                         int count) {
    float sum = 0;
    for (const Tap *y = down; y < down + count; y++)
        for (const Tap *x = across; x < across + count; x++)
            if (y->index >= 0 && x->index >= 0)
                sum += y->weight * x->weight * image[y->index * width + x->index];
    return sum;
}

static bool run_grid_sample(Evaluation *evaluation) {
    const Node *node = evaluation->node;
    const Array *data = &evaluation->inputs[0], *output = &evaluation->outputs[0];
    const float *grid = evaluation->inputs[1].data;
    Sampler sampler = {1 << operand_choice(node, "mode"), operand_choice(node, "padding_mode"),
                       node_flag(node, "align_corners")};
    int64_t channels = data->shape.dims[1], height = data->shape.dims[2],
            width = data->shape.dims[3];
    int64_t points = output->shape.dims[2] * output->shape.dims[3];
    for (int64_t point = 0; point < data->shape.dims[0] * points; point++) {
        Tap down[4], across[4];
        find_grid_taps(&sampler, grid[2 * point], width, across);
        find_grid_taps(&sampler, grid[2 * point + 1], height, down);
        for (int64_t channel = 0; channel < channels; channel++) {
            int64_t plane = point / points * channels + channel;
            ((float *)output->data)[plane * points + point % points] =
                sample_taps((const float *)data->data + plane * height * width, width, down, across,
                            sampler.taps);
        }
    }
    return true;
}

const Op resampling_ops[] = {
    {"Interpolate", "opset11", "Resizes some axes, to given sizes or by given scales",
     "image scales_or_sizes:i64 axes:i64?",
     .attributes =
         ATTRIBUTES({"mode", VALUE_STRING, NULL, FILTERS},
                    {"shape_calculation_mode", VALUE_STRING, "sizes", "sizes|scales"},
                    {"coordinate_transformation_mode", VALUE_STRING, "half_pixel", MAPPINGS},
                    {"nearest_mode", VALUE_STRING, "round_prefer_floor", ROUNDINGS},
                    {"antialias", VALUE_BOOLEAN, "false"}, {"pads_begin", VALUE_INTEGERS, "0"},
                    {"pads_end", VALUE_INTEGERS, "0"}, {"cube_coeff", VALUE_REAL, "-0.75"}),
     .infer = infer_interpolate, FLOAT_KERNEL(run_interpolate)},
    {"GridSample", "opset9", "Samples an image at points whose coordinates run from -1 to 1",
     "data grid",
     .attributes = ATTRIBUTES({"align_corners", VALUE_BOOLEAN, "false"},
                              {"mode", VALUE_STRING, "bilinear", GRID_FILTERS},
                              {"padding_mode", VALUE_STRING, "zeros", GRID_BORDERS}),
     .infer = infer_grid_sample, FLOAT_KERNEL(run_grid_sample)},
    {0},
};
