#include "tuner/search/moves.h"

#include <math.h>

#include "tuner/search/rules.h"

enum {
    FEW_VALUES = 16,    /* a parameter with no more moves to each of them */
    SECOND_CHANGES = 8, /* tried to bring a move back into a recorded space */
    FAR_MOVES = 4
};

/* A parameter that the wish leaves out is best absent, and next best at its first value, which by
   custom is the plainest. Earlier parameters count for more, since later ones depend on them. */
static double unlikeness(const frt_space *space, const frt_point *wish, const uint16_t *levels,
                         double enough)
{
    double sum = 0;
    for (int p = 0; p < space->size.nparameters && sum < enough; p++) {
        if (wish->levels[p] == FRT_ABSENT)
            sum += levels[p] > 1 ? 0.02 : 0.01 * levels[p];
        else
            sum += (1 + 1.0 / (p + 1)) *
                   frt_parameter_distance(&space->parameters[p], wish->levels[p], levels[p]);
    }
    return sum;
}

frt_status frt_space_nearest(frt_space *space, const frt_point *wish, frt_random *random,
                             frt_point *out, bool *found, frt_error *err)
{
    if (!space->listed)
        return frt_rules_repair(space->rules, wish, -1, random, out, found, err);
    const frt_points *list = &space->list;
    int nearest = frt_points_find(list, wish);
    double least = nearest >= 0 ? 0 : INFINITY;
    for (int i = 0; i < list->count && least > 0; i++) {
        double distance = unlikeness(space, wish, list->levels + (size_t)i * list->width, least);
        if (distance < least) {
            least = distance;
            nearest = i;
        }
    }
    *found = nearest >= 0;
    if (*found)
        *out = frt_points_at(list, nearest);
    return FRT_OK;
}

frt_status frt_space_draw(frt_space *space, frt_random *random, frt_point *out, bool *found,
                          frt_error *err)
{
    if (!space->listed)
        return frt_rules_draw(space->rules, random, out, found, err);
    *found = space->list.count > 0;
    if (*found)
        *out = frt_points_at(&space->list, (int)frt_random_below(random, space->list.count));
    return FRT_OK;
}

/* A recorded space has no rules to say what else must change. So this takes the parameters'
   presence from a random point that has the level, and changes one more of them. */
static bool mend_from_list(const frt_space *space, const frt_point *wish, int parameter,
                           frt_random *random, frt_point *out)
{
    const frt_points *list = &space->list;
    for (int attempt = 0; attempt < SECOND_CHANGES; attempt++) {
        frt_point donor = frt_points_at(list, (int)frt_random_below(random, list->count));
        int second = (int)frt_random_below(random, list->width);
        bool lends_presence = donor.levels[parameter] == wish->levels[parameter];
        *out = *wish;
        for (int p = 0; p < list->width; p++) {
            bool alike = (donor.levels[p] == FRT_ABSENT) == (wish->levels[p] == FRT_ABSENT);
            if (p != parameter && (p == second || (lends_presence && !alike)))
                out->levels[p] = donor.levels[p];
        }
        if (frt_points_find(list, out) >= 0)
            return true;
    }
    return false;
}

frt_status frt_space_move(frt_space *space, const frt_point *from, int parameter, int level,
                          frt_random *random, frt_point *out, bool *found, frt_error *err)
{
    frt_point wish = *from;
    wish.levels[parameter] = (uint16_t)level;
    *out = wish;
    *found = space->listed && frt_points_find(&space->list, &wish) >= 0;
    if (*found)
        return FRT_OK;
    if (space->rules)
        return frt_rules_repair(space->rules, &wish, parameter, random, out, found, err);
    *found = mend_from_list(space, &wish, parameter, random, out);
    return FRT_OK;
}

/* Ranks to move to: all of a few; of many, some at doubling distances and some anywhere. */
static int ranks_to_try(const frt_parameter *parameter, int level, frt_random *random, int *ranks)
{
    int count = 0;
    if (parameter->count <= FEW_VALUES) {
        for (; count < parameter->count; count++)
            ranks[count] = count;
        return count;
    }
    int here = frt_parameter_rank(parameter, level);
    for (int step = 1; step < parameter->count; step *= 2) {
        if (here - step >= 0)
            ranks[count++] = here - step;
        if (here + step < parameter->count)
            ranks[count++] = here + step;
    }
    for (int i = 0; i < FAR_MOVES; i++)
        ranks[count++] = (int)frt_random_below(random, parameter->count);
    return count;
}

frt_status frt_space_neighbours(frt_space *space, const frt_point *from, frt_random *random,
                                frt_points *out, frt_error *err)
{
    for (int p = 0; p < space->size.nparameters; p++) {
        if (from->levels[p] == FRT_ABSENT)
            continue;
        const frt_parameter *parameter = &space->parameters[p];
        int ranks[2 * FEW_VALUES + FAR_MOVES]; /* there are at most 2^FEW_VALUES levels */
        int count = ranks_to_try(parameter, from->levels[p], random, ranks);
        for (int i = 0; i < count; i++) {
            int level = parameter->sorted[ranks[i]];
            frt_point next;
            bool found = false;
            if (level != from->levels[p])
                FRT_TRY(frt_space_move(space, from, p, level, random, &next, &found, err));
            if (found)
                FRT_TRY(frt_points_add(out, &next, NULL, err));
        }
    }
    return FRT_OK;
}
