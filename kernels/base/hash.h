/* A 128-bit hash that names kernels, sources and cache entries. Not for security. */
#ifndef FRT_BASE_HASH_H
#define FRT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

enum { FRT_HASH_TEXT = 33 }; /* 32 hexadecimal digits and a NUL */

typedef struct frt_hash {
    uint64_t high, low;
} frt_hash;

frt_hash frt_hash_start(void);
void frt_hash_bytes(frt_hash *hash, const void *bytes, size_t count);
void frt_hash_string(frt_hash *hash, const char *text);
void frt_hash_int(frt_hash *hash, int64_t value);
void frt_hash_finish(const frt_hash *hash, char text[FRT_HASH_TEXT]);

#endif
