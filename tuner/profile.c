#include "tuner/profile.h"

#include <math.h>
#include <stdlib.h>

#include "models/roofline.h"
#include "models/stored.h"
#include "solver/parallel/comm.h"

enum { MOST_STEPS = 50 };
static const double WANTED_SECONDS = 1;

static frt_status add_kernel(const frt_simulation *simulation, int index, double seconds,
                             const frt_calibration *calibration, frt_profile *out, frt_error *err)
{
    const frt_plan_kernel *kernel = frt_plan_kernel_at(simulation->selection.plan, index);
    if (!kernel->every_stage)
        return FRT_OK;
    frt_work work;
    FRT_TRY(frt_work_count(&kernel->description.graph, (double)kernel->elements, &work, err));
    out->kernels[out->count++] = (frt_kernel_profile){
        .kernel = index,
        .seconds = seconds,
        .flops = work.flops,
        .bytes = work.bytes,
        .roofline_fraction =
            out->calibrated ? frt_roofline_fraction(calibration, &work, seconds) : NAN,
    };
    out->seconds += seconds;
    return FRT_OK;
}

/* The same on every rank. */
static int steps_to_time(const frt_run_summary *summary)
{
    double steps = WANTED_SECONDS * (double)summary->attempts / summary->seconds;
    int64_t count = steps >= 2 ? (int64_t)fmin(steps, MOST_STEPS) : 2;
    frt_comm_reduce_int(&count, 1, FRT_COMM_MIN);
    return (int)count;
}

frt_status frt_profile_measure(frt_simulation *simulation, frt_profile *out, frt_error *err)
{
    int count = frt_plan_kernel_count(simulation->selection.plan);
    frt_run_summary summary = frt_run_describe(simulation->run);
    frt_calibration *calibration = NULL;
    double *seconds = NULL;
    frt_status st = FRT_ALLOC(out->kernels, count, err);
    if (st == FRT_OK)
        st = FRT_ALLOC(seconds, count, err);
    if (st == FRT_OK)
        st = FRT_ALLOC(calibration, 1, err);
    st = frt_comm_agree(st, err);
    if (st == FRT_OK && seconds) {
        out->calibrated = frt_calibration_find(
            simulation->db, frt_device_describe(simulation->device), calibration);
        st = frt_flow_profile(simulation->flow, summary.t, steps_to_time(&summary), seconds, err);
        for (int i = 0; st == FRT_OK && i < count; i++)
            st = add_kernel(simulation, i, seconds[i], calibration, out, err);
        st = frt_comm_agree(st, err);
    }
    free(seconds);
    free(calibration);
    return st;
}

static frt_status store_run(const frt_simulation *simulation, const frt_profile *profile,
                            frt_db *db, frt_arena *arena, frt_error *err)
{
    double *seconds = NULL;
    FRT_TRY(
        FRT_ARENA_ALLOC(arena, seconds, frt_plan_kernel_count(simulation->selection.plan), err));
    for (int i = 0; i < profile->count; i++)
        seconds[profile->kernels[i].kernel] = profile->kernels[i].seconds;
    frt_case_context context = frt_simulation_context(simulation);
    frt_db_run run;
    FRT_TRY(frt_case_describe_run(&context, &simulation->selection, seconds, arena, &run, err));

    frt_run_summary summary = frt_run_describe(simulation->run);
    run.solved = true;
    run.ranks = frt_comm_size();
    run.steps = summary.steps;
    run.rhs_evals = summary.rhs_evals;
    if (summary.attempts > 0) {
        run.seconds = summary.seconds / (double)summary.rhs_evals;
        run.uploaded = summary.uploaded / (double)summary.attempts;
        run.downloaded = summary.downloaded / (double)summary.attempts;
    }
    FRT_TRY(frt_db_put_device(db, frt_device_describe(simulation->device), NULL, err));
    return frt_db_put_run(db, &run, err);
}

frt_status frt_profile_store(const frt_simulation *simulation, const frt_profile *profile,
                             const char *path, frt_error *err)
{
    frt_db *db = NULL;
    frt_arena arena = {0};
    frt_status st = frt_db_open(path, FRT_DB_WRITE, &db, err);
    if (st == FRT_OK)
        st = store_run(simulation, profile, db, &arena, err);
    frt_arena_free(&arena);
    frt_db_close(db);
    return st;
}

void frt_profile_free(frt_profile *profile)
{
    free(profile->kernels);
    *profile = (frt_profile){0};
}
