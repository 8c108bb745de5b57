#include "src/inspect/pairing.h"

enum {
    SAMPLED_ELEMENTS = 16
};

typedef struct Pairer {
    Node **const *partners;
    uint64_t *operations[2]; /* by node id: a hash of what the node does */
    uint64_t *ancestries[2]; /* the same, with all that it reads */
    NodeList pairs;          /* the nodes of BEFORE, in the order in which they were paired */
    size_t spread;           /* of those, how many the pairing has spread from */
} Pairer;

/* What nodes are paired by. Zero pairs with nothing. */
typedef uint64_t (*Key)(const Pairer *pairer, Side side, const Node *node);

static uint64_t mix(uint64_t hash, uint64_t number) {
    return hash_bytes(&number, sizeof number, hash);
}

static uint64_t mix_string(uint64_t hash, const char *string) {
    return hash_bytes(string, strlen(string), hash);
}

static uint64_t mix_real(uint64_t hash, double real) {
    return hash_bytes(&real, sizeof real, hash);
}

static uint64_t mix_constant(uint64_t hash, const Constant *constant) {
    hash = hash_bytes(constant->shape.dims, (size_t)constant->shape.rank * sizeof(Dim), hash);
    for (size_t i = 0; constant->bytes && i < MIN(constant->count, SAMPLED_ELEMENTS); i++)
        hash = mix_real(hash, constant_real(constant, i));
    return mix(hash, constant->type);
}

static uint64_t hash_attribute(const Attribute *attribute) {
    Value value = attribute->value;
    uint64_t hash = mix_string(0, attribute->name);
    switch (value.kind) {
    case VALUE_INTEGER:
    case VALUE_BOOLEAN:
    case VALUE_TYPE:
        return mix(hash, (uint64_t)value.integer);
    case VALUE_REAL:
        return mix_real(hash, value.real);
    case VALUE_STRING:
        return mix_string(hash, value.string);
    case VALUE_INTEGERS:
        return hash_bytes(value.integers.items, value.integers.count * sizeof(int64_t), hash);
    default:
        return hash;
    }
}

static uint64_t hash_operation(const Node *node) {
    uint64_t hash = mix_string(0, node->op->name);
    if (node_is_const(node))
        return mix_constant(hash, node->outputs[0]->constant);
    for (int i = 0; i < node->attribute_count; i++)
        hash += hash_attribute(&node->attributes[i]);
    return hash;
}

static Node *partner(const Pairer *pairer, Side side, const Node *node) {
    return pairer->partners[side][node->id];
}

/* Needs the graph's ends paired. Returns a hash of the whole graph. */
static uint64_t hash_graph(Pairer *pairer, Side side, const Graph *graph) {
    uint64_t sum = 0;
    FOR_EACH_NODE (node, graph) {
        uint64_t hash = pairer->operations[side][node->id] = hash_operation(node);
        if (node_is(node, "Parameter") && partner(pairer, side, node))
            hash = mix(hash, side == BEFORE ? node->id : partner(pairer, side, node)->id);
        for (int port = 0; port < node->input_count; port++) {
            const Node *producer = node_producer(node, port);
            if (producer && !node_has_trait(producer, OP_BACK_EDGE))
                hash = mix(hash + (uint64_t)node_input(node, port)->port,
                           pairer->ancestries[side][producer->id]);
        }
        sum += pairer->ancestries[side][node->id] = hash;
    }
    return sum;
}

/* A Const stands only for a Const, and an end only for an end of its kind. */
static bool may_pair(const Pairer *pairer, const Node *before, const Node *after) {
    if (!before || !after || partner(pairer, BEFORE, before) || partner(pairer, AFTER, after))
        return false;
    return node_is(before, after->op->name) || !(node_is_const(before) || node_is_const(after) ||
                                                 node_is_end(before) || node_is_end(after));
}

static void pair(Pairer *pairer, Node *before, Node *after) {
    if (!may_pair(pairer, before, after))
        return;
    pairer->partners[BEFORE][before->id] = after;
    pairer->partners[AFTER][after->id] = before;
    LIST_PUSH(&pairer->pairs, before);
}

typedef struct Candidate {
    Node *node;
    uint64_t key;
    struct Candidate *next; /* of the same key, on the same side */
} Candidate;

typedef LIST(Candidate) Candidates;

/* Maps each key to its first candidate. */
static Map chain_by_key(Candidates *candidates) {
    Map firsts = {0};
    for (size_t i = candidates->count; i-- > 0;) {
        void **first = map_slot_number(&firsts, candidates->items[i].key);
        candidates->items[i].next = *first;
        *first = &candidates->items[i];
    }
    return firsts;
}

/* Pairs nodes that have one key: if `in_order` all of them, and otherwise only where each side has
 * one. Frees the lists. */
static void pair_candidates(Pairer *pairer, Candidates sides[2], bool in_order) {
    if (sides[BEFORE].count == 1 && sides[AFTER].count == 1) {
        if (sides[BEFORE].items->key == sides[AFTER].items->key)
            pair(pairer, sides[BEFORE].items->node, sides[AFTER].items->node);
    } else if (sides[BEFORE].count > 0 && sides[AFTER].count > 0) {
        Map firsts[2] = {chain_by_key(&sides[BEFORE]), chain_by_key(&sides[AFTER])};
        for (size_t i = 0; i < sides[BEFORE].count; i++) {
            const Candidate *before = &sides[BEFORE].items[i];
            const Candidate *after = map_get_number(&firsts[AFTER], before->key);
            if (!after || map_get_number(&firsts[BEFORE], before->key) != before ||
                (!in_order && (before->next || after->next)))
                continue;
            for (; before && after; before = before->next, after = after->next)
                pair(pairer, before->node, after->node);
        }
        map_free(&firsts[BEFORE]);
        map_free(&firsts[AFTER]);
    }
    LIST_FREE(&sides[BEFORE]);
    LIST_FREE(&sides[AFTER]);
}

static void pair_by(Pairer *pairer, const NodeList nodes[2], Key key_of, bool in_order) {
    Candidates sides[2] = {0};
    for (Side side = BEFORE; side <= AFTER; side++)
        for (size_t i = 0; i < nodes[side].count; i++) {
            Node *node = nodes[side].items[i];
            uint64_t key = partner(pairer, side, node) ? 0 : key_of(pairer, side, node);
            if (key)
                LIST_PUSH(&sides[side], (Candidate){node, key});
        }
    pair_candidates(pairer, sides, in_order);
}

static uint64_t by_op(const Pairer *pairer, Side side, const Node *node) {
    (void)pairer, (void)side;
    return mix_string(0, node->op->name);
}

static uint64_t by_operation(const Pairer *pairer, Side side, const Node *node) {
    return pairer->operations[side][node->id];
}

static uint64_t by_ancestry(const Pairer *pairer, Side side, const Node *node) {
    return pairer->ancestries[side][node->id];
}

static uint64_t by_name(const Pairer *pairer, Side side, const Node *node) {
    (void)pairer, (void)side;
    return mix_string(0, node->name);
}

static uint64_t by_tensor_name(const Pairer *pairer, Side side, const Node *node) {
    (void)pairer, (void)side;
    const char *name = node->output_count > 0 ? node->outputs[0]->name : NULL;
    return name ? mix_string(0, name) : 0;
}

/* Converters number their constants as they go, so a Const's name says less than its place. */
static uint64_t by_op_and_name(const Pairer *pairer, Side side, const Node *node) {
    return node_is_const(node) ? 0 : mix_string(by_op(pairer, side, node), node->name);
}

static uint64_t by_op_and_tensor_name(const Pairer *pairer, Side side, const Node *node) {
    uint64_t key = node_is_const(node) ? 0 : by_tensor_name(pairer, side, node);
    return key ? mix(key, by_op(pairer, side, node)) : 0;
}

static void pair_readers(Pairer *pairer, const Tensor *before, const Tensor *after, Key key_of) {
    Candidates sides[2] = {0};
    for (Side side = BEFORE; side <= AFTER; side++)
        FOR_EACH_READER (reader, side == BEFORE ? before : after) {
            const Node *node = reader->node;
            int port = node_has_trait(node, OP_COMMUTATIVE) ? 0 : input_port(reader);
            if (!partner(pairer, side, node))
                LIST_PUSH(&sides[side], (Candidate){reader->node, mix(key_of(pairer, side, node),
                                                                      (uint64_t)port)});
        }
    pair_candidates(pairer, sides, false);
}

static bool are_alike(const Node *before, const Node *after) {
    return before && after && node_is(before, after->op->name);
}

static void pair_producers(Pairer *pairer, const Node *before, const Node *after) {
    bool commutes = node_has_trait(after, OP_COMMUTATIVE) && after->input_count == 2;
    for (int port = 0; port < MIN(before->input_count, after->input_count); port++) {
        Node *producer = node_producer(before, port), *other = node_producer(after, port);
        if (commutes && !are_alike(producer, other))
            other = node_producer(after, 1 - port);
        if (are_alike(producer, other))
            pair(pairer, producer, other);
    }
}

/* Breadth first, so that the nearest sure pair decides. */
static void spread(Pairer *pairer) {
    while (pairer->spread < pairer->pairs.count) {
        const Node *before = pairer->pairs.items[pairer->spread++];
        const Node *after = partner(pairer, BEFORE, before);
        pair_producers(pairer, before, after);
        if (node_is_const(before) && constant_is_small(before->outputs[0]->constant))
            continue;
        for (int port = 0; port < MIN(before->output_count, after->output_count); port++) {
            pair_readers(pairer, before->outputs[port], after->outputs[port], by_operation);
            pair_readers(pairer, before->outputs[port], after->outputs[port], by_op);
        }
    }
}

/* Two nodes of different ops, each between the same two neighbours, are one node that changed. */
static void pair_stand_ins(Pairer *pairer, size_t first_pair) {
    for (size_t i = first_pair; i < pairer->pairs.count; i++) {
        const Node *reader = pairer->pairs.items[i],
                   *other_reader = partner(pairer, BEFORE, reader);
        for (int port = 0; port < reader->input_count; port++) {
            Node *before = node_producer(reader, port), *after = node_producer(other_reader, port);
            if (may_pair(pairer, before, after) && node_producer(before, 0) &&
                node_producer(after, 0) &&
                partner(pairer, BEFORE, node_producer(before, 0)) == node_producer(after, 0))
                pair(pairer, before, after);
        }
    }
}

static const struct {
    Key key;
    bool in_order, is_name, spreads;
} rounds[] = {
    {by_op_and_name, .is_name = true},
    {by_op_and_tensor_name, .is_name = true},
    {by_ancestry, .spreads = true},
    {by_name, .is_name = true},
    {by_tensor_name, .is_name = true, .spreads = true},
    {by_ancestry, .in_order = true, .spreads = true},
};

static void pair_ends(Pairer *pairer, const Graph *const graphs[2]) {
    NodeList ends[2] = {0};
    for (Side side = BEFORE; side <= AFTER; side++) {
        graph_list_parameters(graphs[side], &ends[side]);
        graph_list_results(graphs[side], &ends[side]);
    }
    pair_by(pairer, ends, by_op_and_tensor_name, false);
    pair_by(pairer, ends, by_op_and_name, false);
    pair_by(pairer, ends, by_op, true);
    LIST_FREE(&ends[BEFORE]);
    LIST_FREE(&ends[AFTER]);
}

static void pair_graphs(Pairer *pairer, const Graph *const graphs[2]) {
    size_t first_pair = pairer->pairs.count;
    NodeList nodes[2] = {0};
    for (Side side = BEFORE; side <= AFTER; side++)
        FOR_EACH_NODE (node, graphs[side])
            LIST_PUSH(&nodes[side], node);
    pair_ends(pairer, graphs);
    /* Where the structure is the same throughout, names could only mislead. */
    bool are_congruent =
        hash_graph(pairer, BEFORE, graphs[BEFORE]) == hash_graph(pairer, AFTER, graphs[AFTER]);
    for (size_t i = 0; i < COUNT_OF(rounds); i++) {
        if (!are_congruent || !rounds[i].is_name)
            pair_by(pairer, nodes, rounds[i].key, rounds[i].in_order);
        if (rounds[i].spreads)
            spread(pairer);
    }
    pair_stand_ins(pairer, first_pair);
    spread(pairer);
    LIST_FREE(&nodes[BEFORE]);
    LIST_FREE(&nodes[AFTER]);
    FOR_EACH_NODE (before, graphs[BEFORE]) {
        const Node *after = partner(pairer, BEFORE, before);
        for (int i = 0; after && before->body_count == after->body_count && i < after->body_count;
             i++)
            pair_graphs(pairer, (const Graph *[]){before->bodies[i].graph, after->bodies[i].graph});
    }
}

Pairing pairing_find(const Model *before, const Model *after) {
    Pairing pairing;
    Pairer pairer = {pairing.partners};
    for (Side side = BEFORE; side <= AFTER; side++) {
        size_t count = (side == BEFORE ? before : after)->node_count;
        pairing.partners[side] = memory_allocate(count, sizeof(Node *));
        pairer.operations[side] = memory_allocate(count, sizeof(uint64_t));
        pairer.ancestries[side] = memory_allocate(count, sizeof(uint64_t));
    }
    pair_graphs(&pairer, (const Graph *[]){before->graph, after->graph});
    for (Side side = BEFORE; side <= AFTER; side++) {
        free(pairer.operations[side]);
        free(pairer.ancestries[side]);
    }
    LIST_FREE(&pairer.pairs);
    return pairing;
}

void pairing_free(Pairing *pairing) {
    free(pairing->partners[BEFORE]);
    free(pairing->partners[AFTER]);
}
