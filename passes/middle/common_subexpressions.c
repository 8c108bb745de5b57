/* Two nodes of one op, with the same attributes and inputs, have the same outputs. Going through
 * the nodes in order finds whole repeated subgraphs, since their inputs have merged by then. */
#include "src/rewrite/functions.h"
#include "src/rewrite/pass.h"

static uint64_t mix(uint64_t hash, uint64_t part) {
    return (hash ^ part) * 0x9e3779b97f4a7c15U + (hash >> 29);
}

/* Agrees with constant_same: it never reads or computes a large constant. */
static uint64_t hash_constant(const Constant *constant) {
    uint64_t hash = 0;
    for (int axis = 0; axis < constant->shape.rank; axis++)
        hash = mix(hash, (uint64_t)constant->shape.dims[axis]);
    if (constant->bytes && constant->stored <= SMALL_ELEMENTS)
        return hash_bytes(constant->bytes, element_size(constant->type, constant->stored), hash);
    for (int i = 0; constant->recipe && i < constant->recipe->node->input_count; i++)
        hash = mix(hash, hash_constant(constant->recipe->inputs[i]));
    return mix(hash, (uintptr_t)constant->bytes);
}

static uint64_t hash_input(const Tensor *input) {
    return mix(1, node_is_const(input->producer) ? hash_constant(input->constant) : input->id);
}

static uint64_t hash_attribute(Value value) {
    if (value.kind == VALUE_INTEGERS)
        return hash_bytes(value.integers.items, value.integers.count * sizeof(int64_t), 0);
    if (value.kind == VALUE_STRING)
        return hash_bytes(value.string, strlen(value.string), 0);
    return value.kind <= VALUE_TYPE ? (uint64_t)value.integer : 0;
}

/* -1 and [2] may be the same axis. */
static bool reduces_known_axes(const Node *node, AxisSet *axes) {
    return node_has_trait(node, OP_REDUCTION) && node_axes(node, axes);
}

static uint64_t hash_node(const Node *node) {
    uint64_t hash = mix((uintptr_t)node->op, node->graph->id), inputs = 0;
    AxisSet axes;
    if (reduces_known_axes(node, &axes))
        return mix(mix(hash, hash_input(node_input(node, 0))),
                   (uint64_t)axes << 1 | node_flag(node, "keep_dims"));
    for (int port = 0; port < node->input_count; port++) {
        uint64_t input = hash_input(node_input(node, port));
        inputs = node_has_trait(node, OP_COMMUTATIVE) ? inputs + mix(input, input >> 32)
                                                      : mix(inputs, input);
    }
    for (int i = 0; i < node->attribute_count; i++)
        hash = mix(hash, hash_attribute(node->attributes[i].value));
    return mix(hash, inputs);
}

static bool inputs_same(const Node *a, const Node *b, bool crosswise) {
    AxisSet left, right;
    if (reduces_known_axes(a, &left) && reduces_known_axes(b, &right))
        return left == right && tensor_same(node_input(a, 0), node_input(b, 0));
    for (int port = 0; port < a->input_count; port++)
        if (!tensor_same(node_input(a, port), node_input(b, crosswise ? 1 - port : port)))
            return false;
    return true;
}

static bool repeats(const Node *node, const Node *earlier) {
    bool may_cross = node->input_count == 2 && node_has_trait(node, OP_COMMUTATIVE);
    return earlier->alive && earlier->graph == node->graph && node_same_operation(node, earlier) &&
           (inputs_same(node, earlier, false) || (may_cross && inputs_same(node, earlier, true)));
}

static void merge_in(PassRun *run, Map *seen, const NodeList *nodes) {
    for (size_t i = 0; i < nodes->count && pass_continue(run, i, nodes->count); i++) {
        Node *node = nodes->items[i];
        if (!node->alive || !node->op->infer || node_has_trait(node, OP_RANDOM | OP_OWNS_SHAPES))
            continue;
        void **earlier = map_slot_number(seen, hash_node(node));
        if (*earlier && repeats(node, *earlier)) {
            Edit edit = pass_edit(run, "repeated", node);
            edit_replace_node(&edit, node, *earlier);
            pass_commit(run, &edit);
        } else {
            *earlier = node;
        }
    }
}

static void run_pass(PassRun *run) {
    NodeList nodes = {0};
    Map seen = {0};
    graph_list_nodes(run->model->graph, &nodes);
    merge_in(run, &seen, &nodes);
    map_free(&seen);
    LIST_FREE(&nodes);
}

static const char formula[] = "a = f(x), b = f(x)  ->  a = f(x), b = a";

static const char condition[] = "Op, attributes and inputs are the same, and the op is not random. "
                                "Small constants count as the same if their values are.";

static const char example[] = "x = Parameter() : f32[4]\n"
                              "first = Exp(x)\n"
                              "second = Exp(x)\n"
                              "sum = Add(first, second)\n"
                              "y = Result(sum)\n";

const Pass common_subexpressions_pass = {
    .name = "common-subexpressions",
    .phase = PHASE_MIDDLE,
    .summary = "Computes once what the graph computes twice",
    .formula = formula,
    .condition = condition,
    .benefit = "Less work. And where a pattern needs one tensor in two places, a model that "
               "computes it twice would not match.",
    .example = example,
    .orderings = ORDERINGS(
        {.after = "identity-removal", .reason = "an idle node makes one tensor look like two"}),
    .run = run_pass,
};

const Pass final_merging_pass = {
    .name = "final-merging",
    .phase = PHASE_BACK,
    .summary = "Computes once what the other passes have written twice",
    .formula = formula,
    .condition = condition,
    .benefit = "Each fused attention prepares its mask, and all layers can share that work.",
    .example = example,
    .run = run_pass,
};
