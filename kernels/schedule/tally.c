#include "kernels/schedule/tally.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/schedule/walk.h"

enum {
    SECTOR = 32,
    LINE = 128,
    BANK = 4,
    BANKS = LINE / BANK,
    WIDEST_ACCESS = 16,
    STAYING_TURNS = 12,  /* for a block that stays: each of up to four teams gets as many */
    LONGEST_CHUNK = 384, /* of a cpu's elements, that is walked: a multiple of every step */
    SPARE_REGISTERS = 24,
    WIDE_ROWS = 1 << 12, /* the row-major layout's `ld` is a multiple of this */
};

/* A sector of an operand, and how often the block reads or writes it. */
typedef struct touch {
    int64_t sector;
    double share;
    bool writes;
} touch;

typedef struct counter {
    frt_walker w;
    frt_tally *sum;
    bool *is_fused; /* for each statement: it is a product that an addition takes in */
    touch *touches;
    size_t count, capacity;
} counter;

static int add_distinct(int64_t *list, int count, int64_t item)
{
    for (int i = count - 1; i >= 0; i--)
        if (list[i] == item)
            return count;
    list[count] = item;
    return count + 1;
}

static int count_turns(const int64_t *addresses, int count, int together, int *sets)
{
    int turns = *sets = 0;
    for (int first = 0; first < count; first += together) {
        int64_t places[BANKS];
        int tallies[BANKS] = {0}, distinct = 0, most = 0;
        for (int i = first; i < first + together && i < count; i++) {
            int before = distinct;
            distinct = addresses[i] ? add_distinct(places, distinct, addresses[i]) : distinct;
            int *own = &tallies[addresses[i] / BANK % BANKS];
            most = distinct > before && ++*own > most ? *own : most;
        }
        turns += most;
        *sets += most > 0;
    }
    return turns;
}

static bool are_paired(const int64_t *addresses, int apart)
{
    for (int i = 0; i < FRT_TILE_LANES; i++)
        if (addresses[i] && addresses[i ^ apart] && addresses[i] != addresses[i ^ apart])
            return false;
    return true;
}

/* How many such accesses a compiler could join into one of 16 bytes, going by their stride. */
static int joinable(const int64_t *addresses, int count, int bytes)
{
    int64_t first = 0, differences = WIDEST_ACCESS;
    for (int i = 0; i < count; i++) {
        first = first ? first : addresses[i];
        differences |= addresses[i] ? addresses[i] ^ first : 0;
    }
    return (int)fmax(1, (double)(differences & -differences) / bytes);
}

/* Threads go in sets that ask for a whole row of banks at most. Where all load in pairs from the
   same place, one or two lanes apart, the sets are twice as large. */
static void count_shared(counter *c, const int64_t *addresses, int count, int bytes, bool writes)
{
    int together = bytes > BANK ? LINE / bytes : BANKS, sets = 0;
    int turns = count_turns(addresses, count, together, &sets), least = turns;
    if (!writes && bytes > BANK && (are_paired(addresses, 1) || are_paired(addresses, 2)))
        least = count_turns(addresses, count, 2 * together, &sets);
    c->sum->shared_turns += c->w.share * turns;
    c->sum->spared_turns +=
        c->w.share * (turns - fmax(sets, (double)least / joinable(addresses, count, bytes)));
}

static void count_global(counter *c, const int64_t *addresses, int count, int64_t bytes,
                         bool writes)
{
    int64_t lines[FRT_TILE_LANES], firsts[FRT_TILE_LANES];
    int nlines = 0, nsectors = 0;
    for (int i = 0; i < count && c->w.status == FRT_OK; i++) {
        int before = nsectors;
        if (!addresses[i])
            continue;
        nlines = add_distinct(lines, nlines, addresses[i] / LINE);
        nsectors = add_distinct(firsts, nsectors, addresses[i] / SECTOR);
        const frt_statement *array = &c->w.s->statements[frt_address_array(addresses[i])];
        bool is_table = array->number >= c->w.s->graph->noperands;
        /* What a relay awaits and clears has just been posted, so it is in the cache. */
        bool is_cached = is_table || c->w.s->graph->operands[array->number].relay > FRT_POSTED;
        for (int64_t sector = addresses[i] / SECTOR;
             nsectors > before && sector * SECTOR < addresses[i] + bytes; sector++) {
            c->sum->cache_bytes += c->w.share * SECTOR;
            c->sum->table_bytes += is_table * c->w.share * SECTOR;
            if (!is_cached && (c->w.status = FRT_RESERVE(c->touches, c->capacity, c->count + 1,
                                                         c->w.err)) == FRT_OK)
                c->touches[c->count++] = (touch){sector, c->w.share, writes};
        }
    }
    c->sum->cache_turns += c->w.share * fmax(nlines, (double)nsectors * SECTOR / LINE);
}

static void count_access(counter *c, frt_ref at, int arg, int64_t bytes, bool writes)
{
    const frt_walker *w = &c->w;
    const frt_statement *it = &w->s->statements[at];
    bool is_copy = it->code != FRT_LOAD && it->code != FRT_STORE;
    frt_memory memory = w->s->statements[it->args[arg]].type.memory;
    for (int first = 0; first < w->s->threads; first += FRT_TILE_LANES) {
        int64_t addresses[FRT_TILE_LANES] = {0};
        int count = w->s->threads - first < FRT_TILE_LANES ? w->s->threads - first : FRT_TILE_LANES;
        for (int i = 0; i < count; i++) {
            if (!(is_copy ? w->active[first + i] : frt_walk_accesses(w, at, first + i)))
                continue;
            if (it->code == FRT_BULK_COPY)
                bytes = frt_word_of(w, it->args[2], first + i, 0)->whole;
            addresses[i] = frt_walk_address(w, at, arg, is_copy ? 0 : it->number, first + i);
            c->sum->shared_bytes += memory != FRT_GLOBAL ? w->share * (double)bytes : 0;
        }
        if (memory == FRT_GLOBAL)
            count_global(c, addresses, count, bytes, writes);
        else if (memory == FRT_SHARED && it->code != FRT_BULK_COPY)
            count_shared(c, addresses, count, (int)bytes, writes);
    }
}

/* Links lead to slots that lie one after another, as the largest face's would. */
static void load_wholes(const frt_walker *w, frt_ref at)
{
    const frt_schedule *s = w->s;
    const frt_statement *it = &s->statements[at];
    int points = 0;
    for (int f = 0; f < s->graph->nfaces; f++)
        points = s->graph->faces[f].points > points ? s->graph->faces[f].points : points;
    for (int thread = 0; thread < s->threads; thread++) {
        if (!w->active[thread])
            continue;
        int64_t bytes = frt_address_bytes(frt_walk_address(w, at, 0, it->number, thread));
        frt_word_of(w, at, thread, 0)->whole =
            it->type.kind == FRT_INT
                ? ((const int *)s->indices.bytes.data)[bytes / sizeof(int)]
                : (int64_t)frt_link_make(bytes / (int64_t)sizeof(frt_link) * points, 0, 0);
    }
}

static void count_arithmetic(counter *c, frt_ref at)
{
    const frt_walker *w = &c->w;
    const frt_statement *it = &w->s->statements[at];
    double lanes = w->share * w->nactive * it->type.width, warps = w->share * w->nwarps;
    if (it->code == FRT_TILE) {
        int depth = w->s->statements[it->args[2]].type.width;
        c->sum->tensor_flops += 2.0 * lanes * depth * FRT_QUARTET;
        c->sum->tensor_instructions += warps * depth;
    } else if (it->code == FRT_OP_ADD || it->code == FRT_OP_SUB || it->code == FRT_OP_MUL) {
        c->sum->fma_flops += lanes;
        c->sum->fma_instructions += c->is_fused[at] ? 0 : warps;
    } else if (it->code == FRT_OP_DIV || (it->code >= FRT_OP_SQRT && it->code < FRT_OPS)) {
        c->sum->special_ops += lanes;
        c->sum->special_instructions += warps;
    } else if (it->code == FRT_CONVERT) {
        c->sum->conversions += warps;
    }
}

static bool is_free(const counter *c, frt_ref at)
{
    const frt_statement *it = &c->w.s->statements[at];
    bool packs_lanes = it->code == FRT_PACK || it->code == FRT_LANE;
    return c->is_fused[at] || it->code == FRT_OP_CONSTANT || it->code == FRT_OP_NEG ||
           it->code == FRT_OP_ABS || (it->code >= FRT_OPAQUE && it->code <= FRT_ASSIGN) ||
           (packs_lanes && c->w.s->device->language != FRT_C);
}

static void visit_statement(frt_walker *w, frt_ref at)
{
    counter *c = (counter *)w;
    const frt_statement *it = &w->s->statements[at];
    frt_type type = w->s->statements[it->code == FRT_STORE ? it->args[1] : at].type;
    c->sum->instructions += is_free(c, at) ? 0 : w->share * w->nwarps;
    if (it->code == FRT_LOAD && frt_is_whole(type))
        load_wholes(w, at);
    if (it->code == FRT_LOAD || it->code == FRT_STORE) {
        count_access(c, at, 0, type.width * (int64_t)frt_kind_bytes(w->s, type.kind),
                     it->code == FRT_STORE);
    } else if (it->code == FRT_ASYNC_COPY || it->code == FRT_BULK_COPY) {
        count_access(c, at, 0, it->number, true);
        count_access(c, at, 1, it->number, false);
    } else if (it->code == FRT_SHUFFLE) {
        c->sum->shared_turns +=
            w->share * w->nwarps * (double)frt_kind_bytes(w->s, type.kind) / BANK;
    } else if (it->code == FRT_BARRIER) {
        c->sum->barriers += it->hint == FRT_BLOCK_WIDE;
    } else if (!frt_is_whole(type)) {
        count_arithmetic(c, at);
    }
}

static int by_sector(const void *a, const void *b)
{
    const touch *left = a, *right = b;
    if (left->writes != right->writes)
        return left->writes - right->writes;
    if (left->sector != right->sector)
        return left->sector < right->sector ? -1 : 1;
    return (left->share < right->share) - (left->share > right->share);
}

static void count_distinct(counter *c)
{
    if (c->count > 0)
        qsort(c->touches, c->count, sizeof *c->touches, by_sector);
    for (const touch *it = c->touches; it < c->touches + c->count; it++)
        if (it == c->touches || it->sector != it[-1].sector || it->writes != it[-1].writes)
            *(it->writes ? &c->sum->bytes_written : &c->sum->bytes_read) += it->share * SECTOR;
}

static void find_fused(const frt_schedule *s, bool *is_fused)
{
    for (const frt_statement *it = s->statements; it < s->statements + s->count; it++) {
        bool adds = (it->code == FRT_OP_ADD || it->code == FRT_OP_SUB) && it->uses > 0;
        for (int i = 0; i < it->nargs && adds; i++) {
            const frt_statement *term = &s->statements[it->args[i]];
            is_fused[it->args[i]] = term->code == FRT_OP_MUL && term->uses == 1;
            adds = !is_fused[it->args[i]];
        }
    }
}

/* A compiler forms addresses again as it needs them, so only reals count. */
static int set_live(const frt_schedule *s, bool *is_live, frt_ref value, bool now)
{
    const frt_statement *it = &s->statements[value];
    if (is_live[value] == now || it->type.kind == FRT_VOID || frt_is_whole(it->type) ||
        it->code == FRT_OP_CONSTANT || it->code == FRT_PARAMETER)
        return 0;
    is_live[value] = now;
    return (now ? 1 : -1) * it->type.width * (int)frt_kind_bytes(s, it->type.kind) / BANK;
}

static int estimate_registers(const frt_schedule *s, bool *is_live)
{
    int live = 0, most = 0;
    for (frt_ref at = s->count - 1; at > 0; at--) {
        const frt_statement *it = &s->statements[at];
        bool assigns = it->code == FRT_ASSIGN;
        if (it->uses == 0)
            continue;
        live += set_live(s, is_live, assigns ? it->args[0] : at, false);
        for (int i = assigns; i < it->nargs; i++)
            live += set_live(s, is_live, it->args[i], true);
        most = live > most ? live : most;
    }
    return most + SPARE_REGISTERS;
}

static frt_status count_block(counter *c, int64_t elements, frt_error *err)
{
    const frt_schedule *s = c->w.s;
    bool *is_live = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&c->w.arena, c->is_fused, s->count, err));
    FRT_TRY(FRT_ARENA_ALLOC(&c->w.arena, is_live, s->count, err));
    find_fused(s, c->is_fused);
    c->sum->registers = estimate_registers(s, is_live);
    frt_formal it;
    for (int i = 0; frt_formal_at(s->graph, i, &it); i++)
        c->w.formals[i].whole = it.role == FRT_RANGE_END ? elements
                                : it.role == FRT_LD      ? (elements / WIDE_ROWS + 1) * WIDE_ROWS
                                                         : 0;
    FRT_TRY(frt_walk_block(&c->w));
    count_distinct(c);
    return FRT_OK;
}

frt_status frt_schedule_tally(const frt_schedule *s, frt_tally *out, frt_error *err)
{
    *out = (frt_tally){0};
    if (s->library)
        return frt_fail(err, FRT_UNFIT, "a library's kernel has no schedule to count");
    counter c = {
        .w = {.s = s, .blocks = 1, .skips_reals = true, .visit = visit_statement, .err = err},
        .sum = out};
    int64_t elements = (int64_t)s->elements_per_block * (s->max_blocks > 0 ? STAYING_TURNS : 1);
    if (s->device->language == FRT_C && elements > LONGEST_CHUNK)
        elements = LONGEST_CHUNK;
    frt_status st = count_block(&c, elements, err);
    free(c.touches);
    frt_arena_free(&c.w.arena);
    double *const sums[] = {
        &out->fma_flops,    &out->tensor_flops,        &out->special_ops,
        &out->instructions, &out->fma_instructions,    &out->special_instructions,
        &out->conversions,  &out->tensor_instructions, &out->shared_bytes,
        &out->shared_turns, &out->cache_turns,         &out->cache_bytes,
        &out->table_bytes,  &out->bytes_read,          &out->bytes_written,
        &out->barriers,     &out->spared_turns};
    for (int i = 0; i < FRT_COUNT(sums); i++)
        *sums[i] /= (double)elements;
    for (frt_ref at = 1; at < s->count; at++)
        out->statements += s->statements[at].uses > 0;
    return st;
}
