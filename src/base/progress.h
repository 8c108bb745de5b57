/* How a long operation reports, and learns that it is to stop. Pass NULL for neither. */
#pragma once

#include "src/base/error.h"

typedef struct Progress {
    /* Called often, from the thread that started the work. Returns false to cancel. */
    bool (*report)(void *context, const char *activity, size_t done, size_t total);
    void *context;
} Progress;

/* Returns false, with the error "cancelled", if the work is to stop. */
static inline bool progress_report(const Progress *progress, const char *activity, size_t done,
                                   size_t total, Error *error) {
    if (!progress || progress->report(progress->context, activity, done, total))
        return true;
    return error_set(error, "cancelled");
}
