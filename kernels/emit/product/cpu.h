/* The frame of every product on a CPU, its prefetches, and its ways to write C. */
#ifndef FRT_EMIT_PRODUCT_CPU_H
#define FRT_EMIT_PRODUCT_CPU_H

#include "kernels/emit/product/writer.h"

enum { FRT_CACHE_LINE = 64 };

/* Streaming stores save reading C. But on some CPUs a load waits for any streaming store under way
   to the same place in any page, which a loop with many loads meets all the time. A buffered store
   goes to a box in cache, and the box is streamed out by a loop whose loads cannot meet one. */
typedef enum frt_cpu_store {
    FRT_STORE_CACHED,
    FRT_STORE_STREAMING,
    FRT_STORE_BUFFERED
} frt_cpu_store;

typedef struct frt_cpu_frame {
    frt_product_writer *p;
    frt_loops loops;
    int lanes, step, chunk; /* columns in a pack, in all its copies, and in a chunk */
    int height;             /* the most rows in a piece */
    frt_cpu_store store;
    int packs;         /* a chunk of B is first copied into strips one step wide */
    int prefetch;      /* the distance along the rows in use, in steps; or 0 */
    int overlap;       /* each piece also prefetches its share of the next chunk of B */
    int share, shares; /* the rows in a share, and their table */
} frt_cpu_frame;

static inline int frt_cpu_pack_bits(const frt_cpu_frame *f)
{
    return 8 * f->lanes * f->p->real_bytes;
}

/* What an x86 compiler defines if it has registers for a pack of 128 bits or more. */
static inline const char *frt_cpu_x86_macro(const frt_cpu_frame *f)
{
    int bits = frt_cpu_pack_bits(f);
    return bits == 512 ? "__AVX512F__" : bits == 256 ? "__AVX__" : "__SSE2__";
}

/* Defines PREFETCH. */
void frt_cpu_write_prefetch(const frt_cpu_frame *f);

/* Deals the rows of B out to the pieces, for `overlap`. */
frt_status frt_cpu_deal_shares(frt_cpu_frame *f, frt_error *err);

/* The prefetches of one step of a loop. The writer owns them. */
frt_status frt_cpu_list_prefetches(const frt_cpu_frame *f, const frt_loop *loop, frt_asides *out,
                                   frt_error *err);

/* Defines STORE. */
void frt_cpu_write_store(const frt_cpu_frame *f);

/* Defines `start` and `stop`, between which lie whole steps, and `streams`: whether they may. */
void frt_cpu_write_range(const frt_cpu_frame *f);

/* Before and after a sweep that writes the row of that name. Only buffered stores need them. */
void frt_cpu_open_box(const frt_cpu_frame *f, const char *row, int box);
void frt_cpu_empty_box(const frt_cpu_frame *f, const char *row);
int64_t frt_cpu_box_bytes(const frt_cpu_frame *f); /* of all the boxes */

#endif
