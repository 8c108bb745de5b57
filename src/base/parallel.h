/* Runs independent jobs on all cores. */
#pragma once

#include <stddef.h>

/* Calls job(context, 0) to job(context, count - 1), handed out in that order, and waits for all.
 * Inside a job it runs on the calling thread alone. Starting costs some tens of microseconds. */
void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context);
size_t parallel_core_count(void);
