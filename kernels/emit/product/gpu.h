/* The frame of every product on CUDA and OpenCL.

   A block takes a tile of columns. Its threads form `parts` parts, each of which covers the whole
   tile with a share of the matrix. Whole aligned packs take the form's code, in which no thread
   leaves early; any other columns take a plain loop. */
#ifndef FRT_EMIT_PRODUCT_GPU_H
#define FRT_EMIT_PRODUCT_GPU_H

#include "kernels/emit/product/writer.h"

enum { FRT_WARP = 32 };

/* How the tile of B reaches shared memory. */
typedef enum frt_stage {
    FRT_STAGE_NONE,
    FRT_STAGE_PLAIN,
    FRT_STAGE_ASYNC,
    FRT_STAGE_BULK,
    FRT_STAGE_RING /* not as a tile: each warp of the tile mapping queues its next reads there */
} frt_stage;

typedef struct frt_gpu_frame {
    frt_product_writer *p;
    int width;         /* reals in a pack */
    int places, parts; /* threads in a part, and parts in a block */
    int teams;         /* if not 0, blocks stay, and hold so many sets of parts that loop apart */
    int shared_table;  /* the form's coefficients are copied to shared memory */
    int load_hint, store_hint;
    frt_stage stage;
    frt_step_rules rules;

    /* A form may change these before it opens the kernel. So many threads of a warp can share a
       pack of columns. The rest are expressions in `lane`: which of the warp's packs a thread
       reads in B, which it writes in C, and which of the sharers it then is. */
    int sharers;
    const char *b_pack, *c_pack, *sharer;
    int partial_rows;        /* of scratch memory */
    frt_snippet declaration; /* for the top of the kernel */
    int ring_packs;          /* of shared memory for each thread */
} frt_gpu_frame;

static inline bool frt_gpu_stages_tile(const frt_gpu_frame *f)
{
    return f->stage != FRT_STAGE_NONE && f->stage != FRT_STAGE_RING;
}

frt_status frt_gpu_read_access(frt_gpu_frame *f, frt_error *err);

/* The types `pack` and `quad`, and the functions load_b, load_c and store_c. */
void frt_gpu_write_access(const frt_gpu_frame *f);

/* Copies the first `whole` columns of the block's tile of B to `shared`, with rows `pitch` apart,
   and waits. It needs the 16 bytes after those rows too. */
void frt_gpu_write_staging(const frt_gpu_frame *f, int columns, int pitch);

/* After these the form's code has `part`, `lane` and the macros of writer.h. */
frt_status frt_gpu_open(const frt_gpu_frame *f, frt_error *err);
frt_status frt_gpu_close(const frt_gpu_frame *f, frt_error *err);

/* Writes the code of each part, for its share of the pattern's rows or columns. */
typedef frt_status frt_part_writer(const frt_gpu_frame *f, const frt_matrix *share, void *context,
                                   frt_error *err);
frt_status frt_gpu_write_parts(const frt_gpu_frame *f, const frt_matrix *pattern, bool by_columns,
                               frt_part_writer *write, void *context, frt_error *err);

/* The forms. */
frt_status frt_gpu_write_unrolled(frt_gpu_frame *f, frt_error *err);
frt_status frt_gpu_write_loops(frt_gpu_frame *f, frt_cut cut, frt_error *err);
frt_status frt_gpu_write_tiles(frt_gpu_frame *f, frt_error *err);

#endif
