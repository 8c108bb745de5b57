#include "src/formats/tf/variables.h"

#include "src/formats/tf/bundle.h"
#include "src/formats/tf/ends.h"
#include "src/graph/assemble.h"

#define VARIABLES "tf.VarHandleOp tf.VariableV2 tf.Variable"

enum {
    MAX_HOPS = 4 * MAX_BODY_DEPTH /* ends the walk in a cycle of Identities */
};

typedef struct Restorer {
    Bundle bundle;
    Map arguments; /* a function's Parameter, by id, to the Input that the caller passes */
} Restorer;

static void index_arguments(Restorer *restorer, Node *call) {
    for (const Body *body = call->bodies; body && body < call->bodies + call->body_count; body++)
        for (int i = 0; i < body->input_count; i++)
            *map_slot_number(&restorer->arguments, body->inputs[i].inner->id) =
                &call->inputs[body->inputs[i].port];
}

/* Looks through Identities and out of calls. */
static Tensor *find_source(const Restorer *restorer, Tensor *tensor) {
    for (int hop = 0; hop < MAX_HOPS; hop++) {
        const Node *producer = tensor->producer;
        const Input *argument = map_get_number(&restorer->arguments, producer->id);
        if (argument)
            tensor = argument->tensor;
        else if (node_is(producer, "tf.Identity") && producer->input_count == 1)
            tensor = node_input(producer, 0);
        else
            break;
    }
    return tensor;
}

static const char *restored_key(const Tensor *value) {
    const Node *restore = value->producer;
    if (!node_is(restore, "tf.RestoreV2") || restore->input_count < 2)
        return NULL;
    Strings keys = node_strings(node_producer(restore, 1), "value");
    return (size_t)value->port < keys.count ? keys.items[value->port] : NULL;
}

static bool restore_assigned(Restorer *restorer, const Node *assign, Error *error) {
    Tensor *handle = find_source(restorer, node_input(assign, 0));
    const Node *variable = handle->producer;
    const char *key = restored_key(find_source(restorer, node_input(assign, 1)));
    if (!key || !string_in_words(variable->op->name, VARIABLES) || variable->refusal)
        return true;
    const Constant *value;
    if (!bundle_read(&restorer->bundle, key, &value, error))
        return false;
    if (value) {
        Tensor *restored = assemble_constant(variable->graph, variable->name, value)->outputs[0];
        restored->name = handle->name;
        tf_substitute(handle, restored);
    }
    return true;
}

static bool restore_all(Restorer *restorer, const NodeList *nodes, Error *error) {
    for (size_t i = 0; i < nodes->count; i++) {
        Node *node = nodes->items[i];
        if (string_in_words(node->op->name, "tf.Assign tf.AssignVariableOp") &&
            node->input_count == 2 && !restore_assigned(restorer, node, error))
            return false;
    }
    return true;
}

static bool writes_variable(const Node *node) {
    static const char *const prefixes[] = {"tf.Assign", "tf.ResourceScatter", "tf.ResourceApply",
                                           "tf.ResourceStridedSliceAssign"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (string_starts_with(node->op->name, prefixes[i]))
            return node->input_count > 0;
    return false;
}

static void reach(Map *seen, NodeList *nodes, Node *node) {
    void **slot = map_slot_number(seen, node->id);
    if (!*slot && node->alive)
        LIST_PUSH(nodes, node);
    *slot = node;
}

/* What the outputs read or wait for. A function's writes all happen when it is called. */
static void list_running_nodes(const Graph *graph, NodeList *nodes) {
    Map seen = {0};
    graph_list_results(graph, nodes);
    for (size_t i = 0; i < nodes->count; i++) {
        const Node *node = nodes->items[i];
        for (int port = 0; port < node->input_count; port++)
            reach(&seen, nodes, node_producer(node, port));
        for (int k = 0; k < node->control_count; k++)
            reach(&seen, nodes, node->controls[k]);
        for (int k = 0; k < node->body_count; k++)
            FOR_EACH_NODE (inner, node->bodies[k].graph)
                reach(&seen, nodes, inner);
    }
    map_free(&seen);
}

/* Such a variable is no constant. If no output depends on it, it goes with the dead code. */
static void refuse_state(const Restorer *restorer, Model *model) {
    NodeList nodes = {0};
    list_running_nodes(model->graph, &nodes);
    for (size_t i = 0; i < nodes.count; i++) {
        const Node *writer = nodes.items[i];
        if (!writes_variable(writer))
            continue;
        Node *variable = find_source(restorer, node_input(writer, 0))->producer;
        if (string_in_words(variable->op->name, VARIABLES) && !variable->refusal)
            variable->refusal = arena_format(
                &model->arena,
                "%s writes this variable on every run, and IR from graphstep keeps no state: "
                "make the state an input and an output of the signature",
                writer->name);
    }
    LIST_FREE(&nodes);
}

static bool has_variables(const Graph *graph) {
    FOR_EACH_NODE (node, graph)
        if (string_in_words(node->op->name, VARIABLES))
            return true;
    return false;
}

bool tf_restore_variables(Model *model, const char *folder, Error *error) {
    if (!has_variables(model->graph))
        return true;
    const char *prefix = arena_format(&model->arena, "%s/variables/variables", folder);
    Restorer restorer = {0};
    NodeList nodes = {0};
    graph_list_nodes(model->graph, &nodes);
    for (size_t i = 0; i < nodes.count; i++)
        index_arguments(&restorer, nodes.items[i]);
    refuse_state(&restorer, model);
    bool ok = bundle_open(&restorer.bundle, model, prefix, error) &&
              restore_all(&restorer, &nodes, error);
    LIST_FREE(&nodes);
    map_free(&restorer.arguments);
    bundle_close(&restorer.bundle);
    return ok;
}
