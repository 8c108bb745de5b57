/* A folder of OpenVINO's per-pass dumps as a session: each of its passes is a stage, and the
 * history is made from the differences between one dump and the next. */
#pragma once

#include "src/inspect/session.h"

bool dumps_is_folder(const char *path);
/* Creates the model from session->setup.path, and appends to the pipeline's stages, which are all
 * disabled. A dump that cannot be read, as when a run broke off, is left out with a note. */
bool dumps_load(Session *session, const Progress *progress, Error *error);
