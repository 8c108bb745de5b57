/* FakeQuantize: the rounding of a quantised model, in floating point. */
#include <math.h>

#include "src/ops/elementwise.h"
#include "src/ops/floats.h"
#include "src/ops/operands.h"
#include "src/ops/walk.h"

/* The inputs after the data. */
enum {
    INPUT_LOW,
    INPUT_HIGH,
    OUTPUT_LOW,
    OUTPUT_HIGH,
    LIMITS
};

static bool infer_fake_quantize(Inference *inference) {
    Shape shape = inference->inputs[0]->shape;
    for (int port = 1; port <= LIMITS; port++) {
        Shape broadcast;
        if (!infer_check_domain(inference, port, DOMAIN_NUMBERS) ||
            !infer_broadcast(inference, &shape, &inference->inputs[port]->shape, &broadcast))
            return false;
        if (shape_conflict(&shape, &broadcast))
            return infer_refuse(inference, port, "must not enlarge the data");
    }
    return operand_check_attribute(inference, "levels", 2, INT64_MAX) &&
           infer_check_domain(inference, 0, DOMAIN_NUMBERS) && infer_like_input(inference);
}

/* The data and the output are dense, so they only advance. */
typedef struct Quantizer {
    const float *in, *limits[LIMITS];
    float *out;
    float steps;
} Quantizer;

static float quantize(float x, const float *limits, float steps) {
    float low = limits[INPUT_LOW], high = limits[INPUT_HIGH];
    if (x <= MIN(low, high))
        return limits[OUTPUT_LOW];
    if (x > MAX(low, high))
        return limits[OUTPUT_HIGH];
    float level = nearbyintf((x - low) / (high - low) * steps);
    return level / steps * (limits[OUTPUT_HIGH] - limits[OUTPUT_LOW]) + limits[OUTPUT_LOW];
}

static void quantize_row(void *context, const Row *row) {
    Quantizer *quantizer = context;
    for (int64_t i = 0; i < row->count; i++) {
        float limits[LIMITS];
        for (int j = 0; j < LIMITS; j++)
            limits[j] = quantizer->limits[j][row->at.of[j] + i * row->step.of[j]];
        *quantizer->out++ = quantize(*quantizer->in++, limits, quantizer->steps);
    }
}

static bool run_fake_quantize(Evaluation *evaluation) {
    const Array *inputs = evaluation->inputs;
    const Shape *shape = &inputs[0].shape;
    Quantizer quantizer = {.in = inputs[0].data,
                           .out = evaluation->outputs[0].data,
                           .steps = node_integer(evaluation->node, "levels", 2) - 1};
    Walk walk = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        Offsets strides;
        for (int j = 0; j < LIMITS; j++)
            strides.of[j] = strides_broadcast(&inputs[1 + j].shape, shape->rank).of[axis];
        walk_add_axis(&walk, shape->dims[axis], strides);
    }
    for (int j = 0; j < LIMITS; j++)
        quantizer.limits[j] = inputs[1 + j].data;
    walk_range(&walk, 0, walk_count(&walk), quantize_row, &quantizer);
    return true;
}

const Op quantization_ops[] = {
    {"FakeQuantize", "opset1", "Rounds to one of a number of levels, and maps those to a range",
     "data input_low input_high output_low output_high",
     .attributes = ATTRIBUTES({"levels", VALUE_INTEGER}, BROADCASTING),
     .infer = infer_fake_quantize, FLOAT_KERNEL(run_fake_quantize)},
    {0},
};
