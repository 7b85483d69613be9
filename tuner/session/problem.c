#include "tuner/session/problem.h"

#include <math.h>

enum { COLUMN_MULTIPLE = 256 };
static const double MEBIBYTE = 1 << 20;

int64_t frt_default_elements(const frt_graph *graph, const frt_device_info *device)
{
    double cache =
        (double)(device->cache_bytes[2] ? device->cache_bytes[2] : device->cache_bytes[1]);
    double wanted = fmax(3 * cache, (device->is_gpu ? 512 : 64) * MEBIBYTE);
    if (device->memory_bytes > 0)
        wanted = fmin(wanted, (double)device->memory_bytes / 4);

    frt_extent extent = frt_sample_extent(graph, 16 * (int64_t)COLUMN_MULTIPLE);
    double held = 0;
    for (int i = 0; i < graph->noperands; i++)
        held += (double)frt_operand_bytes(graph, i, &extent) / (double)extent.elements;

    /* Rows that are never read take memory and leave the cache alone. */
    frt_counts counts = {0};
    double touched = held;
    if (frt_graph_count(graph, &counts, NULL) == FRT_OK)
        touched = fmin(fmax(counts.bytes_read + counts.bytes_written, held / 3), held);

    /* An odd multiple, so that the rows of a field do not all fall in the same cache sets. */
    int64_t multiples = (int64_t)ceil(wanted / fmax(touched, 1) / COLUMN_MULTIPLE);
    return (multiples | 1) * COLUMN_MULTIPLE;
}

void frt_graph_key_make(const frt_graph *graph, const frt_device_info *device, int64_t elements,
                        frt_graph_key *out)
{
    frt_graph_hash(graph, out->hash);
    frt_layout_name(graph->lanes, out->layout);
    out->key = (frt_db_key){.name = graph->name,
                            .hash = out->hash,
                            .precision = graph->precision,
                            .layout = out->layout,
                            .device = frt_db_device_of(device),
                            .size_class = frt_db_size_class(elements)};
}
