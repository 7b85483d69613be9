/* The plugin that averages over time. Its sums stay on the device, as lua/plans/averages.lua keeps
   them. Output 0 of its times opens the first window, and each later one writes a file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/parallel/comm.h"
#include "solver/run/state.h"

frt_status frt_averages_prepare(const frt_run *run, frt_plugin *plugin, frt_error *err)
{
    FRT_TRY(frt_writer_prepare(run, plugin, err));
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
        if (run->mesh->blocks[shape].count > 0 && plugin->setup->vtu)
            FRT_TRY(frt_cells_interpolation(run->mesh, &run->elements[shape],
                                            &plugin->to_cells[shape], err));
    return FRT_ALLOC(plugin->values, plugin->setup->nvalues, err);
}

void frt_averages_resume(const frt_run *run, frt_plugin *plugin)
{
    double t = run->clock.t;
    plugin->series_until = t;
    if (plugin->window.is_open)
        plugin->outputs_passed = frt_outputs_due(run->setup, plugin->times, t);
    else
        plugin->times->origin = fmax(plugin->setup->tstart, t);
}

bool frt_averages_write_is_due(const frt_run *run, const frt_plugin *plugin)
{
    return plugin->window.is_open && frt_writer_is_due(run, plugin);
}

bool frt_averages_are_due(const frt_run *run, const frt_plugin *plugin)
{
    return frt_writer_is_due(run, plugin) ||
           (plugin->window.is_open && run->clock.accepted % plugin->setup->nsteps == 0);
}

static frt_status open_window(frt_plugin *plugin, double t, frt_error *err)
{
    plugin->window = (frt_window){.is_open = true, .opened = t, .latest = t};
    return frt_watch_sample(plugin->watch, t, 0, err);
}

frt_status frt_averages_order(const frt_run *run, frt_plugin *plugin, frt_error *err)
{
    frt_window *window = &plugin->window;
    double t = run->clock.t;
    if (!window->is_open) {
        plugin->outputs_passed = frt_outputs_due(run->setup, plugin->times, t);
        return open_window(plugin, t, err);
    }
    frt_status st = frt_watch_sample(plugin->watch, t, t - window->latest, err);
    window->latest = t;
    if (!frt_writer_is_due(run, plugin))
        return st;
    frt_writer_order(run, plugin);
    plugin->output.since = window->opened;
    if (st == FRT_OK)
        st = frt_watch_conclude(plugin->watch, t - window->opened, err);
    if (plugin->setup->is_continuous)
        return st;
    /* Even after a failure, since other ranks may be waiting for this one's faces. */
    frt_status opened = open_window(plugin, t, st == FRT_OK ? err : NULL);
    return st == FRT_OK ? opened : st;
}

/* Its files. Of the watch's values, the deviations are the second half. */

static void get_on_cell(const void *context, frt_shape shape, int64_t cell, double *values)
{
    const frt_plugin *plugin = context;
    frt_watch_get_some(plugin->watch, shape, frt_selected(&plugin->region.elements[shape], cell), 0,
                       plugin->setup->nfields, values);
    frt_cells_spread(&plugin->to_cells[shape], plugin->setup->nfields, values);
}

/* Collective. Leaves the largest of each deviation in the plugin's values, and then its mean. */
static void summarise(const frt_run *run, frt_plugin *plugin)
{
    int count = plugin->setup->nvalues / 2;
    double *largest = plugin->values;
    double *mean = plugin->values + count;
    double points = 0;
    memset(largest, 0, 2 * (size_t)count * sizeof *largest);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_selection *own = &plugin->region.elements[shape];
        int nupts = run->elements[shape].nupts;
        points += (double)plugin->region.mesh.blocks[shape].total * nupts;
#pragma omp parallel for reduction(max : largest[:count]) reduction(+ : mean[:count]) if (own->count > 4096)
        for (int64_t i = 0; i < own->count; i++) {
            double values[FRT_MAX_POINTS];
            for (int c = 0; c < count; c++) {
                frt_watch_get_some(plugin->watch, shape, frt_selected(own, i), count + c, 1,
                                   values);
                for (int p = 0; p < nupts; p++) {
                    largest[c] = values[p] > largest[c] ? values[p] : largest[c];
                    mean[c] += values[p];
                }
            }
        }
    }
    frt_comm_reduce(largest, count, FRT_COMM_MAX);
    frt_comm_reduce(mean, count, FRT_COMM_SUM);
    for (int c = 0; c < count; c++)
        mean[c] /= points;
}

static void add_stats(const frt_plugin *plugin, frt_text *stats)
{
    const frt_plugin_setup *setup = plugin->setup;
    frt_text_add(stats, "[tavg]\ncfg-section = soln-plugin-%s\nrange = [(", setup->name);
    frt_add_shortest(stats, plugin->output.since);
    frt_text_add(stats, ", ");
    frt_add_shortest(stats, plugin->output.t);
    frt_line(stats, ")]");
    for (int i = 0, count = setup->nvalues / 2; i < 2 * count; i++)
        frt_line(stats, "%s-%s = %.17g", i < count ? "max" : "avg", setup->columns[i % count],
                 plugin->values[i]);
    frt_text_add(stats, "\n");
}

frt_status frt_averages_write(frt_run *run, frt_plugin *plugin, const frt_clock *clock,
                              frt_error *err)
{
    const frt_plugin_setup *setup = plugin->setup;
    if (setup->pyfrs) {
        frt_text stats = {0};
        summarise(run, plugin);
        add_stats(plugin, &stats);
        FRT_TRY(frt_pyfr_fields_start(run, plugin, clock, &stats, err));
    }
    frt_element_values values = {get_on_cell, plugin};
    return setup->vtu ? frt_writer_start_vtu(run, plugin, values, setup->precision, err) : FRT_OK;
}
