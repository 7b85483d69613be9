/* A recorded space: a row for each variant, with its time. */
#ifndef FRT_SEARCH_RECORDED_H
#define FRT_SEARCH_RECORDED_H

#include <stddef.h>

#include "tuner/search/space.h"

/* Starts as {0}. */
typedef struct frt_recorded {
    frt_space *space;
    int rows;
    double *milliseconds; /* of each row; INFINITY for a failure */
    size_t capacity;
} frt_recorded;

/* `row` gets the variant's row. If that is an earlier one, nothing has changed. */
frt_status frt_recorded_add(frt_recorded *table, const frt_variant *variant, double milliseconds,
                            int *row, frt_error *err);
void frt_recorded_variant(const frt_recorded *table, int row, frt_variant *out);
int frt_recorded_fastest(const frt_recorded *table); /* its row, or -1 if all failed */
void frt_recorded_free(frt_recorded *table);

/* Reads CSV, plain or gzipped: a column for each parameter, and one called time_ms. An empty cell
   is a parameter that the variant lacks, or the time of a variant that failed. */
frt_status frt_recorded_read(const char *path, frt_recorded *out, frt_error *err);

#endif
