/* A SavedModel's signatures, which give the model's inputs and outputs and their names. */
#pragma once

#include "src/formats/tf/saved_model.pb-c.h"
#include "src/graph/model.h"

/* Adds the Parameters and Results, each in the order of their names. With no `name`, it takes the
 * serving signature, or the only one. */
bool tf_apply_signature(Model *model, const Tf__MetaGraph *meta, const char *name, Error *error);
