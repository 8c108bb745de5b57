/* Notices that a model's files were rewritten while it is open. Weights are views into those files,
 * so nothing may rely on them afterwards. */
#pragma once

#include "ui/tui/app.h"

/* Fails, naming the file, if the model is not what it was when it was read. */
bool reload_require_current(App *app, Error *error);
/* Reads an outdated model again, says so, and draws the screen. */
void reload_if_outdated(App *app);
