#include "passes/front/flow/copy.h"

#include "src/graph/assemble.h"

static bool mark(Map *seen, uint32_t id) {
    void **slot = map_slot_number(seen, id);
    bool is_new = !*slot;
    *slot = seen;
    return is_new;
}

static void reach(Closure *closure, Tensor *tensor) {
    if (!tensor)
        return;
    if (node_is(tensor->producer, "Parameter") ||
        (closure->stops && closure->stops(tensor, closure->context))) {
        if (mark(&closure->seen_tensors, tensor->id))
            LIST_PUSH(&closure->boundary, tensor);
    } else if (mark(&closure->seen_nodes, tensor->producer->id)) {
        LIST_PUSH(&closure->nodes, tensor->producer);
    }
}

void closure_extend(Closure *closure, Tensor *tensor) {
    size_t next = closure->nodes.count;
    reach(closure, tensor);
    for (; next < closure->nodes.count; next++) {
        const Node *node = closure->nodes.items[next];
        for (int port = 0; port < node->input_count; port++)
            reach(closure, node_input(node, port));
    }
}

bool closure_has(const Closure *closure, const Node *node) {
    return map_get_number(&closure->seen_nodes, node->id) ||
           (node->output_count && map_get_number(&closure->seen_tensors, node->outputs[0]->id));
}

void closure_free(Closure *closure) {
    LIST_FREE(&closure->nodes);
    LIST_FREE(&closure->boundary);
    map_free(&closure->seen_nodes);
    map_free(&closure->seen_tensors);
}

void copy_bind(Copy *copy, const Tensor *original, Tensor *substitute) {
    *map_slot_number(&copy->tensors, original->id) = substitute;
}

Tensor *copy_of(Copy *copy, const Tensor *original) {
    Tensor *tensor = original ? map_get_number(&copy->tensors, original->id) : NULL;
    if (tensor)
        return tensor;
    edit_fail(copy->edit, "%s is out of reach of the nodes that read it",
              original ? node_source_name(original->producer) : "an input");
    return edit_placeholder(copy->edit);
}

void copy_free(Copy *copy) {
    map_free(&copy->tensors);
}

static Node *copy_node(Copy *copy, const Node *node);

static PortLink *copy_links(Arena *arena, const Map *nodes, const PortLink *links, int count) {
    PortLink *copies = ARENA_NEW(arena, PortLink, count);
    for (int i = 0; i < count; i++) {
        copies[i] = links[i];
        copies[i].inner = map_get_number(nodes, links[i].inner->id);
    }
    return copies;
}

static Body copy_body(Edit *edit, const Body *body) {
    Arena *arena = &edit->model->arena;
    Body result = *body;
    result.graph = assemble_graph(edit->model);
    Graph *graph = edit->graph;
    Node *before = edit->before;
    edit_move_to(edit, result.graph, NULL);
    Copy copy = {edit};
    Map ends = {0};
    FOR_EACH_NODE (node, body->graph) {
        *map_slot_number(&ends, node->id) = copy_node(&copy, node);
    }
    edit_move_to(edit, graph, before);

    result.inputs = copy_links(arena, &ends, body->inputs, body->input_count);
    result.outputs = copy_links(arena, &ends, body->outputs, body->output_count);
    result.back_edges = ARENA_NEW(arena, BackEdge, body->back_edge_count);
    for (int i = 0; i < body->back_edge_count; i++)
        result.back_edges[i] = (BackEdge){map_get_number(&ends, body->back_edges[i].result->id),
                                          map_get_number(&ends, body->back_edges[i].parameter->id)};
    result.iteration = body->iteration ? map_get_number(&ends, body->iteration->id) : NULL;
    result.condition = body->condition ? map_get_number(&ends, body->condition->id) : NULL;
    map_free(&ends);
    copy_free(&copy);
    return result;
}

static Node *copy_operation(Copy *copy, const Node *node) {
    Edit *edit = copy->edit;
    NodeSpec spec = node_spec(node);
    Tensor **inputs = (Tensor **)spec.inputs.items;
    for (int port = 0; port < node->input_count; port++)
        inputs[port] = inputs[port] ? copy_of(copy, inputs[port]) : NULL;
    Body *bodies = ARENA_NEW(&edit->model->arena, Body, node->body_count);
    for (int i = 0; i < node->body_count && !edit->failed; i++)
        bodies[i] = copy_body(edit, &node->bodies[i]);
    spec.bodies = bodies;
    return edit_add(edit, &spec);
}

static Node *copy_node(Copy *copy, const Node *node) {
    Edit *edit = copy->edit;
    if (edit->model->node_count > MAX_NODES)
        edit_fail(edit, "the model would have more than %d nodes", MAX_NODES);
    Node *twin;
    if (node_is(node, "Const"))
        twin = edit_add_constant(edit, node->outputs[0]->constant)->producer;
    else if (node_is(node, "Parameter"))
        twin = edit_add_parameter(edit, NULL, node->outputs[0]->type, &node->outputs[0]->shape);
    else
        twin = copy_operation(copy, node);
    twin->name = node->name;
    twin->origin = node->origin;
    twin->refusal = node->refusal;
    for (int port = 0; port < MIN(node->output_count, twin->output_count); port++) {
        const Tensor *original = node->outputs[port];
        twin->outputs[port]->name = original->name;
        if (node_has_trait(node, OP_OPAQUE)) {
            twin->outputs[port]->type = original->type;
            twin->outputs[port]->shape = original->shape;
        }
        copy_bind(copy, original, twin->outputs[port]);
    }
    return twin;
}

void copy_closure(Copy *copy, Closure *closure) {
    LIST_SORT(&closure->nodes, node_compare_order);
    for (size_t i = 0; i < closure->nodes.count && !copy->edit->failed; i++)
        copy_node(copy, closure->nodes.items[i]);
}

void body_inline(Edit *edit, Node *node, const Body *body) {
    Copy copy = {edit};
    Closure closure = {0};
    for (int i = 0; i < body->input_count; i++)
        copy_bind(&copy, body->inputs[i].inner->outputs[0], node_input(node, body->inputs[i].port));
    Tensor **outputs = memory_allocate(node->output_count + 1, sizeof *outputs);
    for (int i = 0; i < body->output_count; i++) {
        int port = body->outputs[i].port;
        if (port < node->output_count && node->outputs[port]->reader_count)
            outputs[port] = node_input(body->outputs[i].inner, 0);
    }
    for (int port = 0; port < node->output_count; port++)
        closure_extend(&closure, outputs[port]);
    copy_closure(&copy, &closure);
    for (int port = 0; port < node->output_count; port++)
        outputs[port] = outputs[port] ? copy_of(&copy, outputs[port]) : NULL;
    edit_replace_outputs(edit, node, (Tensors){outputs, (size_t)node->output_count});
    free(outputs);
    closure_free(&closure);
    copy_free(&copy);
}
