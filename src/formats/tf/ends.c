#include "src/formats/tf/ends.h"

#include "src/graph/assemble.h"

typedef enum Mark {
    AWAITED = 1 << 0,    /* a control input names it */
    FED = 1 << 1,        /* depends on a placeholder */
    INSIDE = 1 << 2,     /* lies in a loop or a branch */
    PREDICTION = 1 << 3, /* leads to a loss's logits */
    LABEL = 1 << 4,      /* leads to a loss's labels */
    TRAINING = 1 << 5,   /* depends on a loss, a gradient, a summary or a label */
    NEEDED = 1 << 6,     /* leads to an output */
} Mark;

typedef struct Search {
    Graph *graph;
    uint8_t *marks; /* by node id */
    NodeList pending;
    bool has_pruned_loops; /* so that an Exit which is still there was wanted */
    bool is_function;      /* frozen from a tf.function */
} Search;

#define LOSSES "tf.SoftmaxCrossEntropyWithLogits tf.SparseSoftmaxCrossEntropyWithLogits"
#define NO_RESULTS                                                                                 \
    "Const tf.Const tf.Placeholder tf.PlaceholderWithDefault tf.Variable tf.VariableV2 "           \
    "tf.VarHandleOp tf.ReadVariableOp tf.IsVariableInitialized tf.VarIsInitializedOp tf.Switch "   \
    "tf.RefSwitch tf.Enter tf.NextIteration tf.LoopCond tf.TensorArrayV3 tf.TensorArrayWriteV3 "   \
    "tf.TensorArrayScatterV3 tf.TensorArraySizeV3 tf.Print tf.ShardedFilename"

static const char *const effect_prefixes[] = {"tf.Assign", "tf.Apply", "tf.SparseApply",
                                              "tf.Restore", "tf.Save"};
static const char *const training_scopes[] = {"gradients/", "gradients_", "gradient_tape/"};

static bool starts_with_any(const char *string, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (string_starts_with(string, prefixes[i]))
            return true;
    return false;
}

static bool is_one_of(const Node *node, const char *ops) {
    return string_in_words(node->op->name, ops);
}

static bool has(const Search *search, const Node *node, unsigned marks) {
    return (search->marks[node->id] & marks) != 0;
}

static void reach(Search *search, Node *node, Mark mark) {
    if (!node || has(search, node, mark))
        return;
    search->marks[node->id] |= mark;
    LIST_PUSH(&search->pending, node);
}

/* Hands the mark on to everything that reads a pending node, but not to the ops in `stops`. */
static void spread_forward(Search *search, Mark mark, const char *stops) {
    while (search->pending.count) {
        const Node *node = LIST_POP(&search->pending);
        for (int port = 0; port < node->output_count; port++)
            FOR_EACH_READER (reader, node->outputs[port])
                if (!is_one_of(reader->node, stops))
                    reach(search, reader->node, mark);
    }
}

/* Control inputs count, since a branch may hang on its condition by nothing else. */
static void spread_back(Search *search, Mark mark) {
    while (search->pending.count) {
        const Node *node = LIST_POP(&search->pending);
        for (int port = 0; port < node->input_count; port++)
            reach(search, node_producer(node, port), mark);
        for (int i = 0; i < node->control_count; i++)
            if (!node_is(node->controls[i], "tf.Assert"))
                reach(search, node->controls[i], mark);
    }
}

static void reach_ops(Search *search, const char *ops, Mark mark) {
    FOR_EACH_NODE (node, search->graph)
        if (is_one_of(node, ops))
            reach(search, node, mark);
}

/* A branch's constants hang on its condition by a control input alone, from Identity(Switch). */
static void reach_gated(Search *search, Mark mark) {
    FOR_EACH_NODE (node, search->graph)
        for (int i = 0; i < node->control_count; i++) {
            const Node *pivot = node->controls[i];
            if (has(search, pivot, FED) && node_is(pivot, "tf.Identity") &&
                node_is(node_producer(pivot, 0), "tf.Switch"))
                reach(search, node, mark);
        }
}

static void mark_loss_operands(Search *search, int port, Mark mark) {
    FOR_EACH_NODE (node, search->graph)
        if (is_one_of(node, LOSSES))
            reach(search, node_producer(node, port), mark);
    spread_back(search, mark);
}

static bool starts_training(const Search *search, const Node *node) {
    if (node_is(node, "tf.Placeholder"))
        return has(search, node, LABEL) && !has(search, node, PREDICTION);
    return is_one_of(node, LOSSES) || strstr(node->op->name, "Summary") ||
           starts_with_any(node->name, training_scopes, COUNT_OF(training_scopes));
}

static void survey(Search *search) {
    size_t exits = 0, back_edges = 0;
    FOR_EACH_NODE (node, search->graph) {
        for (int i = 0; i < node->control_count; i++)
            search->marks[node->controls[i]->id] |= AWAITED;
        exits += node_is(node, "tf.Exit");
        back_edges += node_has_trait(node, OP_BACK_EDGE);
        search->is_function |=
            node_is(node, "tf.Placeholder") && node_attribute(node, "_user_specified_name");
    }
    search->has_pruned_loops = exits < back_edges;
    reach_ops(search, "tf.Placeholder", FED);
    spread_forward(search, FED, "");
    reach_gated(search, FED);
    spread_forward(search, FED, "");
    reach_ops(search, "tf.Enter tf.Switch tf.RefSwitch", INSIDE);
    reach_gated(search, INSIDE);
    spread_forward(search, INSIDE, "tf.Exit tf.Merge");
    mark_loss_operands(search, 0, PREDICTION);
    mark_loss_operands(search, 1, LABEL);
    FOR_EACH_NODE (node, search->graph)
        if (starts_training(search, node))
            reach(search, node, TRAINING);
    spread_forward(search, TRAINING, "");
}

static bool holds_no_numbers(const Node *node) {
    return string_in_words(node_string(node, "T", "?"), "string resource variant");
}

static bool computes_result(const Node *node) {
    return node->output_count > 0 && !is_one_of(node, NO_RESULTS) &&
           !starts_with_any(node->op->name, effect_prefixes, COUNT_OF(effect_prefixes));
}

/* The tests below go from the surest sign of an output to the weakest. */

static bool is_loose_end(const Search *search, const Node *node) {
    return !node_is_read(node) && computes_result(node) && !has(search, node, AWAITED | INSIDE);
}

/* A tf.function returns through Identity, Identity_1 and so on, and may leave dead nodes behind. */
static bool is_function_result(const Search *search, const Node *node) {
    if (!search->is_function || !node_is(node, "tf.Identity") ||
        !string_starts_with(node->name, "Identity") || node_is_read(node))
        return false;
    const char *rest = node->name + strlen("Identity");
    return rest[strspn(rest, "_0123456789")] == '\0';
}

static bool is_inference_result(const Search *search, const Node *node) {
    if (!is_loose_end(search, node) || has(search, node, TRAINING) || holds_no_numbers(node))
        return false;
    if (node_is(node, "tf.Exit"))
        return search->has_pruned_loops;
    return has(search, node, FED) || (node_is(node, "tf.Identity") && !strchr(node->name, '/'));
}

/* Only training reads it: the logits of a graph that was saved with its loss. */
static bool is_prediction(const Search *search, const Node *node) {
    if (!has(search, node, FED) || has(search, node, TRAINING | INSIDE) || !node_is_read(node))
        return false;
    for (int port = 0; port < node->output_count; port++)
        FOR_EACH_READER (reader, node->outputs[port])
            if (!has(search, reader->node, TRAINING))
                return false;
    return computes_result(node) && !is_one_of(node, "tf.Shape tf.ShapeN tf.Size tf.Rank");
}

static bool is_unread(const Search *search, const Node *node) {
    (void)search;
    return node->output_count > 0 && !node_is_read(node);
}

static bool (*const output_tests[])(const Search *search, const Node *node) = {
    is_function_result, is_inference_result, is_prediction, is_loose_end, is_unread,
};

static void add_results(Node *node) {
    bool has_by_products = string_starts_with(node->op->name, "tf.FusedBatchNorm") ||
                           is_one_of(node, "tf.Merge " LOSSES);
    for (int port = 0; port < (has_by_products ? 1 : node->output_count); port++)
        assemble_result(node->graph, node->outputs[port]->name, node->outputs[port]);
}

static void add_ends(Search *search, const NodeList *outputs) {
    for (size_t i = 0; i < outputs->count; i++)
        reach(search, outputs->items[i], NEEDED);
    spread_back(search, NEEDED);
    NodeList inputs = {0};
    FOR_EACH_NODE (node, search->graph)
        if (has(search, node, NEEDED) && node_is(node, "tf.Placeholder") &&
            node->output_count == 1 && node->outputs[0]->type != TYPE_UNKNOWN)
            LIST_PUSH(&inputs, node);
    for (size_t i = 0; i < outputs->count; i++)
        add_results(outputs->items[i]);
    for (size_t i = 0; i < inputs.count; i++)
        tf_make_input(inputs.items[i]->outputs[0], inputs.items[i]->outputs[0]->name);
    LIST_FREE(&inputs);
}

void tf_find_ends(Model *model) {
    Search search = {.graph = model->graph, .marks = memory_allocate(model->node_count, 1)};
    survey(&search);
    NodeList outputs = {0};
    for (size_t i = 0; i < COUNT_OF(output_tests) && outputs.count == 0; i++)
        FOR_EACH_NODE (node, model->graph)
            if (output_tests[i](&search, node))
                LIST_PUSH(&outputs, node);
    /* With none, a cycle may be the cause, which assemble_finish names. */
    if (outputs.count == 0)
        model_note(model, "no node of the graph looks like an output: name one with --output");
    add_ends(&search, &outputs);
    LIST_FREE(&outputs);
    LIST_FREE(&search.pending);
    free(search.marks);
}

void tf_substitute(Tensor *old, Tensor *replacement) {
    while (old->first_reader)
        assemble_connect(old->first_reader->node, input_port(old->first_reader), replacement);
    if (old->producer->output_count == 1)
        assemble_remove(old->producer);
}

Tensor *tf_make_input(Tensor *tensor, const char *name) {
    const Node *producer = tensor->producer;
    Node *input = assemble_parameter(producer->graph, producer->name, tensor->type, &tensor->shape);
    input->outputs[0]->name = name;
    tf_substitute(tensor, input->outputs[0]);
    return input->outputs[0];
}
