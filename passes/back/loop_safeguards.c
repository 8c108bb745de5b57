/* Two kinds of correct loop that OpenVINO 2026.4 runs wrongly, and what keeps it from that.
 *
 * It copies along the back edges one after another, in place. So in (a, b) = (b, a) the second copy
 * reads what the first has written, unless a node in between makes a copy of its own.
 *
 * And it drops a variable that the body overwrites without reading it. If the loop then does not
 * run at all, the initial value is not there to be the result. */
#include "src/graph/assemble.h"
#include "src/rewrite/pass.h"

enum {
    MAX_VIEW_CHAIN = 64
};

/* The node in whose memory the runtime may keep this tensor. */
static const Node *find_storage(const Tensor *tensor) {
    const Node *node = tensor->producer;
    for (int i = 0; i < MAX_VIEW_CHAIN; i++) {
        if (!node_has_trait(node, OP_KEEPS_BYTES) &&
            !string_in_words(node->op->name, "Identity Split VariadicSplit Gather"))
            break;
        node = node_producer(node, 0);
    }
    return node;
}

static void mark(Map *set, const Node *node) {
    if (node)
        *map_slot_number(set, node->id) = set;
}

static void copy_passed_values(PassRun *run, Node *loop) {
    const Body *body = loop->bodies;
    Map changing = {0};
    mark(&changing, body->iteration);
    for (int i = 0; i < body->input_count; i++)
        mark(&changing, body->inputs[i].sliced ? body->inputs[i].inner : NULL);
    for (int i = 0; i < body->back_edge_count; i++)
        if (node_producer(body->back_edges[i].result, 0) != body->back_edges[i].parameter)
            mark(&changing, body->back_edges[i].parameter);
    for (int i = 0; i < body->back_edge_count && !run->failed; i++) {
        Node *result = body->back_edges[i].result;
        Tensor *value = node_input(result, 0);
        const Node *storage = find_storage(value);
        if (storage == body->back_edges[i].parameter || !map_get_number(&changing, storage->id))
            continue;
        Edit edit = pass_edit(run, "copy", result);
        const char *copy = value->type == TYPE_BOOLEAN ? "LogicalOr($0, $0)" : "Maximum($0, $0)";
        edit_set_input(&edit, result, 0, BUILD(&edit, copy, value));
        pass_commit(run, &edit);
    }
    map_free(&changing);
}

static Body pass_through(Edit *edit, const char *name, int port, const Tensor *outer) {
    PortLink *links = ARENA_NEW(&edit->model->arena, PortLink, 2);
    Body body = {name,
                 assemble_graph(edit->model),
                 &links[0],
                 &links[1],
                 .input_count = 1,
                 .output_count = 1};
    edit_move_to(edit, body.graph, NULL);
    links[0] = (PortLink){port, edit_add_parameter(edit, NULL, outer->type, &outer->shape)};
    links[1] = (PortLink){0, edit_add_result(edit, NULL, links[0].inner->outputs[0])};
    return body;
}

static void choose_initial_value(PassRun *run, Node *loop, Tensor *last, Tensor *initial) {
    Edit edit = pass_edit(run, "initial value", loop);
    Body *bodies = ARENA_NEW(&run->model->arena, Body, 2);
    bodies[0] = pass_through(&edit, "then_body", 1, last);
    bodies[1] = pass_through(&edit, "else_body", 2, initial);
    edit_move_to(&edit, loop->graph, loop->next);
    Tensor *inputs[] = {
        BUILD(&edit, "LogicalAnd(NotEqual($0, 0), $1)", node_input(loop, 0), node_input(loop, 1)),
        last, initial};
    Node *choice =
        edit_add(&edit, &(NodeSpec){model_find_op(run->model, "If"), .inputs = TENSORS(inputs, 3),
                                    .output_count = 1, .bodies = bodies, .body_count = 2});
    edit_redirect(&edit, last, choice->outputs[0]);
    pass_commit(run, &edit);
}

static bool is_known_non_zero(const Tensor *tensor) {
    int64_t value;
    return tensor_integer(tensor, &value) && value != 0;
}

static bool is_chosen_already(const Tensor *last, const Tensor *initial) {
    const Node *reader = tensor_only_reader(last);
    return node_is(reader, "If") && reader->input_count == 3 && node_input(reader, 2) == initial &&
           reader->bodies[0].graph->node_count == 2;
}

static void keep_initial_values(PassRun *run, Node *loop) {
    if (is_known_non_zero(node_input(loop, 0)) && is_known_non_zero(node_input(loop, 1)))
        return;
    const Body *body = loop->bodies;
    Map initial = {0}; /* by the id of an unread Parameter, and of the Result that feeds it */
    for (int i = 0; i < body->input_count; i++)
        if (!node_is_read(body->inputs[i].inner))
            *map_slot_number(&initial, body->inputs[i].inner->id) =
                node_input(loop, body->inputs[i].port);
    for (int i = 0; i < body->back_edge_count; i++) {
        Tensor *first = map_get_number(&initial, body->back_edges[i].parameter->id);
        *map_slot_number(&initial, body->back_edges[i].result->id) = first;
    }
    for (int i = 0; i < body->output_count && !run->failed; i++) {
        Tensor *last = loop->outputs[body->outputs[i].port];
        Tensor *first = map_get_number(&initial, body->outputs[i].inner->id);
        if (first && !body->outputs[i].sliced && last->reader_count &&
            !is_chosen_already(last, first))
            choose_initial_value(run, loop, last, first);
    }
    map_free(&initial);
}

static void safeguard_loops(PassRun *run) {
    pass_visit(run, "Loop TensorIterator", copy_passed_values);
    pass_visit(run, "Loop", keep_initial_values);
}

const Pass loop_safeguards_pass = {
    .name = "loop-safeguards",
    .phase = PHASE_BACK,
    .summary = "Respells two kinds of loop that OpenVINO would run wrongly",
    .formula = "next a = b -> next a = Maximum(b, b)\n"
               "last value of v -> If(the loop runs, last value of v, initial value of v)",
    .condition = "The first: b changes on each iteration. The second: the body never reads v, and "
                 "the loop may run zero times.",
    .benefit = "OpenVINO 2026.4 overwrites b before it copies it, and forgets v's initial value.",
    .example = "x = Parameter() : f32[2]\n"
               "loop = Loop(3, true, x, Negative(x)) : f32[2]\n"
               "body {\n"
               "    a = Parameter() : f32[2]\n"
               "    b = Parameter() : f32[2]\n"
               "    next_a = Result(b)\n"
               "    next_b = Result(Add(a, b))\n"
               "    go_on = Result(boolean(true))\n"
               "    input(2, a)\n"
               "    input(3, b)\n"
               "    output(0, next_b)\n"
               "    back_edge(next_a, a)\n"
               "    back_edge(next_b, b)\n"
               "    condition(go_on)\n"
               "}\n"
               "y = Result(loop)\n",
    .orderings = ORDERINGS(
        {.after = "final-folding", .reason = "folding may take a variable's last reader away"}),
    .run = safeguard_loops,
};
