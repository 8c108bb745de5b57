/* The consistency check. A failure is a bug in graphstep, not in the model. */
#pragma once

#include "src/graph/model.h"

/* Checks links, order, reader lists and bodies at the current step. The error names the node, what
 * was expected and what was found. */
bool model_check(const Model *model, Error *error);
