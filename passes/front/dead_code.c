#include "src/rewrite/pass.h"

typedef struct Marker {
    bool *is_needed; /* by node id */
    NodeList pending;
} Marker;

static void mark(Marker *marker, Node *node) {
    if (node && node->alive && !marker->is_needed[node->id]) {
        marker->is_needed[node->id] = true;
        LIST_PUSH(&marker->pending, node);
    }
}

/* Control inputs count here, since they say which branch or loop a node belongs to. */
static void mark_needed(Marker *marker, const Graph *graph) {
    FOR_EACH_NODE (node, graph) {
        if (node_is_end(node) || node_is(node, "ir.Assign"))
            mark(marker, node);
    }
    while (marker->pending.count) {
        const Node *node = LIST_POP(&marker->pending);
        for (int port = 0; port < node->input_count; port++)
            mark(marker, node_producer(node, port));
        for (int i = 0; i < node->control_count; i++)
            mark(marker, node->controls[i]);
    }
}

static void sweep(PassRun *run, Marker *marker, const Graph *graph) {
    mark_needed(marker, graph);
    Node *last = graph->last;
    while (last && marker->is_needed[last->id])
        last = last->previous;
    Edit edit = pass_edit(run, "unused", last);
    edit.keep_unused = true;
    for (Node *node = last; node; node = node->previous)
        if (!marker->is_needed[node->id])
            edit_remove(&edit, node);
    pass_commit(run, &edit);
    FOR_EACH_NODE (node, graph) {
        for (int i = 0; i < node->body_count; i++)
            sweep(run, marker, node->bodies[i].graph);
    }
}

static void run_pass(PassRun *run) {
    Marker marker = {memory_allocate(run->model->node_count, sizeof(bool))};
    sweep(run, &marker, run->model->graph);
    free(marker.is_needed);
    LIST_FREE(&marker.pending);
}

const Pass dead_code_pass = {
    .name = "dead-code",
    .phase = PHASE_FRONT,
    .summary = "Removes the nodes that no output depends on",
    .formula = "a node from which no path leads to an output  ->  nothing",
    .condition = "Always. A model's inputs stay, even if nothing reads them. Later rewrites remove "
                 "what they leave unused by themselves.",
    .benefit = "Savers, training branches and unsupported ops that nothing needs are out of the "
               "way before lowering meets them.",
    .example = "x = Parameter() : f32[4]\n"
               "unused = Exp(x)\n"
               "relu = ReLU(x)\n"
               "y = Result(relu)\n",
    .run = run_pass,
};
