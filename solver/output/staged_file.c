#include "solver/output/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernels/base/text.h"

static void note(frt_staged_file *file, bool succeeded)
{
    if (!succeeded && file->failure == 0)
        file->failure = errno;
}

void frt_staged_open(const char *path, frt_staged_file *out)
{
    *out = (frt_staged_file){.path = path, .descriptor = -1};
    if (frt_format(out->temporary, PATH_MAX, "%s.%ld.tmp", path, (long)getpid()) >= PATH_MAX)
        out->failure = ENAMETOOLONG;
    else
        out->descriptor = open(out->temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    note(out, out->descriptor >= 0);
}

void frt_staged_write(frt_staged_file *file, size_t offset, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count && file->failure == 0;) {
        ssize_t written = pwrite(file->descriptor, (const char *)bytes + done, count - done,
                                 (off_t)(offset + done));
        note(file, written >= 0 || errno == EINTR);
        done += written > 0 ? (size_t)written : 0;
    }
}

frt_status frt_staged_commit(frt_staged_file *file, frt_error *err)
{
    if (file->descriptor >= 0) {
        note(file, fsync(file->descriptor) == 0 || errno == EINVAL);
        note(file, close(file->descriptor) == 0);
        note(file, file->failure != 0 || rename(file->temporary, file->path) == 0);
        if (file->failure != 0)
            unlink(file->temporary);
    }
    if (file->failure != 0)
        return frt_fail(err, FRT_EIO, "%s: cannot write: %s", file->path, strerror(file->failure));
    return FRT_OK;
}
