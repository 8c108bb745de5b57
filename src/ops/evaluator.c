#include "src/ops/evaluator.h"

#include "src/base/map.h"
#include "src/ops/plan.h"

/* Where a tensor's value is kept. */
typedef struct Slot {
    Array value;
    Array source; /* a Parameter's bound array, or a constant that is loaded once */
    uint32_t readers_left;
} Slot;

struct Plan {
    const Graph *graph;
    bool repeats;
    Slot *slots;
    size_t slot_count;
    Map slot_of_tensor;
    Array *inputs, *outputs; /* of the running node */
};

static Slot *find_slot(const Plan *plan, const Tensor *tensor) {
    return map_get_number(&plan->slot_of_tensor, tensor->id);
}

Plan *plan_create(const Graph *graph, bool repeats) {
    Plan *plan = memory_allocate(1, sizeof *plan);
    *plan = (Plan){.graph = graph, .repeats = repeats};
    int most_ports = 1;
    FOR_EACH_NODE (node, graph) {
        plan->slot_count += node->output_count;
        most_ports = MAX(most_ports, MAX(node->input_count, node->output_count));
    }
    plan->inputs = memory_allocate(most_ports, sizeof(Array));
    plan->outputs = memory_allocate(most_ports, sizeof(Array));
    Slot *next = plan->slots = memory_allocate(plan->slot_count + 1, sizeof(Slot));
    FOR_EACH_NODE (node, graph) {
        for (int port = 0; port < node->output_count; port++)
            *map_slot_number(&plan->slot_of_tensor, node->outputs[port]->id) = next++;
    }
    return plan;
}

void plan_free(Plan *plan) {
    for (size_t i = 0; i < plan->slot_count; i++) {
        array_free(&plan->slots[i].value);
        array_free(&plan->slots[i].source);
    }
    map_free(&plan->slot_of_tensor);
    free(plan->slots);
    free(plan->inputs);
    free(plan->outputs);
    free(plan);
}

void plan_bind(Plan *plan, const Node *parameter, const Array *array) {
    find_slot(plan, parameter->outputs[0])->source = array_view(array);
}

const Array *plan_result(const Plan *plan, const Node *result) {
    return &find_slot(plan, node_input(result, 0))->value;
}

bool plan_copy_result(const Plan *plan, const Node *result, Array *out, Error *error) {
    const Array *value = plan_result(plan, result);
    if (!array_allocate(out, value->type, &value->shape, error))
        return false;
    memcpy(out->data, value->data, array_size(value));
    return true;
}

static bool execute_op(Execution *execution, const Node *node, const Array *inputs, Array *outputs,
                       Error *error) {
    if (!op_can_evaluate(node->op))
        return error_set(error, "graphstep cannot evaluate this op");
    if (!node_has_trait(node, OP_OWNS_SHAPES))
        return op_evaluate(node, inputs, outputs, error);
    memset(outputs, 0, node->output_count * sizeof *outputs);
    Evaluation evaluation = {node, inputs, node->input_count, outputs, node->output_count, error};
    const BodyKernel *kernel = node->op->detail;
    if (kernel->run(execution, &evaluation))
        return true;
    for (int port = 0; port < node->output_count; port++)
        array_free(&outputs[port]);
    return false;
}

static bool supply_parameter(const Plan *plan, const Node *node, Error *error) {
    const Slot *slot = find_slot(plan, node->outputs[0]);
    if (slot->source.type == TYPE_UNKNOWN)
        return error_set(error, "nothing gives it a value");
    plan->outputs[0] = array_view(&slot->source);
    return true;
}

static bool supply_constant(const Plan *plan, const Node *node, Error *error) {
    const Constant *constant = node->outputs[0]->constant;
    if (!constant)
        return error_set(error, "it has no value");
    if (!plan->repeats)
        return constant_load(constant, &plan->outputs[0], error);
    Slot *slot = find_slot(plan, node->outputs[0]);
    if (!slot->source.data && !constant_load(constant, &slot->source, error))
        return false;
    plan->outputs[0] = array_view(&slot->source);
    return true;
}

static bool collect_inputs(const Plan *plan, const Node *node, Error *error) {
    for (int port = 0; port < node->input_count; port++) {
        const Tensor *tensor = node_input(node, port);
        const Slot *slot = tensor ? find_slot(plan, tensor) : NULL;
        if (!slot)
            return error_set(error, "input %d has no value", port);
        plan->inputs[port] = array_view(&slot->value);
    }
    return true;
}

static bool compute_outputs(const Plan *plan, Execution *execution, const Node *node,
                            Error *error) {
    if (node_is(node, "Parameter"))
        return supply_parameter(plan, node, error);
    if (node_is(node, "Const"))
        return supply_constant(plan, node, error);
    return collect_inputs(plan, node, error) &&
           execute_op(execution, node, plan->inputs, plan->outputs, error);
}

static void store_outputs(const Plan *plan, const Node *node) {
    for (int port = 0; port < node->output_count; port++) {
        Slot *slot = find_slot(plan, node->outputs[port]);
        array_free(&slot->value);
        slot->value = plan->outputs[port];
        slot->readers_left = node->outputs[port]->reader_count;
        if (slot->readers_left == 0)
            array_free(&slot->value);
    }
}

static void release_inputs(const Plan *plan, const Node *node) {
    for (int port = 0; port < node->input_count; port++) {
        Slot *slot = find_slot(plan, node_input(node, port));
        if (--slot->readers_left == 0)
            array_free(&slot->value);
    }
}

static bool run_node(const Plan *plan, Execution *execution, const Node *node, Error *error) {
    /* A Result never releases its input, which so outlasts the run. */
    if (node_is(node, "Result"))
        return collect_inputs(plan, node, error);
    if (!compute_outputs(plan, execution, node, error))
        return error_add_context(error, "%s %s", node->op->name, node_source_name(node));
    const Evaluator *evaluator = execution->evaluator;
    bool go_on =
        !evaluator->observe || evaluator->observe(evaluator->context, node, plan->outputs, error);
    store_outputs(plan, node);
    release_inputs(plan, node);
    return go_on;
}

bool plan_run(Plan *plan, Execution *execution, Error *error) {
    FOR_EACH_NODE (node, plan->graph) {
        if (!progress_report(execution->evaluator->progress, "running", execution->done,
                             execution->total, error) ||
            !run_node(plan, execution, node, error))
            return false;
        execution->done += !plan->graph->owner;
    }
    return true;
}

static void bind_parameters(Plan *plan, const Array *inputs) {
    NodeList parameters = {0};
    graph_list_parameters(plan->graph, &parameters);
    for (size_t i = 0; i < parameters.count; i++)
        plan_bind(plan, parameters.items[i], &inputs[i]);
    LIST_FREE(&parameters);
}

/* The last Result of a tensor takes its memory. */
static bool take_result(const Plan *plan, const Node *result, Array *out, Error *error) {
    Slot *slot = find_slot(plan, node_input(result, 0));
    if (--slot->readers_left > 0 || !slot->value.owned)
        return plan_copy_result(plan, result, out, error);
    *out = slot->value;
    slot->value = (Array){0};
    return true;
}

static bool take_results(const Plan *plan, Array *out, Error *error) {
    NodeList results = {0};
    graph_list_results(plan->graph, &results);
    size_t taken = 0;
    while (taken < results.count && take_result(plan, results.items[taken], &out[taken], error))
        taken++;
    bool complete = taken == results.count;
    while (!complete && taken > 0)
        array_free(&out[--taken]);
    LIST_FREE(&results);
    return complete;
}

bool evaluator_run(const Evaluator *evaluator, const Graph *graph, const Array *inputs,
                   Array *results, Error *error) {
    Execution execution = {.evaluator = evaluator, .total = graph->node_count};
    Plan *plan = plan_create(graph, false);
    bind_parameters(plan, inputs);
    bool succeeded = plan_run(plan, &execution, error) && take_results(plan, results, error);
    plan_free(plan);
    return succeeded;
}

bool evaluator_run_node(const Evaluator *evaluator, const Node *node, const Array *inputs,
                        Array *outputs, Error *error) {
    Execution execution = {.evaluator = evaluator, .total = 1};
    return execute_op(&execution, node, inputs, outputs, error);
}
