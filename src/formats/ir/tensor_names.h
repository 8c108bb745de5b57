/* The lists of names on an IR's ports. The runtime finds a model's inputs and outputs by them. */
#pragma once

#include "src/graph/model.h"

/* A tensor's list holds its own name, unless that is taken, and those of the model outputs that
 * it leaves as. NULL is no list. */
typedef struct TensorNames {
    const char **of_tensor; /* by tensor id */
    const char **of_result; /* by node id, for model outputs */
} TensorNames;

/* `nodes` come from graph_list_nodes. The lists live in `arena`. */
TensorNames tensor_names_choose(const Model *model, const NodeList *nodes, Arena *arena);
/* A name as XML and these lists can hold it: a last backslash would hide the comma after it. */
NEVER_NULL const char *tensor_names_clean(Arena *arena, const char *name);
/* Takes a list apart. */
Strings tensor_names_split(Arena *arena, const char *list);
