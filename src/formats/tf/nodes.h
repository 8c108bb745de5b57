/* Turns a GraphDef's nodes into the model's graph, and the functions that they call into bodies. */
#pragma once

#include "src/base/progress.h"
#include "src/formats/tf/values.h"
#include "src/graph/assemble.h"

/* Gives the graph no ends: a placeholder is a tf.Placeholder until tf_make_input is called on it.
 * `file` is the one that the GraphDef's payloads lie in, or NULL; `size` is that of its source. */
bool tf_read_nodes(Model *model, const Tf__GraphDef *graph, const MappedFile *file, size_t size,
                   const Progress *progress, Error *error);
