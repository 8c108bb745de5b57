/* If, Loop and Scan. An ONNX body has its formal Parameters first, and links only for the outer
 * tensors that it reads. The lowered node takes over the body, with every port linked. */
#include "passes/front/flow/copy.h"
#include "passes/front/flow/flow.h"
#include "passes/front/flow/lower.h"
#include "passes/front/onnx/families.h"
#include "src/formats/bodies.h"
#include "src/graph/infer.h"

enum {
    LOOP_HEAD = 2, /* the trip count and the condition; the counter and the condition in the body */
    MANY_ITERATIONS = 1 << 30,
};

/* The ends of a body, and how many of the ports are the node's own. */
typedef struct Ends {
    const Body *body;
    NodeList formals, results;
    int own_inputs;
} Ends;

static Ends list_ends(const Node *node, const Body *body) {
    Ends ends = {body, .own_inputs = node->input_count};
    for (int i = 0; i < node->body_count; i++)
        ends.own_inputs -= node->bodies[i].input_count;
    graph_list_parameters(body->graph, &ends.formals);
    ends.formals.count -= MIN(ends.formals.count, (size_t)body->input_count);
    graph_list_results(body->graph, &ends.results);
    return ends;
}

static void free_ends(Ends *ends) {
    LIST_FREE(&ends->formals);
    LIST_FREE(&ends->results);
}

static const Body *require_body(Lower *lower, const char *name, int count) {
    const Body *body = lower->node->body_count == count ? node_find_body(lower->node, name) : NULL;
    if (!body)
        edit_fail(lower->edit, "attribute %s is missing", name);
    return body;
}

static bool check_ends(Lower *lower, const Ends *ends, bool fit) {
    if (!fit)
        edit_fail(lower->edit, "%s has %zu inputs and %zu outputs, which do not fit the node's",
                  ends->body->name, ends->formals.count, ends->results.count);
    return fit;
}

static BodyDraft start_draft(const Body *body, const char *name) {
    BodyDraft draft = {.body = {.name = name, .graph = body->graph}};
    for (int i = 0; i < body->input_count; i++)
        LIST_PUSH(&draft.inputs, body->inputs[i]);
    return draft;
}

static Node *add_owner(Lower *lower, const char *op, Tensors inputs, Body *bodies, int count) {
    Edit *edit = lower->edit;
    edit_move_to(edit, lower->node->graph, lower->node);
    NodeSpec spec = {model_find_op(edit->model, op), .inputs = inputs,
                     .output_count = lower->node->output_count, .body_count = count,
                     .bodies = arena_copy(&edit->model->arena, bodies, count * sizeof *bodies)};
    return edit_add(edit, &spec);
}

static Body link_branch(Lower *lower, const Body *body, const char *name) {
    Ends ends = list_ends(lower->node, body);
    BodyDraft draft = start_draft(body, name);
    int count = lower->node->output_count;
    if (check_ends(lower, &ends, ends.formals.count == 0 && ends.results.count == (size_t)count))
        for (int port = 0; port < count; port++)
            LIST_PUSH(&draft.outputs, (PortLink){port, ends.results.items[port]});
    free_ends(&ends);
    return body_finish(&draft, lower->edit->model);
}

/* A branch that a known condition rules out goes at once: it often does not fit the shapes. */
static void lower_if(Lower *lower) {
    const Body *then_branch = require_body(lower, "then_branch", 2);
    const Body *else_branch = require_body(lower, "else_branch", 2);
    if (!then_branch || !else_branch)
        return;
    Body bodies[] = {link_branch(lower, then_branch, "then_body"),
                     link_branch(lower, else_branch, "else_body")};
    int64_t condition;
    if (lower->edit->failed)
        return;
    if (tensor_integer(lower_input(lower, 0), &condition))
        body_inline(lower->edit, lower->node, &bodies[condition ? 0 : 1]);
    else
        edit_replace_node(lower->edit, lower->node,
                          add_owner(lower, "If", node_inputs(lower->node), bodies, 2));
}

static void set_facts(Node *parameter, ElementType type, Shape shape) {
    parameter_take_facts(parameter, &(Tensor){.type = type, .shape = shape});
}

/* One element, as a vector if the file declares it so. */
static Shape single_shape(const Tensor *declared) {
    return declared->shape.rank == 1 ? SHAPE(1) : SHAPE_SCALAR;
}

/* A carried value keeps its type and rank, but may grow. While the body runs, the condition that
 * it is given is true. */
static void prepare_loop(Node *node) {
    bodies_take_facts(node);
    if (node->body_count != 1)
        return;
    Ends ends = list_ends(node, node->bodies);
    Node **formals = ends.formals.items;
    if (ends.formals.count >= LOOP_HEAD) {
        set_facts(formals[0], TYPE_I64, single_shape(formals[0]->outputs[0]));
        Shape shape = single_shape(formals[1]->outputs[0]);
        tensor_set_constant(formals[1]->outputs[0],
                            constant_from_integers(&node->graph->model->arena, TYPE_BOOLEAN, &shape,
                                                   &(int64_t){1}));
    }
    for (int port = LOOP_HEAD; (size_t)port < ends.formals.count; port++) {
        const Tensor *first = node_input(node, port);
        if (first)
            set_facts(formals[port], first->type, shape_of_rank(first->shape.rank));
    }
    free_ends(&ends);
}

static void carry(Lower *lower, BodyDraft *draft, int input, Node *parameter, int output,
                  Node *result) {
    int rank = parameter->outputs[0]->shape.rank, next_rank = node_input(result, 0)->shape.rank;
    if (rank != RANK_UNKNOWN && next_rank != RANK_UNKNOWN && rank != next_rank)
        edit_fail(lower->edit, "%s changes its rank from %d to %d between iterations",
                  parameter->name, rank, next_rank);
    LIST_PUSH(&draft->inputs, (PortLink){input, parameter});
    LIST_PUSH(&draft->back_edges, (BackEdge){result, parameter});
    if (output < lower->node->output_count)
        LIST_PUSH(&draft->outputs, (PortLink){output, result});
}

static PortLink sliced_link(int port, Node *inner, int64_t axis, bool is_reversed) {
    PortLink link = body_sliced_link(port, inner, axis);
    if (is_reversed) {
        link.start = link.stride = -1;
        link.end = 0;
    }
    return link;
}

/* ONNX stacks the iterations' values along a new axis, where IR joins them along one they have. */
static void stack(Lower *lower, BodyDraft *draft, int port, Node *result, int64_t axis,
                  bool is_reversed) {
    Edit *edit = lower->edit;
    edit_move_to(edit, result->graph, result);
    Tensor *slice = BUILD(edit, "Unsqueeze($0, [$1])", node_input(result, 0), axis);
    int normalised = (int)axis;
    if (axis != 0)
        lower_axis(lower, slice, axis, &normalised);
    edit_set_input(edit, result, 0, slice);
    LIST_PUSH(&draft->outputs, sliced_link(port, result, normalised, is_reversed));
}

static void replace_parameter(Edit *edit, Node *parameter, Tensor *value) {
    edit_redirect(edit, parameter->outputs[0], value);
    edit_remove(edit, parameter);
}

/* In IR a negative count means no limit, and in ONNX no iteration. */
static Tensor *trip_count(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *given = lower_input(lower, 0);
    Dim count = DIM_UNKNOWN;
    if (given)
        tensor_dims(given, &count, 1);
    if (!given || (dim_is_number(count) && count >= INT32_MAX))
        return BUILD(edit, "i64(-1)");
    return dim_never_negative(edit->model->symbols, count) ? given
                                                           : BUILD(edit, "Maximum($0, 0)", given);
}

/* After no iteration at all, the runtime leaves its previous run's values in the stacked outputs.
 * This is the length to cut them to, or NULL if the loop is sure to run. */
static Tensor *stacked_limit(Edit *edit, Tensor *trips, Tensor *condition) {
    int64_t count, holds;
    bool is_counted = tensor_integer(trips, &count);
    bool starts = tensor_integer(condition, &holds) && holds;
    if (is_counted && count != 0 && starts)
        return NULL;
    if (starts)
        return onnx_vector(edit, trips);
    Tensor *limit = is_counted && count < 0
                        ? BUILD(edit, "i64($0)", MANY_ITERATIONS)
                        : BUILD(edit, "Minimum($0, $1)", trips, MANY_ITERATIONS);
    return onnx_vector(edit, BUILD(edit, "Multiply(i64($0), $1)", condition, limit));
}

/* The outputs from `first_stacked` on are stacked. */
static void finish_loop(Lower *lower, Tensors inputs, Body *body, int first_stacked) {
    Edit *edit = lower->edit;
    const Node *loop = add_owner(lower, "Loop", inputs, body, 1);
    Tensor *limit = stacked_limit(edit, inputs.items[0], inputs.items[1]);
    Tensor **outputs = ARENA_NEW(&edit->model->arena, Tensor *, lower->node->output_count);
    for (int port = 0; port < lower->node->output_count; port++) {
        outputs[port] = loop->outputs[port];
        if (limit && port >= first_stacked)
            outputs[port] = BUILD(edit, "Slice($0, [0], $1, [1], [0])", outputs[port], limit);
    }
    onnx_finish(lower, outputs, lower->node->output_count);
}

static void replace_loop(Lower *lower, const Ends *ends, int carried) {
    Edit *edit = lower->edit;
    Node **formals = ends->formals.items, **results = ends->results.items;
    Tensors inputs = node_inputs(lower->node);
    Tensor **head = (Tensor **)inputs.items;
    head[0] = trip_count(lower);
    head[1] = head[1] ? head[1] : BUILD(edit, "boolean(1)");

    BodyDraft draft = start_draft(ends->body, "body");
    draft.body.iteration = formals[0];
    draft.body.condition = results[0];
    edit_move_to(edit, ends->body->graph, formals[1]);
    replace_parameter(edit, formals[1], edit_add_constant(edit, formals[1]->outputs[0]->constant));
    for (int i = 0; i < carried; i++)
        carry(lower, &draft, LOOP_HEAD + i, formals[LOOP_HEAD + i], i, results[1 + i]);
    for (int port = carried; port < lower->node->output_count; port++)
        stack(lower, &draft, port, results[1 + port], 0, false);
    Body body = body_finish(&draft, edit->model);
    finish_loop(lower, inputs, &body, carried);
}

static void lower_loop(Lower *lower) {
    const Body *body = require_body(lower, "body", 1);
    if (!body)
        return;
    Ends ends = list_ends(lower->node, body);
    int carried = ends.own_inputs - LOOP_HEAD;
    if (check_ends(lower, &ends,
                   carried >= 0 && ends.formals.count == (size_t)ends.own_inputs &&
                       ends.results.count > (size_t)MAX(carried, lower->node->output_count)))
        replace_loop(lower, &ends, carried);
    free_ends(&ends);
}

/* Entry `index` of one of Scan's lists of axes or directions, which default to 0. */
static int64_t scan_setting(const Node *node, const char *name, int index) {
    Integers list = node_integers(node, name);
    return (size_t)index < list.count ? list.items[index] : 0;
}

static int count_states(const Node *node, const Ends *ends) {
    int64_t scanned = node_integer(node, "num_scan_inputs", 0);
    return scanned >= 1 && scanned <= ends->own_inputs ? ends->own_inputs - (int)scanned : -1;
}

static Shape shape_without_axis(const Shape *shape, int64_t given) {
    int axis;
    Error ignored;
    if (shape->rank == RANK_UNKNOWN || !axis_normalise(given, shape->rank, &axis, &ignored))
        return SHAPE_UNKNOWN;
    Shape rest = {0};
    for (int i = 0; i < shape->rank; i++)
        if (i != axis)
            rest.dims[rest.rank++] = shape->dims[i];
    return rest;
}

/* Unlike a Loop's, the states of a Scan keep their shapes. */
static void prepare_scan(Node *node) {
    bodies_take_facts(node);
    if (node->body_count != 1)
        return;
    Ends ends = list_ends(node, node->bodies);
    int states = count_states(node, &ends);
    for (int port = 0; states >= 0 && (size_t)port < ends.formals.count; port++) {
        const Tensor *outer = node_input(node, port);
        if (!outer)
            continue;
        int64_t axis = scan_setting(node, "scan_input_axes", port - states);
        set_facts(ends.formals.items[port], outer->type,
                  port < states ? outer->shape : shape_without_axis(&outer->shape, axis));
    }
    free_ends(&ends);
}

static void slice_input(Lower *lower, BodyDraft *draft, int port, Node *formal, int index) {
    Edit *edit = lower->edit;
    const Tensor *outer = lower_input(lower, port);
    int axis;
    if (!lower_axis(lower, outer, scan_setting(lower->node, "scan_input_axes", index), &axis))
        return;
    Shape shape = outer->shape;
    shape.dims[axis] = 1;
    edit_move_to(edit, formal->graph, formal);
    Node *parameter = edit_add_parameter(edit, formal->name, outer->type, &shape);
    replace_parameter(edit, formal, BUILD(edit, "Squeeze($0, [$1])", parameter->outputs[0], axis));
    bool is_reversed = scan_setting(lower->node, "scan_input_directions", index) != 0;
    LIST_PUSH(&draft->inputs, sliced_link(port, parameter, axis, is_reversed));
}

static bool has_no_steps(const Lower *lower, int first_scanned) {
    return onnx_dim(lower_input(lower, first_scanned),
                    scan_setting(lower->node, "scan_input_axes", 0)) == 0;
}

/* The runtime does not load one TensorIterator inside another, so the outer one is a Loop. */
static void finish_scan_as_loop(Lower *lower, Body *body, int first_scanned) {
    Edit *edit = lower->edit;
    const Node *node = lower->node;
    edit_move_to(edit, body->graph, NULL);
    body->condition = edit_add_result(edit, NULL, BUILD(edit, "boolean(1)"));
    edit_move_to(edit, node->graph, lower->node);
    Tensor **inputs = ARENA_NEW(&edit->model->arena, Tensor *, LOOP_HEAD + node->input_count);
    inputs[0] = onnx_size(edit, lower_input(lower, first_scanned),
                          scan_setting(node, "scan_input_axes", 0));
    inputs[1] = BUILD(edit, "boolean(1)");
    for (int port = 0; port < node->input_count; port++)
        inputs[LOOP_HEAD + port] = lower_input(lower, port);
    for (int i = 0; i < body->input_count; i++)
        body->inputs[i].port += LOOP_HEAD;
    finish_loop(lower, TENSORS(inputs, LOOP_HEAD + node->input_count), body, node->output_count);
}

static void replace_scan(Lower *lower, const Ends *ends, int states) {
    const Node *node = lower->node;
    BodyDraft draft = start_draft(ends->body, "body");
    for (int i = 0; i < states; i++)
        carry(lower, &draft, i, ends->formals.items[i], i, ends->results.items[i]);
    for (int port = states; port < ends->own_inputs; port++)
        slice_input(lower, &draft, port, ends->formals.items[port], port - states);
    for (int port = states; port < node->output_count; port++)
        stack(lower, &draft, port, ends->results.items[port],
              scan_setting(node, "scan_output_axes", port - states),
              scan_setting(node, "scan_output_directions", port - states) != 0);
    Body body = body_finish(&draft, lower->edit->model);
    if (!lower->edit->failed && has_no_steps(lower, states))
        edit_fail(lower->edit, "it scans an axis of size 0");
    if (!lower->edit->failed && graph_holds_iterator(body.graph))
        finish_scan_as_loop(lower, &body, states);
    else
        edit_replace_node(lower->edit, lower->node,
                          add_owner(lower, "TensorIterator", node_inputs(node), &body, 1));
}

static void lower_scan(Lower *lower) {
    const Body *body = require_body(lower, "body", 1);
    if (!body)
        return;
    Ends ends = list_ends(lower->node, body);
    int states = count_states(lower->node, &ends);
    if (check_ends(lower, &ends,
                   states >= 0 && ends.formals.count == (size_t)ends.own_inputs &&
                       ends.results.count >= (size_t)MAX(states, lower->node->output_count)))
        replace_scan(lower, &ends, states);
    free_ends(&ends);
}

const Lowering onnx_control_lowerings[] = {
    {"If", .lower = lower_if, .inputs = 1, .prepare_bodies = bodies_take_facts},
    {"Loop", .lower = lower_loop, .prepare_bodies = prepare_loop},
    {"Scan", NULL,
     "num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
     "scan_output_directions",
     lower_scan, .since = 9, .prepare_bodies = prepare_scan},
    {0},
};
