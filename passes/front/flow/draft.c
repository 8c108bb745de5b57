#include "passes/front/flow/draft.h"

#include "passes/front/flow/flow.h"

static LoopInput *push_input(Draft *draft, PortLink link, Tensor *outer) {
    LoopInput *input = ARENA_NEW(&draft->arena, LoopInput, 1);
    *input = (LoopInput){link, outer};
    LIST_PUSH(&draft->inputs, input);
    *map_slot_number(&draft->by_parameter, link.inner->id) = input;
    return input;
}

static bool is_whole(const Node *node, const Body *body) {
    for (int port = 0; port < node->input_count; port++)
        if (!node_input(node, port))
            return false;
    if (!body || node_is(node, "tf.While"))
        return body && body->back_edge_count == body->input_count && body->input_count > 0;
    return node->input_count >= 2 && body->condition;
}

bool draft_read(Draft *draft, Edit *edit, Node *node) {
    const Body *body = node_find_body(node, "body");
    if (!is_whole(node, body))
        return false;
    *draft = (Draft){edit,
                     node,
                     body->graph,
                     node_input(node, 0),
                     node_input(node, 1),
                     body->condition,
                     body->iteration,
                     .output_count = body->output_count};
    for (int i = 0; i < body->input_count; i++)
        push_input(draft, body->inputs[i], node_input(node, body->inputs[i].port));
    draft->outputs = ARENA_NEW(&draft->arena, LoopOutput, body->output_count);
    draft->replacements = ARENA_NEW(&draft->arena, Tensor *, node->output_count);
    Map last_values = {0};
    for (int i = 0; i < body->output_count; i++) {
        draft->outputs[i].link = body->outputs[i];
        if (!body->outputs[i].sliced)
            *map_slot_number(&last_values, body->outputs[i].inner->id) = &draft->outputs[i];
    }
    for (int i = 0; i < body->back_edge_count; i++) {
        LoopInput *input = map_get_number(&draft->by_parameter, body->back_edges[i].parameter->id);
        if (!input)
            continue;
        input->next = body->back_edges[i].result;
        input->output = map_get_number(&last_values, input->next->id);
    }
    map_free(&last_values);
    return true;
}

void draft_free(Draft *draft) {
    LIST_FREE(&draft->inputs);
    map_free(&draft->by_parameter);
    arena_free(&draft->arena);
}

void draft_visit_loops(PassRun *run, const char *rule, bool (*change)(PassRun *run, Draft *draft)) {
    NodeList loops = {0};
    model_list_nodes(run->model, "tf.Loop", &loops);
    for (size_t i = 0; i < loops.count && pass_continue(run, i, loops.count); i++) {
        Node *node = loops.items[i];
        Edit edit = pass_edit(run, rule, node);
        Draft draft;
        if (!node_is_present(node) || !draft_read(&draft, &edit, node))
            continue;
        if (change(run, &draft))
            draft_replace_node(&draft, node->op);
        pass_commit(run, &edit);
        draft_free(&draft);
    }
    LIST_FREE(&loops);
}

static void link_inputs(const Draft *draft, Body *body, TensorList *outer) {
    Arena *arena = &draft->edit->model->arena;
    body->inputs = ARENA_NEW(arena, PortLink, draft->inputs.count);
    body->back_edges = ARENA_NEW(arena, BackEdge, draft->inputs.count);
    for (size_t i = 0; i < draft->inputs.count; i++) {
        const LoopInput *input = draft->inputs.items[i];
        if (!input->link.inner)
            continue;
        PortLink *link = &body->inputs[body->input_count++];
        *link = input->link;
        link->port = (int)outer->count;
        LIST_PUSH(outer, input->outer);
        if (input->next)
            body->back_edges[body->back_edge_count++] = (BackEdge){input->next, link->inner};
    }
}

static void link_outputs(const Draft *draft, Body *body) {
    body->outputs = ARENA_NEW(&draft->edit->model->arena, PortLink, draft->output_count);
    for (int i = 0; i < draft->output_count; i++) {
        if (!draft->outputs[i].link.inner)
            continue;
        body->outputs[body->output_count] = draft->outputs[i].link;
        body->outputs[body->output_count].port = body->output_count;
        body->output_count++;
    }
}

static Tensor *finish_output(const Draft *draft, const LoopOutput *output, Tensor *tensor) {
    if (output->link.sliced && draft->valid_rows)
        tensor = BUILD(draft->edit, "Slice($0, [0], $1, [1], [0])", tensor, draft->valid_rows);
    if (!output->minimum)
        return tensor;
    Tensor *operands[] = {tensor, output->minimum};
    NodeSpec spec = {.inputs = TENSORS(operands, 2), .output_count = 1};
    return flow_add_node(draft->edit, "TensorListExtend", spec)->outputs[0];
}

void draft_replace_node(Draft *draft, const Op *op) {
    Edit *edit = draft->edit;
    Body *body = ARENA_NEW(&edit->model->arena, Body, 1);
    *body =
        (Body){"body", draft->graph, .iteration = draft->iteration, .condition = draft->condition};
    TensorList inputs = {0};
    if (draft->condition) {
        LIST_PUSH(&inputs, draft->trips);
        LIST_PUSH(&inputs, draft->first_condition);
    }
    link_inputs(draft, body, &inputs);
    link_outputs(draft, body);
    draft_move_outside(draft);
    Node *loop = edit_add(edit, &(NodeSpec){op, .inputs = TENSORS(inputs.items, inputs.count),
                                            .output_count = body->output_count, .bodies = body,
                                            .body_count = 1});
    for (int i = 0, port = 0; i < draft->output_count; i++) {
        const LoopOutput *output = &draft->outputs[i];
        if (!output->link.inner)
            continue;
        draft->replacements[output->link.port] =
            finish_output(draft, output, loop->outputs[port++]);
    }
    edit_replace_outputs(edit, draft->node,
                         TENSORS(draft->replacements, draft->node->output_count));
    for (int port = 0; port < loop->output_count; port++) {
        Node *reader = tensor_only_reader(loop->outputs[port]);
        if (reader && reader->name == draft->node->name)
            reader->name = arena_format(&edit->model->arena, "%s/list", reader->name);
    }
    loop->name = draft->node->name;
    LIST_FREE(&inputs);
}

void draft_move_inside(Draft *draft, Node *before) {
    edit_move_to(draft->edit, draft->graph, before);
}

void draft_move_outside(Draft *draft) {
    edit_move_to(draft->edit, draft->node->graph, draft->node);
}

LoopInput *draft_find_input(const Draft *draft, const Tensor *tensor) {
    LoopInput *input = tensor ? map_get_number(&draft->by_parameter, tensor->producer->id) : NULL;
    return input && input->link.inner ? input : NULL;
}

bool input_is_invariant(const LoopInput *input) {
    return input && input->link.inner && !input->link.sliced &&
           (!input->next || node_producer(input->next, 0) == input->link.inner);
}

Tensor *draft_resolve(const Draft *draft, Tensor *tensor) {
    const LoopInput *input = draft_find_input(draft, tensor);
    return input_is_invariant(input) ? input->outer : tensor;
}

bool draft_is_counter(const Draft *draft, const LoopInput *input) {
    const Node *sum = input && input->next ? node_producer(input->next, 0) : NULL;
    if (!sum || !node_is_one_of(sum, "tf.Add tf.AddV2"))
        return false;
    for (int port = 0; port < 2; port++)
        if (node_producer(sum, port) == input->link.inner &&
            tensor_equals(draft_resolve(draft, node_input(sum, 1 - port)), 1))
            return true;
    return false;
}

bool draft_counts_iterations(const Draft *draft, const Tensor *tensor) {
    const LoopInput *input = draft_find_input(draft, tensor);
    return draft_is_counter(draft, input) && tensor_equals(input->outer, 0);
}

LoopInput *draft_add_input(Draft *draft, const char *name, Tensor *outer) {
    draft_move_inside(draft, draft->graph->first);
    Node *parameter = edit_add_parameter(draft->edit, name, outer->type, &SHAPE_UNKNOWN);
    return push_input(draft, (PortLink){.inner = parameter}, outer);
}

void draft_make_plain(Draft *draft, LoopInput *input) {
    if (input->output) {
        draft->replacements[input->output->link.port] = input->outer;
        input->output->link.inner = NULL;
    }
    if (input->next)
        edit_remove(draft->edit, input->next);
    input->next = NULL;
    input->output = NULL;
    if (!node_is_read(input->link.inner)) {
        edit_remove(draft->edit, input->link.inner);
        input->link.inner = NULL;
    }
}

/* Results are kept in `results`, since a closure holds only what tensors depend on. */
static void keep_result(Closure *needed, Map *results, Node *result) {
    if (!result)
        return;
    *map_slot_number(results, result->id) = result;
    closure_extend(needed, node_input(result, 0));
}

static void drop_unneeded_inputs(Draft *draft, const Closure *needed) {
    for (size_t i = 0; i < draft->inputs.count; i++) {
        LoopInput *input = draft->inputs.items[i];
        if (input->link.inner && !closure_has(needed, input->link.inner))
            input->link.inner = NULL;
    }
}

bool draft_prune(Draft *draft) {
    bool changed = false;
    Closure needed = {0};
    Map results = {0};
    for (int i = 0; i < draft->output_count; i++) {
        PortLink *link = &draft->outputs[i].link;
        if (link->inner && !draft->node->outputs[link->port]->reader_count) {
            link->inner = NULL;
            changed = true;
        }
        keep_result(&needed, &results, link->inner);
    }
    /* A last value is the initial one if the loop never runs, even where the body ignores that. */
    for (size_t i = 0; i < draft->inputs.count; i++) {
        const LoopInput *input = draft->inputs.items[i];
        if (input->link.inner && input->output && input->output->link.inner)
            closure_extend(&needed, input->link.inner->outputs[0]);
    }
    keep_result(&needed, &results, draft->condition);
    for (size_t i = 0; i < needed.boundary.count; i++) {
        const LoopInput *input = draft_find_input(draft, needed.boundary.items[i]);
        keep_result(&needed, &results, input ? input->next : NULL);
    }
    drop_unneeded_inputs(draft, &needed);
    for (Node *node = draft->graph->last, *previous; node; node = previous) {
        previous = node->previous;
        if (closure_has(&needed, node) || map_get_number(&results, node->id) ||
            node == draft->iteration)
            continue;
        edit_remove(draft->edit, node);
        changed = true;
    }
    closure_free(&needed);
    map_free(&results);
    return changed;
}
