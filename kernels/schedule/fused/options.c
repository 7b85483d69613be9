/* A variant's parameters, checked and with their defaults filled in. */
#include <math.h>

#include "kernels/schedule/fused/passes.h"

enum {
    LARGEST_SETTING = 1 << 16,
    USUAL_BLOCK = 128,
    MOST_REGISTERS = 255,
    SPARE_REGISTERS = 28, /* for addresses and what an operation needs meanwhile */
    QUARTERS = 4,
    QUARTER_REGISTERS = 512,   /* for each lane */
    MOST_UNROLLED = 30000,     /* operations of one thread, past which a kernel is looped */
    MOST_SOLO_UNROLLED = 6000, /* and of one that has a whole element in its registers */
    MOST_ROWS = 32,            /* points of a node that one thread holds */
    MOST_CELLS = 1 << 20,      /* points of a node in one block */
};

static int number(frt_schedule *s, const char *name, int fallback, int least)
{
    return frt_setting(s, name, fallback, least, LARGEST_SETTING);
}

static bool flag(frt_schedule *s, const char *name, bool fallback)
{
    return number(s, name, fallback, 0) != 0;
}

static int most_points(const frt_graph *graph)
{
    int most = 1;
    for (int i = 0; i < graph->nnodes; i++)
        most = graph->nodes[i].points > most ? graph->nodes[i].points : most;
    for (int i = 0; i < graph->noperands; i++)
        if (graph->operands[i].kind != FRT_ENTRIES)
            most = graph->operands[i].points > most ? graph->operands[i].points : most;
    return most;
}

/* Of one element. */
static double operations(frt_schedule *s, bool with_matrices)
{
    frt_counts counts;
    frt_insist(s, frt_graph_count(s->graph, &counts, s->err));
    return counts.flops - counts.matrix_flops / (with_matrices ? 2 : 1) +
           (counts.bytes_read + counts.bytes_written) / (double)frt_kind_bytes(s, FRT_REAL);
}

/* The widest vector that lies within one block of the layout. */
static int vector_lanes(const frt_schedule *s)
{
    int lanes = s->device->vector_bytes / (int)frt_kind_bytes(s, FRT_REAL);
    while (lanes > 1 && s->graph->lanes % lanes != 0)
        lanes /= 2;
    return lanes > 1 ? lanes : 1;
}

static void read_cpu(frt_schedule *s, bool has_pencils, frt_options *out)
{
    out->solo = out->looped = true;
    out->lanes = vector_lanes(s);
    out->team = has_pencils ? number(s, "team", LARGEST_SETTING, 1) : LARGEST_SETTING;
    if (most_points(s->graph) > MOST_ROWS * out->team)
        frt_unfit(s, "team=%d leaves over %d points to each turn", out->team, MOST_ROWS);
    out->prefetch = flag(s, "prefetch", false) ? out->lanes : -1;
    out->chunk = number(s, "chunk", 0, 0);
    s->reorders = flag(s, "reorder", false);
    s->threads = 1;
}

static void read_column(frt_schedule *s, frt_options *out)
{
    bool is_short = s->device->is_gpu && operations(s, true) <= MOST_SOLO_UNROLLED;
    out->solo = true;
    out->looped = !flag(s, "unroll", true) || !is_short;
    out->turns = number(s, "width", 1, 1);
    s->threads = number(s, "block", USUAL_BLOCK, 1);
    if (!out->looped)
        out->gather = INFINITY;
}

static void read_tiles(frt_schedule *s, frt_options *out)
{
    if (!s->device->is_nvidia || s->device->capability < FRT_HAS_SMALL_TILES)
        frt_unfit(s, "tiles need an NVIDIA GPU of compute capability 8.0 or later");
    if (out->threads % FRT_TILE_LANES != 0)
        frt_unfit(s, "tiles need a block of whole warps");
    int sets = (out->elements + FRT_TILE_SIDE - 1) / FRT_TILE_SIDE;
    int warps = out->threads / FRT_TILE_LANES, least = (sets + warps - 1) / warps;
    out->copies = number(s, "width", 1, 1);
    out->copies = out->copies < least ? least : out->copies > sets ? sets : out->copies;
    out->coalesce = flag(s, "coalesce", false);
    out->span = number(s, "span", 1, 1);
    out->depth = frt_setting(s, "depth", 1, 1, 2);
    if (s->device->capability < FRT_HAS_LARGE_TILES)
        out->depth = 1;
    int team = FRT_QUARTET * frt_warps_per_tile(out);
    if (operations(s, false) * out->copies / team > MOST_UNROLLED ||
        most_points(s->graph) * out->copies > MOST_ROWS * team)
        frt_unfit(s, "its elements are too large for tiles in so few warps");
}

static void read_stage(frt_schedule *s, frt_options *out)
{
    enum { SHARED, ASYNC, BULK };
    static const char *const stages[] = {"shared", "async", "bulk", NULL};
    int stage = frt_setting_word(s, "stage", stages);
    int capability = s->device->language == FRT_CUDA ? s->device->capability : 0;
    out->async = stage == ASYNC;
    out->bulk = stage == BULK;
    if (out->async && capability < FRT_HAS_ASYNC)
        frt_unfit(s, "stage=async needs CUDA and compute capability 8.0");
    if (out->bulk && (capability < FRT_HAS_BULK || s->graph->lanes != 1))
        frt_unfit(s, "stage=bulk needs CUDA, compute capability 9.0 and a layout of one lane");
    if (out->bulk && (out->resident > 0 || frt_graph_common_flag(s->graph)))
        frt_unfit(s, "stage=bulk needs blocks that take one set of elements each");
}

static void read_team(frt_schedule *s, frt_options *out)
{
    static const char *const moves[] = {"shared", "shuffle", NULL};
    const frt_device_info *device = s->device;
    int points = most_points(s->graph);
    int team = number(s, "team", 0, 0), most = MOST_CELLS / points;
    int block = team > 0 ? team * frt_setting(s, "elements", 1, 1, device->max_block) : USUAL_BLOCK;
    s->threads = out->threads = number(s, "block", block, 1);
    if (s->threads > device->max_block)
        frt_unfit(s, "it has %d threads in a block; %s allows %d", s->threads, device->name,
                  device->max_block);
    int fitting = out->tiles ? FRT_TILE_SIDE : out->threads / (team > 0 ? team : points);
    out->elements = frt_setting(s, "elements", fitting > 0 ? fitting : 1, 1, most);
    if (out->tiles)
        read_tiles(s, out);
    double share = (double)out->elements / out->threads;
    out->looped = !out->tiles && (!flag(s, "unroll", true) || points * share > MOST_ROWS ||
                                  operations(s, false) * share > MOST_UNROLLED);
    out->resident = number(s, "teams", 0, 0);
    out->early = flag(s, "early", false) && !out->looped;
    out->finish = flag(s, "finish", false) && !out->looped;
    out->stash = flag(s, "stash", false) && !out->looped;
    out->swizzle = flag(s, "swizzle", true) && !out->looped;
    out->pad = number(s, "pad", -1, -1);
    out->shuffles = frt_setting_word(s, "move", moves) && device->is_nvidia && !out->looped;
    read_stage(s, out);
    if (device->is_nvidia && s->graph->lanes > 0 && out->elements % s->graph->lanes == 0)
        out->prefetch = number(s, "prefetch", -1, -1);
}

/* A multiprocessor's registers lie in four quarters, each with warps of its own. The cap is what
   lets whole blocks fill them. */
static void cap_registers(frt_schedule *s, frt_options *out)
{
    int warps = (s->threads + FRT_TILE_LANES - 1) / FRT_TILE_LANES;
    int blocks = QUARTERS * (QUARTER_REGISTERS / out->registers) / warps;
    int most = s->device->unit_threads / (warps * FRT_TILE_LANES);
    int most_blocks = s->device->unit_threads >= 2048 ? 32 : 16;
    most = most > 0 && most < most_blocks ? most : most_blocks;
    s->resident = blocks < 1 ? 1 : blocks < most ? blocks : most;
    int cap = QUARTER_REGISTERS / ((s->resident * warps + QUARTERS - 1) / QUARTERS) / 8 * 8;
    out->registers = cap < MOST_REGISTERS ? cap : MOST_REGISTERS;
}

void frt_read_options(frt_worklist *w)
{
    enum { COLUMN, PENCIL, POINT, TILE };
    static const char *const on_cpu[] = {"column", "pencil", NULL};
    static const char *const on_gpu[] = {"column", "pencil", "point", "tile", NULL};
    static const char *const maths[] = {"exact", "refined", NULL};
    frt_schedule *s = w->s;
    bool is_cpu = s->device->language == FRT_C;
    int mapping = frt_setting_word(s, "mapping", is_cpu ? on_cpu : on_gpu);
    w->options = (frt_options){
        .threads = 1,
        .elements = 1,
        .team = LARGEST_SETTING,
        .lanes = 1,
        .tiles = mapping == TILE,
        .rows = frt_setting(s, "rows", 2, 1, 64),
        .gather = mapping == POINT ? INFINITY : number(s, "gather", 100, 0) / 100.0,
        .symmetry = flag(s, "symmetry", false),
        .direct = flag(s, "direct", false),
        .keep = flag(s, "keep", false),
        .hold = flag(s, "hold", true),
        .pad = -1,
        .registers = frt_setting(s, "registers", 0, 0, MOST_REGISTERS),
        .spare = frt_setting(s, "spare", SPARE_REGISTERS, -MOST_REGISTERS, MOST_REGISTERS),
        .prefetch = -1,
    };
    s->refined = frt_setting_word(s, "math", maths) && s->device->is_nvidia;
    s->pools_constants = s->device->language == FRT_CUDA && s->graph->precision == FRT_F64;
    if (is_cpu)
        read_cpu(s, mapping == PENCIL, &w->options);
    else if (mapping == COLUMN)
        read_column(s, &w->options);
    else
        read_team(s, &w->options);
    if (w->options.registers > 0 && !is_cpu)
        cap_registers(s, &w->options);
    w->options.keep &= !w->options.looped;
}
