/* Merge(f(Switch(x, c):0), g(Switch(x, c):1)) is g(x) where c is true, and f(x) where it is false.
 * The side that is not taken loses its readers, and goes. */
#include "passes/front/flow/copy.h"
#include "passes/front/flow/flow.h"
#include "passes/front/flow/scopes.h"

static void fold_merge(PassRun *run, const Join *join) {
    if (!node_is_present(join->merge) || !join->sides)
        return;
    int side = predicate_side(join->sides->scope->predicate, join->merge->input_count);
    if (side < 0)
        return;
    Edit edit = pass_edit(run, "Merge on a constant", join->merge);
    int port = join->sides[side].port;
    Tensor *outputs[] = {node_input(join->merge, port), BUILD(&edit, "i32($0)", port)};
    edit_replace_outputs(&edit, join->merge, TENSORS(outputs, 2));
    pass_commit(run, &edit);
}

static void fold_switch(PassRun *run, Node *node) {
    int side = predicate_side(switch_predicate(node), node->output_count);
    if (!node_is_present(node) || side < 0 || !node_input(node, 0))
        return;
    Edit edit = pass_edit(run, "Switch on a constant", node);
    edit_redirect(&edit, node->outputs[side], node_input(node, 0));
    pass_commit(run, &edit);
}

static void fold_if(PassRun *run, Node *node) {
    int side = predicate_side(tensor_skip_identities(node_input(node, 0)), 2);
    const Body *taken = node_find_body(node, side ? "then_branch" : "else_branch");
    if (side < 0 || !taken)
        return;
    Edit edit = pass_edit(run, "If on a constant", node);
    body_inline(&edit, node, taken);
    edit_commit(&edit); /* a branch with a cycle cannot be copied; lowering gets a second chance */
}

static void fold_branches(PassRun *run) {
    Scopes scopes = scopes_find(run->model);
    for (size_t i = 0; i < scopes.joins.count && pass_continue(run, i, scopes.joins.count); i++)
        fold_merge(run, &scopes.joins.items[i]);
    for (size_t i = 0; i < scopes.switches.count && !run->failed; i++)
        fold_switch(run, scopes.switches.items[i]);
    scopes_free(&scopes);
    pass_visit(run, "tf.If tf.StatelessIf", fold_if);
}

const Pass branch_fold_pass = {
    .name = "branch-fold",
    .phase = PHASE_FRONT,
    .summary = "Keeps the side of a condition that is always taken",
    .formula = "Merge(f(Switch(x, true):0), g(Switch(x, true):1)) -> g(x)\n"
               "If(true, x) -> then_branch(x)",
    .condition = "The condition is a constant. One that follows from shapes folds in tf-lower.",
    .benefit = "Removes the training side of BatchNorm and dropout, with ops that IR lacks.",
    .example = "x = Parameter() : f32[2]\n"
               "training = Const([false]) : boolean[]\n"
               "gate = tf.Switch(x, training) : f32[2], f32[2]\n"
               "joined = tf.Merge(tf.Tanh(gate:0), tf.Neg(gate:1))\n"
               "y = Result(joined)\n",
    .orderings = ORDERINGS(
        {.before = "control-flow-recovery", .reason = "a constant condition needs no bodies"}),
    .run = fold_branches,
};
