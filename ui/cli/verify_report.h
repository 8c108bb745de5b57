/* What `verify` prints, as text or as JSON. */
#pragma once

#include "src/inspect/contrast.h"

/* Moves the history. */
void report_verification(Session *session, const Verification *verification, bool json);
void report_contrast(const Contrast *contrast, bool json);
