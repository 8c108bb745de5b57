#include "passes/front/flow/copy.h"
#include "passes/front/flow/flow.h"
#include "passes/front/flow/recovery.h"

/* A tensor from outside that stays the same becomes a variable too, as in TensorFlow 2. */
typedef struct Variable {
    Node *enter;
    Node *merge, *gate; /* NULL where it stays the same; the Switch also where nothing reads it */
    Tensor *next;
} Variable;

typedef struct Frame {
    Edit edit;
    const Scopes *scopes;
    const FlowScope *scope;
    Node *condition;
    LIST(Variable) variables;
    Map known; /* the ids of the Enters among them */
} Frame;

static bool is_primitive(const Tensor *tensor, const void *context) {
    (void)context;
    return node_is_one_of(tensor->producer, FLOW_PRIMITIVES);
}

static void add_variable(Frame *frame, Node *merge) {
    int back = merge_back_port(merge);
    Variable variable = {node_producer(merge, 1 - back), merge,
                         .next = node_input(node_producer(merge, back), 0)};
    if (merge->input_count != 2 || !merge->output_count || !variable.next || !variable.enter ||
        !node_is_one_of(variable.enter, ENTER) || !node_input(variable.enter, 0)) {
        edit_fail(&frame->edit, "%s does not join an Enter and a NextIteration", merge->name);
        return;
    }
    FOR_EACH_READER (reader, merge->outputs[0]) {
        if (node_is_one_of(reader->node, SWITCH) && reader->node->output_count == 2 &&
            node_source(reader->node, 1) == frame->condition)
            variable.gate = reader->node;
    }
    LIST_PUSH(&frame->variables, variable);
}

static void add_constant_inputs(Frame *frame, const Closure *closure) {
    for (size_t i = 0; i < closure->boundary.count; i++) {
        const Tensor *tensor = closure->boundary.items[i];
        Node *enter = tensor->producer;
        if (!node_is_one_of(enter, ENTER) || !node_flag(enter, "is_constant") || tensor->port ||
            !node_input(enter, 0) || scope_of(frame->scopes, tensor) != frame->scope ||
            map_get_number(&frame->known, enter->id))
            continue;
        *map_slot_number(&frame->known, enter->id) = enter;
        LIST_PUSH(&frame->variables, (Variable){enter, .next = enter->outputs[0]});
    }
}

/* Makes a body with a Parameter for each variable, and a Result for each of `values`. */
static Body build_body(Frame *frame, const char *name, Closure *closure, Tensors values) {
    Edit *edit = &frame->edit;
    Body body = recovery_open_body(edit, name, frame->variables.count, values.count);
    Copy copy = {edit};
    for (size_t i = 0; i < frame->variables.count; i++) {
        const Variable *variable = &frame->variables.items[i];
        const Node *source = variable->merge ? variable->merge : variable->enter;
        Node *parameter = edit_add_parameter(edit, source->name, TYPE_UNKNOWN, &SHAPE_UNKNOWN);
        parameter->origin = source->origin;
        body.inputs[i] = (PortLink){(int)i, parameter};
        copy_bind(&copy, source->outputs[0], parameter->outputs[0]);
        if (variable->gate)
            copy_bind(&copy, variable->gate->outputs[1], parameter->outputs[0]);
    }
    copy_closure(&copy, closure);
    for (size_t i = 0; i < values.count; i++)
        body.outputs[i] =
            (PortLink){(int)i, edit_add_result(edit, NULL, copy_of(&copy, values.items[i]))};
    copy_free(&copy);
    return body;
}

static Body *build_bodies(Frame *frame) {
    Closure test = {is_primitive}, step = {is_primitive};
    Tensor *go_on = node_input(frame->condition, 0);
    closure_extend(&test, go_on);
    for (size_t i = 0; i < frame->variables.count; i++)
        closure_extend(&step, frame->variables.items[i].next);
    add_constant_inputs(frame, &test);
    add_constant_inputs(frame, &step);
    TensorList next = {0};
    for (size_t i = 0; i < frame->variables.count; i++)
        LIST_PUSH(&next, frame->variables.items[i].next);

    Body *bodies = ARENA_NEW(&frame->edit.model->arena, Body, 2);
    bodies[0] = build_body(frame, "body", &step, TENSORS(next.items, next.count));
    bodies[1] = build_body(frame, "cond", &test, TENSORS(&go_on, 1));
    LIST_FREE(&next);
    closure_free(&test);
    closure_free(&step);
    return bodies;
}

static void list_exits(const Variable *variable, NodeList *exits) {
    exits->count = 0;
    if (variable->gate)
        FOR_EACH_READER (reader, variable->gate->outputs[0]) {
            if (node_is_one_of(reader->node, EXIT))
                LIST_PUSH(exits, reader->node);
        }
}

/* Before the first Exit, so that its readers stay behind it. */
static Node *add_while(Frame *frame, const Body *bodies) {
    TensorList inputs = {0};
    NodeList exits = {0};
    Node *place = NULL;
    for (size_t i = 0; i < frame->variables.count; i++) {
        LIST_PUSH(&inputs, node_input(frame->variables.items[i].enter, 0));
        list_exits(&frame->variables.items[i], &exits);
        for (size_t k = 0; k < exits.count; k++)
            if (!place || exits.items[k]->order < place->order)
                place = exits.items[k];
    }
    edit_move_to(&frame->edit, frame->condition->graph, place ? place : frame->condition);
    Node *node = flow_add_node(&frame->edit, "While",
                               (NodeSpec){.inputs = TENSORS(inputs.items, inputs.count),
                                          .output_count = (int)inputs.count,
                                          .bodies = bodies,
                                          .body_count = 2});
    for (size_t i = 0; i < frame->variables.count; i++) {
        list_exits(&frame->variables.items[i], &exits);
        for (size_t k = 0; k < exits.count; k++)
            edit_replace(&frame->edit, exits.items[k], node->outputs[i]);
    }
    LIST_FREE(&inputs);
    LIST_FREE(&exits);
    return node;
}

/* With the Exits gone, whatever the Enters still lead to is part of the cycle, or dead. */
static void remove_frame(Frame *frame, const Node *loop) {
    NodeList pending = {0};
    for (size_t i = 0; i < frame->scope->nodes.count; i++)
        LIST_PUSH(&pending, frame->scope->nodes.items[i]);
    while (pending.count && !frame->edit.failed) {
        Node *node = LIST_POP(&pending);
        if (node_is(node, "Result") || node == loop)
            edit_fail(&frame->edit, "%s reads a value from inside the loop", node->name);
        for (int port = 0; node->alive && port < node->output_count; port++)
            FOR_EACH_READER (reader, node->outputs[port]) {
                LIST_PUSH(&pending, reader->node);
            }
        edit_remove(&frame->edit, node);
    }
    LIST_FREE(&pending);
}

void recover_while(PassRun *run, const Scopes *scopes, const FlowScope *scope) {
    Frame frame = {.scopes = scopes, .scope = scope};
    for (size_t i = 0; i < scope->nodes.count; i++)
        if (node_is(scope->nodes.items[i], "tf.LoopCond"))
            frame.condition = scope->nodes.items[i];
    if (!frame.condition || !node_is_present(frame.condition))
        return;
    frame.edit = pass_edit(run, "loop frame", frame.condition);
    for (size_t i = 0; i < scope->nodes.count; i++)
        if (node_is_one_of(scope->nodes.items[i], MERGE) && scope->nodes.items[i]->alive)
            add_variable(&frame, scope->nodes.items[i]);
    Node *loop = add_while(&frame, build_bodies(&frame));
    remove_frame(&frame, loop);
    const char *name = scope->frame;
    loop->name = string_ends_with(name, "/while_context") ? recovery_name(run->model, name)
                 : *name                                  ? name
                                                          : frame.condition->name;
    recovery_commit(run, &frame.edit);
    LIST_FREE(&frame.variables);
    map_free(&frame.known);
}
