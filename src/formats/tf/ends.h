/* A GraphDef does not say what its inputs and outputs are, so they are told from its structure. */
#pragma once

#include "src/graph/model.h"

/* Adds a Result for each output, and makes a Parameter of each placeholder that one needs. */
void tf_find_ends(Model *model);
