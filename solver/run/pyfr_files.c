/* The .pyfrs files of a run: its solution, from which it or PyFR can go on, and plugins' fields. */
#include <inttypes.h>
#include <stdlib.h>

#include "solver/parallel/comm.h"
#include "solver/run/state.h"

static frt_status list_points(frt_run *run, frt_pyfrs_content *content, frt_error *err)
{
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        content->places[shape] = run->listed_order[shape];
        if (run->elements[shape].nupts > 0 && !run->has_listed_order)
            FRT_TRY(frt_element_listed_order(&run->elements[shape],
                                             run->setup->points.solution[shape],
                                             run->listed_order[shape], err));
    }
    run->has_listed_order = true;
    return FRT_OK;
}

/* Release them with free whatever the status. */
static frt_status list_courses(const frt_run *run, frt_pyfrs_content *content, frt_error *err)
{
    FRT_TRY(FRT_ALLOC(content->courses, run->setup->nplugins, err));
    for (const frt_plugin *it = run->plugins; it < run->plugins + run->setup->nplugins; it++) {
        const double *course = it->course;
        if (it->setup->kind == FRT_PLUGIN_STEERING)
            content->courses[content->ncourses++] = (frt_pyfrs_course){
                .boundary = run->mesh->boundaries[it->setup->boundary],
                .at_zero = course[FRT_FROM_VALUE] - course[FRT_RATE] * course[FRT_FROM_TIME],
                .rate = course[FRT_RATE],
                .smoothed = course[FRT_SMOOTHED],
                .measured_at = course[FRT_MEASURED_AT],
                .calls = (int64_t)course[FRT_CALLS]};
    }
    return FRT_OK;
}

static void add_clock(const frt_clock *clock, frt_text *stats)
{
    frt_text_add(stats, "\n[solver-time-integrator]\ntcurr = ");
    frt_add_shortest(stats, clock->t);
    frt_line(stats, "\nnsteps = %" PRId64, clock->accepted + clock->rejected);
    frt_line(stats, "nacptsteps = %" PRId64 "\nnrjctsteps = %" PRId64, clock->accepted,
             clock->rejected);
}

/* `content` has its prefix and values, and `stats` ends with the list of their names. */
static frt_status start(frt_run *run, const frt_clock *clock, const char *path,
                        const frt_pyfrs_content *content, frt_text *stats, frt_error *err)
{
    if (!*run->uuid)
        frt_mesh_uuid(run->mesh, run->uuid);
    frt_line(stats, "\nprefix = %s", content->prefix);
    add_clock(clock, stats);
    const double controller[2] = {clock->dt, clock->last_error};
    frt_pyfrs_content whole = *content;
    whole.mesh = run->mesh;
    whole.points = run->elements;
    whole.uuid = run->uuid;
    whole.config = run->setup->config;
    whole.stats = stats->data;
    whole.controller = run->setup->adaptive ? controller : NULL;

    frt_status st = frt_text_status(stats, err);
    if (st == FRT_OK)
        st = list_points(run, &whole, err);
    if (st == FRT_OK)
        st = list_courses(run, &whole, err);
    st = frt_comm_agree(st, err);
    if (st == FRT_OK)
        st = frt_pyfrs_start(&run->writing, path, &whole, err);
    free(whole.courses);
    return st;
}

static void add_field(frt_text *stats, int index, const char *name)
{
    frt_text_add(stats, "%s%s", index > 0 ? "," : "[data]\nfields = ", name);
}

frt_status frt_pyfr_solution_start(frt_run *run, const frt_clock *clock, const char *path,
                                   frt_error *err)
{
    const frt_case *setup = run->setup;
    frt_pyfrs_content content = {.prefix = "soln",
                                 .nfields = setup->nvars,
                                 .precision = setup->precision,
                                 .values = {frt_flow_copy_get, run->solution}};
    frt_text stats = {0};
    for (int v = 0; v < setup->nvars; v++)
        add_field(&stats, v, setup->names[v]);
    frt_status st = start(run, clock, path, &content, &stats, err);
    frt_text_free(&stats);
    return st;
}

static void get_fields(const void *context, frt_shape shape, int64_t element, double *values)
{
    const frt_plugin *plugin = context;
    frt_watch_get_some(plugin->watch, shape, element, 0, plugin->setup->nfields, values);
}

frt_status frt_pyfr_fields_start(frt_run *run, const frt_plugin *plugin, const frt_clock *clock,
                                 frt_text *stats, frt_error *err)
{
    const frt_plugin_setup *setup = plugin->setup;
    frt_pyfrs_content content = {.elements = setup->has_region ? plugin->region.elements : NULL,
                                 .prefix = setup->kind == FRT_PLUGIN_TAVG ? "tavg" : "soln",
                                 .nfields = setup->nfields,
                                 .precision = setup->precision,
                                 .values = {get_fields, plugin}};
    for (int i = 0; i < setup->nfields; i++)
        add_field(stats, i, setup->fields[i].name);
    frt_writer_paths paths = {0};
    frt_status st = frt_comm_agree(frt_writer_paths_of(setup, &plugin->output, &paths, err), err);
    if (st == FRT_OK)
        st = start(run, clock, paths.pyfrs.data, &content, stats, err);
    frt_writer_paths_free(&paths);
    frt_text_free(stats);
    return st;
}
