#include "kernels/emit/product/gpu.h"

#include <stdlib.h>

static int tile_columns(const frt_gpu_frame *f)
{
    return f->places / f->sharers * f->width * f->p->copies;
}

/* The columns that are moved together. */
static int grain(const frt_gpu_frame *f)
{
    return !frt_gpu_stages_tile(f) ? f->width : 16 / f->p->real_bytes;
}

/* Sharers read neighbouring rows, which 32 bytes of padding put in different banks. */
static int tile_pitch(const frt_gpu_frame *f)
{
    return tile_columns(f) + (f->sharers > 1 ? 32 / f->p->real_bytes : 0);
}

static size_t staged_reals(const frt_gpu_frame *f)
{
    if (!frt_gpu_stages_tile(f))
        return 0;
    return (size_t)f->p->product.matrix->cols * tile_pitch(f) + 16 / f->p->real_bytes;
}

static void write_macros(const frt_gpu_frame *f)
{
    frt_text *out = f->p->out;
    const char *shared = f->p->base.dialect->shared;
    if (!frt_gpu_stages_tile(f))
        frt_line(out, "#define LOAD(row, copy) load_b(b##copy + (row) * ldb, live##copy)");
    else
        frt_line(out, "#define LOAD(row, copy) (*(%sconst pack *)(b##copy + (row) * %d))", shared,
                 tile_pitch(f));
    frt_line(out, "#define GATHER LOAD");
    frt_line(out, "#define FETCH(row, copy) load_c(c##copy + (row) * ldc, live##copy)");
    frt_line(out, "#define STORE(row, copy, value) store_c(c##copy + (row) * ldc, value, "
                  "live##copy)");
    if (f->partial_rows > 0)
        frt_line(out, "#define PARTIAL(row, copy) partials[((row) * %d + (copy)) * %d]",
                 f->p->copies, f->places);
    frt_blank_line(out);
}

static int team_threads(const frt_gpu_frame *f)
{
    return f->places * f->parts;
}

static void write_thread(const frt_gpu_frame *f)
{
    const frt_product_writer *p = f->p;
    frt_line(p->out, "const int thread = %s %% %d, lane = thread %% %d;", p->base.dialect->thread,
             team_threads(f), FRT_WARP);
    if (p->base.device->language == FRT_CUDA && f->parts > 1)
        frt_line(p->out, "const int part = __shfl_sync(~0u, thread / %d, 0); /* known uniform */",
                 f->places);
    else
        frt_line(p->out, "const int part = thread / %d;", f->places);
}

static void write_table_copy(const frt_gpu_frame *f, size_t start, size_t reals)
{
    const frt_product_writer *p = f->p;
    const frt_dialect *dialect = p->base.dialect;
    frt_line(p->out, "%sreal *const table = shared + %zu;", dialect->shared, start);
    frt_line(p->out, "#pragma unroll 8");
    frt_line(p->out, "for (int i = %s; i < %zu; i += %d)", dialect->thread,
             reals * p->real_bytes / 16, p->base.source->threads);
    frt_line(p->out, "    ((%squad *)table)[i] = ((%sconst quad *)coefs)[i];", dialect->shared,
             dialect->global);
    if (f->teams > 0 || !frt_gpu_stages_tile(f))
        frt_line(p->out, "%s", dialect->barrier);
}

/* The tile's `first` column, its `count`, and how many of them are `whole`. */
static void write_range(const frt_gpu_frame *f)
{
    const frt_product_writer *p = f->p;
    const frt_dialect *dialect = p->base.dialect;
    int columns = tile_columns(f);
    if (f->teams > 0) {
        frt_line(p->out, "const index_t team = %s / %d * %s + %s;", dialect->thread,
                 team_threads(f), dialect->blocks, dialect->block);
        frt_line(p->out, "#pragma unroll 1");
        frt_open(p->out, "for (index_t first = begin + team * %d; first < end; first += %s * %d)",
                 columns, dialect->blocks, f->teams * columns);
    } else {
        frt_line(p->out, "const index_t first = begin + %s * %d;", dialect->block, columns);
    }
    frt_line(p->out, "const int count = end - first < %d ? (int)(end - first) : %d;", columns,
             columns);
    if (grain(f) == 1) {
        frt_line(p->out, "const int whole = count;");
        return;
    }
    frt_line(p->out, "const index_t places = ((index_t)B | (index_t)C) / %d | begin | ldb | ldc;",
             p->real_bytes);
    frt_line(p->out, "const int whole = (places & %d) == 0 ? count & -%d : 0;", grain(f) - 1,
             grain(f));
}

static frt_status write_leftovers(const frt_gpu_frame *f, frt_error *err)
{
    const frt_product_writer *p = f->p;
    if (grain(f) == 1)
        return FRT_OK;
    frt_line(p->out, "/* Columns that fill no aligned pack. */");
    frt_line(p->out, "#pragma unroll 1");
    frt_open(p->out, "for (int i = thread; i < (count - whole) * %d; i += %d)",
             p->product.matrix->rows, team_threads(f));
    frt_line(p->out, "const int row = i / (count - whole);");
    frt_line(p->out, "const index_t column = first + whole + i %% (count - whole);");
    FRT_TRY(frt_product_write_entry(p, err));
    frt_close(p->out);
    /* Elsewhere every load is guarded instead: PoCL miscompiles a return before a barrier. */
    if (p->base.device->is_nvidia) {
        frt_line(p->out, "if (whole == 0)");
        frt_line(p->out, "    %s;", f->teams > 0 ? "continue" : "return");
    }
    return FRT_OK;
}

/* A thread past the last whole pack may read the first one, and writes nothing. */
static void write_pointers(const frt_gpu_frame *f, int copy)
{
    const frt_product_writer *p = f->p;
    const frt_dialect *dialect = p->base.dialect;
    int span = FRT_WARP / f->sharers;
    frt_snippet warp = frt_snippet_of("(thread %% %d / %d * %d + %d) * %d", f->places, FRT_WARP,
                                      p->copies, copy, span);
    frt_line(p->out, "const int to%d = (%s + %s) * %d;", copy, warp.text, f->c_pack, f->width);
    frt_line(p->out, "const int live%d = to%d < whole;", copy, copy);
    frt_snippet column = frt_snippet_of("first + (live%d ? to%d : 0)", copy, copy);
    frt_line(p->out, "%sreal *const c%d = C + %s;", dialect->global, copy,
             frt_product_offset(p, p->product.c, column.text).text);
    if (!frt_gpu_stages_tile(f))
        frt_line(p->out, "%sconst real *const b%d = B + %s;", dialect->global, copy,
                 frt_product_offset(p, p->product.b, column.text).text);
    else
        frt_line(p->out, "%sconst real *const b%d = shared + (%s + %s) * %d;", dialect->shared,
                 copy, warp.text, f->b_pack, f->width);
}

static frt_status set_launch_shape(const frt_gpu_frame *f, frt_error *err)
{
    const frt_product_writer *p = f->p;
    frt_source *source = p->base.source;
    if (p->base.graph->lanes % grain(f) != 0)
        return frt_fail(err, FRT_UNFIT, "packs of %d columns do not divide blocks of %d", grain(f),
                        p->base.graph->lanes);
    if (f->teams > 0 && (frt_gpu_stages_tile(f) || f->partial_rows > 0))
        return frt_fail(err, FRT_UNFIT, "teams cannot share a tile or partial sums");
    source->threads = team_threads(f) * (f->teams > 0 ? f->teams : 1);
    source->elements_per_block = tile_columns(f);
    if (f->teams > 0)
        source->max_blocks = p->base.device->units;
    return FRT_OK;
}

/* Shared memory holds the tile of B, partial sums, rings and the table, in that order. */
frt_status frt_gpu_open(const frt_gpu_frame *f, frt_error *err)
{
    frt_product_writer *p = f->p;
    const char *space = p->base.dialect->shared;
    FRT_TRY(set_launch_shape(f, err));
    size_t partials = staged_reals(f);
    size_t rings = partials + (size_t)f->partial_rows * tile_columns(f);
    size_t table = rings + (size_t)f->ring_packs * f->width * p->base.source->threads;
    size_t total = table + (f->shared_table ? p->base.source->coefs.length / p->real_bytes : 0);

    write_macros(f);
    frt_write_signature(&p->base, f->teams > 0 ? 1 : 0);
    if (total > 0 || f->shared_table)
        FRT_TRY(frt_write_shared(&p->base, "shared", total > 0 ? total : 1, err));
    if (f->declaration.text[0])
        frt_line(p->out, "%s", f->declaration.text);
    frt_product_write_names(p);
    write_thread(f);
    if (f->partial_rows > 0)
        frt_line(p->out, "%spack *const partials = (%spack *)(shared + %zu) + thread %% %d;", space,
                 space, partials, f->places);
    if (f->ring_packs > 0)
        frt_line(p->out, "pack *const ring = (pack *)(shared + %zu) + %s / %d * %d;", rings,
                 p->base.dialect->thread, FRT_WARP, f->ring_packs * FRT_WARP);
    if (f->shared_table)
        write_table_copy(f, table, total - table);
    write_range(f);
    FRT_TRY(write_leftovers(f, err));
    for (int copy = 0; copy < p->copies; copy++)
        write_pointers(f, copy);
    if (frt_gpu_stages_tile(f))
        frt_gpu_write_staging(f, tile_columns(f), tile_pitch(f));
    frt_blank_line(p->out);
    return FRT_OK;
}

frt_status frt_gpu_close(const frt_gpu_frame *f, frt_error *err)
{
    const frt_product_writer *p = f->p;
    if (p->nempty > 0) {
        frt_open(p->out, "for (int i = part * %d + %s; i < %d; i += %d)", f->sharers, f->sharer,
                 p->nempty, f->parts * f->sharers);
        frt_line(p->out, "const int row = indices[%d + i];",
                 frt_add_indices(&p->base, p->empty_rows, p->nempty));
        frt_product_write_empty_row(p);
        frt_close(p->out);
    }
    if (f->teams > 0)
        frt_close(p->out);
    return frt_write_end(&p->base, err);
}

frt_status frt_gpu_write_parts(const frt_gpu_frame *f, const frt_matrix *pattern, bool by_columns,
                               frt_part_writer *write, void *context, frt_error *err)
{
    frt_text *out = f->p->out;
    int *owners = NULL;
    frt_status st = FRT_ALLOC(owners, by_columns ? pattern->cols : pattern->rows, err);
    if (st == FRT_OK)
        st = frt_split(pattern, by_columns, f->parts, owners, err);
    for (int part = 0; part < f->parts && st == FRT_OK; part++) {
        frt_matrix share = {0};
        if (f->parts > 1)
            frt_open(out, "%sif (part == %d)", part > 0 ? "else " : "", part);
        else
            frt_open_scope(out);
        st = frt_split_part(pattern, by_columns, owners, part, &share, err);
        if (st == FRT_OK)
            st = write(f, &share, context, err);
        frt_close(out);
        frt_matrix_free(&share);
    }
    free(owners);
    return st;
}

static frt_status read_shape(frt_gpu_frame *f, frt_error *err)
{
    static const char *const orders[] = {"stream", "accumulate", NULL};
    frt_product_writer *p = f->p;
    int widest = 16 / p->real_bytes, most = p->base.device->max_block, order = 0;
    int width = frt_variant_is(p->base.variant, "mapping", "tile") ? widest : 1;
    FRT_TRY(frt_product_number(p, "width", width, width, widest, &f->width, err));
    FRT_TRY(frt_product_number(p, "copies", 1, 1, 4, &p->copies, err));
    FRT_TRY(frt_product_number(p, "block", FRT_WARP, FRT_WARP, most, &f->places, err));
    FRT_TRY(frt_product_number(p, "parts", 1, 1, most / f->places, &f->parts, err));
    FRT_TRY(frt_product_number(p, "teams", 0, 0, most / team_threads(f), &f->teams, err));
    FRT_TRY(frt_product_number(p, "ahead", 8, 0, 1024, &f->rules.ahead, err));
    FRT_TRY(frt_product_word(p, "order", orders, &order, err));
    f->rules.accumulate = order == 1;
    if (f->places % FRT_WARP != 0 || f->width == 3)
        return frt_fail(err, FRT_UNFIT, "block must be a multiple of %d, and width a power of two",
                        FRT_WARP);
    return FRT_OK;
}

frt_status frt_product_write_gpu(frt_product_writer *p, frt_error *err)
{
    enum { UNROLLED, LINES, LOOPED };
    static const char *const forms[] = {"unrolled", "lines", "looped", NULL};
    frt_gpu_frame f = {.p = p, .sharers = 1, .b_pack = "lane", .c_pack = "lane", .sharer = "0"};
    FRT_TRY(read_shape(&f, err));
    FRT_TRY(frt_gpu_read_access(&f, err));
    frt_gpu_write_access(&f);
    if (frt_variant_is(p->base.variant, "mapping", "tile"))
        return frt_gpu_write_tiles(&f, err);

    int form = 0;
    FRT_TRY(frt_product_word(p, "form", forms, &form, err));
    if (form == UNROLLED)
        return frt_gpu_write_unrolled(&f, err);
    return frt_gpu_write_loops(&f, form == LINES ? FRT_CUT_LINES : FRT_CUT_LOOPED_PANELS, err);
}
