#include "kernels/emit/product/writer.h"

#include <stdlib.h>
#include <string.h>

frt_status frt_product_number(const frt_product_writer *p, const char *name, int fallback, int low,
                              int high, int *value, frt_error *err)
{
    int64_t given = frt_variant_int(p->base.variant, name, fallback);
    if (given < low || given > high)
        return frt_fail(err, FRT_UNFIT, "%s must be from %d to %d, not %lld", name, low, high,
                        (long long)given);
    *value = (int)given;
    return FRT_OK;
}

frt_status frt_product_word(const frt_product_writer *p, const char *name, const char *const *words,
                            int *index, frt_error *err)
{
    const char *given = frt_variant_word(p->base.variant, name, words[0]);
    for (*index = 0; words[*index]; ++*index)
        if (strcmp(words[*index], given) == 0)
            return FRT_OK;
    return frt_fail(err, FRT_UNFIT, "a product on %s has no %s=%s", p->base.device->backend, name,
                    given);
}

frt_status frt_product_check_size(const frt_product_writer *p, int64_t terms, frt_error *err)
{
    if (terms * p->copies > FRT_MOST_UNROLLED)
        return frt_fail(err, FRT_UNFIT, "it would unroll %lld multiplications; the limit is %d",
                        (long long)terms * p->copies, FRT_MOST_UNROLLED);
    return FRT_OK;
}

static bool is_fixed(frt_factor factor, double value)
{
    return factor.scalar < 0 && factor.value == value;
}

static frt_snippet factor_text(const frt_product_writer *p, frt_factor factor)
{
    return factor.scalar >= 0 ? frt_scalar_name(&p->base, factor.scalar)
                              : frt_literal(&p->base, factor.value);
}

static frt_snippet row_stride(const frt_product_writer *p, int operand)
{
    int lanes = p->base.graph->lanes;
    return lanes == 0 ? frt_snippet_of("ld_%d", operand) : frt_snippet_of("%d", lanes);
}

void frt_product_write_names(const frt_product_writer *p)
{
    const frt_product *product = &p->product;
    const char *global = p->base.dialect->global;
    frt_line(p->out, "%sconst real *const B = %s;", global,
             frt_operand_name(&p->base, product->b).text);
    frt_line(p->out, "%sreal *const C = %s;", global, frt_operand_name(&p->base, product->c).text);
    frt_line(p->out, "const index_t ldb = %s, ldc = %s;", row_stride(p, product->b).text,
             row_stride(p, product->c).text);
    frt_line(p->out, "const real alpha = %s, beta = %s;", factor_text(p, product->alpha).text,
             factor_text(p, product->beta).text);
}

frt_snippet frt_product_offset(const frt_product_writer *p, int operand, const char *column)
{
    int lanes = p->base.graph->lanes;
    if (lanes == 0)
        return frt_snippet_of("(%s)", column);
    return frt_snippet_of("((%s) / %d * %lld + (%s) %% %d)", column, lanes,
                          (long long)lanes * p->base.graph->operands[operand].points, column,
                          lanes);
}

frt_snippet frt_product_result(const frt_product_writer *p, const char *sum, const char *old)
{
    const char *alpha = is_fixed(p->product.alpha, 1) ? "" : "alpha * ";
    const char *beta = is_fixed(p->product.beta, 1) ? "" : "beta * ";
    if (!p->reads_c)
        return frt_snippet_of("%s%s", alpha, sum);
    return frt_snippet_of("%s%s + %s%s", alpha, sum, beta, old);
}

/* The matrix in compressed rows: where each of the three arrays starts in its table. */
typedef struct compressed {
    int starts, cols, values;
} compressed;

static frt_status compress_rows(const frt_product_writer *p, frt_arena *arena, compressed *out,
                                frt_error *err)
{
    const frt_matrix *matrix = p->product.matrix;
    int *starts = NULL, *cols = NULL, count = 0;
    double *values = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(arena, starts, matrix->rows + 1, err));
    FRT_TRY(FRT_ARENA_ALLOC(arena, cols, frt_matrix_nonzeros(matrix), err));
    FRT_TRY(FRT_ARENA_ALLOC(arena, values, frt_matrix_nonzeros(matrix), err));
    for (int row = 0; row < matrix->rows; row++) {
        for (int col = 0; col < matrix->cols; col++)
            if (*frt_matrix_at(matrix, row, col) != 0) {
                cols[count] = col;
                values[count++] = *frt_matrix_at(matrix, row, col);
            }
        starts[row + 1] = count;
    }
    out->starts = frt_add_indices(&p->base, starts, matrix->rows + 1);
    out->cols = frt_add_indices(&p->base, cols, count);
    out->values = frt_add_coefs(&p->base, values, count);
    return FRT_OK;
}

frt_status frt_product_write_entry(const frt_product_writer *p, frt_error *err)
{
    frt_arena arena = {0};
    compressed rows = {0};
    frt_status st = compress_rows(p, &arena, &rows, err);
    frt_arena_free(&arena);

    frt_line(p->out, "real sum = 0;");
    if (p->base.device->language != FRT_C)
        frt_line(p->out, "#pragma unroll 4");
    frt_line(p->out, "for (int k = indices[%d + row]; k < indices[%d + row]; k++)", rows.starts,
             rows.starts + 1);
    frt_line(p->out, "    sum += coefs[%d + k] * B[indices[%d + k] * ldb + %s];", rows.values,
             rows.cols, frt_product_offset(p, p->product.b, "column").text);
    frt_line(p->out, "const index_t at = row * ldc + %s;",
             frt_product_offset(p, p->product.c, "column").text);
    frt_line(p->out, "C[at] = %s;", frt_product_result(p, "sum", "C[at]").text);
    return st;
}

void frt_product_write_empty_row(const frt_product_writer *p)
{
    for (int copy = 0; copy < p->copies; copy++)
        if (p->reads_c)
            frt_line(p->out, "STORE(row, %d, beta * FETCH(row, %d));", copy, copy);
        else
            frt_line(p->out, "STORE(row, %d, ZERO);", copy);
}

static frt_snippet output_row(const frt_block *block, int output)
{
    if (block->named)
        return frt_snippet_of("out%d", output);
    return frt_snippet_of("%d", block->outputs ? block->outputs[output] : output);
}

/* A pinned coefficient is declared with the first copy, and serves them all. */
static frt_snippet coefficient(const frt_product_writer *p, double value, frt_step step, int copy)
{
    frt_snippet literal = frt_literal(&p->base, value);
    if (!p->pins)
        return literal;
    frt_snippet name = frt_snippet_of("a%d_%d", step.output, step.input);
    if (copy == 0)
        frt_line(p->out, "const pack %s = pinned(splat(%s));", name.text, literal.text);
    return name;
}

static void write_term(const frt_product_writer *p, const frt_block *block, frt_step step, int copy)
{
    double value = *frt_matrix_at(block->matrix, step.output, step.input);
    frt_snippet term = frt_snippet_of("x%d_%d", step.input, copy);
    if (value != 1)
        term = frt_snippet_of("%s * %s", coefficient(p, value, step, copy).text, term.text);
    frt_snippet sum = frt_snippet_of("y%d_%d", step.output, copy);
    if (step.kind == FRT_STEP_TERM)
        frt_line(p->out, "%s = %s + %s;", sum.text, sum.text, term.text);
    else if (block->roles && (block->roles[step.output] & FRT_TAKES_PARTIAL))
        frt_line(p->out, "pack %s = PARTIAL(%s, %d) + %s;", sum.text,
                 output_row(block, step.output).text, copy, term.text);
    else
        frt_line(p->out, "pack %s = %s;", sum.text, term.text);
}

static void write_output(const frt_product_writer *p, const frt_block *block, frt_step step,
                         int copy)
{
    bool is_partial = block->roles && (block->roles[step.output] & FRT_LEAVES_PARTIAL);
    frt_snippet row = output_row(block, step.output);
    frt_snippet sum = frt_snippet_of("y%d_%d", step.output, copy);
    frt_snippet old = frt_snippet_of("old%d_%d", step.output, copy);
    if (step.kind == FRT_STEP_FETCH) {
        if (!is_partial)
            frt_line(p->out, "const pack %s = FETCH(%s, %d);", old.text, row.text, copy);
    } else if (is_partial) {
        frt_line(p->out, "PARTIAL(%s, %d) = %s;", row.text, copy, sum.text);
    } else {
        frt_line(p->out, "STORE(%s, %d, %s);", row.text, copy,
                 frt_product_result(p, sum.text, old.text).text);
    }
}

static void write_load(const frt_product_writer *p, const frt_block *block, frt_step step, int copy)
{
    frt_snippet load = frt_snippet_of("%s(%s%d, %d)", block->sums_partials ? "PARTIAL" : "LOAD",
                                      block->named ? "in" : "", step.input, copy);
    if (p->pins)
        load = frt_snippet_of("pinned(%s)", load.text);
    frt_line(p->out, "const pack x%d_%d = %s;", step.input, copy, load.text);
}

static void write_step(const frt_product_writer *p, const frt_block *block, frt_step step, int copy)
{
    if (step.kind == FRT_STEP_LOAD)
        write_load(p, block, step, copy);
    else if (step.kind == FRT_STEP_FIRST || step.kind == FRT_STEP_TERM)
        write_term(p, block, step, copy);
    else
        write_output(p, block, step, copy);
}

void frt_product_write_asides(const frt_product_writer *p, frt_asides asides, int64_t step,
                              int64_t steps)
{
    int64_t first = (step * asides.count + steps - 1) / steps;
    int64_t last = ((step + 1) * asides.count + steps - 1) / steps;
    for (int64_t i = first; i < last; i++)
        frt_line(p->out, "%s", asides.items[i].text);
}

frt_status frt_product_write_block(const frt_product_writer *p, const frt_block *block,
                                   frt_error *err)
{
    frt_steps schedule = {0};
    frt_step_rules rules = block->rules;
    rules.fetch = p->reads_c;
    frt_status st = frt_steps_create(block->matrix, rules, &schedule, err);
    for (size_t i = 0; i < schedule.count; i++) {
        frt_product_write_asides(p, block->asides, (int64_t)i, (int64_t)schedule.count);
        for (int copy = 0; copy < p->copies; copy++)
            write_step(p, block, schedule.steps[i], copy);
    }
    frt_steps_free(&schedule);
    return st;
}
