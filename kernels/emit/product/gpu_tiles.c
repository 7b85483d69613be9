#include "kernels/emit/product/gpu_tiles.h"

/* A read of B or C that has been asked for. */
typedef struct request {
    int number; /* counted from 1; 0 once its value is in registers */
    int slot;   /* of its first quartet in the ring */
} request;

/* With stage=ring a read is an asynchronous copy, which a compiler cannot put off to save
   registers. Its slot is free again once the next read has been waited for. */
typedef struct tile_writer {
    const frt_gpu_frame *f;
    frt_text *out;
    frt_tiles tiles;
    int regroup;  /* eight neighbouring lanes move 128 neighbouring bytes */
    int lockstep; /* the warps of a block write each row together, which suits DRAM */
    int slots;    /* quartets in the ring; 0 without one */

    request *loads, *fetches; /* for each input and each output */
    int requests, slots_taken;
} tile_writer;

/* The member of a quartet that `index` picks. Padding repeats the group's first. */
static frt_snippet pick(const int *group, int quartet, const char *index)
{
    const int *rows = group + (size_t)quartet * FRT_QUARTET;
    int spacing = rows[1] - rows[0];
    unsigned long long packed = 0;
    bool is_even = true;
    for (int i = 0; i < FRT_QUARTET; i++) {
        is_even &= rows[i] >= 0 && rows[i] == rows[0] + i * spacing;
        packed |= (unsigned long long)(rows[i] >= 0 ? rows[i] : group[0]) << 16 * i;
    }
    if (is_even)
        return frt_snippet_of("%d + (index_t)%s * %d", rows[0], index, spacing);
    return frt_snippet_of("(int)((index_t)0x%llx >> 16 * %s) & 0xffff", packed, index);
}

static int output_quartets(const tile_writer *t, int output)
{
    return (frt_group_size(&t->tiles.tiling.rows, output) + FRT_QUARTET - 1) / FRT_QUARTET;
}

/* x and z are an input's quartets, low and high an output's, and old_ marks what C held. */
static frt_snippet name_of(bool is_input, int number, int quartet, int copy)
{
    static const char *const names[2][2] = {{"low", "high"}, {"x", "z"}};
    return frt_snippet_of("%s%d_%d", names[is_input][quartet], number, copy);
}

static int ring_offset(const tile_writer *t, int slot, int copy)
{
    return (slot % t->slots * t->f->p->copies + copy) * FRT_WARP;
}

static void write_request(tile_writer *t, bool is_input, int number)
{
    const frt_tiling *tiling = &t->tiles.tiling;
    const int *group = frt_group(is_input ? &tiling->cols : &tiling->rows, number);
    const char *index = is_input && frt_gpu_stages_tile(t->f) ? "(lane % 4)" : "sharer";
    int quartets = is_input ? t->tiles.depth : output_quartets(t, number);
    char operand = is_input ? 'b' : 'c';
    (is_input ? t->loads : t->fetches)[number] = (request){++t->requests, t->slots_taken};
    for (int quartet = 0; quartet < quartets; quartet++, t->slots_taken++)
        for (int copy = 0; copy < t->f->p->copies; copy++) {
            frt_snippet row = pick(group, quartet, index);
            if (t->slots > 0)
                frt_line(t->out, "request(own + %d, %c%d + (%s) * ld%c);",
                         ring_offset(t, t->slots_taken, copy), operand, copy, row.text, operand);
            else
                frt_line(t->out, "pack %s%s = %s(%s, %d);", is_input ? "" : "old_",
                         name_of(is_input, number, quartet, copy).text, is_input ? "LOAD" : "FETCH",
                         row.text, copy);
        }
    if (t->slots > 0)
        frt_line(t->out, "COMMIT();");
}

/* Brings what was asked for into registers: B as fragments, and C as it is to be stored. */
static void write_arrival(tile_writer *t, bool is_input, int number)
{
    request *it = &(is_input ? t->loads : t->fetches)[number];
    bool shuffles = is_input && t->regroup && t->f->stage == FRT_STAGE_NONE;
    int quartets = is_input ? t->tiles.depth : output_quartets(t, number);
    if (it->number == 0)
        return;
    if (t->slots > 0)
        frt_line(t->out, "WAIT(%d);", t->requests - it->number);
    for (int quartet = 0; quartet < quartets; quartet++)
        for (int copy = 0; copy < t->f->p->copies; copy++) {
            frt_snippet name = name_of(is_input, number, quartet, copy);
            if (t->slots > 0)
                frt_line(t->out, "const pack %s%s = %s[%d];", is_input ? "" : "old_", name.text,
                         is_input ? "operand" : "own", ring_offset(t, it->slot + quartet, copy));
            else if (shuffles)
                frt_line(t->out, "%s = shuffle_pack(%s, lane %% 4 * 8 + lane / 4);", name.text,
                         name.text);
        }
    it->number = 0;
}

static void write_term(tile_writer *t, frt_step step)
{
    int tile = (int)*frt_matrix_at(&t->tiles.tiling.pattern, step.output, step.input);
    write_arrival(t, true, step.input);
    for (int copy = 0; copy < t->f->p->copies; copy++) {
        frt_snippet low = name_of(false, step.output, 0, copy);
        frt_snippet high = name_of(false, step.output, 1, copy);
        frt_snippet deeper = frt_snippet_of(", %s", name_of(true, step.input, 1, copy).text);
        if (step.kind == FRT_STEP_FIRST)
            frt_line(t->out, "pack %s = ZERO, %s = ZERO;", low.text, high.text);
        frt_line(t->out, "multiply(&%s, &%s, %s%s, fragments + %d);", low.text, high.text,
                 name_of(true, step.input, 0, copy).text, t->tiles.depth == 2 ? deeper.text : "",
                 t->tiles.fragments[tile]);
    }
}

static void write_store(tile_writer *t, int output)
{
    const frt_groups *groups = &t->tiles.tiling.rows;
    write_arrival(t, false, output);
    if (t->lockstep)
        frt_line(t->out, "%s", t->f->p->base.dialect->barrier);
    for (int quartet = 0; quartet < output_quartets(t, output); quartet++)
        for (int copy = 0; copy < t->f->p->copies; copy++) {
            frt_snippet sum = name_of(false, output, quartet, copy);
            frt_snippet old = frt_snippet_of("old_%s", sum.text);
            int rows = frt_group_size(groups, output) - quartet * FRT_QUARTET;
            frt_snippet limit = frt_snippet_of(" && sharer < %d", rows);
            if (t->regroup)
                frt_line(t->out, "%s = shuffle_pack(%s, lane %% 8 * 4 + lane / 8);", sum.text,
                         sum.text);
            frt_line(t->out, "store_c(c%d + (%s) * ldc, %s, live%d%s);", copy,
                     pick(frt_group(groups, output), quartet, "sharer").text,
                     frt_product_result(t->f->p, sum.text, old.text).text, copy,
                     rows < FRT_QUARTET ? limit.text : "");
        }
}

static frt_status write_share(const frt_gpu_frame *f, const frt_matrix *share, void *context,
                              frt_error *err)
{
    tile_writer *t = context;
    frt_steps schedule = {0};
    frt_step_rules rules = f->rules;
    rules.fetch = f->p->reads_c;
    t->requests = t->slots_taken = 0;
    frt_status st = frt_steps_create(share, rules, &schedule, err);
    for (size_t i = 0; i < schedule.count; i++) {
        frt_step step = schedule.steps[i];
        if (step.kind == FRT_STEP_LOAD)
            write_request(t, true, step.input);
        else if (step.kind == FRT_STEP_FETCH)
            write_request(t, false, step.output);
        else if (step.kind == FRT_STEP_STORE)
            write_store(t, step.output);
        else
            write_term(t, step);
    }
    frt_steps_free(&schedule);
    return st;
}

static int ring_slots(const tile_writer *t)
{
    const frt_tiling *tiling = &t->tiles.tiling;
    bool reads_c = t->f->p->reads_c;
    int all = tiling->cols.count * t->tiles.depth + (reads_c ? 2 * tiling->rows.count : 0);
    int in_use = (t->f->rules.ahead + 2) * (reads_c ? 2 : t->tiles.depth);
    return in_use < all ? in_use : all + (all == 0);
}

static void write_ring_functions(const tile_writer *t)
{
    frt_open(t->out, "%s void request(pack *to, const real *from)",
             t->f->p->base.dialect->function);
    frt_line(t->out, "asm volatile(\"cp.async.cg.shared.global [%%0], [%%1], 16;\"");
    frt_line(t->out,
             "    :: \"r\"((unsigned)__cvta_generic_to_shared(to)), \"l\"(from) : \"memory\");");
    frt_close(t->out);
    frt_line(t->out, "#define COMMIT() asm volatile(\"cp.async.commit_group;\")");
    frt_line(t->out, "#define WAIT(later) asm volatile(\"cp.async.wait_group \" #later \";\" ::: "
                     "\"memory\"); __syncwarp()");
}

static void write_lane_names(const tile_writer *t)
{
    const frt_gpu_frame *f = t->f;
    const frt_product_writer *p = f->p;
    const char *zero = f->teams > 0 ? " + (int)(first >> 62)" : "";
    if (f->teams > 0)
        frt_line(t->out, "/* Adding that zero stops addresses being kept from turn to turn. */");
    frt_line(t->out, "const int sharer = %s%s;", t->regroup ? "lane / 8" : "lane % 4", zero);
    frt_line(t->out, "%sconst real *const fragments = %s + (lane%s) * %d;", p->table_space,
             p->table, zero, t->tiles.depth);
    if (t->slots == 0)
        return;
    frt_line(t->out, "/* Swizzled, so that neither view of a quartet has bank conflicts. */");
    frt_line(t->out, "pack *const own = ring + sharer * 8 + (%s ^ 2 * sharer);", f->c_pack);
    frt_line(t->out,
             "const pack *const operand = ring + lane %% 4 * 8 + (lane / 4 ^ lane %% 4 * 2);");
    frt_line(t->out, "__syncwarp();");
}

static frt_status write_kernel(frt_gpu_frame *f, tile_writer *t, frt_error *err)
{
    frt_tiling *tiling = &t->tiles.tiling;
    FRT_TRY(frt_product_number(f->p, "regroup", 0, 0, 1, &t->regroup, err));
    bool is_uniform = f->parts == 1 && f->teams <= 1;
    FRT_TRY(frt_product_number(f->p, "lockstep", 0, 0, is_uniform, &t->lockstep, err));
    FRT_TRY(frt_tiles_prepare(f, &t->tiles, err));
    FRT_TRY(FRT_ARENA_ALLOC(&tiling->arena, t->loads, tiling->cols.count, err));
    FRT_TRY(FRT_ARENA_ALLOC(&tiling->arena, t->fetches, tiling->rows.count, err));
    if (f->stage == FRT_STAGE_RING) {
        t->slots = ring_slots(t);
        write_ring_functions(t);
    }
    if (t->tiles.emulated)
        f->declaration = frt_snippet_of("__local pack room[%d];", f->places);

    f->ring_packs = t->slots * f->p->copies;
    f->sharers = FRT_QUARTET;
    f->b_pack = "lane / 4";
    f->c_pack = t->regroup ? "lane % 8" : "lane / 4";
    f->sharer = "sharer";
    FRT_TRY(frt_gpu_open(f, err));
    write_lane_names(t);
    FRT_TRY(frt_gpu_write_parts(f, &tiling->pattern, false, write_share, t, err));
    return frt_gpu_close(f, err);
}

frt_status frt_gpu_write_tiles(frt_gpu_frame *f, frt_error *err)
{
    tile_writer t = {.f = f, .out = f->p->out};
    frt_status st = write_kernel(f, &t, err);
    frt_tiling_free(&t.tiles.tiling);
    return st;
}
