/* A call is its function's body on the call's inputs. */
#include "passes/front/flow/copy.h"
#include "passes/front/flow/flow.h"

static void inline_calls(PassRun *run) {
    NodeList calls = {0};
    model_list_nodes(run->model, "tf.PartitionedCall tf.StatefulPartitionedCall", &calls);
    /* Deepest first: a copy of a body then holds no call that is missing from this list. */
    for (int depth = MAX_BODY_DEPTH; depth >= 0; depth--)
        for (size_t i = 0; i < calls.count && pass_continue(run, i, calls.count); i++) {
            Node *call = calls.items[i];
            const Body *function = node_find_body(call, "f");
            if (!function || MIN(graph_depth(call->graph), MAX_BODY_DEPTH) != depth ||
                !node_is_present(call))
                continue;
            Edit edit = pass_edit(run, "call", call);
            body_inline(&edit, call, function);
            pass_commit(run, &edit);
        }
    LIST_FREE(&calls);
}

const Pass inline_calls_pass = {
    .name = "inline-calls",
    .phase = PHASE_FRONT,
    .summary = "Replaces each call of a TensorFlow function by the function's nodes",
    .formula = "PartitionedCall(x, f) -> f(x)",
    .condition = "Always. Only the nodes behind outputs that are read are kept.",
    .benefit = "IR has no calls, and patterns can match across them.",
    .example = "x = Parameter() : f32[2]\n"
               "call = tf.PartitionedCall(x) : f32[2]\n"
               "f {\n"
               "    argument = Parameter() : f32[2]\n"
               "    value = Result(tf.Tanh(argument))\n"
               "    input(0, argument)\n"
               "    output(0, value)\n"
               "}\n"
               "y = Result(call)\n",
    .orderings = ORDERINGS(
        {.after = "control-flow-recovery",
         .reason = "two copies of a function would share their frames' names"},
        {.before = "loop-back-edge", .reason = "a call would hide a loop's counter and lists"}),
    .run = inline_calls,
};
