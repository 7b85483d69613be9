/* Products on CPUs. A thread takes a chunk of columns, and sweeps one piece of the matrix at a time
   along it. So only a few rows stream at once, each for long enough to suit the hardware's
   prefetcher, and rows that later pieces need again are still in cache. */
#include "kernels/emit/product/cpu.h"

enum {
    MOST_STACK_BYTES = 3 << 19, /* OpenMP threads have 2 MiB at least */
    PACKED_TOGETHER = 8         /* rows */
};

static frt_status read_variant(frt_cpu_frame *f, frt_error *err)
{
    static const char *const forms[] = {"lines", "unrolled", "looped", NULL};
    static const frt_cut cuts[] = {FRT_CUT_LINES, FRT_CUT_UNROLLED_PANELS, FRT_CUT_LOOPED_PANELS};
    static const char *const stores[] = {"cached", "streaming", "buffered", NULL};
    frt_product_writer *p = f->p;
    int form = 0, store = 0, height = 0, bytes = 0, native = p->base.device->vector_bytes;
    FRT_TRY(frt_product_word(p, "form", forms, &form, err));
    FRT_TRY(frt_product_word(p, "store", stores, &store, err));
    FRT_TRY(frt_product_number(p, "rows", 6, 1, 64, &height, err));
    FRT_TRY(frt_product_number(p, "vector", native, p->real_bytes, native, &bytes, err));
    FRT_TRY(frt_product_number(p, "copies", 1, 1, 8, &p->copies, err));
    FRT_TRY(frt_product_number(p, "chunk", 256, 1, 1 << 16, &f->chunk, err));
    FRT_TRY(frt_product_number(p, "pack", 0, 0, 1, &f->packs, err));
    FRT_TRY(frt_product_number(p, "prefetch", 0, 0, 64, &f->prefetch, err));
    FRT_TRY(frt_product_number(p, "overlap", 0, 0, 1, &f->overlap, err));
    FRT_TRY(frt_product_number(p, "pin", 0, 0, 1, &p->pins, err));
    if ((bytes & (bytes - 1)) != 0)
        return frt_fail(err, FRT_UNFIT, "vector must be a power of two, not %d", bytes);

    if (store == FRT_STORE_BUFFERED && p->base.graph->lanes != 0)
        return frt_fail(err, FRT_UNFIT, "store=buffered takes only the row-major layout");

    f->store = (frt_cpu_store)store;
    f->height = height;
    f->lanes = bytes / p->real_bytes;
    f->step = f->lanes * p->copies;
    int block = p->base.graph->lanes;
    if (block % f->step != 0)
        return frt_fail(err, FRT_UNFIT, "steps of %d columns do not divide blocks of %d", f->step,
                        block);
    int unit = block > 0 ? block : f->step;
    f->chunk = (f->chunk + unit - 1) / unit * unit;
    return frt_loops_create(p, cuts[form], height, &f->loops, err);
}

/* Scratch memory, in packs for each step of a chunk. Odd counts spread the steps over the cache. */
static int strip_packs(const frt_cpu_frame *f)
{
    return f->packs ? (f->p->product.matrix->cols | 1) * f->p->copies : 0;
}

static int partial_packs(const frt_cpu_frame *f)
{
    return f->loops.passes > 1 ? f->p->product.matrix->rows * f->p->copies : 0;
}

static int64_t scratch_packs(const frt_cpu_frame *f)
{
    int64_t steps = f->chunk / f->step;
    return strip_packs(f) * steps + partial_packs(f) * (steps | 1);
}

static int64_t stack_bytes(const frt_cpu_frame *f)
{
    return scratch_packs(f) * f->lanes * f->p->real_bytes + frt_cpu_box_bytes(f);
}

/* Short of registers, GCC reads an operand from memory again in every multiplication that uses it,
   and the loads become the limit. It cannot do that with what an asm has given it. */
static void write_pinned(const frt_cpu_frame *f)
{
    frt_text *out = f->p->out;
    frt_open(out, "%s pack pinned(pack value)", f->p->base.dialect->function);
    if (frt_cpu_pack_bits(f) >= 128) {
        frt_line(out, "#if defined(%s)", frt_cpu_x86_macro(f));
        frt_line(out, "__asm__ volatile(\"\" : \"+v\"(value));");
        frt_line(out, "#endif");
    }
    frt_line(out, "return value;");
    frt_close(out);
}

static void write_prelude(const frt_cpu_frame *f)
{
    frt_text *out = f->p->out;
    int copies = f->p->copies;
    frt_write_vector_types(&f->p->base, f->lanes);
    frt_line(out, "typedef vreal pack;");
    frt_line(out, "enum { STEP = %d, CHUNK = %d };", f->step, f->chunk);
    frt_line(out, "#define ZERO splat(0)");
    frt_line(out, "#define B_AT(row, copy) (b_##row + b_at + (copy) * %d)", f->lanes);
    frt_line(out, "#define C_AT(row, copy) (c_##row + c_at + (copy) * %d)", f->lanes);
    frt_line(out,
             "#define READ(row, copy) (*(const ureal *)(B + b_at + (row) * ldb + (copy) * %d))",
             f->lanes);
    frt_line(out, "#define STRIP(row, copy) (strip + (index_t)(row) * %d)[copy]", copies);
    frt_line(out, "#define PARTIAL(row, copy) scratch[%d + ((row) * %d + step) * %d + (copy)]",
             strip_packs(f) * (f->chunk / f->step), f->chunk / f->step | 1, copies);
    frt_line(out, "#define LOAD(row, copy) %s",
             f->packs ? "STRIP(row, copy)" : "(*(const ureal *)B_AT(row, copy))");
    frt_line(out, "#define GATHER %s", f->packs ? "STRIP" : "READ");
    frt_line(out, "#define FETCH(row, copy) (*(const ureal *)C_AT(row, copy))");
    if (f->p->pins)
        write_pinned(f);
    frt_cpu_write_prefetch(f);
    frt_cpu_write_store(f);
    frt_blank_line(out);
}

/* Names the start of a row. The empty asm keeps it one register, however often it is used. */
static void name_row(const frt_cpu_frame *f, int operand, frt_snippet row)
{
    const frt_product_writer *p = f->p;
    char letter = operand == p->product.b ? 'b' : 'c';
    frt_line(p->out, "%sreal *%c_%s = %c + %s * ld%c;", letter == 'b' ? "const " : "", letter,
             row.text, letter == 'b' ? 'B' : 'C', row.text, letter);
    if (p->base.graph->lanes == 0)
        frt_line(p->out, "__asm__(\"\" : \"+r\"(%c_%s));", letter, row.text);
}

/* Opens the loop along a chunk. */
static void open_sweep(const frt_cpu_frame *f)
{
    const frt_product_writer *p = f->p;
    frt_open(p->out, "for (index_t step = 0; step < sweep; step++)");
    frt_line(p->out, "const index_t b_at = %s;",
             frt_product_offset(p, p->product.b, "first + step * STEP").text);
    frt_line(p->out, "const index_t c_at = %s;",
             frt_product_offset(p, p->product.c, "first + step * STEP").text);
    if (f->packs)
        frt_line(p->out, "pack *const strip = scratch + step * %d;", strip_packs(f));
}

/* Each loop is a function of its own: compilers are slow on one long one. */
static void open_function(const frt_cpu_frame *f, frt_snippet name)
{
    frt_text *out = f->p->out;
    int lanes = f->p->base.graph->lanes;
    frt_line(out, "static __attribute__((noinline)) void %s(", name.text);
    frt_line(out, "    const real *B, index_t ldb, real *C, index_t ldc, real alpha, real beta,");
    frt_line(out, "    const real *coefs, const int *indices, index_t first, index_t sweep,");
    frt_line(out, "    pack *scratch, char *boxes, int streams)");
    frt_open_scope(out);
    if (f->store == FRT_STORE_STREAMING)
        frt_line(out, "__asm__(\"\" : \"+r\"(streams));");
    if (lanes > 0)
        frt_line(out, "ldb = ldc = %d;", lanes);
}

static void close_levels(frt_text *out, int levels)
{
    while (levels-- > 0)
        frt_close(out);
    frt_blank_line(out);
}

static void name_rows(const frt_cpu_frame *f, const frt_loop *loop, int pieces_before)
{
    const frt_product_writer *p = f->p;
    for (int i = 0; i < f->share; i++) {
        frt_line(p->out, "const int next%d = indices[%d + piece * %d];", i,
                 f->shares + pieces_before * f->share + i, f->share);
        name_row(f, p->product.b, frt_snippet_of("next%d", i));
    }
    for (int j = 0; loop->batch && j < loop->batch->block.cols; j++)
        name_row(f, p->product.b, frt_snippet_of("in%d", j));
    for (int i = 0; i < loop->height; i++) {
        name_row(f, p->product.c, frt_snippet_of("out%d", i));
        if (frt_loop_finishes(loop, i))
            frt_cpu_open_box(f, frt_snippet_of("out%d", i).text, i);
    }
}

static frt_status write_loop(const frt_cpu_frame *f, int index, int pieces_before, frt_error *err)
{
    const frt_loop *loop = &f->loops.items[index];
    frt_text *out = f->p->out;
    open_function(f, frt_snippet_of("pieces%d", index));
    frt_open(out, "for (int piece = 0; piece < %d; piece++)", loop->count);
    frt_loop_write_head(f->p, loop);
    name_rows(f, loop, pieces_before);
    open_sweep(f);
    frt_asides prefetches;
    FRT_TRY(frt_cpu_list_prefetches(f, loop, &prefetches, err));
    frt_step_rules rules = {.accumulate = true};
    FRT_TRY(frt_loop_write_body(f->p, loop, rules, prefetches, err));
    frt_close(out);
    for (int i = 0; i < loop->height; i++)
        if (frt_loop_finishes(loop, i))
            frt_cpu_empty_box(f, frt_snippet_of("out%d", i).text);
    close_levels(out, 2);
    return FRT_OK;
}

static void write_packing(const frt_cpu_frame *f)
{
    const frt_product_writer *p = f->p;
    open_function(f, frt_snippet_of("pack_strips"));
    frt_open(p->out, "for (int group = 0; group < %d; group += %d)", p->nused, PACKED_TOGETHER);
    open_sweep(f);
    frt_open(p->out, "for (int i = group; i < group + %d && i < %d; i++)", PACKED_TOGETHER,
             p->nused);
    frt_line(p->out, "const int row = indices[%d + i];",
             frt_add_indices(&p->base, p->used_cols, p->nused));
    for (int copy = 0; copy < p->copies; copy++)
        frt_line(p->out, "STRIP(row, %d) = READ(row, %d);", copy, copy);
    close_levels(p->out, 4);
}

static void write_empty_rows(const frt_cpu_frame *f)
{
    const frt_product_writer *p = f->p;
    open_function(f, frt_snippet_of("empty_rows"));
    frt_open(p->out, "for (int i = 0; i < %d; i++)", p->nempty);
    frt_line(p->out, "const int row = indices[%d + i];",
             frt_add_indices(&p->base, p->empty_rows, p->nempty));
    name_row(f, p->product.c, frt_snippet_of("row"));
    frt_cpu_open_box(f, "row", 0);
    open_sweep(f);
    frt_product_write_empty_row(p);
    frt_close(p->out);
    frt_cpu_empty_box(f, "row");
    close_levels(p->out, 2);
}

static frt_status write_functions(frt_cpu_frame *f, frt_error *err)
{
    FRT_TRY(frt_cpu_deal_shares(f, err));
    if (f->packs)
        write_packing(f);
    if (f->p->nempty > 0)
        write_empty_rows(f);
    for (int i = 0, before = 0; i < f->loops.count; before += f->loops.items[i++].count)
        FRT_TRY(write_loop(f, i, before, err));
    return FRT_OK;
}

static void write_chunks(const frt_cpu_frame *f)
{
    static const char arguments[] =
        "B, ldb, C, ldc, alpha, beta, coefs, indices, first, sweep, scratch, boxes, streams";
    frt_text *out = f->p->out;
    frt_line(out, "pack scratch[%lld] __attribute__((aligned(%d)));",
             (long long)scratch_packs(f) + 1, FRT_CACHE_LINE);
    frt_line(out, "char boxes[%lld] __attribute__((aligned(%d)));",
             (long long)frt_cpu_box_bytes(f) + 1, FRT_CACHE_LINE);
    frt_line(out, "#pragma omp for schedule(static) nowait");
    frt_open(out, "for (index_t first = start; first < stop; first += CHUNK)");
    frt_line(out, "const index_t sweep = (stop - first < CHUNK ? stop - first : CHUNK) / STEP;");
    if (f->packs)
        frt_line(out, "pack_strips(%s);", arguments);
    for (int i = 0; i < f->loops.count; i++)
        frt_line(out, "pieces%d(%s);", i, arguments);
    if (f->p->nempty > 0)
        frt_line(out, "empty_rows(%s);", arguments);
    frt_close(out);
    if (f->store != FRT_STORE_CACHED)
        frt_line(out, "__atomic_thread_fence(__ATOMIC_SEQ_CST);");
}

static frt_status write_kernel(const frt_cpu_frame *f, frt_error *err)
{
    const frt_product_writer *p = f->p;
    frt_write_signature(&p->base, 0);
    frt_product_write_names(p);
    frt_cpu_write_range(f);
    frt_line(p->out, "#pragma omp parallel if (end - begin > CHUNK)");
    frt_open_scope(p->out);
    write_chunks(f);
    frt_line(p->out, "/* The columns before and after the whole steps. */");
    frt_line(p->out, "#pragma omp for schedule(static) nowait");
    frt_open(p->out, "for (int row = 0; row < %d; row++)", p->product.matrix->rows);
    frt_open(p->out, "for (index_t i = begin; i < end - (stop - start); i++)");
    frt_line(p->out, "const index_t column = i < start ? i : i + (stop - start);");
    FRT_TRY(frt_product_write_entry(p, err));
    for (int level = 0; level < 3; level++)
        frt_close(p->out);
    return frt_write_end(&p->base, err);
}

frt_status frt_product_write_cpu(frt_product_writer *p, frt_error *err)
{
    frt_cpu_frame f = {.p = p};
    frt_status st = read_variant(&f, err);
    if (st == FRT_OK && stack_bytes(&f) > MOST_STACK_BYTES)
        st = frt_fail(err, FRT_UNFIT, "chunks of %d columns need over %d bytes of scratch memory",
                      f.chunk, MOST_STACK_BYTES);
    if (st == FRT_OK) {
        write_prelude(&f);
        st = write_functions(&f, err);
    }
    if (st == FRT_OK)
        st = write_kernel(&f, err);
    frt_loops_free(&f.loops);
    return st;
}
