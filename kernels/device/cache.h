/* The user's cache folder: $FRTUNE_CACHE, or frtune in the XDG cache folder. Entries are written
   atomically and carry a checksum, so any number of processes may share it. It is only a help:
   an entry that is damaged counts as missing, and one that cannot be written is dropped. */
#ifndef FRT_DEVICE_CACHE_H
#define FRT_DEVICE_CACHE_H

#include <linux/limits.h>

#include "kernels/base/hash.h"
#include "kernels/base/text.h"
#include "kernels/device/device.h"

/* False if the user has no such folder. */
bool frt_cache_folder(char path[PATH_MAX]);

/* An entry's file begins with its bytes. Each `kind` has a folder of its own. */
bool frt_cache_path(const char *kind, const frt_hash *key, char path[PATH_MAX]);
bool frt_cache_get(const char *kind, const frt_hash *key, frt_text *out); /* `out` starts empty */
bool frt_cache_put(const char *kind, const frt_hash *key, const void *bytes, size_t count);

/* Compiled code. Starts as {0}. */
typedef struct frt_binary {
    frt_text bytes;
    frt_resources resources;
    char path[PATH_MAX]; /* of a file that begins with those bytes; empty if there is none */
} frt_binary;

#endif
