/* Items put in order of a score, and figures about a list of numbers. */
#ifndef FRT_SEARCH_RANKING_H
#define FRT_SEARCH_RANKING_H

typedef struct frt_ranked {
    double score;
    int index;
} frt_ranked;

/* Highest score first; equal ones by index. */
void frt_rank(frt_ranked *items, int count);

/* Shifts and scales the values to a spread of 1 about `centre`. Each was origin + spread * value.
 */
void frt_standardise(double *values, int count, double centre, double *origin, double *spread);

#endif
