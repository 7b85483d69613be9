/* A case on its way from files to a running solver. The command line, scripts and the C API all
   go through this. Under MPI, loading and starting are collective. */
#ifndef FRT_TUNER_SIMULATION_H
#define FRT_TUNER_SIMULATION_H

#include "solver/run/run.h"
#include "tuner/case/tune.h"
#include "tuner/phases.h"
#include "tuner/run_energy.h"

/* Any of it but `case_path` may be left 0. */
typedef struct frt_simulation_input {
    const char *case_path;
    const char *mesh_path; /* NULL is the mesh that the case names */
    /* A state with the case's table on top, which loading pops. `case_path` is then only its name.
       The state must outlive the simulation. */
    lua_State *table;
    bool has_precision; /* or else the case decides */
    frt_precision precision;
    frt_ignored ignored;
    const frt_export_request *export;
    frt_warnings warnings;
} frt_simulation_input;

/* Any of it may be left 0. */
typedef struct frt_simulation_options {
    const char *device;          /* NULL is the fastest present */
    bool guest;                  /* see frt_device_open_guest */
    const char *db;              /* NULL runs untuned */
    const char *plan;            /* as for frt_case_select */
    const frt_case_tuning *tune; /* if not NULL, the case is first tuned into `db` */
    frt_run_options run;
} frt_simulation_options;

/* Starts as {0}, and must not move once loaded. Free it whatever the status. */
typedef struct frt_simulation {
    frt_case setup;
    frt_mesh mesh; /* this rank's part, once started */

    frt_run *run;
    frt_device *device;
    frt_db *db;
    frt_case_results tuned;
    frt_case_selection selection;
    frt_flow *flow;
    frt_phases phases;
    frt_run_energy energy;
} frt_simulation;

bool frt_is_mesh_file(const char *path); /* going by its name */

/* Reads and checks the case and the whole mesh, which only rank 0 holds and binds. */
frt_status frt_simulation_load(frt_simulation *simulation, const frt_simulation_input *input,
                               frt_error *err);

/* Shares out the mesh, chooses and compiles the kernels, and sets the solution. Then step it with
   frt_run_steps, and read it through `flow`. */
frt_status frt_simulation_start(frt_simulation *simulation, const frt_simulation_options *options,
                                frt_error *err);

static inline frt_case_context frt_simulation_context(const frt_simulation *simulation)
{
    return (frt_case_context){&simulation->setup, &simulation->mesh, simulation->device,
                              .db = simulation->db};
}

void frt_simulation_free(frt_simulation *simulation);

#endif
