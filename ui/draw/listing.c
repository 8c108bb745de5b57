#include "ui/draw/listing.h"

enum {
    MAX_NEIGHBOURS = 4, /* readers shown for one tensor */
    MAX_SURROUNDINGS = 60,
    MAX_REWIRED = 200,
    STRIDE = 8
};

static void start_side(ListingSide *side, Model *model) {
    side->model = model;
    side->step = model ? model->history.step : 0;
    while (model && side->index.count < model->node_count)
        LIST_PUSH(&side->index, (RowIndex){0});
}

void listing_start(Listing *listing, Model *before, Model *after) {
    start_side(&listing->sides[BEFORE], before);
    start_side(&listing->sides[AFTER], after);
    listing->rows.count = listing->sources.count = listing->omitted = 0;
    listing->filling++;
    listing->is_excerpt = false;
    listing->choice = (GraphChoice){0};
}

static void index_in_last_row(Listing *listing, Side side, const Node *node) {
    listing->sides[side].index.items[node->id] =
        (RowIndex){listing->filling, (uint32_t)listing->rows.count - 1};
}

void listing_add(Listing *listing, Row row) {
    LIST_PUSH(&listing->rows, row);
    for (Side side = BEFORE; side < SIDE_COUNT; side++)
        if (row.nodes[side])
            index_in_last_row(listing, side, row.nodes[side]);
}

size_t listing_find(const Listing *listing, Side side, const Node *node) {
    const ListingSide *in = &listing->sides[side];
    if (!node || node->graph->model != in->model || node->id >= in->index.count)
        return NO_ROW;
    RowIndex index = in->index.items[node->id];
    return index.filling == listing->filling ? index.row : NO_ROW;
}

static void find_sources(Listing *listing, size_t index) {
    Row *row = &listing->rows.items[index];
    Map seen = {0};
    row->first_source = (uint32_t)listing->sources.count;
    for (const Node *node = row->nodes[AFTER]; node != row->last->next; node = node->next) {
        for (int port = 0; port < node->input_count; port++) {
            size_t source = listing_find(listing, AFTER, node_producer(node, port));
            if (source == NO_ROW || source == index || map_get_number(&seen, source))
                continue;
            *map_slot_number(&seen, source) = row;
            LIST_PUSH(&listing->sources, node_producer(node, port));
        }
    }
    row->source_count = (uint32_t)listing->sources.count - row->first_source;
    row->has_sources = true;
    map_free(&seen);
}

NodeList listing_sources(Listing *listing, size_t index) {
    const Row *row = &listing->rows.items[index];
    if (!row->has_sources)
        find_sources(listing, index);
    if (row->source_count == 0)
        return (NodeList){0};
    return (NodeList){listing->sources.items + row->first_source, row->source_count};
}

Side row_side(const Row *row) {
    return row->nodes[BEFORE] && !row->nodes[AFTER] ? BEFORE : AFTER;
}

void listing_free(Listing *listing) {
    LIST_FREE(&listing->sides[BEFORE].index);
    LIST_FREE(&listing->sides[AFTER].index);
    LIST_FREE(&listing->rows);
    LIST_FREE(&listing->walk);
    LIST_FREE(&listing->sources);
    *listing = (Listing){0};
}

/* A run of one node is shown as that node. */
static void add_to_run(Listing *listing, Row row) {
    Row *last = listing->rows.count > 0 ? &LIST_LAST(&listing->rows) : NULL;
    if (!row.scope || !last || last->scope != row.scope) {
        listing_add(listing, row);
        return;
    }
    last->run++;
    last->last = row.nodes[AFTER];
    last->weights += row.weights;
    if (last->mark || row.mark)
        last->mark = MARK_CHANGED;
    index_in_last_row(listing, AFTER, row.nodes[AFTER]);
}

static size_t count_weights(const Constant *constant) {
    return constant && constant->count > 1 && element_is_real(constant->type) ? constant->count : 0;
}

/* The walk waits for memory most of its time. The walk before met nearly the same nodes in the
 * same order, so it tells which to ask for early. */
static void look_ahead(NodeList *walk, size_t at, Node *node) {
    if (at + 3 * STRIDE < walk->count) {
        Node *const *ahead = walk->items + at;
        __builtin_prefetch(ahead[3 * STRIDE]);
        __builtin_prefetch(&ahead[3 * STRIDE]->id);
        __builtin_prefetch(&ahead[3 * STRIDE]->made_by);
        __builtin_prefetch(ahead[2 * STRIDE]->outputs);
        if (node_is_const(ahead[STRIDE]))
            __builtin_prefetch(&ahead[STRIDE]->outputs[0]->reader_count);
        if (node_is_const(ahead[STRIDE / 2]))
            __builtin_prefetch(ahead[STRIDE / 2]->outputs[0]->constant);
    }
    if (at < walk->count)
        walk->items[at] = node;
    else
        LIST_PUSH(walk, node);
}

void listing_of_graph(Listing *listing, Graph *graph, Outline *outline, const Node *pinned,
                      size_t since) {
    GraphChoice choice = {graph, node_is_const(pinned) ? pinned : NULL, since,
                          outline ? outline->revision : 0};
    if (memcmp(&choice, &listing->choice, sizeof choice) == 0 &&
        listing->sides[AFTER].step == graph->model->history.step)
        return;
    listing_start(listing, NULL, graph->model);
    listing->choice = choice;
    size_t weights = 0, walked = 0;
    FOR_EACH_NODE (node, graph) {
        look_ahead(&listing->walk, walked++, node);
        bool is_const = node_is_const(node);
        if (is_const && node != pinned && node->outputs[0]->reader_count > 0) {
            weights += count_weights(node->outputs[0]->constant);
            continue;
        }
        NameScope *folded =
            outline && !is_const ? outline_folded_scope(outline_find_scope(outline, node)) : NULL;
        add_to_run(listing, (Row){{NULL, node},
                                  node->made_by > since ? MARK_ADDED : MARK_NONE,
                                  .run = 1,
                                  .scope = folded,
                                  .weights = weights});
        weights = 0;
    }
}

/* The nodes of an excerpt. */
typedef struct Selection {
    NodeList nodes;
    Map members;
} Selection;

static void select_node(Selection *selection, Node *node) {
    void **slot = map_slot_number(&selection->members, node->id);
    if (!*slot)
        LIST_PUSH(&selection->nodes, node);
    *slot = node;
}

static void select_neighbours(Selection *selection, const Node *node) {
    for (int i = 0; i < node->input_count; i++) {
        Node *producer = node_producer(node, i);
        if (producer && !node_is_const(producer))
            select_node(selection, producer);
    }
    for (int i = 0; i < node->output_count; i++) {
        const Input *reader = node->outputs[i]->first_reader;
        for (int shown = 0; reader && shown < MAX_NEIGHBOURS; shown++, reader = reader->next)
            select_node(selection, reader->node);
    }
}

static NodeList sort_present(const Selection *selection) {
    NodeList present = {0};
    for (size_t i = 0; i < selection->nodes.count; i++)
        if (node_is_present(selection->nodes.items[i]))
            LIST_PUSH(&present, selection->nodes.items[i]);
    LIST_SORT(&present, node_compare_order);
    return present;
}

static void selection_free(Selection *selection) {
    LIST_FREE(&selection->nodes);
    map_free(&selection->members);
}

static void add_excerpt_row(Listing *listing, Row row) {
    const Graph *graph = row.nodes[row_side(&row)]->graph;
    const Graph *above = graph->model->graph;
    if (listing->rows.count > 0) {
        Row last = LIST_LAST(&listing->rows);
        above = last.nodes[row_side(&last)]->graph;
    }
    if (graph != above)
        listing_add(listing, (Row){.heading = graph});
    listing_add(listing, row);
    listing->is_excerpt = true;
}

void listing_of_surroundings(Listing *listing, Node *centre, int distance) {
    Selection selection = {0};
    select_node(&selection, centre);
    size_t next = 0;
    for (int ring = 0; ring < distance && next < selection.nodes.count; ring++)
        for (size_t end = selection.nodes.count; next < MIN(end, MAX_SURROUNDINGS); next++)
            select_neighbours(&selection, selection.nodes.items[next]);
    NodeList nodes = sort_present(&selection);
    listing_start(listing, NULL, centre->graph->model);
    for (size_t i = 0; i < nodes.count; i++)
        add_excerpt_row(listing, (Row){{NULL, nodes.items[i]},
                                       nodes.items[i] == centre ? MARK_CHANGED : MARK_NONE});
    LIST_FREE(&nodes);
    selection_free(&selection);
}

/* A constant that comes or goes with its reader is in that reader's label. */
static void select_changed(Selection *selection, const NodeList *nodes, size_t other_step) {
    for (size_t i = 0; i < nodes->count; i++) {
        Node *node = nodes->items[i];
        const Input *reader = node_is_const(node) ? node->outputs[0]->first_reader : NULL;
        if (reader && !node_exists_at(reader->node, other_step))
            continue;
        select_node(selection, node);
        select_neighbours(selection, node);
    }
}

static void select_rewired(Selection *selection, const Change *change) {
    for (size_t i = 0; i < change->rewired.count; i++) {
        const Rewiring *rewiring = &change->rewired.items[i];
        Node *producer = node_producer(rewiring->node, rewiring->port);
        select_node(selection, rewiring->node);
        if (producer)
            select_node(selection, producer);
    }
    for (size_t i = 0; i < change->uncontrolled.count; i++)
        select_node(selection, change->uncontrolled.items[i]);
}

static void index_nodes(Map *map, const NodeList *nodes) {
    for (size_t i = 0; i < nodes->count; i++)
        *map_slot_number(map, nodes->items[i]->id) = nodes->items[i];
}

/* Rows follow the order after the change, with each removed node as early as it can come. */
static void merge_sides(Listing *listing, const NodeList *before, const NodeList *after) {
    Map in_before = {0}, in_after = {0};
    index_nodes(&in_before, before);
    index_nodes(&in_after, after);
    for (size_t left = 0, right = 0; left < before->count || right < after->count;) {
        Node *old = left < before->count ? before->items[left] : NULL;
        if (old && !map_get_number(&in_after, old->id)) {
            add_excerpt_row(listing, (Row){{old, NULL}, MARK_REMOVED});
            left++;
        } else if (old && listing_find(listing, BEFORE, old) != NO_ROW) {
            left++;
        } else if (right < after->count) {
            Node *new = after->items[right++], *same = map_get_number(&in_before, new->id);
            add_excerpt_row(listing, (Row){{same, new}, same ? MARK_NONE : MARK_ADDED});
        }
    }
    map_free(&in_before);
    map_free(&in_after);
}

static void mark_changed(Listing *listing, const Node *node) {
    size_t row = listing_find(listing, AFTER, node);
    if (row != NO_ROW && listing->rows.items[row].mark == MARK_NONE)
        listing->rows.items[row].mark = MARK_CHANGED;
}

void listing_of_change(Listing *listing, Model *model, size_t from_step, size_t to_step,
                       const NodeList *extra) {
    Change change = history_change(model, from_step, to_step);
    size_t omitted = change.rewired.count - MIN(change.rewired.count, MAX_REWIRED);
    change.rewired.count -= omitted;
    Selection selection = {0};
    for (size_t i = 0; extra && i < extra->count; i++)
        select_node(&selection, extra->items[i]);
    history_seek(model, to_step);
    select_changed(&selection, &change.added, from_step);
    select_rewired(&selection, &change);
    history_seek(model, from_step);
    select_changed(&selection, &change.removed, to_step);
    select_rewired(&selection, &change);
    NodeList before = sort_present(&selection);
    history_seek(model, to_step);
    NodeList after = sort_present(&selection);

    listing_start(listing, model, model);
    listing->sides[BEFORE].step = from_step;
    listing->omitted = omitted;
    merge_sides(listing, &before, &after);
    for (size_t i = 0; i < change.rewired.count; i++)
        mark_changed(listing, change.rewired.items[i].node);
    for (size_t i = 0; i < change.uncontrolled.count; i++)
        mark_changed(listing, change.uncontrolled.items[i]);
    LIST_FREE(&before);
    LIST_FREE(&after);
    selection_free(&selection);
    change_free(&change);
}
