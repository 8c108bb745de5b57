#include "src/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/base/text.h"

static const char *map_open_file(MappedFile *file) {
    if (file->descriptor < 0 || fstat(file->descriptor, &file->status) != 0)
        return strerror(errno);
    if (!S_ISREG(file->status.st_mode))
        return S_ISDIR(file->status.st_mode) ? "it is a folder" : "it is not a regular file";
    if (file->status.st_size == 0)
        return NULL;
    size_t size = (size_t)file->status.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
    if (bytes == MAP_FAILED)
        return strerror(errno);
    file->bytes = bytes;
    file->size = size;
    return NULL;
}

bool file_map(MappedFile *file, const char *path, Error *error) {
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    *file = (MappedFile){.path = path,
                         .bytes = (const uint8_t *)"",
                         .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    const char *cause = map_open_file(file);
    if (!cause)
        return true;
    file_unmap(file);
    return error_set(error, "%s: %s", path, cause);
}

void file_unmap(MappedFile *file) {
    if (file->size)
        munmap((void *)file->bytes, file->size);
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->size = 0;
    file->descriptor = -1;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_has_changed(const MappedFile *file) {
    struct stat now;
    const struct stat *then = &file->status;
    return stat(file->path, &now) != 0 || !is_same_file(&now, then) ||
           now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
}

bool file_is_at(const MappedFile *file, const char *path) {
    struct stat other;
    return stat(path, &other) == 0 && is_same_file(&other, &file->status);
}

char *file_read_text(Arena *arena, const char *path, Error *error) {
    MappedFile file;
    if (!file_map(&file, path, error))
        return NULL;
    char *text = NULL;
    if (memchr(file.bytes, '\0', file.size)) {
        error_write(error, "%s: it is not UTF-8 text; if it is UTF-16, save it as UTF-8", path);
    } else if (memchr(file.bytes, '\r', file.size) && !memchr(file.bytes, '\n', file.size)) {
        error_write(error, "%s: its lines end in CR alone; save it with LF or CRLF line ends",
                    path);
    } else {
        size_t first = file.size >= 3 && memcmp(file.bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        char *end = text = arena_allocate(arena, file.size + 1, 1);
        for (size_t i = first; i < file.size; i++)
            if (file.bytes[i] != '\r' || i + 1 == file.size || file.bytes[i + 1] != '\n')
                *end++ = (char)file.bytes[i];
    }
    file_unmap(&file);
    return text;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

const char *path_folder(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_substring(arena, path, (size_t)MAX(slash - path, 1)) : ".";
}

const char *path_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_with_extension(Arena *arena, const char *path, const char *extension) {
    const char *name = path_file_name(path), *dot = strrchr(name, '.');
    size_t length = dot && dot != name ? (size_t)(dot - path) : strlen(path);
    return arena_format(arena, "%.*s%s", (int)length, path, extension);
}
