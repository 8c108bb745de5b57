#include "src/graph/assemble.h"

#include "src/graph/infer.h"
#include "src/graph/internal.h"

Graph *assemble_graph(Model *model) {
    Graph *graph = ARENA_NEW(&model->arena, Graph, 1);
    graph->model = model;
    graph->id = (uint32_t)model->graphs.count;
    LIST_PUSH(&model->graphs, graph);
    return graph;
}

Node *assemble_node(Graph *graph, const Op *op, const char *name, int input_count,
                    int output_count) {
    Node *node = node_create(graph, op, name ? name : "", input_count);
    node_create_outputs(node, output_count);
    node_register(node);
    node_link(node, NULL);
    return node;
}

Node *assemble_parameter(Graph *graph, const char *name, ElementType type, const Shape *shape) {
    Node *node = assemble_node(graph, model_find_op(graph->model, "Parameter"), name, 0, 1);
    node->outputs[0]->name = name;
    node->outputs[0]->type = type;
    node->outputs[0]->shape = *shape;
    return node;
}

Node *assemble_constant(Graph *graph, const char *name, const Constant *constant) {
    Node *node = assemble_node(graph, graph->model->const_op, name, 0, 1);
    tensor_set_constant(node->outputs[0], constant);
    return node;
}

Node *assemble_result(Graph *graph, const char *name, Tensor *tensor) {
    Node *node = assemble_node(graph, model_find_op(graph->model, "Result"), name, 1, 0);
    assemble_connect(node, 0, tensor);
    return node;
}

void assemble_connect(Node *node, int port, Tensor *tensor) {
    input_unlink(&node->inputs[port]);
    node->inputs[port].tensor = tensor;
    input_append(&node->inputs[port]);
}

bool assemble_attributes(Node *node, const Attribute *attributes, int count, Error *error) {
    return node_set_attributes(node, attributes, count, error);
}

void assemble_bodies(Node *node, const Body *bodies, int count) {
    node->bodies = bodies;
    node->body_count = count;
    for (int i = 0; i < count; i++)
        bodies[i].graph->owner = node;
}

void assemble_remove(Node *node) {
    if (!node->alive)
        return;
    for (int port = 0; port < node->input_count; port++)
        input_unlink(&node->inputs[port]);
    node_unlink(node);
}

typedef enum Visit {
    UNSEEN,
    OPEN,
    PLACED
} Visit;

typedef struct Frame {
    Node *node;
    int next; /* counts through its inputs, then its controls */
} Frame;

typedef struct Sorter {
    uint8_t *visits; /* by node id */
    LIST(Frame) stack;
    NodeList placed;
    Error *error;
} Sorter;

static void place(Sorter *sorter, Node *node) {
    sorter->visits[node->id] = PLACED;
    LIST_PUSH(&sorter->placed, node);
}

static bool is_plain_constant(const Node *node) {
    return node_is_const(node) && !node->control_count;
}

/* The next node that must come before the frame's and is not placed yet, constants apart. */
static Node *next_dependency(const Sorter *sorter, Frame *frame) {
    const Node *node = frame->node;
    while (frame->next < node->input_count + node->control_count) {
        int index = frame->next++;
        Node *other = index < node->input_count ? node_producer(node, index)
                                                : node->controls[index - node->input_count];
        if (other && other->alive && other->graph == node->graph &&
            sorter->visits[other->id] != PLACED && !node_has_trait(other, OP_BACK_EDGE) &&
            !(index < node->input_count && is_plain_constant(other)))
            return other;
    }
    return NULL;
}

static bool place_with_dependencies(Sorter *sorter, Node *start) {
    LIST_PUSH(&sorter->stack, (Frame){start});
    sorter->visits[start->id] = OPEN;
    while (sorter->stack.count) {
        Node *node = LIST_LAST(&sorter->stack).node;
        Node *other = next_dependency(sorter, &LIST_LAST(&sorter->stack));
        if (other && sorter->visits[other->id] == OPEN)
            return error_set(sorter->error,
                             "the graph has a cycle: node %s reads %s, which depends on it",
                             node->name, other->name);
        if (other) {
            sorter->visits[other->id] = OPEN;
            LIST_PUSH(&sorter->stack, (Frame){other});
            continue;
        }
        for (int port = 0; port < node->input_count; port++) {
            Node *producer = node_producer(node, port);
            if (producer && (!producer->alive || producer->graph != node->graph))
                return error_set(sorter->error, "node %s reads %s, which is not in its graph",
                                 node->name, producer->name);
            if (producer && is_plain_constant(producer) && sorter->visits[producer->id] != PLACED)
                place(sorter, producer);
        }
        place(sorter, node);
        sorter->stack.count--;
    }
    return true;
}

static bool sort_graph(Sorter *sorter, Graph *graph, int depth) {
    if (depth > MAX_BODY_DEPTH)
        return error_set(sorter->error, "node %s: bodies are nested more than %d deep",
                         graph->owner->name, MAX_BODY_DEPTH);
    sorter->placed.count = 0;
    FOR_EACH_NODE (node, graph) {
        bool waits_for_reader = is_plain_constant(node) && node_is_read(node);
        if (sorter->visits[node->id] == UNSEEN && !waits_for_reader &&
            !place_with_dependencies(sorter, node))
            return false;
    }
    graph->first = graph->last = NULL;
    graph->node_count = 0;
    for (size_t i = 0; i < sorter->placed.count; i++)
        node_link(sorter->placed.items[i], NULL);
    FOR_EACH_NODE (node, graph) {
        for (int i = 0; i < node->body_count; i++)
            if (!sort_graph(sorter, node->bodies[i].graph, depth + 1))
                return false;
    }
    return true;
}

static bool sort_model(Model *model, Error *error) {
    Sorter sorter = {.visits = memory_allocate(model->node_count, 1), .error = error};
    bool succeeded = sort_graph(&sorter, model->graph, 0);
    free(sorter.visits);
    LIST_FREE(&sorter.stack);
    LIST_FREE(&sorter.placed);
    return succeeded;
}

static void rename_node(Model *model, Map *taken, Node *node) {
    const char *stem = node->name;
    if (!*stem) {
        const char *tensor = node->output_count ? node->outputs[0]->name : NULL;
        stem = tensor && *tensor ? tensor : node->op->name;
    }
    /* The map leads from a name to the last number that was tried behind it. */
    const char *name = stem;
    for (unsigned *last = map_get(taken, stem); last && map_get(taken, name);)
        name = arena_format(&model->arena, "%s_%u", stem, ++*last);
    node->name = name;
    map_put(taken, name, ARENA_NEW(&model->arena, unsigned, 1));
}

/* Results are apart: their names are the outputs', which a node may well share. */
static void make_names_unique(Model *model) {
    Map taken = {0};
    NodeList nodes = {0}, clashing = {0};
    graph_list_nodes(model->graph, &nodes);
    map_reserve(&taken, nodes.count);
    unsigned *counters = memory_allocate(nodes.count, sizeof *counters);
    for (size_t i = 0; i < nodes.count; i++) {
        Node *node = nodes.items[i];
        if (*node->name && node_is(node, "Result"))
            continue;
        void **slot = map_slot(&taken, node->name);
        if (*slot || !*node->name)
            LIST_PUSH(&clashing, node);
        else
            *slot = &counters[i];
    }
    for (size_t i = 0; i < clashing.count; i++)
        rename_node(model, &taken, clashing.items[i]);
    free(counters);
    map_free(&taken);
    LIST_FREE(&nodes);
    LIST_FREE(&clashing);
}

bool assemble_check_ports(Node *node, Error *error) {
    if (node_has_trait(node, OP_OPAQUE))
        return true;
    if (!node_check_inputs(node, error) ||
        (!node->attribute_count && !node_set_attributes(node, NULL, 0, error)))
        return false;
    const OpEntry *entry = model_op_entry(node->graph->model, node->op);
    if (node->output_count < entry->least_outputs || node->output_count > entry->most_outputs)
        return error_set(error, "%s cannot have %d outputs", node->op->name, node->output_count);
    return true;
}

static bool declare_input(Tensor *input, Error *error) {
    const Graph *graph = input->producer->graph;
    for (int axis = 0; axis < input->shape.rank && !graph->owner; axis++)
        dim_declare(graph->model->symbols, &input->shape.dims[axis]);
    return infer_settle_shape(input, error);
}

static bool check_graph(Graph *graph, Error *error) {
    FOR_EACH_NODE (node, graph) {
        if (!assemble_check_ports(node, error))
            return error_add_context(error, "node %s", node->name);
        if (node_is(node, "Parameter") && !declare_input(node->outputs[0], error))
            return error_add_context(error, "input %s", node->name);
        for (int i = 0; i < node->body_count; i++)
            if (!check_graph(node->bodies[i].graph, error))
                return false;
    }
    return true;
}

bool assemble_finish(Model *model, Error *error) {
    if (!sort_model(model, error))
        return false;
    make_names_unique(model);
    return check_graph(model->graph, error) && infer_graph(model->graph, error);
}
