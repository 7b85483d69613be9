/* Single paths down the tree of choices: to a given variant, a random one, or one like a wish. */
#include "tuner/search/walk.h"

enum {
    FRESH_DRAWS = 24,   /* before a draw turns to mending the point that it has */
    DRAW_REPAIRS = 400, /* changes of one parameter to satisfy the constraints */
    DRAW_ROUNDS = 8,
    MOVE_REPAIRS = 6,
    WISH_REPAIRS = 200
};

typedef struct descent {
    const frt_variant *variant; /* to locate */
    frt_point wish;
    int pinned; /* a parameter that must keep its wished level, or -1 */
    frt_random *random;
    bool found;
} descent;

static bool offers(const frt_offer *offer, int level)
{
    for (int i = 0; i < offer->count; i++)
        if (offer->levels[i] == level)
            return true;
    return false;
}

static void locate(frt_rules *rules, void *context)
{
    descent *state = context;
    int settings = 0;
    for (int choice = 0; choice < rules->nchoices; choice++) {
        const frt_offer *offer = frt_walk_offer(rules, choice);
        if (!offer)
            continue;
        int p = rules->choices[choice].parameter;
        const frt_parameter *parameter = &rules->space->parameters[p];
        const char *value = frt_variant_word(state->variant, parameter->name, "");
        int level = frt_parameter_find(parameter, value);
        if (!offers(offer, level))
            return;
        frt_walk_set(rules, p, level);
        settings++;
    }
    state->found = settings == state->variant->count && frt_walk_judge(rules, false) < 0;
}

/* The wished level, or the closest number, or else any. */
static int pick(const frt_parameter *parameter, const frt_offer *offer, int wished,
                frt_random *random)
{
    int level = offer->levels[frt_random_below(random, offer->count)];
    double least = 1;
    for (int i = 0; wished != FRT_ABSENT && i < offer->count && least > 0; i++) {
        double distance = frt_parameter_distance(parameter, wished, offer->levels[i]);
        if (distance < least) {
            least = distance;
            level = offer->levels[i];
        }
    }
    return level;
}

/* Goes down to the leaf most like the wish. False at a choice with no values. */
static bool descend(frt_rules *rules, const descent *state)
{
    frt_walk_reset(rules);
    for (int choice = 0; choice < rules->nchoices; choice++) {
        const frt_offer *offer = frt_walk_offer(rules, choice);
        if (!offer)
            continue;
        if (offer->count == 0)
            return false;
        int p = rules->choices[choice].parameter;
        frt_walk_set(
            rules, p,
            pick(&rules->space->parameters[p], offer, state->wish.levels[p], state->random));
    }
    return true;
}

/* Makes the wish the present point, less one of the `suspects`, which is then drawn again. */
static bool release_one(const frt_rules *rules, descent *state, uint32_t suspects)
{
    int free_parameters[FRT_MAX_PARAMETERS], count = 0;
    for (int p = 0; p < rules->space->size.nparameters; p++) {
        if (p == state->pinned || rules->point.levels[p] == FRT_ABSENT)
            continue;
        state->wish.levels[p] = rules->point.levels[p];
        if (suspects >> p & 1)
            free_parameters[count++] = p;
    }
    if (count > 0)
        state->wish.levels[free_parameters[frt_random_below(state->random, count)]] = FRT_ABSENT;
    return count > 0;
}

/* Redraws only what a refusing constraint has read, so that tight constraints are met one by one
   and not all by chance at once. */
static bool mend(frt_rules *rules, descent *state, int repairs)
{
    for (int repair = 0; repair <= repairs; repair++) {
        bool at_leaf = descend(rules, state);
        int pinned = state->pinned;
        if (at_leaf && pinned >= 0 && rules->point.levels[pinned] != state->wish.levels[pinned])
            return false;
        if (at_leaf && frt_walk_judge(rules, true) < 0)
            return true;
        if (!release_one(rules, state, at_leaf ? rules->read : UINT32_MAX))
            return false;
    }
    return false;
}

static void repair(frt_rules *rules, void *context)
{
    descent *state = context;
    state->found = mend(rules, state, state->pinned >= 0 ? MOVE_REPAIRS : WISH_REPAIRS);
}

static void draw(frt_rules *rules, void *context)
{
    descent *state = context;
    for (int round = 0; round < DRAW_ROUNDS && !state->found; round++) {
        state->wish = (frt_point){0};
        for (int i = 0; i < FRESH_DRAWS && !state->found; i++)
            state->found = descend(rules, state) && frt_walk_judge(rules, false) < 0;
        state->found = state->found || mend(rules, state, DRAW_REPAIRS);
    }
}

static frt_status run(frt_rules *rules, frt_walk *walk, descent *state, frt_point *out, bool *found,
                      frt_error *err)
{
    frt_status st = frt_walk_run(rules, walk, state, err);
    *out = rules->point;
    *found = state->found;
    return st;
}

frt_status frt_rules_locate(frt_rules *rules, const frt_variant *variant, frt_point *point,
                            bool *inside, frt_error *err)
{
    descent state = {.variant = variant};
    return run(rules, locate, &state, point, inside, err);
}

frt_status frt_rules_draw(frt_rules *rules, frt_random *random, frt_point *out, bool *found,
                          frt_error *err)
{
    descent state = {.pinned = -1, .random = random};
    return run(rules, draw, &state, out, found, err);
}

frt_status frt_rules_repair(frt_rules *rules, const frt_point *wish, int pinned, frt_random *random,
                            frt_point *out, bool *found, frt_error *err)
{
    descent state = {.wish = *wish, .pinned = pinned, .random = random};
    return run(rules, repair, &state, out, found, err);
}
