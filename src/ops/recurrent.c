/* LSTM, GRU and plain recurrent layers over whole sequences. The gates come in IR's order: forget,
 * input, cell, output for an LSTM, and update, reset, hidden for a GRU. */
#include <inttypes.h>

#include "src/ops/approximate.h"
#include "src/ops/blas.h"
#include "src/ops/floats.h"
#include "src/ops/operands.h"

typedef enum CellKind {
    CELL_PLAIN,
    CELL_GRU,
    CELL_LSTM
} CellKind;

typedef enum Direction {
    DIRECTION_FORWARD,
    DIRECTION_REVERSE,
    DIRECTION_BOTH
} Direction;

typedef enum Activation {
    ACTIVATION_SIGMOID,
    ACTIVATION_TANH,
    ACTIVATION_RELU,
    ACTIVATION_COUNT
} Activation;

/* These ports follow the data and the initial states. */
enum {
    LENGTHS_PORT,
    INPUT_WEIGHTS_PORT,
    STATE_WEIGHTS_PORT,
    BIAS_PORT
};

typedef struct Layer Layer;

typedef struct Cell {
    int gates, states, activations;
    void (*step)(const Layer *layer);
} Cell;

/* One direction of a layer while it runs. Each buffer has a row for each sequence of the batch. */
struct Layer {
    const Evaluation *evaluation;
    const Cell *cell;
    int64_t batch, steps, hidden, directions;
    int64_t direction, step;
    bool backwards, linear_before_reset;
    Activation activations[3];
    float clip;
    const Array *lengths;
    const float *state_weights, *bias;
    float *from_input; /* for all steps, with the bias */
    float *from_state, *reset_state;
    float *states[2];
};

static int64_t sequence_length(const Layer *layer, int64_t row) {
    return array_integer(layer->lengths, row);
}

/* The place in its sequence that a row is at, or -1 once the sequence has ended. */
static int64_t find_time(const Layer *layer, int64_t row) {
    int64_t length = sequence_length(layer, row);
    if (layer->step >= length)
        return -1;
    return layer->backwards ? length - 1 - layer->step : layer->step;
}

static float *find_gates(const Layer *layer, int64_t row) {
    int64_t time = find_time(layer, row);
    if (time < 0)
        return NULL;
    return layer->from_input + (row * layer->steps + time) * layer->cell->gates * layer->hidden;
}

static void activate(Activation activation, float *values, int64_t count) {
    if (activation == ACTIVATION_SIGMOID)
        for (int64_t i = 0; i < count; i++)
            values[i] = float_sigmoid(values[i]);
    else if (activation == ACTIVATION_TANH)
        for (int64_t i = 0; i < count; i++)
            values[i] = float_tanh(values[i]);
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = values[i] < 0 ? 0 : values[i];
}

static float *state_share(const Layer *layer, int64_t row, int gate) {
    return layer->from_state + (row * layer->cell->gates + gate) * layer->hidden;
}

/* Adds the state's share to a gate, clips it, and applies activation number `which`. */
static const float *open_gate(const Layer *layer, int64_t row, int gate, int which) {
    float *values = find_gates(layer, row) + gate * layer->hidden;
    floats_add_scaled(values, state_share(layer, row, gate), 1, 1, layer->hidden);
    for (int64_t i = 0; layer->clip > 0 && i < layer->hidden; i++)
        values[i] = MAX(-layer->clip, MIN(layer->clip, values[i]));
    activate(layer->activations[which], values, layer->hidden);
    return values;
}

static void multiply_state(const Layer *layer, const float *state, int first_gate, int gates) {
    int64_t hidden = layer->hidden;
    Matrix weights = {layer->state_weights + first_gate * hidden * hidden, hidden, true};
    blas_multiply_parallel(&(Product){layer->batch,
                                      gates * hidden,
                                      hidden,
                                      {state, hidden},
                                      weights,
                                      state_share(layer, 0, first_gate),
                                      layer->cell->gates * hidden});
}

static void step_plain(const Layer *layer) {
    multiply_state(layer, layer->states[0], 0, 1);
    for (int64_t row = 0; row < layer->batch; row++)
        if (find_gates(layer, row))
            memcpy(layer->states[0] + row * layer->hidden, open_gate(layer, row, 0, 0),
                   layer->hidden * sizeof(float));
}

static void apply_reset_gate(const Layer *layer, int64_t row) {
    int64_t hidden = layer->hidden;
    const float *reset = open_gate(layer, row, 1, 0);
    float *share = state_share(layer, row, 2);
    for (int64_t i = 0; i < hidden; i++)
        if (layer->linear_before_reset)
            share[i] = reset[i] * (share[i] + layer->bias[3 * hidden + i]);
        else
            layer->reset_state[row * hidden + i] = reset[i] * layer->states[0][row * hidden + i];
}

static void step_gru(const Layer *layer) {
    multiply_state(layer, layer->states[0], 0, layer->linear_before_reset ? 3 : 2);
    for (int64_t row = 0; row < layer->batch; row++)
        if (find_gates(layer, row))
            apply_reset_gate(layer, row);
    if (!layer->linear_before_reset)
        multiply_state(layer, layer->reset_state, 2, 1);
    for (int64_t row = 0; row < layer->batch; row++) {
        if (!find_gates(layer, row))
            continue;
        const float *update = open_gate(layer, row, 0, 0), *fresh = open_gate(layer, row, 2, 1);
        float *state = layer->states[0] + row * layer->hidden;
        for (int64_t i = 0; i < layer->hidden; i++)
            state[i] = (1 - update[i]) * fresh[i] + update[i] * state[i];
    }
}

static void step_lstm(const Layer *layer) {
    multiply_state(layer, layer->states[0], 0, 4);
    for (int64_t row = 0; row < layer->batch; row++) {
        if (!find_gates(layer, row))
            continue;
        const float *forget = open_gate(layer, row, 0, 0), *input = open_gate(layer, row, 1, 0);
        const float *fresh = open_gate(layer, row, 2, 1), *output = open_gate(layer, row, 3, 0);
        float *state = layer->states[0] + row * layer->hidden;
        float *memory = layer->states[1] + row * layer->hidden;
        for (int64_t i = 0; i < layer->hidden; i++)
            state[i] = memory[i] = forget[i] * memory[i] + input[i] * fresh[i];
        activate(layer->activations[2], state, layer->hidden);
        for (int64_t i = 0; i < layer->hidden; i++)
            state[i] *= output[i];
    }
}

static const Cell cells[] = {
    [CELL_PLAIN] = {.gates = 1, .states = 1, .activations = 1, step_plain},
    [CELL_GRU] = {.gates = 3, .states = 1, .activations = 2, step_gru},
    [CELL_LSTM] = {.gates = 4, .states = 2, .activations = 3, step_lstm},
};

static bool read_activations(const Node *node, Activation *activations, Error *error) {
    static const char *const names[ACTIVATION_COUNT] = {"sigmoid", "tanh", "relu"};
    Strings listed = node_strings(node, "activations");
    size_t wanted = cells[floats_variant(node)].activations;
    if (listed.count < wanted)
        return error_set(error, "there are %zu activations, not %zu", listed.count, wanted);
    for (size_t i = 0; i < wanted; i++) {
        for (activations[i] = 0; !string_equal(names[activations[i]], listed.items[i]);)
            if (++activations[i] == ACTIVATION_COUNT)
                return error_set(error, "the activation %s is not sigmoid, tanh or relu",
                                 listed.items[i]);
    }
    return true;
}

static bool match_weights(Inference *inference, int first, Dim directions, Dim hidden, Dim width) {
    int gates = cells[floats_variant(inference->node)].gates;
    int biases = gates + node_flag(inference->node, "linear_before_reset");
    return operand_merge_types(inference, first + INPUT_WEIGHTS_PORT, first + BIAS_PORT + 1) &&
           operand_match_shape(inference, first + INPUT_WEIGHTS_PORT, 3,
                               (Dim[]){directions, gates * hidden, width}) &&
           operand_match_shape(inference, first + STATE_WEIGHTS_PORT, 3,
                               (Dim[]){directions, gates * hidden, hidden}) &&
           operand_match_shape(inference, first + BIAS_PORT, 2,
                               (Dim[]){directions, biases * hidden});
}

static bool infer_sequence(Inference *inference) {
    const Node *node = inference->node;
    int first = 1 + cells[floats_variant(node)].states;
    Dim directions = operand_choice(node, "direction") == DIRECTION_BOTH ? 2 : 1;
    Dim hidden = node_integer(node, "hidden_size", 0);
    Shape state = SHAPE(operand_dim(inference, 0, 0), directions, hidden);
    Activation activations[3];
    if (!operand_check_attribute(inference, "hidden_size", 1, 1 << 24) ||
        !read_activations(node, activations, inference->error) ||
        !infer_check_rank(inference, 0, 3, 3) || !operand_merge_types(inference, 0, first) ||
        !match_weights(inference, first, directions, hidden, operand_dim(inference, 0, 2)) ||
        !infer_check_domain(inference, first + LENGTHS_PORT, DOMAIN_INTEGERS) ||
        !operand_match_shape(inference, first + LENGTHS_PORT, 1, state.dims))
        return false;
    for (int port = 1; port < first; port++)
        if (!operand_match_shape(inference, port, 3, state.dims) ||
            !infer_output_at(inference, port, inference->outputs[0]->type, &state))
            return false;
    inference->outputs[0]->shape =
        SHAPE(state.dims[0], directions, operand_dim(inference, 0, 1), hidden);
    return true;
}

static const float *weights_of_direction(const Layer *layer, int port) {
    const Array *array = &layer->evaluation->inputs[1 + layer->cell->states + port];
    return (const float *)array->data + layer->direction * (array_count(array) / layer->directions);
}

static void multiply_inputs(const Layer *layer) {
    const Array *data = &layer->evaluation->inputs[0];
    int64_t rows = layer->batch * layer->steps, depth = data->shape.dims[2];
    int64_t width = layer->cell->gates * layer->hidden;
    Matrix weights = {weights_of_direction(layer, INPUT_WEIGHTS_PORT), depth, true};
    if (array_count(data) > 0)
        blas_multiply_parallel(
            &(Product){rows, width, depth, {data->data, depth}, weights, layer->from_input, width});
    else
        memset(layer->from_input, 0, rows * width * sizeof(float));
    for (int64_t row = 0; row < rows; row++)
        floats_add_scaled(layer->from_input + row * width, layer->bias, 1, 1, width);
}

/* Between the layer's states and arrays of [batch, direction, hidden]. As in the runtimes, an
 * empty sequence ends in zeros. */
static void copy_states(const Layer *layer, const Array *arrays, bool outwards) {
    for (int i = 0; i < layer->cell->states; i++)
        for (int64_t row = 0; row < layer->batch; row++) {
            float *own = layer->states[i] + row * layer->hidden;
            float *outer = (float *)arrays[i].data +
                           (row * layer->directions + layer->direction) * layer->hidden;
            if (outwards && sequence_length(layer, row) == 0)
                memset(own, 0, layer->hidden * sizeof(float));
            memcpy(outwards ? outer : own, outwards ? own : outer, layer->hidden * sizeof(float));
        }
}

static void record_step(const Layer *layer) {
    for (int64_t row = 0; row < layer->batch; row++) {
        int64_t time = find_time(layer, row);
        int64_t place = (row * layer->directions + layer->direction) * layer->steps + time;
        if (time >= 0)
            memcpy((float *)layer->evaluation->outputs[0].data + place * layer->hidden,
                   layer->states[0] + row * layer->hidden, layer->hidden * sizeof(float));
    }
}

static void run_direction(Layer *layer) {
    layer->state_weights = weights_of_direction(layer, STATE_WEIGHTS_PORT);
    layer->bias = weights_of_direction(layer, BIAS_PORT);
    multiply_inputs(layer);
    copy_states(layer, layer->evaluation->inputs + 1, false);
    for (layer->step = 0; layer->step < layer->steps; layer->step++) {
        layer->cell->step(layer);
        record_step(layer);
    }
    copy_states(layer, layer->evaluation->outputs + 1, true);
}

static bool check_lengths(const Layer *layer, Error *error) {
    for (int64_t row = 0; row < layer->batch; row++)
        if (sequence_length(layer, row) < 0 || sequence_length(layer, row) > layer->steps)
            return error_set(
                error, "a sequence has length %" PRId64 ", but the data has %" PRId64 " steps",
                sequence_length(layer, row), layer->steps);
    return true;
}

/* Returns the one block that holds all the buffers. */
static float *allocate_buffers(Layer *layer, Error *error) {
    int64_t state = layer->batch * layer->hidden, gates = layer->cell->gates;
    float *block = floats_allocate(state * (3 + gates * (1.0 + layer->steps)), error);
    if (!block)
        return NULL;
    layer->states[0] = block;
    layer->states[1] = block + state;
    layer->reset_state = memset(block + 2 * state, 0, state * sizeof(float));
    layer->from_state = block + 3 * state;
    layer->from_input = block + (3 + gates) * state;
    return block;
}

static bool run_sequence(Evaluation *evaluation) {
    const Node *node = evaluation->node;
    const Cell *cell = &cells[floats_variant(node)];
    const Dim *dims = evaluation->outputs[0].shape.dims;
    Layer layer = {evaluation,
                   cell,
                   .batch = dims[0],
                   .steps = dims[2],
                   .hidden = dims[3],
                   .directions = dims[1],
                   .linear_before_reset = node_flag(node, "linear_before_reset"),
                   .clip = node_real(node, "clip", 0),
                   .lengths = &evaluation->inputs[1 + cell->states + LENGTHS_PORT]};
    if (!read_activations(node, layer.activations, evaluation->error) ||
        !check_lengths(&layer, evaluation->error) || !blas_prepare(evaluation))
        return false;
    float *buffers = allocate_buffers(&layer, evaluation->error);
    if (!buffers)
        return false;
    memset(evaluation->outputs[0].data, 0, array_size(&evaluation->outputs[0]));
    for (; layer.batch > 0 && layer.direction < layer.directions; layer.direction++) {
        layer.backwards = layer.direction || operand_choice(node, "direction") == DIRECTION_REVERSE;
        run_direction(&layer);
    }
    free(buffers);
    return true;
}

#define SEQUENCE_ATTRIBUTES(activations)                                                           \
    {"direction", VALUE_STRING, "forward", "forward|reverse|bidirectional"},                       \
        {"hidden_size", VALUE_INTEGER}, {"activations", VALUE_STRINGS, activations},               \
        {"activations_alpha", VALUE_REALS, ""}, {"activations_beta", VALUE_REALS, ""}, {           \
        "clip", VALUE_REAL, "0"                                                                    \
    }

const Op recurrent_ops[] = {
    {"LSTMSequence", "opset5", "An LSTM layer over sequences [batch,step,feature]",
     "X initial_hidden initial_cell lengths:i32 W R B", "Y hidden cell",
     ATTRIBUTES(SEQUENCE_ATTRIBUTES("sigmoid,tanh,tanh")), .infer = infer_sequence,
     FLOAT_KERNEL(run_sequence, CELL_LSTM, .takes_empty = true)},
    {"GRUSequence", "opset5", "A GRU layer over sequences [batch,step,feature]",
     "X initial_hidden lengths:i32 W R B", "Y hidden",
     ATTRIBUTES(SEQUENCE_ATTRIBUTES("sigmoid,tanh"),
                {"linear_before_reset", VALUE_BOOLEAN, "false"}),
     .infer = infer_sequence, FLOAT_KERNEL(run_sequence, CELL_GRU, .takes_empty = true)},
    {"RNNSequence", "opset5", "A plain recurrent layer over sequences [batch,step,feature]",
     "X initial_hidden lengths:i32 W R B", "Y hidden", ATTRIBUTES(SEQUENCE_ATTRIBUTES("tanh")),
     .infer = infer_sequence, FLOAT_KERNEL(run_sequence, CELL_PLAIN, .takes_empty = true)},
    {0},
};
