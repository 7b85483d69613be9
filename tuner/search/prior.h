/* What hearsay expects of any point of a space: its speed, as a fraction of the best. */
#ifndef FRT_SEARCH_PRIOR_H
#define FRT_SEARCH_PRIOR_H

#include "tuner/search/strategy.h"
#include "tuner/search/surrogate.h"

enum { FRT_FAVOURITES = 32 };

/* Starts as {0}, which expects 0 everywhere. */
typedef struct frt_prior {
    const frt_hearsay *hearsay;
    frt_surrogate *surrogate;
    double origin, spread;
    double weight; /* the largest that any point's rating has */
    int nfavourites;
    frt_point favourites[FRT_FAVOURITES]; /* the best-rated points that lie in the space */
} frt_prior;

frt_status frt_prior_create(frt_search *search, frt_prior *out, frt_error *err);
double frt_prior_expect(const frt_prior *prior, const frt_point *point);
void frt_prior_free(frt_prior *prior);

#endif
