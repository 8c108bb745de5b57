/* If, Loop and TensorIterator: their rows, and the inference that reaches into their bodies. */
#include "src/ops/control.h"

#include <inttypes.h>

#include "src/base/map.h"
#include "src/graph/infer.h"
#include "src/ops/inference.h"

enum {
    /* A loop's body is inferred again until its carried shapes hold. A chain of back edges would
     * take one round for each link, so the later rounds give up the dimensions, then the ranks. */
    PRECISE_ROUNDS = 4,
    /* Those rounds multiply in nested loops. So a loop inside this many others starts from the
     * shapes that it found before, and takes a single round once they are stable. */
    FRESH_START_DEPTH = 2
};

static Tensor *parameter_tensor(const Node *parameter) {
    return parameter->outputs[0];
}

static bool is_end_of(const Body *body, const Node *node, const char *op) {
    return node_is(node, op) && node->graph == body->graph;
}

static bool check_link(const Body *body, const PortLink *link, const char *op, int ports,
                       Error *error) {
    if (link->port < 0 || link->port >= ports || !is_end_of(body, link->inner, op))
        return error_set(error, "port %d is not linked to a %s of %s", link->port, op, body->name);
    return true;
}

static bool check_slicing(const PortLink *link, Error *error) {
    int64_t size = link->part_size, stride = link->stride;
    if (!link->sliced || (size >= 1 && size <= MAX_ELEMENTS &&
                          (stride == 1 || stride == -1 || stride == size || stride == -size)))
        return true;
    return error_set(error, "port %d has slices of %" PRId64 " with a stride of %" PRId64,
                     link->port, size, stride);
}

static bool check_outputs_linked_once(const Inference *inference, const Body *body) {
    bool *linked = memory_allocate(inference->output_count + 1, sizeof *linked);
    int distinct = 0;
    for (int i = 0; i < body->output_count; i++) {
        distinct += !linked[body->outputs[i].port];
        linked[body->outputs[i].port] = true;
    }
    free(linked);
    return (distinct == inference->output_count && distinct == body->output_count) ||
           error_set(inference->error, "%s must give each of the %d outputs once", body->name,
                     inference->output_count);
}

static bool check_body(const Inference *inference, const Body *body) {
    Error *error = inference->error;
    for (int i = 0; i < body->input_count; i++)
        if (!check_link(body, &body->inputs[i], "Parameter", inference->input_count, error) ||
            !check_slicing(&body->inputs[i], error))
            return false;
    for (int i = 0; i < body->output_count; i++)
        if (!check_link(body, &body->outputs[i], "Result", inference->output_count, error))
            return false;
    for (int i = 0; i < body->back_edge_count; i++)
        if (!is_end_of(body, body->back_edges[i].result, "Result") ||
            !is_end_of(body, body->back_edges[i].parameter, "Parameter"))
            return error_set(error, "a back edge must lead from a Result to a Parameter");
    if ((body->iteration && !is_end_of(body, body->iteration, "Parameter")) ||
        (body->condition && !is_end_of(body, body->condition, "Result")))
        return error_set(error, "the counter must be a Parameter, and the condition a Result");
    return check_outputs_linked_once(inference, body);
}

static bool check_bodies(const Inference *inference, int count) {
    const Node *node = inference->node;
    if (node->body_count != count)
        return error_set(inference->error, "it has %d bodies, not %d", node->body_count, count);
    for (int i = 0; i < count; i++)
        if (!check_body(inference, &node->bodies[i]))
            return false;
    return true;
}

/* What the outer tensor leaves open, the Parameter may have declared. */
static void pass_in(const Tensor *outer, Tensor *inner) {
    if (outer->type != TYPE_UNKNOWN)
        inner->type = outer->type;
    inner->shape = outer->shape;
    inner->constant = outer->constant;
    inner->elements = outer->elements;
}

static void forget_value(Tensor *tensor) {
    tensor->constant = NULL;
    tensor->elements = NULL;
}

static bool infer_body(const Body *body, Error *error) {
    return infer_graph(body->graph, error) || error_add_context(error, "in %s", body->name);
}

static bool merge_type(ElementType *type, ElementType other, const char *what, const char *name,
                       Error *error) {
    if (*type != TYPE_UNKNOWN && other != TYPE_UNKNOWN && *type != other)
        return error_set(error, "%s %s is both %s and %s", what, name, element_name(*type),
                         element_name(other));
    if (other != TYPE_UNKNOWN)
        *type = other;
    return true;
}

static bool infer_branch(Inference *inference, const Body *body) {
    for (int i = 0; i < body->input_count; i++)
        pass_in(inference->inputs[body->inputs[i].port], parameter_tensor(body->inputs[i].inner));
    return infer_body(body, inference->error);
}

static bool pass_out_of_branch(Inference *inference, const Body *body, bool is_first) {
    for (int i = 0; i < body->output_count; i++) {
        const Node *result = body->outputs[i].inner;
        const Tensor *inner = node_input(result, 0);
        Tensor *outer = inference->outputs[body->outputs[i].port];
        if (!merge_type(&outer->type, inner->type, "output", result->name, inference->error))
            return false;
        outer->shape = is_first ? inner->shape : shape_generalise(&outer->shape, &inner->shape);
    }
    return true;
}

/* A branch that a known condition rules out need not fit the shapes, as in
 * `if x.shape[1] == 1: squeeze`. */
static bool infer_if(Inference *inference) {
    if (!check_bodies(inference, 2) || !infer_check_single(inference, 0))
        return false;
    int64_t condition = 0;
    bool decided = tensor_integer(inference->inputs[0], &condition), any = false;
    for (int branch = 0; branch < 2; branch++) {
        const Body *body = &inference->node->bodies[branch];
        bool possible = !decided || (condition != 0) == (branch == 0);
        bool inferred = infer_branch(inference, body);
        if (!possible)
            continue;
        if (!inferred || !pass_out_of_branch(inference, body, !any))
            return false;
        any = true;
    }
    return true;
}

static bool slice_shape(const PortLink *link, Shape *shape, Symbols *symbols, Dim *trips,
                        Error *error) {
    int axis;
    if (shape->rank == RANK_UNKNOWN)
        return true;
    if (!axis_normalise(link->axis, shape->rank, &axis, error))
        return false;
    Dim length = shape->dims[axis], count = DIM_UNKNOWN;
    if (dim_is_number(length))
        count = control_slice_range(link, length).count;
    else if ((link->start == 0 && link->end == -1) || (link->start == -1 && link->end == 0))
        count = dim_divide(symbols, length, link->part_size);
    *trips = dim_merge(*trips, count);
    shape->dims[axis] = link->part_size;
    return true;
}

static const Tensor *skip_identities(const Tensor *tensor) {
    while (node_is(tensor->producer, "Identity"))
        tensor = node_input(tensor->producer, 0);
    return tensor;
}

static bool changes(const BackEdge *edge) {
    return skip_identities(node_input(edge->result, 0)) != parameter_tensor(edge->parameter);
}

static int count_enclosing_loops(const Node *node) {
    int count = 0;
    while (node->graph && (node = node->graph->owner))
        count += node_is(node, "Loop") || node_is(node, "TensorIterator");
    return count;
}

static bool prepare_counter(const Body *body, Error *error) {
    Tensor *counter = parameter_tensor(body->iteration);
    forget_value(counter);
    if (counter->type == TYPE_UNKNOWN)
        counter->type = TYPE_I64;
    if (shape_count(&counter->shape) != 1)
        counter->shape = counter->shape.rank == 1 ? SHAPE(1) : SHAPE_SCALAR;
    return element_is_integer(counter->type) ||
           error_set(error, "the counter has type %s", element_name(counter->type));
}

/* Gives the Parameters the facts of the first iteration, and counts the slices. */
static bool enter_loop(Inference *inference, const Body *body, Dim *slices) {
    bool resumes = count_enclosing_loops(inference->node) >= FRESH_START_DEPTH;
    Shape *before = memory_allocate(body->back_edge_count + 1, sizeof *before);
    for (int i = 0; i < body->back_edge_count; i++) {
        const Tensor *inner = parameter_tensor(body->back_edges[i].parameter);
        before[i] = inner->shape;
        resumes &= inner->type != TYPE_UNKNOWN;
    }
    bool entered = true;
    for (int i = 0; entered && i < body->input_count; i++) {
        const PortLink *link = &body->inputs[i];
        Tensor *inner = parameter_tensor(link->inner);
        pass_in(inference->inputs[link->port], inner);
        if (link->sliced) {
            forget_value(inner);
            entered =
                slice_shape(link, &inner->shape, inference->symbols, slices, inference->error);
        }
    }
    for (int i = 0; i < body->back_edge_count; i++) {
        Tensor *inner = parameter_tensor(body->back_edges[i].parameter);
        if (!changes(&body->back_edges[i]))
            continue;
        forget_value(inner);
        if (resumes)
            inner->shape = shape_generalise(&inner->shape, &before[i]);
    }
    free(before);
    return entered && (!body->iteration || prepare_counter(body, inference->error));
}

static bool says_the_same(const Shape *a, const Shape *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, MAX(a->rank, 0) * sizeof(Dim)) == 0;
}

/* Makes each carried Parameter hold what comes back to it too. */
static bool relax_parameters(const Body *body, int round, bool *stable, Error *error) {
    *stable = true;
    for (int i = 0; i < body->back_edge_count; i++) {
        const BackEdge *edge = &body->back_edges[i];
        const Tensor *next = node_input(edge->result, 0);
        Tensor *current = parameter_tensor(edge->parameter);
        if (!merge_type(&current->type, next->type, "carried value", edge->parameter->name, error))
            return false;
        Shape relaxed = shape_generalise(&current->shape, &next->shape);
        *stable &= says_the_same(&relaxed, &current->shape);
        current->shape = relaxed;
    }
    for (int i = 0; !*stable && round >= PRECISE_ROUNDS && i < body->back_edge_count; i++) {
        Shape *shape = &parameter_tensor(body->back_edges[i].parameter)->shape;
        *shape = round == PRECISE_ROUNDS ? shape_of_rank(shape->rank) : SHAPE_UNKNOWN;
    }
    return true;
}

static bool settle_body(const Body *body, Error *error) {
    bool stable = false;
    for (int round = 1; !stable; round++)
        if (!infer_body(body, error) || !relax_parameters(body, round, &stable, error))
            return false;
    return true;
}

static bool pass_out_of_loop(Inference *inference, const Body *body, Dim trips) {
    Map carried = {0};
    bool may_be_skipped = !dim_is_number(trips) || trips == 0, passed = true;
    for (int i = 0; may_be_skipped && i < body->back_edge_count; i++)
        *map_slot_number(&carried, body->back_edges[i].result->id) =
            parameter_tensor(body->back_edges[i].parameter);
    for (int i = 0; passed && i < body->output_count; i++) {
        const PortLink *link = &body->outputs[i];
        const Tensor *inner = link->sliced ? NULL : map_get_number(&carried, link->inner->id);
        inner = inner ? inner : node_input(link->inner, 0);
        Tensor *outer = inference->outputs[link->port];
        outer->type = inner->type;
        outer->shape = inner->shape;
        int axis;
        if (link->sliced && inner->shape.rank != RANK_UNKNOWN &&
            (passed = axis_normalise(link->axis, inner->shape.rank, &axis, inference->error)))
            outer->shape.dims[axis] =
                dim_multiply(inference->symbols, inner->shape.dims[axis], trips);
    }
    map_free(&carried);
    return passed;
}

static Dim count_trips(const Inference *inference, const Body *body) {
    Dim limit;
    if (!tensor_is_true(inference->inputs[LOOP_CONDITION_PORT]) ||
        (body->condition && !tensor_is_true(node_input(body->condition, 0))) ||
        tensor_dims(inference->inputs[LOOP_TRIP_COUNT_PORT], &limit, 1) != 1)
        return DIM_UNKNOWN;
    return dim_never_negative(inference->symbols, limit) ? limit : DIM_UNKNOWN;
}

static bool infer_loop(Inference *inference) {
    const Body *body = inference->node->bodies;
    Dim slices = DIM_UNKNOWN;
    return check_bodies(inference, 1) && infer_check_single(inference, LOOP_TRIP_COUNT_PORT) &&
           infer_check_domain(inference, LOOP_TRIP_COUNT_PORT, DOMAIN_INTEGERS) &&
           infer_check_single(inference, LOOP_CONDITION_PORT) &&
           enter_loop(inference, body, &slices) && settle_body(body, inference->error) &&
           pass_out_of_loop(inference, body, count_trips(inference, body));
}

static bool infer_iterator(Inference *inference) {
    const Body *body = inference->node->bodies;
    Dim slices = DIM_UNKNOWN;
    return check_bodies(inference, 1) && enter_loop(inference, body, &slices) &&
           settle_body(body, inference->error) && pass_out_of_loop(inference, body, slices);
}

static bool evaluate_bodies(Evaluation *evaluation) {
    const BodyKernel *kernel = evaluation->node->op->detail;
    return kernel->run(&(Execution){.evaluator = &(Evaluator){0}}, evaluation);
}

#define BODY_KERNEL(run)                                                                           \
    .traits = OP_OWNS_SHAPES, .evaluate = evaluate_bodies, .detail = &(const BodyKernel) {         \
        run                                                                                        \
    }

const Op control_ops[] = {
    {"If", "opset8", "Runs one of two bodies", "condition:boolean inputs*", "outputs*",
     .infer = infer_if, BODY_KERNEL(control_run_if)},
    {"Loop", "opset5", "Runs a body up to a number of times, while a condition holds",
     "trip_count:i64 condition:boolean inputs*", "outputs*", .infer = infer_loop,
     BODY_KERNEL(control_run_loop)},
    {"TensorIterator", "opset1", "Runs a body once for each slice of its inputs", "inputs*",
     "outputs*", .infer = infer_iterator, BODY_KERNEL(control_run_loop)},
    {0},
};
