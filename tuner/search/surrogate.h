/* A Gaussian process over the points of a space.

   The covariance of two points is a product over the parameters. Each factor falls with how unlike
   the two levels are in three ways, with weights that are learnt: being different at all, lying
   far apart on a logarithmic scale, and only one of them being a power of two. */
#ifndef FRT_SEARCH_SURROGATE_H
#define FRT_SEARCH_SURROGATE_H

#include "tuner/search/moves.h"

enum { FRT_MOST_OBSERVED = 256 };

typedef struct frt_surrogate frt_surrogate;

/* Values should have a spread near 1. Far from every point, 0 is predicted. */
typedef struct frt_observations {
    int count;
    frt_point points[FRT_MOST_OBSERVED];
    double values[FRT_MOST_OBSERVED];
} frt_observations;

frt_status frt_surrogate_create(const frt_space *space, frt_surrogate **out, frt_error *err);
void frt_surrogate_free(frt_surrogate *surrogate); /* accepts NULL */

/* Moves the weights towards those that make the observations most likely. Fit afterwards. */
void frt_surrogate_learn(frt_surrogate *surrogate, const frt_observations *data, int steps);

/* Starts from, and leans towards, the weights that another has learnt on the same space. */
void frt_surrogate_inherit(frt_surrogate *surrogate, const frt_surrogate *teacher);

/* Cheap where the points begin with those of the last fit. */
void frt_surrogate_fit(frt_surrogate *surrogate, const frt_observations *data);

/* Takes a point as tried, with the value it predicts there: only the uncertainty changes. */
void frt_surrogate_assume(frt_surrogate *surrogate, const frt_point *point);

/* `most_deviation` gets a bound on frt_surrogate_deviation, which costs far more. */
double frt_surrogate_mean(frt_surrogate *surrogate, const frt_point *point, double *most_deviation);
double frt_surrogate_deviation(frt_surrogate *surrogate, const frt_point *point);

#endif
