#include "src/inspect/region.h"

enum {
    MAX_CONTEXT = 16,        /* nodes */
    MAX_WIDENED_INPUTS = 64, /* or each rewiring of a long Concat would look at all its inputs */
    BOTH_SIDES = 1 << BEFORE | 1 << AFTER,
};

typedef struct Search {
    Model *model;
    Region region;
    Change change;
    Graph *graph;
    Map members[SIDES]; /* nodes by id */
    Map readers;        /* from a boundary tensor's id to the set of sides that read it */
    Map paired;         /* from a tensor's id to the one that it was last paired with */
} Search;

static Graph *outer_graph(const Graph *graph) {
    return graph->owner ? graph->owner->graph : NULL;
}

static Graph *common_graph(Graph *a, Graph *b) {
    while (a && b && a != b)
        if (graph_depth(a) >= graph_depth(b))
            a = outer_graph(a);
        else
            b = outer_graph(b);
    return a == b ? a : NULL;
}

/* A body whose Parameters or Results change can only be judged from outside. */
static void enclose(Search *search, const Node *node, bool changes_ends) {
    Graph *graph = changes_ends && node->graph->owner ? outer_graph(node->graph) : node->graph;
    search->graph = search->graph ? common_graph(search->graph, graph) : graph;
    if (!search->graph)
        search->graph = search->model->graph;
}

static void find_graph(Search *search) {
    const Change *change = &search->change;
    for (size_t i = 0; i < change->removed.count; i++)
        enclose(search, change->removed.items[i], node_is_end(change->removed.items[i]));
    for (size_t i = 0; i < change->added.count; i++)
        enclose(search, change->added.items[i], node_is_end(change->added.items[i]));
    for (size_t i = 0; i < change->rewired.count; i++)
        enclose(search, change->rewired.items[i].node, false);
}

/* Adds the node, or the owner of the body that it is in, to each side on which it exists. */
static void include(Search *search, Node *node) {
    while (node && node->graph != search->graph)
        node = node->graph->owner;
    if (!node || node_is_const(node) || node_is_end(node))
        return;
    for (int side = BEFORE; side < SIDES; side++) {
        if (!node_exists_at(node, search->region.step - 1 + side) ||
            map_get_number(&search->members[side], node->id))
            continue;
        *map_slot_number(&search->members[side], node->id) = node;
        LIST_PUSH(&search->region.sides[side], node);
    }
}

static void pair(Search *search, Tensor *before, Tensor *after) {
    if (!before || !after)
        return;
    void **slot = map_slot_number(&search->paired, before->id);
    if (*slot != after)
        LIST_PUSH(&search->region.pairs, (Pair){{before, after}});
    *slot = after;
}

/* Outputs that are still read afterwards have passed to another node, or kept their own. */
static void pair_outputs(Search *search, const Node *node) {
    for (int port = 0; port < node->output_count && node->graph == search->graph; port++)
        if (node->outputs[port]->reader_count)
            pair(search, node->outputs[port], node->outputs[port]);
}

static void find_sides(Search *search, bool is_wide) {
    const Change *change = &search->change;
    for (size_t i = 0; i < change->removed.count; i++) {
        include(search, change->removed.items[i]);
        pair_outputs(search, change->removed.items[i]);
    }
    for (size_t i = 0; i < change->added.count; i++)
        include(search, change->added.items[i]);
    for (size_t i = 0; i < change->rewired.count; i++) {
        const Rewiring *rewiring = &change->rewired.items[i];
        bool can_widen =
            !node_is_end(rewiring->node) && rewiring->node->input_count <= MAX_WIDENED_INPUTS;
        if (rewiring->node->graph != search->graph || (is_wide && can_widen)) {
            include(search, rewiring->node);
        } else {
            pair(search, rewiring->before, rewiring->after);
            search->region.can_widen |= can_widen;
        }
    }
    NodeList *before = &search->region.sides[BEFORE];
    for (size_t i = 0; i < before->count; i++)
        if (before->items[i]->alive)
            pair_outputs(search, before->items[i]);
    if (!search->region.pairs.count)
        before->count = 0;
}

static unsigned sides_reading(const Search *search, const Tensor *tensor) {
    return (unsigned)(uintptr_t)map_get_number(&search->readers, tensor->id);
}

static void note_read(Search *search, Tensor *tensor, unsigned sides) {
    if (!tensor || node_is_const(tensor->producer))
        return;
    unsigned known = sides_reading(search, tensor);
    if (!known) {
        LIST_PUSH(&search->region.boundary, tensor);
        LIST_PUSH(&search->region.sources, tensor);
    }
    *map_slot_number(&search->readers, tensor->id) = map_number_as_value(known | sides);
}

static void note_outside_read(Search *search, Tensor *tensor, int side) {
    if (tensor && !map_get_number(&search->members[side], tensor->producer->id))
        note_read(search, tensor, 1U << side);
}

static void find_boundary(Search *search, int side) {
    Region *region = &search->region;
    NodeList *nodes = &region->sides[side];
    region_enter(search->model, region, side);
    LIST_SORT(nodes, node_compare_order);
    for (size_t i = 0; i < nodes->count; i++)
        for (int port = 0; port < nodes->items[i]->input_count; port++)
            note_outside_read(search, node_input(nodes->items[i], port), side);
    for (size_t i = 0; i < region->pairs.count; i++)
        note_outside_read(search, region->pairs.items[i].sides[side], side);
}

static bool is_free_to_vary(const Tensor *tensor) {
    return !tensor->constant && !tensor->elements;
}

/* Whether a few light nodes make the tensor from another source, or by repeating a constant: a
 * pattern may have matched them. */
static bool follows_from_source(const Search *search, const Tensor *tensor) {
    const Node *queue[MAX_CONTEXT] = {tensor->producer};
    for (size_t next = 0, count = 1; next < count; next++) {
        const Node *node = queue[next];
        if (!node_has_trait(node, OP_ELEMENTWISE | OP_REDUCTION | OP_MOVES_DATA | OP_KEEPS_BYTES))
            continue;
        if (next == 0 && node_is(node, "Broadcast") && node_input(node, 0)->constant)
            return true;
        for (int port = 0; port < MIN(node->input_count, MAX_CONTEXT); port++) {
            const Tensor *input = node_input(node, port);
            if (is_free_to_vary(input) && sides_reading(search, input))
                return true;
            if (is_free_to_vary(input) && count < COUNT_OF(queue))
                queue[count++] = input->producer;
        }
    }
    return false;
}

/* The last source whose link to earlier ones the rewrite may rely on, or -1. While the new nodes
 * read something that the old ones did not, that may be any source. */
static ptrdiff_t find_dependent_source(const Search *search) {
    const TensorList *sources = &search->region.sources;
    uint64_t first_order = UINT64_MAX;
    bool reuses = false;
    for (size_t i = 0; i < sources->count; i++) {
        if (!is_free_to_vary(sources->items[i]))
            continue;
        first_order = MIN(first_order, sources->items[i]->producer->order);
        reuses |= sides_reading(search, sources->items[i]) == 1U << AFTER;
    }
    ptrdiff_t last = -1;
    for (size_t i = 0; i < sources->count; i++) {
        const Tensor *source = sources->items[i];
        const Node *node = source->producer;
        if (!is_free_to_vary(source) || !node->input_count ||
            (last >= 0 && node->order < sources->items[last]->producer->order))
            continue;
        bool is_dropped =
            sides_reading(search, source) != BOTH_SIDES &&
            (node->order > first_order || node_has_trait(node, OP_MOVES_DATA | OP_KEEPS_BYTES));
        if (reuses || is_dropped || follows_from_source(search, source))
            last = (ptrdiff_t)i;
    }
    return last;
}

static bool find_context(Search *search) {
    Region *region = &search->region;
    for (ptrdiff_t index; (index = find_dependent_source(search)) >= 0;) {
        const Tensor *source = region->sources.items[index];
        Node *node = source->producer;
        if (region->context.count == MAX_CONTEXT ||
            map_get_number(&search->members[BEFORE], node->id))
            return false;
        region->sources.items[index] = LIST_LAST(&region->sources);
        region->sources.count--;
        LIST_PUSH(&region->context, node);
        for (int port = 0; port < node->input_count; port++)
            note_read(search, node_input(node, port), sides_reading(search, source));
    }
    LIST_SORT(&region->context, node_compare_order);
    return true;
}

Region region_find(Model *model, size_t step, bool is_wide) {
    Search search = {model, {step}, history_change(model, step - 1, step)};
    history_seek(model, step);
    find_graph(&search);
    find_sides(&search, is_wide);
    find_boundary(&search, AFTER);
    find_boundary(&search, BEFORE);
    size_t own = search.region.boundary.count;
    search.region.is_closed = find_context(&search);
    if (!search.region.is_closed)
        search.region.boundary.count = own;
    change_free(&search.change);
    map_free(&search.members[BEFORE]);
    map_free(&search.members[AFTER]);
    map_free(&search.readers);
    map_free(&search.paired);
    return search.region;
}

void region_free(Region *region) {
    LIST_FREE(&region->sides[BEFORE]);
    LIST_FREE(&region->sides[AFTER]);
    LIST_FREE(&region->pairs);
    LIST_FREE(&region->boundary);
    LIST_FREE(&region->context);
    LIST_FREE(&region->sources);
}

void region_enter(Model *model, const Region *region, int side) {
    history_seek(model, region->step - 1 + side);
}
