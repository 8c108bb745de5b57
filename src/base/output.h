/* Output files that appear whole or not at all. One is written out of sight, and takes its name
 * only when it is committed. Every error names the file. */
#pragma once

#include "src/base/file.h"

enum {
    OUTPUT_PAGE_SIZE = 4096
};

typedef struct Output {
    char *path;       /* NULL unless it is open */
    char *draft_path; /* where it waits, on a file system that has no nameless files; or NULL */
    int descriptor;
    size_t appended;
} Output;

/* Close the output whether or not this succeeds. */
bool output_open(Output *output, const char *path, Error *error);
/* Discards the file, unless it was committed. Harmless on a zeroed output. */
void output_close(Output *output);

bool output_append(Output *output, const void *bytes, size_t size, Error *error);
/* Gives the file its size ahead of the next two, and fails at once if the disk lacks the room. */
bool output_reserve(Output *output, size_t size, Error *error);
/* Several threads may call these two at once. The second takes bytes that lie in `source`, and
 * reads them without mapping them in; best where they lie alike in their pages. */
bool output_write_at(const Output *output, size_t offset, const void *bytes, size_t size,
                     Error *error);
bool output_copy_at(const Output *output, size_t offset, const MappedFile *source,
                    const void *bytes, size_t size, Error *error);

/* Puts the file in place, with the one that it refers to, if `companion` is not NULL. At no moment
 * does an old one of the two stand beside a new one, and after a failure the old ones are back. */
bool output_commit(Output *output, Output *companion, Error *error);

/* All of the above, for a file whose bytes are at hand. */
bool output_write_file(const char *path, const void *bytes, size_t size, Error *error);
