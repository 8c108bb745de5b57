/* Finds the way that an attention's scores take: from the MatMul of queries and keys, through
 * scales, masks and the SoftMax, to the MatMul with the values. */
#pragma once

#include "src/graph/graph.h"

enum {
    MAX_ATTENTION_STEPS = 12
};

typedef struct AttentionStep {
    Node *node;
    int port; /* at which the scores come in */
} AttentionStep;

/* Only the next step reads a step's result, apart from ShapeOf nodes and `nan_test`. */
typedef struct AttentionPath {
    Node *scores, *softmax;
    Node *nan_test; /* an IsNaN of the probabilities, or NULL */
    AttentionStep before[MAX_ATTENTION_STEPS], after[MAX_ATTENTION_STEPS], context;
    int before_count, after_count;
} AttentionPath;

bool attention_path_find(Node *softmax, AttentionPath *path);
/* Whether the operand leaves the scores as large as they are. A dynamic size is taken to fit: where
 * it does not, the runtime refuses the input. */
bool attention_operand_fits(const Shape *scores, const Shape *operand);
