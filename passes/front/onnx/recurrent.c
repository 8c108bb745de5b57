/* LSTM, GRU and RNN. OpenVINO's sequences take the batch first, want every operand, and have one
 * bias where ONNX has two. */
#include <strings.h>

#include "passes/front/onnx/families.h"

enum {
    PORT_DATA,
    PORT_WEIGHTS,
    PORT_RECURRENCE,
    PORT_BIAS,
    PORT_LENGTHS,
    PORT_HIDDEN,
    PORT_CELL,
    PORT_PEEPHOLES,
};

enum {
    MAX_ACTIVATIONS = 3
};

typedef struct Recurrence {
    Lower *lower;
    Tensor *data; /* [batch, time, features] */
    bool is_batch_first;
    int64_t hidden_size, directions;
    const char *direction;
    const char *activations[MAX_ACTIVATIONS];
    int activation_count;
} Recurrence;

static const char *find_activation(const char *name) {
    static const char *const known[] = {"sigmoid", "tanh", "relu"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasecmp(name, known[i]) == 0)
            return known[i];
    return NULL;
}

/* Both directions must have the same ones. */
static void read_activations(Recurrence *cell) {
    Strings given = node_strings(cell->lower->node, "activations");
    size_t count = (size_t)cell->activation_count;
    bool fits = given.count % count == 0;
    for (size_t i = 0; fits && i < given.count; i++) {
        const char *name = find_activation(given.items[i]);
        fits = name && (i < count || name == cell->activations[i % count]);
        if (fits)
            cell->activations[i % count] = name;
    }
    if (!fits)
        onnx_refuse_attribute(cell->lower, "activations");
}

static bool read_recurrence(Recurrence *cell) {
    Lower *lower = cell->lower;
    cell->is_batch_first = onnx_flag(lower, "layout", false);
    cell->direction = onnx_choose(lower, "direction",
                                  SPELLINGS({"forward", "forward"}, {"reverse", "reverse"},
                                            {"bidirectional", "bidirectional"}));
    cell->directions = string_equal(cell->direction, "bidirectional") ? 2 : 1;
    cell->hidden_size =
        node_integer(lower->node, "hidden_size", onnx_dim(lower_input(lower, PORT_RECURRENCE), 2));
    if (cell->hidden_size < 1 || cell->hidden_size > INT32_MAX)
        onnx_refuse_attribute(lower, "hidden_size");
    read_activations(cell);
    cell->data = lower_input(lower, PORT_DATA);
    if (!cell->is_batch_first)
        cell->data = BUILD(lower->edit, "Transpose($0, [1, 0, 2])", cell->data);
    return !lower->edit->failed;
}

/* Swaps the first two axes of a state, unless the node has the batch first already. */
static Tensor *swap_state(const Recurrence *cell, Tensor *state) {
    return cell->is_batch_first ? state
                                : BUILD(cell->lower->edit, "Transpose($0, [1, 0, 2])", state);
}

static Tensor *initial_state(const Recurrence *cell, int port) {
    Edit *edit = cell->lower->edit;
    Tensor *given = lower_input(cell->lower, port);
    if (given)
        return swap_state(cell, given);
    return BUILD(edit, "Broadcast(like($0, 0), Concat($1, [$2, $3], axis=0))", cell->data,
                 onnx_size_vector(edit, cell->data, 0), cell->directions, cell->hidden_size);
}

static Tensor *sequence_lengths(const Recurrence *cell) {
    Edit *edit = cell->lower->edit;
    Tensor *given = lower_input(cell->lower, PORT_LENGTHS);
    return given ? given
                 : BUILD(edit, "Broadcast($0, $1)", onnx_size_vector(edit, cell->data, 1),
                         onnx_size_vector(edit, cell->data, 0));
}

static Tensor *zero_bias(const Recurrence *cell, int gates) {
    return BUILD(cell->lower->edit, "Broadcast(like($0, 0), [$1, $2])", cell->data,
                 cell->directions, gates * cell->hidden_size);
}

static Tensor *summed_bias(const Recurrence *cell, int gates) {
    Edit *edit = cell->lower->edit;
    Tensor *given = lower_input(cell->lower, PORT_BIAS);
    if (!given)
        return zero_bias(cell, gates);
    Tensor *half = BUILD(edit, "Split($0, 1, num_splits=2)", given);
    return BUILD(edit, "Add($0, $1)", half, onnx_sibling(edit, half, 1));
}

/* With linear_before_reset, the two biases of the last gate stay apart. */
static Tensor *partly_summed_bias(const Recurrence *cell) {
    Edit *edit = cell->lower->edit;
    Tensor *given = lower_input(cell->lower, PORT_BIAS);
    if (!given)
        return zero_bias(cell, 4);
    Tensor *part = BUILD(edit, "VariadicSplit($0, 1, [$1, $2, $1, $2])", given,
                         2 * cell->hidden_size, cell->hidden_size);
    return BUILD(edit, "Concat(Add($0, $2), $1, $3, axis=1)", part, onnx_sibling(edit, part, 1),
                 onnx_sibling(edit, part, 2), onnx_sibling(edit, part, 3));
}

/* From ONNX's input, output, forget, cell to OpenVINO's forget, input, cell, output. */
static Tensor *reorder_gates(Edit *edit, Tensor *gates) {
    Tensor *input = BUILD(edit, "Split($0, 1, num_splits=4)", gates);
    return BUILD(edit, "Concat($2, $0, $3, $1, axis=1)", input, onnx_sibling(edit, input, 1),
                 onnx_sibling(edit, input, 2), onnx_sibling(edit, input, 3));
}

/* Where the number of steps is not fixed, the runtime's fast path ignores the sequences' lengths.
 * A clip that no value reaches sends it down the path that honours them. */
static double read_clip(const Recurrence *cell) {
    bool needs_slow_path =
        lower_input(cell->lower, PORT_LENGTHS) && !dim_is_number(onnx_dim(cell->data, 1));
    return node_real(cell->lower->node, "clip", needs_slow_path ? 1e30 : 0);
}

#define SEQUENCE(op, more) op "($0, hidden_size=$1, direction=$2, activations=$3, clip=$4" more ")"

static void finish_sequence(const Recurrence *cell, const char *expression, Tensors operands) {
    Lower *lower = cell->lower;
    Edit *edit = lower->edit;
    Tensor *all = BUILD(edit, expression, operands, cell->hidden_size, cell->direction,
                        ((Strings){cell->activations, (size_t)cell->activation_count}),
                        read_clip(cell), onnx_flag(lower, "linear_before_reset", false));
    Tensor *outputs[3] = {BUILD(
        edit, cell->is_batch_first ? "Transpose($0, [0, 2, 1, 3])" : "Transpose($0, [2, 1, 0, 3])",
        all)};
    int count = cell->activation_count == MAX_ACTIVATIONS ? 3 : 2;
    for (int port = 1; port < count; port++)
        if (onnx_is_read(lower, port))
            outputs[port] = swap_state(cell, onnx_sibling(edit, all, port));
    onnx_finish(lower, outputs, count);
}

static void lower_lstm(Lower *lower) {
    Edit *edit = lower->edit;
    Recurrence cell = {lower, .activations = {"sigmoid", "tanh", "tanh"}, .activation_count = 3};
    Tensor *peepholes = lower_input(lower, PORT_PEEPHOLES);
    if (peepholes && !onnx_is_zero(peepholes))
        onnx_refuse_input(lower, PORT_PEEPHOLES, "P (peepholes)");
    onnx_require_attribute(lower, "input_forget", 0);
    if (!read_recurrence(&cell))
        return;
    Tensor *operands[] = {cell.data,
                          initial_state(&cell, PORT_HIDDEN),
                          initial_state(&cell, PORT_CELL),
                          sequence_lengths(&cell),
                          reorder_gates(edit, lower_input(lower, PORT_WEIGHTS)),
                          reorder_gates(edit, lower_input(lower, PORT_RECURRENCE)),
                          reorder_gates(edit, summed_bias(&cell, 4))};
    finish_sequence(&cell, SEQUENCE("LSTMSequence", ""), TENSORS(operands, COUNT_OF(operands)));
}

static void finish_one_state(const Recurrence *cell, const char *expression, Tensor *bias) {
    Tensor *operands[] = {cell->data,
                          initial_state(cell, PORT_HIDDEN),
                          sequence_lengths(cell),
                          lower_input(cell->lower, PORT_WEIGHTS),
                          lower_input(cell->lower, PORT_RECURRENCE),
                          bias};
    finish_sequence(cell, expression, TENSORS(operands, COUNT_OF(operands)));
}

static void lower_gru(Lower *lower) {
    Recurrence cell = {lower, .activations = {"sigmoid", "tanh"}, .activation_count = 2};
    if (read_recurrence(&cell))
        finish_one_state(&cell, SEQUENCE("GRUSequence", ", linear_before_reset=$5"),
                         onnx_flag(lower, "linear_before_reset", false) ? partly_summed_bias(&cell)
                                                                        : summed_bias(&cell, 3));
}

static void lower_rnn(Lower *lower) {
    Recurrence cell = {lower, .activations = {"tanh"}, .activation_count = 1};
    if (read_recurrence(&cell))
        finish_one_state(&cell, SEQUENCE("RNNSequence", ""), summed_bias(&cell, 1));
}

/* None of the supported activations has an alpha or a beta. */
#define SHARED_ATTRIBUTES                                                                          \
    "activation_alpha activation_beta activations clip direction hidden_size layout "              \
    "output_sequence"

const Lowering onnx_recurrent_lowerings[] = {
    {"LSTM", NULL, SHARED_ATTRIBUTES " input_forget", lower_lstm, .inputs = 3},
    {"GRU", NULL, SHARED_ATTRIBUTES " linear_before_reset", lower_gru, .inputs = 3},
    {"RNN", NULL, SHARED_ATTRIBUTES, lower_rnn, .inputs = 3},
    {0},
};
