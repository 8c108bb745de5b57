/* The inputs and outputs of a TensorFlow graph, which a GraphDef does not list. */
#pragma once

#include "src/graph/model.h"

/* Tells the outputs from the graph's structure and adds their Results. Makes a Parameter of each
 * placeholder that one needs. */
void tf_find_ends(Model *model);

/* Hands the readers of `old` over to `replacement`, and removes its producer if that has no other
 * output. */
void tf_substitute(Tensor *old, Tensor *replacement);
/* Puts a model input of that name in the place of a tensor. */
NEVER_NULL Tensor *tf_make_input(Tensor *tensor, const char *name);
