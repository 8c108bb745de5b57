#include "passes/middle/layout/regions.h"

#include "passes/middle/layout/moves.h"

/* Stands for a dynamic dimension where sizes are compared. */
#define TYPICAL_DIMENSION 64.0

/* What a region would have afterwards, less what it has. */
typedef struct Balance {
    int transposes;
    int reshapes; /* Transposes that move no data */
    double elements;
    bool unsettles_convolution;
} Balance;

typedef struct TensorPlan {
    Permutation layout; /* of the Transpose that would produce it; rank 0 for none */
    bool is_pinned;     /* no Transpose passes its readers */
    uint32_t parent;    /* union-find over tensor ids */
    Balance balance;    /* of the region, at its root */
} TensorPlan;

typedef struct NodePlan {
    Permutation layout; /* of the Transpose that would pass it; rank 0 if it stays */
    bool cancels;       /* a Transpose that undoes its input's layout */
    bool is_left_out;
    int data_inputs;
    uint32_t region;
} NodePlan;

typedef struct Plan {
    Reach reach;
    NodeList order;
    TensorPlan *tensors;
    NodePlan *nodes;
} Plan;

static uint32_t find_region(Plan *plan, uint32_t id) {
    while (plan->tensors[id].parent != id) {
        plan->tensors[id].parent = plan->tensors[plan->tensors[id].parent].parent;
        id = plan->tensors[id].parent;
    }
    return id;
}

static const Permutation *layout_of(const Plan *plan, const Tensor *tensor) {
    const Permutation *layout = &plan->tensors[tensor->id].layout;
    return layout->rank ? layout : NULL;
}

/* Whether this input would read its tensor from before the Transpose. */
static bool follows(const Plan *plan, const Input *input) {
    const NodePlan *reader = &plan->nodes[input->node->id];
    const Permutation *layout = layout_of(plan, input->tensor);
    if (!layout || plan->tensors[input->tensor->id].is_pinned ||
        layout->rank != reader->layout.rank || input_port(input) >= reader->data_inputs)
        return false;
    Permutation inverse = permutation_invert(&reader->layout);
    Shape wanted = permutation_source_shape(&reader->layout, &input->tensor->shape);
    return permutation_cancels(layout, &inverse, &wanted);
}

static double estimate_elements(const Shape *shape) {
    double count = 1;
    for (int i = 0; i < shape->rank; i++)
        count *= dim_is_number(shape->dims[i]) ? (double)shape->dims[i] : TYPICAL_DIMENSION;
    return count;
}

/* The largest data input that has a layout: it has the most to gain. */
static const Tensor *find_lead(const Plan *plan, const Node *node) {
    const Tensor *lead = NULL;
    int data_inputs = -1;
    for (int port = 0; port < node->input_count; port++) {
        const Tensor *input = node_input(node, port);
        if (!input || !layout_of(plan, input) || plan->tensors[input->id].is_pinned)
            continue;
        if (data_inputs < 0)
            data_inputs = move_count_data_inputs(node);
        if (port < data_inputs &&
            (!lead || estimate_elements(&input->shape) > estimate_elements(&lead->shape)))
            lead = input;
    }
    return lead;
}

static bool may_grow_unseen(const Node *node) {
    if (!node_is(node, "Interpolate") && !node_is(node, "Tile"))
        return false;
    const Shape *input = &node_input(node, 0)->shape, *output = &node->outputs[0]->shape;
    for (int i = 0; i < output->rank; i++)
        if (!dim_is_number(output->dims[i]) && output->dims[i] != input->dims[i])
            return true;
    return false;
}

static bool centres_last_axis(const Node *node) {
    AxisSet axes;
    int rank = node_input(node, 0)->shape.rank;
    if (!tensor_axes(node_input(node, 1), rank, &axes) || axes != 1U << (rank - 1))
        return false;
    FOR_EACH_READER (reader, node->outputs[0])
        if (string_in_words(reader->node->op->name, "Subtract SquaredDifference"))
            return true;
    return node_is(node, "MVN");
}

/* Layer normalisation is quickest along the last axis. Written out, it reads its input at several
 * nodes, which must stay together. */
static void set_layout(Plan *plan, const Tensor *tensor, const Permutation *order,
                       uint32_t region) {
    TensorPlan *own = &plan->tensors[tensor->id];
    *own = (TensorPlan){*order, .parent = region};
    FOR_EACH_READER (reader, tensor)
        own->is_pinned |= (node_is(reader->node, "MVN") || node_is(reader->node, "ReduceMean")) &&
                          input_port(reader) == 0 && centres_last_axis(reader->node);
}

static void plan_transpose(Plan *plan, const Node *node, const Permutation *order) {
    const Tensor *input = node_input(node, 0), *output = node->outputs[0];
    const Permutation *layout = layout_of(plan, input);
    NodePlan *own = &plan->nodes[node->id];
    own->cancels = layout && permutation_cancels(layout, order, &output->shape);
    own->region = own->cancels ? input->id : output->id;
    if (!own->cancels)
        set_layout(plan, output, order, output->id);
}

static void plan_node(Plan *plan, const Node *node) {
    Permutation order;
    if (permutation_of(node, &order)) {
        plan_transpose(plan, node, &order);
        return;
    }
    NodePlan *own = &plan->nodes[node->id];
    const Tensor *lead = own->is_left_out ? NULL : find_lead(plan, node);
    if (!lead || !move_is_possible(node, layout_of(plan, lead), &order) ||
        (plan->reach == REACH_FURTHEST && may_grow_unseen(node)))
        return;
    own->layout = *layout_of(plan, lead);
    own->data_inputs = move_count_data_inputs(node);
    own->region = find_region(plan, lead->id);
    for (int port = 0; port < own->data_inputs; port++)
        if (follows(plan, &node->inputs[port]))
            plan->tensors[find_region(plan, node_input(node, port)->id)].parent = own->region;
    for (int port = 0; port < node->output_count && !permutation_is_identity(&order); port++)
        set_layout(plan, node->outputs[port], &order, own->region);
}

static void plan_all(Plan *plan) {
    for (size_t i = 0; i < plan->order.count; i++)
        plan_node(plan, plan->order.items[i]);
}

static bool leads_to_cancelling(const Plan *plan, const Node *node) {
    if (!layout_of(plan, node->outputs[0]))
        return true;
    for (int port = 0; port < node->output_count; port++)
        FOR_EACH_READER (reader, node->outputs[port]) {
            const NodePlan *next = &plan->nodes[reader->node->id];
            if (next->cancels ||
                (follows(plan, reader) && !next->is_left_out && !node_is(reader->node, "ShapeOf")))
                return true;
        }
    return false;
}

/* Plans again, without the nodes past which a Transpose would only be stranded. */
static void plan_prune(Plan *plan, const Model *model) {
    for (size_t i = plan->order.count; i-- > 0;) {
        const Node *node = plan->order.items[i];
        NodePlan *own = &plan->nodes[node->id];
        own->is_left_out = own->layout.rank && !leads_to_cancelling(plan, node);
    }
    for (size_t i = 0; i < plan->order.count; i++) {
        NodePlan *own = &plan->nodes[plan->order.items[i]->id];
        *own = (NodePlan){.is_left_out = own->is_left_out};
    }
    memset(plan->tensors, 0, model->tensor_count * sizeof *plan->tensors);
    plan_all(plan);
}

/* Counts a Transpose whose result has this shape, or would have with leading ones. */
static void count_transpose(Balance *balance, int sign, const Permutation *order,
                            const Shape *shape) {
    Shape full = {.rank = (uint8_t)order->rank};
    for (int i = 0, missing = full.rank - shape->rank; i < full.rank; i++)
        full.dims[i] = i < missing ? 1 : shape->dims[i - missing];
    if (permutation_keeps_bytes(order, &full)) {
        balance->reshapes += sign;
        return;
    }
    balance->transposes += sign;
    balance->elements += sign * estimate_elements(shape);
}

static bool needs_its_transpose(const Plan *plan, const Tensor *tensor) {
    FOR_EACH_READER (reader, tensor) {
        if (!plan->nodes[reader->node->id].cancels && !follows(plan, reader))
            return true;
    }
    return false;
}

/* Such a tensor is in the runtime's own layout already, and is fused with its neighbours there. */
static bool feeds_convolution(const Tensor *tensor) {
    FOR_EACH_READER (reader, tensor)
        if (string_in_words(reader->node->op->name, "Convolution GroupConvolution"))
            return input_port(reader) == 0;
    return false;
}

static void count_node(Plan *plan, const Node *node) {
    const NodePlan *own = &plan->nodes[node->id];
    Permutation order;
    bool is_transpose = permutation_of(node, &order);
    if (!is_transpose && !own->layout.rank)
        return;
    Balance *balance = &plan->tensors[find_region(plan, own->region)].balance;
    if (is_transpose)
        count_transpose(balance, -1, &order, &node->outputs[0]->shape);
    for (int port = 0; port < own->data_inputs; port++) {
        const Tensor *input = node_input(node, port);
        if (!follows(plan, &node->inputs[port]) && !move_input_is_free(input))
            count_transpose(balance, 1, &own->layout, &input->shape);
    }
    for (int port = 0; port < node->output_count; port++) {
        const Tensor *output = node->outputs[port];
        if (!layout_of(plan, output) || !needs_its_transpose(plan, output))
            continue;
        count_transpose(balance, 1, layout_of(plan, output), &output->shape);
        balance->unsettles_convolution |= !is_transpose && feeds_convolution(output);
    }
}

static bool pays(const Balance *balance) {
    return !balance->unsettles_convolution && balance->elements <= 0 &&
           (balance->transposes < 0 || (balance->transposes == 0 && balance->reshapes < 0));
}

bool regions_sink(PassRun *run, Reach reach) {
    const Model *model = run->model;
    Plan plan = {reach, .tensors = memory_allocate(model->tensor_count, sizeof(TensorPlan)),
                 .nodes = memory_allocate(model->node_count, sizeof(NodePlan))};
    graph_list_nodes(model->graph, &plan.order);
    plan_all(&plan);
    if (reach == REACH_CANCELLING)
        plan_prune(&plan, model);
    for (size_t i = 0; i < plan.order.count; i++)
        count_node(&plan, plan.order.items[i]);

    bool refused = false;
    for (size_t i = 0; i < plan.order.count && pass_continue(run, i, plan.order.count); i++) {
        Node *node = plan.order.items[i];
        const NodePlan *own = &plan.nodes[node->id];
        if (!own->layout.rank || !node->alive)
            continue;
        if (pays(&plan.tensors[find_region(&plan, own->region)].balance))
            move_node(run, "sink", node, &own->layout);
        else
            refused = true;
    }
    LIST_FREE(&plan.order);
    free(plan.tensors);
    free(plan.nodes);
    return refused;
}
