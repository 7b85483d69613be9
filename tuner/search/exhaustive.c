/* The exhaustive strategy: every point, in the order of the space. */
#include "tuner/search/rules.h"
#include "tuner/search/strategy.h"

typedef struct progress {
    int next;          /* in a listed space */
    frt_cursor cursor; /* in any other */
} progress;

static frt_status propose(frt_search *search, frt_point *out, bool *found, frt_error *err)
{
    progress *state = search->state;
    frt_space *space = search->space;
    do {
        *found = state->next < space->list.count;
        if (*found)
            *out = frt_points_at(&space->list, state->next++);
        else if (!space->listed)
            FRT_TRY(frt_rules_next(space->rules, &state->cursor, out, found, err));
    } while (*found && frt_search_has_tried(search, out));
    return FRT_OK;
}

const frt_strategy frt_exhaustive_strategy = {
    .name = "exhaustive",
    .state_bytes = sizeof(progress),
    .propose = propose,
};
