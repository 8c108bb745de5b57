#include "src/base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "src/base/text.h"

enum {
    COPY_BLOCK_SIZE = 1 << 18
};

static bool fail(const Output *output, Error *error) {
    return error_set(error, "%s: cannot write: %s", output->path, strerror(errno));
}

/* The path of `name` in the folder of `path`. The caller frees it. */
static char *path_beside(const char *path, const char *name) {
    Text text = {0};
    text_append_bytes(&text, path, (size_t)(path_file_name(path) - path));
    text_append(&text, name);
    return text.characters;
}

/* A name that no other export uses now. It ends like the file's own, so a person can tell it. */
static char *hidden_path(const Output *output, const char *role) {
    char name[200];
    snprintf(name, sizeof name, ".%s-%d-%d-%.100s", role, getpid(), output->descriptor,
             path_file_name(output->path));
    return path_beside(output->path, name);
}

static bool check_replaceable(const Output *output, Error *error) {
    struct stat status;
    if (stat(output->path, &status) != 0)
        return errno == ENOENT || fail(output, error);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s: cannot write: it is not a regular file", output->path);
    return access(output->path, W_OK) == 0 || fail(output, error);
}

bool output_open(Output *output, const char *path, Error *error) {
    *output = (Output){.path = path_beside(path, path_file_name(path)), .descriptor = -1};
    if (!check_replaceable(output, error))
        return false;
    char *folder = path_beside(path, ".");
    output->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (output->descriptor < 0 && errno == EOPNOTSUPP) {
        output->draft_path = hidden_path(output, "draft");
        output->descriptor =
            open(output->draft_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }
    bool opened = output->descriptor >= 0 || fail(output, error);
    free(folder);
    return opened;
}

void output_close(Output *output) {
    if (output->path && output->descriptor >= 0) {
        close(output->descriptor);
        if (output->draft_path)
            unlink(output->draft_path);
    }
    free(output->path);
    free(output->draft_path);
    *output = (Output){0};
}

bool output_write_at(const Output *output, size_t offset, const void *bytes, size_t size,
                     Error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(output->descriptor, (const char *)bytes + done, size - done,
                                 (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return fail(output, error);
        done += (size_t)MAX(written, 0);
    }
    return true;
}

bool output_append(Output *output, const void *bytes, size_t size, Error *error) {
    output->appended += size;
    return output_write_at(output, output->appended - size, bytes, size, error);
}

bool output_reserve(Output *output, size_t size, Error *error) {
    struct statvfs disk;
    if (fstatvfs(output->descriptor, &disk) == 0 && disk.f_blocks > 0 &&
        size / disk.f_frsize > disk.f_bfree)
        return error_set(error, "%s: cannot write: it takes %zu MB, and the disk has %zu MB free",
                         output->path, (size >> 20) + 1,
                         (size_t)(disk.f_bfree * disk.f_frsize) >> 20);
    /* Taking the blocks at once saves ext4 a quarter of its time. Not every file system can. */
    return fallocate(output->descriptor, 0, 0, (off_t)size) == 0 ||
           (errno != ENOSPC && ftruncate(output->descriptor, (off_t)size) == 0) ||
           fail(output, error);
}

/* Blocks end at multiples of their size in the output, so the kernel caches them in large pages. */
static bool copy_in_blocks(const Output *output, size_t to, const MappedFile *source, off_t from,
                           size_t size, Error *error) {
    char *block = malloc(MIN(size, COPY_BLOCK_SIZE));
    bool copied = block || fail(output, error);
    while (copied && size > 0) {
        ssize_t count = pread(source->descriptor, block,
                              MIN(size, COPY_BLOCK_SIZE - to % COPY_BLOCK_SIZE), from);
        copied = count > 0 ? output_write_at(output, to, block, (size_t)count, error)
                           : error_set(error, "%s: %s", source->path,
                                       count < 0 ? strerror(errno)
                                                 : "the file has shrunk since it was opened");
        from += count;
        to += (size_t)count;
        size -= (size_t)count;
    }
    free(block);
    return copied;
}

/* The kernel's own copy is the quicker only from page to page, where it may also share blocks. It
 * does not go from one file system to another. */
bool output_copy_at(const Output *output, size_t offset, const MappedFile *source,
                    const void *bytes, size_t size, Error *error) {
    off_t from = (const uint8_t *)bytes - source->bytes, to = (off_t)offset;
    while (size > 0 && (from - to) % OUTPUT_PAGE_SIZE == 0) {
        ssize_t copied =
            copy_file_range(source->descriptor, &from, output->descriptor, &to, size, 0);
        if (copied <= 0)
            break;
        size -= (size_t)copied;
    }
    return size == 0 || copy_in_blocks(output, (size_t)to, source, from, size, error);
}

static bool publish(const Output *output) {
    if (output->draft_path)
        return fsync(output->descriptor) == 0 && rename(output->draft_path, output->path) == 0;
    char link[40];
    snprintf(link, sizeof link, "/proc/self/fd/%d", output->descriptor);
    return linkat(AT_FDCWD, link, AT_FDCWD, output->path, AT_SYMLINK_FOLLOW) == 0;
}

static void inherit_permissions(const Output *output) {
    struct stat status;
    if (stat(output->path, &status) == 0)
        fchmod(output->descriptor, status.st_mode & 0777);
}

/* The old file steps aside, `inner` is replaced, and then the new file appears. So the outer file,
 * by which a reader finds the inner one, is absent while the two could be mismatched. A rename
 * onto an old file would also make ext4 write the new one out first, which doubles the time. */
static bool replace(Output *const *outputs, char *const *old_paths, int count, Error *error) {
    int retired = 0, waiting = count;
    while (retired < count &&
           (rename(outputs[retired]->path, old_paths[retired]) == 0 || errno == ENOENT))
        retired++;
    while (retired == count && waiting > 0 && publish(outputs[waiting - 1]))
        waiting--;
    if (waiting == 0)
        return true;
    fail(outputs[retired < count ? retired : waiting - 1], error);
    for (int i = waiting; i < count; i++)
        unlink(outputs[i]->path);
    while (retired-- > 0)
        rename(old_paths[retired], outputs[retired]->path);
    return false;
}

bool output_commit(Output *output, Output *companion, Error *error) {
    Output *outputs[] = {output, companion};
    char *old_paths[2] = {0};
    int count = companion ? 2 : 1;
    for (int i = 0; i < count; i++) {
        inherit_permissions(outputs[i]);
        old_paths[i] = hidden_path(outputs[i], "old");
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool replaced = replace(outputs, old_paths, count, error);
    for (int i = 0; i < count; i++) {
        if (replaced)
            unlink(old_paths[i]);
        free(old_paths[i]);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return replaced;
}

bool output_write_file(const char *path, const void *bytes, size_t size, Error *error) {
    Output output;
    bool written = output_open(&output, path, error) &&
                   output_append(&output, bytes, size, error) &&
                   output_commit(&output, NULL, error);
    output_close(&output);
    return written;
}
