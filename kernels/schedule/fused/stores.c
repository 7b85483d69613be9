/* Makes the acts that store, and says what must come before each. */
#include "kernels/schedule/fused/place.h"

/* The loads that must see a field before this act changes it. */
static void follow_loads(frt_worklist *w, int act, const frt_store *store)
{
    int *loads = FRT_TAKE(w->s, int, w->count), count = 0;
    frt_spread at = w->acts[act].at;
    for (int i = 0; i < w->count; i++) {
        const frt_act *it = &w->acts[i];
        if (frt_leaf_operand(w, it) == &w->graph->operands[store->access.operand] &&
            (!it->at.point || !frt_is_home(w, it->at, frt_store_points(w->graph, store), false) ||
             (it->at.element == at.element && it->at.point == at.point)))
            loads[count++] = i;
    }
    frt_add_after(w, act, loads, count);
}

static bool go_together(const frt_store *a, const frt_store *b)
{
    return a->access.operand == b->access.operand && a->when == b->when;
}

/* One act writes all the components of an operand in a row. Returns the next store. */
static int place_stores(frt_worklist *w, int first)
{
    const frt_store *stores = w->graph->stores + first;
    int count = 0, level = stores->when >= 0 ? w->levels[stores->when] : 0;
    for (; first + count < w->graph->nstores && go_together(stores, stores + count); count++)
        level = w->levels[stores[count].value] > level ? w->levels[stores[count].value] : level;
    int points = frt_store_points(w->graph, stores);
    frt_deal home = frt_deal_in_memory(w, points, stores->access.faces);
    int time = FRT_TICKS * level + (stores->access.faces && w->options.coalesce ? 2 : 0);
    for (int row = 0; row < home.count; row++) {
        int *args = FRT_TAKE(w->s, int, count + 1);
        for (int k = 0; k < count + (stores->when >= 0); k++)
            args[k] = frt_value_at(
                w, frt_with_node(home.rows[row], k < count ? stores[k].value : stores->when));
        frt_add_act(w, (frt_act){FRT_ACT_STORE, home.rows[row], first, count + 1, .time = time,
                                 .rank = frt_rank_of(points, row)})
            ->args = args;
    }
    return first + count;
}

/* An element posts, then waits, and then clears. */
static void order_relay(frt_worklist *w)
{
    int *posts = FRT_TAKE(w->s, int, w->count), *waits = FRT_TAKE(w->s, int, w->count);
    int nposts = 0, nwaits = 0, level = 0;
    for (int i = 0; i < w->count; i++) {
        if (frt_store_role(w, &w->acts[i]) == FRT_POSTED)
            posts[nposts++] = i;
        if (w->acts[i].kind == FRT_ACT_AWAIT) {
            waits[nwaits++] = i;
            level = w->levels[w->acts[i].node];
        }
    }
    for (int i = 0; i < nwaits; i++)
        frt_add_after(w, waits[i], posts, nposts);
    for (int i = 0; i < w->count; i++) {
        if (frt_store_role(w, &w->acts[i]) == FRT_CLEARED) {
            frt_add_after(w, i, waits, nwaits);
            w->acts[i].time = FRT_TICKS * (level + 1);
        }
    }
}

void frt_place_stores(frt_worklist *w)
{
    for (int store = 0; store < w->graph->nstores;)
        store = place_stores(w, store);
    for (int i = 0; i < w->count; i++) {
        if (w->acts[i].kind != FRT_ACT_STORE)
            continue;
        const frt_store *store = &w->graph->stores[w->acts[i].node];
        if (w->graph->operands[store->access.operand].read)
            follow_loads(w, i, store);
    }
    if (w->s->in_order)
        order_relay(w);
}
