#include "tuner/search/ranking.h"

#include <math.h>
#include <stdlib.h>

static const double LEAST_SPREAD = 1e-3;

static int by_score(const void *left, const void *right)
{
    const frt_ranked *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->index - b->index;
}

void frt_rank(frt_ranked *items, int count)
{
    if (count > 1)
        qsort(items, (size_t)count, sizeof *items, by_score);
}

void frt_standardise(double *values, int count, double centre, double *origin, double *spread)
{
    double mean = 0, squares = 0;
    for (int i = 0; i < count; i++)
        mean += values[i] / count;
    for (int i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    *spread = fmax(sqrt(squares / count), LEAST_SPREAD);
    *origin = mean - centre * *spread;
    for (int i = 0; i < count; i++)
        values[i] = (values[i] - *origin) / *spread;
}
