#include "src/ops/floats.h"

#include "src/ops/approximate.h"

#define LARGEST_EXACT_INTEGER 16777215.0f

static bool is_converted(ElementType type, PortSpec (*spec)(const Op *, int), const Op *op,
                         int port) {
    return element_is_real(type) ||
           (element_is_integer(type) && spec(op, port).literal_type == TYPE_UNKNOWN);
}

static bool round_integers(const Array *floats, ElementType type, Error *error) {
    float *values = floats->data;
    for (size_t i = 0, count = array_count(floats); i < count; i++) {
        if (!(fabsf(values[i]) <= LARGEST_EXACT_INTEGER))
            return error_set(error, "this op is computed in f32, which cannot hold %s values of %g",
                             element_name(type), values[i]);
        values[i] = nearbyintf(values[i]);
    }
    return true;
}

static bool convert_inputs(const Evaluation *evaluation, Array *inputs, bool *any_empty) {
    const Op *op = evaluation->node->op;
    for (int port = 0; port < evaluation->input_count; port++) {
        const Array *input = &evaluation->inputs[port];
        if (!is_converted(input->type, op_input_spec, op, port)) {
            inputs[port] = array_view(input);
            continue;
        }
        if (!array_convert(input, TYPE_F32, &inputs[port], evaluation->error) ||
            (element_is_integer(input->type) &&
             !round_integers(&inputs[port], input->type, evaluation->error)))
            return false;
        if (array_count(input) == 0 && op_input_spec(op, port).literal_type == TYPE_UNKNOWN)
            *any_empty = true;
    }
    return true;
}

static bool prepare_outputs(const Evaluation *evaluation, Array *outputs) {
    for (int port = 0; port < evaluation->output_count; port++) {
        const Array *output = &evaluation->outputs[port];
        outputs[port] = array_view(output);
        if (output->type == TYPE_F32 ||
            !is_converted(output->type, op_output_spec, evaluation->node->op, port))
            continue;
        outputs[port].type = TYPE_F32;
        if (output->data &&
            !array_allocate(&outputs[port], TYPE_F32, &output->shape, evaluation->error))
            return false;
    }
    return true;
}

static bool deliver_output(Array *computed, Array *output, Error *error) {
    if (computed->data == output->data)
        return true;
    if (!output->data && !array_allocate(output, output->type, &computed->shape, error))
        return false;
    if (computed->type != output->type && element_is_integer(output->type) &&
        !round_integers(computed, output->type, error))
        return false;
    elements_convert(computed->type, computed->data, output->type, output->data,
                     array_count(computed));
    return true;
}

static bool run_unless_empty(Evaluation *evaluation, const FloatKernel *kernel, bool any_empty) {
    Array *outputs = evaluation->outputs;
    if (kernel->takes_empty || (!any_empty && array_count(&outputs[0]) > 0))
        return kernel->run(evaluation);
    for (int port = 0; port < evaluation->output_count; port++)
        memset(outputs[port].data, 0, array_size(&outputs[port]));
    return true;
}

bool floats_run(Evaluation *evaluation, const FloatKernel *kernel) {
    if (!kernel->takes_empty && !evaluation->outputs[0].data)
        return error_set(evaluation->error, "the output is too large");
    int count = evaluation->input_count + evaluation->output_count;
    Array *arrays = memory_allocate(count, sizeof *arrays);
    Evaluation converted = *evaluation;
    converted.inputs = arrays;
    converted.outputs = arrays + evaluation->input_count;
    bool any_empty = false;
    bool succeeded = convert_inputs(evaluation, arrays, &any_empty) &&
                     prepare_outputs(evaluation, converted.outputs) &&
                     run_unless_empty(&converted, kernel, any_empty);
    for (int port = 0; succeeded && port < evaluation->output_count; port++)
        succeeded =
            deliver_output(&converted.outputs[port], &evaluation->outputs[port], evaluation->error);
    for (int i = 0; i < count; i++)
        array_free(&arrays[i]);
    free(arrays);
    return succeeded;
}

bool floats_evaluate(Evaluation *evaluation) {
    return floats_run(evaluation, evaluation->node->op->detail);
}

float *floats_allocate(double count, Error *error) {
    Array array;
    if (count > MAX_ELEMENTS) {
        error_write(error, "it needs working memory for %.3g elements", count);
        return NULL;
    }
    return array_allocate(&array, TYPE_F32, &SHAPE((Dim)count), error) ? array.data : NULL;
}

void floats_add_scaled(float *restrict out, const float *restrict in, int64_t stride, float factor,
                       int64_t count) {
    if (stride == 1) /* apart, so that it is vectorised */
        for (int64_t i = 0; i < count; i++)
            out[i] += factor * in[i];
    else
        for (int64_t i = 0; i < count; i++)
            out[i] += factor * in[i * stride];
}

void floats_softmax(float *row, size_t count) {
    float highest = -INFINITY;
    for (size_t i = 0; i < count; i++)
        highest = MAX(row[i], highest);
    for (size_t i = 0; i < count; i++)
        row[i] = float_exp(row[i] - highest);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += row[i];
    float factor = 1 / sum;
    for (size_t i = 0; i < count; i++)
        row[i] *= factor;
}

float floats_sample(const float *image, int64_t height, int64_t width, float y, float x,
                    bool padded) {
    bool inside = padded ? y > -1 && x > -1 : y >= 0 && x >= 0;
    if (!inside || y >= height || x >= width)
        return 0;
    float sum = 0, top = floorf(y), left = floorf(x);
    for (int corner = 0; corner < 4; corner++) {
        int64_t row = (int64_t)top + corner / 2, column = (int64_t)left + corner % 2;
        float weight = (1 - fabsf(y - row)) * (1 - fabsf(x - column));
        if (!padded || (row >= 0 && row < height && column >= 0 && column < width))
            sum += weight * image[MIN(row, height - 1) * width + MIN(column, width - 1)];
    }
    return sum;
}
