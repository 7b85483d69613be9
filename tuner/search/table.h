/* A recorded space: a row for each variant, with its time. */
#ifndef FRT_SEARCH_TABLE_H
#define FRT_SEARCH_TABLE_H

#include <stddef.h>

#include "tuner/search/space.h"

/* Starts as {0}. */
typedef struct frt_table {
    frt_space *space;
    int rows;
    double *milliseconds; /* of each row; INFINITY for a failure */
    size_t capacity;
} frt_table;

/* `row` gets the variant's row. If that is an earlier one, nothing has changed. */
frt_status frt_table_add(frt_table *table, const frt_variant *variant, double milliseconds,
                         int *row, frt_error *err);
void frt_table_variant(const frt_table *table, int row, frt_variant *out);
int frt_table_fastest(const frt_table *table); /* its row, or -1 if all failed */
void frt_table_free(frt_table *table);

/* Reads CSV, plain or gzipped: a column for each parameter, and one called time_ms. An empty cell
   is a parameter that the variant lacks, or the time of a variant that failed. */
frt_status frt_table_read(const char *path, frt_table *out, frt_error *err);

#endif
