/* A case's time loop, with its output plugins and checkpoints.

   Under MPI every function but frt_run_describe and frt_run_free is collective, and gives every
   rank the same status. */
#ifndef FRT_RUN_RUN_H
#define FRT_RUN_RUN_H

#include <signal.h>

#include "solver/case/case.h"
#include "solver/flow/flow.h"
#include "solver/pyfr/pyfrs.h"

typedef struct frt_run frt_run;

/* What one kind of output has taken from the time loop. Work that the steps hide does not count. */
typedef struct frt_expense {
    const char *name;
    double seconds;
} frt_expense;

typedef struct frt_run_summary {
    double t, dt;
    double fraction; /* of the way from where this run began to tend */
    bool finished;
    int64_t steps, rejected; /* from tstart, over restarts too. `steps` are the accepted ones */
    int64_t elements, points, dofs; /* of the whole mesh */

    /* Of this run alone. */
    int64_t attempts, rhs_evals;
    double seconds;        /* of stepping, without start-up and output */
    double output_seconds; /* the sum of the costs */
    int ncosts;
    const frt_expense *costs;
    double uploaded, downloaded; /* this rank's bytes to and from the device, outside start-up */
    const char *checkpoint;      /* the last one written or read, or NULL */
    double checkpoint_t;
} frt_run_summary;

/* Any of it may be left 0. Its text and flag must outlive the run. */
typedef struct frt_run_options {
    const char *restart; /* a checkpoint to carry on from */
    /* Written at tend, and on a stop. Without it, a stop writes CASE-checkpoint.h5. */
    const char *checkpoint;
    bool overwrite; /* outputs replace earlier files, which are otherwise set aside */
    frt_warnings warnings;
    const volatile sig_atomic_t *stop; /* once it is not 0 on any rank, the run stops */
    void (*progress)(void *context, const frt_run_summary *summary); /* as steps are taken */
    void *context;
} frt_run_options;

/* Checks all that can be wrong with the plugins, their paths and the checkpoint. It makes the
   writers' folders, and writes no file. The bound case and the mesh must outlive the run. */
frt_status frt_run_create(const frt_case *setup, const frt_mesh *mesh,
                          const frt_run_options *options, frt_run **out, frt_error *err);

/* Loads any checkpoint into the flow, and opens the tables. The flow and its device must outlive
   the run. */
frt_status frt_run_start(frt_run *run, frt_flow *flow, frt_device *device, frt_error *err);

/* Writes the first output if that is still to do. Takes `count` accepted steps, or fewer if tend
   comes first, and waits for the device and for the files under way. FRT_ERUN if the solution is no
   longer finite, or if the run was stopped; it then wrote a checkpoint. */
frt_status frt_run_steps(frt_run *run, int64_t count, frt_error *err);

/* In place of any step, on one rank and for a case that has an export: writes the .pyfrs file that
   is the run's checkpoint, or else a .vtu file of the solution or of what a file has stored. */
frt_status frt_run_export(frt_run *run, const frt_pyfrs *stored, const char *path, frt_error *err);

frt_run_summary frt_run_describe(const frt_run *run);

/* The last row of an integrate plugin, by its index in the case: its time, then its values. NULL
   for another kind of plugin, or before any row. */
const double *frt_run_integrals(const frt_run *run, int plugin);

void frt_run_free(frt_run *run); /* accepts NULL */

#endif
