#include "src/formats/listing.h"

#include <stdio.h>

#include "src/formats/remarks.h"

/* The nodes that the IR writer adds by itself are listed where it puts them. */
static bool waits_for_reader(const Node *node) {
    if (node_is(node, "Identity")) {
        const Node *reader = tensor_only_reader(node->outputs[0]);
        return reader && node_is_model_output(reader);
    }
    return (node_is_const(node) ||
            (node_is_decompression(node) && node_is_const(node_producer(node, 0)))) &&
           node_is_read(node);
}

static void list_after_its_constants(Node *node, bool *listed, NodeList *list) {
    for (int port = 0; port < node->input_count; port++) {
        Node *producer = node_producer(node, port);
        if (producer && !listed[producer->id] && waits_for_reader(producer)) {
            listed[producer->id] = true;
            list_after_its_constants(producer, listed, list);
        }
    }
    LIST_PUSH(list, node);
}

void listing_order(const Graph *graph, bool *listed, NodeList *list) {
    graph_list_parameters(graph, list);
    FOR_EACH_NODE (node, graph) {
        if (!waits_for_reader(node) && !node_is_end(node))
            list_after_its_constants(node, listed, list);
    }
    NodeList results = {0};
    graph_list_results(graph, &results);
    for (size_t i = 0; i < results.count; i++)
        list_after_its_constants(results.items[i], listed, list);
    LIST_FREE(&results);
}

bool names_claim(NameSet *names, const char *name) {
    void **slot = map_slot(&names->repeats, name);
    if (*slot)
        return false;
    *slot = ARENA_NEW(&names->arena, size_t, 1);
    return true;
}

const char *names_claim_like(NameSet *names, const char *name) {
    if (names_claim(names, name))
        return name;
    size_t *repeats = map_get(&names->repeats, name);
    for (;;) {
        const char *candidate = arena_format(&names->arena, "%s_%zu", name, ++*repeats + 1);
        if (names_claim(names, candidate))
            return candidate;
    }
}

void names_free(NameSet *names) {
    map_free(&names->repeats);
    arena_free(&names->arena);
}

const char **listing_name_nodes(const Model *model, NameSet *names,
                                const char *(*clean)(Arena *arena, const char *name)) {
    const char **by_id = ARENA_NEW(&names->arena, const char *, model->node_count);
    NodeList nodes = {0}, repeated = {0};
    graph_list_nodes(model->graph, &nodes);
    for (size_t i = 0; i < nodes.count; i++) {
        Node *node = nodes.items[i];
        by_id[node->id] = clean ? clean(&names->arena, node->name) : node->name;
        if (!node_is_model_output(node) && !names_claim(names, by_id[node->id]))
            LIST_PUSH(&repeated, node);
    }
    for (size_t i = 0; i < repeated.count; i++)
        by_id[repeated.items[i]->id] = names_claim_like(names, by_id[repeated.items[i]->id]);
    LIST_FREE(&nodes);
    LIST_FREE(&repeated);
    return by_id;
}

void listing_append_exact_real(Text *text, double number) {
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number)
            break;
    }
    text_append(text, digits);
}
