/* Input files, mapped read-only, and paths. */
#pragma once

#include <sys/stat.h>

#include "src/base/arena.h"
#include "src/base/error.h"

typedef struct MappedFile {
    const char *path; /* borrowed */
    const uint8_t *bytes;
    size_t size;
    int descriptor;     /* stays open, so that weights can be copied from file to file */
    struct stat status; /* at the time of mapping */
} MappedFile;

/* Regular files only. The error names the file. */
bool file_map(MappedFile *file, const char *path, Error *error);
void file_unmap(MappedFile *file);
/* Whether the file at its path has been rewritten, replaced or removed since it was mapped. */
bool file_has_changed(const MappedFile *file);
/* Whether `path` names this very file, through whatever links. */
bool file_is_at(const MappedFile *file, const char *path);

/* A text file's contents as a string, without byte-order mark and with CRLF as LF. */
char *file_read_text(Arena *arena, const char *path, Error *error);

bool path_is_folder(const char *path);
bool path_exists(const char *path);
const char *path_folder(Arena *arena, const char *path);
const char *path_file_name(const char *path);
/* `extension` starts with its dot. */
const char *path_with_extension(Arena *arena, const char *path, const char *extension);
