/* The tile mapping: FP64 tensor cores compute the transpose, C' = B' A'.

   An instruction takes 16 columns of 4 rows of B and an 8 x 4 tile of A, and adds to 16 columns of
   8 rows of C. In PTX's m16n8k4 layout, with g = lane / 4 and t = lane % 4, a thread holds

       of the first operand   (g, t) and (g + 8, t)
       of the second          (t, g)
       of the result          (g, 2t), (g, 2t + 1), (g + 8, 2t) and (g + 8, 2t + 1).

   Calling its rows g and g + 8 the columns 2g and 2g + 1 makes every access a 16-byte pack, and
   calling its columns 2t and 2t + 1 the rows t and t + 4 of the tile makes C two `quartets` of
   rows, laid out as B's are. Tiles gather any rows and columns of A, and empty ones are skipped. */
#include <stdlib.h>

#include "kernels/emit/product/gpu.h"
#include "kernels/emit/product/groups.h"

enum { QUARTET = 4, TILE_ROWS = 8 };

/* The last is no instruction: it passes the same fragments through local memory, so that devices
   without tensor cores can test this mapping. */
typedef enum instruction { M16N8K4, M16N8K8, M8N8K4, EMULATED } instruction;

typedef struct tiles {
    instruction instruction;
    int depth;   /* quartets of B in a tile */
    int regroup; /* shuffles let eight neighbouring lanes move 128 neighbouring bytes */
    frt_tiling tiling;
    int *fragments; /* for each tile: where it starts in `coefs` */
} tiles;

static frt_status read_variant(const frt_gpu_frame *f, tiles *t, frt_error *err)
{
    static const char *const forms[] = {"m16n8k4", "m16n8k8", "m8n8k4", "emulated", NULL};
    static const int capabilities[] = {90, 90, 80};
    const frt_device_info *device = f->p->base.device;
    int form = 0;
    FRT_TRY(frt_product_word(f->p, "form", forms, &form, err));
    FRT_TRY(frt_product_number(f->p, "regroup", 0, 0, 1, &t->regroup, err));
    t->instruction = (instruction)form;
    t->depth = form == M16N8K8 ? 2 : 1;
    if (f->p->real_bytes != 8)
        return frt_fail(err, FRT_UNFIT, "tensor cores would round f32 inputs");
    if (form == EMULATED && (device->language != FRT_OPENCL || f->parts > 1))
        return frt_fail(err, FRT_UNFIT, "form=emulated needs OpenCL and parts=1");
    if (form != EMULATED && (!device->is_nvidia || device->capability < capabilities[form]))
        return frt_fail(err, FRT_UNFIT, "form=%s needs an NVIDIA GPU of compute capability %d",
                        forms[form], capabilities[form] / 10);
    return FRT_OK;
}

static frt_status add_fragments(const frt_gpu_frame *f, tiles *t, frt_error *err)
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
                int lane = k / t->depth, g = lane / QUARTET;
                int row = frt_group(&tiling->rows, i)[g % 2 * QUARTET + g / 2];
                int col = frt_group(&tiling->cols, j)[k % t->depth * QUARTET + lane % QUARTET];
                values[k] = frt_padded_entry(f->p->product.matrix, row, col);
            }
            t->fragments[tile] = frt_add_coefs(&f->p->base, values, (size_t)t->depth * FRT_WARP);
        }
    return FRT_OK;
}

static void write_emulation(frt_text *out)
{
    frt_line(out, "static inline pack exchange(__local pack *room, pack v, int lane)");
    frt_open_scope(out);
    frt_line(out, "barrier(CLK_LOCAL_MEM_FENCE);");
    frt_line(out, "room[get_local_id(0)] = v;");
    frt_line(out, "barrier(CLK_LOCAL_MEM_FENCE);");
    frt_line(out, "return room[get_local_id(0) / 32 * 32 + lane];");
    frt_close(out);
    frt_line(out, "static inline void emulate(__local pack *room, pack *low, pack *high, pack x,");
    frt_line(out, "                           __global const real *a)");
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

static void write_multiply(const frt_gpu_frame *f, const tiles *t)
{
    static const char mma[] = "asm volatile(\"mma.sync.aligned.";
    static const char types[] = ".row.col.f64.f64.f64.f64";
    const frt_dialect *dialect = f->p->base.dialect;
    frt_text *out = f->p->out;
    frt_open(out, "%s void multiply(pack *low, pack *high, pack x, %s%sconst real *a)",
             dialect->function, t->depth == 2 ? "pack z, " : "", dialect->global);
    frt_line(out, "pack l = *low, h = *high;");
    if (t->instruction == M8N8K4) {
        for (const char *member = "xy"; *member; member++) {
            frt_line(out, "%sm8n8k4%s {%%0, %%1}, {%%2}, {%%3}, {%%0, %%1};\"", mma, types);
            frt_line(out, "    : \"+d\"(l.%c), \"+d\"(h.%c) : \"d\"(x.%c), \"d\"(*a));", *member,
                     *member, *member);
        }
    } else {
        if (t->depth == 2)
            frt_line(out, "const quad q = *(%sconst quad *)a;", dialect->global);
        frt_line(out, "%sm16n8k%d%s {%%0, %%1, %%2, %%3}, %s, {%%0, %%1, %%2, %%3};\"", mma,
                 QUARTET * t->depth, types,
                 t->depth == 2 ? "{%4, %5, %6, %7}, {%8, %9}" : "{%4, %5}, {%6}");
        frt_line(out, "    : \"+d\"(l.x), \"+d\"(h.x), \"+d\"(l.y), \"+d\"(h.y)");
        frt_line(out, "    : \"d\"(x.x), \"d\"(x.y), %s);",
                 t->depth == 2 ? "\"d\"(z.x), \"d\"(z.y), \"d\"(q.x), \"d\"(q.y)" : "\"d\"(*a)");
    }
    frt_line(out, "*low = l;");
    frt_line(out, "*high = h;");
    frt_close(out);
}

/* The member of a quartet that `index` picks. Padding repeats the group's first. */
static frt_snippet pick(const int *group, int quartet, const char *index)
{
    const int *rows = group + (size_t)quartet * QUARTET;
    int spacing = rows[1] - rows[0];
    unsigned long long packed = 0;
    bool is_even = true;
    for (int i = 0; i < QUARTET; i++) {
        is_even &= rows[i] >= 0 && rows[i] == rows[0] + i * spacing;
        packed |= (unsigned long long)(rows[i] >= 0 ? rows[i] : group[0]) << 16 * i;
    }
    if (is_even)
        return frt_snippet_of("%d + (index_t)%s * %d", rows[0], index, spacing);
    return frt_snippet_of("(int)((index_t)0x%llx >> 16 * %s) & 0xffff", packed, index);
}

static bool shuffles_b(const frt_gpu_frame *f, const tiles *t)
{
    return t->regroup && f->stage == FRT_STAGE_NONE;
}

static void write_load(const frt_gpu_frame *f, const tiles *t, int input, int copy)
{
    const int *group = frt_group(&t->tiling.cols, input);
    const char *index = f->stage == FRT_STAGE_NONE ? "sharer" : "(lane % 4)";
    for (int quartet = 0; quartet < t->depth; quartet++)
        frt_line(f->p->out, "pack %c%d_%d = LOAD(%s, %d);", "xz"[quartet], input, copy,
                 pick(group, quartet, index).text, copy);
}

static void write_term(const frt_gpu_frame *f, const tiles *t, frt_step step, bool first_use,
                       int copy)
{
    frt_text *out = f->p->out;
    for (int quartet = 0; quartet < t->depth && first_use && shuffles_b(f, t); quartet++) {
        frt_snippet name = frt_snippet_of("%c%d_%d", "xz"[quartet], step.input, copy);
        frt_line(out, "%s = shuffle_pack(%s, lane %% 4 * 8 + lane / 4);", name.text, name.text);
    }
    frt_snippet sums = frt_snippet_of("%d_%d", step.output, copy);
    if (step.kind == FRT_STEP_FIRST)
        frt_line(out, "pack low%s = ZERO, high%s = ZERO;", sums.text, sums.text);
    frt_snippet deeper = frt_snippet_of(", z%d_%d", step.input, copy);
    int tile = (int)*frt_matrix_at(&t->tiling.pattern, step.output, step.input);
    frt_line(out, "multiply(&low%s, &high%s, x%d_%d%s, fragments + %d);", sums.text, sums.text,
             step.input, copy, t->depth == 2 ? deeper.text : "", t->fragments[tile]);
}

static void write_output(const frt_gpu_frame *f, const tiles *t, frt_step step, int copy)
{
    static const char *const halves[] = {"low", "high"};
    frt_text *out = f->p->out;
    const int *group = frt_group(&t->tiling.rows, step.output);
    int size = frt_group_size(&t->tiling.rows, step.output);
    for (int half = 0; half * QUARTET < size; half++) {
        frt_snippet row = pick(group, half, "sharer");
        frt_snippet sum = frt_snippet_of("%s%d_%d", halves[half], step.output, copy);
        frt_snippet old = frt_snippet_of("old_%s", sum.text);
        if (step.kind == FRT_STEP_FETCH) {
            frt_line(out, "const pack %s = FETCH(%s, %d);", old.text, row.text, copy);
            continue;
        }
        if (t->regroup)
            frt_line(out, "%s = shuffle_pack(%s, lane %% 8 * 4 + lane / 8);", sum.text, sum.text);
        int rows = size - half * QUARTET;
        frt_snippet limit = frt_snippet_of(" && sharer < %d", rows);
        frt_line(out, "store_c(c%d + (%s) * ldc, %s, live%d%s);", copy, row.text,
                 frt_product_result(f->p, sum.text, old.text).text, copy,
                 rows < QUARTET ? limit.text : "");
    }
}

static frt_status write_share(const frt_gpu_frame *f, const frt_matrix *share, void *context,
                              frt_error *err)
{
    const tiles *t = context;
    frt_steps schedule = {0};
    frt_step_rules rules = f->rules;
    rules.fetch = f->p->reads_c;
    bool *used = NULL;
    frt_status st = FRT_ALLOC(used, share->cols, err);
    if (st == FRT_OK)
        st = frt_steps_create(share, rules, &schedule, err);
    for (size_t i = 0; i < schedule.count && st == FRT_OK; i++) {
        frt_step step = schedule.steps[i];
        bool is_term = step.kind == FRT_STEP_FIRST || step.kind == FRT_STEP_TERM;
        for (int copy = 0; copy < f->p->copies; copy++)
            if (is_term)
                write_term(f, t, step, !used[step.input], copy);
            else if (step.kind == FRT_STEP_LOAD)
                write_load(f, t, step.input, copy);
            else
                write_output(f, t, step, copy);
        if (is_term)
            used[step.input] = true;
    }
    frt_steps_free(&schedule);
    free(used);
    return st;
}

static frt_status write_kernel(frt_gpu_frame *f, tiles *t, frt_error *err)
{
    enum { TILE_COST = 4 }; /* to a compiler, in multiplications */
    const frt_product_writer *p = f->p;
    FRT_TRY(frt_tiling_create(p->product.matrix, TILE_ROWS, QUARTET * t->depth, &t->tiling, err));
    FRT_TRY(frt_product_check_size(p, (int64_t)t->tiling.tiles * TILE_COST, err));
    FRT_TRY(add_fragments(f, t, err));
    if (t->instruction == EMULATED) {
        write_emulation(p->out);
    } else {
        write_shuffle(f);
        write_multiply(f, t);
    }

    f->sharers = QUARTET;
    f->b_pack = "lane / 4";
    f->c_pack = t->regroup ? "lane % 8" : "lane / 4";
    f->sharer = "sharer";
    FRT_TRY(frt_gpu_open(f, err));
    if (t->instruction == EMULATED)
        frt_line(p->out, "__local pack room[%d];", f->places);
    frt_line(p->out, "const int sharer = %s;", t->regroup ? "lane / 8" : "lane % 4");
    frt_line(p->out, "%sconst real *const fragments = coefs + lane * %d;", p->base.dialect->global,
             t->depth);
    FRT_TRY(frt_gpu_write_parts(f, &t->tiling.pattern, false, write_share, t, err));
    return frt_gpu_close(f, err);
}

frt_status frt_gpu_write_tiles(frt_gpu_frame *f, frt_error *err)
{
    tiles t = {0};
    frt_status st = read_variant(f, &t, err);
    if (st == FRT_OK)
        st = write_kernel(f, &t, err);
    frt_tiling_free(&t.tiling);
    return st;
}
