#include "kernels/schedule/cost.h"

#include <math.h>

enum { QUARTERS = 4, MOST_REGISTERS = 255, REGISTER_GRAIN = 8 };
enum { SHARED_RESERVE = 1024, LEAST_L1 = 28 << 10 };

/* Fitted to 2,600 timings of the solver's kernels on an H200. First a multiprocessor's rates, */
static const double MEMORY_BYTES = 17, L2_BYTES = 23, L1_TURNS = 1.33;
static const double FMA_SHARE = 0.78, SPECIAL_AS_FMA = 6, TENSOR_CYCLES = 4.7,
                    CONVERSION_CYCLES = 2;
/* then what one warp waits for, in cycles, */
static const double INSTRUCTION_WAIT = 0.5, FETCH_WAIT = 3e-4; /* the last for each statement */
static const double TENSOR_WAIT = 30, SHARED_WAIT = 4, BARRIER_WAIT = 1050, FIRST_LOAD_WAIT = 1400;
/* and how the parts add up. */
static const double SPILL_TURNS = 12, DOUBLES_SLACK = 17, OVERLAP = 5, LONE_BLOCK = 0.25;
static const double PAST_ALL_REGISTERS = 0.008; /* slower for each: such spills miss a crowded L1 */
static const double USUAL_BYTES = 1.5e6;        /* that a multiprocessor moves in one launch */

int frt_gpu_lanes(const frt_device_info *device, frt_precision precision)
{
    int card = device->card_capability ? device->card_capability : device->capability;
    if (precision == FRT_F32 || !device->is_nvidia)
        return card > 80 ? 128 : 64;
    return card == 90 || card == 100 ? 64 : card == 60 || card == 70 || card == 80 ? 32 : 2;
}

/* Registers of one lane of a multiprocessor. */
static int register_file(const frt_device_info *device)
{
    return (device->unit_registers ? device->unit_registers : 1 << 16) / FRT_TILE_LANES;
}

static size_t shared_room(const frt_device_info *device)
{
    return device->unit_shared ? device->unit_shared : device->max_shared + SHARED_RESERVE;
}

int frt_resident_blocks(const frt_device_info *device, int threads, int registers, size_t shared)
{
    int warps = (threads + FRT_TILE_LANES - 1) / FRT_TILE_LANES;
    int unit_threads = device->unit_threads ? device->unit_threads : 2048;
    int grains = (registers + REGISTER_GRAIN - 1) / REGISTER_GRAIN;
    int by_registers =
        register_file(device) / QUARTERS / (grains * REGISTER_GRAIN) * QUARTERS / warps;
    int by_shared = (int)(shared_room(device) / (shared + SHARED_RESERVE));
    int by_threads = unit_threads / FRT_TILE_LANES / warps;
    double blocks = fmin(by_threads, unit_threads >= 2048 ? 32 : 16);
    return (int)fmax(1, fmin(fmin(blocks, by_registers), by_shared));
}

static int warps_of(const frt_schedule *s)
{
    return (s->threads + FRT_TILE_LANES - 1) / FRT_TILE_LANES;
}

static int register_cap(const frt_schedule *s)
{
    int warps = (s->resident > 0 ? s->resident : 1) * warps_of(s);
    int cap = register_file(s->device) / QUARTERS / ((warps + QUARTERS - 1) / QUARTERS);
    return (int)fmin(MOST_REGISTERS, cap - cap % REGISTER_GRAIN);
}

/* A table comes from L2 as far as shared memory crowds it out of L1. */
static double l2_bytes(const frt_schedule *s, const frt_tally *t, int blocks)
{
    double table = (double)s->coefs.bytes.length;
    double l1 = (double)shared_room(s->device) + LEAST_L1 -
                blocks * (double)(s->shared_bytes + SHARED_RESERVE);
    return t->cache_bytes - t->table_bytes * (1 - table / (table + l1 / 2));
}

double frt_overlapped(const double *parts, int count)
{
    double sum = 0;
    for (int part = 0; part < count; part++)
        sum += pow(parts[part], OVERLAP);
    return pow(sum, 1 / OVERLAP);
}

double frt_lone_block_delay(double blocks)
{
    return 1 + LONE_BLOCK / blocks;
}

frt_cost frt_schedule_cost(const frt_schedule *s, const frt_tally *t)
{
    int cap = register_cap(s), lanes = frt_gpu_lanes(s->device, s->graph->precision);
    int registers = (int)fmin(cap, 1.1 * t->registers + REGISTER_GRAIN);
    int blocks = frt_resident_blocks(s->device, s->threads, registers, s->shared_bytes);
    double warps = blocks * warps_of(s), elements = blocks * s->elements_per_block;
    double excess = t->registers - cap - (s->graph->precision == FRT_F64 ? DOUBLES_SLACK : 0);
    double spills = SPILL_TURNS * fmax(0, excess) * warps / elements;
    double waits = t->instructions * (INSTRUCTION_WAIT + FETCH_WAIT * t->statements) +
                   TENSOR_WAIT * t->tensor_instructions + SHARED_WAIT * (t->shared_turns + spills);
    bool fetches_ahead = frt_variant_int(s->variant, "prefetch", 0) > 0;

    frt_cost it = {.blocks = blocks};
    it.of[FRT_COST_MEMORY] = (t->bytes_read + t->bytes_written * (1 + 1 / warps)) / MEMORY_BYTES;
    it.of[FRT_COST_L2] = l2_bytes(s, t, blocks) / L2_BYTES;
    it.of[FRT_COST_L1] = (t->shared_turns + t->cache_turns) / L1_TURNS + spills;
    it.of[FRT_COST_ARITHMETIC] = (t->fma_instructions + SPECIAL_AS_FMA * t->special_instructions) *
                                     FRT_TILE_LANES / (FMA_SHARE * lanes) +
                                 TENSOR_CYCLES * t->tensor_instructions;
    it.of[FRT_COST_CONVERSIONS] = CONVERSION_CYCLES * t->conversions;
    it.of[FRT_COST_ISSUE] = t->instructions / QUARTERS;
    it.of[FRT_COST_WAITING] = waits / warps + BARRIER_WAIT * t->barriers / blocks +
                              (fetches_ahead ? 0 : FIRST_LOAD_WAIT / elements);
    it.cycles = frt_overlapped(it.of, FRT_COST_PARTS) * frt_lone_block_delay(blocks);
    if (cap == MOST_REGISTERS)
        it.cycles *= 1 + PAST_ALL_REGISTERS * fmax(0, t->registers - cap);
    return it;
}

/* A launch ends with half a wave of blocks, on average, that leaves the card partly idle. */
static double cycles_with_tail(const frt_schedule *s, const frt_tally *t)
{
    frt_cost it = frt_schedule_cost(s, t);
    double wave = it.blocks * s->elements_per_block * (t->bytes_read + t->bytes_written);
    return it.cycles * (1 + wave / 2 / USUAL_BYTES);
}

double frt_variant_cycles(const frt_graph *graph, const frt_variant *variant,
                          const frt_device_info *device)
{
    frt_schedule s;
    frt_tally tally;
    frt_error ignored;
    bool fits = frt_schedule_create(graph, variant, &(frt_target){.device = device}, &s,
                                    &ignored) == FRT_OK &&
                frt_schedule_tally(&s, &tally, &ignored) == FRT_OK;
    double cycles = fits ? cycles_with_tail(&s, &tally) : INFINITY;
    frt_schedule_free(&s);
    return cycles;
}
