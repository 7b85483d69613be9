/* Whole files: read at once, and replaced atomically. */
#ifndef FRT_BASE_FILE_H
#define FRT_BASE_FILE_H

#include "kernels/base/text.h"

/* Appends the file to `out`. FRT_EINPUT if it cannot be read or has more than `limit` bytes. */
frt_status frt_file_read(const char *path, size_t limit, frt_text *out, frt_error *err);

/* Readers see the old file or the whole new one, never a part. FRT_EIO leaves the old one. */
frt_status frt_file_write(const char *path, const void *bytes, size_t count, frt_error *err);

/* Creates a folder and its parents, where they are missing. */
frt_status frt_make_folders(const char *path, frt_error *err);

/* Whether both exist and are one file, under whatever names. */
bool frt_same_file(const char *path, const char *other);

bool frt_has_suffix(const char *path, const char *suffix); /* ignores case */

#endif
