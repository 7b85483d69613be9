/* Finds the index of a tag, whether tags are consecutive or scattered. */
#ifndef FRT_MESH_TAG_TABLE_H
#define FRT_MESH_TAG_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/base/status.h"

/* Starts as {0}. */
typedef struct frt_tag_table {
    int64_t *tags; /* in the order they were added */
    size_t count, capacity;
    int32_t *slots; /* an index plus 1, or 0 */
    size_t mask;
    bool scattered;
} frt_tag_table;

frt_status frt_tag_table_add(frt_tag_table *table, int64_t tag, frt_error *err);

/* Call it between adding and finding. FRT_EINPUT if two `things` have the same tag. */
frt_status frt_tag_table_index(frt_tag_table *table, const char *things, frt_error *err);

int32_t frt_tag_table_find(const frt_tag_table *table, int64_t tag); /* -1 if it is not there */
void frt_tag_table_free(frt_tag_table *table);

#endif
