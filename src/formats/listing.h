/* What every writer needs of a graph: an order to list its nodes in, and names that differ. */
#pragma once

#include "src/graph/model.h"

/* Appends the graph's own nodes: Parameters first and Results last, both in the model's order,
 * and each Const just before its first reader. A graph that is read back lists the same.
 * `listed` has a flag for each node id. */
void listing_order(const Graph *graph, bool *listed, NodeList *list);

/* Hands out names, each once. All zeros is an empty set. It borrows the names. */
typedef struct NameSet {
    Map repeats;
    Arena arena;
} NameSet;

/* False if the name is taken already. */
bool names_claim(NameSet *names, const char *name);
/* The name itself if it is free, and otherwise name_2, name_3 and so on. */
NEVER_NULL const char *names_claim_like(NameSet *names, const char *name);
void names_free(NameSet *names);

/* A name for each present node, by id, in the set's arena. The first node of a name keeps it, and
 * so does every model output. `clean`, unless NULL, first makes a name fit for the format. */
NEVER_NULL const char **listing_name_nodes(const Model *model, NameSet *names,
                                           const char *(*clean)(Arena *arena, const char *name));

/* Digits that read back as the very same double. */
void listing_append_exact_real(Text *text, double number);

static inline bool node_is_model_output(const Node *node) {
    return node->graph == node->graph->model->graph && node_is(node, "Result");
}

static inline bool node_is_model_input(const Node *node) {
    return node->graph == node->graph->model->graph && node_is(node, "Parameter");
}
