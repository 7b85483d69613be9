/* When each plugin runs, and the rows of those that are simple. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/parallel/comm.h"
#include "solver/run/state.h"

static frt_status prepare(const frt_run *run, frt_plugin *plugin, frt_error *err)
{
    switch (plugin->setup->kind) {
    case FRT_PLUGIN_SAMPLER:
        return frt_sampler_prepare(run, plugin, err);
    case FRT_PLUGIN_EXPORT:
    case FRT_PLUGIN_WRITER:
        return frt_writer_prepare(run, plugin, err);
    case FRT_PLUGIN_TAVG:
        return frt_averages_prepare(run, plugin, err);
    case FRT_PLUGIN_FWH:
        plugin->window.latest = plugin->copied.latest = -DBL_MAX;
        FRT_TRY(frt_region_create(run->setup, plugin->setup, run->mesh, &plugin->region, err));
        return FRT_ALLOC(plugin->values, plugin->setup->nvalues, err);
    default:
        return FRT_ALLOC(plugin->values, plugin->setup->nvalues + 1, err);
    }
}

static frt_times times_of(const frt_case *setup, const frt_plugin_setup *plugin)
{
    bool averages = plugin->kind == FRT_PLUGIN_TAVG;
    return (frt_times){averages ? fmax(plugin->tstart, setup->tstart) : setup->tstart,
                       plugin->folder ? plugin->dt_out : 0};
}

frt_status frt_plugins_create(frt_run *run, frt_error *err)
{
    frt_status st = FRT_ALLOC(run->times, run->setup->nplugins, err);
    st =
        frt_comm_agree(st == FRT_OK ? FRT_ALLOC(run->plugins, run->setup->nplugins, err) : st, err);
    for (int i = 0; st == FRT_OK && i < run->setup->nplugins; i++) {
        run->times[i] = times_of(run->setup, &run->setup->plugins[i]);
        run->plugins[i].setup = &run->setup->plugins[i];
        run->plugins[i].times = &run->times[i];
        st = frt_comm_agree(prepare(run, &run->plugins[i], err), err);
    }
    return st;
}

void frt_plugins_place(frt_run *run)
{
    for (int i = 0; i < run->setup->nplugins; i++)
        if (run->plugins[i].setup->kind == FRT_PLUGIN_TAVG)
            frt_averages_resume(run, &run->plugins[i]);
}

void frt_plugins_resume(frt_run *run)
{
    const frt_clock *clock = &run->clock;
    for (int i = 0; i < run->setup->nplugins; i++) {
        frt_plugin *plugin = &run->plugins[i];
        bool by_attempt = plugin->setup->kind == FRT_PLUGIN_DTSTATS;
        plugin->past.until =
            by_attempt ? (double)(clock->accepted + clock->rejected - 1) : clock->t;
        if (plugin->setup->kind == FRT_PLUGIN_WRITER)
            frt_writer_resume(run, plugin);
    }
}

/* All memory is taken now, so that a run does not lack it at its first output. */
static frt_status make_room(frt_run *run, frt_error *err)
{
    for (int i = 0; i < run->setup->nplugins; i++) {
        frt_plugin *plugin = &run->plugins[i];
        if (plugin->setup->watch)
            FRT_TRY(frt_watch_create(run->flow, FRT_PLUGIN_WATCHERS + i, plugin->region.surface,
                                     &plugin->watch, err));
    }
    for (int i = 0; i < run->setup->nplugins; i++)
        if (frt_plugin_keeps_solution(run->plugins[i].setup))
            FRT_TRY(frt_files_make_room(run, true, err));
    return FRT_OK;
}

frt_status frt_plugins_make_room(frt_run *run, frt_error *err)
{
    return frt_comm_agree(make_room(run, err), err);
}

/* That of the first plugin, and those of later ones that are in its HDF5 file. */
static frt_status open_h5_tables(frt_run *run, int first, frt_error *err)
{
    frt_h5_table_request *requests = NULL;
    int count = 0;
    FRT_TRY(FRT_ALLOC(requests, run->setup->nplugins, err));
    for (frt_plugin *it = &run->plugins[first]; it < run->plugins + run->setup->nplugins; it++) {
        if (!it->setup->dataset || strcmp(it->setup->file, run->plugins[first].setup->file) != 0)
            continue;
        it->rows.setup = it->setup;
        requests[count++] = (frt_h5_table_request){
            it->setup, run->options.restart ? &it->past : NULL, &it->rows.h5, it->rows.mark};
    }
    frt_status st = frt_h5_tables_open(requests, count, &run->keeping, err);
    free(requests);
    return st;
}

static frt_status open_tables(frt_run *run, frt_error *err)
{
    for (int i = 0; i < run->setup->nplugins; i++) {
        frt_plugin *plugin = &run->plugins[i];
        const frt_table_past *past = run->options.restart ? &plugin->past : NULL;
        if (plugin->setup->file && !plugin->rows.setup)
            FRT_TRY(plugin->setup->dataset
                        ? open_h5_tables(run, i, err)
                        : frt_rows_open(&plugin->rows, plugin->setup, past, &run->keeping, err));
    }
    return FRT_OK;
}

/* A restart has no first output, but an average that begins there takes its first sample. */
frt_status frt_plugins_start(frt_run *run, frt_error *err)
{
    FRT_TRY(frt_comm_agree(frt_comm_rank() == 0 ? open_tables(run, err) : FRT_OK, err));
    for (frt_plugin *it = run->plugins; it < run->plugins + run->setup->nplugins; it++) {
        bool waits = it->setup->kind == FRT_PLUGIN_TAVG && !it->window.is_open;
        if (run->options.restart && waits && frt_plugin_is_due(run, it))
            FRT_TRY(frt_comm_agree(frt_averages_order(run, it, err), err));
    }
    return FRT_OK;
}

bool frt_plugin_is_due(const frt_run *run, const frt_plugin *plugin)
{
    const frt_plugin_setup *setup = plugin->setup;
    const frt_clock *clock = &run->clock;
    double slack = 5 * run->setup->dt_min;
    switch (setup->kind) {
    case FRT_PLUGIN_WRITER:
        return frt_writer_is_due(run, plugin);
    case FRT_PLUGIN_TAVG:
        return frt_averages_are_due(run, plugin);
    case FRT_PLUGIN_FWH:
        return clock->t >= setup->tstart &&
               clock->t - plugin->window.latest >= setup->dt_out - slack;
    case FRT_PLUGIN_STEERING:
        return false;
    case FRT_PLUGIN_RESIDUAL:
        return clock->accepted > 0 && clock->accepted % setup->nsteps == 0;
    default:
        return setup->watch && setup->nsteps > 0 && clock->accepted % setup->nsteps == 0;
    }
}

bool frt_plugin_has_files_due(const frt_run *run, const frt_plugin *plugin)
{
    if (plugin->setup->kind == FRT_PLUGIN_TAVG)
        return frt_averages_write_is_due(run, plugin);
    return plugin->setup->kind == FRT_PLUGIN_WRITER && frt_writer_is_due(run, plugin);
}

frt_status frt_plugin_order(const frt_run *run, frt_plugin *plugin, int reading, frt_error *err)
{
    if (plugin->setup->kind == FRT_PLUGIN_TAVG)
        return frt_averages_order(run, plugin, err);
    if (plugin->setup->kind == FRT_PLUGIN_WRITER)
        frt_writer_order(run, plugin);
    plugin->window.latest = run->clock.t;
    return plugin->watch ? frt_watch_take(plugin->watch, run->clock.t, reading, err) : FRT_OK;
}

bool frt_plugins_due(const frt_run *run)
{
    for (int i = 0; i < run->setup->nplugins; i++)
        if (frt_plugin_is_due(run, &run->plugins[i]))
            return true;
    return false;
}

/* Integrals over the volume or over a boundary, or norms. */
static frt_status write_totals(frt_plugin *plugin, const frt_batch *batch, frt_error *err)
{
    const frt_plugin_setup *setup = plugin->setup;
    double *totals = plugin->values + 1;
    bool largest = isinf(setup->norm);
    frt_watch_read(plugin->watch, batch->reading, totals);
    frt_comm_reduce(totals, setup->nvalues, largest ? FRT_COMM_MAX : FRT_COMM_SUM);
    for (int v = 0; setup->norm > 0 && !largest && v < setup->nvalues; v++)
        totals[v] = pow(totals[v], 1 / setup->norm);

    plugin->values[0] = batch->after.t;
    plugin->has_values = true;
    for (int v = 0; v <= setup->nvalues; v++)
        frt_rows_number(&plugin->rows, plugin->values[v]);
    frt_rows_end(&plugin->rows);
    return frt_rows_flush_if_due(&plugin->rows, err);
}

static frt_status write_sound(frt_plugin *plugin, const frt_batch *batch, int ndims, frt_error *err)
{
    const frt_plugin_setup *setup = plugin->setup;
    frt_watch_read(plugin->watch, batch->reading, plugin->values);
    frt_comm_reduce(plugin->values, setup->nvalues, FRT_COMM_SUM);
    for (int i = 0; i < setup->npoints; i++) {
        frt_rows_number(&plugin->rows, batch->after.t);
        for (int k = 0; k < ndims; k++)
            frt_rows_number(&plugin->rows, setup->points[i * ndims + k]);
        frt_rows_number(&plugin->rows, plugin->values[i]);
        frt_rows_end(&plugin->rows);
    }
    return frt_rows_flush_if_due(&plugin->rows, err);
}

static frt_status write_attempts(frt_rows *rows, const frt_attempts *attempts, bool adaptive,
                                 frt_error *err)
{
    double t = attempts->before.t;
    for (int i = 0; i < attempts->count; i++) {
        char number[24];
        frt_format(number, sizeof number, "%" PRId64,
                   attempts->before.accepted + attempts->before.rejected + i);
        frt_rows_word(rows, number);
        frt_rows_number(rows, t);
        frt_rows_number(rows, attempts->h);
        frt_rows_word(rows, attempts->accepted ? "accept" : "reject");
        if (adaptive)
            frt_rows_number(rows, attempts->error);
        else
            frt_rows_word(rows, "None");
        frt_rows_end(rows);
        t += attempts->h;
    }
    return frt_rows_flush_if_due(rows, err);
}

frt_status frt_plugin_write(frt_run *run, frt_plugin *plugin, const frt_batch *batch,
                            frt_error *err)
{
    switch (plugin->setup->kind) {
    case FRT_PLUGIN_DTSTATS:
        return write_attempts(&plugin->rows, &batch->attempts, run->setup->adaptive, err);
    case FRT_PLUGIN_SAMPLER:
        return frt_sampler_write(plugin, batch, run->mesh->ndims, err);
    case FRT_PLUGIN_FWH:
        return write_sound(plugin, batch, run->mesh->ndims, err);
    case FRT_PLUGIN_TAVG:
        return batch->orders[FRT_PLUGIN_COSTS + (plugin - run->plugins)].has_files
                   ? frt_averages_write(run, plugin, &batch->after, err)
                   : FRT_OK;
    case FRT_PLUGIN_WRITER:
        return frt_writer_write(run, plugin, &batch->after, err);
    default:
        return write_totals(plugin, batch, err);
    }
}

frt_status frt_plugins_flush(frt_run *run, frt_error *err)
{
    frt_status st = FRT_OK;
    for (int i = 0; st == FRT_OK && i < run->setup->nplugins; i++)
        st = frt_rows_flush(&run->plugins[i].rows, err);
    return frt_comm_agree(st, err);
}

void frt_plugins_free(frt_run *run)
{
    for (int i = 0; run->plugins && i < run->setup->nplugins; i++) {
        frt_plugin *plugin = &run->plugins[i];
        frt_rows_close(&plugin->rows);
        frt_watch_free(plugin->watch);
        frt_region_free(&plugin->region);
        frt_flow_copy_free(plugin->sums);
        for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
            frt_matrix_free(&plugin->to_cells[shape]);
        free(plugin->values);
        free(plugin->is_here);
    }
    free(run->plugins);
    free(run->times);
}
