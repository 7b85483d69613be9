/* The column mapping on GPUs: a thread computes whole packs of columns with ordinary FMAs. */
#include <stdlib.h>

#include "kernels/emit/product/gpu.h"

static frt_status write_rows(const frt_gpu_frame *f, const frt_matrix *share, void *context,
                             frt_error *err)
{
    frt_block block = {.matrix = share, .rules = f->rules, .sums_partials = context != NULL};
    return frt_product_write_block(f->p, &block, err);
}

/* A split along k: each part leaves a partial sum for each row that it touches. */
typedef struct partials {
    frt_matrix sums; /* which of them belong to each row */
    int *slots, *roles;
    int count;
} partials;

static bool row_is_empty(const frt_matrix *matrix, int row)
{
    frt_matrix alone = {1, matrix->cols, frt_matrix_at(matrix, row, 0)};
    return frt_matrix_nonzeros(&alone) == 0;
}

static frt_status write_partial_rows(const frt_gpu_frame *f, const frt_matrix *share, void *context,
                                     frt_error *err)
{
    partials *it = context;
    for (int row = 0; row < share->rows; row++) {
        if (row_is_empty(share, row))
            continue;
        it->roles[row] = FRT_LEAVES_PARTIAL;
        it->slots[row] = it->count;
        *frt_matrix_at(&it->sums, row, it->count++) = 1;
    }
    frt_block block = {
        .matrix = share, .rules = f->rules, .outputs = it->slots, .roles = it->roles};
    return frt_product_write_block(f->p, &block, err);
}

static frt_status count_partials(const frt_gpu_frame *f, int *count, frt_error *err)
{
    const frt_matrix *matrix = f->p->product.matrix;
    int *owners = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&f->p->arena, owners, matrix->cols, err));
    FRT_TRY(frt_split(matrix, true, f->parts, owners, err));
    for (int row = 0; row < matrix->rows; row++)
        for (int part = 0; part < f->parts; part++)
            for (int col = 0; col < matrix->cols; col++)
                if (owners[col] == part && *frt_matrix_at(matrix, row, col) != 0) {
                    ++*count;
                    break;
                }
    return FRT_OK;
}

static frt_status write_split_along_k(frt_gpu_frame *f, frt_error *err)
{
    frt_product_writer *p = f->p;
    const frt_matrix *matrix = p->product.matrix;
    FRT_TRY(count_partials(f, &f->partial_rows, err));
    FRT_TRY(frt_gpu_open(f, err));

    partials it = {.sums = {.rows = matrix->rows, .cols = f->partial_rows}};
    FRT_TRY(FRT_ARENA_ALLOC(&p->arena, it.sums.values, (size_t)matrix->rows * it.sums.cols, err));
    FRT_TRY(FRT_ARENA_ALLOC(&p->arena, it.slots, matrix->rows, err));
    FRT_TRY(FRT_ARENA_ALLOC(&p->arena, it.roles, matrix->rows, err));
    FRT_TRY(frt_gpu_write_parts(f, matrix, true, write_partial_rows, &it, err));
    frt_line(p->out, "%s", p->base.dialect->barrier);
    f->rules.accumulate = false;
    FRT_TRY(frt_gpu_write_parts(f, &it.sums, false, write_rows, &it, err));
    return frt_gpu_close(f, err);
}

frt_status frt_gpu_write_unrolled(frt_gpu_frame *f, frt_error *err)
{
    static const char *const splits[] = {"rows", "k", NULL};
    const frt_matrix *matrix = f->p->product.matrix;
    int along_k = 0;
    FRT_TRY(frt_product_word(f->p, "split", splits, &along_k, err));
    FRT_TRY(frt_product_check_size(f->p, frt_matrix_nonzeros(matrix) * f->width, err));
    if (along_k)
        return write_split_along_k(f, err);
    FRT_TRY(frt_gpu_open(f, err));
    FRT_TRY(frt_gpu_write_parts(f, matrix, false, write_rows, NULL, err));
    return frt_gpu_close(f, err);
}

/* The pieces of a pass go round the parts, each loop starting where the last one stopped. */
static frt_status write_passes(const frt_gpu_frame *f, const frt_loops *loops, frt_error *err)
{
    const frt_product_writer *p = f->p;
    int dealt = 0;
    for (int i = 0; i < loops->count; i++) {
        const frt_loop *loop = &loops->items[i];
        if (i > 0 && loop->pass != loops->items[i - 1].pass)
            frt_line(p->out, "%s", p->base.dialect->barrier);
        frt_line(p->out, "#pragma unroll 1");
        frt_open(p->out, "for (int piece = (part + %d) %% %d; piece < %d; piece += %d)",
                 f->parts - dealt % f->parts, f->parts, loop->count, f->parts);
        frt_loop_write_head(p, loop);
        frt_step_rules rules = f->rules;
        rules.accumulate = loop->batch && loop->batch->block.rows < loop->batch->block.cols;
        FRT_TRY(frt_loop_write_body(p, loop, rules, (frt_asides){0}, err));
        frt_close(p->out);
        dealt += loop->count;
    }
    return FRT_OK;
}

frt_status frt_gpu_write_loops(frt_gpu_frame *f, frt_cut cut, frt_error *err)
{
    frt_loops loops = {0};
    int height = 0;
    frt_status st = frt_product_number(f->p, "rows", 8, 1, 64, &height, err);
    if (st == FRT_OK)
        st = frt_loops_create(f->p, cut, height, &loops, err);
    if (loops.passes > 1)
        f->partial_rows = f->p->product.matrix->rows;
    if (st == FRT_OK)
        st = frt_gpu_open(f, err);
    if (st == FRT_OK)
        st = write_passes(f, &loops, err);
    if (st == FRT_OK)
        st = frt_gpu_close(f, err);
    frt_loops_free(&loops);
    return st;
}
