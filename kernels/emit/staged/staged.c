/* The frame of a staged kernel: its loop over elements, its buffers, and its steps in order. */
#include "kernels/emit/staged/staged.h"

#include <stdlib.h>

#include "kernels/emit/staged/emitter.h"

enum {
    LARGEST_STACK = 1800 << 10, /* for a CPU thread, whose stack may be as small as 2 MiB */
    LARGEST_PRIVATE = 8 << 10,  /* for a GPU thread: the driver reserves it for every one */
    MOST_KEPT = 512,            /* values in one thread's registers */
    REGISTERS_PER_UNIT = 65536,
    THREADS_PER_UNIT = 1536, /* on every NVIDIA card since Maxwell but Turing */
    BLOCKS_PER_UNIT = 16,
    LEAST_PARALLEL_WORK = 400000 /* FLOPs and bytes, under which OpenMP costs more than it gives */
};

static frt_status check_private(const frt_emitter *em, size_t limit, int copies, frt_error *err)
{
    size_t bytes = (size_t)em->schedule.buffer_size * copies * frt_real_bytes(em->graph->precision);
    if (bytes > limit)
        return frt_fail(err, FRT_UNFIT, "it needs %zu bytes of stack; the limit is %zu", bytes,
                        limit);
    return FRT_OK;
}

static frt_status open_vector_loop(frt_emitter *em, frt_error *err)
{
    int lanes = em->options.elements;
    frt_counts counts;
    FRT_TRY(check_private(em, LARGEST_STACK, lanes, err));
    FRT_TRY(frt_graph_count(em->graph, &counts, err));
    double work = 1 + counts.flops + counts.bytes_read + counts.bytes_written;
    frt_snippet dynamic = frt_snippet_of("dynamic, %d", em->options.chunk);
    frt_line(em->out, "#pragma omp parallel for schedule(%s) if (end - begin > %d)",
             em->options.chunk > 0 ? dynamic.text : "static",
             lanes + (int)(LEAST_PARALLEL_WORK / work));
    frt_open(em->out, "for (index_t e = begin; e < end; e += %d)", lanes);
    frt_line(em->out, "const int count = end - e < %d ? end - e : %d;", lanes, lanes);
    if (em->schedule.buffer_size > 0)
        frt_line(em->out, "value buf[%d];", em->schedule.buffer_size);
    return FRT_OK;
}

static frt_status open_column_loop(frt_emitter *em, frt_error *err)
{
    const frt_dialect *dialect = em->w.dialect;
    int threads = em->options.threads;
    if (em->w.device->is_gpu)
        FRT_TRY(check_private(em, LARGEST_PRIVATE, 1, err));
    else
        FRT_TRY(check_private(em, LARGEST_STACK, threads, err));
    em->w.source->elements_per_block = threads * em->options.elements;
    frt_open(em->out, "for (int turn = 0; turn < %d; turn++)", em->options.elements);
    frt_line(em->out, "const index_t e = begin + %s * %d + turn * %d + %s;", dialect->block,
             em->w.source->elements_per_block, threads, dialect->thread);
    frt_line(em->out, "const bool live = true;");
    frt_line(em->out, "if (e >= end) break;");
    if (em->schedule.buffer_size > 0)
        frt_line(em->out, "value buf[%d];", em->schedule.buffer_size);
    return FRT_OK;
}

static frt_status open_team(frt_emitter *em, frt_error *err)
{
    int elements = em->options.elements;
    em->w.source->elements_per_block = elements;
    int size = frt_plan_stash(em);
    if (size > 0)
        FRT_TRY(frt_write_shared(&em->w, "buf", size, err));
    frt_line(em->out, "const int tid = %s;", em->w.dialect->thread);
    frt_line(em->out, "const index_t first = begin + %s * %d;", em->w.dialect->block, elements);
    if (elements == 1)
        frt_line(em->out, "const int last = 0;");
    else
        frt_line(em->out, "const int last = end - first < %d ? (int)(end - first) - 1 : %d;",
                 elements, elements - 1);
    frt_open_scope(em->out);

    int kept = 0;
    for (int i = 0; i < em->graph->nnodes; i++) {
        if (!em->schedule.values[i].kept)
            continue;
        int rounds = frt_rounds(em, em->graph->nodes[i].points);
        frt_line(em->out, "value kept%d[%d];", i, rounds);
        kept += rounds;
    }
    if (kept > MOST_KEPT)
        return frt_fail(err, FRT_UNFIT, "it would keep %d values in each thread's registers", kept);
    return FRT_OK;
}

static bool runs_in_step(const frt_stage *stage, int step)
{
    return stage->method != FRT_BY_ROWS && 2 * stage->level - 1 == step;
}

static bool step_has_work(const frt_schedule *schedule, int step)
{
    bool has_work = false;
    for (int s = 0; s < schedule->nstages; s++)
        has_work |= runs_in_step(&schedule->stages[s], step);
    for (int p = 0; p < schedule->nphases; p++)
        has_work |= schedule->phases[p].step == step;
    return has_work;
}

static frt_status write_step(frt_emitter *em, int step, frt_error *err)
{
    const frt_schedule *schedule = &em->schedule;
    em->step = step;
    em->threads_used = 0;
    for (int s = 0; s < schedule->nstages; s++) {
        if (runs_in_step(&schedule->stages[s], step))
            frt_write_stage(em, &schedule->stages[s]);
    }
    for (int p = 0; p < schedule->nphases; p++) {
        if (schedule->phases[p].step == step)
            FRT_TRY(frt_write_phase(em, p, err));
    }
    return FRT_OK;
}

/* All that a team asks of memory before it computes. `stashes` says if that needs a barrier. */
static frt_status write_first_loads(frt_emitter *em, bool *stashes, frt_error *err)
{
    frt_write_stash_loads(em);
    if (em->options.prefetch >= 0)
        frt_write_field_prefetch(em);
    FRT_TRY(write_step(em, -1, err));
    if (em->options.prefetch > 0)
        frt_write_slot_prefetch(em);
    *stashes = frt_write_stash_stores(em);
    return FRT_OK;
}

static frt_status write_steps(frt_emitter *em, frt_error *err)
{
    bool has_written = false;
    if (em->options.team)
        FRT_TRY(write_first_loads(em, &has_written, err));
    for (int step = 0; step <= em->schedule.last_step; step++) {
        if (!step_has_work(&em->schedule, step))
            continue;
        if (em->options.team && has_written && step > 0) {
            frt_line(em->out, "%s", em->w.dialect->barrier);
            em->stash_is_ready = true;
        }
        has_written = true;
        FRT_TRY(write_step(em, step, err));
    }
    return FRT_OK;
}

/* How many blocks must fit on a multiprocessor for the compiler to keep to the register cap. */
static int resident_blocks(const frt_options *options)
{
    if (options->registers == 0 || options->vectors)
        return 0;
    int threads = (options->threads + FRT_WARP - 1) / FRT_WARP * FRT_WARP;
    int blocks = REGISTERS_PER_UNIT / threads / options->registers;
    if (blocks > THREADS_PER_UNIT / threads)
        blocks = THREADS_PER_UNIT / threads;
    return blocks < BLOCKS_PER_UNIT ? blocks : BLOCKS_PER_UNIT;
}

static frt_status write_kernel(frt_emitter *em, frt_error *err)
{
    if (em->options.reorder) {
        frt_line(em->out, "#ifndef __clang__");
        frt_line(em->out, "#pragma GCC optimize(\"schedule-insns\", \"sched-pressure\")");
        frt_line(em->out, "#endif");
    }
    frt_write_arithmetic_helpers(em);
    frt_write_field_helpers(em);
    frt_write_face_helpers(em);
    if (em->options.tiles)
        frt_write_tile_helpers(em);
    frt_blank_line(em->out);

    em->w.source->threads = em->options.threads;
    frt_write_signature(&em->w, resident_blocks(&em->options));
    if (em->options.vectors)
        FRT_TRY(open_vector_loop(em, err));
    else if (em->options.team)
        FRT_TRY(open_team(em, err));
    else
        FRT_TRY(open_column_loop(em, err));
    FRT_TRY(write_steps(em, err));
    frt_leave(em);
    return frt_write_end(&em->w, err);
}

frt_status frt_emit_staged(const frt_graph *graph, const frt_variant *variant,
                           const frt_device_info *device, frt_source *out, frt_error *err)
{
    frt_emitter em = {.graph = graph, .out = &out->code};
    frt_status st = frt_options_read(graph, variant, device, &em.options, err);
    if (st == FRT_OK)
        st = frt_schedule_create(graph, &em.options, &em.schedule, err);
    if (st == FRT_OK) {
        em.w = frt_write_start(graph, variant, device, out);
        st = write_kernel(&em, err);
    }
    frt_arena_free(&em.schedule.arena);
    free(em.locals);
    return st;
}
