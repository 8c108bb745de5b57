/* Result i of a While's body is Parameter i of the next iteration. */
#include "passes/front/flow/flow.h"
#include "passes/front/flow/loop_example.h"

static bool links_every_port(const PortLink *links, int count, int ports) {
    for (int i = 0; i < count; i++)
        if (links[i].port != i)
            return false;
    return count == ports;
}

/* The later loop passes can then see at a glance who reads a variable. */
static void bypass_identities(Edit *edit, Graph *graph) {
    FOR_EACH_NODE (node, graph) {
        for (int port = 0; port < node->input_count; port++)
            edit_set_input(edit, node, port, tensor_skip_identities(node_input(node, port)));
    }
}

static void add_back_edges(PassRun *run, Node *node) {
    const Body *step = node_find_body(node, "body"), *test = node_find_body(node, "cond");
    int count = node->input_count;
    if (!step || !test || step->back_edge_count || count == 0 || node->output_count != count ||
        !links_every_port(step->inputs, step->input_count, count) ||
        !links_every_port(step->outputs, step->output_count, count) ||
        !links_every_port(test->inputs, test->input_count, count) || test->output_count != 1)
        return;
    Body *bodies = ARENA_NEW(&run->model->arena, Body, 2);
    bodies[0] = *step;
    bodies[1] = *test;
    bodies[0].back_edges = ARENA_NEW(&run->model->arena, BackEdge, count);
    bodies[0].back_edge_count = count;
    for (int i = 0; i < count; i++)
        bodies[0].back_edges[i] = (BackEdge){step->outputs[i].inner, step->inputs[i].inner};

    Edit edit = pass_edit(run, "back edges", node);
    bypass_identities(&edit, step->graph);
    bypass_identities(&edit, test->graph);
    NodeSpec spec = {
        .inputs = node_inputs(node), .output_count = count, .bodies = bodies, .body_count = 2};
    edit_replace_node(&edit, node, flow_add_node(&edit, "While", spec));
    pass_commit(run, &edit);
}

static void add_all_back_edges(PassRun *run) {
    pass_visit(run, "tf.While tf.StatelessWhile", add_back_edges);
}

const Pass loop_back_edge_pass = {
    .name = "loop-back-edge",
    .phase = PHASE_FRONT,
    .summary = "Ties each loop variable's new value to its Parameter",
    .formula = "While(x1, ..., xn) -> the same, with back edges Result i -> Parameter i",
    .condition = "The body has one Parameter and one Result for each input.",
    .benefit = "The other loop passes can take a variable apart without renumbering the rest.",
    .example = EXAMPLE_WHILE(""),
    .orderings = ORDERINGS({.after = "control-flow-recovery", .reason = "that makes the While"}),
    .run = add_all_back_edges,
};
