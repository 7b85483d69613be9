/* What a product on a CPU asks of memory ahead of its use. A core has room for only so many misses,
   and a burst of prefetches stalls the arithmetic behind it. So they are spread through that. */
#include "kernels/emit/product/cpu.h"

/* As __builtin_prefetch numbers them. */
enum { INTO_L2 = 2, INTO_L1 = 3 };

/* Without the empty asm, GCC would gather them all at the head of the loop again. */
void frt_cpu_write_prefetch(const frt_cpu_frame *f)
{
    frt_line(f->p->out, "#define PREFETCH(at, cache) "
                        "__asm__ volatile(\"\"); __builtin_prefetch(at, 0, cache)");
}

frt_status frt_cpu_deal_shares(frt_cpu_frame *f, frt_error *err)
{
    frt_product_writer *p = f->p;
    if (!f->overlap || f->loops.pieces == 0)
        return FRT_OK;
    f->share = (int)((p->nused + f->loops.pieces - 1) / f->loops.pieces);
    int64_t count = f->share * f->loops.pieces;
    int *rows = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&p->arena, rows, count, err));
    for (int64_t i = 0; i < count; i++)
        rows[i] = p->used_cols[i * p->nused / count];
    f->shares = frt_add_indices(&p->base, rows, count);
    return FRT_OK;
}

/* How far apart columns are that lie `columns` apart, rounded up to whole blocks. */
static int64_t distance(const frt_cpu_frame *f, int operand, int columns)
{
    const frt_graph *graph = f->p->base.graph;
    if (graph->lanes == 0)
        return columns;
    int64_t blocks = (columns + graph->lanes - 1) / graph->lanes;
    return blocks * graph->lanes * graph->operands[operand].points;
}

static void add_row(const frt_cpu_frame *f, int operand, frt_snippet row, int columns, int cache,
                    frt_asides *list)
{
    const frt_product_writer *p = f->p;
    for (int lane = 0; lane < f->step; lane += FRT_CACHE_LINE / p->real_bytes)
        list->items[list->count++] = frt_snippet_of(
            "PREFETCH(%s(%s, 0) + %lld, %d);", operand == p->product.b ? "B_AT" : "C_AT", row.text,
            (long long)distance(f, operand, columns) + lane, cache);
}

frt_status frt_cpu_list_prefetches(const frt_cpu_frame *f, const frt_loop *loop, frt_asides *out,
                                   frt_error *err)
{
    frt_product_writer *p = f->p;
    int ahead = f->prefetch * f->step;
    bool loads_c = p->reads_c || f->store == FRT_STORE_CACHED;
    int inputs = ahead > 0 && loop->batch && !f->packs ? loop->batch->block.cols : 0;
    int outputs = ahead > 0 && loads_c ? loop->height : 0;
    size_t lines = (f->step * p->real_bytes + FRT_CACHE_LINE - 1) / FRT_CACHE_LINE;
    *out = (frt_asides){0};
    FRT_TRY(FRT_ARENA_ALLOC(&p->arena, out->items, lines * (f->share + inputs + outputs), err));

    for (int i = 0; i < f->share; i++)
        add_row(f, p->product.b, frt_snippet_of("next%d", i), f->chunk, INTO_L2, out);
    for (int j = 0; j < inputs; j++)
        add_row(f, p->product.b, frt_snippet_of("in%d", j), ahead, INTO_L1, out);
    for (int i = 0; i < outputs; i++)
        if (frt_loop_finishes(loop, i))
            add_row(f, p->product.c, frt_snippet_of("out%d", i), ahead, INTO_L1, out);
    return FRT_OK;
}
