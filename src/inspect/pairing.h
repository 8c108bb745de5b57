/* Finds, for the nodes of one model, those that stand for them in another. Sure pairs come first:
 * inputs and outputs, equal names, equal ancestry. From them the pairing spreads along the edges.
 */
#pragma once

#include "src/graph/model.h"

typedef enum Side {
    BEFORE,
    AFTER
} Side;

/* For each side, by node id: the node's partner on the other side, or NULL. */
typedef struct Pairing {
    Node **partners[2];
} Pairing;

/* At the models' current steps. The bodies of partners are paired too. */
Pairing pairing_find(const Model *before, const Model *after);
void pairing_free(Pairing *pairing);
