/* A run's start and end. solver/run/loop.c takes its steps. */
#include <stdlib.h>
#include <string.h>

#include "solver/flow/eddies.h"
#include "solver/parallel/comm.h"
#include "solver/run/checkpoint.h"
#include "solver/run/state.h"

static frt_status create_elements(frt_run *run, frt_error *err)
{
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
        if (run->mesh->blocks[shape].total > 0)
            FRT_TRY(frt_element_create(shape, run->setup->order, &run->setup->points,
                                       &run->elements[shape], err));
    return FRT_OK;
}

static frt_status name_last_checkpoint(frt_run *run, frt_error *err)
{
    const char *name = basename(run->setup->name);
    const char *dot = strrchr(name, '.');
    if (run->options.checkpoint)
        frt_text_add(&run->last_path, "%s", run->options.checkpoint);
    else
        frt_text_add(&run->last_path, "%.*s-checkpoint.h5",
                     (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    if (run->options.checkpoint && !frt_checkpoints_built())
        return frt_checkpoint_unbuilt(run->options.checkpoint, err);
    return frt_text_status(&run->last_path, err);
}

static frt_status name_costs(frt_run *run, frt_error *err)
{
    FRT_TRY(FRT_ALLOC(run->costs, FRT_PLUGIN_COSTS + run->setup->nplugins, err));
    run->costs[FRT_COPYING].name = "copying the solution for checkpoints";
    run->costs[FRT_FILING].name = "waiting for checkpoints and VTU files";
    for (int i = 0; i < run->setup->nplugins; i++)
        run->costs[FRT_PLUGIN_COSTS + i].name = run->setup->plugins[i].name;
    return FRT_OK;
}

static frt_status prepare_alone(frt_run *run, frt_error *err)
{
    FRT_TRY(name_costs(run, err));
    FRT_TRY(frt_batches_create(run, err));
    FRT_TRY(create_elements(run, err));
    return name_last_checkpoint(run, err);
}

static frt_status prepare(frt_run *run, frt_error *err)
{
    const frt_case *setup = run->setup;
    FRT_TRY(frt_comm_agree(prepare_alone(run, err), err));
    FRT_TRY(frt_plugins_create(run, err));
    run->clock = frt_clock_start(setup, run->times);
    if (run->options.restart) {
        const char *path = run->options.restart;
        FRT_TRY(frt_is_pyfrs(path) ? frt_pyfr_solution_read_state(run, path, err)
                                   : frt_checkpoint_read_state(run, path, err));
        frt_text_add(&run->checkpoint, "%s", path);
        frt_plugins_place(run);
    }
    run->next_step = frt_clock_next_step(&run->clock, setup);
    run->first_t = run->checkpoint_t = run->clock.t;
    if (run->options.restart)
        frt_plugins_resume(run);
    if (run->options.restart && run->next_step == 0 && !setup->export)
        frt_warn(&run->options.warnings,
                 "%s is at t = %g, so there is no step to take to tend = %g", run->options.restart,
                 run->clock.t, setup->tend);
    return frt_comm_agree(frt_comm_rank() == 0 ? frt_paths_prepare(run, err) : FRT_OK, err);
}

frt_status frt_run_create(const frt_case *setup, const frt_mesh *mesh,
                          const frt_run_options *options, frt_run **out, frt_error *err)
{
    frt_run *run = NULL;
    frt_status st = frt_comm_agree(FRT_ALLOC(run, 1, err), err);
    if (st == FRT_OK && run) {
        *run = (frt_run){.setup = setup, .mesh = mesh, .options = *options};
        run->writing.keeping = run->keeping = (frt_keeping){options->overwrite, options->warnings};
        st = prepare(run, err);
    }
    if (st != FRT_OK) {
        frt_run_free(run);
        run = NULL;
    }
    *out = run;
    return st;
}

static void warn_of_idle_slab(const frt_run *run)
{
    const frt_eddy_setup *slab = &run->setup->eddies;
    char centre[FRT_POSITION_TEXT];
    if (slab->slots > 0 && !run->setup->export && !frt_eddies_reach_mesh(run->flow))
        frt_warn(&run->options.warnings,
                 "%s: the turbulence has no effect: its slab, %g thick about the centre %s, holds "
                 "no solution point of the mesh",
                 run->setup->name, 2 * slab->reach, frt_position_text(3, slab->origin, centre));
}

frt_status frt_run_start(frt_run *run, frt_flow *flow, frt_device *device, frt_error *err)
{
    run->flow = flow;
    run->device = device;
    frt_batches_choose_size(run);
    warn_of_idle_slab(run);
    const char *path = run->options.restart;
    FRT_TRY(frt_plugins_make_room(run, err));
    if (path)
        FRT_TRY(frt_is_pyfrs(path) ? frt_pyfr_solution_read(run, path, err)
                                   : frt_checkpoint_read_solution(run, path, err));
    FRT_TRY(frt_finite_start(run, err));
    if (run->setup->adaptive)
        FRT_TRY(frt_comm_agree(
            frt_watch_create(flow, FRT_ERROR_WATCHER, NULL, &run->error_watch, err), err));
    FRT_TRY(frt_plugins_start(run, err));
    FRT_TRY(frt_steering_start(run, err));
    run->owes_first_output = !run->options.restart;
    run->usage_at_start = frt_flow_get_usage(flow);
    return FRT_OK;
}

frt_run_summary frt_run_describe(const frt_run *run)
{
    const frt_clock *clock = &run->clock;
    bool finished = run->next_step == 0;
    frt_flow_usage usage = run->flow ? frt_flow_get_usage(run->flow) : run->usage_at_start;
    frt_run_summary summary = {
        .t = clock->t,
        .dt = clock->dt,
        .fraction = finished ? 1 : (clock->t - run->first_t) / (run->setup->tend - run->first_t),
        .finished = finished,
        .steps = clock->accepted,
        .rejected = clock->rejected,
        .attempts = run->attempts,
        .rhs_evals = run->attempts * run->setup->scheme.stages,
        .uploaded = (double)(usage.uploaded - run->usage_at_start.uploaded),
        .downloaded = (double)(usage.downloaded - run->usage_at_start.downloaded),
        .ncosts = FRT_PLUGIN_COSTS + run->setup->nplugins,
        .costs = run->costs,
        .checkpoint = run->checkpoint.data,
        .checkpoint_t = run->checkpoint_t,
    };
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        summary.elements += run->mesh->blocks[shape].total;
        summary.points += run->mesh->blocks[shape].total * run->elements[shape].nupts;
    }
    for (int i = 0; i < summary.ncosts; i++)
        summary.output_seconds += run->costs[i].seconds;
    summary.seconds = run->loop_seconds - summary.output_seconds;
    summary.dofs = summary.points * run->setup->nvars;
    return summary;
}

const double *frt_run_integrals(const frt_run *run, int plugin)
{
    const frt_plugin *found = &run->plugins[plugin];
    return found->setup->kind == FRT_PLUGIN_INTEGRATE && found->has_values ? found->values : NULL;
}

void frt_run_free(frt_run *run)
{
    if (!run)
        return;
    frt_writing_free(&run->writing);
    frt_flow_copy_free(run->solution);
    frt_plugins_free(run);
    frt_watch_free(run->nan_watch);
    frt_watch_free(run->error_watch);
    frt_event_free(run->device, &run->error_ready);
    frt_batches_free(run);
    free(run->steered);
    free(run->costs);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        frt_element_free(&run->elements[shape]);
        free(run->landmarks[shape]);
    }
    frt_text_free(&run->coming_checkpoint);
    frt_text_free(&run->checkpoint);
    frt_text_free(&run->last_path);
    free(run);
}
