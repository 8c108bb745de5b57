/* Reads the value of --input or --output: `x[1,3,?,?],mask[1,-1]{i64},a,b`. A name may itself hold
 * commas, colons and brackets, so the model's names decide where it ends. */
#pragma once

#include "src/graph/model.h"

typedef struct CutPoint {
    Tensor *tensor;   /* NULL where only a shape is given */
    const char *name; /* what the model's input or output will be called */
    bool has_shape;
    Shape shape;
    ElementType type;
} CutPoint;

typedef LIST(CutPoint) CutList;

/* The names of a model's outputs, tensors and nodes, in that order of precedence. */
typedef struct CutNames {
    Model *model;
    Map points; /* to a CutPoint without shape */
    Arena arena;
} CutNames;

CutNames cut_names_collect(Model *model);
void cut_names_free(CutNames *names);
/* Appends to `list`, also on failure. */
bool cut_list_parse(CutNames *names, const char *option, CutList *list, Error *error);
