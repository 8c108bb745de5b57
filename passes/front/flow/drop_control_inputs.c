/* A control input orders two nodes, and carries no value. Without side effects, order is free. */
#include "src/rewrite/pass.h"

/* One rewrite for each graph: thousands of steps that change no value would only be in the way. */
static void drop_in_graph(PassRun *run, Graph *graph) {
    Node *first = graph->first;
    while (first && !first->control_count)
        first = first->next;
    if (!first)
        return;
    Edit edit = pass_edit(run, "drop", first);
    for (Node *node = first; node; node = node->next)
        edit_drop_controls(&edit, node);
    pass_commit(run, &edit);
}

static void drop_control_inputs(PassRun *run) {
    for (size_t i = 0; i < run->model->graphs.count && !run->failed; i++) {
        Graph *graph = run->model->graphs.items[i];
        if (graph->first && node_is_present(graph->first))
            drop_in_graph(run, graph);
    }
}

const Pass drop_control_inputs_pass = {
    .name = "drop-control-inputs",
    .phase = PHASE_FRONT,
    .summary = "Drops TensorFlow's control inputs",
    .formula = "op(x, ^other) -> op(x)",
    .condition = "Always. An assertion is no longer checked afterwards.",
    .benefit = "IR has no such edges. Asserts and NoOps become dead code.",
    .example = "x = Parameter() : f32[2]\n"
               "check = tf.Assert(tf.IsFinite(x))\n"
               "root = tf.Sqrt(x) after check\n"
               "y = Result(root)\n",
    .orderings = ORDERINGS({.after = "control-flow-recovery",
                            .reason = "control inputs tell which branch a constant belongs to"}),
    .run = drop_control_inputs,
};
