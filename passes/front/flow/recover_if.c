#include "passes/front/flow/copy.h"
#include "passes/front/flow/flow.h"
#include "passes/front/flow/recovery.h"

typedef struct Side {
    const Scopes *scopes;
    const FlowScope *scope;
    Closure closure;
} Side;

static bool leaves_side(const Tensor *tensor, const void *context) {
    const Side *side = context;
    return node_is_one_of(tensor->producer, FLOW_PRIMITIVES) ||
           (scope_of(side->scopes, tensor) != side->scope && !node_is(tensor->producer, "Const"));
}

/* What the If reads for a tensor at the edge of a side. */
static Tensor *outer_tensor(const Side *side, Tensor *tensor) {
    bool is_gate = node_is_one_of(tensor->producer, SWITCH) &&
                   scope_of(side->scopes, tensor) == side->scope && node_input(tensor->producer, 0);
    return is_gate ? node_input(tensor->producer, 0) : tensor;
}

static Side *start_sides(const Scopes *scopes, const Join *join) {
    Side *sides = memory_allocate(join->merge->input_count, sizeof *sides);
    for (int i = 0; i < join->merge->input_count; i++)
        sides[i] = (Side){scopes, join->sides[i].scope, {leaves_side, &sides[i]}};
    return sides;
}

/* Returns whether all that the Merge adds to the If's inputs comes before `place`. */
static bool extend_sides(Side *sides, const Join *join, const Node *place) {
    bool is_ready = true;
    for (int i = 0; i < join->merge->input_count; i++) {
        const TensorList *boundary = &sides[i].closure.boundary;
        size_t known = boundary->count;
        closure_extend(&sides[i].closure, node_input(join->merge, join->sides[i].port));
        for (; known < boundary->count; known++)
            is_ready &=
                outer_tensor(&sides[i], boundary->items[known])->producer->order < place->order;
    }
    return is_ready;
}

static void free_sides(Side *sides) {
    for (int i = 0; i < sides->scope->side_count; i++)
        closure_free(&sides[i].closure);
    free(sides);
}

/* Two conditions in a row may have one predicate. A Merge whose inputs are all there before the
 * first Merge cannot depend on any of the group. */
static size_t count_group(const Scopes *scopes, const Join *joins, size_t count) {
    Side *sides = start_sides(scopes, joins);
    const Node *first = joins->merge;
    extend_sides(sides, joins, first);
    size_t size = 1;
    while (size < count && joins[size].sides->scope == sides->scope && joins[size].merge->alive &&
           joins[size].merge->order > first->order && extend_sides(sides, &joins[size], first))
        size++;
    free_sides(sides);
    return size;
}

typedef struct Ports {
    TensorList inputs;
    Map numbers; /* from a tensor's id to its port; the predicate's port 0 is not in it */
} Ports;

static int port_for(Ports *ports, Tensor *tensor) {
    void **slot = map_slot_number(&ports->numbers, tensor->id);
    if (!*slot) {
        *slot = map_number_as_value(ports->inputs.count);
        LIST_PUSH(&ports->inputs, tensor);
    }
    return (int)(uintptr_t)*slot;
}

static Body build_side(Edit *edit, Side *side, Ports *ports, const Join *joins, size_t count) {
    int number = side->scope->side;
    const char *name = side->scope->is_numbered ? "branches"
                       : number                 ? "then_branch"
                                                : "else_branch";
    const TensorList *boundary = &side->closure.boundary;
    Body body = recovery_open_body(edit, name, boundary->count, count);
    Copy copy = {edit};
    Map parameters = {0};
    body.input_count = 0;
    for (size_t i = 0; i < boundary->count; i++) {
        Tensor *outer = outer_tensor(side, boundary->items[i]);
        const FlowScope *scope = scope_of(side->scopes, outer);
        if (scope && scope->depth >= side->scope->depth)
            edit_fail(edit, "one side reads %s, which belongs to a loop or condition of its own",
                      node_source_name(outer->producer));
        void **slot = map_slot_number(&parameters, outer->id);
        if (!*slot) {
            *slot = edit_add_parameter(edit, outer->producer->name, TYPE_UNKNOWN, &SHAPE_UNKNOWN);
            body.inputs[body.input_count++] = (PortLink){port_for(ports, outer), *slot};
        }
        copy_bind(&copy, boundary->items[i], ((Node *)*slot)->outputs[0]);
    }
    copy_closure(&copy, &side->closure);
    for (size_t i = 0; i < count; i++) {
        Tensor *value = copy_of(&copy, node_input(joins[i].merge, joins[i].sides[number].port));
        body.outputs[i] = (PortLink){(int)i, edit_add_result(edit, joins[i].merge->name, value)};
    }
    map_free(&parameters);
    copy_free(&copy);
    return body;
}

size_t recover_if(PassRun *run, const Scopes *scopes, const Join *joins, size_t count) {
    Node *first = joins->merge;
    if (!first->alive)
        return 1;
    count = count_group(scopes, joins, count);
    Side *sides = start_sides(scopes, joins);
    for (size_t i = 0; i < count; i++)
        extend_sides(sides, &joins[i], first);

    Edit edit = pass_edit(run, "Switch and Merge", first);
    Ports ports = {0};
    const FlowScope *scope = sides->scope;
    LIST_PUSH(&ports.inputs, scope->predicate);
    Body *bodies = ARENA_NEW(&run->model->arena, Body, scope->side_count);
    for (int i = 0; i < scope->side_count; i++) {
        Side *side = &sides[scope->is_numbered ? i : scope->side_count - 1 - i];
        bodies[i] = build_side(&edit, side, &ports, joins, count);
    }
    edit_move_to(&edit, first->graph, first);
    Node *node = flow_add_node(&edit, scope->is_numbered ? "Case" : "If",
                               (NodeSpec){.inputs = TENSORS(ports.inputs.items, ports.inputs.count),
                                          .output_count = (int)count,
                                          .bodies = bodies,
                                          .body_count = scope->side_count});
    for (size_t i = 0; i < count; i++)
        edit_replace(&edit, joins[i].merge, node->outputs[i]);
    node->name = recovery_name(run->model, first->name);
    recovery_commit(run, &edit);

    LIST_FREE(&ports.inputs);
    map_free(&ports.numbers);
    free_sides(sides);
    return count;
}
