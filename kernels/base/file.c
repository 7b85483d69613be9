#include "kernels/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static frt_status too_large(const char *path, size_t limit, frt_error *err)
{
    return frt_fail(err, FRT_EINPUT, "%s: larger than the limit of %zu bytes", path, limit);
}

static frt_status read_all(int file, const char *path, size_t limit, frt_text *out, frt_error *err)
{
    struct stat facts;
    if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && (size_t)facts.st_size > limit)
        return too_large(path, limit, err);

    char chunk[1 << 16];
    for (size_t total = 0; total <= limit;) {
        ssize_t count = read(file, chunk, sizeof chunk);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return frt_fail(err, FRT_EINPUT, "%s: cannot read: %s", path, strerror(errno));
        frt_text_bytes(out, chunk, (size_t)count);
        if (count == 0 || out->failed)
            return frt_text_status(out, err);
        total += (size_t)count;
    }
    return too_large(path, limit, err);
}

frt_status frt_file_read(const char *path, size_t limit, frt_text *out, frt_error *err)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return frt_fail(err, FRT_EINPUT, "%s: cannot open: %s", path, strerror(errno));
    frt_status st = read_all(file, path, limit, out, err);
    close(file);
    return st;
}

/* Closes the file. Returns 0, or the errno of the first failure. */
static int write_and_close(int file, const char *bytes, size_t count)
{
    int failure = 0;
    while (count > 0 && failure == 0) {
        ssize_t written = write(file, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno != EINTR) {
            failure = errno;
        }
    }
    if (failure == 0 && fsync(file) != 0 && errno != EINVAL)
        failure = errno;
    if (close(file) != 0 && failure == 0)
        failure = errno;
    return failure;
}

static int replace(const char *path, const void *bytes, size_t count)
{
    static atomic_uint serial;
    char temporary[PATH_MAX];
    int length = frt_format(temporary, sizeof temporary, "%s.%ld-%u.tmp", path, (long)getpid(),
                            atomic_fetch_add(&serial, 1));
    if (length >= PATH_MAX)
        return ENAMETOOLONG;
    int file = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        return errno;
    int failure = write_and_close(file, bytes, count);
    if (failure == 0 && rename(temporary, path) != 0)
        failure = errno;
    if (failure != 0)
        unlink(temporary);
    return failure;
}

frt_status frt_file_write(const char *path, const void *bytes, size_t count, frt_error *err)
{
    int failure = 0;
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
        /* A pipe or a device is written to, never replaced. */
        int file = open(path, O_WRONLY | O_CLOEXEC);
        failure = file < 0 ? errno : write_and_close(file, bytes, count);
    } else {
        failure = replace(path, bytes, count);
    }
    if (failure != 0)
        return frt_fail(err, FRT_EIO, "%s: cannot write: %s", path, strerror(failure));
    return FRT_OK;
}

frt_status frt_make_folders(const char *path, frt_error *err)
{
    char folder[PATH_MAX];
    int length = frt_format(folder, sizeof folder, "%s/", path);
    if (length >= PATH_MAX)
        return frt_fail(err, FRT_EIO, "%s: the path is too long", path);
    for (int i = 1; i < length; i++) {
        if (folder[i] != '/')
            continue;
        folder[i] = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return frt_fail(err, FRT_EIO, "%s: cannot create: %s", folder, strerror(errno));
        folder[i] = '/';
    }
    return FRT_OK;
}

bool frt_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(path + length - suffix_length, suffix) == 0;
}

bool frt_same_file(const char *path, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
