/* Keeps the values in registers within what a thread has. One that gives way is loaded again from
   where it already lies, or else waits in a buffer. In a looped kernel all do so between loops.
   Loads then move up into any room that is left. */
#include <math.h>

#include "kernels/schedule/fused/passes.h"

enum {
    LEAST_SPARE = 32, /* registers that early loads leave free */
    USUAL_REGISTERS = 128,
    LEAST_ABSENCE = 48, /* acts, for which a register is worth freeing */
    PARKING_COST = 4,   /* in loads: a store, a load, and room that other blocks could have had */
};

typedef struct value {
    int maker;
    int *uses, nuses, used; /* the acts that take it, in order, and how many of them are past */
    int name;               /* in the new list, or 0 while it is in no register */
    frt_act reload;         /* has no results if there is no way yet */
} value;

typedef struct parker {
    frt_worklist *w;
    const frt_act *acts;
    int count;
    value *values;
    int *live, nlive, registers;
    int first_store[FRT_MAX_OPERANDS];
} parker;

static int budget(const frt_worklist *w, int least_spare)
{
    const frt_options *o = &w->options;
    return (o->registers ? o->registers : USUAL_REGISTERS) -
           (o->spare > least_spare ? o->spare : least_spare);
}

static void list_uses(parker *p)
{
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < p->count; i++) {
            const frt_act *act = &p->acts[i];
            for (int k = 0; k < act->nresults && pass == 1; k++) {
                value *it = &p->values[act->result + k];
                *it = (value){.maker = i, .uses = FRT_TAKE(p->w->s, int, it->nuses)};
            }
            for (int j = 0; j < act->nargs; j++) {
                value *it = &p->values[act->args[j] > 0 ? act->args[j] : 0];
                if (it->uses)
                    it->uses[it->nuses] = i;
                it->nuses++;
            }
        }
    }
    for (int i = 0; i < FRT_MAX_OPERANDS; i++)
        p->first_store[i] = p->count;
    for (int i = p->count - 1; i >= 0; i--)
        if (p->acts[i].kind == FRT_ACT_STORE)
            p->first_store[p->w->graph->stores[p->acts[i].node].access.operand] = i;
}

static int size_of(const parker *p, const value *it)
{
    return frt_value_registers(p->w, &p->acts[it->maker]);
}

static void enter(parker *p, int id, int name)
{
    p->values[id].name = name;
    p->live[p->nlive++] = id;
    p->registers += size_of(p, &p->values[id]);
}

static void leave(parker *p, int place)
{
    value *it = &p->values[p->live[place]];
    it->name = 0;
    p->registers -= size_of(p, it);
    p->live[place] = p->live[--p->nlive];
}

static void evict(parker *p, int place)
{
    frt_worklist *w = p->w;
    value *it = &p->values[p->live[place]];
    if (it->reload.nresults == 0) {
        frt_tuple element = p->acts[it->maker].at.element;
        int room = frt_add_room(w, (frt_room){.size = frt_tuple_length(w, element)});
        frt_spread at = {element, .node = room};
        frt_add_act(w, (frt_act){FRT_ACT_PUT, at, .nargs = 1})->args[0] = it->name;
        it->reload = (frt_act){FRT_ACT_GET, at, .nresults = 1};
    }
    leave(p, place);
}

/* The value that is away the longest for what that costs; or -1. */
static int choose_victim(const parker *p, int now)
{
    int best = -1;
    double most = 0;
    for (int place = 0; place < p->nlive; place++) {
        const value *it = &p->values[p->live[place]];
        double absence = it->uses[it->used] - now;
        double worth = absence / (it->reload.nresults ? 1 : PARKING_COST);
        bool is_real = size_of(p, it) * sizeof(int) == frt_kind_bytes(p->w->s, FRT_REAL);
        if (absence >= LEAST_ABSENCE && worth > most && is_real) {
            best = place;
            most = worth;
        }
    }
    return best;
}

/* A leaf can be loaded again while its field is as it was. A vector of slots is too dear. */
static bool can_repeat(const parker *p, const frt_act *act, const value *it)
{
    const frt_operand *operand = frt_leaf_operand(p->w, act);
    if (!operand || it->nuses == 0)
        return act->kind == FRT_ACT_GET || act->kind == FRT_ACT_LEAF;
    if (frt_is_copied_in_bulk(p->w, operand))
        return true;
    if (operand->kind == FRT_SLOTS)
        return p->w->options.lanes == 1;
    return it->uses[it->nuses - 1] <= p->first_store[operand - p->w->graph->operands];
}

static void add_act(parker *p, int now)
{
    frt_worklist *w = p->w;
    const frt_act *act = &p->acts[now];
    for (int j = 0; j < act->nargs; j++) {
        value *it = &p->values[act->args[j] > 0 ? act->args[j] : 0];
        it->reload.again = true;
        if (act->args[j] > 0 && !it->name)
            enter(p, act->args[j], frt_add_act(w, it->reload)->result);
    }
    frt_act *added = frt_add_act(w, *act);
    for (int j = 0; j < act->nargs; j++) {
        value *it = &p->values[act->args[j] > 0 ? act->args[j] : 0];
        added->args[j] = act->args[j] > 0 ? it->name : act->args[j];
        it->used++;
        if (act->kind == FRT_ACT_PUT && !it->reload.nresults)
            it->reload = (frt_act){FRT_ACT_GET, act->at, .nresults = 1};
    }
    for (int k = 0; k < act->nresults; k++) {
        value *it = &p->values[act->result + k];
        enter(p, act->result + k, added->result + k);
        if (can_repeat(p, act, it))
            it->reload = *act;
    }
    for (int place = p->nlive - 1; place >= 0; place--)
        if (p->values[p->live[place]].used == p->values[p->live[place]].nuses)
            leave(p, place);
}

/* The barrier that ends the loop of this act. */
static int loop_end(const parker *p, int now)
{
    while (now < p->count && p->acts[now].kind != FRT_ACT_BARRIER)
        now++;
    return now;
}

void frt_park_values(frt_worklist *w)
{
    const frt_options *o = &w->options;
    if (!o->looped && (o->solo || o->registers == 0))
        return;
    parker p = {w, .values = FRT_TAKE(w->s, value, w->nvalues + 1),
                .live = FRT_TAKE(w->s, int, w->nvalues)};
    p.acts = frt_take_acts(w, &p.count);
    w->nvalues = 0;
    list_uses(&p);
    for (int now = 0, end = -1; now < p.count; now++) {
        add_act(&p, now);
        end = now >= end ? loop_end(&p, now + 1) : end;
        for (int place = p.nlive - 1; place >= 0 && o->looped; place--) {
            const value *it = &p.values[p.live[place]];
            if (it->uses[it->used] > end)
                evict(&p, place);
        }
        for (int place = 0; !o->looped && p.registers > budget(w, w->options.spare) && place >= 0;)
            if ((place = choose_victim(&p, now)) >= 0)
                evict(&p, place);
    }
}

/* Registers in use after each act. */
static int *find_pressure(frt_worklist *w)
{
    int *pressure = FRT_TAKE(w->s, int, w->count + 1), *last = FRT_TAKE(w->s, int, w->nvalues + 1);
    for (int i = w->count - 1; i >= 0; i--) {
        const frt_act *act = &w->acts[i];
        for (int j = 0; j < act->nargs; j++)
            if (act->args[j] > 0 && !last[act->args[j]])
                last[act->args[j]] = i;
        for (int k = 0; k < act->nresults; k++) {
            pressure[i] += last[act->result + k] ? frt_value_registers(w, act) : 0;
            pressure[last[act->result + k]] -=
                last[act->result + k] ? frt_value_registers(w, act) : 0;
        }
    }
    for (int i = 1; i < w->count; i++)
        pressure[i] += pressure[i - 1];
    return pressure;
}

void frt_hoist_loads(frt_worklist *w)
{
    if (!w->options.early)
        return;
    int *pressure = find_pressure(w), count = 0;
    const frt_act *acts = frt_take_acts(w, &count);
    /* For each act, a list of the loads that now come just before it; numbered from 1. */
    int *first = FRT_TAKE(w->s, int, count), *last = FRT_TAKE(w->s, int, count);
    int *next = FRT_TAKE(w->s, int, count + 1);
    for (int i = 0; i < count; i++) {
        int to = i, size = frt_value_registers(w, &acts[i]);
        const frt_operand *operand = frt_leaf_operand(w, &acts[i]);
        bool moves = acts[i].kind == FRT_ACT_LEAF && operand && !acts[i].again &&
                     !frt_is_copied_in_bulk(w, operand);
        /* A look at a relay before the element's own posts would too often find it blank. */
        bool is_awaited = moves && frt_is_awaited(w->graph, &w->graph->nodes[acts[i].node]);
        while (moves && to > 0 && pressure[to - 1] + size <= budget(w, LEAST_SPARE) &&
               !(is_awaited && frt_store_role(w, &acts[to - 1]) == FRT_POSTED))
            pressure[--to] += size;
        *(last[to] ? &next[last[to]] : &first[to]) = i + 1;
        last[to] = i + 1;
    }
    for (int i = 0; i < count; i++) {
        bool stays = first[i] == i + 1;
        for (int load = stays ? next[i + 1] : first[i]; load; load = next[load])
            frt_append_act(w, acts[load - 1]);
        if (stays)
            frt_append_act(w, acts[i]);
    }
}
