#include "kernels/base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct frt_arena_block {
    struct frt_arena_block *next;
    max_align_t data[];
};

void *frt_calloc(size_t count, size_t size)
{
    if (size > 0 && count > PTRDIFF_MAX / size)
        return NULL;
    return calloc(count > 0 ? count : 1, size > 0 ? size : 1);
}

frt_status frt_reserve(void *array_address, size_t *capacity, size_t count, size_t size,
                       frt_error *err)
{
    if (count <= *capacity)
        return FRT_OK;
    if (count > PTRDIFF_MAX / 2 / size)
        return frt_no_memory(err);
    size_t grown = count > 2 * *capacity ? count : 2 * *capacity;
    char *array = NULL;
    memcpy(&array, array_address, sizeof array);
    array = realloc(array, grown * size);
    if (!array)
        return frt_no_memory(err);
    memset(array + *capacity * size, 0, (grown - *capacity) * size);
    memcpy(array_address, &array, sizeof array);
    *capacity = grown;
    return FRT_OK;
}

void *frt_arena_alloc(frt_arena *arena, size_t count, size_t size)
{
    if (size > 0 && count > PTRDIFF_MAX / 2 / size)
        return NULL;
    struct frt_arena_block *block = calloc(1, sizeof *block + count * size);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

char *frt_arena_string(frt_arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = frt_arena_alloc(arena, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

void frt_arena_free(frt_arena *arena)
{
    while (arena->blocks) {
        struct frt_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
