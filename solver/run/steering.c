/* Boundaries that steer a value by what is measured on them. As in PyFR they count calls: one at
   the start, one for each right-hand side, and one for the plugins' gradients. A call comes before
   the entropy filter, unless the start or an output has already called for that. */
#include <math.h>

#include "solver/parallel/comm.h"
#include "solver/run/state.h"

static double value_at(const frt_plugin *plugin, double t)
{
    const double *course = plugin->course;
    return course[FRT_FROM_VALUE] + course[FRT_RATE] * (t - course[FRT_FROM_TIME]);
}

/* It sums over the ranks even after a failure, `st`. */
static frt_status measure(frt_run *run, frt_plugin *plugin, double t, frt_status st, double *out,
                          frt_error *err)
{
    if (st == FRT_OK)
        st = frt_watch_take(plugin->watch, t, 0, err);
    if (st == FRT_OK)
        st = frt_device_finish(run->device, err);
    if (st == FRT_OK)
        frt_watch_read(plugin->watch, 0, out);
    frt_comm_reduce(out, 1, FRT_COMM_SUM);
    return st;
}

static void turn(frt_plugin *plugin, double t, double measured)
{
    const frt_plugin_setup *setup = plugin->setup;
    double *course = plugin->course;
    course[FRT_SMOOTHED] += setup->smoothing * (measured - course[FRT_SMOOTHED]);
    course[FRT_FROM_VALUE] = value_at(plugin, t);
    course[FRT_FROM_TIME] = t;
    course[FRT_RATE] = setup->gain * (1 - setup->target / course[FRT_SMOOTHED]);
    if (!setup->file)
        return;
    frt_rows_number(&plugin->rows, t);
    frt_rows_number(&plugin->rows, course[FRT_SMOOTHED]);
    frt_rows_number(&plugin->rows, value_at(plugin, 2 * t - course[FRT_MEASURED_AT]));
    frt_rows_end(&plugin->rows);
}

static frt_status call_one(frt_run *run, frt_plugin *plugin, double t, frt_status st,
                           frt_error *err)
{
    double *course = plugin->course;
    bool is_first = course[FRT_MEASURED_AT] == 0;
    bool is_due = is_first || fmod(course[FRT_CALLS], (double)plugin->setup->nsteps) == 0;
    if (t >= plugin->setup->tstart && is_due) {
        double measured = 0;
        st = measure(run, plugin, t, st, &measured, err);
        if (is_first)
            course[FRT_SMOOTHED] = measured;
        else if (isfinite(measured)) /* or else the step will be rejected, or end the run */
            turn(plugin, t, measured);
        course[FRT_MEASURED_AT] = is_first && !isfinite(measured) ? 0 : t;
        if (st == FRT_OK && plugin->setup->file)
            st = frt_rows_flush_if_due(&plugin->rows, err);
    }
    course[FRT_CALLS]++;
    run->steered[plugin->setup->boundary] = value_at(plugin, t);
    return st;
}

static frt_status call(void *context, double t, frt_status st, frt_error *err)
{
    frt_run *run = context;
    for (frt_plugin *it = run->plugins; it < run->plugins + run->setup->nplugins; it++)
        if (it->setup->kind == FRT_PLUGIN_STEERING)
            st = call_one(run, it, t, st, err);
    return st;
}

static frt_status forget_unfiltered(const frt_run *run, frt_error *err)
{
    return run->steered ? frt_comm_agree(frt_flow_forget_unfiltered(run->flow, err), err) : FRT_OK;
}

frt_status frt_steering_start(frt_run *run, frt_error *err)
{
    for (frt_plugin *it = run->plugins; it < run->plugins + run->setup->nplugins; it++) {
        if (it->setup->kind != FRT_PLUGIN_STEERING)
            continue;
        if (!run->steered)
            FRT_TRY(frt_comm_agree(FRT_ALLOC(run->steered, run->mesh->nboundaries, err), err));
        bool is_fresh = it->course[FRT_CALLS] == 0;
        if (is_fresh)
            it->course[FRT_FROM_VALUE] = it->setup->start;
        /* A checkpoint's run is unbroken. */
        if (is_fresh || (frt_is_pyfrs(run->options.restart) && !run->setup->export))
            FRT_TRY(frt_comm_agree(call_one(run, it, run->clock.t, FRT_OK, err), err));
        run->steered[it->setup->boundary] = value_at(it, run->clock.t);
        frt_flow_steer(run->flow, run->steered, call, run);
        run->lead = 0; /* so that a checkpoint has the course of its own time */
        run->most_steps = 1;
    }
    return forget_unfiltered(run, err);
}

frt_status frt_steering_for_outputs(frt_run *run, frt_error *err)
{
    bool is_read = false, wanted[2] = {false, false};
    for (int i = 0; run->steered && i < run->setup->nplugins; i++) {
        const frt_plugin_setup *setup = &run->setup->plugins[i];
        bool is_due = frt_plugin_is_due(run, &run->plugins[i]);
        is_read |= is_due ||
                   (setup->kind == FRT_PLUGIN_NANCHECK && run->clock.accepted % setup->nsteps == 0);
        wanted[0] |= is_due && setup->wants_gradients;
        wanted[1] |= is_due && setup->wants_slope;
    }
    if (is_read)
        FRT_TRY(forget_unfiltered(run, err));
    for (int i = 0; i < FRT_COUNT(wanted); i++)
        if (wanted[i])
            FRT_TRY(frt_comm_agree(call(run, run->clock.t, FRT_OK, err), err));
    return FRT_OK;
}
