#include "solver/run/probe.h"

#include <stdlib.h>
#include <string.h>

#include "solver/parallel/comm.h"

/* A batch holds at most so many points and patches. No patch has more points than this. */
enum { BATCH_POINTS = 1 << 16, BATCH_PATCHES = 1 << 12 };
enum { GIVEN, VALUES };

static const char *const OPERANDS[] = {[GIVEN] = "given", [VALUES] = "values"};

frt_status frt_probe_rows(frt_probe *probe, const frt_element *element, const double *points,
                          int count, const double **rows, frt_error *err)
{
    frt_matrix matrix = {0};
    double *copy = NULL;
    size_t size = (size_t)count * (size_t)element->nupts;
    frt_status st = frt_element_interpolation(element, points, count, &matrix, err);
    if (st == FRT_OK)
        st = FRT_ARENA_ALLOC(&probe->arena, copy, size, err);
    if (st == FRT_OK)
        *rows = memcpy(copy, matrix.values, size * sizeof *copy);
    frt_matrix_free(&matrix);
    return st;
}

frt_status frt_probe_add(frt_probe *probe, frt_patch patch, double **facts, frt_error *err)
{
    patch.first = probe->npoints;
    int64_t nfacts = (patch.first + patch.npoints) * probe->nfacts;
    FRT_TRY(FRT_RESERVE(probe->patches, probe->patch_capacity, probe->npatches + 1, err));
    FRT_TRY(FRT_RESERVE(probe->facts, probe->fact_capacity, nfacts, err));
    probe->patches[probe->npatches++] = patch;
    probe->npoints += patch.npoints;
    if (facts)
        *facts = probe->facts + patch.first * probe->nfacts;
    return FRT_OK;
}

static frt_status compile(frt_probe *probe, frt_error *err)
{
    const frt_device_info *info = frt_device_describe(probe->device);
    frt_description *description = &probe->description;
    frt_source source = {0};
    lua_rawgeti(probe->setup->lua, LUA_REGISTRYINDEX, probe->plugin->kernel);
    frt_status st =
        frt_describe(probe->setup->lua, info, info->has_f64 ? FRT_F64 : FRT_F32, description, err);
    if (st == FRT_OK)
        st = frt_emit(&description->graph, &description->default_variant, info, &source, err);
    if (st == FRT_OK)
        st = frt_kernel_load(probe->device, &description->graph, &source, &probe->kernel, err);
    frt_source_free(&source);
    return st;
}

frt_status frt_probe_load(frt_probe *probe, const frt_case *setup, const frt_plugin_setup *plugin,
                          frt_device *device, frt_error *err)
{
    probe->setup = setup;
    probe->plugin = plugin;
    probe->device = device;
    if (probe->npoints == 0)
        return FRT_OK;
    FRT_TRY(compile(probe, err));

    const frt_graph *graph = &probe->description.graph;
    int64_t points = probe->npoints < BATCH_POINTS ? probe->npoints : BATCH_POINTS;
    probe->extent = (frt_extent){.elements = points, .ld = (points + 63) / 64 * 64};
    for (int i = GIVEN; i <= VALUES; i++) {
        probe->operands[i] = frt_graph_find_operand(graph, OPERANDS[i]);
        if (probe->operands[i] < 0)
            continue;
        size_t bytes = frt_operand_bytes(graph, probe->operands[i], &probe->extent);
        FRT_TRY(frt_buffer_create(device, bytes, FRT_ON_DEVICE, &probe->buffers[i], err));
        probe->staged[i] = frt_calloc(bytes, 1);
        if (!probe->staged[i])
            return frt_no_memory(err);
    }

    int nupts = 0;
    for (int64_t i = 0; i < probe->npatches; i++)
        nupts = probe->patches[i].nupts > nupts ? probe->patches[i].nupts : nupts;
    int64_t patches = probe->npatches < BATCH_PATCHES ? probe->npatches : BATCH_PATCHES;
    int64_t values = patches * nupts * setup->nvars;
    FRT_TRY(FRT_ALLOC(probe->index, patches, err));
    FRT_TRY(FRT_ALLOC(probe->solution[0], values, err));
    return FRT_ALLOC(probe->solution[1], plugin->gradients ? values * setup->ndims : 0, err);
}

/* How many patches from `first` on go in one batch. */
static int64_t batch_size(const frt_probe *probe, const frt_patch *first)
{
    int64_t count = 0;
    int64_t points = 0;
    for (const frt_patch *patch = first; patch < probe->patches + probe->npatches; patch++) {
        points += patch->npoints;
        if (patch->shape != first->shape || points > BATCH_POINTS || count == BATCH_PATCHES)
            break;
        count++;
    }
    return count;
}

static int64_t staged_index(const frt_probe *probe, int which, int64_t point, int component)
{
    const frt_graph *graph = &probe->description.graph;
    return frt_field_index(&graph->operands[probe->operands[which]], graph->lanes, probe->extent.ld,
                           point, component, 0);
}

/* Puts the kernel's input for the batch's patch `i` in place. */
static void stage_patch(const frt_probe *probe, const frt_patch *batch, int64_t i)
{
    const frt_patch *patch = &batch[i];
    int nvars = probe->setup->nvars;
    int ngradients = probe->plugin->gradients ? nvars * probe->setup->ndims : 0;
    int nstate = nvars + ngradients;
    for (int c = 0; c < nstate + probe->nfacts; c++) {
        for (int point = 0; point < patch->npoints; point++) {
            double value = 0;
            if (c < nstate) {
                int64_t row = c < nvars ? i * nvars + c : i * ngradients + c - nvars;
                const double *known = probe->solution[c >= nvars] + row * patch->nupts;
                const double *weights = patch->rows + (size_t)point * patch->nupts;
#pragma omp simd reduction(+ : value)
                for (int j = 0; j < patch->nupts; j++)
                    value += weights[j] * known[j];
            } else {
                value = probe->facts[(patch->first + point) * probe->nfacts + c - nstate];
            }
            int64_t index = staged_index(probe, GIVEN, patch->first - batch->first + point, c);
            frt_real_set(probe->staged[GIVEN], probe->description.graph.precision, (size_t)index,
                         value);
        }
    }
}

static frt_status stage_batch(frt_probe *probe, frt_flow *flow, const frt_patch *batch,
                              int64_t count, frt_error *err)
{
    for (int64_t i = 0; i < count; i++)
        probe->index[i] = batch[i].element;
    frt_selection elements = {.shape = batch->shape, .count = count, .index = probe->index};
    FRT_TRY(frt_flow_read(flow, &elements, probe->solution[0], err));
    if (probe->plugin->gradients)
        FRT_TRY(frt_flow_read_gradients(flow, &elements, probe->solution[1], err));

#pragma omp parallel for if (count > 256 && frt_comm_size() == 1)
    for (int64_t i = 0; i < count; i++)
        stage_patch(probe, batch, i);
    const frt_buffer *given = &probe->buffers[GIVEN];
    return frt_buffer_write(probe->device, given, 0, probe->staged[GIVEN], given->bytes, err);
}

static frt_status launch(frt_probe *probe, double t, int64_t points, frt_error *err)
{
    const frt_graph *graph = &probe->description.graph;
    const frt_buffer *buffers = probe->buffers;
    frt_binding binding = frt_binding_start(graph, &probe->extent);
    binding.end = points;
    for (int i = GIVEN; i <= VALUES; i++)
        if (probe->operands[i] >= 0)
            binding.handles[probe->operands[i]] = buffers[i].handle;
    int time = frt_graph_find_scalar(graph, "t");
    if (time >= 0)
        binding.scalars[time] = t;
    FRT_TRY(frt_kernel_launch(probe->kernel, &binding, err));
    return frt_buffer_read(probe->device, &buffers[VALUES], 0, probe->staged[VALUES],
                           buffers[VALUES].bytes, err);
}

frt_status frt_probe_run(frt_probe *probe, frt_flow *flow, double t, frt_probe_sink *sink,
                         void *context, frt_error *err)
{
    const frt_graph *graph = &probe->description.graph;
    for (int64_t done = 0; done < probe->npatches;) {
        const frt_patch *batch = &probe->patches[done];
        int64_t count = batch_size(probe, batch);
        int64_t points = batch[count - 1].first + batch[count - 1].npoints - batch->first;
        if (probe->operands[GIVEN] >= 0)
            FRT_TRY(stage_batch(probe, flow, batch, count, err));
        FRT_TRY(launch(probe, t, points, err));

        for (int64_t point = 0; point < points; point++) {
            for (int v = 0; v < probe->plugin->nvalues; v++) {
                size_t index = (size_t)staged_index(probe, VALUES, point, v);
                sink(context, batch->first + point, v,
                     frt_real_get(probe->staged[VALUES], graph->precision, index));
            }
        }
        done += count;
    }
    return FRT_OK;
}

void frt_probe_free(frt_probe *probe)
{
    frt_kernel_free(probe->kernel);
    frt_description_free(&probe->description);
    for (int i = GIVEN; i <= VALUES; i++) {
        if (probe->device)
            frt_buffer_free(probe->device, &probe->buffers[i]);
        free(probe->staged[i]);
        free(probe->solution[i]);
    }
    free(probe->index);
    free(probe->patches);
    free(probe->facts);
    frt_arena_free(&probe->arena);
    *probe = (frt_probe){0};
}
