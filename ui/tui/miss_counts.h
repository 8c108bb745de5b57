/* The number of misses of each pass, counted while the user goes on. The search moves through the
 * history, so it runs on a copy of the session: in a forked process, which no key has to wait for.
 */
#pragma once

#include <sys/types.h>

#include "src/inspect/session.h"

/* All zeros is a count that has not started. */
typedef struct MissCounts {
    bool has_started;
    pid_t counter; /* 0 once it has ended */
    int descriptor;
    size_t *by_stage; /* NULL until they are known */
} MissCounts;

/* Starts counting, once. Returns a descriptor that can be read when that is done; or -1 if there is
 * nothing to wait for. */
int miss_counts_start(MissCounts *counts, Session *session);
/* Waits for the counts. They stay unknown if counting failed. */
void miss_counts_finish(MissCounts *counts, const Session *session);
/* Ends the counting, and leaves all zeros. */
void miss_counts_free(MissCounts *counts);
size_t miss_counts_of_stage(const MissCounts *counts, int stage);
