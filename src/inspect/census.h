/* How many nodes of each op, and how many bytes of weights, a model has at the current step. */
#pragma once

#include "src/graph/model.h"

typedef struct OpCount {
    const Op *op;
    size_t count;
} OpCount;

typedef struct Census {
    LIST(OpCount) ops; /* commonest first, without Parameter, Const and Result */
    size_t node_count; /* the sum of those */
    size_t constant_count;
    size_t weight_bytes;
    size_t bytes_by_type[TYPE_COUNT];
} Census;

Census census_take(const Model *model);
void census_free(Census *census);
/* "812 B", "97.5 MB". */
void census_print_size(Text *text, size_t bytes);
