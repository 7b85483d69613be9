#include "solver/mesh/tag_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/base/memory.h"
#include "kernels/base/random.h"

frt_status frt_tag_table_add(frt_tag_table *table, int64_t tag, frt_error *err)
{
    FRT_TRY(FRT_RESERVE(table->tags, table->capacity, table->count + 1, err));
    table->tags[table->count++] = tag;
    return FRT_OK;
}

/* The slot that holds the tag, or the empty one where it belongs. Tags that are close together
   are their own hash, which keeps the order of the file in the cache. */
static size_t find_slot(const frt_tag_table *table, int64_t tag)
{
    frt_random mixer = {(uint64_t)tag};
    size_t slot = (table->scattered ? frt_random_bits(&mixer) : (uint64_t)tag) & table->mask;
    while (table->slots[slot] != 0 && table->tags[table->slots[slot] - 1] != tag)
        slot = (slot + 1) & table->mask;
    return slot;
}

frt_status frt_tag_table_index(frt_tag_table *table, const char *things, frt_error *err)
{
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    for (size_t i = 0; i < table->count; i++) {
        lowest = table->tags[i] < lowest ? table->tags[i] : lowest;
        highest = table->tags[i] > highest ? table->tags[i] : highest;
    }
    size_t size = 2;
    while (size < 2 * table->count)
        size *= 2;
    table->mask = size - 1;
    table->scattered = (uint64_t)highest - (uint64_t)lowest >= size;
    free(table->slots);
    FRT_TRY(FRT_ALLOC(table->slots, size, err));
    for (size_t i = 0; i < table->count; i++) {
        size_t slot = find_slot(table, table->tags[i]);
        if (table->slots[slot] != 0)
            return frt_fail(err, FRT_EINPUT, "two %s have the tag %" PRId64, things,
                            table->tags[i]);
        table->slots[slot] = (int32_t)i + 1;
    }
    return FRT_OK;
}

int32_t frt_tag_table_find(const frt_tag_table *table, int64_t tag)
{
    return table->slots ? table->slots[find_slot(table, tag)] - 1 : -1;
}

void frt_tag_table_free(frt_tag_table *table)
{
    free(table->tags);
    free(table->slots);
    *table = (frt_tag_table){0};
}
