/* Checks what a plain C pass has recorded. */
#pragma once

#include "tests/support/support.h"

/* The pass recorded a miss of this kind, with the node of this name as its culprit. */
void assert_recorded_miss(const Session *session, const char *pass, MissKind kind,
                          const char *culprit);
/* How many rewrites the pass made. */
size_t support_count_rewrites(const Session *session, const char *pass);
/* The model cannot be exported, and the message holds these words. */
void assert_unsupported(const Session *session, const char *words);
