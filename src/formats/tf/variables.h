/* Gives a SavedModel's variables their values. The graph's own restore ops say which key of the
 * bundle belongs to which variable, in TensorFlow 1 and 2 alike. */
#pragma once

#include "src/graph/model.h"

/* Each restored variable becomes a Const, so that its handle stands for its value. One that
 * the outputs write to is refused instead, so the signature must have been applied. */
bool tf_restore_variables(Model *model, const char *folder, Error *error);
