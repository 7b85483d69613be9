/* The source that the products of all devices have in common.

   A `pack` is a vector of neighbouring columns of one row, and a thread works on `copies` packs of
   each row at a time. The frame of each device defines how they are reached:

       LOAD(row, copy)          a pack of B
       GATHER(row, copy)        the same, for a row that changes within a piece
       FETCH(row, copy)         a pack of C
       STORE(row, copy, value)  writes a pack of C
       PARTIAL(row, copy)       a pack of scratch memory, to read or to assign
       ZERO                     a pack of zeros
       pinned(value)            with `pins`: the same pack, which is then in a register */
#ifndef FRT_EMIT_PRODUCT_WRITER_H
#define FRT_EMIT_PRODUCT_WRITER_H

#include "kernels/emit/dialect.h"
#include "kernels/emit/product/batches.h"
#include "kernels/emit/product/product.h"
#include "kernels/emit/product/steps.h"

/* No kernel has more multiplications in straight-line code, so that all compile in seconds. */
enum { FRT_MOST_UNROLLED = 12000 };

typedef struct frt_product_writer {
    frt_writer base;
    frt_text *out;
    frt_product product;
    int real_bytes;
    int copies;
    int pins; /* straight-line code passes its inputs and coefficients through `pinned` */
    bool reads_c;
    const char *table, *table_space; /* `coefs`, or a copy of it, and its address space */

    /* What the matrix touches. Empty rows are listed only if beta changes them. */
    int *used_cols, *empty_rows;
    int nused, nempty;
    frt_arena arena;
} frt_product_writer;

frt_status frt_product_write_cpu(frt_product_writer *p, frt_error *err);
frt_status frt_product_write_gpu(frt_product_writer *p, frt_error *err);

/* A parameter of the variant. FRT_UNFIT if it is out of range, or not one of `words`, whose first
   is the default and whose last is NULL. */
frt_status frt_product_number(const frt_product_writer *p, const char *name, int fallback, int low,
                              int high, int *value, frt_error *err);
frt_status frt_product_word(const frt_product_writer *p, const char *name, const char *const *words,
                            int *index, frt_error *err);
frt_status frt_product_check_size(const frt_product_writer *p, int64_t terms, frt_error *err);

/* Inside the kernel: names B, C, ldb, ldc, alpha and beta. */
void frt_product_write_names(const frt_product_writer *p);

/* Where a column starts in the first row of an operand. */
frt_snippet frt_product_offset(const frt_product_writer *p, int operand, const char *column);

/* alpha * sum + beta * old, without the factors and terms that change nothing. */
frt_snippet frt_product_result(const frt_product_writer *p, const char *sum, const char *old);

/* The entry of C at `row` and `column`, by a plain loop that needs no alignment. */
frt_status frt_product_write_entry(const frt_product_writer *p, frt_error *err);

/* The statements that finish the empty row `row`. */
void frt_product_write_empty_row(const frt_product_writer *p);

/* Statements to spread evenly through some arithmetic. Starts as {0}, which is none. */
typedef struct frt_asides {
    frt_snippet *items;
    int count;
} frt_asides;

/* Those that come before step number `step` of `steps`. */
void frt_product_write_asides(const frt_product_writer *p, frt_asides asides, int64_t step,
                              int64_t steps);

/* Straight-line code for a small matrix. */
typedef struct frt_block {
    const frt_matrix *matrix;
    frt_step_rules rules; /* all but `fetch` */
    bool named;           /* its rows are in variables: out0, out1... and in0, in1... */
    const int *outputs;   /* or else these; NULL if they are its own row numbers */
    const int *roles;     /* as in frt_batch; or NULL */
    bool sums_partials;   /* its inputs are scratch memory, not B */
    frt_asides asides;
} frt_block;

frt_status frt_product_write_block(const frt_product_writer *p, const frt_block *block,
                                   frt_error *err);

/* A loop over pieces. The frame writes the loop itself, around a head and a body. */
typedef struct frt_loop {
    int pass, count;
    int height;
    int table, stride; /* in `indices`: where its entries start, and how long each is */

    const frt_batch *batch; /* its code is unrolled. Or NULL: it loops over a panel's columns */
    bool dense;             /* such panels use every column */
} frt_loop;

/* Whether row `i` of its pieces goes to C, and not to scratch memory. */
static inline bool frt_loop_finishes(const frt_loop *loop, int i)
{
    return !loop->batch || !(loop->batch->roles[i] & FRT_LEAVES_PARTIAL);
}

/* Starts as {0}. */
typedef struct frt_loops {
    frt_loop *items;
    int count, passes;
    int64_t pieces;
    frt_batches batches;
} frt_loops;

typedef enum frt_cut { FRT_CUT_LINES, FRT_CUT_UNROLLED_PANELS, FRT_CUT_LOOPED_PANELS } frt_cut;

frt_status frt_loops_create(const frt_product_writer *p, frt_cut cut, int height, frt_loops *out,
                            frt_error *err);
void frt_loops_free(frt_loops *loops);

/* Reads the entry of piece number `piece` into variables, among them out0, out1... */
void frt_loop_write_head(const frt_product_writer *p, const frt_loop *loop);
frt_status frt_loop_write_body(const frt_product_writer *p, const frt_loop *loop,
                               frt_step_rules rules, frt_asides asides, frt_error *err);

#endif
