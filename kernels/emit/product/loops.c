/* Loops over the pieces of a matrix: lines and panels, unrolled or looped. */
#include <stdlib.h>
#include <string.h>

#include "kernels/emit/product/writer.h"

/* A looped panel's entry: its rows, then these. */
enum { PANEL_STEPS, PANEL_COLS, PANEL_COEFS, PANEL_FIELDS };

/* The most stretches that the loop over a panel's columns is cut into, with asides between. */
enum { MOST_STRETCHES = 12 };

/* A GPU reads coefficients 16 bytes at a time, as a `quad`. */
static int coefs_per_read(const frt_product_writer *p)
{
    return p->base.device->language == FRT_C ? 1 : 16 / p->real_bytes;
}

static int coefs_per_step(const frt_product_writer *p, int height)
{
    return (height + coefs_per_read(p) - 1) / coefs_per_read(p) * coefs_per_read(p);
}

/* Whether to multiply by a few zeros rather than look each column up. */
static bool fills_panels(const frt_product_writer *p, const frt_batches *batches)
{
    int64_t steps = 0, most = batches->pieces * p->product.matrix->cols;
    for (int b = 0; b < batches->count; b++)
        steps += (int64_t)batches->items[b].count * batches->items[b].block.cols;
    int percent = p->base.device->language == FRT_C ? 98 : 85;
    return p->nused == p->product.matrix->cols && 100 * steps >= percent * most;
}

/* Column by column, for the panel whose rows and columns are `members`. */
static frt_status add_panel_coefs(const frt_product_writer *p, const frt_loop *loop,
                                  const int *members, int steps, int *start, frt_error *err)
{
    size_t step = coefs_per_step(p, loop->height);
    double *values = NULL;
    FRT_TRY(FRT_ALLOC(values, step * steps, err));
    for (int i = 0; i < loop->height; i++)
        for (int j = 0; j < steps; j++)
            values[j * step + i] = *frt_matrix_at(p->product.matrix, members[i],
                                                  loop->dense ? j : members[loop->height + j]);
    *start = frt_add_coefs(&p->base, values, step * steps);
    free(values);
    return FRT_OK;
}

static frt_status list_panels(const frt_product_writer *p, const frt_batch *batch, frt_loop *loop,
                              int *entries, frt_error *err)
{
    int height = loop->height, steps = loop->dense ? p->product.matrix->cols : batch->block.cols;
    for (size_t piece = 0; piece < (size_t)batch->count; piece++) {
        const int *members = batch->members + piece * frt_batch_stride(batch);
        int *entry = entries + (size_t)loop->count++ * loop->stride;
        memcpy(entry, members, height * sizeof *entry);
        entry[height + PANEL_STEPS] = steps;
        if (!loop->dense)
            entry[height + PANEL_COLS] = frt_add_indices(&p->base, members + height, steps);
        FRT_TRY(add_panel_coefs(p, loop, members, steps, &entry[height + PANEL_COEFS], err));
    }
    return FRT_OK;
}

/* One loop for all the panels of one height. */
static frt_status add_looped(const frt_product_writer *p, int height, frt_loops *loops,
                             frt_error *err)
{
    frt_batches *batches = &loops->batches;
    frt_loop loop = {
        .height = height, .stride = height + PANEL_FIELDS, .dense = fills_panels(p, batches)};
    int *entries = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&batches->arena, entries, batches->pieces * loop.stride, err));
    for (int b = 0; b < batches->count; b++)
        if (batches->items[b].block.rows == height)
            FRT_TRY(list_panels(p, &batches->items[b], &loop, entries, err));
    loop.table = frt_add_indices(&p->base, entries, (size_t)loop.count * loop.stride);
    if (loop.count > 0)
        loops->items[loops->count++] = loop;
    return FRT_OK;
}

static frt_loop unrolled_loop(const frt_product_writer *p, const frt_batch *batch)
{
    size_t stride = frt_batch_stride(batch);
    return (frt_loop){
        .pass = batch->pass,
        .count = batch->count,
        .height = batch->block.rows,
        .table = frt_add_indices(&p->base, batch->members, batch->count * stride),
        .stride = (int)stride,
        .batch = batch,
    };
}

frt_status frt_loops_create(const frt_product_writer *p, frt_cut cut, int height, frt_loops *out,
                            frt_error *err)
{
    frt_batches *batches = &out->batches;
    FRT_TRY(cut == FRT_CUT_LINES ? frt_batches_of_lines(p->product.matrix, height, batches, err)
                                 : frt_batches_of_panels(p->product.matrix, height, batches, err));
    FRT_TRY(FRT_ARENA_ALLOC(&batches->arena, out->items, batches->count, err));
    out->passes = batches->passes;
    out->pieces = batches->pieces;
    if (cut == FRT_CUT_LOOPED_PANELS) {
        for (int rows = height; rows > 0; rows--)
            FRT_TRY(add_looped(p, rows, out, err));
        return FRT_OK;
    }
    FRT_TRY(frt_product_check_size(p, batches->terms, err));
    for (int b = 0; b < batches->count; b++)
        out->items[out->count++] = unrolled_loop(p, &batches->items[b]);
    return FRT_OK;
}

void frt_loops_free(frt_loops *loops)
{
    frt_batches_free(&loops->batches);
    *loops = (frt_loops){0};
}

/* A batch of one piece needs no table. */
static frt_snippet member(const frt_loop *loop, int index)
{
    if (loop->batch && loop->count == 1)
        return frt_snippet_of("%d", loop->batch->members[index]);
    return frt_snippet_of("indices[%d + piece * %d]", loop->table + index, loop->stride);
}

void frt_loop_write_head(const frt_product_writer *p, const frt_loop *loop)
{
    const char *global = p->base.dialect->global;
    for (int i = 0; i < loop->height; i++)
        frt_line(p->out, "const int out%d = %s;", i, member(loop, i).text);
    if (loop->batch) {
        for (int j = 0; j < loop->batch->block.cols; j++)
            frt_line(p->out, "const int in%d = %s;", j, member(loop, loop->height + j).text);
        return;
    }
    frt_line(p->out, "%sconst real *const panel = %s + %s;", p->table_space, p->table,
             member(loop, loop->height + PANEL_COEFS).text);
    if (loop->dense)
        return;
    frt_line(p->out, "%sconst int *const inputs = indices + %s;", global,
             member(loop, loop->height + PANEL_COLS).text);
    frt_line(p->out, "const int steps = %s;", member(loop, loop->height + PANEL_STEPS).text);
}

static void write_panel_step(const frt_product_writer *p, const frt_loop *loop)
{
    int per_read = coefs_per_read(p);
    const char *space = p->table_space;
    frt_line(p->out, "%sconst real *const a = panel + k * %d;", space,
             coefs_per_step(p, loop->height));
    for (int copy = 0; copy < p->copies; copy++)
        frt_line(p->out, "const pack x%d = GATHER(%s, %d);", copy, loop->dense ? "k" : "inputs[k]",
                 copy);
    for (int i = 0; i < loop->height; i++) {
        frt_snippet coef = per_read == 1
                               ? frt_snippet_of("a[%d]", i)
                               : frt_snippet_of("a%d.%c", i / per_read, "xyzw"[i % per_read]);
        if (per_read > 1 && i % per_read == 0)
            frt_line(p->out, "const quad a%d = *(%sconst quad *)(a + %d);", i / per_read, space, i);
        for (int copy = 0; copy < p->copies; copy++)
            frt_line(p->out, "y%d_%d = y%d_%d + %s * x%d;", i, copy, i, copy, coef.text, copy);
    }
}

/* The old values of a few rows are asked for together, before any of them is stored. */
static void write_panel_results(const frt_product_writer *p, int first, int last)
{
    for (int i = first; i < last && p->reads_c; i++)
        for (int copy = 0; copy < p->copies; copy++)
            frt_line(p->out, "const pack old%d_%d = FETCH(out%d, %d);", i, copy, i, copy);
    for (int i = first; i < last; i++)
        for (int copy = 0; copy < p->copies; copy++) {
            frt_snippet sum = frt_snippet_of("y%d_%d", i, copy);
            frt_snippet old = frt_snippet_of("old%d_%d", i, copy);
            frt_line(p->out, "STORE(out%d, %d, %s);", i, copy,
                     frt_product_result(p, sum.text, old.text).text);
        }
}

static void write_panel_sums(const frt_product_writer *p, const frt_loop *loop, frt_asides asides)
{
    const char *pragma = p->base.device->language == FRT_C ? "GCC unroll" : "unroll";
    frt_snippet steps =
        loop->dense ? frt_snippet_of("%d", p->product.matrix->cols) : frt_snippet_of("steps");
    if (asides.count == 0) {
        frt_line(p->out, "#pragma %s 4", pragma);
        frt_open(p->out, "for (int k = 0; k < %s; k++)", steps.text);
        write_panel_step(p, loop);
        frt_close(p->out);
        return;
    }
    int stretches = asides.count < MOST_STRETCHES ? asides.count : MOST_STRETCHES;
    frt_line(p->out, "int k = 0;");
    for (int i = 0; i < stretches; i++) {
        frt_product_write_asides(p, asides, i, stretches);
        frt_line(p->out, "#pragma %s 1", pragma);
        frt_open(p->out, "for (; k < %s * %d / %d; k++)", steps.text, i + 1, stretches);
        write_panel_step(p, loop);
        frt_close(p->out);
    }
}

static void write_panel(const frt_product_writer *p, const frt_loop *loop, int ahead,
                        frt_asides asides)
{
    for (int i = 0; i < loop->height; i++)
        for (int copy = 0; copy < p->copies; copy++)
            frt_line(p->out, "pack y%d_%d = ZERO;", i, copy);
    write_panel_sums(p, loop, asides);
    for (int first = 0; first < loop->height; first += ahead + 1) {
        int last = first + ahead + 1;
        write_panel_results(p, first, last < loop->height ? last : loop->height);
    }
}

frt_status frt_loop_write_body(const frt_product_writer *p, const frt_loop *loop,
                               frt_step_rules rules, frt_asides asides, frt_error *err)
{
    if (!loop->batch) {
        write_panel(p, loop, rules.ahead, asides);
        return FRT_OK;
    }
    frt_block block = {.matrix = &loop->batch->block,
                       .rules = rules,
                       .named = true,
                       .roles = loop->batch->roles,
                       .asides = asides};
    return frt_product_write_block(p, &block, err);
}
