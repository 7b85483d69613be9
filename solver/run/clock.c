#include "solver/run/clock.h"

#include <float.h>
#include <math.h>

frt_clock frt_clock_start(const frt_case *setup)
{
    return (frt_clock){
        .t = setup->tstart, .dt = setup->dt, .last_error = 1, .reached = setup->tstart};
}

/* The spacing is rounded as NumPy's arange rounds it, so that the steps are PyFR's. */
static double output_time(const frt_case *setup, const frt_plugin_setup *writer, int64_t k)
{
    double spacing = (setup->tstart + writer->dt_out) - setup->tstart;
    return setup->tstart + (double)k * spacing;
}

/* The first output that is later than t. */
static int64_t output_after(const frt_case *setup, const frt_plugin_setup *writer, double t)
{
    double spacing = output_time(setup, writer, 1) - setup->tstart;
    int64_t k = (int64_t)fmax(0, floor((t - setup->tstart) / spacing) - 1);
    while (output_time(setup, writer, k) <= t)
        k++;
    return k;
}

int64_t frt_outputs_due(const frt_case *setup, const frt_plugin_setup *writer, double t)
{
    double outputs = fmax(0, (t - setup->tstart) / writer->dt_out);
    double rounding = DBL_EPSILON * (4 * fabs(t) + outputs * fabs(setup->tstart));
    return output_after(setup, writer, t + 5 * setup->dt_min + rounding);
}

/* INFINITY if there is none. Targets within dt_min of the last one count as that one. */
static double next_target(const frt_clock *clock, const frt_case *setup)
{
    double after = clock->reached + setup->dt_min;
    double target = setup->tend;
    for (int i = 0; i < setup->nplugins; i++) {
        const frt_plugin_setup *plugin = &setup->plugins[i];
        if (plugin->kind == FRT_PLUGIN_WRITER)
            target = fmin(target, output_time(setup, plugin, output_after(setup, plugin, after)));
    }
    return target > after ? target : INFINITY;
}

double frt_clock_next_step(frt_clock *clock, const frt_case *setup)
{
    double target = next_target(clock, setup);
    while (target <= clock->t) {
        clock->reached = fmax(target, clock->t - 2 * setup->dt_min);
        target = next_target(clock, setup);
    }
    if (isinf(target))
        return 0;
    double dt = setup->adaptive ? fmin(clock->dt, setup->controller.dt_max) : clock->dt;
    return fmax(fmin(target - clock->t, dt), setup->dt_min);
}

bool frt_clock_judge(frt_clock *clock, const frt_case *setup, double h, double error)
{
    if (setup->adaptive) {
        const frt_controller *pi = &setup->controller;
        double order = setup->scheme.order;
        error = fmax(error, DBL_MIN); /* an exact step must not make 0 times infinity of the next */
        double factor = pow(error, -pi->alpha / order) * pow(clock->last_error, pi->beta / order);
        clock->dt = h * fmin(pi->max_factor, fmax(pi->min_factor, pi->safety * factor));
        if (error >= 1) {
            clock->rejected++;
            return false;
        }
        clock->last_error = error;
    }
    clock->t += h;
    clock->accepted++;
    return true;
}
