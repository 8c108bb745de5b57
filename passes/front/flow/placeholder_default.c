/* PlaceholderWithDefault(x) = x, as long as nobody feeds it. */
#include "src/rewrite/pass.h"

static void take_default(PassRun *run, Node *node) {
    if (!node_input(node, 0) || node->output_count != 1)
        return;
    Edit edit = pass_edit(run, "default", node);
    edit_replace(&edit, node, node_input(node, 0));
    pass_commit(run, &edit);
}

static void take_defaults(PassRun *run) {
    pass_visit(run, "tf.PlaceholderWithDefault", take_default);
}

const Pass placeholder_default_pass = {
    .name = "placeholder-default",
    .phase = PHASE_FRONT,
    .summary = "Gives each optional input its default value",
    .formula = "PlaceholderWithDefault(x) -> x",
    .condition = "--input does not name it, which would make it an input of the model.",
    .benefit = "Switches such as is_training become constants.",
    .example = "x = Parameter() : f32[2]\n"
               "keep = tf.PlaceholderWithDefault(f32(1))\n"
               "y = Result(tf.Mul(x, keep))\n",
    .orderings = ORDERINGS({.before = "branch-fold", .reason = "it makes conditions constant"}),
    .run = take_defaults,
};
