#include "kernels/schedule/walk.h"

static int64_t whole_at(const frt_walker *w, frt_ref value, int thread)
{
    return frt_word_of(w, value, thread, 0)->whole;
}

int64_t frt_walk_address(const frt_walker *w, frt_ref at, int arg, int64_t offset, int thread)
{
    frt_ref address = w->s->statements[at].args[arg];
    return whole_at(w, address, thread) +
           offset * (int64_t)frt_kind_bytes(w->s, w->s->statements[address].type.kind);
}

bool frt_walk_accesses(const frt_walker *w, frt_ref at, int thread)
{
    const frt_statement *it = &w->s->statements[at];
    int condition = it->code == FRT_LOAD ? 1 : 2;
    return w->active[thread] &&
           (it->nargs <= condition || whole_at(w, it->args[condition], thread));
}

static frt_word start_of(frt_ref array, int64_t place)
{
    return (frt_word){.whole = ((int64_t)(2 * array + 1) << (FRT_ADDRESS_BITS - 1)) + place};
}

/* What only moves words about, or works on whole numbers. False for anything else. */
static bool compute(const frt_walker *w, frt_ref at, int thread, int lane, frt_word *out)
{
    const frt_statement *it = &w->s->statements[at];
    const frt_ref *args = it->args;
    switch (it->code) {
    case FRT_OP_CONSTANT:
        *out =
            frt_is_whole(it->type) ? (frt_word){.whole = it->number} : (frt_word){.real = it->real};
        return true;
    case FRT_PARAMETER:
        *out =
            it->type.memory ? start_of(at, w->formals[it->number].whole) : w->formals[it->number];
        return true;
    case FRT_ARRAY:
        *out = start_of(at, 0);
        return true;
    case FRT_THREAD:
    case FRT_BLOCK:
    case FRT_BLOCKS:
        out->whole = (const int64_t[]){thread, w->block, w->blocks}[it->code - FRT_THREAD];
        return true;
    case FRT_VARIABLE:
        *out = it->nargs ? *frt_word_of(w, args[0], thread, lane) : (frt_word){.is_unset = true};
        return true;
    case FRT_RECALL:
    case FRT_OPAQUE:
    case FRT_LANE:
        *out = *frt_word_of(w, args[0], thread, it->code == FRT_LANE ? (int)it->number : lane);
        return true;
    case FRT_PACK:
        *out = *frt_word_of(w, args[lane % it->nargs], thread, 0);
        return true;
    case FRT_SHUFFLE:
        thread += (int)whole_at(w, args[1], thread) - thread % FRT_TILE_LANES;
        *out = *frt_word_of(w, args[0], thread, 0);
        return true;
    case FRT_OP_SELECT:
        *out = *frt_word_of(w, args[frt_word_of(w, args[0], thread, lane)->whole ? 1 : 2], thread,
                            lane);
        out->is_unset |= frt_word_of(w, args[0], thread, lane)->is_unset;
        return true;
    case FRT_AT:
        out->whole = frt_walk_address(w, at, 0, whole_at(w, args[1], thread), thread);
        return true;
    case FRT_ANY:
        out->whole = 0;
        for (int k = 0; k < w->s->statements[args[0]].type.width; k++)
            out->whole |= frt_word_of(w, args[0], thread, k)->whole;
        return true;
    default:
        break;
    }
    if (it->code >= FRT_PARAMETER || !frt_is_whole(it->type))
        return false;
    if (!frt_is_whole(w->s->statements[args[0]].type))
        out->whole = 1;
    else if (it->code == FRT_CONVERT)
        out->whole = whole_at(w, args[0], thread);
    else
        out->whole =
            frt_whole_result(it->code, whole_at(w, args[0], thread), whole_at(w, args[1], thread));
    if (it->type.kind == FRT_INT)
        out->whole = (int32_t)out->whole;
    return true;
}

static bool has_words(const frt_walker *w, frt_ref value)
{
    const frt_statement *it = &w->s->statements[value];
    return it->type.kind != FRT_VOID && (frt_is_whole(it->type) || !w->skips_reals);
}

static void *take(frt_walker *w, size_t count, size_t size)
{
    void *memory = frt_arena_alloc(&w->arena, count, size);
    if (!memory)
        w->status = frt_no_memory(w->err);
    return memory;
}

static void execute(frt_walker *w, frt_ref at)
{
    const frt_statement *it = &w->s->statements[at];
    frt_ref to = it->code == FRT_ASSIGN ? it->args[0] : at;
    int width = w->s->statements[to].type.width;
    bool goes_on = has_words(w, to);
    for (int thread = 0; thread < w->s->threads && goes_on; thread++) {
        for (int lane = 0; lane < width && w->active[thread]; lane++) {
            frt_word *out = frt_word_of(w, to, thread, lane);
            if (it->code == FRT_ASSIGN)
                *out = *frt_word_of(w, it->args[1], thread, lane);
            else
                goes_on = compute(w, at, thread, lane, out);
        }
    }
    w->visit(w, at);
}

static void set_active(frt_walker *w, const bool *active)
{
    w->active = active;
    w->nactive = w->nwarps = 0;
    for (int thread = 0, warp = -1; thread < w->s->threads; thread++) {
        w->nactive += active[thread];
        w->nwarps += active[thread] && thread / FRT_TILE_LANES > warp;
        warp = active[thread] ? thread / FRT_TILE_LANES : warp;
    }
}

static void walk_range(frt_walker *w, frt_ref first, frt_ref end, bool *spare);

/* `inner` has room for the threads of this scope, and of those within it. */
static void walk_scope(frt_walker *w, frt_ref at, bool *inner)
{
    const frt_statement *it = &w->s->statements[at];
    const bool *outer = w->active;
    double share = w->share;
    w->share *= it->code == FRT_IF ? it->real : 1;
    for (bool is_first = true; is_first || it->code == FRT_LOOP || it->code == FRT_WHILE;
         is_first = false) {
        for (int thread = 0; thread < w->s->threads; thread++) {
            inner[thread] = outer[thread];
            if (it->code == FRT_IF && outer[thread])
                inner[thread] = whole_at(w, it->args[0], thread);
            if (it->code == FRT_WHILE && outer[thread])
                inner[thread] = !w->skips_reals && whole_at(w, it->args[0], thread);
            if (it->code != FRT_LOOP || !outer[thread])
                continue;
            int64_t *counter = &frt_word_of(w, at, thread, 0)->whole;
            *counter = is_first ? whole_at(w, it->args[0], thread)
                                : *counter + whole_at(w, it->args[2], thread);
            inner[thread] = *counter < whole_at(w, it->args[1], thread);
        }
        set_active(w, inner);
        if (it->code == FRT_WHILE && !is_first && w->nactive > 0 && w->status == FRT_OK)
            w->status = frt_fail(w->err, FRT_ERUN, "statement v%d, block %lld: it waits for ever",
                                 at, (long long)w->block);
        if (w->nactive == 0 || w->status != FRT_OK)
            break;
        w->turn += it->code == FRT_LOOP && it->hint != FRT_UNSHARED;
        w->visit(w, at);
        walk_range(w, at + 1, it->end, inner + w->s->threads);
    }
    w->share = share;
    set_active(w, outer);
}

static bool is_global(const frt_statement *it)
{
    return it->code == FRT_OP_CONSTANT || it->code == FRT_PARAMETER;
}

static void walk_range(frt_walker *w, frt_ref first, frt_ref end, bool *spare)
{
    for (frt_ref at = first; at < end && w->status == FRT_OK; at++) {
        const frt_statement *it = &w->s->statements[at];
        if (frt_opens_scope(it->code)) {
            walk_scope(w, at, spare);
            at = it->end;
        } else if (it->uses > 0 && !is_global(it)) {
            execute(w, at);
        }
    }
}

static void make_words(frt_walker *w)
{
    const frt_schedule *s = w->s;
    size_t count = 0;
    for (frt_ref at = 1; at < s->count; at++)
        count += s->statements[at].uses > 0 && has_words(w, at) ? s->statements[at].type.width : 0;
    frt_word *next = take(w, count * s->threads, sizeof *next);
    w->words = next ? take(w, s->count, sizeof *w->words) : NULL;
    for (frt_ref at = 1; at < s->count && w->words; at++) {
        w->words[at] = next;
        if (s->statements[at].uses > 0 && has_words(w, at))
            next += (size_t)s->statements[at].type.width * s->threads;
    }
}

frt_status frt_walk_block(frt_walker *w)
{
    enum { DEEPEST = 16 };
    const frt_schedule *s = w->s;
    if (!w->words)
        make_words(w);
    bool *active = take(w, (size_t)DEEPEST * s->threads, sizeof *active);
    FRT_TRY(w->status);
    for (int thread = 0; thread < s->threads; thread++)
        active[thread] = true;
    set_active(w, active);
    w->share = 1;
    for (frt_ref at = 1; at < s->count; at++)
        if (s->statements[at].uses > 0 && is_global(&s->statements[at]))
            execute(w, at);
    walk_range(w, 1, s->count, active + s->threads);
    return w->status;
}
