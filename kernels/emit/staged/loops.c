/* Loops over items, and the index arithmetic inside them. */
#include <string.h>

#include "kernels/emit/staged/emitter.h"

enum {
    LARGEST_RADIX = 32,
    LARGEST_REGISTER_BUFFER = 160, /* values that a column thread may hope to hold in registers */
    CUBE_POINTS = 64,
};

struct frt_local {
    frt_snippet expression, name;
    int indent;
};

void *frt_scratch(frt_emitter *em, size_t count, size_t size)
{
    void *memory = frt_arena_alloc(&em->schedule.arena, count, size);
    em->out->failed |= !memory;
    return memory;
}

static bool is_atom(const char *text)
{
    return strpbrk(text, " [(") == NULL;
}

frt_snippet frt_let(frt_emitter *em, const char *type, frt_snippet expression)
{
    if (is_atom(expression.text))
        return expression;
    for (size_t i = 0; i < em->nlocals; i++) {
        if (strcmp(em->locals[i].expression.text, expression.text) == 0)
            return em->locals[i].name;
    }
    frt_snippet name = frt_snippet_of("t%d", em->names_used++);
    frt_line(em->out, "const %s %s = %s;", type, name.text, expression.text);
    if (FRT_RESERVE(em->locals, em->locals_capacity, em->nlocals + 1, NULL) == FRT_OK)
        em->locals[em->nlocals++] = (struct frt_local){expression, name, em->out->indent};
    return name;
}

void frt_leave(frt_emitter *em)
{
    frt_close(em->out);
    while (em->nlocals > 0 && em->locals[em->nlocals - 1].indent > em->out->indent)
        em->nlocals--;
}

/* Whether values[i] - values[0] is a weighted sum of i's three digits in this radix. */
static bool fit_digits(const int *values, int count, int radix, int weights[3])
{
    int places[3] = {1, radix, radix * radix};
    for (int d = 0; d < 3; d++)
        weights[d] = places[d] < count ? values[places[d]] - values[0] : weights[d - 1] * radix;
    for (int i = 0; i < count; i++) {
        int sum = i % radix * weights[0] + i / radix % radix * weights[1];
        if (values[i] != values[0] + sum + i / places[2] * weights[2])
            return false;
    }
    return true;
}

static void add_term(frt_snippet *sum, int weight, frt_snippet digit)
{
    if (weight == 0)
        return;
    frt_snippet term = weight == 1 ? digit : frt_snippet_of("%s * %d", digit.text, weight);
    *sum = sum->text[0] ? frt_snippet_of("%s + %s", sum->text, term.text) : term;
}

static frt_snippet digit_sum(const char *i, int radix, const int weights[3])
{
    frt_snippet sum = {""};
    bool upper_joins = weights[2] == weights[1] * radix;
    if (upper_joins && weights[1] == weights[0] * radix) {
        add_term(&sum, weights[0], frt_snippet_of("%s", i));
        return sum;
    }
    add_term(&sum, weights[0], frt_snippet_of("%s %% %d", i, radix));
    if (upper_joins) {
        add_term(&sum, weights[1], frt_snippet_of("%s / %d", i, radix));
    } else {
        add_term(&sum, weights[1], frt_snippet_of("%s / %d %% %d", i, radix, radix));
        add_term(&sum, weights[2], frt_snippet_of("%s / %d", i, radix * radix));
    }
    return sum;
}

/* values[variable] - values[0], or nothing if that is always 0. */
static frt_snippet difference_of(frt_emitter *em, const int *values, int count,
                                 const char *variable)
{
    int weights[3] = {0};
    if (count == 1)
        return (frt_snippet){""};
    for (int radix = 2; radix <= LARGEST_RADIX; radix++) {
        if (fit_digits(values, count, radix, weights))
            return digit_sum(variable, radix, weights);
    }
    int *differences = frt_scratch(em, count, sizeof(int));
    if (!differences)
        return (frt_snippet){""};
    for (int i = 0; i < count; i++)
        differences[i] = values[i] - values[0];
    return frt_snippet_of("indices[%d + %s]", frt_add_indices(&em->w, differences, count),
                          variable);
}

frt_snippet frt_int_of(frt_emitter *em, const int *values, int count, const char *variable)
{
    frt_snippet difference = difference_of(em, values, count, variable);
    if (!difference.text[0])
        return frt_snippet_of("%d", values[0]);
    frt_snippet shared = frt_let(em, "int", difference);
    return values[0] == 0 ? shared : frt_snippet_of("(%s + %d)", shared.text, values[0]);
}

frt_snippet frt_real_of(frt_emitter *em, const double *values, int count, const char *variable)
{
    for (int i = 1; i < count; i++) {
        if (values[i] == values[0])
            continue;
        int start = frt_add_coefs(&em->w, values, count);
        return frt_let(em, "real", frt_snippet_of("coefs[%d + %s]", start, variable));
    }
    return frt_literal(&em->w, values[0]);
}

int frt_rounds(const frt_emitter *em, int items)
{
    return (em->options.elements * items + em->options.threads - 1) / em->options.threads;
}

static void open_serial_items(const frt_emitter *em, int items)
{
    if (!em->options.vectors && em->schedule.buffer_size <= LARGEST_REGISTER_BUFFER &&
        items <= LARGEST_REGISTER_BUFFER / 4)
        frt_line(em->out, "#pragma unroll");
    frt_open(em->out, "for (int i = 0; i < %d; i++)", items);
}

static void open_team_items(const frt_emitter *em, int items, int first_thread, bool unroll)
{
    int threads = em->options.threads;
    int total = em->options.elements * items;
    frt_snippet thread = frt_snippet_of("(tid + %d) %% %d", threads - first_thread, threads);
    frt_line(em->out, "#pragma unroll%s", unroll ? "" : " 1");
    frt_open(em->out, "for (int r = 0; r < %d; r++)", frt_rounds(em, items));
    frt_snippet item = frt_snippet_of("%s + r * %d", first_thread ? thread.text : "tid", threads);
    /* Spare threads repeat the last of the first loads: with no branch, all are issued at once. */
    if (em->step < 0 && total % threads != 0)
        item = frt_snippet_of("min(%s, %d)", item.text, total - 1);
    frt_line(em->out, "const int item = %s;", item.text);
    if (em->step < 0 || total % threads == 0)
        frt_open_scope(em->out);
    else
        frt_open(em->out, "if (item < %d)", total);
    if (em->options.elements == 1)
        frt_line(em->out, "const int el = 0, i = item;");
    else
        frt_line(em->out, "const int el = (unsigned)item / %d, i = (unsigned)item %% %d;", items,
                 items);
    frt_line(em->out, "const bool live = el <= last;");
    frt_line(em->out, "const index_t e = first + (live ? el : last);");
}

void frt_open_stage_items(frt_emitter *em, int items)
{
    if (!em->options.team) {
        open_serial_items(em, items);
        return;
    }
    open_team_items(em, items, em->threads_used % em->options.threads, false);
    em->threads_used += (em->options.elements * items + FRT_WARP - 1) / FRT_WARP * FRT_WARP;
}

void frt_open_phase_items(frt_emitter *em, int points, bool unroll)
{
    if (em->options.team)
        open_team_items(em, points, 0, unroll);
    else
        open_serial_items(em, points);
}

void frt_close_items(frt_emitter *em)
{
    frt_leave(em);
    if (em->options.team)
        frt_leave(em);
}

frt_snippet frt_staged_at(frt_emitter *em, int node, const char *point)
{
    const frt_value *value = &em->schedule.values[node];
    int points = em->graph->nodes[node].points;
    if (points == 1)
        point = "0";
    if (value->direct)
        return frt_field_read(em, &em->graph->nodes[node].access, point);
    /* Through a pointer, so that GCC makes the offset part of the instruction. */
    if (em->options.vectors)
        return frt_snippet_of(
            "%s[%d]", frt_let(em, "place", frt_snippet_of("buf + %s", point)).text, value->offset);
    if (!em->options.team)
        return frt_snippet_of("buf[%s + %d]", point, value->offset);

    frt_snippet within = frt_snippet_of("%s", point);
    /* z is folded into x and y: sixteen parallel lines then meet sixteen banks, in any direction.
     */
    if (em->options.swizzle && points == CUBE_POINTS)
        within = frt_snippet_of("(%s ^ (%s >> 4) * 5)", point, point);
    int pitch = frt_buffer_pitch(&em->options, points);
    frt_snippet at = frt_let(em, "int", frt_snippet_of("el * %d + %s", pitch, within.text));
    return frt_snippet_of("buf[%s + %d]", at.text, value->offset);
}
