#include "models/placement.h"

#include <math.h>

#include "kernels/emit/kernel.h"
#include "kernels/graph/sample.h"
#include "models/measure.h"

enum {
    SMALLEST = 1 << 19,
    LARGEST = 1 << 27,
    SAMPLES = 5,
    BATCH = 4,
    PAGE_BYTES = 4096,
    GRAIN = 256
};

typedef struct trial {
    frt_device *device;
    const frt_graph *graph;
    frt_kernel *kernel;
    frt_residence residence;
    frt_buffer buffers[FRT_MAX_OPERANDS];
    frt_binding binding;
} trial;

static frt_status create_operands(trial *run, int64_t elements, frt_error *err)
{
    static const frt_placement placements[FRT_RESIDENCES] = {FRT_ON_DEVICE, FRT_MANAGED,
                                                             FRT_MANAGED, FRT_MAPPED};
    frt_extent extent = frt_sample_extent(run->graph, elements);
    run->binding = frt_binding_start(run->graph, &extent);
    for (int i = 0; i < run->graph->noperands; i++) {
        frt_buffer *buffer = &run->buffers[i];
        FRT_TRY(frt_buffer_create(run->device, frt_operand_bytes(run->graph, i, &extent),
                                  placements[run->residence], buffer, err));
        FRT_TRY(frt_fill_random(run->device, buffer, run->graph->precision, err));
        run->binding.handles[i] = buffer->handle;
    }
    return FRT_OK;
}

static void touch_on_host(const trial *run)
{
    for (int i = 0; i < run->graph->noperands; i++) {
        volatile char *bytes = run->buffers[i].host;
        for (size_t at = 0; bytes && at < run->buffers[i].bytes; at += PAGE_BYTES)
            bytes[at] = bytes[at];
    }
}

static frt_status time_launches(trial *run, double *seconds, frt_error *err)
{
    bool cold = run->residence == FRT_IN_MANAGED_COLD;
    int batch = cold ? 1 : BATCH;
    double times[SAMPLES];
    FRT_TRY(frt_kernel_launch(run->kernel, &run->binding, err));
    FRT_TRY(frt_device_finish(run->device, err));
    for (int i = 0; i < SAMPLES; i++) {
        if (cold)
            touch_on_host(run);
        FRT_TRY(frt_timer_start(run->device, err));
        for (int launch = 0; launch < batch; launch++)
            FRT_TRY(frt_kernel_launch(run->kernel, &run->binding, err));
        FRT_TRY(frt_timer_stop(run->device, &times[i], err));
    }
    *seconds = frt_quantile(times, SAMPLES, 0.5) / batch;
    return FRT_OK;
}

static frt_status sweep_sizes(trial *run, double element_bytes, frt_sweep *sweep, frt_error *err)
{
    frt_status st = FRT_OK;
    for (int bytes = SMALLEST; bytes <= LARGEST && st == FRT_OK; bytes *= 4) {
        int64_t elements = GRAIN * (int64_t)floor(bytes / element_bytes / GRAIN);
        if (elements == 0)
            continue;
        double seconds = 0;
        st = create_operands(run, elements, err);
        if (st == FRT_OK)
            st = time_launches(run, &seconds, err);
        if (st == FRT_OK)
            frt_sweep_add(sweep, element_bytes * (double)elements, seconds);
        for (int i = 0; i < run->graph->noperands; i++)
            frt_buffer_free(run->device, &run->buffers[i]);
    }
    return st == FRT_UNFIT || st == FRT_ENOMEM ? FRT_OK : st;
}

frt_status frt_measure_placements(frt_device *device, const frt_graph *graph,
                                  const frt_source *source, frt_placements *out, frt_error *err)
{
    *out = (frt_placements){.precision = graph->precision};
    frt_format(out->kernel, sizeof out->kernel, "%s", graph->name);
    for (int i = 0; i < graph->noperands; i++)
        if (graph->operands[i].kind != FRT_FIELD)
            return frt_fail(err, FRT_EINPUT, "%s: placements are for kernels on fields",
                            graph->name);
    frt_counts counts;
    FRT_TRY(frt_graph_count(graph, &counts, err));

    trial run = {.device = device, .graph = graph};
    frt_status st = frt_kernel_load(device, graph, source, &run.kernel, err);
    for (int residence = 0; residence < FRT_RESIDENCES && st == FRT_OK; residence++) {
        run.residence = residence;
        st = sweep_sizes(&run, counts.bytes_read + counts.bytes_written, &out->sweeps[residence],
                         err);
    }
    frt_kernel_free(run.kernel);
    return st;
}
