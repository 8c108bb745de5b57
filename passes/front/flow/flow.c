#include "passes/front/flow/flow.h"

/* A file could chain thousands, and have each read through all of them. */
enum {
    MAX_IDENTITY_CHAIN = 256
};

bool node_is_one_of(const Node *node, const char *ops) {
    return node && string_in_words(node->op->name, ops);
}

Tensor *tensor_skip_identities(Tensor *tensor) {
    for (int i = 0; tensor && i < MAX_IDENTITY_CHAIN; i++) {
        const Node *node = tensor->producer;
        if (!node_is_one_of(node, "tf.Identity tf.IdentityN tf.StopGradient tf.Snapshot") ||
            !node_input(node, tensor->port))
            break;
        tensor = node_input(node, tensor->port);
    }
    return tensor;
}

Node *node_source(const Node *node, int port) {
    const Tensor *tensor = tensor_skip_identities(node_input(node, port));
    return tensor ? tensor->producer : NULL;
}

bool tensor_equals(Tensor *tensor, int64_t value) {
    int64_t found;
    tensor = tensor_skip_identities(tensor);
    return tensor_integer(tensor, &found) && element_is_integer(tensor->type) && found == value;
}

bool tensor_counts_from_zero(Tensor *tensor) {
    const Node *range = tensor ? tensor_skip_identities(tensor)->producer : NULL;
    return node_is(range, "tf.Range") && tensor_equals(node_input(range, 0), 0) &&
           node_input(range, 1) && tensor_equals(node_input(range, 2), 1);
}

const Body *node_find_body(const Node *node, const char *name) {
    for (int i = 0; i < node->body_count; i++)
        if (string_equal(node->bodies[i].name, name))
            return &node->bodies[i];
    return NULL;
}

Node *flow_add_node(Edit *edit, const char *op, NodeSpec spec) {
    spec.op = model_opaque_op(edit->model, "tf.", op);
    return edit_add(edit, &spec);
}

void flow_miss(PassRun *run, const char *rule, Node *site, Defect defect, const char *outcome) {
    defect.message =
        arena_format(&run->model->arena, "%s has %s; the pass needs %s. %s",
                     node_source_name(defect.culprit), defect.found, defect.expected, outcome);
    pass_miss(run, rule, site, defect);
}
