/* libFuzzer's entry point, and its input as the readers take it. */
#ifndef FRT_TESTS_FUZZ_H
#define FRT_TESTS_FUZZ_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/status.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy with one NUL after it and no more, so that ASan sees any reading past that. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    return memcpy(text, data, size);
}

/* Whatever the input, a reader either succeeds or refuses it with a message. */
static inline void fuzz_check(frt_status status, const frt_error *err)
{
    if (status != FRT_OK && (status != FRT_EINPUT || err->message[0] == '\0'))
        abort();
}

#endif
