/* --input and --output: gives a model of any format other inputs and outputs, at step 0. */
#pragma once

#include "src/graph/model.h"

/* Either option may be NULL. `open_lowered` is asked only if the file does not give the type or
 * shape of an inner tensor that becomes an input. It yields a second, uncut copy of the model, at
 * step 0 after its front passes have run, which is freed here. */
bool cut_model(Model *model, const char *input, const char *output,
               Model *(*open_lowered)(void *context, Error *error), void *context, Error *error);
