#include "passes/front/flow/scopes.h"

#include "passes/front/flow/flow.h"

typedef struct Visit {
    Node *node;
    int next; /* counts through the inputs, then the control inputs */
} Visit;

typedef struct Search {
    Scopes *scopes;
    NodeList roots;
    LIST(Visit) stack;
    bool *seen;
} Search;

static bool is_loop_switch(const Node *node) {
    return node_is(node_source(node, 1), "tf.LoopCond");
}

Tensor *switch_predicate(const Node *node) {
    Tensor *predicate = tensor_skip_identities(node_input(node, 1));
    for (int depth = 0; predicate && depth < 4 * MAX_BODY_DEPTH; depth++) {
        const Node *source = predicate->producer;
        if (!node_is_one_of(source, SWITCH) || is_loop_switch(source))
            break;
        predicate = tensor_skip_identities(node_input(source, 0));
    }
    return predicate;
}

int predicate_side(const Tensor *predicate, int side_count) {
    int64_t value;
    if (!tensor_integer(predicate, &value) || element_is_real(predicate->type))
        return -1;
    return value >= 0 && value < side_count ? (int)value : side_count - 1;
}

int merge_back_port(const Node *merge) {
    for (int port = 0; port < MIN(merge->input_count, 2); port++)
        if (node_is_one_of(node_producer(merge, port), NEXT_ITERATION))
            return port;
    return -1;
}

const FlowScope *scope_of(const Scopes *scopes, const Tensor *tensor) {
    return tensor ? map_get_number(&scopes->of_tensors, tensor->id) : NULL;
}

static int depth_of(const FlowScope *scope) {
    return scope ? scope->depth : 0;
}

static FlowScope *create_scope(Scopes *scopes, FlowScope *parent) {
    FlowScope *scope = ARENA_NEW(&scopes->arena, FlowScope, 1);
    *scope = (FlowScope){parent, depth_of(parent) + 1, ++scopes->count};
    return scope;
}

static FlowScope *enter_frame(Scopes *scopes, FlowScope *parent, const Node *enter) {
    const char *name = node_string(enter, "frame_name", "");
    void **slot = map_slot(&scopes->frame_names,
                           arena_format(&scopes->arena, "%u %s", enter->graph->id, name));
    if (!*slot) {
        FlowScope *frame = *slot = create_scope(scopes, parent);
        frame->frame = name;
        LIST_PUSH(&scopes->frames, frame);
    }
    return *slot;
}

static FlowScope *enter_branch(Scopes *scopes, FlowScope *parent, Tensor *predicate,
                               const Tensor *output) {
    const Node *gate = output->producer;
    uint32_t key[] = {parent ? parent->id : 0, predicate->id, output->port, gate->output_count};
    FlowScope *branch = map_get_bytes(&scopes->branches, key, sizeof key);
    if (branch)
        return branch;
    branch = create_scope(scopes, parent);
    branch->predicate = predicate;
    branch->side = output->port;
    branch->side_count = gate->output_count;
    branch->is_numbered = node_is(gate, "tf._SwitchN");
    const void *kept = arena_copy(&scopes->arena, key, sizeof key);
    return *map_slot_bytes(&scopes->branches, kept, sizeof key) = branch;
}

static FlowScope *deepest_source(const Scopes *scopes, const Node *node) {
    FlowScope *deepest = NULL;
    for (int i = 0; i < node->input_count + node->control_count; i++) {
        const Node *producer = node_producer(node, i);
        if (producer && node_has_trait(producer, OP_BACK_EDGE))
            continue;
        FlowScope *scope =
            i < node->input_count
                ? (FlowScope *)scope_of(scopes, node_input(node, i))
                : map_get_number(&scopes->of_nodes, node->controls[i - node->input_count]->id);
        if (depth_of(scope) > depth_of(deepest))
            deepest = scope;
    }
    return deepest;
}

static const JoinSide *find_sides(Scopes *scopes, const Node *merge) {
    const FlowScope *first = scope_of(scopes, node_input(merge, 0));
    if (!first || !first->predicate)
        return NULL;
    JoinSide *sides = ARENA_NEW(&scopes->arena, JoinSide, merge->input_count);
    for (int port = 0; port < merge->input_count; port++) {
        const FlowScope *scope = scope_of(scopes, node_input(merge, port));
        if (!scope || scope->predicate != first->predicate || scope->parent != first->parent ||
            scope->side_count != merge->input_count || sides[scope->side].scope)
            return NULL;
        sides[scope->side] = (JoinSide){scope, port};
    }
    return sides;
}

/* Control inputs still lead to the Switches that were folded, and whose live side lost its readers
 * that way. */
static bool was_folded(const Tensor *output, const Tensor *predicate) {
    return output->port == predicate_side(predicate, output->producer->output_count) &&
           !output->reader_count;
}

static void place_switch(Scopes *scopes, Node *node, FlowScope *scope) {
    Tensor *predicate = switch_predicate(node);
    LIST_PUSH(&scopes->switches, node);
    for (int port = 0; predicate && port < node->output_count; port++)
        if (!was_folded(node->outputs[port], predicate))
            *map_slot_number(&scopes->of_tensors, node->outputs[port]->id) =
                enter_branch(scopes, scope, predicate, node->outputs[port]);
}

static void place_node(Scopes *scopes, Node *node) {
    FlowScope *scope = deepest_source(scopes, node);
    bool is_primitive = node_is_one_of(node, FLOW_PRIMITIVES);
    if (is_primitive && node_is_one_of(node, ENTER)) {
        scope = enter_frame(scopes, scope, node);
        LIST_PUSH(&scope->nodes, node);
    } else if (is_primitive && node_is_one_of(node, MERGE) && merge_back_port(node) < 0) {
        LIST_PUSH(&scopes->joins, (Join){node, find_sides(scopes, node)});
        scope = scope && !scope->frame ? scope->parent : scope;
    } else if (is_primitive && scope && scope->frame) {
        if (node_is_one_of(node, MERGE " tf.LoopCond"))
            LIST_PUSH(&scope->nodes, node);
        else if (node_is_one_of(node, EXIT))
            scope = scope->parent;
    }
    if (scope) {
        *map_slot_number(&scopes->of_nodes, node->id) = scope;
        for (int port = 0; port < node->output_count; port++)
            *map_slot_number(&scopes->of_tensors, node->outputs[port]->id) = scope;
    }
    if (is_primitive && node_is_one_of(node, SWITCH) && !is_loop_switch(node))
        place_switch(scopes, node, scope);
}

static void start_visit(Search *search, Node *node) {
    if (search->seen[node->id])
        return;
    search->seen[node->id] = true;
    LIST_PUSH(&search->stack, (Visit){node});
}

/* Depth first, so that each node is placed after all that it waits for. */
static void search_from(Search *search, Node *root) {
    start_visit(search, root);
    while (search->stack.count) {
        Node *node = LIST_LAST(&search->stack).node;
        int index = LIST_LAST(&search->stack).next++;
        if (index >= node->input_count + node->control_count) {
            search->stack.count--;
            place_node(search->scopes, node);
            continue;
        }
        Node *source = index < node->input_count ? node_producer(node, index)
                                                 : node->controls[index - node->input_count];
        if (source && node_has_trait(source, OP_BACK_EDGE))
            LIST_PUSH(&search->roots, source);
        else if (source)
            start_visit(search, source);
    }
}

Scopes scopes_find(Model *model) {
    Scopes scopes = {0};
    Search search = {&scopes};
    model_list_nodes(model, SWITCH, &search.roots);
    if (search.roots.count) {
        search.roots.count = 0;
        search.seen = memory_allocate(model->node_count, sizeof *search.seen);
        model_list_nodes(model, "Result", &search.roots);
    }
    for (size_t i = 0; i < search.roots.count; i++)
        search_from(&search, search.roots.items[i]);
    LIST_FREE(&search.roots);
    LIST_FREE(&search.stack);
    free(search.seen);
    return scopes;
}

void scopes_free(Scopes *scopes) {
    for (size_t i = 0; i < scopes->frames.count; i++)
        LIST_FREE(&scopes->frames.items[i]->nodes);
    LIST_FREE(&scopes->frames);
    LIST_FREE(&scopes->joins);
    LIST_FREE(&scopes->switches);
    map_free(&scopes->of_nodes);
    map_free(&scopes->of_tensors);
    map_free(&scopes->frame_names);
    map_free(&scopes->branches);
    arena_free(&scopes->arena);
}
