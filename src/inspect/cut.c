#include "src/inspect/cut.h"

#include "src/graph/assemble.h"
#include "src/inspect/cut_list.h"

typedef struct Cut {
    Model *model;
    CutList inputs, outputs;
    NodeList new_inputs; /* the Parameters that stand for inner tensors */
    Model *(*open_lowered)(void *context, Error *error);
    void *context;
    Model *lowered;
    Error *error;
} Cut;

static bool is_model_input(const Tensor *tensor) {
    return node_is(tensor->producer, "Parameter");
}

/* Shapes without names go to the model's inputs, in order. */
static bool name_bare_shapes(Cut *cut) {
    size_t bare = 0;
    for (size_t i = 0; i < cut->inputs.count; i++)
        bare += !cut->inputs.items[i].tensor;
    NodeList parameters = {0};
    graph_list_parameters(cut->model->graph, &parameters);
    size_t count = parameters.count;
    bool fits = bare == cut->inputs.count && bare == count;
    for (size_t i = 0; fits && i < count; i++) {
        cut->inputs.items[i].tensor = parameters.items[i]->outputs[0];
        cut->inputs.items[i].name = parameters.items[i]->name;
    }
    LIST_FREE(&parameters);
    return bare == 0 || fits ||
           error_set(
               cut->error,
               "the model has %zu input%s; give each a shape, or put a name before every shape",
               count, count == 1 ? "" : "s");
}

static bool check_distinct(const CutList *list, bool by_name, Error *error) {
    Map seen = {0};
    const char *twice = NULL;
    for (size_t i = 0; i < list->count && !twice; i++) {
        const CutPoint *point = &list->items[i];
        void **slot =
            by_name ? map_slot(&seen, point->name) : map_slot_number(&seen, point->tensor->id);
        twice = *slot ? point->name : NULL;
        *slot = &seen;
    }
    map_free(&seen);
    return !twice || error_set(error, "%s is named twice", twice);
}

static bool reshape_input(Cut *cut, const CutPoint *point) {
    Tensor *tensor = point->tensor;
    const Label was = tensor_label(cut->model->symbols, tensor);
    if (point->type && tensor->type && point->type != tensor->type)
        return error_set(cut->error, "%s is %s, and an input keeps its type", point->name,
                         was.text);
    tensor->type = tensor->type ? tensor->type : point->type;
    if (!point->has_shape)
        return true;
    Shape shape = point->shape;
    if (tensor->shape.rank >= 0 && shape.rank >= 0 && tensor->shape.rank != shape.rank)
        return error_set(cut->error, "%s is %s, so it needs %d sizes, not %d", point->name,
                         was.text, tensor->shape.rank, shape.rank);
    for (int i = 0; i < MIN(shape.rank, tensor->shape.rank); i++)
        if (shape.dims[i] == DIM_UNKNOWN && !dim_is_number(tensor->shape.dims[i]))
            shape.dims[i] = tensor->shape.dims[i];
    tensor->shape = shape;
    return true;
}

/* Whoever feeds a cut tensor chooses its dynamic sizes freely. */
static void take_missing_facts(CutPoint *point, const Tensor *tensor) {
    point->type = point->type ? point->type : tensor->type;
    if (point->has_shape || tensor->shape.rank < 0)
        return;
    point->has_shape = true;
    point->shape = tensor->shape;
    for (int i = 0; i < point->shape.rank; i++)
        if (!dim_is_number(point->shape.dims[i]))
            point->shape.dims[i] = DIM_UNKNOWN;
}

/* Reading is deterministic, so the other copy gives the same node the same id. */
static const Tensor *find_twin(const Model *lowered, const Tensor *tensor) {
    FOR_EACH_NODE (node, lowered->graph)
        if (node->id == tensor->producer->id && tensor->port < node->output_count)
            return node->outputs[tensor->port];
    return tensor;
}

static bool find_facts(Cut *cut, CutPoint *point) {
    take_missing_facts(point, point->tensor);
    if (point->type && point->has_shape)
        return true;
    if (!cut->lowered)
        cut->lowered = cut->open_lowered(cut->context, cut->error);
    if (cut->lowered)
        take_missing_facts(point, find_twin(cut->lowered, point->tensor));
    if (point->type && point->has_shape)
        return true;
    return error_set(cut->error, "the %s of %s is not known; write it as in '%s[1,3,?]{f32}'",
                     point->type ? "shape" : "type", point->name, point->name);
}

static void cut_at(Cut *cut, const CutPoint *point) {
    Tensor *inner = point->tensor;
    Node *parameter =
        assemble_parameter(cut->model->graph, point->name, point->type, &point->shape);
    while (inner->first_reader)
        assemble_connect(inner->first_reader->node, input_port(inner->first_reader),
                         parameter->outputs[0]);
    inner->name = NULL;
    LIST_PUSH(&cut->new_inputs, parameter);
}

static bool set_inputs(Cut *cut) {
    if (!name_bare_shapes(cut) || !check_distinct(&cut->inputs, false, cut->error))
        return false;
    for (size_t i = 0; i < cut->inputs.count; i++) {
        CutPoint *point = &cut->inputs.items[i];
        bool is_inner = !is_model_input(point->tensor);
        if (is_inner ? !find_facts(cut, point) : !reshape_input(cut, point))
            return false;
        if (is_inner)
            cut_at(cut, point);
    }
    return true;
}

static bool set_outputs(Cut *cut) {
    for (size_t i = 0; i < cut->outputs.count; i++)
        if (cut->outputs.items[i].has_shape || cut->outputs.items[i].type)
            return error_set(cut->error, "an output takes no shape or type");
    if (!check_distinct(&cut->outputs, true, cut->error))
        return false;
    NodeList old = {0};
    graph_list_results(cut->model->graph, &old);
    for (size_t i = 0; i < old.count; i++)
        assemble_remove(old.items[i]);
    LIST_FREE(&old);
    for (size_t i = 0; i < cut->outputs.count; i++)
        assemble_result(cut->model->graph, cut->outputs.items[i].name,
                        cut->outputs.items[i].tensor);
    return true;
}

static void need(Node *node, bool *is_needed, NodeList *needed) {
    if (!node || is_needed[node->id])
        return;
    is_needed[node->id] = true;
    LIST_PUSH(needed, node);
}

/* Control inputs count only where a TensorFlow branch is left, whose condition may hang on them.
 * Otherwise an assertion would keep the inputs that the user has cut away. */
static void mark_needed(const Graph *graph, bool *is_needed) {
    NodeList needed = {0};
    graph_list_results(graph, &needed);
    for (size_t i = 0; i < needed.count; i++)
        is_needed[needed.items[i]->id] = true;
    bool has_branches = false;
    for (int round = 0; round <= has_branches; round++)
        for (size_t i = 0; i < needed.count; i++) {
            const Node *node = needed.items[i];
            has_branches |= node_is(node, "tf.Merge");
            for (int port = 0; port < node->input_count; port++)
                need(node_producer(node, port), is_needed, &needed);
            for (int k = 0; round > 0 && k < node->control_count; k++)
                need(node->controls[k], is_needed, &needed);
        }
    LIST_FREE(&needed);
}

static bool remove_unneeded(Cut *cut) {
    Graph *graph = cut->model->graph;
    bool *is_needed = memory_allocate(cut->model->node_count, sizeof *is_needed);
    mark_needed(graph, is_needed);
    for (Node *node = graph->last, *previous; node; node = previous) {
        previous = node->previous;
        if (!is_needed[node->id])
            assemble_remove(node);
    }
    free(is_needed);
    for (size_t i = 0; i < cut->new_inputs.count; i++)
        if (!cut->new_inputs.items[i]->alive)
            return error_set(cut->error, "--input: no output depends on %s",
                             cut->new_inputs.items[i]->name);
    return true;
}

static bool apply(Cut *cut, const char *input, const char *output) {
    CutNames names = cut_names_collect(cut->model);
    bool has_inputs = !input || cut_list_parse(&names, input, &cut->inputs, cut->error);
    bool has_outputs =
        has_inputs && (!output || (cut_list_parse(&names, output, &cut->outputs, cut->error) &&
                                   set_outputs(cut)));
    cut_names_free(&names);
    if (has_inputs && !has_outputs)
        return error_add_context(cut->error, "--output");
    if (!has_inputs || !set_inputs(cut))
        return error_add_context(cut->error, "--input");
    return ((!output && !cut->new_inputs.count) || remove_unneeded(cut)) &&
           assemble_finish(cut->model, cut->error);
}

bool cut_model(Model *model, const char *input, const char *output,
               Model *(*open_lowered)(void *context, Error *error), void *context, Error *error) {
    Cut cut = {model, .open_lowered = open_lowered, .context = context, .error = error};
    bool succeeded = apply(&cut, input, output);
    LIST_FREE(&cut.inputs);
    LIST_FREE(&cut.outputs);
    LIST_FREE(&cut.new_inputs);
    if (cut.lowered)
        model_free(cut.lowered);
    return succeeded;
}
