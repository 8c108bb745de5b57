/* What the test suites share. Each test_NAME.c is a program of its own, and runs from the
 * project's root. GRAPHSTEP_PROGRAM is the path of the built graphstep. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "src/inspect/session.h"

#define assert_ok(succeeded, error)                                                                \
    do {                                                                                           \
        if (!(succeeded))                                                                          \
            support_fail(__FILE__, __LINE__, (error)->message);                                    \
    } while (0)
#define assert_contains(string, part) support_check_contains(__FILE__, __LINE__, string, part)

_Noreturn void support_fail(const char *file, int line, const char *message);
void support_check_contains(const char *file, int line, const char *string, const char *part);

/* A text graph at step 0, with no pass run. Each of the three fails the test on an error. */
NEVER_NULL Session *support_read(const char *graph);
/* A text graph after only these passes ("a b"), or after all for NULL, with the consistency check.
 */
NEVER_NULL Session *support_run(const char *graph, const char *passes);
NEVER_NULL Session *support_open(const char *path);

/* The ops at the current step, in order and without Parameter, Const and Result: "Add ReLU". */
void assert_ops(const Session *session, const char *expected);
size_t support_count_ops(const Session *session, const char *op);

/* A new empty folder, and its removal with all that is in it. */
const char *support_make_folder(Arena *arena);
void support_remove_folder(const char *folder);
/* Returns the file's path. */
const char *support_write_file(Arena *arena, const char *folder, const char *name,
                               const void *bytes, size_t size);

typedef struct Outcome {
    int status;
    const char *output, *messages; /* stdout and stderr */
} Outcome;

/* Runs the built program with arguments as a shell would read them. */
Outcome support_command(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
/* The same with `place` as the current folder. */
Outcome support_command_in(Arena *arena, const char *place, const char *words);
