/* Going through the whole tree: counting its leaves, listing them, or taking them one by one. */
#include "tuner/search/walk.h"

#include <lauxlib.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/base/memory.h"

enum {
    MOST_LISTED = 1 << 22,  /* nodes visited to list a space */
    MOST_SKIPPED = 1 << 23, /* nodes visited between one point and the next */
    FEW_PROBES = 64,
    MANY_PROBES = 20000
};

typedef struct traversal {
    frt_cursor *cursor; /* NULL to list every point; or else where to go on from, and to stop */
    bool resuming;      /* still on the way down to the cursor's leaf */
    bool stopped;
    int64_t allowance;
    frt_point found;
} traversal;

/* The deepest choice that bears on what the last constraint read. The leaves that differ only
   below it fail in the same way. */
static int deepest_cause(const frt_rules *rules)
{
    int choice = rules->nchoices - 1;
    while (choice >= 0 && !(rules->read >> rules->choices[choice].parameter & 1))
        choice--;
    return choice;
}

/* The two visitors return the choice whose next value is to be tried; -1 ends the traversal. */

static int visit_leaf(frt_rules *rules, traversal *state)
{
    frt_space *space = rules->space;
    if (state->resuming) {
        state->resuming = false;
        return rules->nchoices - 1;
    }
    int refused = frt_walk_judge(rules, state->cursor != NULL);
    if (state->cursor) {
        state->found = rules->point;
        state->stopped = refused < 0;
        return state->stopped ? -1 : deepest_cause(rules);
    }
    space->size.combinations++;
    if (refused >= 0) {
        space->size.constraints[refused].removed++;
    } else {
        frt_error err;
        frt_walk_check(rules, frt_points_append(&space->list, &rules->point, &err), &err);
    }
    return rules->nchoices - 1;
}

static int visit(frt_rules *rules, traversal *state, int choice)
{
    if (choice == rules->nchoices)
        return --state->allowance < 0 ? -1 : visit_leaf(rules, state);
    const frt_offer *offer = frt_walk_offer(rules, choice);
    if (!offer)
        return visit(rules, state, choice + 1);
    if (offer->count == 0 && --state->allowance < 0)
        return -1;

    int parameter = rules->choices[choice].parameter, next = choice;
    int first = state->resuming ? state->cursor->path[choice] : 0;
    for (int i = first; i < offer->count && next >= choice; i++) {
        if (state->cursor)
            state->cursor->path[choice] = i;
        frt_walk_set(rules, parameter, offer->levels[i]);
        next = visit(rules, state, choice + 1);
    }
    frt_walk_set(rules, parameter, FRT_ABSENT);
    return next < choice ? next : choice;
}

static void traverse(frt_rules *rules, void *state)
{
    visit(rules, state, 0);
}

frt_status frt_rules_next(frt_rules *rules, frt_cursor *cursor, frt_point *out, bool *found,
                          frt_error *err)
{
    traversal state = {.cursor = cursor, .resuming = cursor->started, .allowance = MOST_SKIPPED};
    if (!cursor->ended)
        FRT_TRY(frt_walk_run(rules, traverse, &state, err));
    if (state.allowance < 0)
        return frt_fail(err, FRT_EINPUT,
                        "the constraints refuse more than %d points in a row, too many to go "
                        "through: give the values as functions of earlier parameters, or use "
                        "another strategy",
                        MOST_SKIPPED);
    cursor->started = true;
    cursor->ended = !state.stopped;
    *found = state.stopped;
    *out = state.found;
    return FRT_OK;
}

/* Knuth's estimate of a tree's size: a random leaf stands for the product of the numbers of
   branches on the way to it. */
static void probe(frt_rules *rules, frt_random *random, double share)
{
    frt_space_size *size = &rules->space->size;
    frt_walk_reset(rules);
    for (int choice = 0; choice < rules->nchoices; choice++) {
        const frt_offer *offer = frt_walk_offer(rules, choice);
        if (!offer)
            continue;
        if (offer->count == 0)
            return;
        share *= offer->count;
        frt_walk_set(rules, rules->choices[choice].parameter,
                     offer->levels[frt_random_below(random, offer->count)]);
    }
    int refused = frt_walk_judge(rules, false);
    size->combinations += share;
    if (refused >= 0)
        size->constraints[refused].removed += share;
    else
        size->points += share;
}

static void forget_counts(frt_space_size *size)
{
    size->combinations = size->points = 0;
    for (int i = 0; i < size->nconstraints; i++)
        size->constraints[i].removed = 0;
}

static void estimate(frt_rules *rules, int probes)
{
    frt_space_size *size = &rules->space->size;
    frt_random random = {1};
    forget_counts(size);
    for (int i = 0; i < probes; i++)
        probe(rules, &random, 1.0 / probes);
    size->combinations = round(size->combinations);
    size->points = round(size->points);
    for (int i = 0; i < size->nconstraints; i++)
        size->constraints[i].removed = round(size->constraints[i].removed);
}

static void survey(frt_rules *rules, void *unused)
{
    (void)unused;
    frt_space *space = rules->space;
    estimate(rules, FEW_PROBES);
    if (space->size.combinations <= MOST_LISTED) {
        traversal state = {.allowance = MOST_LISTED};
        forget_counts(&space->size);
        frt_walk_reset(rules);
        visit(rules, &state, 0);
        space->listed = space->size.exact = state.allowance >= 0;
        space->size.points = space->list.count;
    }
    if (!space->listed) {
        frt_points_free(&space->list);
        estimate(rules, MANY_PROBES);
    }
}

/* Points so rare that no probe met one may still be found by mending. They then count as half of
   what one probe stands for. */
static frt_status seek_rare_points(frt_space *space, frt_error *err)
{
    frt_random random = {1};
    frt_point point;
    bool found = false;
    FRT_TRY(frt_rules_draw(space->rules, &random, &point, &found, err));
    space->size.points = found ? fmax(round(space->size.combinations / (2 * MANY_PROBES)), 1) : 0;
    return FRT_OK;
}

frt_status frt_space_from_lua(lua_State *lua, int reference, frt_space **out, frt_error *err)
{
    frt_space *space = NULL;
    frt_status st = FRT_ALLOC(space, 1, err);
    if (st == FRT_OK)
        st = FRT_ALLOC(space->rules, 1, err);
    if (st == FRT_OK) {
        space->rules->space = space;
        space->rules->lua = lua;
        space->rules->reference = LUA_NOREF;
        st = frt_walk_prepare(space->rules, reference, err);
    }
    if (st == FRT_OK)
        st = frt_walk_run(space->rules, survey, NULL, err);
    if (st == FRT_OK && !space->listed && space->size.points == 0)
        st = seek_rare_points(space, err);
    if (st == FRT_OK)
        st = frt_points_index(&space->list, err);
    if (st != FRT_OK)
        frt_space_free(space);
    *out = st == FRT_OK ? space : NULL;
    return st;
}

void frt_rules_free(frt_rules *rules)
{
    if (!rules)
        return;
    luaL_unref(rules->lua, LUA_REGISTRYINDEX, rules->reference);
    for (int i = 0; i < rules->nchoices; i++)
        free(rules->choices[i].offer.levels);
    free(rules);
}
