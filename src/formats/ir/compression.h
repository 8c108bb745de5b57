/* Which f32 constants an IR stores as f16, behind a Convert that is marked as decompression. */
#pragma once

#include "src/graph/model.h"

/* Sets the flag, by node id, of each such Const among `nodes`, which come from graph_list_nodes.
 * Those that were f16 in the IR that the model was read from are always chosen. With `all`, so is
 * each one whose values fit, unless its precision decides a shape or an index. */
void compression_choose(const Model *model, const NodeList *nodes, bool all, bool *compressed);
