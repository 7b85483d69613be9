/* The tensor-core instructions of the tile mapping, and the fragments of A that they take. */
#include "kernels/emit/product/gpu_tiles.h"

/* The last is no instruction: it passes the same fragments through local memory, so that devices
   without tensor cores can test this mapping. */
typedef enum instruction { M16N8K4, M16N8K8, M8N8K4, EMULATED } instruction;

static frt_status read_instruction(const frt_gpu_frame *f, int *form, frt_error *err)
{
    static const char *const forms[] = {"m16n8k4", "m16n8k8", "m8n8k4", "emulated", NULL};
    static const int capabilities[] = {90, 90, 80};
    const frt_device_info *device = f->p->base.device;
    FRT_TRY(frt_product_word(f->p, "form", forms, form, err));
    if (f->p->real_bytes != 8)
        return frt_fail(err, FRT_UNFIT, "tensor cores would round f32 inputs");
    if (*form == EMULATED && (device->language != FRT_OPENCL || f->parts > 1 || f->teams > 1))
        return frt_fail(err, FRT_UNFIT, "form=emulated needs OpenCL, one part and one team");
    if (*form != EMULATED && (!device->is_nvidia || device->capability < capabilities[*form]))
        return frt_fail(err, FRT_UNFIT, "form=%s needs an NVIDIA GPU of compute capability %d",
                        forms[*form], capabilities[*form] / 10);
    return FRT_OK;
}

static frt_status add_fragments(const frt_gpu_frame *f, frt_tiles *t, frt_error *err)
{
    const frt_tiling *tiling = &t->tiling;
    FRT_TRY(FRT_ARENA_ALLOC(&t->tiling.arena, t->fragments, tiling->tiles + 1, err));
    for (int i = 0; i < tiling->rows.count; i++)
        for (int j = 0; j < tiling->cols.count; j++) {
            int tile = (int)*frt_matrix_at(&tiling->pattern, i, j);
            if (tile == 0)
                continue;
            double values[2 * FRT_WARP];
            for (int k = 0; k < t->depth * FRT_WARP; k++) {
                int lane = k / t->depth, g = lane / FRT_QUARTET;
                int row = frt_group(&tiling->rows, i)[g % 2 * FRT_QUARTET + g / 2];
                int col =
                    frt_group(&tiling->cols, j)[k % t->depth * FRT_QUARTET + lane % FRT_QUARTET];
                values[k] = frt_padded_entry(f->p->product.matrix, row, col);
            }
            t->fragments[tile] = frt_add_coefs(&f->p->base, values, (size_t)t->depth * FRT_WARP);
        }
    return FRT_OK;
}

static void write_emulation(const frt_product_writer *p)
{
    frt_text *out = p->out;
    frt_line(out, "static inline pack exchange(__local pack *room, pack v, int lane)");
    frt_open_scope(out);
    frt_line(out, "barrier(CLK_LOCAL_MEM_FENCE);");
    frt_line(out, "room[get_local_id(0)] = v;");
    frt_line(out, "barrier(CLK_LOCAL_MEM_FENCE);");
    frt_line(out, "return room[get_local_id(0) / 32 * 32 + lane];");
    frt_close(out);
    frt_line(out, "static inline void emulate(__local pack *room, pack *low, pack *high, pack x,");
    frt_line(out, "                           %sconst real *a)", p->table_space);
    frt_open_scope(out);
    frt_line(out, "const int lane = get_local_id(0) %% 32, t = lane %% 4;");
    frt_line(out, "exchange(room, x, lane);");
    frt_open(out, "for (int k = 0; k < 4; k++)");
    frt_line(out, "*low += (a - lane)[(2 * t) * 4 + k] * room[get_local_id(0) - t + k];");
    frt_line(out, "*high += (a - lane)[(2 * t + 1) * 4 + k] * room[get_local_id(0) - t + k];");
    frt_close(out);
    frt_close(out);
    frt_line(out, "#define shuffle_pack(v, lane) exchange(room, v, lane)");
    frt_line(out, "#define multiply(low, high, x, a) emulate(room, low, high, x, a)");
}

static void write_shuffle(const frt_gpu_frame *f)
{
    frt_text *out = f->p->out;
    frt_open(out, "%s pack shuffle_pack(pack v, int lane)", f->p->base.dialect->function);
    for (const char *member = "xy"; *member; member++) {
        frt_line(out, "asm volatile(\"{ .reg .b32 l, h; mov.b64 {l, h}, %%0; \"");
        frt_line(out, "             \"shfl.sync.idx.b32 l, l, %%1, 31, -1; \"");
        frt_line(out,
                 "             \"shfl.sync.idx.b32 h, h, %%1, 31, -1; mov.b64 %%0, {l, h}; }\"");
        frt_line(out, "             : \"+d\"(v.%c) : \"r\"(lane));", *member);
    }
    frt_line(out, "return v;");
    frt_close(out);
}

static void write_multiply(const frt_gpu_frame *f, const frt_tiles *t, instruction form)
{
    static const char mma[] = "asm volatile(\"mma.sync.aligned.";
    static const char types[] = ".row.col.f64.f64.f64.f64";
    const frt_dialect *dialect = f->p->base.dialect;
    frt_text *out = f->p->out;
    frt_open(out, "%s void multiply(pack *low, pack *high, pack x, %s%sconst real *a)",
             dialect->function, t->depth == 2 ? "pack z, " : "", f->p->table_space);
    frt_line(out, "pack l = *low, h = *high;");
    if (form == M8N8K4) {
        for (const char *member = "xy"; *member; member++) {
            frt_line(out, "%sm8n8k4%s {%%0, %%1}, {%%2}, {%%3}, {%%0, %%1};\"", mma, types);
            frt_line(out, "    : \"+d\"(l.%c), \"+d\"(h.%c) : \"d\"(x.%c), \"d\"(*a));", *member,
                     *member, *member);
        }
    } else {
        if (t->depth == 2)
            frt_line(out, "const quad q = *(%sconst quad *)a;", f->p->table_space);
        frt_line(out, "%sm16n8k%d%s {%%0, %%1, %%2, %%3}, %s, {%%0, %%1, %%2, %%3};\"", mma,
                 FRT_QUARTET * t->depth, types,
                 t->depth == 2 ? "{%4, %5, %6, %7}, {%8, %9}" : "{%4, %5}, {%6}");
        frt_line(out, "    : \"+d\"(l.x), \"+d\"(h.x), \"+d\"(l.y), \"+d\"(h.y)");
        frt_line(out, "    : \"d\"(x.x), \"d\"(x.y), %s);",
                 t->depth == 2 ? "\"d\"(z.x), \"d\"(z.y), \"d\"(q.x), \"d\"(q.y)" : "\"d\"(*a)");
    }
    frt_line(out, "*low = l;");
    frt_line(out, "*high = h;");
    frt_close(out);
}

frt_status frt_tiles_prepare(const frt_gpu_frame *f, frt_tiles *out, frt_error *err)
{
    enum { TILE_COST = 4 }; /* to a compiler, in multiplications */
    const frt_product_writer *p = f->p;
    int form = 0;
    FRT_TRY(read_instruction(f, &form, err));
    out->emulated = form == EMULATED;
    out->depth = form == M16N8K8 ? 2 : 1;
    FRT_TRY(frt_tiling_create(p->product.matrix, FRT_TILE_ROWS, FRT_QUARTET * out->depth,
                              &out->tiling, err));
    FRT_TRY(frt_product_check_size(p, (int64_t)out->tiling.tiles * TILE_COST, err));
    if (out->emulated) {
        write_emulation(p);
    } else {
        write_shuffle(f);
        write_multiply(f, out, (instruction)form);
    }
    return add_fragments(f, out, err);
}
