/* Ops that scale each element by a statistic of the elements around it. */
#include <inttypes.h>
#include <math.h>

#include "src/ops/floats.h"
#include "src/ops/operands.h"
#include "src/ops/walk.h"

static bool infer_like_data(Inference *inference) {
    return infer_check_domain(inference, 0, DOMAIN_REALS) && infer_like_input(inference);
}

static bool infer_along_axis(Inference *inference) {
    int rank = inference->inputs[0]->shape.rank, axis;
    return infer_like_data(inference) &&
           (rank == RANK_UNKNOWN || axis_normalise(node_integer(inference->node, "axis", 1), rank,
                                                   &axis, inference->error));
}

static bool infer_over_axes(Inference *inference) {
    int axes[MAX_RANK], count;
    return infer_like_data(inference) &&
           operand_read_axes(inference, 1, inference->inputs[0]->shape.rank, axes, &count);
}

static bool infer_local_response(Inference *inference) {
    return infer_over_axes(inference) && operand_check_attribute(inference, "size", 1, INT32_MAX);
}

/* The inputs after the data have one value for each channel. */
static bool infer_per_channel(Inference *inference) {
    if (!infer_like_data(inference) || !operand_merge_types(inference, 1, inference->input_count) ||
        !infer_check_rank(inference, 0, 2, MAX_RANK))
        return false;
    Dim channels = operand_dim(inference, 0, 1);
    for (int port = 1; port < inference->input_count; port++)
        if (!operand_match_shape(inference, port, 1, &channels))
            return false;
    return true;
}

static bool infer_group_normalization(Inference *inference) {
    if (!infer_per_channel(inference) ||
        !operand_check_attribute(inference, "num_groups", 1, INT32_MAX))
        return false;
    Dim channels = operand_dim(inference, 0, 1);
    int64_t groups = node_integer(inference->node, "num_groups", 1);
    return !dim_is_number(channels) || channels % groups == 0 ||
           error_set(inference->error, "%" PRId64 " channels do not divide into %" PRId64 " groups",
                     channels, groups);
}

/* A row is the elements that differ only along some axes. A RowKernel changes one in place. */
typedef struct Settings {
    double epsilon;
    bool scales;         /* MVN: divides by the deviation */
    bool epsilon_inside; /* MVN: of the root. NormalizeL2: added, not a floor. */
    int64_t radius;
} Settings;

typedef void RowKernel(float *row, size_t count, const Settings *settings);

typedef struct Rows {
    const float *in;
    float *out;
    const Shape *shape;
    AxisSet axes;
    RowKernel *kernel;
    const Settings *settings;
    size_t length;
    size_t *offsets; /* of a row's elements; NULL where they lie next to one another */
} Rows;

/* Where element `index` lies, counting along `axes` only. */
static size_t find_offset(const Shape *shape, AxisSet axes, size_t index) {
    size_t offset = 0, stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; stride *= shape->dims[axis--])
        if (axes_contain(axes, axis)) {
            offset += index % shape->dims[axis] * stride;
            index /= shape->dims[axis];
        }
    return offset;
}

static void map_scattered_row(const Rows *rows, size_t index, float *row) {
    size_t base = find_offset(rows->shape, ~rows->axes, index);
    for (size_t i = 0; i < rows->length; i++)
        row[i] = rows->in[base + rows->offsets[i]];
    rows->kernel(row, rows->length, rows->settings);
    for (size_t i = 0; i < rows->length; i++)
        rows->out[base + rows->offsets[i]] = row[i];
}

static void map_some_rows(void *context, int64_t first, int64_t end) {
    const Rows *rows = context;
    float *buffer = rows->offsets ? memory_allocate(rows->length, sizeof(float)) : NULL;
    for (int64_t i = first; i < end; i++) {
        if (buffer) {
            map_scattered_row(rows, i, buffer);
            continue;
        }
        float *row = rows->out + i * rows->length;
        memmove(row, rows->in + i * rows->length, rows->length * sizeof(float));
        rows->kernel(row, rows->length, rows->settings);
    }
    free(buffer);
}

/* `in` may be the data of `out`. */
static bool map_rows(const float *in, const Array *out, AxisSet axes, RowKernel *kernel,
                     const Settings *settings) {
    Rows rows = {in, out->data, &out->shape, axes, kernel, settings, .length = 1};
    for (int axis = 0; axis < out->shape.rank; axis++)
        rows.length *= axes_contain(axes, axis) ? out->shape.dims[axis] : 1;
    if (find_offset(&out->shape, axes, rows.length - 1) != rows.length - 1) {
        rows.offsets = memory_allocate(rows.length, sizeof(size_t));
        for (size_t i = 0; i < rows.length; i++)
            rows.offsets[i] = find_offset(&out->shape, axes, i);
    }
    parallel_ranges(array_count(out) / MAX(rows.length, 1), 4 * rows.length, map_some_rows, &rows);
    free(rows.offsets);
    return true;
}

static AxisSet single_axis(int64_t axis, const Array *data) {
    return 1U << index_from_start(axis, data->shape.rank);
}

/* From the second input if there is one, and otherwise from the attribute. */
static AxisSet find_axes(const Evaluation *evaluation) {
    const Array *inputs = evaluation->inputs;
    if (evaluation->input_count == 1)
        return single_axis(node_integer(evaluation->node, "axis", 1), &inputs[0]);
    AxisSet axes = 0;
    for (size_t i = 0; i < array_count(&inputs[1]); i++)
        axes |= single_axis(array_integer(&inputs[1], i), &inputs[0]);
    return axes;
}

static bool map_data(Evaluation *evaluation, RowKernel *kernel, const Settings *settings) {
    return map_rows(evaluation->inputs[0].data, &evaluation->outputs[0], find_axes(evaluation),
                    kernel, settings);
}

static void softmax_row(float *row, size_t count, const Settings *settings) {
    (void)settings;
    floats_softmax(row, count);
}

static bool run_softmax(Evaluation *evaluation) {
    return map_data(evaluation, softmax_row, NULL);
}

static void log_softmax_row(float *row, size_t count, const Settings *settings) {
    (void)settings;
    float highest = -INFINITY;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(row[i], highest);
    for (size_t i = 0; i < count; i++)
        sum += expf(row[i] - highest);
    float logarithm = log(sum);
    for (size_t i = 0; i < count; i++)
        row[i] = row[i] - highest - logarithm;
}

static bool run_log_softmax(Evaluation *evaluation) {
    return map_data(evaluation, log_softmax_row, NULL);
}

static double sum_squares(const float *row, size_t count, double centre) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (row[i] - centre) * (row[i] - centre);
    return sum;
}

static void shift_and_scale(float *row, size_t count, double centre, double factor, double bias) {
    for (size_t i = 0; i < count; i++)
        row[i] = (row[i] - centre) * factor + bias;
}

static void standardise_row(float *row, size_t count, const Settings *settings) {
    double sum = 0, deviation = 1;
    for (size_t i = 0; i < count; i++)
        sum += row[i];
    if (settings->scales) {
        double variance = sum_squares(row, count, sum / count) / count;
        deviation = settings->epsilon_inside ? sqrt(variance + settings->epsilon)
                                             : sqrt(variance) + settings->epsilon;
    }
    shift_and_scale(row, count, sum / count, 1 / deviation, 0);
}

static bool run_mvn(Evaluation *evaluation) {
    const Node *node = evaluation->node;
    Settings settings = {node_real(node, "eps", 0), node_flag(node, "normalize_variance"),
                         string_equal(node_string(node, "eps_mode", ""), "inside_sqrt")};
    return map_data(evaluation, standardise_row, &settings);
}

static void unit_length_row(float *row, size_t count, const Settings *settings) {
    double sum = sum_squares(row, count, 0);
    sum = settings->epsilon_inside ? sum + settings->epsilon : MAX(settings->epsilon, sum);
    shift_and_scale(row, count, 0, 1 / sqrt(sum), 0);
}

/* With no axes, the specification divides each element by itself. */
static void mark_non_zero(float *row, size_t count, const Settings *settings) {
    (void)settings;
    for (size_t i = 0; i < count; i++)
        row[i] = row[i] != 0;
}

static bool run_normalize_l2(Evaluation *evaluation) {
    const Node *node = evaluation->node;
    Settings settings = {.epsilon = node_real(node, "eps", 0),
                         .epsilon_inside = string_equal(node_string(node, "eps_mode", ""), "add")};
    return map_data(evaluation, find_axes(evaluation) ? unit_length_row : mark_non_zero, &settings);
}

static bool run_batch_normalization(Evaluation *evaluation) {
    const Array *inputs = evaluation->inputs;
    const float *gamma = inputs[1].data, *beta = inputs[2].data;
    const float *mean = inputs[3].data, *variance = inputs[4].data;
    const Dim *dims = inputs[0].shape.dims;
    double epsilon = node_real(evaluation->node, "epsilon", 0);
    size_t length = array_count(&inputs[0]) / (dims[0] * dims[1]);
    for (int64_t plane = 0; plane < dims[0] * dims[1]; plane++) {
        int64_t channel = plane % dims[1];
        float *row = (float *)evaluation->outputs[0].data + plane * length;
        memcpy(row, (const float *)inputs[0].data + plane * length, length * sizeof(float));
        shift_and_scale(row, length, mean[channel],
                        gamma[channel] / sqrt(variance[channel] + epsilon), beta[channel]);
    }
    return true;
}

static bool run_group_normalization(Evaluation *evaluation) {
    const Array *inputs = evaluation->inputs;
    const float *scale = inputs[1].data, *bias = inputs[2].data;
    const Dim *dims = inputs[0].shape.dims;
    Dim count = array_count(&inputs[0]), length = count / (dims[0] * dims[1]);
    Dim groups = dims[0] * node_integer(evaluation->node, "num_groups", 1);
    Array grouped = {TYPE_F32, SHAPE(groups, count / groups), evaluation->outputs[0].data};
    Settings settings = {node_real(evaluation->node, "epsilon", 0), true, true};
    map_rows(inputs[0].data, &grouped, 1U << 1, standardise_row, &settings);
    for (int64_t plane = 0; plane < dims[0] * dims[1]; plane++)
        shift_and_scale((float *)grouped.data + plane * length, length, 0, scale[plane % dims[1]],
                        bias[plane % dims[1]]);
    return true;
}

static void sum_neighbours_row(float *row, size_t count, const Settings *settings) {
    float *before = memcpy(memory_allocate(count, sizeof(float)), row, count * sizeof(float));
    size_t radius = settings->radius;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t j = i - MIN(i, radius); j < MIN(i + radius + 1, count); j++)
            sum += before[j];
        row[i] = sum;
    }
    free(before);
}

static bool run_local_response(Evaluation *evaluation) {
    const Node *node = evaluation->node;
    const Array *output = &evaluation->outputs[0];
    const float *in = evaluation->inputs[0].data;
    float *out = output->data;
    size_t count = array_count(output);
    int64_t size = node_integer(node, "size", 1);
    double alpha = node_real(node, "alpha", 0), bias = node_real(node, "bias", 0);
    float beta = node_real(node, "beta", 0);
    for (size_t i = 0; i < count; i++)
        out[i] = in[i] * in[i];
    for (AxisSet axes = find_axes(evaluation); axes; axes &= axes - 1) {
        map_rows(out, output, axes & -axes, sum_neighbours_row,
                 &(Settings){.radius = (size - 1) / 2});
        alpha /= size;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = in[i] / powf(bias + alpha * out[i], beta);
    return true;
}

const Op normalization_ops[] = {
    {"SoftMax", "opset8", "exp(x) / sum(exp(x)) along an axis", "data",
     .attributes = ATTRIBUTES({"axis", VALUE_INTEGER, "1"}), .infer = infer_along_axis,
     FLOAT_KERNEL(run_softmax)},
    {"LogSoftmax", "opset5", "x - log(sum(exp(x))) along an axis", "data",
     .attributes = ATTRIBUTES({"axis", VALUE_INTEGER, "1"}), .infer = infer_along_axis,
     FLOAT_KERNEL(run_log_softmax)},
    {"MVN", "opset6", "(x - mean) / deviation over some axes", "data axes:i64",
     .attributes =
         ATTRIBUTES({"eps", VALUE_REAL}, {"normalize_variance", VALUE_BOOLEAN, "true"},
                    {"eps_mode", VALUE_STRING, "inside_sqrt", "inside_sqrt|outside_sqrt"}),
     .infer = infer_over_axes, FLOAT_KERNEL(run_mvn)},
    {"NormalizeL2", "opset1", "x / sqrt(eps_mode(sum(x^2), eps)) over some axes", "data axes:i64",
     .attributes = ATTRIBUTES({"eps", VALUE_REAL}, {"eps_mode", VALUE_STRING, NULL, "add|max"}),
     .infer = infer_over_axes, FLOAT_KERNEL(run_normalize_l2)},
    {"BatchNormInference", "opset5",
     "gamma * (x - mean) / sqrt(variance + epsilon) + beta, by channel",
     "data gamma beta mean variance", .attributes = ATTRIBUTES({"epsilon", VALUE_REAL}),
     .infer = infer_per_channel, FLOAT_KERNEL(run_batch_normalization)},
    {"LRN", "opset1", "x / (bias + alpha * mean of x^2 nearby)^beta", "data axes:i64",
     .attributes = ATTRIBUTES({"alpha", VALUE_REAL}, {"beta", VALUE_REAL}, {"bias", VALUE_REAL},
                              {"size", VALUE_INTEGER}),
     .infer = infer_local_response, FLOAT_KERNEL(run_local_response)},
    {"GroupNormalization", "opset12", "Standardises each group of channels, then scales and shifts",
     "data scale bias",
     .attributes = ATTRIBUTES({"num_groups", VALUE_INTEGER}, {"epsilon", VALUE_REAL}),
     .infer = infer_group_normalization, FLOAT_KERNEL(run_group_normalization)},
    {0},
};
