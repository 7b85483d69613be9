/* A file too large to build in memory. It is written under another name, and replaces the old one
   only once it is whole. A failure is remembered, and reported at the end. */
#ifndef FRT_OUTPUT_STAGED_FILE_H
#define FRT_OUTPUT_STAGED_FILE_H

#include <limits.h>
#include <stddef.h>

#include "kernels/base/status.h"

typedef struct frt_staged_file {
    const char *path;
    char temporary[PATH_MAX];
    int descriptor;
    int failure; /* the first errno */
} frt_staged_file;

void frt_staged_open(const char *path, frt_staged_file *out);
void frt_staged_write(frt_staged_file *file, size_t offset, const void *bytes, size_t count);
frt_status frt_staged_commit(frt_staged_file *file, frt_error *err); /* FRT_EIO leaves the old */

#endif
