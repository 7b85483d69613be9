#include "tuner/profile.h"

#include <math.h>
#include <stdlib.h>

#include "models/roofline.h"
#include "solver/parallel/comm.h"

enum { MOST_STEPS = 50 };
static const double WANTED_SECONDS = 1;

/* From the user's cache, or else from the database. */
static bool find_calibration(const frt_simulation *simulation, frt_calibration *out)
{
    const frt_device_info *info = frt_device_describe(simulation->device);
    if (frt_calibration_recall(info, out))
        return true;
    frt_arena arena = {0};
    frt_db_device_entry *entries = NULL;
    int count = 0;
    bool found = false;
    if (simulation->db &&
        frt_db_devices(simulation->db, &arena, &entries, &count, NULL) == FRT_OK) {
        frt_db_device wanted = frt_db_device_of(info);
        for (int i = 0; i < count && !found; i++) {
            frt_db_device other = frt_db_device_of(&entries[i].info);
            found = frt_db_same_device(&wanted, &other) &&
                    frt_calibration_read(entries[i].calibration, out, NULL) == FRT_OK;
        }
    }
    frt_arena_free(&arena);
    return found;
}

static frt_status add_kernel(const frt_simulation *simulation, int index, double seconds,
                             const frt_calibration *calibration, frt_profile *out, frt_error *err)
{
    const frt_plan_kernel *kernel = frt_plan_kernel_at(simulation->selection.plan, index);
    if (!kernel->every_stage)
        return FRT_OK;
    frt_counts counts = {0};
    FRT_TRY(frt_graph_count(&kernel->description.graph, &counts, err));
    double elements = (double)kernel->elements;
    frt_work work = {
        .precision = kernel->description.graph.precision,
        .flops = elements * counts.flops,
        .bytes = elements * (counts.bytes_read + counts.bytes_written),
        .bytes_written = elements * counts.bytes_written,
    };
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
        out->calibrated = find_calibration(simulation, calibration);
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
