#include "kernels/schedule/emulate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/graph/interpret.h"
#include "kernels/schedule/walk.h"

enum { PAGE = 4096 };

/* One access. A party is a block, or a turn of a loop that OpenMP shares out; 0 is none. */
typedef struct visit {
    int64_t party, time;
    int thread;
} visit;

/* Of the reads, the last, and the last before that by another thread, warp and party. */
typedef struct history {
    visit write, reads[4];
    bool is_set, is_awaited;
} history;

typedef struct array {
    char *data;
    int64_t start, count; /* its place in a page, and its values for each owner */
    history *histories;   /* NULL if it is constant */
} array;

/* A value on its way to shared memory. The group of a bulk copy is minus its counter's address. */
typedef struct copy {
    int64_t to, from, group;
    int thread;
} copy;

typedef struct emulator {
    frt_walker w;
    const frt_emulation *launch;
    array *arrays;                   /* for each statement that names one */
    int64_t time, block_barrier;     /* counted in barriers */
    int64_t *warp_barriers, *groups; /* for each thread: its latest, and its commits */
    copy *copies;
    size_t ncopies, capacity;
    int64_t expected; /* bytes of bulk copies */
} emulator;

static void fail(emulator *e, frt_ref at, int thread, const char *what)
{
    if (e->w.status == FRT_OK)
        e->w.status = frt_fail(e->w.err, FRT_ERUN, "statement v%d, block %lld, thread %d: %s", at,
                               (long long)e->w.block, thread, what);
}

static void *take(emulator *e, size_t count, size_t size)
{
    void *memory = frt_arena_alloc(&e->w.arena, count, size);
    if (!memory)
        e->w.status = frt_no_memory(e->w.err);
    return memory;
}

static void open_array(emulator *e, frt_ref at)
{
    const frt_schedule *s = e->w.s;
    const frt_statement *it = &s->statements[at];
    array *own = &e->arrays[at];
    int64_t size = (int64_t)frt_kind_bytes(s, it->type.kind);
    int owners = it->type.memory == FRT_PRIVATE ? s->threads : 1;
    frt_formal formal;
    if (it->code == FRT_ARRAY && own->histories) {
        memset(own->histories, 0, own->count * owners * sizeof *own->histories);
    } else if (it->code == FRT_ARRAY) {
        *own = (array){take(e, it->number * owners, size), 0, it->number,
                       take(e, it->number * owners, sizeof(history))};
    } else if (!own->data && frt_formal_at(s->graph, (int)it->number, &formal)) {
        const frt_text *table = formal.role == FRT_COEFS ? &s->coefs.bytes : &s->indices.bytes;
        bool is_operand = formal.role == FRT_OF_OPERAND;
        own->data = is_operand ? e->launch->data[formal.index] : table->data;
        own->count = (int64_t)(is_operand ? e->launch->bytes[formal.index] : table->length) / size;
        own->start = e->w.formals[it->number].whole;
        own->histories = it->type.constant ? NULL : take(e, own->count, sizeof(history));
    }
}

static int warp_of(const emulator *e, int thread)
{
    return e->w.s->warp > 0 ? thread / e->w.s->warp : thread;
}

static bool races(const emulator *e, visit before, visit now)
{
    if (before.party != now.party)
        return before.party != 0;
    if (before.thread == now.thread || before.time < e->block_barrier)
        return false;
    return warp_of(e, before.thread) != warp_of(e, now.thread) ||
           before.time >= e->warp_barriers[before.thread] ||
           before.time >= e->warp_barriers[now.thread];
}

static void watch(emulator *e, frt_ref at, history *past, visit now, bool writes)
{
    bool is_race = past->is_awaited || races(e, past->write, now);
    for (int i = 0; i < FRT_COUNT(past->reads) && writes; i++)
        is_race |= races(e, past->reads[i], now);
    if (is_race)
        fail(e, at, now.thread, writes ? "its write is in a race" : "its read is in a race");
    visit last = past->reads[0];
    const bool differs[] = {true, last.thread != now.thread,
                            warp_of(e, last.thread) != warp_of(e, now.thread),
                            last.party != now.party};
    for (int i = 0; i < FRT_COUNT(differs) && !writes; i++)
        if (differs[i])
            past->reads[i] = i == 0 ? now : last;
    if (writes)
        past->write = now;
}

/* Reads or writes one value. Returns its history, if it has one. */
static history *touch(emulator *e, frt_ref at, int thread, int64_t address, frt_word *word,
                      bool writes)
{
    const frt_schedule *s = e->w.s;
    const array *it = &e->arrays[frt_address_array(address)];
    frt_type type = s->statements[frt_address_array(address)].type;
    int64_t index =
        (frt_address_bytes(address) - it->start) / (int64_t)frt_kind_bytes(s, type.kind);
    if (frt_address_bytes(address) < it->start || index >= it->count) {
        fail(e, at, thread, "its address is out of bounds");
        return NULL;
    }
    if (s->statements[frt_address_array(address)].code == FRT_ARRAY && type.memory == FRT_GLOBAL) {
        word->is_unset |= !writes;
        return NULL;
    }
    index += type.memory == FRT_PRIVATE ? thread * it->count : 0;
    history *past = it->histories ? &it->histories[index] : NULL;
    if (past && type.memory != FRT_PRIVATE)
        watch(e, at, past, (visit){1 + e->w.block + e->w.turn, e->time, thread}, writes);
    if (writes && word->is_unset && type.memory == FRT_GLOBAL)
        fail(e, at, thread, "what it stores depends on memory that nothing wrote");
    if (writes && past) {
        past->is_set = !word->is_unset;
        frt_real_set(it->data, s->graph->precision, index, word->real);
    } else if (type.kind == FRT_REAL) {
        *word = (frt_word){.real = frt_real_get(it->data, s->graph->precision, index),
                           .is_unset = past && type.memory != FRT_GLOBAL && !past->is_set};
    } else {
        word->whole =
            type.kind == FRT_INT ? ((int *)it->data)[index] : ((int64_t *)it->data)[index];
    }
    return past;
}

static void check_line(emulator *e, frt_ref at, int thread, int64_t address, int64_t bytes)
{
    if (frt_address_bytes(address) % bytes != 0)
        fail(e, at, thread, "its address is not a multiple of its size");
}

static void load_or_store(emulator *e, frt_ref at, int thread)
{
    const frt_walker *w = &e->w;
    const frt_statement *it = &w->s->statements[at];
    frt_ref value = it->code == FRT_LOAD ? at : it->args[1];
    frt_type type = w->s->statements[value].type;
    bool takes_part = frt_walk_accesses(w, at, thread);
    if (takes_part && (w->s->device->language != FRT_C || it->hint == FRT_STREAMED))
        check_line(e, at, thread, frt_walk_address(w, at, 0, it->number, thread),
                   type.width * (int64_t)frt_kind_bytes(w->s, type.kind));
    for (int lane = 0; lane < type.width; lane++) {
        frt_word *word = frt_word_of(w, value, thread, lane);
        if (takes_part)
            touch(e, at, thread, frt_walk_address(w, at, 0, it->number + lane, thread), word,
                  value != at);
        else if (value == at)
            *word = (frt_word){.is_unset = true};
    }
}

static void start_copy(emulator *e, frt_ref at, int thread, int64_t bytes, int64_t group)
{
    const frt_walker *w = &e->w;
    int64_t count = bytes / (int64_t)frt_kind_bytes(w->s, FRT_REAL);
    for (int arg = 0; arg < 2; arg++)
        check_line(e, at, thread, frt_walk_address(w, at, arg, 0, thread), bytes < 16 ? bytes : 16);
    if (w->status == FRT_OK)
        e->w.status = FRT_RESERVE(e->copies, e->capacity, e->ncopies + count, w->err);
    for (int64_t i = 0; i < count && w->status == FRT_OK; i++) {
        copy *it = &e->copies[e->ncopies++];
        *it = (copy){frt_walk_address(w, at, 0, i, thread), frt_walk_address(w, at, 1, i, thread),
                     group, thread};
        history *past = touch(e, at, thread, it->to, &(frt_word){.is_unset = true}, true);
        touch(e, at, thread, it->from, &(frt_word){0}, false);
        if (past)
            past->is_awaited = true;
    }
}

/* What the copy engine has brought, every thread that waited for it sees, and may overwrite. */
static void finish_copies(emulator *e, frt_ref at)
{
    const frt_statement *wait = &e->w.s->statements[at];
    size_t kept = 0;
    for (copy *it = e->copies; it < e->copies + e->ncopies; it++) {
        bool is_bulk = it->group < 0;
        if (is_bulk != (wait->code == FRT_ARRIVE) || !e->w.active[it->thread] ||
            (is_bulk ? it->group != -frt_walk_address(&e->w, at, 0, 0, it->thread)
                     : it->group >= e->groups[it->thread] - wait->number)) {
            e->copies[kept++] = *it;
            continue;
        }
        const array *to = &e->arrays[frt_address_array(it->to)];
        history *past =
            &to->histories[frt_address_bytes(it->to) / frt_kind_bytes(e->w.s, FRT_REAL)];
        past->is_awaited = false;
        frt_word word = {0};
        history *source = touch(e, at, it->thread, it->from, &word, false);
        for (int i = 0; is_bulk && source && i < FRT_COUNT(source->reads); i++)
            source->reads[i].time = -1;
        touch(e, at, it->thread, it->to, &word, true);
        past->write.party = is_bulk ? 0 : past->write.party;
    }
    e->ncopies = kept;
    if (wait->code == FRT_ARRIVE && e->expected != 0)
        fail(e, at, 0, "it waits for other bytes than were sent");
}

static void multiply_tile(const frt_walker *w, frt_ref at, int thread)
{
    const frt_ref *args = w->s->statements[at].args;
    int rows = w->s->statements[at].type.width / 2, depth = w->s->statements[args[2]].type.width;
    int first = thread - thread % FRT_TILE_LANES, t = thread % FRT_QUARTET;
    for (int lane = 0; lane < 2 * rows; lane++) {
        frt_word sum = *frt_word_of(w, args[0], thread, lane);
        for (int k = 0; k < depth * FRT_QUARTET; k++) {
            int column = 2 * t + lane % 2, own = k % FRT_QUARTET;
            const frt_word *a =
                frt_word_of(w, args[1], thread - t + own, k / FRT_QUARTET * rows + lane / 2);
            const frt_word *b =
                frt_word_of(w, args[2], first + column * FRT_QUARTET + own, k / FRT_QUARTET);
            sum.real += a->real * b->real;
            sum.is_unset |= a->is_unset || b->is_unset;
        }
        *frt_word_of(w, at, thread, lane) = sum;
    }
}

static void calculate(const frt_walker *w, frt_ref at, int thread)
{
    const frt_statement *it = &w->s->statements[at];
    for (int lane = 0; lane < it->type.width; lane++) {
        frt_word a = *frt_word_of(w, it->args[0], thread, lane),
                 b = *frt_word_of(w, it->args[it->nargs - 1], thread, lane);
        frt_word *out = frt_word_of(w, at, thread, lane);
        double result = it->code == FRT_CONVERT    ? a.real
                        : it->code == FRT_IS_BLANK ? a.real == 0 && !signbit(a.real)
                        : it->code == FRT_UNEQUAL
                            ? a.real != b.real
                            : (double)frt_op_evaluate(it->code, a.real, b.real, 0);
        out->is_unset = a.is_unset || b.is_unset;
        if (it->type.kind == FRT_TRUTH)
            out->whole = result != 0;
        else
            out->real =
                frt_kind_bytes(w->s, it->type.kind) == sizeof(float) ? (float)result : result;
    }
}

static bool is_arithmetic(const frt_schedule *s, const frt_statement *it)
{
    return it->code != FRT_OP_CONSTANT && it->code != FRT_OP_SELECT && it->code <= FRT_CONVERT &&
           !frt_is_whole(s->statements[it->args[0]].type);
}

static void act(emulator *e, frt_ref at, int thread)
{
    const frt_walker *w = &e->w;
    const frt_statement *it = &w->s->statements[at];
    if (it->code == FRT_LOAD || it->code == FRT_STORE) {
        load_or_store(e, at, thread);
    } else if (it->code == FRT_ASYNC_COPY) {
        start_copy(e, at, thread, it->number, e->groups[thread]);
    } else if (it->code == FRT_BULK_COPY) {
        e->expected -= frt_word_of(w, it->args[2], thread, 0)->whole;
        start_copy(e, at, thread, frt_word_of(w, it->args[2], thread, 0)->whole,
                   -frt_walk_address(w, at, 3, 0, thread));
    } else if (it->code == FRT_EXPECT) {
        e->expected += frt_word_of(w, it->args[1], thread, 0)->whole;
    } else if (it->code == FRT_COMMIT) {
        e->groups[thread]++;
    } else if (it->code == FRT_BARRIER) {
        e->warp_barriers[thread] = e->time;
    } else if (it->code == FRT_TILE) {
        multiply_tile(w, at, thread);
    } else if (is_arithmetic(w->s, it)) {
        calculate(w, at, thread);
    }
}

/* Each set of so many threads must take part as a whole, or not at all. */
static void check_together(emulator *e, frt_ref at, int size)
{
    for (int thread = 0; thread < e->w.s->threads; thread++)
        if (e->w.active[thread] != e->w.active[thread - thread % size])
            fail(e, at, thread, "some threads miss what they must do together");
}

static void visit_statement(frt_walker *w, frt_ref at)
{
    emulator *e = (emulator *)w;
    const frt_statement *it = &w->s->statements[at];
    bool holds_block = it->code == FRT_BARRIER && it->hint == FRT_BLOCK_WIDE;
    if (it->code == FRT_ARRAY || (it->code == FRT_PARAMETER && it->type.memory))
        open_array(e, at);
    if (it->code == FRT_BARRIER || it->code == FRT_TILE || it->code == FRT_SHUFFLE)
        check_together(e, at, holds_block ? w->s->threads : FRT_TILE_LANES);
    if (it->code == FRT_BLOCK && w->s->in_order && it->scope)
        fail(e, at, 0, "a block must take its number once, with all its threads");
    e->time += it->code == FRT_BARRIER;
    e->block_barrier = holds_block ? e->time : e->block_barrier;
    if (it->code == FRT_WAIT || it->code == FRT_ARRIVE)
        finish_copies(e, at);
    for (int thread = 0; thread < w->s->threads && w->status == FRT_OK; thread++)
        if (w->active[thread])
            act(e, at, thread);
}

static frt_word formal_word(const frt_schedule *s, const frt_emulation *launch, frt_formal it)
{
    switch (it.role) {
    case FRT_OF_OPERAND:
        return (frt_word){.whole = (int64_t)((uintptr_t)launch->data[it.index] % PAGE)};
    case FRT_BEGIN:
    case FRT_RANGE_END:
        return (frt_word){.whole = it.role == FRT_BEGIN ? launch->begin : launch->end};
    case FRT_LD:
        return (frt_word){.whole = launch->ld[it.index]};
    case FRT_OF_SCALAR:
        return (frt_word){.real = s->graph->precision == FRT_F32 ? (float)launch->scalars[it.index]
                                                                 : launch->scalars[it.index]};
    default:
        return (frt_word){0};
    }
}

frt_status frt_emulate(const frt_schedule *s, const frt_emulation *launch, frt_error *err)
{
    if (s->library)
        return frt_fail(err, FRT_UNFIT, "a library's kernel has no schedule to run");
    emulator e = {.w = {.s = s, .visit = visit_statement, .err = err}, .launch = launch};
    frt_formal formal;
    for (int i = 0; frt_formal_at(s->graph, i, &formal); i++)
        e.w.formals[i] = formal_word(s, launch, formal);
    e.arrays = take(&e, s->count, sizeof *e.arrays);
    e.warp_barriers = take(&e, s->threads, sizeof *e.warp_barriers);
    e.groups = take(&e, s->threads, sizeof *e.groups);
    e.w.blocks =
        s->device->language == FRT_C
            ? 1
            : frt_blocks_for(launch->end - launch->begin, s->elements_per_block, s->max_blocks);
    for (; e.w.block < e.w.blocks && e.w.status == FRT_OK; e.w.block++) {
        e.ncopies = 0;
        frt_walk_block(&e.w);
    }
    free(e.copies);
    frt_arena_free(&e.w.arena);
    return e.w.status;
}
