/* Statements, and what holds them: memory, tables and scopes. */
#include "kernels/schedule/build.h"

#include <string.h>

#include "kernels/base/hash.h"

enum { MOST_STATEMENTS = 1 << 20, TABLE_ALIGNMENT = 16, TICKET_BYTES = 16 };

void frt_insist(frt_schedule *s, frt_status status)
{
    s->status = status;
    if (status != FRT_OK)
        longjmp(s->escape, 1);
}

void frt_unfit(frt_schedule *s, const char *format, ...)
{
    frt_error reason;
    va_list args;
    va_start(args, format);
    frt_vformat(reason.message, sizeof reason.message, format, args);
    va_end(args);
    s->status = frt_fail(s->err, FRT_UNFIT, "%s", reason.message);
    longjmp(s->escape, 1);
}

void *frt_take(frt_schedule *s, size_t count, size_t size)
{
    void *memory = frt_arena_alloc(&s->arena, count, size);
    if (!memory)
        frt_insist(s, frt_no_memory(s->err));
    return memory;
}

void *frt_grow(frt_schedule *s, void *array, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return array;
    void *grown = frt_take(s, 2 * count, size);
    if (array)
        memcpy(grown, array, *capacity * size);
    *capacity = 2 * count;
    return grown;
}

int frt_setting(frt_schedule *s, const char *name, int fallback, int low, int high)
{
    int64_t given = frt_variant_int(s->variant, name, fallback);
    if (given < low || given > high)
        frt_unfit(s, "%s must be from %d to %d, not %lld", name, low, high, (long long)given);
    return (int)given;
}

int frt_setting_word(frt_schedule *s, const char *name, const char *const *words)
{
    const char *given = frt_variant_word(s->variant, name, words[0]);
    for (int i = 0; words[i]; i++)
        if (strcmp(words[i], given) == 0)
            return i;
    frt_unfit(s, "this kernel has no %s=%s on %s", name, given, s->device->backend);
}

struct frt_table_piece {
    struct frt_table_piece *next;
    size_t start, bytes;
};

/* Returns the offset of the bytes in the table. Pieces that are there already are shared. */
static size_t add_to_table(frt_schedule *s, frt_kernel_table *table, const void *bytes,
                           size_t count)
{
    static const char zeros[TABLE_ALIGNMENT];
    if (count == 0)
        return 0;
    for (const struct frt_table_piece *it = table->pieces; it; it = it->next)
        if (it->bytes >= count && memcmp(table->bytes.data + it->start, bytes, count) == 0)
            return it->start;
    struct frt_table_piece *piece = FRT_TAKE(s, struct frt_table_piece, 1);
    *piece = (struct frt_table_piece){table->pieces, table->bytes.length, count};
    frt_text_bytes(&table->bytes, bytes, count);
    frt_text_bytes(&table->bytes, zeros, -count % TABLE_ALIGNMENT);
    frt_insist(s, frt_text_status(&table->bytes, s->err));
    table->pieces = piece;
    return piece->start;
}

int frt_add_coefs(frt_schedule *s, const double *values, size_t count)
{
    size_t size = frt_kind_bytes(s, FRT_REAL);
    void *reals = frt_take(s, count, size);
    for (size_t i = 0; i < count; i++)
        frt_real_set(reals, s->graph->precision, i, values[i]);
    return (int)(add_to_table(s, &s->coefs, reals, count * size) / size);
}

int frt_add_indices(frt_schedule *s, const int *values, size_t count)
{
    return (int)(add_to_table(s, &s->indices, values, count * sizeof(int)) / sizeof(int));
}

/* Whether the statement yields the same value wherever it stands. */
static bool is_shareable(const frt_schedule *s, const frt_statement *it)
{
    if (it->code == FRT_LOAD)
        return it->hint == FRT_PLAIN && frt_type_of(s, it->args[0]).constant;
    return it->code < FRT_ARRAY && it->code != FRT_OPAQUE;
}

static uint64_t bits_of(double real)
{
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static bool are_equal(const frt_statement *a, const frt_statement *b)
{
    return a->code == b->code && a->number == b->number && bits_of(a->real) == bits_of(b->real) &&
           memcmp(&a->type, &b->type, sizeof a->type) == 0 && a->nargs == b->nargs &&
           (a->nargs == 0 || memcmp(a->args, b->args, a->nargs * sizeof *a->args) == 0);
}

/* The place in `known` of the latest statement like this one, or else an empty one. */
static frt_ref *find_known(const frt_schedule *s, const frt_statement *it)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = ((uint64_t)it->number * odd + bits_of(it->real)) * odd + (uint64_t)it->code;
    for (int i = 0; i < it->nargs; i++)
        hash = hash * odd + (uint64_t)it->args[i];
    for (size_t at = (hash ^ hash >> 29) * odd >> 32;; at++) {
        frt_ref *place = &s->known[at % s->known_size];
        if (*place == 0 || are_equal(&s->statements[*place], it))
            return place;
    }
}

static void make_room(frt_schedule *s)
{
    if (s->count == MOST_STATEMENTS)
        frt_unfit(s, "it would have over %d statements", MOST_STATEMENTS);
    FRT_GROW(s, s->statements, s->capacity, s->count + 2);
    s->count += s->count == 0;
    if (s->known_size > 2 * (size_t)s->count)
        return;
    s->known_size = 8 * (size_t)s->count + 1021;
    s->known = FRT_TAKE(s, frt_ref, s->known_size);
    for (frt_ref i = 1; i < s->count; i++)
        if (is_shareable(s, &s->statements[i]))
            *find_known(s, &s->statements[i]) = i;
}

/* A value that frt_assume has given stands in a statement's `end`. */
static frt_ref resolve(const frt_schedule *s, frt_ref known)
{
    return s->statements[known].end ? s->statements[known].end : known;
}

frt_ref frt_state(frt_schedule *s, frt_statement it)
{
    while (it.nargs > 0 && it.args[it.nargs - 1] == 0)
        it.nargs--;
    make_room(s);
    frt_ref *place = is_shareable(s, &it) ? find_known(s, &it) : NULL;
    if (place && *place && s->statements[s->statements[*place].scope].end == 0)
        return resolve(s, *place);

    if (it.nargs > 0)
        it.args = memcpy(FRT_TAKE(s, frt_ref, it.nargs), it.args, it.nargs * sizeof *it.args);
    it.scope = it.code == FRT_OP_CONSTANT || it.code == FRT_PARAMETER ? 0 : s->scope;
    s->statements[s->count] = it;
    if (place)
        *place = s->count;
    if (frt_opens_scope(it.code))
        s->scope = s->count;
    return s->count++;
}

void frt_assume(frt_schedule *s, int code, frt_ref a, frt_ref b, frt_ref value)
{
    frt_ref result = frt_binary_op(s, code, a, b);
    if (result == s->count - 1 && result > value && s->statements[result].code == code)
        s->statements[result].end = value;
}

frt_ref frt_formal_of(frt_schedule *s, frt_role role, int index)
{
    frt_formal it = {0};
    int position = 0;
    while (frt_formal_at(s->graph, position, &it) && (it.role != role || it.index != index))
        position++;
    return frt_state(s, (frt_statement){FRT_PARAMETER, it.type, .number = position});
}

frt_ref frt_builtin(frt_schedule *s, frt_opcode code)
{
    frt_type type = {code == FRT_THREAD ? FRT_INT : FRT_INDEX, .width = 1};
    return frt_state(s, (frt_statement){.code = code, .type = type});
}

frt_ref frt_declare_array(frt_schedule *s, frt_memory memory, int64_t count)
{
    if (memory == FRT_SHARED)
        s->shared_bytes = count * frt_kind_bytes(s, FRT_REAL);
    if (memory == FRT_SHARED &&
        s->shared_bytes + (size_t)s->in_order * TICKET_BYTES > s->device->max_shared)
        frt_unfit(s, "it needs %zu bytes of shared memory; %s has %zu", s->shared_bytes,
                  s->device->name, s->device->max_shared);
    frt_type type = {FRT_REAL, 1, memory, false};
    return frt_state(s, (frt_statement){FRT_ARRAY, type, .number = count});
}

frt_ref frt_variable(frt_schedule *s, frt_type type, frt_ref first)
{
    first = first ? frt_splat(s, first, type.width) : 0;
    return frt_state(s, (frt_statement){FRT_VARIABLE, type, FRT_ARGS(first)});
}

frt_ref frt_recall(frt_schedule *s, frt_ref variable)
{
    return frt_state(s, (frt_statement){FRT_RECALL, frt_type_of(s, variable), FRT_ARGS(variable)});
}

void frt_assign(frt_schedule *s, frt_ref variable, frt_ref value)
{
    value = frt_splat(s, value, frt_type_of(s, variable).width);
    frt_state(s, (frt_statement){FRT_ASSIGN, FRT_ARGS(variable, value)});
}

frt_ref frt_for(frt_schedule *s, frt_ref first, frt_ref end, frt_ref step, int unroll)
{
    frt_type type = frt_type_of(s, frt_type_of(s, first).kind == FRT_INDEX ? first : end);
    return frt_state(s,
                     (frt_statement){FRT_LOOP, type, FRT_ARGS(first, end, step), .number = unroll});
}

frt_ref frt_count_to(frt_schedule *s, int count, int unroll)
{
    return frt_for(s, frt_int(s, 0), frt_int(s, count), frt_int(s, 1), unroll);
}

frt_ref frt_shared_for(frt_schedule *s, frt_ref first, frt_ref end, int step, int turns)
{
    frt_ref counter = frt_for(s, first, end, frt_int(s, step), 0);
    s->statements[counter].hint = FRT_EVENLY + turns;
    return counter;
}

void frt_if_often(frt_schedule *s, frt_ref truth, double share)
{
    frt_state(s, (frt_statement){FRT_IF, FRT_ARGS(truth), .real = share});
}

void frt_if(frt_schedule *s, frt_ref truth)
{
    frt_if_often(s, truth, 1);
}

void frt_enter(frt_schedule *s, frt_opcode code, frt_ref argument)
{
    frt_state(s, (frt_statement){code, FRT_ARGS(argument)});
}

void frt_end(frt_schedule *s)
{
    frt_ref opener = s->scope;
    frt_ref end = frt_state(s, (frt_statement){.code = FRT_END});
    s->statements[opener].end = end;
    s->scope = s->statements[opener].scope;
}

void frt_barrier(frt_schedule *s, frt_reach reach)
{
    if (reach == FRT_WARP_WIDE && s->warp == 0)
        reach = FRT_BLOCK_WIDE;
    frt_state(s, (frt_statement){FRT_BARRIER, .hint = reach});
}
