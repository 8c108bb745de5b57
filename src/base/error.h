/* Why something failed, in words for the user. The innermost function gives the cause, and its
 * callers put the node and the file in front. */
#pragma once

#include "src/base/memory.h"

typedef struct Error {
    char message[2048];
} Error;

void error_write(Error *error, const char *format, ...) PRINTF_LIKE(2);
/* Turns "cause" into "context: cause". */
void error_write_context(Error *error, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_failure(void) {
    return false;
}

/* Both yield false, so that a failure reads `return error_set(error, ...)`. */
#define error_set(...) (error_write(__VA_ARGS__), error_failure())
#define error_add_context(...) (error_write_context(__VA_ARGS__), error_failure())
