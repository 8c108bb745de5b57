/* Runs the bodies of If, Loop and TensorIterator. */
#include <inttypes.h>

#include "src/base/map.h"
#include "src/ops/control.h"

typedef LIST(Array) ArrayList;

typedef struct Loop {
    Execution *execution;
    Evaluation *evaluation;
    const Body *body;
    Plan *plan;
    int64_t trip_limit; /* negative for none */
    int64_t iteration;
    Array counter;
    Array *slices;     /* one for each input link */
    Array *carried;    /* one for each back edge */
    ArrayList *pieces; /* one list for each output link */
} Loop;

static int64_t clamp_position(int64_t position, int64_t length) {
    return position < 0 ? MAX(position + length, 0) : MIN(position, length - 1);
}

SliceRange control_slice_range(const PortLink *link, int64_t length) {
    if (length == 0)
        return (SliceRange){0};
    int64_t start = clamp_position(link->start, length), end = clamp_position(link->end, length);
    int64_t low = MIN(start, end), high = MAX(start, end) + 1;
    int64_t count = (high - low) / link->part_size;
    if (link->stride < 0)
        return (SliceRange){high - link->part_size, -link->part_size, count};
    return (SliceRange){low, link->part_size, count};
}

static bool read_number(const Array *array, const char *what, int64_t *number, Error *error) {
    if (array_count(array) != 1)
        return error_set(error, "the %s has %zu elements, not one", what, array_count(array));
    *number = array_integer(array, 0);
    return true;
}

static void bind_whole_inputs(Plan *plan, const Body *body, const Array *inputs) {
    for (int i = 0; i < body->input_count; i++)
        plan_bind(plan, body->inputs[i].inner, &inputs[body->inputs[i].port]);
}

bool control_run_if(Execution *execution, Evaluation *evaluation) {
    int64_t condition;
    if (!read_number(&evaluation->inputs[0], "condition", &condition, evaluation->error))
        return false;
    const Body *body = &evaluation->node->bodies[condition ? 0 : 1];
    Plan *plan = plan_create(body->graph, false);
    bind_whole_inputs(plan, body, evaluation->inputs);
    bool succeeded = plan_run(plan, execution, evaluation->error);
    for (int i = 0; succeeded && i < body->output_count; i++) {
        const PortLink *link = &body->outputs[i];
        succeeded = plan_copy_result(plan, link->inner, &evaluation->outputs[link->port],
                                     evaluation->error);
    }
    plan_free(plan);
    return succeeded;
}

static bool find_link_axis(const PortLink *link, const Array *array, int *axis, Error *error) {
    if (element_info(array->type)->bits < 8)
        return error_set(error, "cannot slice elements of type %s", element_name(array->type));
    return axis_normalise(link->axis, array->shape.rank, axis, error);
}

/* Copies `part` out of `whole`, or into it, at `position` on the axis. */
static void copy_part(const Array *whole, const Array *part, int axis, int64_t position,
                      bool into_whole) {
    if (array_count(part) == 0)
        return;
    size_t rows = shape_product(NULL, &part->shape, 0, axis);
    size_t part_row = array_size(part) / rows, whole_row = array_size(whole) / rows;
    char *place = (char *)whole->data + position * (part_row / part->shape.dims[axis]);
    for (size_t row = 0; row < rows; row++) {
        char *in_whole = place + row * whole_row, *in_part = (char *)part->data + row * part_row;
        memcpy(into_whole ? in_whole : in_part, into_whole ? in_part : in_whole, part_row);
    }
}

static bool bind_slice(Loop *loop, const PortLink *link, Array *slice) {
    const Array *whole = &loop->evaluation->inputs[link->port];
    Error *error = loop->evaluation->error;
    int axis;
    if (!find_link_axis(link, whole, &axis, error))
        return false;
    SliceRange range = control_slice_range(link, whole->shape.dims[axis]);
    if (loop->iteration >= range.count)
        return error_set(error, "input %d has only %" PRId64 " slices", link->port, range.count);
    Shape shape = whole->shape;
    shape.dims[axis] = link->part_size;
    if (!slice->data && !array_allocate(slice, whole->type, &shape, error))
        return false;
    copy_part(whole, slice, axis, range.first + loop->iteration * range.step, false);
    plan_bind(loop->plan, link->inner, slice);
    return true;
}

static bool bind_counter(Loop *loop) {
    const Tensor *tensor = loop->body->iteration->outputs[0];
    if (!loop->counter.data &&
        !array_allocate(&loop->counter, tensor->type, &tensor->shape, loop->evaluation->error))
        return false;
    elements_store_integers(tensor->type, loop->counter.data, 0, 1, &loop->iteration);
    plan_bind(loop->plan, loop->body->iteration, &loop->counter);
    return true;
}

/* All are copied before any is replaced, since a Result may borrow from any Parameter. */
static bool carry_over(Loop *loop) {
    const Body *body = loop->body;
    Array *next = memory_allocate(body->back_edge_count + 1, sizeof *next);
    bool copied = true;
    for (int i = 0; copied && i < body->back_edge_count; i++)
        copied = plan_copy_result(loop->plan, body->back_edges[i].result, &next[i],
                                  loop->evaluation->error);
    for (int i = 0; i < body->back_edge_count; i++) {
        array_free(&loop->carried[i]);
        loop->carried[i] = next[i];
        plan_bind(loop->plan, body->back_edges[i].parameter, &next[i]);
    }
    free(next);
    return copied;
}

static bool bind_iteration(Loop *loop) {
    const Body *body = loop->body;
    if (loop->iteration > 0 && !carry_over(loop))
        return false;
    for (int i = 0; i < body->input_count; i++)
        if (body->inputs[i].sliced && !bind_slice(loop, &body->inputs[i], &loop->slices[i]))
            return false;
    return !body->iteration || bind_counter(loop);
}

static bool keep_pieces(Loop *loop) {
    for (int i = 0; i < loop->body->output_count; i++) {
        const PortLink *link = &loop->body->outputs[i];
        Array piece;
        if (!link->sliced)
            continue;
        if (!plan_copy_result(loop->plan, link->inner, &piece, loop->evaluation->error))
            return false;
        LIST_PUSH(&loop->pieces[i], piece);
    }
    return true;
}

static bool count_trip(Execution *execution, Error *error) {
    int64_t limit = execution->evaluator->max_trips;
    limit = limit ? limit : MAX_LOOP_TRIPS;
    if (++execution->trips > limit)
        return error_set(error, "the loop has not ended after %" PRId64 " iterations", limit);
    return true;
}

static bool iterate(Loop *loop) {
    Error *error = loop->evaluation->error;
    const Node *condition = loop->body->condition;
    for (int64_t go_on = true; go_on && loop->iteration != loop->trip_limit; loop->iteration++) {
        if (!count_trip(loop->execution, error))
            return false;
        if (!bind_iteration(loop) || !plan_run(loop->plan, loop->execution, error) ||
            !keep_pieces(loop))
            return error_add_context(error, "iteration %" PRId64, loop->iteration);
        if (condition &&
            !read_number(plan_result(loop->plan, condition), "body's condition", &go_on, error))
            return false;
    }
    return true;
}

static bool find_loop_limit(Loop *loop) {
    const Array *inputs = loop->evaluation->inputs;
    Error *error = loop->evaluation->error;
    int64_t condition;
    if (!read_number(&inputs[LOOP_TRIP_COUNT_PORT], "trip count", &loop->trip_limit, error) ||
        !read_number(&inputs[LOOP_CONDITION_PORT], "condition", &condition, error))
        return false;
    if (!condition)
        loop->trip_limit = 0;
    return true;
}

static bool find_iterator_limit(Loop *loop) {
    Error *error = loop->evaluation->error;
    for (int i = 0; i < loop->body->input_count; i++) {
        const PortLink *link = &loop->body->inputs[i];
        const Array *whole = &loop->evaluation->inputs[link->port];
        int axis;
        if (!link->sliced)
            continue;
        if (!find_link_axis(link, whole, &axis, error))
            return false;
        int64_t count = control_slice_range(link, whole->shape.dims[axis]).count;
        if (loop->trip_limit >= 0 && count != loop->trip_limit)
            return error_set(error, "one input has %" PRId64 " slices, and another %" PRId64,
                             loop->trip_limit, count);
        loop->trip_limit = count;
    }
    if (loop->trip_limit < 0)
        loop->trip_limit = 1;
    return true;
}

static bool join_pieces(const PortLink *link, const ArrayList *pieces, Array *out, Error *error) {
    const Array *first = &pieces->items[0];
    int axis;
    if (!find_link_axis(link, first, &axis, error))
        return false;
    Shape shape = first->shape;
    int64_t part = shape.dims[axis];
    shape.dims[axis] = dim_multiply(NULL, part, (Dim)pieces->count);
    if (!array_allocate(out, first->type, &shape, error))
        return false;
    for (size_t i = 0; i < pieces->count; i++) {
        const Array *piece = &pieces->items[i];
        if (piece->type != first->type || !shape_same(&piece->shape, &first->shape))
            return error_set(error, "output %d is %s on iteration 0, but %s on iteration %zu",
                             link->port, shape_label(NULL, &first->shape).text,
                             shape_label(NULL, &piece->shape).text, i);
        copy_part(out, piece, axis, part * (link->stride < 0 ? pieces->count - 1 - i : i), true);
    }
    return true;
}

static bool write_outputs(Loop *loop) {
    Error *error = loop->evaluation->error;
    for (int i = 0; i < loop->body->output_count; i++) {
        const PortLink *link = &loop->body->outputs[i];
        Array *out = &loop->evaluation->outputs[link->port];
        if (link->sliced ? !join_pieces(link, &loop->pieces[i], out, error)
                         : !plan_copy_result(loop->plan, link->inner, out, error))
            return false;
    }
    return true;
}

/* What no iteration has made is zeros, with no extent where the body's shape leaves that open. */
static bool write_unmade_output(const PortLink *link, Array *out, Error *error) {
    const Tensor *tensor = node_input(link->inner, 0);
    Shape shape = tensor->shape.rank == RANK_UNKNOWN ? SHAPE(0) : tensor->shape;
    if (tensor->type == TYPE_UNKNOWN)
        return error_set(error, "the type of output %d is not known", link->port);
    for (int axis = 0; axis < shape.rank; axis++) {
        bool joined = link->sliced && (axis == link->axis || axis - shape.rank == link->axis);
        if (joined || !dim_is_number(shape.dims[axis]))
            shape.dims[axis] = 0;
    }
    if (!array_allocate(out, tensor->type, &shape, error))
        return false;
    memset(out->data, 0, array_size(out));
    return true;
}

static bool write_initial_output(const Array *initial, Array *out, Error *error) {
    if (!array_allocate(out, initial->type, &initial->shape, error))
        return false;
    memcpy(out->data, initial->data, array_size(initial));
    return true;
}

static bool write_outputs_of_no_trip(Loop *loop) {
    const Body *body = loop->body;
    Evaluation *evaluation = loop->evaluation;
    Map initial = {0}; /* of Parameters, and then of the Results that go back to them */
    for (int i = 0; i < body->input_count; i++)
        *map_slot_number(&initial, (uintptr_t)body->inputs[i].inner) =
            (void *)&evaluation->inputs[body->inputs[i].port];
    for (int i = 0; i < body->back_edge_count; i++) {
        void *array = map_get_number(&initial, (uintptr_t)body->back_edges[i].parameter);
        *map_slot_number(&initial, (uintptr_t)body->back_edges[i].result) = array;
    }
    bool written = true;
    for (int i = 0; written && i < body->output_count; i++) {
        const PortLink *link = &body->outputs[i];
        const Array *array = link->sliced ? NULL : map_get_number(&initial, (uintptr_t)link->inner);
        Array *out = &evaluation->outputs[link->port];
        written = array ? write_initial_output(array, out, evaluation->error)
                        : write_unmade_output(link, out, evaluation->error);
    }
    map_free(&initial);
    return written;
}

static void free_arrays(Array *arrays, size_t count) {
    for (size_t i = 0; i < count; i++)
        array_free(&arrays[i]);
    free(arrays);
}

static void free_loop(Loop *loop) {
    plan_free(loop->plan);
    array_free(&loop->counter);
    free_arrays(loop->slices, loop->body->input_count);
    free_arrays(loop->carried, loop->body->back_edge_count);
    for (int i = 0; i < loop->body->output_count; i++)
        free_arrays(loop->pieces[i].items, loop->pieces[i].count);
    free(loop->pieces);
}

bool control_run_loop(Execution *execution, Evaluation *evaluation) {
    const Body *body = &evaluation->node->bodies[0];
    Loop loop = {
        .execution = execution,
        .evaluation = evaluation,
        .body = body,
        .plan = plan_create(body->graph, true),
        .trip_limit = -1,
        .slices = memory_allocate(body->input_count + 1, sizeof(Array)),
        .carried = memory_allocate(body->back_edge_count + 1, sizeof(Array)),
        .pieces = memory_allocate(body->output_count + 1, sizeof(ArrayList)),
    };
    bind_whole_inputs(loop.plan, body, evaluation->inputs);
    if (execution->loop_depth++ == 0)
        execution->trips = 0;
    bool succeeded =
        (node_is(evaluation->node, "Loop") ? find_loop_limit(&loop) : find_iterator_limit(&loop)) &&
        iterate(&loop) &&
        (loop.iteration > 0 ? write_outputs(&loop) : write_outputs_of_no_trip(&loop));
    execution->loop_depth--;
    free_loop(&loop);
    return succeeded;
}
