#include "passes/middle/attention_path.h"

#include "src/rewrite/functions.h"

enum {
    MAX_READERS = 16
};

/* The one port that reads the tensor's values, not counting those of `ignored` ops. */
static Input *find_sole_reader(const Tensor *tensor, const char *ignored) {
    Input *found = NULL;
    if (tensor->reader_count > MAX_READERS)
        return NULL;
    FOR_EACH_READER (reader, tensor) {
        if (string_in_words(reader->node->op->name, ignored))
            continue;
        if (found)
            return NULL;
        found = reader;
    }
    return found;
}

static bool carries_scores(const Node *node, int port) {
    if (node_is(node, "Select"))
        return port > 0;
    return string_in_words(node->op->name,
                           port == 0 ? "Add Multiply Maximum Divide Subtract Reshape Convert"
                                     : "Add Multiply Maximum");
}

static bool pairs_computed_batches(const Node *product) {
    const Tensor *a = node_input(product, 0), *b = node_input(product, 1);
    return !a->constant && !b->constant && a->shape.rank >= 3 && a->shape.rank == b->shape.rank &&
           !node_flag(product, "transpose_a");
}

static bool trace_back(const Tensor *tensor, int depth, AttentionPath *path) {
    Node *node = tensor->producer;
    if (!element_is_real(tensor->type) || !find_sole_reader(tensor, "ShapeOf"))
        return false;
    if (node_is(node, "MatMul")) {
        path->scores = node;
        return pairs_computed_batches(node);
    }
    for (int port = 0; port < MIN(node->input_count, 3) && depth < MAX_ATTENTION_STEPS; port++) {
        if (carries_scores(node, port) && trace_back(node_input(node, port), depth + 1, path)) {
            path->before[path->before_count++] = (AttentionStep){node, port};
            return true;
        }
    }
    return false;
}

/* Select(IsNaN(p), ..., p) reads p twice. */
static Input *find_next_reader(const Tensor *tensor, AttentionPath *path) {
    Input *reader = find_sole_reader(tensor, "ShapeOf");
    if (reader || tensor->reader_count != 2 || path->nan_test)
        return reader;
    reader = find_sole_reader(tensor, "IsNaN");
    Node *test = reader && node_is(reader->node, "Select") ? node_producer(reader->node, 0) : NULL;
    if (!node_is(test, "IsNaN") || node_input(test, 0) != tensor ||
        test->outputs[0]->reader_count != 1)
        return NULL;
    path->nan_test = test;
    return reader;
}

static bool trace_forward(AttentionPath *path) {
    const Tensor *tensor = path->softmax->outputs[0];
    while (path->after_count < MAX_ATTENTION_STEPS && element_is_real(tensor->type)) {
        const Input *reader = find_next_reader(tensor, path);
        if (!reader)
            return false;
        AttentionStep step = {reader->node, input_port(reader)};
        if (node_is(step.node, "MatMul")) {
            path->context = step;
            return pairs_computed_batches(step.node) && !node_flag(step.node, "transpose_b");
        }
        if (!string_in_words(step.node->op->name, "Reshape Convert Select Transpose"))
            return false;
        path->after[path->after_count++] = step;
        tensor = step.node->outputs[0];
    }
    return false;
}

bool attention_path_find(Node *softmax, AttentionPath *path) {
    *path = (AttentionPath){.softmax = softmax};
    const Tensor *logits = node_input(softmax, 0);
    AxisSet axes;
    return node_axes(softmax, &axes) && axes == 1U << (logits->shape.rank - 1) &&
           trace_forward(path) && trace_back(logits, 0, path);
}

bool attention_operand_fits(const Shape *scores, const Shape *operand) {
    int extra = scores->rank - operand->rank;
    bool fits = extra >= 0 && operand->rank >= 0;
    for (int axis = 0; fits && axis < operand->rank; axis++)
        fits = scores->dims[axis + extra] != 1 || operand->dims[axis] == 1;
    return fits;
}
