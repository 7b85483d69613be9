#include "tuner/search/prior.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/memory.h"
#include "tuner/search/ranking.h"

enum { LEARNING_STEPS = 6, LEAST_RATED = 8, FAVOURITES_SOUGHT = 1024 };

/* What the surrogate's guess counts for beside a point's own rating. */
static const double GUESS_WEIGHT = 0.3;

/* Searches try what looks good, so what none has tried is taken to be this many spreads slower. */
static const double DOUBT = 1;

static double fraction_at(const frt_hearsay *hearsay, int index)
{
    return hearsay->ratings[index].sum / hearsay->ratings[index].weight;
}

/* Takes all of a few points. Of many, it takes the best ones closely and the rest thinly. */
static void gather(const frt_hearsay *hearsay, const frt_ranked *ranked, frt_observations *data)
{
    int total = hearsay->points.count;
    data->count = total < FRT_MOST_OBSERVED ? total : FRT_MOST_OBSERVED;
    for (int i = 0; i < data->count; i++) {
        double along = (double)i / data->count;
        int index = ranked[i + (int)(along * along * (total - data->count))].index;
        data->points[i] = frt_points_at(&hearsay->points, index);
        data->values[i] = fraction_at(hearsay, index);
    }
}

static frt_status find_favourites(frt_space *space, const frt_ranked *ranked, frt_prior *prior,
                                  frt_error *err)
{
    const frt_points *points = &prior->hearsay->points;
    for (int i = 0; i < points->count && i < FAVOURITES_SOUGHT; i++) {
        frt_point point = frt_points_at(points, ranked[i].index);
        frt_variant variant;
        bool inside = false;
        frt_space_decode(space, &point, &variant);
        FRT_TRY(frt_space_locate(space, &variant, &point, &inside, err));
        if (inside)
            prior->favourites[prior->nfavourites++] = point;
        if (prior->nfavourites == FRT_FAVOURITES)
            break;
    }
    return FRT_OK;
}

frt_status frt_prior_create(frt_search *search, frt_prior *out, frt_error *err)
{
    const frt_hearsay *hearsay = &search->hearsay;
    int total = hearsay->points.count;
    if (total < LEAST_RATED)
        return FRT_OK;

    frt_ranked *ranked = NULL;
    frt_observations data;
    out->hearsay = hearsay;
    FRT_TRY(frt_surrogate_create(search->space, &out->surrogate, err));
    FRT_TRY(FRT_ALLOC(ranked, total, err));
    for (int i = 0; i < total; i++) {
        ranked[i] = (frt_ranked){fraction_at(hearsay, i), i};
        out->weight = fmax(out->weight, hearsay->ratings[i].weight);
    }
    frt_rank(ranked, total);
    gather(hearsay, ranked, &data);
    frt_standardise(data.values, data.count, DOUBT, &out->origin, &out->spread);
    frt_surrogate_learn(out->surrogate, &data, LEARNING_STEPS);
    frt_surrogate_fit(out->surrogate, &data);
    frt_status st = find_favourites(search->space, ranked, out, err);
    free(ranked);
    return st;
}

double frt_prior_expect(const frt_prior *prior, const frt_point *point)
{
    if (!prior->surrogate)
        return 0;
    double unused = 0;
    double guess =
        prior->origin + prior->spread * frt_surrogate_mean(prior->surrogate, point, &unused);
    int index = frt_points_find(&prior->hearsay->points, point);
    if (index < 0)
        return guess;
    const frt_rating *rating = &prior->hearsay->ratings[index];
    double weight = GUESS_WEIGHT * prior->weight;
    return (rating->sum + weight * guess) / (rating->weight + weight);
}

void frt_prior_free(frt_prior *prior)
{
    frt_surrogate_free(prior->surrogate);
    prior->surrogate = NULL;
}
