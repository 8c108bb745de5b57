/* op(Transpose(x, p)) = Transpose(op'(x), q), and Transpose(Transpose(x, p), q) = Transpose(x, pq).
 * layout/moves.c knows op' and q for each op, and layout/regions.c where the moves pay. */
#include "passes/middle/layout/moves.h"
#include "passes/middle/layout/regions.h"

#define WINDOW_OPS                                                                                 \
    "Convolution GroupConvolution ConvolutionBackpropData GroupConvolutionBackpropData MaxPool "   \
    "AvgPool"

/* Such a Transpose is for the fusions of MatMul and of attention, which expect it as it is. */
static bool swaps_for_matmul(const Node *node, const Permutation *order) {
    for (int i = 0; i < order->rank - 2; i++)
        if (order->axes[i] != i)
            return false;
    return !permutation_is_identity(order) &&
           node_is(tensor_only_reader(node->outputs[0]), "MatMul");
}

static void replace_transpose(PassRun *run, const char *rule, Node *node,
                              const Permutation *order) {
    Edit edit = pass_edit(run, rule, node);
    edit_replace(&edit, node, permutation_apply(&edit, node_input(node, 0), order));
    pass_commit(run, &edit);
}

static void merge_pair(PassRun *run, Node *node) {
    Permutation first, second;
    if (!permutation_of(node, &second) || !permutation_of(node_producer(node, 0), &first))
        return;
    if (permutation_cancels(&first, &second, &node->outputs[0]->shape))
        replace_transpose(run, "cancel", node, &second);
    else if (node_input(node, 0)->reader_count == 1 && !swaps_for_matmul(node, &second))
        replace_transpose(run, "merge", node, &second);
}

static void reshape_if_idle(PassRun *run, Node *node) {
    Permutation order;
    if (permutation_of(node, &order) && permutation_keeps_bytes(&order, &node->outputs[0]->shape) &&
        !node_is(node_producer(node, 0), "Transpose") && !swaps_for_matmul(node, &order))
        replace_transpose(run, "moves no data", node, &order);
}

/* Whether the node belongs with the convolution or pool before it, for a fusion here or in the
 * runtime. */
static bool is_epilogue(const Node *node, const Tensor *data) {
    if (!string_in_words(node->op->name,
                         "Add Subtract Multiply Divide ReLU PReLU Clamp BatchToSpace Squeeze"))
        return false;
    for (int port = 0, count = move_count_data_inputs(node); port < count; port++) {
        const Tensor *input = node_input(node, port);
        bool absorbed = move_input_is_free(input) && shape_absorbs(&data->shape, &input->shape);
        if (input != data && (count == 1 || !absorbed))
            return false;
    }
    return true;
}

static void sink_past_epilogue(PassRun *run, Node *window) {
    Node *transpose = tensor_only_reader(window->outputs[0]);
    Permutation order, after;
    while (!run->failed && transpose && permutation_of(transpose, &order)) {
        Node *next = tensor_only_reader(transpose->outputs[0]);
        if (!next || !is_epilogue(next, transpose->outputs[0]) ||
            !move_is_possible(next, &order, &after))
            return;
        Input *reader = next->outputs[0]->first_reader;
        move_node(run, "sink", next, &order);
        transpose = reader && !permutation_is_identity(&after) ? reader->tensor->producer : NULL;
    }
}

static bool only_adds_elements(const Node *node) {
    if (!node_is(node, "Pad"))
        return node_is(node, "SpaceToBatch");
    for (int port = 1; port <= 2; port++) {
        int64_t pads[MAX_RANK];
        int count = tensor_integers(node_input(node, port), pads, MAX_RANK);
        for (int i = 0; i < count; i++)
            if (pads[i] < 0)
                return false;
        if (count < 0)
            return false;
    }
    return true;
}

/* The layout in which `node` would have to run for the Transpose after it to vanish. */
static bool plan_hoist(const Node *node, const Permutation *order, Permutation *layout) {
    *layout = permutation_invert(order);
    if (node->outputs[0]->reader_count != 1)
        return false;
    if (node_reshapes_unit_axes(node) && only_adds_elements(node_producer(node, 0)))
        *layout =
            move_across_unit_axes(layout, &node->outputs[0]->shape, &node_input(node, 0)->shape);
    else if (!only_adds_elements(node))
        return false;
    Permutation after;
    return !permutation_is_identity(layout) && move_is_possible(node, layout, &after) &&
           !permutation_is_identity(&after);
}

static void hoist_past_padding(PassRun *run, Node *window) {
    Node *transpose = node_producer(window, 0);
    Permutation order, layout;
    while (!run->failed && transpose && permutation_of(transpose, &order) &&
           plan_hoist(node_producer(transpose, 0), &order, &layout)) {
        Node *moved = move_node(run, "hoist", node_producer(transpose, 0), &layout);
        merge_pair(run, transpose);
        transpose = moved->alive ? node_producer(moved, 0) : NULL;
    }
}

static void sink_transposes(PassRun *run) {
    NodeList transposes = {0};
    model_list_nodes(run->model, "Transpose", &transposes);
    bool has_none = transposes.count == 0;
    LIST_FREE(&transposes);
    if (has_none)
        return;

    pass_visit(run, "Transpose", merge_pair);
    bool refused = regions_sink(run, REACH_FURTHEST);
    pass_visit(run, "Transpose", merge_pair);
    if (refused) {
        regions_sink(run, REACH_CANCELLING);
        pass_visit(run, "Transpose", merge_pair);
    }
    pass_visit(run, WINDOW_OPS, sink_past_epilogue);
    pass_visit(run, WINDOW_OPS, hoist_past_padding);
    pass_visit(run, "Transpose", merge_pair);
    pass_visit(run, "Transpose", reshape_if_idle);
}

const Pass transpose_sinking_pass = {
    .name = "transpose-sinking",
    .phase = PHASE_MIDDLE,
    .summary = "Moves Transposes towards each other until they cancel",
    .formula = "op(Transpose(x, p)) -> Transpose(op(x), p), with op's axes and constants permuted\n"
               "Transpose(Transpose(x, p), q) -> Transpose(x, pq), or x",
    .condition = "A group of connected nodes moves only if that leaves fewer Transposes and no "
                 "more transposed elements. One Transpose also steps aside from a convolution's "
                 "padding, bias and activation. Layer normalisation stays on the last axis.",
    .benefit = "TensorFlow's channels-last ops each arrive between two Transposes. A network keeps "
               "one at each end, and the fusions see their nodes side by side.",
    .example = "x = Parameter() : f32[1,3,4,5]\n"
               "last = Transpose(x, [0, 2, 3, 1])\n"
               "biased = Add(last, [0.5, 1.5, 2.5])\n"
               "first = Transpose(ReLU(biased), [0, 3, 1, 2])\n"
               "y = Result(first)\n",
    .orderings = ORDERINGS(
        {.after = "fold-constants", .reason = "orders, axes and pads must be constants"},
        {.before = "dilated-conv-fusion",
         .reason = "Transposes stand between SpaceToBatch and the convolution"},
        {.before = "pad-fusion", .reason = "a Transpose stands between Pad and the convolution"},
        {.before = "conv-scale-fusion",
         .reason = "a Transpose stands between the convolution and its scale"}),
    .run = sink_transposes,
};
