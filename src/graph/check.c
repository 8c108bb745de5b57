#include "src/graph/check.h"

typedef struct Checker {
    uint32_t *readers; /* by tensor id: the input ports that were seen to read it */
    Error *error;
} Checker;

static bool check_inputs(Checker *checker, const Node *node) {
    for (int port = 0; port < node->input_count; port++) {
        const Tensor *tensor = node->inputs[port].tensor;
        if (!tensor && node_has_trait(node, OP_OPAQUE))
            continue;
        if (!tensor)
            return error_set(checker->error, "input %d: expected a tensor, found none", port);
        const Node *producer = tensor->producer;
        if (!producer->alive || producer->graph != node->graph)
            return error_set(checker->error,
                             "input %d: expected a producer in its graph, found %s, which is not",
                             port, producer->name);
        if (producer->order >= node->order && !node_has_trait(producer, OP_BACK_EDGE))
            return error_set(checker->error,
                             "input %d: expected %s to come earlier, found it later", port,
                             producer->name);
        checker->readers[tensor->id]++;
    }
    return true;
}

static bool check_output(const Checker *checker, const Node *node, int port) {
    const Tensor *tensor = node->outputs[port];
    if (tensor->producer != node || tensor->port != port)
        return error_set(checker->error, "output %d: expected it as the producer, found %s:%d",
                         port, tensor->producer->name, tensor->port);
    uint32_t listed = 0, seen = checker->readers[tensor->id];
    const Input *previous = NULL;
    for (const Input *reader = tensor->first_reader; reader && listed <= seen;
         previous = reader, reader = reader->next, listed++)
        if (reader->tensor != tensor || !reader->node->alive || reader->previous != previous)
            return error_set(checker->error, "output %d: expected only readers, found %s listed",
                             port, reader->node->name);
    if (listed != seen || tensor->reader_count != seen || tensor->last_reader != previous)
        return error_set(checker->error, "output %d: expected %u readers, found %u listed", port,
                         seen, listed);
    const Constant *value = tensor->constant;
    if (value ? value->type != tensor->type || !shape_same(&value->shape, &tensor->shape)
              : node_is_const(node))
        return error_set(checker->error, "output %d: expected a value of %s, found %s", port,
                         tensor_label(node->graph->model->symbols, tensor).text,
                         value ? "another" : "none");
    return true;
}

static bool check_end(const Body *body, const Node *inner, const char *op, Error *error) {
    if (inner && inner->alive && inner->graph == body->graph && node_is(inner, op))
        return true;
    return error_set(error, "%s: expected a link to one of its %ss, found %s", body->name, op,
                     inner ? inner->name : "none");
}

static bool check_links(const Body *body, const PortLink *links, int count, int port_count,
                        const char *op, Error *error) {
    for (int i = 0; i < count; i++) {
        if (links[i].port < 0 || links[i].port >= port_count)
            return error_set(error, "%s: expected a link to one of %d ports, found port %d",
                             body->name, port_count, links[i].port);
        if (!check_end(body, links[i].inner, op, error))
            return false;
    }
    return true;
}

static bool check_body(const Node *node, const Body *body, Error *error) {
    if (body->graph->owner != node)
        return error_set(error, "%s: expected the node as its owner, found another", body->name);
    for (int i = 0; i < body->back_edge_count; i++)
        if (!check_end(body, body->back_edges[i].result, "Result", error) ||
            !check_end(body, body->back_edges[i].parameter, "Parameter", error))
            return false;
    return check_links(body, body->inputs, body->input_count, node->input_count, "Parameter",
                       error) &&
           check_links(body, body->outputs, body->output_count, node->output_count, "Result",
                       error) &&
           (!body->iteration || check_end(body, body->iteration, "Parameter", error)) &&
           (!body->condition || check_end(body, body->condition, "Result", error));
}

static bool check_place(const Node *node, const Graph *graph, const Node *previous, Error *error) {
    if (!node->alive || node->graph != graph || node->previous != previous)
        return error_set(error, "expected it to be linked into its graph, found it loose");
    if (previous && previous->order >= node->order)
        return error_set(error, "expected an order above that of %s, found none", previous->name);
    return true;
}

static bool check_graph(Checker *checker, const Graph *graph) {
    Error *error = checker->error;
    size_t count = 0;
    const Node *previous = NULL;
    FOR_EACH_NODE (node, graph) {
        if (!check_place(node, graph, previous, error) || !check_inputs(checker, node))
            return error_add_context(error, "node %s", node->name);
        previous = node;
        count++;
    }
    if (count != graph->node_count || graph->last != previous)
        return error_set(error, "expected %zu nodes, found %zu", graph->node_count, count);
    FOR_EACH_NODE (node, graph) {
        bool is_sound = true;
        for (int port = 0; port < node->output_count && is_sound; port++)
            is_sound = check_output(checker, node, port);
        for (int i = 0; i < node->body_count && is_sound; i++)
            is_sound = check_body(node, &node->bodies[i], error) &&
                       check_graph(checker, node->bodies[i].graph);
        if (!is_sound)
            return error_add_context(error, "node %s", node->name);
    }
    return true;
}

bool model_check(const Model *model, Error *error) {
    Checker checker = {memory_allocate(model->tensor_count, sizeof(uint32_t)), error};
    bool is_sound = check_graph(&checker, model->graph);
    free(checker.readers);
    return is_sound;
}
