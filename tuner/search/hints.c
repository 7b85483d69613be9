/* What a search knows before its first trial: hints, precedents and the time model. */
#include <math.h>
#include <string.h>

#include "kernels/base/memory.h"
#include "tuner/search/strategy.h"

enum { MODEL_CALLS = 192, MOST_HINTS = 6 };

static const double GIVEN_PRIORITY = 2;     /* above any similarity */
static const double MODEL_SIMILARITY = 0.1; /* the model counts as a distant precedent */

static const double LEAST_CONTRAST = 1.01; /* between its times, for it to be of use */

/* Keeps the hints in order of priority, and only the first few of those that were not given. */
static frt_status add_hint(frt_search *search, const frt_point *wish, double priority,
                           frt_error *err)
{
    FRT_TRY(FRT_RESERVE(search->hints, search->hints_capacity, search->nhints + 1, err));
    int place = search->nhints++;
    for (; place > 0 && search->hints[place - 1].priority < priority; place--)
        search->hints[place] = search->hints[place - 1];
    search->hints[place] = (frt_hint){*wish, priority};
    if (search->nhints > MOST_HINTS && search->hints[search->nhints - 1].priority < GIVEN_PRIORITY)
        search->nhints--;
    return FRT_OK;
}

frt_status frt_search_hint(frt_search *search, const frt_variant *variant, frt_error *err)
{
    frt_point wish = frt_space_approximate(search->space, variant);
    return add_hint(search, &wish, GIVEN_PRIORITY, err);
}

frt_status frt_search_take_hint(frt_search *search, frt_point *out, bool *found, frt_error *err)
{
    *found = false;
    while (search->nhints > 0 && !*found) {
        frt_point wish = search->hints[0].wish;
        memmove(search->hints, search->hints + 1, --search->nhints * sizeof *search->hints);
        FRT_TRY(frt_space_nearest(search->space, &wish, &search->random, out, found, err));
        *found = *found && !frt_search_has_tried(search, out);
    }
    return FRT_OK;
}

static frt_status rate(frt_hearsay *hearsay, const frt_point *point, double fraction, double weight,
                       frt_error *err)
{
    int known = hearsay->points.count, index = 0;
    FRT_TRY(FRT_RESERVE(hearsay->ratings, hearsay->capacity, known + 1, err));
    FRT_TRY(frt_points_add(&hearsay->points, point, &index, err));
    if (index == known)
        hearsay->ratings[index] = (frt_rating){0};
    hearsay->ratings[index].sum += weight * fraction;
    hearsay->ratings[index].weight += weight;
    return FRT_OK;
}

static int fastest(const double *seconds, int count)
{
    int best = -1;
    for (int i = 0; i < count; i++)
        if (seconds[i] > 0 && seconds[i] < (best < 0 ? INFINITY : seconds[best]))
            best = i;
    return best;
}

frt_status frt_search_recall(frt_search *search, const frt_precedent *precedent, frt_error *err)
{
    int best = fastest(precedent->seconds, precedent->count);
    for (int i = 0; best >= 0 && i < precedent->count; i++) {
        frt_variant variant;
        /* A failure elsewhere, such as too little shared memory, says little of this problem. */
        if (!(precedent->seconds[i] > 0 && precedent->seconds[i] < INFINITY) ||
            frt_variant_parse(precedent->variants[i], &variant, NULL) != FRT_OK)
            continue;
        frt_point point = frt_space_approximate(search->space, &variant);
        double fraction = precedent->seconds[best] / precedent->seconds[i];
        FRT_TRY(rate(&search->hearsay, &point, fraction, precedent->similarity, err));
        if (i == best)
            FRT_TRY(add_hint(search, &point, precedent->similarity, err));
    }
    return FRT_OK;
}

frt_status frt_search_consult_model(frt_search *search, frt_error *err)
{
    frt_space *space = search->space;
    frt_point points[MODEL_CALLS];
    double seconds[MODEL_CALLS] = {0};
    bool all = space->listed && space->list.count <= MODEL_CALLS, found = true;
    int count = 0;
    for (; search->options.model && count < (all ? space->list.count : MODEL_CALLS); count++) {
        if (all)
            points[count] = frt_points_at(&space->list, count);
        else
            FRT_TRY(frt_space_draw(space, &search->random, &points[count], &found, err));
        if (!found)
            break;
        frt_variant variant;
        frt_space_decode(space, &points[count], &variant);
        seconds[count] = search->options.model(search->options.model_context, &variant);
    }

    int best = fastest(seconds, count);
    bool tells_apart = false;
    for (int i = 0; best >= 0 && i < count; i++)
        tells_apart |= seconds[i] > LEAST_CONTRAST * seconds[best];
    if (!tells_apart)
        return FRT_OK;
    for (int i = 0; i < count; i++) {
        double fraction = seconds[i] > 0 ? seconds[best] / seconds[i] : 0;
        FRT_TRY(rate(&search->hearsay, &points[i], fraction, MODEL_SIMILARITY, err));
    }
    return add_hint(search, &points[best], MODEL_SIMILARITY, err);
}
