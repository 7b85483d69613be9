/* Host memory. Sizes are checked for overflow, and new memory is zeroed. */
#ifndef FRT_BASE_MEMORY_H
#define FRT_BASE_MEMORY_H

#include <stddef.h>

#include "kernels/base/status.h"

/* Points `pointer` at `count` zeroed items, to be released with free. Yields a status. */
#define FRT_ALLOC(pointer, count, err)                                                             \
    (((pointer) = frt_calloc((size_t)(count), sizeof *(pointer))) ? FRT_OK : frt_no_memory(err))

/* Makes room for `count` items in a growing array whose capacity is a size_t. */
#define FRT_RESERVE(pointer, capacity, count, err)                                                 \
    frt_reserve(&(pointer), &(capacity), (size_t)(count), sizeof *(pointer), (err))

/* As FRT_ALLOC, but the arena owns the memory. */
#define FRT_ARENA_ALLOC(arena, pointer, count, err)                                                \
    (((pointer) = frt_arena_alloc((arena), (size_t)(count), sizeof *(pointer)))                    \
         ? FRT_OK                                                                                  \
         : frt_no_memory(err))

#define frt_no_memory(err) frt_fail((err), FRT_ENOMEM, "out of host memory")

void *frt_calloc(size_t count, size_t size); /* not NULL for a count of 0 */
frt_status frt_reserve(void *array_address, size_t *capacity, size_t count, size_t size,
                       frt_error *err);

/* Many allocations with one lifetime. Starts as {0}. */
typedef struct frt_arena {
    struct frt_arena_block *blocks;
} frt_arena;

void *frt_arena_alloc(frt_arena *arena, size_t count, size_t size);
char *frt_arena_string(frt_arena *arena, const char *text);
void frt_arena_free(frt_arena *arena);

static inline size_t frt_real_bytes(frt_precision precision)
{
    return precision == FRT_F64 ? sizeof(double) : sizeof(float);
}

static inline const char *frt_precision_name(frt_precision precision)
{
    return precision == FRT_F64 ? "f64" : "f32";
}

/* One value of an array whose precision is known only at run time. */
static inline double frt_real_get(const void *array, frt_precision precision, size_t index)
{
    return precision == FRT_F64 ? ((const double *)array)[index] : ((const float *)array)[index];
}

static inline void frt_real_set(void *array, frt_precision precision, size_t index, double value)
{
    if (precision == FRT_F64)
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

#endif
