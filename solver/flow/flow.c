/* Runs a plan's routines: the stages of a step above all. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/flow/eddies.h"
#include "solver/flow/flow_parts.h"
#include "solver/flow/seams.h"

static const char *const SCALAR_NAMES[FRT_STAGE_SCALARS] = {
    [FRT_TIME] = "t",       [FRT_STEP_A] = "ha",      [FRT_STEP_B] = "hb",
    [FRT_STEP_E] = "he",    [FRT_IS_FIRST] = "first", [FRT_FROM_OLD] = "from_old",
    [FRT_IS_LAST] = "last",
};

static const frt_array *find_own(const frt_array *own, int count, const frt_array *like)
{
    for (int i = 0; i < count; i++)
        if (own[i].group == like->group && strcmp(own[i].shape.name, like->shape.name) == 0)
            return &own[i];
    return NULL;
}

static frt_status bind_task(frt_flow *flow, const frt_task *task, const frt_array *own, int count,
                            frt_bound_task *out, frt_error *err)
{
    const frt_graph *graph = &flow->plan->kernels[task->kernel].description.graph;
    frt_extent extent = {.elements = flow->domain->groups[task->group].count};
    out->binding = frt_binding_start(graph, &extent);
    for (int i = 0; i < graph->noperands; i++) {
        frt_array like = {graph->operands[i], task->group, graph->precision, .lanes = graph->lanes};
        frt_array *array = NULL;
        out->arrays[i] = find_own(own, count, &like);
        if (out->arrays[i])
            continue;
        FRT_TRY(frt_flow_array(flow, &like, &array, err));
        out->arrays[i] = array;
    }
    for (int s = 0; s < FRT_STAGE_SCALARS; s++)
        out->scalars[s] = frt_graph_find_scalar(graph, SCALAR_NAMES[s]);
    out->steered = frt_graph_find_scalar(graph, "steered");
    return FRT_OK;
}

frt_status frt_flow_bind(frt_flow *flow, int routine, const frt_array *own, int count,
                         frt_error *err)
{
    const frt_routine *it = &flow->plan->routines[routine];
    free(flow->tasks[routine]);
    FRT_TRY(FRT_ALLOC(flow->tasks[routine], it->count, err));
    for (int i = 0; i < it->count; i++)
        if (it->tasks[i].kind == FRT_LAUNCH)
            FRT_TRY(bind_task(flow, &it->tasks[i], own, count, &flow->tasks[routine][i], err));
    return FRT_OK;
}

static frt_status launch(frt_flow *flow, const frt_task *what, frt_bound_task *task,
                         const double *scalars, frt_error *err)
{
    frt_kernel *kernel = flow->kernels[what->kernel];
    for (int i = 0; i < FRT_MAX_OPERANDS && task->arrays[i]; i++)
        task->binding.handles[i] = task->arrays[i]->buffer.handle;
    for (int s = 0; s < FRT_STAGE_SCALARS; s++) {
        if (task->scalars[s] >= 0)
            task->binding.scalars[task->scalars[s]] = scalars[s];
    }
    if (task->steered >= 0 && flow->steered)
        task->binding.scalars[task->steered] =
            flow->steered[flow->domain->groups[what->group].boundary];
    if (!flow->profile) {
        FRT_TRY(frt_branch_choose(flow->device, flow->is_in_order ? 0 : what->branch, err));
        frt_status st = frt_kernel_launch(kernel, &task->binding, err);
        frt_branch_choose(flow->device, 0, NULL);
        return st;
    }

    double seconds = 0;
    FRT_TRY(frt_timer_start(flow->device, err));
    FRT_TRY(frt_kernel_launch(kernel, &task->binding, err));
    FRT_TRY(frt_timer_stop(flow->device, &seconds, err));
    flow->profile[what->kernel] += seconds;
    return FRT_OK;
}

/* Those from `first` up to `end`. After a failure, here or before (`st`), it launches nothing but
   still trades with the other ranks, which would otherwise wait for ever. They learn of it when the
   ranks next agree. */
static frt_status run_tasks(frt_flow *flow, int id, int first, int end, const double *scalars,
                            frt_status st, frt_error *err)
{
    if (st == FRT_OK && (id == FRT_STAGE || id == FRT_SLOPE))
        st = frt_eddies_renew(flow, scalars[FRT_TIME], err);
    for (int i = first; i < end; i++) {
        const frt_task *task = &flow->plan->routines[id].tasks[i];
        if (task->kind == FRT_SEND)
            st = frt_halo_send(flow, task->is_flux, st, err);
        else if (task->kind == FRT_AWAIT)
            st = frt_halo_await(flow, task->is_flux, st, err);
        else if (st == FRT_OK && task->kind == FRT_MEET)
            st = flow->is_in_order ? FRT_OK : frt_branches_meet(flow->device, err);
        else if (st == FRT_OK)
            st = launch(flow, task, &flow->tasks[id][i], scalars, err);
        if (flow->exchange) /* MPI moves a long message along only when it is called */
            frt_exchange_poll(flow->exchange);
    }
    return st;
}

frt_status frt_flow_run(frt_flow *flow, int routine, double t, frt_status st, frt_error *err)
{
    double scalars[FRT_STAGE_SCALARS] = {[FRT_TIME] = t};
    return run_tasks(flow, routine, 0, flow->plan->routines[routine].count, scalars, st, err);
}

frt_status frt_flow_run_part(frt_flow *flow, int routine, bool closing, const double *scalars,
                             frt_status st, frt_error *err)
{
    const frt_routine *it = &flow->plan->routines[routine];
    int split = it->count - it->closing;
    return run_tasks(flow, routine, closing ? split : 0, closing ? it->count : split, scalars, st,
                     err);
}

frt_status frt_flow_find_slope(frt_flow *flow, double t, frt_status st, frt_error *err)
{
    bool had_slope = flow->has_slope;
    flow->has_slope = true;
    return had_slope ? st : frt_flow_run(flow, FRT_SLOPE, t, st, err);
}

frt_status frt_flow_filter(frt_flow *flow, frt_error *err)
{
    flow->has_slope = false;
    return frt_flow_run(flow, FRT_FILTER, 0, FRT_OK, err);
}

frt_status frt_flow_forget_unfiltered(frt_flow *flow, frt_error *err)
{
    for (int g = 0; g < flow->domain->ngroups; g++)
        if (frt_flow_find_array(flow, g, "unfiltered"))
            FRT_TRY(frt_buffer_zero(flow->device, &frt_flow_find_array(flow, g, "broken")->buffer,
                                    err));
    return FRT_OK;
}

static bool trade_slots(frt_flow *flow, const char *name, const char *next_name)
{
    frt_array *now = frt_flow_find_array(flow, -1, name);
    frt_array *next = frt_flow_find_array(flow, -1, next_name);
    if (!next)
        return false;
    frt_buffer old = now->buffer;
    now->buffer = next->buffer;
    next->buffer = old;
    return true;
}

static void trade_states(frt_flow *flow, int stages)
{
    if (stages % 2 == 0)
        return;
    bool has_states = trade_slots(flow, "state", "next_state");
    bool has_bounds = trade_slots(flow, "bounds", "next_bounds");
    flow->has_traded ^= has_states || has_bounds;
}

frt_status frt_flow_run_stage(frt_flow *flow, const double *scalars, frt_error *err)
{
    int tasks = flow->plan->routines[FRT_STAGE].count;
    frt_status st = run_tasks(flow, FRT_STAGE, 0, tasks, scalars, FRT_OK, err);
    trade_states(flow, 1);
    return st;
}

void frt_flow_steer(frt_flow *flow, const double *values, frt_stage_hook *hook, void *context)
{
    flow->steered = values;
    flow->hook = hook;
    flow->hook_context = context;
}

static frt_status run_stages(frt_flow *flow, double t, double h, frt_error *err)
{
    const frt_scheme *scheme = &flow->plan->setup->scheme;
    int tasks = flow->plan->routines[FRT_STAGE].count;
    frt_status st = t == flow->ahead_t ? FRT_OK : frt_flow_take_back(flow, err);
    for (int i = 0; i < scheme->stages; i++) {
        /* The last stage leaves the solution itself as the next one's input. */
        bool last = i == scheme->stages - 1;
        double scalars[FRT_STAGE_SCALARS] = {
            [FRT_TIME] = t + scheme->c[i] * h,
            [FRT_STEP_A] = h * (last ? scheme->b[i] : scheme->a[i]),
            [FRT_STEP_B] = h * scheme->b[i],
            [FRT_STEP_E] = h * scheme->e[i],
            [FRT_IS_FIRST] = i == 0,
            [FRT_IS_LAST] = last,
            [FRT_FROM_OLD] = scheme->from_old[i],
        };
        if (flow->hook && !flow->profile)
            st = flow->hook(flow->hook_context, scalars[FRT_TIME], st, err);
        st = run_tasks(flow, FRT_STAGE, flow->ahead, tasks, scalars, st, err);
        flow->ahead = 0;
        trade_states(flow, 1);
    }
    return st;
}

/* Whether one step is the very same launches as the next, if their sizes are equal. */
static bool steps_repeat(const frt_flow *flow)
{
    const frt_routine *stage = &flow->plan->routines[FRT_STAGE];
    for (int i = 0; i < stage->count; i++) {
        if (stage->tasks[i].kind == FRT_LAUNCH && flow->tasks[FRT_STAGE][i].scalars[FRT_TIME] >= 0)
            return false;
    }
    return !flow->exchange && !flow->hook &&
           frt_device_describe(flow->device)->language == FRT_CUDA;
}

static frt_status run_steps(frt_flow *flow, double t, double h, int count, frt_error *err)
{
    for (int step = 0; step < count; step++) {
        FRT_TRY(run_stages(flow, t, h, err));
        t += h;
    }
    return FRT_OK;
}

static frt_status record_steps(frt_flow *flow, double h, int count, frt_recording **out,
                               frt_error *err)
{
    FRT_TRY(frt_recording_begin(flow->device, err));
    frt_status st = run_steps(flow, 0, h, count, err);
    frt_status ended = frt_recording_end(flow->device, out, st == FRT_OK ? err : NULL);
    trade_states(flow, count * flow->plan->setup->scheme.stages); /* back, since nothing has run */
    return st == FRT_OK ? ended : st;
}

frt_status frt_flow_steps(frt_flow *flow, double t, double h, int count, frt_error *err)
{
    if ((count > 1 || h == flow->last_step) && isnan(flow->recorded_step) && steps_repeat(flow))
        flow->recorded_step = h;
    flow->last_step = h;
    flow->has_slope = false;
    if (h != flow->recorded_step || flow->ahead > 0)
        return run_steps(flow, t, h, count, err);
    frt_recording **recording = &flow->recordings[flow->has_traded][count - 1];
    if (!*recording)
        FRT_TRY(record_steps(flow, h, count, recording, err));
    trade_states(flow, count * flow->plan->setup->scheme.stages);
    return frt_recording_replay(*recording, err);
}

static bool needs_step_size(const frt_flow *flow, int task)
{
    const int *scalars = flow->tasks[FRT_STAGE][task].scalars;
    return flow->plan->routines[FRT_STAGE].tasks[task].kind == FRT_LAUNCH &&
           (scalars[FRT_STEP_A] >= 0 || scalars[FRT_STEP_B] >= 0 || scalars[FRT_STEP_E] >= 0);
}

/* The branches last met at the end of the step, and do not meet again at the start of this one. So
   they run beside whatever has been launched since. A step that was replayed had no such meeting,
   and the next is likely to be replayed too. */
frt_status frt_flow_look_ahead(frt_flow *flow, double t, frt_error *err)
{
    const frt_routine *stage = &flow->plan->routines[FRT_STAGE];
    if (frt_comm_size() > 1 || flow->last_step == flow->recorded_step)
        return FRT_OK;
    int first = stage->tasks->kind == FRT_MEET;
    while (flow->ahead < stage->count && !needs_step_size(flow, flow->ahead))
        flow->ahead++;
    flow->ahead_t = t;
    double scalars[FRT_STAGE_SCALARS] = {[FRT_TIME] = t, [FRT_IS_FIRST] = 1};
    FRT_TRY(run_tasks(flow, FRT_STAGE, first, flow->ahead, scalars, FRT_OK, err));
    return frt_branches_meet(flow->device, err);
}

frt_status frt_flow_take_back(frt_flow *flow, frt_error *err)
{
    return flow->ahead > 0 ? frt_flow_refresh(flow, err) : FRT_OK;
}

frt_status frt_flow_profile(frt_flow *flow, double t, int steps, double *seconds, frt_error *err)
{
    memset(seconds, 0, flow->plan->nkernels * sizeof *seconds);
    flow->profile = seconds;
    frt_status st = FRT_OK;
    for (int step = 0; step < steps && st == FRT_OK; step++) /* of no length, so nothing changes */
        st = frt_comm_agree(run_stages(flow, t, 0, err), err);
    flow->profile = NULL;
    for (int k = 0; k < flow->plan->nkernels; k++)
        seconds[k] /= steps * flow->plan->setup->scheme.stages;
    return st;
}

static frt_status copy_field(frt_flow *flow, const char *to, const char *from, frt_error *err)
{
    for (int g = 0; g < flow->domain->ngroups && !flow->domain->groups[g].is_patch; g++) {
        const frt_buffer *source = &frt_flow_find_array(flow, g, from)->buffer;
        const frt_buffer *target = &frt_flow_find_array(flow, g, to)->buffer;
        FRT_TRY(frt_buffer_copy(flow->device, target, 0, source, 0, source->bytes, err));
    }
    return FRT_OK;
}

frt_status frt_flow_refresh(frt_flow *flow, frt_error *err)
{
    flow->ahead = 0;
    flow->has_slope = false;
    return frt_flow_run(flow, FRT_REFRESH, 0, copy_field(flow, "y", "z", err), err);
}

frt_status frt_flow_reject(frt_flow *flow, frt_error *err)
{
    FRT_TRY(copy_field(flow, "z", "old", err));
    return frt_flow_refresh(flow, err);
}

/* Compiles side by side, into the cache that loading then finds them in. */
static frt_status load_kernels(frt_flow *flow, const frt_variant *variants, frt_error *err)
{
    const frt_plan *plan = flow->plan;
    frt_source *sources = NULL;
    FRT_TRY(FRT_ALLOC(flow->kernels, plan->nkernels, err));
    FRT_TRY(FRT_ALLOC(sources, plan->nkernels, err));
    frt_status st = FRT_OK;
    for (int k = 0; k < plan->nkernels && st == FRT_OK; k++) {
        const frt_description *it = &plan->kernels[k].description;
        st = frt_emit(&it->graph, variants ? &variants[k] : &it->default_variant,
                      frt_device_describe(flow->device), &sources[k], err);
        if (st != FRT_OK)
            frt_error_prefix(err, "%s", it->graph.name);
    }
    if (st == FRT_OK)
        frt_kernels_compile(flow->device, sources, plan->nkernels);
    for (int k = 0; k < plan->nkernels && st == FRT_OK; k++)
        st = frt_kernel_load(flow->device, &plan->kernels[k].description.graph, &sources[k],
                             &flow->kernels[k], err);
    for (int k = 0; k < plan->nkernels; k++)
        frt_source_free(&sources[k]);
    free(sources);
    return st;
}

/* Replaces a group's solution with the same in the case's precision. */
static frt_status round_solution(frt_flow *flow, frt_array *exact, frt_error *err)
{
    int64_t count = flow->domain->groups[exact->group].count;
    frt_array like = *exact;
    like.precision = FRT_F32;
    frt_field_part part = {0};
    frt_array *rounded = NULL;
    frt_status st = frt_field_part_create(exact, 0, count, &part, err);
    if (st == FRT_OK)
        st = frt_field_part_download(flow, &part, err);
    frt_flow_drop_array(flow, exact);
    if (st == FRT_OK)
        st = frt_flow_array(flow, &like, &rounded, err);
    if (st == FRT_OK) {
        char *bytes = part.data; /* narrowed in place, from the front */
        for (int64_t i = 0; i < part.count * like.shape.points * like.shape.components; i++) {
            float value = (float)frt_real_get(bytes, FRT_F64, i);
            memcpy(bytes + i * sizeof value, &value, sizeof value);
        }
        part.array = rounded;
        st = frt_field_part_upload(flow, &part, err);
    }
    free(part.data);
    return st;
}

static frt_status set_initial_condition(frt_flow *flow, frt_error *err)
{
    FRT_TRY(frt_flow_bind(flow, FRT_INITIAL, NULL, 0, err));
    FRT_TRY(frt_flow_run(flow, FRT_INITIAL, 0, FRT_OK, err));
    FRT_TRY(frt_device_finish(flow->device, err));
    for (int g = 0; g < flow->domain->ngroups && !flow->domain->groups[g].is_patch; g++) {
        frt_array *nodes = frt_flow_find_array(flow, g, "nodes");
        frt_array *solution = frt_flow_find_array(flow, g, "z");
        if (nodes)
            frt_flow_drop_array(flow, nodes);
        if (solution->precision != flow->plan->setup->precision)
            FRT_TRY(round_solution(flow, solution, err));
    }
    return FRT_OK;
}

static frt_status start(frt_flow *flow, const frt_variant *variants, frt_error *err)
{
    FRT_TRY(frt_seams_share_normals(flow->domain, &flow->seam_normals, err));
    FRT_TRY(FRT_ALLOC(flow->tasks, FRT_WATCHING + flow->plan->nwatchers, err));
    FRT_TRY(load_kernels(flow, variants, err));
    FRT_TRY(set_initial_condition(flow, err));
    /* All memory is taken now, so that no rank runs out of it while others wait. */
    FRT_TRY(frt_flow_bind(flow, FRT_STAGE, NULL, 0, err));
    FRT_TRY(frt_flow_bind(flow, FRT_REFRESH, NULL, 0, err));
    FRT_TRY(frt_flow_bind(flow, FRT_FILTER, NULL, 0, err));
    FRT_TRY(frt_halo_create(flow, err));
    return frt_flow_refresh(flow, err);
}

frt_status frt_flow_create(const frt_plan *plan, const frt_variant *variants, frt_device *device,
                           frt_flow **out, frt_error *err)
{
    FRT_TRY(FRT_ALLOC(*out, 1, err));
    **out = (frt_flow){.plan = plan,
                       .domain = &plan->domain,
                       .device = device,
                       .eddy_period = NAN,
                       .recorded_step = NAN,
                       .last_step = NAN};
    frt_status st = start(*out, variants, err);
    if (st != FRT_OK) {
        frt_flow_free(*out);
        *out = NULL;
    }
    return st;
}

void frt_flow_free(frt_flow *flow)
{
    if (!flow)
        return;
    frt_device_finish(flow->device, NULL);
    for (int i = 0; i < FRT_COUNT(flow->recordings); i++)
        for (int count = 0; count < FRT_MOST_STEPS; count++)
            frt_recording_free(flow->recordings[i][count]);
    frt_exchange_free(flow->exchange);
    frt_buffer_free(flow->device, &flow->staging);
    while (flow->arrays)
        frt_flow_drop_array(flow, flow->arrays);
    for (int id = 0; flow->tasks && id < FRT_WATCHING + flow->plan->nwatchers; id++)
        free(flow->tasks[id]);
    free(flow->tasks);
    for (int k = 0; k < flow->plan->nkernels && flow->kernels; k++)
        frt_kernel_free(flow->kernels[k]);
    free(flow->kernels);
    free(flow->seam_normals);
    free(flow);
}

frt_flow_usage frt_flow_get_usage(const frt_flow *flow)
{
    return flow->usage;
}
