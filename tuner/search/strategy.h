/* What a strategy is, and what it may know of its search. */
#ifndef FRT_SEARCH_STRATEGY_H
#define FRT_SEARCH_STRATEGY_H

#include "tuner/search/moves.h"
#include "tuner/search/search.h"

typedef struct frt_strategy {
    const char *name;
    bool takes_hints, stops_at_roof;
    size_t state_bytes; /* of its own, zeroed at the start */

    /* A point that is not among the trials yet; `found` is false if it has no more. */
    frt_status (*propose)(frt_search *search, frt_point *out, bool *found, frt_error *err);
    void (*release)(void *state); /* may be NULL */
} frt_strategy;

extern const frt_strategy frt_guided_strategy, frt_exhaustive_strategy, frt_random_strategy,
    frt_local_strategy;

/* How points did elsewhere, or in the time model: speeds as fractions of the best, in sums that
   are weighted by similarity. The points need not lie in the space. */
typedef struct frt_rating {
    double sum, weight;
} frt_rating;

typedef struct frt_hearsay {
    frt_points points;
    frt_rating *ratings;
    size_t capacity;
} frt_hearsay;

/* A point to start from. Those of higher priority come first. */
typedef struct frt_hint {
    frt_point wish;
    double priority;
} frt_hint;

struct frt_search {
    frt_space *space;
    frt_search_options options;
    const frt_strategy *strategy;
    void *state;
    frt_random random;

    frt_points trials; /* told or proposed */
    double *seconds;   /* of each: NaN while it is awaited, INFINITY if it failed */
    size_t seconds_capacity;
    double best_seconds;

    frt_hint *hints;
    int nhints;
    size_t hints_capacity;
    frt_hearsay hearsay;
};

bool frt_search_has_tried(const frt_search *search, const frt_point *point);

/* A random point that has not been tried. */
frt_status frt_search_draw(frt_search *search, frt_point *out, bool *found, frt_error *err);

/* Uses up hints until one gives a point that has not been tried. */
frt_status frt_search_take_hint(frt_search *search, frt_point *out, bool *found, frt_error *err);

/* Adds the time model's verdict on a sample of the space to the hearsay and the hints. */
frt_status frt_search_consult_model(frt_search *search, frt_error *err);

#endif
