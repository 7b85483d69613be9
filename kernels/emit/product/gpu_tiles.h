/* The tile mapping: FP64 tensor cores compute the transpose, C' = B' A'.

   An instruction takes 16 columns of 4 rows of B and an 8 x 4 tile of A, and adds to 16 columns of
   8 rows of C. In PTX's m16n8k4 layout, with g = lane / 4 and t = lane % 4, a thread holds

       of the first operand   (g, t) and (g + 8, t)
       of the second          (t, g)
       of the result          (g, 2t), (g, 2t + 1), (g + 8, 2t) and (g + 8, 2t + 1).

   Calling its rows g and g + 8 the columns 2g and 2g + 1 makes every access a 16-byte pack, and
   calling its columns 2t and 2t + 1 the rows t and t + 4 of the tile makes C two `quartets` of
   rows, laid out as B's are. Tiles gather any rows and columns of A, and empty ones are skipped. */
#ifndef FRT_EMIT_PRODUCT_GPU_TILES_H
#define FRT_EMIT_PRODUCT_GPU_TILES_H

#include "kernels/emit/product/gpu.h"
#include "kernels/emit/product/groups.h"

enum { FRT_QUARTET = 4, FRT_TILE_ROWS = 8 };

/* Starts as {0}. */
typedef struct frt_tiles {
    bool emulated;
    int depth; /* quartets of B in a tile */
    frt_tiling tiling;
    int *fragments; /* for each tile: where it starts in `coefs` */
} frt_tiles;

/* Cuts the matrix for the variant's instruction, and writes two functions:

       multiply(&low, &high, x, [z,] fragment)  adds a tile's product with B's quartets to C's
       shuffle_pack(v, lane)                    the v of another lane */
frt_status frt_tiles_prepare(const frt_gpu_frame *f, frt_tiles *out, frt_error *err);

#endif
