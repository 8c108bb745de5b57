/* Resizing images. Interpolate computes TensorFlow's bilinear and nearest modes. It has none of the
 * others, and those become a product with a matrix of weights for each axis. The arithmetic on
 * coordinates is in float, as TensorFlow's is, since its rounding decides which pixel is taken. */
#include <math.h>

#include "passes/front/tf/common.h"

enum {
    MAX_SIDE = 1 << 16,
    MAX_WEIGHTS = 1 << 24, /* in the matrix of one axis */
    EXACT_PARTS = 4096,    /* times a side of up to 4096, it is exact in a float */
    CUBIC_STEPS = 1024,    /* TensorFlow looks its cubic weights up in a table of this size */
};

/* The resizing of the height or the width. */
typedef struct Axis {
    int index; /* in NHWC */
    int from, to;
    bool aligns_corners, has_half_pixels;
} Axis;

static bool find_axis(const Lower *lower, int index, Axis *axis) {
    const Shape *shape = &lower_input(lower, 0)->shape;
    int64_t size[2];
    if (shape->rank != 4 || tensor_integers(lower_input(lower, 1), size, 2) != 2)
        return false;
    Dim from = shape->dims[index], to = size[index - 1];
    if (!dim_is_number(from) || MIN(from, to) < 1 || MAX(from, to) > MAX_SIDE)
        return false;
    *axis = (Axis){index, (int)from, (int)to, node_flag(lower->node, "align_corners"),
                   node_flag(lower->node, "half_pixel_centers")};
    return true;
}

static float axis_step(const Axis *axis) {
    int ends = axis->aligns_corners && axis->to > 1;
    return (float)(axis->from - ends) / (float)(axis->to - ends);
}

static Tensor *build_interpolation(Lower *lower, Tensor *images, const char *mode,
                                   const char *half_pixel_mode) {
    bool aligns = node_flag(lower->node, "align_corners");
    bool has_half_pixels = node_flag(lower->node, "half_pixel_centers");
    Tensor *resized =
        BUILD(lower->edit,
              "Interpolate($0, $1, [2, 3], mode=$2, shape_calculation_mode=\"sizes\", "
              "coordinate_transformation_mode=$3, nearest_mode=$4)",
              tf_to_channels_first(lower, images, 4), lower_input(lower, 1), mode,
              aligns            ? "align_corners"
              : has_half_pixels ? half_pixel_mode
                                : "asymmetric",
              aligns ? "round_prefer_ceil" : "floor");
    return tf_from_channels_first(lower, resized, 4);
}

static Tensor *real_images(Lower *lower) {
    return lower_convert(lower->edit, lower_input(lower, 0), TYPE_F32);
}

static void lower_bilinear(Lower *lower) {
    lower_finish(lower,
                 build_interpolation(lower, real_images(lower), "linear_onnx", "half_pixel"));
}

/* OpenVINO divides by multiplying with the reciprocal, which can be off in the last place. So only
 * the small rest is left to that: the quotient's first binary places come off without rounding. */
static Tensor *divide_sizes(Edit *edit, Tensor *a, Tensor *b) {
    if (a->constant && b->constant)
        return BUILD(edit, "Divide($0, $1)", a, b);
    Tensor *head =
        BUILD(edit, "Divide(Floor(Divide(Multiply($0, $2), $1)), $2)", a, b, EXACT_PARTS);
    return BUILD(edit, "Add($2, Divide(Subtract($0, Multiply($2, $1)), $1))", a, b, head);
}

static Tensor *gather_nearest(Lower *lower, Tensor *images, int axis) {
    Edit *edit = lower->edit;
    bool aligns = node_flag(lower->node, "align_corners");
    Tensor *from = tf_dimension(edit, lower_input(lower, 0), axis);
    Tensor *to = BUILD(edit, "Gather($0, $1, 0)", tf_indices(lower, 1), axis - 1);
    Tensor *span = BUILD(edit, aligns ? "f32(Subtract($0, 1))" : "f32($0)", from);
    Tensor *step = divide_sizes(
        edit, span, BUILD(edit, aligns ? "f32(Maximum(Subtract($0, 1), 1))" : "f32($0)", to));
    Tensor *places = BUILD(edit, "Multiply(Add(f32($0), $1), $2)", tf_count_to(edit, to),
                           node_flag(lower->node, "half_pixel_centers") ? 0.5 : 0, step);
    Tensor *sources =
        BUILD(edit, aligns ? "Round($0, mode=\"half_away_from_zero\")" : "Floor($0)", places);
    return BUILD(edit, "Gather($0, Minimum(i64($1), Subtract($2, 1)), $3)", images, sources, from,
                 axis);
}

static bool has_exact_factors(const Lower *lower) {
    const Shape *shape = &lower_input(lower, 0)->shape;
    Dim sizes[2];
    bool are_exact = shape->rank == 4 && tensor_dims(lower_input(lower, 1), sizes, 2) == 2;
    for (int i = 0; i < 2 && are_exact; i++) {
        Dim factor = dim_divide_exactly(lower->edit->model->symbols, sizes[i], shape->dims[i + 1]);
        are_exact = factor > 0 &&
                    (node_flag(lower->node, "half_pixel_centers") || (factor & (factor - 1)) == 0);
    }
    return are_exact;
}

/* Where a place falls on the border of two pixels, Interpolate may round to the other one. That
 * cannot happen with a power of two as the factor, nor with a whole one and half pixels. For any
 * other, the graph computes TensorFlow's indices. */
static void lower_nearest(Lower *lower) {
    Tensor *images = lower_input(lower, 0);
    if (has_exact_factors(lower) && !node_flag(lower->node, "align_corners"))
        images = build_interpolation(lower, images, "nearest", "tf_half_pixel_for_nn");
    else
        images = gather_nearest(lower, gather_nearest(lower, images, 1), 2);
    lower_finish(lower, images);
}

/* Adds to `weights` how much each source pixel counts in pixel `index`, in any unit. */
typedef void Weigh(Lower *lower, const Axis *axis, int index, double *weights);

static double cubic(double distance, double a) {
    if (distance < 1)
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? ((distance - 5) * distance + 8) * distance * a - 4 * a : 0;
}

/* With half pixels, those outside the image are left out; without, the border repeats. */
static void weigh_bicubic(Lower *lower, const Axis *axis, int index, double *weights) {
    (void)lower;
    float half = axis->has_half_pixels ? 0.5f : 0;
    float place = ((float)index + half) * axis_step(axis) - half, base = floorf(place);
    double offset = (double)lrintf((place - base) * CUBIC_STEPS) / CUBIC_STEPS;
    for (int tap = -1; tap <= 2; tap++) {
        int source = (int)base + tap, inside = MIN(MAX(source, 0), axis->from - 1);
        if (source == inside || !axis->has_half_pixels)
            weights[inside] += cubic(fabs(tap - offset), axis->has_half_pixels ? -0.5 : -0.75);
    }
}

static void weigh_area(Lower *lower, const Axis *axis, int index, double *weights) {
    (void)lower;
    float begin = (float)index * axis_step(axis), end = (float)(index + 1) * axis_step(axis);
    for (int source = (int)begin; (float)source < end; source++)
        weights[MIN(source, axis->from - 1)] +=
            fminf(end, (float)source + 1) - fmaxf(begin, (float)source);
}

static double lanczos(double distance, double radius) {
    double angle = M_PI * distance;
    if (distance > radius)
        return 0;
    return distance <= 1e-3 ? 1 : radius * sin(angle) * sin(angle / radius) / (angle * angle);
}

static double gaussian(double distance, double radius) {
    return distance < radius ? exp(-4.5 * distance * distance / (radius * radius)) : 0;
}

static double box(double distance, double radius) {
    return distance < radius ? 1 : distance == radius ? 0.5 : 0;
}

static double triangle(double distance, double radius) {
    return fmax(radius - distance, 0);
}

/* The Mitchell-Netravali cubic, with B = C = 1/3. */
static double mitchell(double distance, double radius) {
    if (distance < 1)
        return (7.0 / 6 * distance - 2) * distance * distance + 8.0 / 9;
    return distance < radius
               ? ((-7.0 / 18 * distance + 2) * distance - 10.0 / 3) * distance + 16.0 / 9
               : 0;
}

typedef struct Kernel {
    const char *name;
    double (*weigh)(double distance, double parameter);
    double parameter;
} Kernel;

static const Kernel kernels[] = {
    {"lanczos1", lanczos, 1},   {"lanczos3", lanczos, 3},
    {"lanczos5", lanczos, 5},   {"gaussian", gaussian, 1.5},
    {"box", box, 0.5},          {"triangle", triangle, 1},
    {"keyscubic", cubic, -0.5}, {"mitchellcubic", mitchell, 2},
};

static const Kernel *find_kernel(const Node *node) {
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if (string_equal(kernels[i].name, node_string(node, "kernel_type", "lanczos3")))
            return &kernels[i];
    return NULL;
}

static bool read_pair(const Tensor *pair, int index, float *value) {
    if (!constant_is_small(pair->constant) || pair->constant->count != 2)
        return false;
    *value = (float)constant_real(pair->constant, (size_t)index);
    return isfinite(*value);
}

static void weigh_kernel(Lower *lower, const Axis *axis, int index, double *weights) {
    const Kernel *kernel = find_kernel(lower->node);
    float scale, shift;
    if (!kernel || !read_pair(lower_input(lower, 2), axis->index - 1, &scale) ||
        !read_pair(lower_input(lower, 3), axis->index - 1, &shift) || scale <= 0) {
        edit_fail(lower->edit, "it needs a known kernel, and a constant scale and translation");
        return;
    }
    float step = 1 / scale, place = ((float)index + 0.5f) * step - step * shift;
    float narrowing = node_integer(lower->node, "antialias", true) ? 1 / fmaxf(step, 1) : 1;
    for (int source = 0; source < axis->from && place >= 0 && place <= (float)axis->from; source++)
        weights[source] =
            kernel->weigh(fabsf(((float)source + 0.5f - place) * narrowing), kernel->parameter);
}

/* [to, from], with rows that sum to one. */
static Tensor *build_weights(Lower *lower, const Axis *axis, Weigh *weigh) {
    double *matrix = memory_allocate((size_t)axis->to * (size_t)axis->from, sizeof *matrix);
    for (int index = 0; index < axis->to && !lower->edit->failed; index++) {
        double *row = matrix + (size_t)index * (size_t)axis->from, sum = 0;
        weigh(lower, axis, index, row);
        for (int source = 0; source < axis->from; source++)
            sum += row[source];
        for (int source = 0; source < axis->from && sum != 0; source++)
            row[source] /= sum;
    }
    const Constant *weights = constant_from_reals(&lower->edit->model->arena, TYPE_F32,
                                                  &SHAPE(axis->to, axis->from), matrix);
    free(matrix);
    return edit_add_constant(lower->edit, weights);
}

static void lower_weighted(Lower *lower, Weigh *weigh) {
    Axis down, across;
    if (!find_axis(lower, 1, &down) || !find_axis(lower, 2, &across)) {
        edit_fail(lower->edit, "it needs fixed sizes: give the image's with --input");
        return;
    }
    if (MAX((int64_t)down.from * down.to, (int64_t)across.from * across.to) > MAX_WEIGHTS) {
        edit_fail(lower->edit, "the images are too large for this kind of resizing");
        return;
    }
    Tensor *images = tf_to_channels_first(lower, real_images(lower), 4);
    Tensor *rows = build_weights(lower, &down, weigh);
    Tensor *resized = BUILD(lower->edit, "MatMul($1, MatMul($0, $2, transpose_b=true))", images,
                            rows, build_weights(lower, &across, weigh));
    lower_finish(lower, tf_from_channels_first(lower, resized, 4));
}

static void lower_bicubic(Lower *lower) {
    lower_weighted(lower, weigh_bicubic);
}

static void lower_area(Lower *lower) {
    lower_weighted(lower, weigh_area);
}

static void lower_scale_and_translate(Lower *lower) {
    lower_weighted(lower, weigh_kernel);
}

const Lowering tf_resize_lowerings[] = {
    {"ResizeBilinear", NULL, "align_corners half_pixel_centers", lower_bilinear, 2},
    {"ResizeNearestNeighbor", NULL, "align_corners half_pixel_centers", lower_nearest, 2},
    {"ResizeBicubic", NULL, "align_corners half_pixel_centers", lower_bicubic, 2},
    {"ResizeArea", NULL, "align_corners", lower_area, 2},
    {"ScaleAndTranslate", NULL, "kernel_type antialias", lower_scale_and_translate, 4},
    {0},
};
