#include "tuner/case/trial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/base/random.h"
#include "solver/parallel/comm.h"

enum { SHORTENINGS = 4, PROFILED_STEPS = 2 };

static const double NOISE = 1e-3;
static const double ROUNDINGS = 256;   /* that a step may differ by, in units of the last place */
static const double TIMED_STEP = 1e-6; /* of a real one: the solution stays valid however long */

static int64_t values_in(const frt_case_context *context, const frt_plan *plan, frt_shape shape)
{
    const frt_element *element = frt_plan_element(plan, shape);
    return element ? context->mesh->blocks[shape].count * element->nupts * context->setup->nvars
                   : 0;
}

static frt_status read_all(const frt_case_context *context, frt_flow *flow, double *const *values,
                           frt_error *err)
{
    for (frt_shape shape = 0; shape < (int)FRT_ELEMENT_SHAPES; shape++) {
        frt_selection all = {.shape = shape, .count = context->mesh->blocks[shape].count};
        FRT_TRY(frt_flow_read(flow, &all, values[shape], err));
    }
    return FRT_OK;
}

static frt_status take_step(const frt_case_context *context, frt_flow *flow,
                            const frt_reference_step *reference, double *const *after,
                            frt_error *err)
{
    frt_status st = FRT_OK;
    for (frt_shape shape = 0; shape < (int)FRT_ELEMENT_SHAPES && st == FRT_OK; shape++) {
        if (context->mesh->blocks[shape].count > 0)
            st = frt_flow_write(flow, shape, reference->before[shape], err);
    }
    FRT_TRY(frt_comm_agree(st, err));
    st = frt_flow_step(flow, context->setup->tstart, reference->length, err);
    return frt_comm_agree(st == FRT_OK ? read_all(context, flow, after, err) : st, err);
}

static frt_status allocate_state(const frt_case_context *context, const frt_plan *plan,
                                 frt_arena *arena, double **values, frt_error *err)
{
    frt_status st = FRT_OK;
    for (frt_shape shape = 0; shape < (int)FRT_ELEMENT_SHAPES && st == FRT_OK; shape++)
        st = FRT_ARENA_ALLOC(arena, values[shape], values_in(context, plan, shape), err);
    return frt_comm_agree(st, err);
}

/* For each variable, the largest magnitude of a - b, or of a if b is NULL. Infinite after a NaN. */
static void find_largest(const frt_case_context *context, const frt_plan *plan, double *const *a,
                         double *const *b, double largest[FRT_MAX_VARIABLES])
{
    int nvars = context->setup->nvars;
    for (int v = 0; v < nvars; v++)
        largest[v] = 0;
    for (frt_shape shape = 0; shape < (int)FRT_ELEMENT_SHAPES; shape++) {
        int64_t count = values_in(context, plan, shape);
        int nupts = count > 0 ? frt_plan_element(plan, shape)->nupts : 1;
        for (int64_t row = 0; row < count / nupts; row++) {
            double *most = &largest[row % nvars];
            for (int64_t i = row * nupts; i < (row + 1) * nupts; i++) {
                double size = fabs(a[shape][i] - (b ? b[shape][i] : 0));
                if (!(size <= *most))
                    *most = isnan(size) ? INFINITY : size;
            }
        }
    }
    frt_comm_reduce(largest, nvars, FRT_COMM_MAX);
}

/* A variable may be near 0, yet its round-off is that of the others which drive it. So its scale is
   at least the system's, or with `within_solution` the largest variable's if that is less. */
static void find_scales(const frt_case_context *context, const frt_plan *plan,
                        const frt_reference_step *reference, bool within_solution,
                        double scales[FRT_MAX_VARIABLES])
{
    find_largest(context, plan, reference->before, NULL, scales);
    double ceiling = within_solution ? 0 : INFINITY;
    for (int v = 0; v < context->setup->nvars; v++)
        ceiling = fmax(ceiling, scales[v]);
    for (int v = 0; v < context->setup->nvars; v++)
        scales[v] = fmax(scales[v], fmin(context->setup->scales[v], ceiling));
}

static bool is_gentle(const frt_case_context *context, const frt_plan *plan,
                      const frt_reference_step *reference)
{
    double scales[FRT_MAX_VARIABLES] = {0};
    double changes[FRT_MAX_VARIABLES] = {0};
    find_scales(context, plan, reference, false, scales);
    find_largest(context, plan, reference->after, reference->before, changes);
    bool gentle = true;
    for (int v = 0; v < context->setup->nvars; v++)
        gentle &= changes[v] < scales[v] / 2;
    return gentle;
}

static frt_status take_reference(const frt_case_context *context, const frt_plan *plan,
                                 frt_flow *flow, frt_reference_step *out, frt_error *err)
{
    FRT_TRY(allocate_state(context, plan, &out->arena, out->before, err));
    FRT_TRY(allocate_state(context, plan, &out->arena, out->after, err));
    FRT_TRY(frt_comm_agree(read_all(context, flow, out->before, err), err));
    frt_random random = {0};
    for (frt_shape shape = 0; shape < (int)FRT_ELEMENT_SHAPES; shape++) {
        int64_t count = values_in(context, plan, shape);
        for (int64_t i = 0; i < count; i++)
            out->before[shape][i] *= frt_random_between(&random, 1 - NOISE, 1 + NOISE);
    }
    /* An adaptive case may start with a step that is far from stable. */
    out->length = context->setup->dt;
    for (int attempt = 0; attempt < SHORTENINGS; attempt++) {
        FRT_TRY(take_step(context, flow, out, out->after, err));
        if (is_gentle(context, plan, out))
            return FRT_OK;
        out->length /= 32;
    }
    return frt_fail(err, FRT_ERUN, "%s: the first step breaks down, however short it is",
                    context->setup->name);
}

frt_status frt_reference_step_take(const frt_case_context *context, const frt_case_selection *chain,
                                   frt_reference_step *out, frt_error *err)
{
    frt_flow *flow = NULL;
    frt_status st = frt_case_create_flow(chain, context->device, &flow, err);
    if (st == FRT_OK)
        st = take_reference(context, chain->plan, flow, out, err);
    frt_flow_free(flow);
    return st;
}

static frt_status compare(const frt_case_context *context, const frt_plan *plan,
                          const frt_reference_step *reference, double *const *after, double *error,
                          frt_error *err)
{
    double epsilon = context->setup->precision == FRT_F64 ? DBL_EPSILON : FLT_EPSILON;
    double scales[FRT_MAX_VARIABLES] = {0};
    double changes[FRT_MAX_VARIABLES] = {0};
    double differences[FRT_MAX_VARIABLES] = {0};
    find_scales(context, plan, reference, true, scales);
    find_largest(context, plan, reference->after, reference->before, changes);
    find_largest(context, plan, reference->after, after, differences);
    *error = 0;
    for (int v = 0; v < context->setup->nvars; v++) {
        *error = fmax(*error, differences[v] / fmax(scales[v], changes[v]));
        if (differences[v] > ROUNDINGS * epsilon * scales[v] + sqrt(epsilon) * changes[v])
            return frt_fail(err, FRT_UNFIT,
                            "after one step variable %d is off by %.2g, where it changed by %.2g",
                            v + 1, differences[v], changes[v]);
    }
    return FRT_OK;
}

static frt_status time_steps(const frt_case_context *context, frt_flow *flow, double h, int steps,
                             double *seconds, frt_error *err)
{
    double began = frt_now();
    for (int step = 0; step < steps; step++)
        FRT_TRY(frt_comm_agree(frt_flow_step(flow, context->setup->tstart, h, err), err));
    FRT_TRY(frt_comm_agree(frt_device_finish(context->device, err), err));
    *seconds = (frt_now() - began) / steps;
    frt_comm_reduce(seconds, 1, FRT_COMM_MAX);
    return FRT_OK;
}

static frt_status time_plan(const frt_case_context *context, frt_flow *flow, double h,
                            double duration, frt_plan_trial *trial, frt_error *err)
{
    double step = 0;
    FRT_TRY(time_steps(context, flow, h, 2, &step, err));
    FRT_TRY(time_steps(context, flow, h, 1 + (int)fmin(duration / step, 1e5), &step, err));
    trial->seconds = step / context->setup->scheme.stages;

    /* Launches overlap in a step, so these may add up to more. Shares of the step's time would put
       kernels above their limits. */
    return frt_flow_profile(flow, context->setup->tstart, PROFILED_STEPS, trial->kernel_seconds,
                            err);
}

frt_status frt_plan_try(const frt_case_context *context, const frt_case_selection *selection,
                        const frt_reference_step *reference, double duration, frt_plan_trial *trial,
                        frt_error *err)
{
    frt_arena arena = {0};
    double *after[FRT_ELEMENT_SHAPES] = {0};
    frt_flow *flow = NULL;
    frt_status st = allocate_state(context, selection->plan, &arena, after, err);
    if (st == FRT_OK)
        st = frt_case_create_flow(selection, context->device, &flow, err);
    if (st == FRT_OK)
        st = take_step(context, flow, reference, after, err);
    if (st == FRT_OK)
        st = compare(context, selection->plan, reference, after, &trial->error, err);
    if (st == FRT_OK)
        st = time_plan(context, flow, reference->length * TIMED_STEP, duration, trial, err);
    frt_flow_free(flow);
    frt_arena_free(&arena);
    return st;
}
