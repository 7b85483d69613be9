/* How a GPU's threads reach B and C: packs, cache hints, and copies into shared memory. */
#include "kernels/emit/product/gpu.h"

static const char *const load_names[] = {"cached", "l2", "once", "bypass", "wide", NULL};
static const char *const store_names[] = {"cached", "l2", "once", "through", NULL};

/* PTX for each of those. C is not constant, so it may not take the read-only path. */
static const struct {
    const char *b, *c;
    int capability;
} load_hints[] = {
    {".nc", "", 0},
    {".cg", ".cg", 0},
    {".cs", ".cs", 0},
    {".nc.L1::no_allocate", ".L1::no_allocate", 70},
    {".nc.L1::no_allocate.L2::256B", ".L1::no_allocate.L2::256B", 80},
};
static const char *const store_hints[] = {"", ".cg", ".cs", ".wt"};

frt_status frt_gpu_read_access(frt_gpu_frame *f, frt_error *err)
{
    static const char *const stages[] = {"none", "shared", "async", "bulk", "ring", NULL};
    static const char *const tables[] = {"global", "shared", NULL};
    static const int stage_capability[] = {0, 0, 80, 90, 80};
    const frt_device_info *device = f->p->base.device;
    int stage = 0;
    FRT_TRY(frt_product_word(f->p, "load", load_names, &f->load_hint, err));
    FRT_TRY(frt_product_word(f->p, "store", store_names, &f->store_hint, err));
    FRT_TRY(frt_product_word(f->p, "stage", stages, &stage, err));
    FRT_TRY(frt_product_word(f->p, "table", tables, &f->shared_table, err));
    f->stage = (frt_stage)stage;
    if (f->shared_table) {
        f->p->table = "table";
        f->p->table_space = f->p->base.dialect->shared;
    }

    if ((f->load_hint > 0 || f->store_hint > 0) && !device->is_nvidia)
        return frt_fail(err, FRT_UNFIT, "cache hints need an NVIDIA GPU");
    if (device->capability < load_hints[f->load_hint].capability)
        return frt_fail(err, FRT_UNFIT, "%s is too old for load=%s", device->name,
                        load_names[f->load_hint]);
    if (stage >= FRT_STAGE_ASYNC &&
        (device->language != FRT_CUDA || device->capability < stage_capability[stage]))
        return frt_fail(err, FRT_UNFIT, "stage=%s needs CUDA and compute capability %d",
                        stages[stage], stage_capability[stage] / 10);
    if (stage == FRT_STAGE_RING && !frt_variant_is(f->p->base.variant, "mapping", "tile"))
        return frt_fail(err, FRT_UNFIT, "stage=ring needs mapping=tile");
    if (stage == FRT_STAGE_BULK && f->p->base.graph->lanes != 0)
        return frt_fail(err, FRT_UNFIT, "stage=bulk takes only the row-major layout");
    return FRT_OK;
}

/* For each real of a pack, with commas between: `before`, its member if a pack has any, and
   `after`. */
static frt_snippet for_each_real(const frt_gpu_frame *f, const char *before, const char *after)
{
    static const char *const members[] = {".x", ".y", ".z", ".w"};
    frt_snippet list = {""};
    for (int i = 0; i < f->width; i++)
        list = frt_snippet_of("%s%s%s%s%s", list.text, i > 0 ? ", " : "", before,
                              f->width > 1 ? members[i] : "", after);
    return list;
}

/* CUDA's vector types have no arithmetic of their own. */
static void write_cuda_operators(const frt_gpu_frame *f)
{
    frt_text *out = f->p->out;
    const char *function = f->p->base.dialect->function;
    frt_open(out, "%s pack operator*(real a, pack v)", function);
    frt_line(out, "return {%s};", for_each_real(f, "a * v", "").text);
    frt_close(out);
    frt_open(out, "%s pack operator+(pack u, pack v)", function);
    frt_line(out, "return {u.x + v.x, u.y + v.y%s};", f->width > 2 ? ", u.z + v.z, u.w + v.w" : "");
    frt_close(out);
}

static void write_types(const frt_gpu_frame *f)
{
    const frt_product_writer *p = f->p;
    const char *real = p->real_bytes == 8 ? "double" : "float";
    bool is_cuda = p->base.device->language == FRT_CUDA;
    frt_line(p->out, "typedef %s%d quad;", real, 16 / p->real_bytes);
    if (f->width == 1)
        frt_line(p->out, "typedef real pack;");
    else
        frt_line(p->out, "typedef %s%d pack;", real, f->width);
    frt_line(p->out, "#define ZERO %s", is_cuda ? "pack{}" : "((pack)(0))");
    if (is_cuda && f->width > 1)
        write_cuda_operators(f);
}

/* A pack in PTX: its type, its registers as operands from %0 on, and their constraint. */
typedef struct ptx_pack {
    frt_snippet type;
    const char *registers;
    char constraint;
} ptx_pack;

static ptx_pack ptx_pack_of(const frt_gpu_frame *f)
{
    static const char *const vectors[] = {"", ".v2", ".v4"};
    static const char *const registers[] = {"%0", "{%0, %1}", "{%0, %1, %2, %3}"};
    int bits = 8 * f->p->real_bytes;
    return (ptx_pack){frt_snippet_of("%s.f%d", vectors[f->width / 2], bits),
                      registers[f->width / 2], bits == 64 ? 'd' : 'f'};
}

static void write_load(const frt_gpu_frame *f, const char *name, const char *hint)
{
    const frt_product_writer *p = f->p;
    const frt_dialect *dialect = p->base.dialect;
    frt_open(p->out, "%s pack %s(%sconst real *from, int live)", dialect->function, name,
             dialect->global);
    if (p->base.device->is_nvidia) {
        ptx_pack pack = ptx_pack_of(f);
        frt_snippet operand = frt_snippet_of("\"=%c\"(v", pack.constraint);
        frt_line(p->out, "pack v;");
        frt_line(p->out, "asm volatile(\"ld.global%s%s %s, [%%%d];\" : %s : \"l\"(from));", hint,
                 pack.type.text, pack.registers, f->width,
                 for_each_real(f, operand.text, ")").text);
        frt_line(p->out, "return v;");
    } else {
        frt_line(p->out, "return live ? *(%sconst pack *)from : ZERO;", dialect->global);
    }
    frt_close(p->out);
}

/* In PTX the store is predicated, so that the code around it stays one straight line. */
static void write_store(const frt_gpu_frame *f)
{
    const frt_product_writer *p = f->p;
    const frt_dialect *dialect = p->base.dialect;
    frt_open(p->out, "%s void store_c(%sreal *to, pack v, int live)", dialect->function,
             dialect->global);
    if (p->base.device->is_nvidia) {
        ptx_pack pack = ptx_pack_of(f);
        frt_snippet operand = frt_snippet_of("\"%c\"(v", pack.constraint);
        frt_line(p->out, "asm volatile(\"{ .reg .pred p; setp.ne.s32 p, %%%d, 0; \"", f->width + 1);
        frt_line(p->out, "             \"@p st.global%s%s [%%%d], %s; }\"",
                 store_hints[f->store_hint], pack.type.text, f->width, pack.registers);
        frt_line(p->out, "             :: %s, \"l\"(to), \"r\"(live));",
                 for_each_real(f, operand.text, ")").text);
    } else {
        frt_line(p->out, "if (live)");
        frt_line(p->out, "    *(%spack *)to = v;", dialect->global);
    }
    frt_close(p->out);
}

void frt_gpu_write_access(const frt_gpu_frame *f)
{
    write_types(f);
    write_load(f, "load_b", load_hints[f->load_hint].b);
    write_load(f, "load_c", load_hints[f->load_hint].c);
    write_store(f);
}

static frt_snippet used_row(const frt_product_writer *p, const char *index)
{
    if (p->nused == p->product.matrix->cols)
        return frt_snippet_of("%s", index);
    return frt_snippet_of("indices[%d + %s]", frt_add_indices(&p->base, p->used_cols, p->nused),
                          index);
}

/* The copy engine moves each row, and counts the bytes into a barrier. */
static void write_bulk_copies(const frt_gpu_frame *f, int pitch)
{
    const frt_product_writer *p = f->p;
    frt_text *out = p->out;
    frt_line(out, "const unsigned tile = __cvta_generic_to_shared(shared);");
    frt_line(out, "const unsigned arrival = tile + %d, bytes = whole * %d;",
             p->product.matrix->cols * pitch * p->real_bytes, p->real_bytes);
    frt_open(out, "if (thread == 0)");
    frt_line(out, "asm volatile(\"mbarrier.init.shared::cta.b64 [%%0], 1;\"");
    frt_line(out, "             \"mbarrier.arrive.expect_tx.shared::cta.b64 _, [%%0], %%1;\"");
    frt_line(out, "             \"fence.proxy.async.shared::cta;\"");
    frt_line(out, "             :: \"r\"(arrival), \"r\"(bytes * %d) : \"memory\");", p->nused);
    frt_close(out);
    frt_line(out, "%s", p->base.dialect->barrier);
    int warps = p->base.source->threads / FRT_WARP;
    frt_open(out, "for (int i = lane * %d + thread / %d; i < %d; i += %d)", warps, FRT_WARP,
             p->nused, p->base.source->threads);
    frt_line(out, "const int row = %s;", used_row(p, "i").text);
    frt_line(out, "asm volatile(\"cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
                  "bytes [%%0], [%%1], %%2, [%%3];\"");
    frt_line(out, "             :: \"r\"(tile + row * %d), \"l\"(B + row * ldb + first),",
             pitch * p->real_bytes);
    frt_line(out, "                \"r\"(bytes), \"r\"(arrival) : \"memory\");");
    frt_close(out);
    frt_line(out, "for (int arrived = 0; !arrived;)");
    frt_line(out, "    asm volatile(\"{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, "
                  "[%%1], 0; selp.s32 %%0, 1, 0, p; }\"");
    frt_line(out, "                 : \"=r\"(arrived) : \"r\"(arrival) : \"memory\");");
    frt_line(out, "__syncwarp();");
}

void frt_gpu_write_staging(const frt_gpu_frame *f, int columns, int pitch)
{
    const frt_product_writer *p = f->p;
    const frt_dialect *dialect = p->base.dialect;
    frt_text *out = p->out;
    if (f->stage == FRT_STAGE_BULK) {
        write_bulk_copies(f, pitch);
        return;
    }
    int reals = 16 / p->real_bytes, quads = columns / reals;
    frt_line(out, "#pragma unroll 8");
    frt_open(out, "for (int i = thread; i < %d; i += %d)", p->nused * quads,
             p->base.source->threads);
    frt_line(out, "const int row = %s, j = i %% %d * %d;",
             used_row(p, frt_snippet_of("i / %d", quads).text).text, quads, reals);
    frt_line(out, "%sconst real *const from = B + row * ldb + %s;", dialect->global,
             frt_product_offset(p, p->product.b, "first + (j < whole ? j : 0)").text);
    frt_line(out, "%sreal *const to = shared + row * %d + j;", dialect->shared, pitch);
    if (f->stage == FRT_STAGE_ASYNC) {
        frt_line(out, "asm volatile(\"cp.async.cg.shared.global [%%0], [%%1], 16;\"");
        frt_line(out,
                 "             :: \"r\"((unsigned)__cvta_generic_to_shared(to)), \"l\"(from));");
    } else {
        frt_line(out, "%s*(%squad *)to = *(%sconst quad *)from;",
                 p->base.device->is_nvidia ? "" : "if (j < whole) ", dialect->shared,
                 dialect->global);
    }
    frt_close(out);
    if (f->stage == FRT_STAGE_ASYNC)
        frt_line(out, "asm volatile(\"cp.async.wait_all;\" ::: \"memory\");");
    frt_line(out, "%s", dialect->barrier);
}
