#include "kernels/schedule/schedule.h"

#include <string.h>

#include "kernels/schedule/build.h"
#include "kernels/schedule/fused/passes.h"
#include "kernels/schedule/product/product.h"

size_t frt_kind_bytes(const frt_schedule *s, frt_kind kind)
{
    if (kind == FRT_REAL)
        return frt_real_bytes(s->graph->precision);
    return kind == FRT_INDEX || kind == FRT_DOUBLE ? 8 : 4;
}

static frt_formal pointer(frt_role role, int index, frt_kind kind, bool written)
{
    return (frt_formal){role, index, {kind, 1, FRT_GLOBAL, !written}};
}

bool frt_formal_at(const frt_graph *graph, int position, frt_formal *out)
{
    const frt_type index = {FRT_INDEX, .width = 1};
    const frt_formal common[] = {
        pointer(FRT_COEFS, 0, FRT_REAL, false),
        pointer(FRT_INDICES, 0, FRT_INT, false),
        {FRT_BEGIN, 0, index},
        {FRT_RANGE_END, 0, index},
    };
    if (position < graph->noperands) {
        const frt_operand *it = &graph->operands[position];
        *out = pointer(FRT_OF_OPERAND, position, it->kind == FRT_LINKS ? FRT_INDEX : FRT_REAL,
                       it->written);
        return true;
    }
    position -= graph->noperands;
    if (position < FRT_COUNT(common)) {
        *out = common[position];
        return true;
    }
    position -= FRT_COUNT(common);
    for (int i = 0; i < graph->noperands && graph->lanes == 0; i++) {
        *out = (frt_formal){FRT_LD, i, index};
        if (graph->operands[i].kind == FRT_FIELD && position-- == 0)
            return true;
    }
    *out = (frt_formal){FRT_OF_SCALAR, position, frt_reals(1)};
    return position < graph->nscalars;
}

const char *const frt_schedule_parameters[] = {
    "mapping",  "elements", "block", "width",  "gather",   "rows",      "span",    "depth",
    "direct",   "keep",     "hold",  "early",  "stash",    "pad",       "swizzle", "move",
    "symmetry", "unroll",   "stage", "teams",  "prefetch", "registers", "math",    "reorder",
    "chunk",    "form",     "parts", "copies", "order",    "split",     "ahead",   "table",
    "regroup",  "lockstep", "load",  "store",  "vector",   "pack",      "pin",     "overlap",
    "finish",   "coalesce", "team",  "spare",  NULL,
};

static bool has_effect(const frt_statement *it)
{
    return it->type.kind == FRT_VOID || it->code == FRT_LOOP;
}

/* Statements that nothing needs are left with no uses, and then count for nothing. */
static void count_uses(frt_schedule *s)
{
    for (frt_ref at = s->count - 1; at > 0; at--) {
        frt_statement *it = &s->statements[at];
        it->uses += has_effect(it);
        for (int i = 0; i < it->nargs && it->uses > 0; i++)
            s->statements[it->args[i]].uses++;
    }
}

static bool is_chosen(const frt_algorithm *it, const frt_variant *variant)
{
    for (int i = 0; i < it->nsettings; i++)
        if (strcmp(frt_variant_word(variant, it->settings[i].name, ""), it->settings[i].value) != 0)
            return false;
    return true;
}

static const frt_graph *choose_algorithm(frt_schedule *s)
{
    for (int i = 0; i < s->graph->nalgorithms; i++)
        if (is_chosen(&s->graph->algorithms[i], s->variant))
            return &s->graph->algorithms[i].graph;
    frt_unfit(s, "the parameters that its body reads have values that are not in its space");
}

static void build(frt_schedule *s)
{
    if (s->graph->nalgorithms > 0)
        s->graph = choose_algorithm(s);
    if (frt_variant_word(s->variant, "form", NULL))
        frt_schedule_product(s);
    else
        frt_schedule_fused(s);
    if (s->device->language != FRT_C && s->threads > s->device->max_block)
        frt_unfit(s, "it needs %d threads in a block; %s has %d", s->threads, s->device->name,
                  s->device->max_block);
    count_uses(s);
    if (s->trace) {
        frt_line(s->trace, "== statements");
        frt_schedule_list(s, s->trace);
    }
}

frt_status frt_schedule_create(const frt_graph *graph, const frt_variant *variant,
                               const frt_target *target, frt_schedule *out, frt_error *err)
{
    *out = (frt_schedule){
        .graph = graph,
        .device = target->device,
        .variant = variant,
        .warp = target->warp ? target->warp : frt_warp_threads(target->device),
        .trace = target->trace,
        .err = err,
    };
    if (setjmp(out->escape) == 0)
        build(out);
    return out->status;
}

void frt_schedule_free(frt_schedule *s)
{
    frt_text_free(&s->coefs.bytes);
    frt_text_free(&s->indices.bytes);
    frt_arena_free(&s->arena);
    *s = (frt_schedule){0};
}

static const char *code_name(int code)
{
    static const char *const names[FRT_OPCODES - FRT_OPS] = {
        "mod",       "and",     "or",        "xor",      "shift_right", "equal",      "unequal",
        "is_blank",  "convert", "pack",      "lane",     "any",         "at",         "opaque",
        "parameter", "thread",  "block",     "blocks",   "array",       "variable",   "recall",
        "assign",    "load",    "store",     "prefetch", "bulk_fetch",  "async_copy", "commit",
        "wait",      "expect",  "bulk_copy", "arrive",   "shuffle",     "tile",       "barrier",
        "loop",      "if",      "while",     "threads",  "apart",       "end",
    };
    return code < FRT_OPS ? frt_op_name(code) : names[code - FRT_OPS];
}

void frt_schedule_list(const frt_schedule *s, frt_text *out)
{
    static const char *const kinds[] = {"", "truth", "int", "index", "real", "double"};
    static const char *const places[] = {"", " in global", " in shared", " in private"};
    for (frt_ref at = 1, depth = 0; at < s->count; at++) {
        const frt_statement *it = &s->statements[at];
        if (it->uses == 0)
            continue;
        depth -= it->code == FRT_END;
        frt_text_add(out, "%*s", 2 * depth, "");
        if (it->type.kind != FRT_VOID)
            frt_text_add(out, "v%d: %s x %d%s = ", at, kinds[it->type.kind], it->type.width,
                         places[it->type.memory]);
        frt_text_add(out, "%s", code_name(it->code));
        for (int i = 0; i < it->nargs; i++)
            frt_text_add(out, " v%d", it->args[i]);
        if (it->code == FRT_OP_CONSTANT && !frt_is_whole(it->type))
            frt_text_add(out, " %.17g", it->real);
        else if (it->number != 0 || it->code == FRT_OP_CONSTANT || it->code == FRT_PARAMETER)
            frt_text_add(out, " %lld", (long long)it->number);
        if (it->hint != 0)
            frt_text_add(out, " (hint %d)", it->hint);
        frt_blank_line(out);
        depth += frt_opens_scope(it->code);
    }
}

/* An instruction has room for a double's upper half. */
bool frt_is_pooled(const frt_schedule *s, const frt_statement *it)
{
    uint64_t bits = 0;
    memcpy(&bits, &it->real, sizeof bits);
    return s->pools_constants && it->code == FRT_OP_CONSTANT && it->type.kind == FRT_REAL &&
           (uint32_t)bits != 0;
}
