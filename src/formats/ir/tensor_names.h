/* The lists of names on an IR's ports. The runtime finds a model's inputs and outputs by them. */
#pragma once

#include "src/graph/model.h"

/* A tensor's list holds its own name, unless that is taken, and those of the end of the model that
 * it is. NULL is no list. */
typedef struct TensorNames {
    const char **of_tensor; /* by tensor id */
    const char **of_result; /* by node id, for model outputs */
} TensorNames;

/* The runtime gives a tensor the names of the last Result that reads it. So a model output needs a
 * tensor of its own, from an Identity, if it is another output already, or an input of another
 * name. This sets the flag, by node id, of each such Result. */
void tensor_names_find_shared(const Model *model, bool *is_shared);
/* `nodes` come from graph_list_nodes. The lists live in `arena`. */
TensorNames tensor_names_choose(const Model *model, const NodeList *nodes, const bool *is_shared,
                                Arena *arena);
/* A name as XML and these lists can hold it: a last backslash would hide the comma after it. */
NEVER_NULL const char *tensor_names_clean(Arena *arena, const char *name);
/* Takes a list apart. */
Strings tensor_names_split(Arena *arena, const char *list);
