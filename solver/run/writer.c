/* The writer plugin: VTU files with their series, and the names of its checkpoints. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/output/vtu.h"
#include "solver/parallel/comm.h"
#include "solver/run/state.h"

/* A tend that is only there to be out of reach is looked at no further than this. */
static const double MOST_OUTPUTS = 1e9;

/* Names */

static void add_name(frt_text *name, const frt_plugin_setup *setup, double t, int64_t number)
{
    for (int i = 0; i < setup->nparts; i++) {
        const frt_name_part *part = &setup->parts[i];
        frt_text_add(name, "%s", part->text);
        if (part->field && !*part->format)
            frt_add_shortest(name, t);
        else if (part->field)
            frt_text_add(name, part->format, part->field == 't' ? t : (double)number);
    }
}

frt_status frt_writer_paths_of(const frt_plugin_setup *writer, const frt_output *output,
                               frt_writer_paths *out, frt_error *err)
{
    frt_text stem = {0};
    if (strcmp(writer->folder, ".") != 0)
        frt_text_add(&stem, "%s/", writer->folder);
    frt_text_add(&out->series, "%s%s.pvd", frt_text_string(&stem), writer->series);
    add_name(&stem, writer, output->t, output->number);
    frt_text_add(&out->vtu, "%s.vtu", frt_text_string(&stem));
    frt_text_add(&out->checkpoint, "%s.h5", frt_text_string(&stem));
    frt_text_add(&out->pyfrs, "%s.pyfrs", frt_text_string(&stem));
    bool failed = stem.failed || out->series.failed || out->vtu.failed || out->checkpoint.failed ||
                  out->pyfrs.failed;
    frt_text_free(&stem);
    return failed ? frt_no_memory(err) : FRT_OK;
}

void frt_writer_paths_free(frt_writer_paths *paths)
{
    frt_text_free(&paths->vtu);
    frt_text_free(&paths->checkpoint);
    frt_text_free(&paths->pyfrs);
    frt_text_free(&paths->series);
}

/* Times */

/* Whether tend is a whole number of the writer's intervals after `from`. */
static bool lands_on_end(const frt_case *setup, const frt_plugin_setup *writer, double from)
{
    double miss = remainder(setup->tend - from, writer->dt_out);
    return fabs(miss) <= 5 * setup->dt_min + 1e-6 * writer->dt_out;
}

/* The outputs at its own times, up to tend. */
static int64_t regular_outputs(const frt_case *setup, const frt_times *times)
{
    double horizon = times->origin + MOST_OUTPUTS * times->interval;
    return frt_outputs_due(setup, times, fmin(setup->tend, horizon));
}

/* PyFR counts a writer's times from the restart, and users choose tend to be one of those. */
void frt_writer_resume(const frt_run *run, frt_plugin *plugin)
{
    const frt_case *setup = run->setup;
    const frt_plugin_setup *writer = plugin->setup;
    double t = run->clock.t;
    plugin->series_until = t;
    plugin->outputs_passed = frt_outputs_due(setup, plugin->times, t);
    if (plugin->files_written < 0) /* the checkpoint's run had no such writer */
        plugin->files_written = plugin->outputs_passed;
    double last = frt_output_time(plugin->times, regular_outputs(setup, plugin->times) - 1);
    bool ends_anyway = setup->tend - last < writer->dt_out / 2 && lands_on_end(setup, writer, last);
    plugin->closes |= lands_on_end(setup, writer, t);
    plugin->closes &= run->next_step > 0 && !ends_anyway;
}

bool frt_writer_is_due(const frt_run *run, const frt_plugin *plugin)
{
    return (plugin->closes && run->next_step == 0) ||
           frt_outputs_due(run->setup, plugin->times, run->clock.t) > plugin->outputs_passed;
}

/* An average's first time only opens its window. */
static int64_t next_with_files(const frt_plugin *plugin)
{
    bool opens = plugin->setup->kind == FRT_PLUGIN_TAVG && !plugin->window.is_open;
    return plugin->outputs_passed + opens;
}

int64_t frt_writer_outputs_left(const frt_run *run, const frt_plugin *plugin)
{
    int64_t regular = regular_outputs(run->setup, plugin->times) - next_with_files(plugin);
    return (regular > 0 ? regular : 0) + plugin->closes;
}

frt_output frt_writer_output(const frt_run *run, const frt_plugin *plugin, int64_t index)
{
    double t = frt_output_time(plugin->times, next_with_files(plugin) + index);
    return (frt_output){fmin(t, run->setup->tend), .number = plugin->files_written + index};
}

/* Writing */

frt_status frt_writer_prepare(const frt_run *run, frt_plugin *plugin, frt_error *err)
{
    plugin->series_until = -INFINITY;
    return frt_region_create(run->setup, plugin->setup, run->mesh, &plugin->region, err);
}

void frt_writer_order(const frt_run *run, frt_plugin *plugin)
{
    plugin->output = (frt_output){run->clock.t, .number = plugin->files_written++};
    plugin->outputs_passed = frt_outputs_due(run->setup, plugin->times, run->clock.t);
    plugin->closes &= run->next_step > 0;
}

void frt_writer_get_cell(const void *context, frt_shape shape, int64_t cell, double *values)
{
    const frt_plugin *plugin = context;
    frt_watch_get(plugin->watch, shape, frt_selected(&plugin->region.elements[shape], cell),
                  values);
}

frt_status frt_writer_start_vtu(frt_run *run, frt_plugin *plugin, frt_element_values values,
                                frt_precision precision, frt_error *err)
{
    frt_writer_paths paths = {0};
    frt_status st =
        frt_comm_agree(frt_writer_paths_of(plugin->setup, &plugin->output, &paths, err), err);
    frt_snapshot snapshot = {
        .mesh = &plugin->region.mesh,
        .order = run->setup->order,
        .nfields = plugin->setup->nfields,
        .fields = plugin->setup->fields,
        .values = values,
        .time = plugin->output.t,
        .precision = precision,
        .series = paths.series.data,
        .previous = plugin->series_until,
    };
    if (st == FRT_OK)
        st = frt_vtu_start(&run->writing, paths.vtu.data, &snapshot, err);
    plugin->series_until = plugin->output.t;
    frt_writer_paths_free(&paths);
    return st;
}

frt_status frt_writer_write(frt_run *run, frt_plugin *plugin, const frt_clock *clock,
                            frt_error *err)
{
    if (frt_plugin_is_extract(plugin->setup))
        return frt_pyfr_fields_start(run, plugin, clock, &(frt_text){0}, err);
    frt_element_values values = {frt_writer_get_cell, plugin};
    return plugin->setup->vtu
               ? frt_writer_start_vtu(run, plugin, values, run->setup->precision, err)
               : FRT_OK;
}

frt_status frt_writer_start_checkpoint(frt_run *run, const frt_plugin *plugin,
                                       const frt_clock *clock, frt_error *err)
{
    frt_writer_paths paths = {0};
    frt_status st =
        frt_comm_agree(frt_writer_paths_of(plugin->setup, &plugin->output, &paths, err), err);
    if (st == FRT_OK && plugin->setup->pyfrs)
        st = frt_files_add_checkpoint(run, clock, paths.pyfrs.data, err);
    if (st == FRT_OK && plugin->setup->checkpoint)
        st = frt_files_add_checkpoint(run, clock, paths.checkpoint.data, err);
    frt_writer_paths_free(&paths);
    return st;
}
