/* A tensor's rank is the length of its shape. */
#include "src/rewrite/pass.h"

static void decompose(PassRun *run, Node *node) {
    if (!node_input(node, 0))
        return;
    Edit edit = pass_edit(run, "shape of shape", node);
    edit_replace(
        &edit, node,
        BUILD(&edit, "Squeeze(ShapeOf(ShapeOf($0), output_type=i32), [0])", node_input(node, 0)));
    pass_commit(run, &edit);
}

static void decompose_all(PassRun *run) {
    pass_visit(run, "tf.Rank", decompose);
}

const Pass rank_decompose_pass = {
    .name = "rank-decompose",
    .phase = PHASE_FRONT,
    .summary = "Spells Rank with two ShapeOfs",
    .formula = "Rank(x) -> Squeeze(ShapeOf(ShapeOf(x)))",
    .condition = "Always.",
    .benefit = "IR has no Rank. The result folds wherever the rank is known.",
    .example = "x = Parameter() : f32[2,3]\n"
               "y = Result(tf.Rank(x))\n",
    .run = decompose_all,
};
