/* A variant's parameters, checked and with their defaults filled in. */
#ifndef FRT_EMIT_STAGED_OPTIONS_H
#define FRT_EMIT_STAGED_OPTIONS_H

#include "kernels/emit/emit.h"

enum { FRT_WARP = 32 };

typedef struct frt_options {
    /* A team is a block of threads that shares its elements' points, with buffers in shared
       memory. Otherwise one thread, or one SIMD lane, does a whole element: the column mapping. */
    bool team;
    bool vectors; /* values are C vectors, of `elements` lanes */
    int elements; /* of a team, of a vector, or that a column thread does in turn */
    int threads;

    bool tiles;    /* dense matrices run on tensor cores */
    double gather; /* a matrix goes row by row up to this many times the cost of going by lines */
    int rows;      /* of a dense matrix, computed together */
    int tile_span; /* tiles of a row of tiles, computed together */

    bool direct;  /* matrices read fields where they lie, not from a copy in a buffer */
    bool keep;    /* what a later phase needs at the same point waits in a register */
    bool early;   /* every load is issued at the start */
    bool stash;   /* links and per-element values wait in shared memory */
    int pad;      /* reals between one element's points and the next one's in a buffer */
    bool swizzle; /* 4 x 4 x 4 points are stored so that lines miss each other's banks */

    int registers;  /* a cap, or 0 */
    bool fast_math; /* hardware reciprocals, refined to full precision */
    int prefetch;   /* how many elements ahead, or -1 */
    bool reorder;   /* GCC schedules instructions before it allocates registers */
    int chunk;      /* vectors that an OpenMP thread takes at a time; 0 shares them out at once */
} frt_options;

frt_status frt_options_read(const frt_graph *graph, const frt_variant *variant,
                            const frt_device_info *device, frt_options *out, frt_error *err);

#endif
