/* Puts the acts in order. Those that leave a mark go by their time, and each draws in what it needs
   just before it, which keeps few values in registers. A barrier that as yet holds nobody stands
   wherever the time changes, and in a looped kernel between the loops. */
#include <stdlib.h>
#include <string.h>

#include "kernels/schedule/fused/passes.h"

typedef struct orderer {
    frt_worklist *w;
    const frt_act *acts;
    int count;
    int *maker;   /* for each value: its act */
    int *renamed; /* and its number in the new list */
    bool *needed, *done, *was_done;
    int *first_taker, *takers; /* for each act, the eager ones that take its results */
    int *stack;
    size_t capacity;
    int depth;
    frt_tuple crew;  /* of the last act in the new list, or none after a barrier */
    bool is_posting; /* since the last barrier */
} orderer;

static bool leaves_mark(const frt_act *act)
{
    return act->kind == FRT_ACT_PUT || act->kind == FRT_ACT_COPY || act->kind == FRT_ACT_STORE ||
           act->kind == FRT_ACT_FORM;
}

static void push(orderer *o, int act)
{
    FRT_GROW(o->w->s, o->stack, o->capacity, o->depth + 1);
    o->stack[o->depth++] = act;
}

/* The act that argument or predecessor number `i` of another comes from, or -1. */
static int source_of(const orderer *o, const frt_act *act, int i)
{
    if (i >= act->nargs)
        return act->after[i - act->nargs];
    return act->args[i] > 0 ? o->maker[act->args[i]] : -1;
}

/* A store waits only for those loads that something needs. */
static void mark_needed(orderer *o)
{
    for (int i = 0; i < o->count; i++)
        if (o->acts[i].kind == FRT_ACT_STORE)
            push(o, i);
    while (o->depth > 0) {
        int at = o->stack[--o->depth];
        const frt_act *act = &o->acts[at];
        int sources = act->nargs + (act->kind == FRT_ACT_STORE ? 0 : act->nafter);
        for (int i = 0; i < sources && !o->needed[at]; i++)
            if (source_of(o, act, i) >= 0)
                push(o, source_of(o, act, i));
        o->needed[at] = true;
    }
    for (int i = 0; i < o->count; i++)
        if (o->acts[i].kind == FRT_ACT_FORM)
            o->needed[i] = o->needed[source_of(o, &o->acts[i], 0)];
}

static void list_takers(orderer *o)
{
    int *ends = o->first_taker = FRT_TAKE(o->w->s, int, o->count + 2);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < o->count; i++) {
            for (int j = 0; j < o->acts[i].nargs && o->acts[i].eager && o->needed[i]; j++) {
                int source = source_of(o, &o->acts[i], j);
                if (source >= 0 && pass == 0)
                    ends[source + 2]++;
                else if (source >= 0)
                    o->takers[ends[source + 1]++] = i;
            }
        }
        for (int i = 0; i <= o->count && pass == 0; i++)
            ends[i + 1] += ends[i];
        if (pass == 0)
            o->takers = FRT_TAKE(o->w->s, int, ends[o->count + 1]);
    }
}

/* What is cheap is formed again after it, unless that is to be kept. */
static void add_barrier(orderer *o)
{
    if (!o->crew)
        return;
    frt_add_act(o->w, (frt_act){.kind = FRT_ACT_BARRIER});
    o->crew = 0;
    o->is_posting = false;
    for (int i = 0; i < o->count && !o->w->options.keep; i++)
        o->done[i] &= !o->acts[i].cheap;
}

static int first_missing(const orderer *o, const frt_act *act)
{
    for (int k = 0; k < act->nargs + act->nafter; k++) {
        int source = source_of(o, act, (k + act->nargs) % (act->nargs + act->nafter));
        if (source >= 0 && o->needed[source] && !o->done[source])
            return source;
    }
    return -1;
}

static void append(orderer *o, int at)
{
    frt_act act = o->acts[at];
    act.again = o->was_done[at];
    act.nafter = 0;
    o->done[at] = o->was_done[at] = true;
    if (act.kind == FRT_ACT_FORM)
        return;
    frt_act *added = frt_add_act(o->w, act);
    for (int i = 0; i < act.nargs; i++)
        added->args[i] = act.args[i] > 0 ? o->renamed[act.args[i]] : act.args[i];
    for (int k = 0; k < act.nresults; k++)
        o->renamed[act.result + k] = added->result + k;
    o->crew = frt_crew(o->w, act.at.element);
    o->is_posting |= frt_store_role(o->w, &act) == FRT_POSTED;
    for (int k = o->first_taker[at + 1] - 1; k >= o->first_taker[at]; k--) {
        const frt_act *taker = &o->acts[o->takers[k]];
        if (!o->done[o->takers[k]] && frt_crew(o->w, taker->at.element) == o->crew &&
            first_missing(o, taker) < 0)
            push(o, o->takers[k]);
    }
}

/* A turn that waits may need what a later turn posts. */
static bool needs_own_loop(const orderer *o, const frt_act *act)
{
    return frt_crew(o->w, act->at.element) != o->crew ||
           (act->kind == FRT_ACT_AWAIT && o->is_posting);
}

static void demand(orderer *o, int wanted)
{
    for (push(o, wanted); o->depth > 0;) {
        int at = o->stack[o->depth - 1];
        const frt_act *act = &o->acts[at];
        int missing = o->done[at] ? -1 : first_missing(o, act);
        if (missing >= 0) {
            push(o, missing);
        } else if (o->done[at]) {
            o->depth--;
        } else if (o->w->options.looped && o->crew && needs_own_loop(o, act)) {
            add_barrier(o);
        } else {
            o->depth--;
            append(o, at);
        }
    }
}

static int by_time(const void *a, const void *b)
{
    const frt_act *left = *(const frt_act *const *)a, *right = *(const frt_act *const *)b;
    if (left->time != right->time)
        return left->time - right->time;
    return left->rank != right->rank ? left->rank - right->rank : (left > right) - (left < right);
}

void frt_order_acts(frt_worklist *w)
{
    orderer o = {w, .maker = FRT_TAKE(w->s, int, w->nvalues + 1),
                 .renamed = FRT_TAKE(w->s, int, w->nvalues + 1)};
    o.acts = frt_take_acts(w, &o.count);
    w->nvalues = 0;
    o.needed = FRT_TAKE(w->s, bool, o.count);
    o.done = FRT_TAKE(w->s, bool, o.count);
    o.was_done = FRT_TAKE(w->s, bool, o.count);
    for (int i = 0; i < o.count; i++)
        for (int k = 0; k < o.acts[i].nresults; k++)
            o.maker[o.acts[i].result + k] = i;
    mark_needed(&o);
    list_takers(&o);

    const frt_act **marks = FRT_TAKE(w->s, const frt_act *, o.count);
    int count = 0;
    for (int i = 0; i < o.count; i++)
        if (o.needed[i] && leaves_mark(&o.acts[i]))
            marks[count++] = &o.acts[i];
    qsort(marks, count, sizeof *marks, by_time);
    for (int i = 0; i < count; i++) {
        if (i > 0 && marks[i]->time != marks[i - 1]->time)
            add_barrier(&o);
        demand(&o, (int)(marks[i] - o.acts));
    }
}
