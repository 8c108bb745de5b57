/* Discrete Fourier transforms. A complex tensor has a last axis of two: real and imaginary part. A
 * real signal's spectrum is symmetric, so only half of it is stored, along the last listed axis. */
#include <complex.h>
#include <inttypes.h>
#include <math.h>

#include "src/ops/floats.h"
#include "src/ops/operands.h"
#include "src/ops/walk.h"

/* The variants of a row's FloatKernel. */
enum {
    INVERSE = 1 << 0,
    REAL_INPUT = 1 << 1,
    REAL_OUTPUT = 1 << 2
};

typedef double complex Complex;

/* `given` is -1 for the signal's own length. */
static Dim find_length(Symbols *symbols, Dim given, Dim stored, bool stores_half) {
    if (given != -1)
        return dim_never_negative(symbols, given) ? given : DIM_UNKNOWN;
    return stores_half ? dim_multiply(symbols, dim_subtract(symbols, stored, 1), 2) : stored;
}

static bool infer_lengths(Inference *inference, const int *axes, int count, Shape *shape) {
    unsigned variant = floats_variant(inference->node);
    Symbols *symbols = inference->symbols;
    DimList sizes;
    if (!infer_list(inference, 2, &sizes) ||
        (inference->input_count > 2 && !operand_match_shape(inference, 2, 1, (Dim[]){count})))
        return false;
    for (int i = 0; i < count; i++) {
        Dim given = sizes.count == 0 ? -1 : sizes.count == count ? sizes.items[i] : DIM_UNKNOWN;
        bool is_last = i == count - 1;
        Dim *dim = &shape->dims[axes[i]];
        *dim = find_length(symbols, given, *dim, is_last && variant & REAL_OUTPUT);
        if ((dim_is_number(given) && given < -1) || (dim_is_number(*dim) && *dim < 1))
            return error_set(inference->error, "the signal on axis %d has no length", axes[i]);
        if (is_last && variant & REAL_INPUT)
            *dim = dim_add(symbols, dim_divide(symbols, *dim, 2), 1);
    }
    return true;
}

static bool infer_transform(Inference *inference) {
    unsigned variant = floats_variant(inference->node);
    Shape shape = inference->inputs[0]->shape;
    int axes[MAX_RANK], count;
    if (!infer_check_domain(inference, 0, DOMAIN_REALS) ||
        !infer_check_rank(inference, 0, variant & REAL_INPUT ? 1 : 2, MAX_RANK))
        return false;
    if (shape.rank == RANK_UNKNOWN)
        return infer_like_input(inference);
    if (!(variant & REAL_INPUT) && dim_conflict(shape.dims[--shape.rank], 2))
        return infer_refuse(inference, 0, "must have a last axis of 2");
    if (!operand_read_axes(inference, 1, shape.rank, axes, &count))
        return false;
    if (count == 0)
        return infer_refuse(inference, 1, "must name an axis");
    if (count < 0)
        shape = shape_of_rank(shape.rank);
    return (count < 0 || infer_lengths(inference, axes, count, &shape)) &&
           (variant & REAL_OUTPUT || shape_append(&shape, 2, inference->error)) &&
           infer_output(inference, inference->inputs[0]->type, &shape);
}

/* The transform along one axis. */
typedef struct Transform {
    int64_t length;
    bool inverse, reads_half;
    Complex *roots, *signal, *spectrum, *scratch; /* each of `length` */
} Transform;

static int64_t smallest_factor(int64_t number) {
    for (int64_t factor = 2; factor * factor <= number; factor++)
        if (number % factor == 0)
            return factor;
    return number;
}

/* Cooley and Tukey's algorithm, on every `stride`th element. It recurses once for each factor. */
static void transform_strided(const Transform *t, const Complex *in, int64_t stride, Complex *out) {
    int64_t count = t->length / stride, parts = smallest_factor(count), part = count / parts;
    for (int64_t i = 0; i < parts; i++)
        if (part == 1)
            out[i] = in[i * stride];
        else
            transform_strided(t, in + i * stride, stride * parts, out + i * part);
    for (int64_t k = 0; k < count; k++) {
        t->scratch[k] = 0;
        for (int64_t i = 0, turn = 0; i < parts; i++, turn = (turn + k) % count)
            t->scratch[k] += out[i * part + k % part] * t->roots[turn * stride];
    }
    memcpy(out, t->scratch, count * sizeof *out);
}

/* The signal is cut, or padded with zeros, to its length. */
static void load_signal(const Transform *t, const float complex *in, int64_t stored,
                        int64_t stride) {
    for (int64_t i = 0; i < t->length; i++) {
        bool mirrored = t->reads_half && i > t->length / 2;
        int64_t source = mirrored ? t->length - i : i;
        Complex value = source < stored ? in[source * stride] : 0;
        t->signal[i] = mirrored ? conj(value) : value;
    }
}

static void transform_lines(const Transform *t, const Array *in, int axis, const Array *out) {
    Sections sections = shape_sections(&in->shape, axis, axis + 1);
    int64_t inner = sections.inner, kept = out->shape.dims[axis];
    for (int64_t i = 0; i < t->length; i++)
        t->roots[i] = cexp((t->inverse ? 2 : -2) * M_PI * I * i / t->length);
    for (int64_t line = 0; line < sections.outer * inner; line++) {
        int64_t outer = line / inner, within = line % inner;
        load_signal(t, (const float complex *)in->data + outer * sections.middle * inner + within,
                    sections.middle, inner);
        transform_strided(t, t->signal, 1, t->spectrum);
        float complex *result = (float complex *)out->data + outer * kept * inner + within;
        for (int64_t i = 0; i < kept; i++)
            result[i * inner] = t->spectrum[i] / (t->inverse ? t->length : 1);
    }
}

/* While the axes are transformed, a pair of f32 passes for one f64, so that shapes need no last
 * axis. */
static bool transform_axis(Transform *t, int axis, int64_t kept, Array *array, Error *error) {
    Shape shape = array->shape;
    shape.dims[axis] = kept;
    Array next, buffers;
    if (!array_allocate(&buffers, TYPE_F64, &SHAPE(4, t->length, 2), error))
        return false;
    bool allocated = array_allocate(&next, TYPE_F64, &shape, error);
    if (allocated) {
        t->roots = buffers.data;
        t->signal = t->roots + t->length;
        t->spectrum = t->signal + t->length;
        t->scratch = t->spectrum + t->length;
        transform_lines(t, array, axis, &next);
        array_free(array);
        *array = next;
    }
    array_free(&buffers);
    return allocated;
}

static bool load_pairs(const Evaluation *evaluation, Array *pairs) {
    const Array *data = &evaluation->inputs[0];
    if (!(floats_variant(evaluation->node) & REAL_INPUT)) {
        *pairs = (Array){TYPE_F64, data->shape, data->data};
        pairs->shape.rank--;
        return true;
    }
    if (!array_allocate(pairs, TYPE_F64, &data->shape, evaluation->error))
        return false;
    for (size_t i = 0, count = array_count(data); i < count; i++)
        ((float complex *)pairs->data)[i] = ((const float *)data->data)[i];
    return true;
}

static bool run_transform(Evaluation *evaluation) {
    unsigned variant = floats_variant(evaluation->node);
    const Array *output = &evaluation->outputs[0];
    DimList axes = evaluation_list(evaluation, 1), sizes = evaluation_list(evaluation, 2);
    Array pairs;
    bool done = load_pairs(evaluation, &pairs);
    for (int i = 0; done && i < axes.count; i++) {
        int axis = (int)index_from_start(axes.items[i], pairs.shape.rank);
        bool reads_half = i == axes.count - 1 && variant & REAL_OUTPUT;
        Transform transform = {find_length(NULL, sizes.count ? sizes.items[i] : -1,
                                           pairs.shape.dims[axis], reads_half),
                               variant & INVERSE, reads_half};
        done =
            transform_axis(&transform, axis, output->shape.dims[axis], &pairs, evaluation->error);
    }
    size_t step = variant & REAL_OUTPUT ? 2 : 1;
    for (size_t i = 0, count = array_count(output); done && i < count; i++)
        ((float *)output->data)[i] = ((const float *)pairs.data)[i * step];
    array_free(&pairs);
    return done;
}

#define TRANSFORM(variant)                                                                         \
    "data axes:i64 signal_size:i64?", .infer = infer_transform, FLOAT_KERNEL(run_transform, variant)

const Op signal_ops[] = {
    {"DFT", "opset7", "Fourier transform of a complex signal", TRANSFORM(0)},
    {"IDFT", "opset7", "Inverse Fourier transform to a complex signal", TRANSFORM(INVERSE)},
    {"RDFT", "opset9", "Fourier transform of a real signal", TRANSFORM(REAL_INPUT)},
    {"IRDFT", "opset9", "Inverse Fourier transform to a real signal",
     TRANSFORM(INVERSE | REAL_OUTPUT)},
    {0},
};
