/* tf.If becomes If, and tf.Case a chain of them. A known condition leaves one body's nodes. */
#include "passes/front/flow/copy.h"
#include "passes/front/flow/lower.h"
#include "src/graph/assemble.h"

/* The ports of the If that is being built. Port 0 is its condition. */
typedef struct Ports {
    Edit *edit;
    Node *old;
    TensorList inputs;
    int *input_ports;  /* for each of the old node's, the new one; 0 until a body needs it */
    int *output_ports; /* likewise; -1 if nothing reads it */
    int output_count;
} Ports;

static int use_input(Ports *ports, int old_port) {
    if (!ports->input_ports[old_port]) {
        ports->input_ports[old_port] = (int)ports->inputs.count;
        LIST_PUSH(&ports->inputs, node_input(ports->old, old_port));
    }
    return ports->input_ports[old_port];
}

/* Without the outputs that nothing reads, such as what a gradient would need, and with constants
 * inside. */
static Body trim_body(Ports *ports, const Body *old, const char *name) {
    Edit *edit = ports->edit;
    Body body = {name, old->graph, ARENA_NEW(&edit->model->arena, PortLink, old->input_count),
                 ARENA_NEW(&edit->model->arena, PortLink, old->output_count)};
    Closure needed = {0};
    for (int i = 0; i < old->output_count; i++) {
        const PortLink *link = &old->outputs[i];
        if (ports->output_ports[link->port] < 0) {
            edit_remove(edit, link->inner);
            continue;
        }
        body.outputs[body.output_count++] =
            (PortLink){ports->output_ports[link->port], link->inner};
        closure_extend(&needed, node_input(link->inner, 0));
    }
    for (Node *node = old->graph->last, *previous; node; node = previous) {
        previous = node->previous;
        if (!node_is(node, "Result") && !closure_has(&needed, node))
            edit_remove(edit, node);
    }
    closure_free(&needed);
    for (int i = 0; i < old->input_count; i++) {
        const PortLink *link = &old->inputs[i];
        const Tensor *outer = node_input(ports->old, link->port);
        if (!outer)
            edit_fail(edit, "its input %d is missing", link->port);
        else if (link->inner->alive && !parameter_take_constant(edit, link->inner, outer))
            body.inputs[body.input_count++] = (PortLink){use_input(ports, link->port), link->inner};
    }
    return body;
}

static Node *add_if(Edit *edit, Tensors inputs, Body then_body, Body else_body) {
    Body *bodies = ARENA_NEW(&edit->model->arena, Body, 2);
    bodies[0] = then_body;
    bodies[1] = else_body;
    return edit_add(edit, &(NodeSpec){model_find_op(edit->model, "If"), .inputs = inputs,
                                      .output_count = then_body.output_count, .bodies = bodies,
                                      .body_count = 2});
}

/* A body that tests the index, which is the last of the inputs, against `value`. */
static Body nest(const Ports *ports, int value, Body then_body, Body else_body) {
    Edit *edit = ports->edit;
    int count = (int)ports->inputs.count;
    Body body = {"else_body", assemble_graph(edit->model),
                 ARENA_NEW(&edit->model->arena, PortLink, count),
                 ARENA_NEW(&edit->model->arena, PortLink, ports->output_count)};
    edit_move_to(edit, body.graph, NULL);
    Tensor **inputs = ARENA_NEW(&edit->model->arena, Tensor *, count);
    for (int port = 1; port < count; port++) {
        const Tensor *outer = ports->inputs.items[port];
        Node *parameter = edit_add_parameter(edit, NULL, outer->type, &outer->shape);
        body.inputs[body.input_count++] = (PortLink){port, parameter};
        inputs[port] = parameter->outputs[0];
    }
    inputs[0] = BUILD(edit, "Equal($0, $1)", inputs[ports->input_ports[0]], value);
    Node *inner = add_if(edit, TENSORS(inputs, count), then_body, else_body);
    for (int port = 0; port < ports->output_count; port++)
        body.outputs[body.output_count++] =
            (PortLink){port, edit_add_result(edit, NULL, inner->outputs[port])};
    return body;
}

/* The first body runs on `condition`. Any further one runs if input 0 is its number, and the last
 * one otherwise. */
static void lower_choice(Lower *lower, Tensor *condition, const Body *const *choices, int count) {
    Edit *edit = lower->edit;
    Node *node = lower->node;
    Ports ports = {edit, node, .input_ports = memory_allocate(node->input_count, sizeof(int)),
                   .output_ports = memory_allocate(node->output_count + 1, sizeof(int))};
    LIST_PUSH(&ports.inputs, condition);
    for (int port = 0; port < node->output_count; port++)
        ports.output_ports[port] = node->outputs[port]->reader_count ? ports.output_count++ : -1;
    Body bodies[MAX_BODY_DEPTH + 1];
    for (int i = 0; i < count; i++)
        bodies[i] = trim_body(&ports, choices[i], i == count - 1 ? "else_body" : "then_body");
    if (count > 2)
        use_input(&ports, 0);
    for (int i = count - 2; i > 0; i--)
        bodies[i] = nest(&ports, i, bodies[i], bodies[i + 1]);

    edit_move_to(edit, node->graph, node);
    Node *choice =
        add_if(edit, TENSORS(ports.inputs.items, ports.inputs.count), bodies[0], bodies[1]);
    Tensor **outputs = ARENA_NEW(&edit->model->arena, Tensor *, node->output_count);
    for (int port = 0; port < node->output_count && !edit->failed; port++)
        if (ports.output_ports[port] >= 0)
            outputs[port] = choice->outputs[ports.output_ports[port]];
    edit_replace_outputs(edit, node, TENSORS(outputs, node->output_count));
    LIST_FREE(&ports.inputs);
    free(ports.input_ports);
    free(ports.output_ports);
}

void branch_lower(Lower *lower) {
    const Body *choices[] = {node_find_body(lower->node, "then_branch"),
                             node_find_body(lower->node, "else_branch")};
    Tensor *condition = condition_as_boolean(lower->edit, lower_input(lower, 0));
    int64_t value;
    if (!choices[0] || !choices[1])
        edit_fail(lower->edit, "one of its branches is missing");
    else if (tensor_integer(condition, &value))
        body_inline(lower->edit, lower->node, choices[!value]);
    else
        lower_choice(lower, condition, choices, 2);
}

void case_lower(Lower *lower) {
    Node *node = lower->node;
    int count = node->body_count, most = MAX_BODY_DEPTH + 1 - graph_depth(node->graph);
    int64_t index = 0;
    if (count > 0 && (count == 1 || tensor_integer(lower_input(lower, 0), &index))) {
        body_inline(lower->edit, node,
                    &node->bodies[index >= 0 && index < count ? index : count - 1]);
    } else if (count < 2 || count > most) {
        edit_fail(lower->edit, "it has %d branches, and may have from 1 to %d", count, most);
    } else {
        const Body *choices[MAX_BODY_DEPTH + 1];
        for (int i = 0; i < count; i++)
            choices[i] = &node->bodies[i];
        lower_choice(lower, lower_build(lower, "Equal($0, 0)"), choices, count);
    }
}
