#include "kernels/emit/staged/options.h"

#include <math.h>
#include <string.h>

enum { LARGEST_SETTING = 1 << 16, USUAL_BLOCK = 128, FIRST_TENSOR_CORES = 80 };

typedef struct reader {
    const frt_variant *variant;
    const char *bad; /* the first setting out of range */
} reader;

static int setting(reader *r, const char *name, int least, int fallback)
{
    int64_t value = frt_variant_int(r->variant, name, fallback);
    if (value >= least && value <= LARGEST_SETTING)
        return (int)value;
    if (!r->bad)
        r->bad = name;
    return fallback;
}

static int most_points(const frt_graph *graph)
{
    int most = 1;
    for (int i = 0; i < graph->nnodes; i++) {
        if (graph->nodes[i].points > most)
            most = graph->nodes[i].points;
    }
    return most;
}

/* The widest vector that lies within one block of the layout. */
static int vector_lanes(const frt_graph *graph, const frt_device_info *device)
{
    int lanes = device->vector_bytes / (int)frt_real_bytes(graph->precision);
    while (lanes > 1 && graph->lanes % lanes != 0)
        lanes /= 2;
    return lanes > 1 ? lanes : 1;
}

static void read_column(reader *r, const frt_graph *graph, const frt_device_info *device,
                        frt_options *out)
{
    out->vectors = device->language == FRT_C;
    if (out->vectors) {
        out->elements = vector_lanes(graph, device);
        out->pad = 2; /* or equal points of every buffer would share a cache set */
        out->prefetch = setting(r, "prefetch", 0, 0) ? out->elements : -1;
        out->reorder = setting(r, "reorder", 0, 0);
        out->chunk = setting(r, "chunk", 0, 0);
    } else {
        out->elements = setting(r, "width", 1, 1);
        out->threads = setting(r, "block", 1, USUAL_BLOCK);
    }
}

static void read_team(reader *r, const frt_graph *graph, const frt_device_info *device,
                      frt_options *out)
{
    out->team = true;
    out->threads = setting(r, "block", 1, USUAL_BLOCK);
    int fitting = out->threads / most_points(graph);
    out->elements = setting(r, "elements", 1, fitting > 0 ? fitting : 1);
    out->keep = setting(r, "keep", 0, 0);
    out->early = setting(r, "early", 0, 0);
    out->stash = graph->lanes == 1 && setting(r, "stash", 0, 0);
    out->pad = setting(r, "pad", 0, 0);
    out->swizzle = !out->tiles && setting(r, "swizzle", 0, 1);
    out->tile_span = setting(r, "span", 1, 3);
    if (device->is_nvidia && graph->lanes == 1)
        out->prefetch = setting(r, "prefetch", -1, -1);
}

static frt_status check_tiles(const frt_graph *graph, const frt_device_info *device,
                              const frt_options *options, frt_error *err)
{
    if (device->language != FRT_CUDA || device->capability < FIRST_TENSOR_CORES ||
        graph->precision != FRT_F64)
        return frt_fail(err, FRT_UNFIT, "tiles need f64 on CUDA compute capability 8.0 or later");
    if (options->threads % FRT_WARP != 0)
        return frt_fail(err, FRT_UNFIT, "tiles need a block of whole warps");
    return FRT_OK;
}

frt_status frt_options_read(const frt_graph *graph, const frt_variant *variant,
                            const frt_device_info *device, frt_options *out, frt_error *err)
{
    const char *mapping = frt_variant_word(variant, "mapping", "column");
    reader r = {.variant = variant};
    *out = (frt_options){.tiles = strcmp(mapping, "tile") == 0, .prefetch = -1};
    out->gather = setting(&r, "gather", 0, 100) / 100.0;
    out->rows = setting(&r, "rows", 1, 2);
    out->direct = !out->tiles && setting(&r, "direct", 0, 0);
    out->registers = setting(&r, "registers", 0, 0);
    out->fast_math = device->is_nvidia && frt_variant_is(variant, "math", "refined");

    bool by_point = strcmp(mapping, "point") == 0;
    if (strcmp(mapping, "column") == 0)
        read_column(&r, graph, device, out);
    else if (device->language != FRT_C &&
             (by_point || out->tiles || strcmp(mapping, "pencil") == 0))
        read_team(&r, graph, device, out);
    else
        return frt_fail(err, FRT_UNFIT, "%s has no mapping '%s'", device->backend, mapping);
    if (by_point)
        out->gather = INFINITY;

    if (r.bad)
        return frt_fail(err, FRT_UNFIT, "%s=%s is out of range", r.bad,
                        frt_variant_word(variant, r.bad, ""));
    return out->tiles ? check_tiles(graph, device, out, err) : FRT_OK;
}
