/* f(x) = x, for a node that is idle on these inputs. Equal shapes are part of the condition: a
 * neutral constant can still enlarge the result by broadcasting. */
#include "passes/middle/fusion.h"

static Tensor *first_input(const Node *node) {
    return node_input(node, 0);
}

static Tensor *sole_input(const Node *node) {
    return node->input_count == 1 ? node_input(node, 0) : NULL;
}

static Tensor *beside_neutral(const Node *node) {
    double neutral = !node_is(node, "Add") && !node_is(node, "Subtract");
    if (tensor_is_filled_with(node_input(node, 1), neutral))
        return node_input(node, 0);
    bool is_first =
        node_has_trait(node, OP_COMMUTATIVE) && tensor_is_filled_with(first_input(node), neutral);
    return is_first ? node_input(node, 1) : NULL;
}

static Tensor *untransposed(const Node *node) {
    int64_t order[MAX_RANK];
    int count = tensor_integers(node_input(node, 1), order, MAX_RANK);
    for (int axis = 0; axis < count; axis++)
        if (order[axis] != axis)
            return NULL;
    return count > 0 ? first_input(node) : NULL;
}

static Tensor *unpadded(const Node *node) {
    bool is_idle = tensor_is_filled_with(node_input(node, 1), 0) &&
                   tensor_is_filled_with(node_input(node, 2), 0);
    return is_idle ? first_input(node) : NULL;
}

/* Its ends must be constant: two sizes that a file names alike are not always alike. */
static Tensor *unsliced(const Node *node) {
    bool is_idle = tensor_is_filled_with(node_input(node, 3), 1) && node_input(node, 1)->constant &&
                   node_input(node, 2)->constant;
    return is_idle ? first_input(node) : NULL;
}

static Tensor *selected(const Node *node) {
    double condition;
    if (!constant_is_uniform(first_input(node)->constant, &condition))
        return NULL;
    return node_input(node, condition != 0 ? 1 : 2);
}

static bool holds_every_value(ElementType wide_type, ElementType narrow_type) {
    const ElementInfo *wide = element_info(wide_type), *narrow = element_info(narrow_type);
    if (!narrow_type || wide->lowest > narrow->lowest || wide->highest < narrow->highest)
        return false;
    if (narrow->is_real)
        return wide->is_real && wide->epsilon <= narrow->epsilon;
    return !wide->is_real || narrow->highest * wide->epsilon <= 2;
}

static Tensor *unconverted(const Node *node) {
    Tensor *input = first_input(node);
    if (input->type == node->outputs[0]->type || !node_is(input->producer, "Convert"))
        return input;
    Tensor *original = first_input(input->producer);
    return holds_every_value(input->type, original->type) ? original : NULL;
}

typedef struct Idleness {
    const char *op, *rule;
    /* The tensor that the node passes on, provided that type and shape stay the same. */
    Tensor *(*passed_on)(const Node *node);
    bool keeps_any_shape;
} Idleness;

static const Idleness idlenesses[] = {
    {"Add", "neutral-constant", beside_neutral},
    {"Subtract", "neutral-constant", beside_neutral},
    {"Multiply", "neutral-constant", beside_neutral},
    {"Divide", "neutral-constant", beside_neutral},
    {"Power", "neutral-constant", beside_neutral},
    {"Reshape", "same-shape", first_input},
    {"Squeeze", "same-shape", first_input},
    {"Broadcast", "same-shape", first_input},
    {"Tile", "same-shape", first_input},
    {"Identity", "identity", first_input, true},
    {"Transpose", "same-order", untransposed, true},
    {"Convert", "same-type", unconverted, true},
    {"Concat", "one-part", sole_input, true},
    {"Pad", "no-padding", unpadded, true},
    {"Slice", "whole-slice", unsliced},
    {"Select", "constant-condition", selected},
    {0},
};

static bool remove_if_idle(PassRun *run, Node *node) {
    const Idleness *row = idlenesses;
    while (row->op && !node_is(node, row->op))
        row++;
    Tensor *input = row->op ? row->passed_on(node) : NULL;
    if (!input)
        return false;
    const Tensor *output = node->outputs[0];
    if (input->type != output->type ||
        (!row->keeps_any_shape && !shape_same(&input->shape, &output->shape)))
        return false;
    Edit edit = pass_edit(run, row->rule, node);
    edit_replace(&edit, node, input);
    pass_commit(run, &edit);
    return true;
}

/* x op Broadcast(y, shape of x) = x op y, since the op broadcasts by itself. */
static Node *skip_broadcast(PassRun *run, Node *node, int port) {
    const Node *broadcast = node_producer(node, port);
    const Tensor *other = node_input(node, 1 - port);
    if (!node_is(broadcast, "Broadcast") || broadcast->input_count != 2 ||
        !string_equal(node_string(node, "auto_broadcast", ""), "numpy") ||
        !shape_same(&broadcast->outputs[0]->shape, &other->shape))
        return node;
    Tensor *inputs[] = {node_input(node, 0), node_input(node, 1)};
    inputs[port] = first_input(broadcast);
    Edit edit = pass_edit(run, "needless-broadcast", node);
    Node *direct = edit_add_like(&edit, node, TENSORS(inputs, 2));
    edit_replace_node(&edit, node, direct);
    pass_commit(run, &edit);
    return direct;
}

static void visit(PassRun *run, Node *node) {
    if (!node->input_count || remove_if_idle(run, node) || !node_has_trait(node, OP_ELEMENTWISE))
        return;
    for (int port = 1; port >= 0 && node->input_count == 2; port--) {
        Node *direct = skip_broadcast(run, node, port);
        if (direct == node)
            continue;
        if (!run->failed)
            remove_if_idle(run, direct);
        return;
    }
}

static void run_pass(PassRun *run) {
    pass_visit(run, NULL, visit);
}

const Pass identity_removal_pass = {
    .name = "identity-removal",
    .phase = PHASE_MIDDLE,
    .summary = "Removes the nodes that pass their input on unchanged",
    .formula = "Identity(x), x * 1, x + 0, a Convert or Reshape to what x is already  ->  x",
    .condition = "The result has the type and shape of x on every run. Two Converts cancel only if "
                 "the type between them holds every value.",
    .benefit = "They cost a copy each, and one of them between two nodes of a pattern would stop "
               "the fusion.",
    .example = "x = Parameter() : f32[4]\n"
               "cast = Convert(x, destination_type=f32)\n"
               "relu = ReLU(cast)\n"
               "y = Result(relu)\n",
    .orderings = ORDERINGS(
        {.after = "fold-constants", .reason = "a neutral constant may be computed by other nodes"}),
    .run = run_pass,
};
