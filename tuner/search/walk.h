/* Steps through the tree of a space's choices. All but frt_walk_run may raise Lua errors. */
#ifndef FRT_SEARCH_WALK_H
#define FRT_SEARCH_WALK_H

#include "tuner/search/rules.h"

/* The levels that a choice offers here. */
typedef struct frt_offer {
    int count;
    uint16_t *levels;
    size_t capacity;
} frt_offer;

typedef struct frt_fork {
    int parameter;
    bool conditional, dependent; /* it has a `when`; its values are a function */
    frt_offer offer;
} frt_fork;

struct frt_rules {
    frt_space *space;
    lua_State *lua;
    int reference; /* to a list of the Lua values that a walk keeps on its stack */
    int nchoices;
    frt_fork choices[FRT_MAX_CHOICES];
    frt_point point; /* the parameters that are set so far, as in the rules' table `v` */
    uint32_t read;   /* bit p: the last watched constraint read parameter p */
};

/* Reads a description's `search` into empty rules that know their space and Lua state. */
frt_status frt_walk_prepare(frt_rules *rules, int search, frt_error *err);

/* Calls `walk` under Lua's protection, with no parameter set. */
typedef void frt_walk(frt_rules *rules, void *context);
frt_status frt_walk_run(frt_rules *rules, frt_walk *walk, void *context, frt_error *err);

/* Given the parameters set so far. NULL where the choice does not apply. */
const frt_offer *frt_walk_offer(frt_rules *rules, int choice);

void frt_walk_set(frt_rules *rules, int parameter, int level);
void frt_walk_reset(frt_rules *rules);

/* The first constraint that refuses the point, or -1. Watching is slower, and sets `read`. */
int frt_walk_judge(frt_rules *rules, bool watch);

/* Raises a failure as a Lua error. */
void frt_walk_check(frt_rules *rules, frt_status status, const frt_error *err);

#endif
