/* What the parts of a run share. Private to solver/run. */
#ifndef FRT_RUN_STATE_H
#define FRT_RUN_STATE_H

#include "solver/flow/copy.h"
#include "solver/flow/watch.h"
#include "solver/output/cells.h"
#include "solver/output/writing.h"
#include "solver/pyfr/pyfrs.h"
#include "solver/run/clock.h"
#include "solver/run/region.h"
#include "solver/run/rows.h"
#include "solver/run/run.h"
#include "solver/run/writer.h"

/* The samples that an average has taken; or in `latest` alone, the last output of fwh. */
typedef struct frt_window {
    bool is_open;
    double opened, latest;
} frt_window;

/* A steered value runs along a line, from a value at a time. Checkpoints hold these in turn. */
enum {
    FRT_FROM_VALUE,
    FRT_FROM_TIME,
    FRT_RATE,
    FRT_SMOOTHED,
    FRT_MEASURED_AT,
    FRT_CALLS,
    FRT_COURSE
};

struct frt_plugin {
    const frt_plugin_setup *setup;
    frt_rows rows;
    frt_table_past past; /* on a restart */
    frt_watch *watch;
    double *values; /* its last output; a sampler has nvalues for each point */
    bool has_values;

    double course[FRT_COURSE]; /* steering */

    bool *is_here; /* sampler: whether each point is this rank's */

    frt_window window, copied; /* as it is, and as it was when the solution was last copied */
    frt_flow_copy *sums;       /* an average's, of that moment */
    int stored_sums;           /* their number in the checkpoint of a restart */
    frt_matrix to_cells[FRT_ELEMENT_SHAPES];

    /* writer and tavg */
    frt_times *times;
    frt_region region;
    int64_t outputs_passed, files_written;
    bool closes;         /* it owes an output at tend, which is not one of its times */
    double series_until; /* the time up to which its series is this run's */
    frt_output output;   /* the last one that was ordered */
};

/* The costs of a run's outputs: these, and then each plugin's. */
enum { FRT_COPYING, FRT_FILING, FRT_PLUGIN_COSTS };

/* The work of one cost, after some steps. */
typedef struct frt_order {
    bool is_placed;
    bool has_files;
    frt_event done;
} frt_order;

/* Of one size, and handed to the device together. There are none before the first output. */
typedef struct frt_attempts {
    frt_clock before;
    double h, error;
    int count;
    bool accepted;
} frt_attempts;

/* Some attempts and the outputs that follow them. The host deals with a batch later, once the
   device has others to go on with. */
typedef struct frt_batch {
    frt_attempts attempts;
    frt_clock after;
    int reading;     /* of the watches */
    bool is_checked; /* for NaNs */
    bool has_files;
    frt_order stepped; /* and checked */
    frt_order *orders; /* for each cost */
} frt_batch;

struct frt_run {
    const frt_case *setup;
    const frt_mesh *mesh;
    frt_run_options options;
    frt_keeping keeping;
    frt_element elements[FRT_ELEMENT_SHAPES]; /* empty for a shape that no rank has */
    frt_flow *flow;
    frt_device *device;
    frt_plugin *plugins;
    frt_times *times; /* of each */

    frt_clock clock;  /* of the steps that the device has been given */
    double first_t;   /* where this run began */
    double next_step; /* 0 at the end */
    bool owes_first_output;
    frt_watch *error_watch;
    frt_event error_ready;

    frt_batch batches[FRT_READINGS]; /* a ring */
    int oldest, nbatches;
    int lead;       /* how many the host may leave for later */
    int most_steps; /* in one */

    double *steered; /* by boundary; NULL if none is */

    frt_watch *nan_watch;
    int64_t nancheck_steps;
    int64_t finite_step; /* the last one known to have left the solution finite */

    frt_writing writing;
    frt_flow_copy *solution; /* that checkpoints are written from */
    double *landmarks[FRT_ELEMENT_SHAPES];
    frt_text checkpoint, coming_checkpoint; /* the last one, and one that is being written */
    double checkpoint_t, coming_t;
    frt_text last_path; /* for the checkpoint at the end or on a stop */
    uint64_t restart_checksum;

    /* For PyFR's files, once one is wanted. */
    char uuid[FRT_UUID_SIZE];
    bool has_listed_order;
    int listed_order[FRT_ELEMENT_SHAPES][FRT_MAX_POINTS];

    int64_t attempts;
    double loop_seconds;
    frt_expense *costs;
    frt_flow_usage usage_at_start;
};

/* Unless a comment says otherwise, what returns a status is collective, and gives every rank the
   same one. */

/* batches.c */

frt_status frt_batches_create(frt_run *run, frt_error *err); /* not collective */
void frt_batches_choose_size(frt_run *run);                  /* collective */
void frt_batches_free(frt_run *run);

/* Takes the attempts that have just brought the clock to where it is, and orders the outputs and
   the check that are due. It deals with the oldest batches, if there are too many. */
frt_status frt_batches_add(frt_run *run, const frt_attempts *attempts, frt_error *err);

/* Deals with them all. `hidden` says that the device has later work, so that this costs nothing. */
frt_status frt_batches_finish(frt_run *run, bool hidden, frt_error *err);

/* finite.c */

frt_status frt_finite_start(frt_run *run, frt_error *err); /* and checks the first solution */
bool frt_finite_is_due(const frt_run *run);

/* FRT_ERUN, with its message, if that reading of the check shows a NaN. */
frt_status frt_finite_judge(frt_run *run, const frt_clock *clock, int reading, frt_error *err);

/* These two wait for the device, and need the batches to be finished. The second gives FRT_ERUN,
   with only the element's description as the message, if it finds one. */
frt_status frt_finite_check(frt_run *run, frt_error *err);
frt_status frt_finite_find_nan(frt_run *run, frt_error *err);

/* FRT_ERUN, once the files under way are whole: the cause, and then the last checkpoint. */
frt_status frt_run_break_down(frt_run *run, const frt_error *cause, frt_error *err);

/* files.c */

frt_status frt_files_make_room(frt_run *run, bool repeats, frt_error *err); /* not collective */

/* Of what a checkpoint needs of a plugin, once its outputs are ordered. Not collective. */
frt_status frt_files_copy_plugin(frt_plugin *plugin, frt_error *err);

/* Of the solution that has been copied, which was at that clock. A .pyfrs file is PyFR's kind. */
frt_status frt_files_add_checkpoint(frt_run *run, const frt_clock *clock, const char *path,
                                    frt_error *err);

/* Takes the files under way to their next phase, or waits for their end. */
frt_status frt_files_advance(frt_run *run, frt_error *err);
frt_status frt_files_finish(frt_run *run, frt_error *err);

/* Of the solution as it is, to the run's last path, with the batches finished. */
frt_status frt_files_write_last(frt_run *run, frt_error *err);

/* paths.c */

/* Makes the writers' folders, and checks that each output can be written to a path of its own. Not
   collective: call it on the rank that writes. */
frt_status frt_paths_prepare(const frt_run *run, frt_error *err);

/* plugins.c */

frt_status frt_plugins_create(frt_run *run, frt_error *err);

/* Once a checkpoint has set the clock: before the next step is known, and after. */
void frt_plugins_place(frt_run *run);
void frt_plugins_resume(frt_run *run);

/* Before a checkpoint's solution is loaded, and after. */
frt_status frt_plugins_make_room(frt_run *run, frt_error *err);
frt_status frt_plugins_start(frt_run *run, frt_error *err);
frt_status frt_plugins_flush(frt_run *run, frt_error *err);
void frt_plugins_free(frt_run *run);

/* Whether it has output at the run's clock, and whether any has. */
bool frt_plugin_is_due(const frt_run *run, const frt_plugin *plugin);
bool frt_plugins_due(const frt_run *run);

bool frt_plugin_has_files_due(const frt_run *run, const frt_plugin *plugin);

/* Gives the device the work of a plugin that is due. */
frt_status frt_plugin_order(const frt_run *run, frt_plugin *plugin, int reading, frt_error *err);

/* One plugin. These are collective, but may fail on one rank alone after they last communicate. */

frt_status frt_sampler_prepare(const frt_run *run, frt_plugin *plugin, frt_error *err);
frt_status frt_writer_prepare(const frt_run *run, frt_plugin *plugin, frt_error *err);

/* For a batch that the device has done. A dtstats plugin takes every batch. */
frt_status frt_plugin_write(frt_run *run, frt_plugin *plugin, const frt_batch *batch,
                            frt_error *err);
frt_status frt_sampler_write(frt_plugin *plugin, const frt_batch *batch, int ndims, frt_error *err);
frt_status frt_writer_write(frt_run *run, frt_plugin *plugin, const frt_clock *clock,
                            frt_error *err);
frt_status frt_writer_start_vtu(frt_run *run, frt_plugin *plugin, frt_element_values values,
                                frt_precision precision, frt_error *err);
frt_status frt_writer_start_checkpoint(frt_run *run, const frt_plugin *plugin,
                                       const frt_clock *clock, frt_error *err);

/* steering.c */

frt_status frt_steering_start(frt_run *run, frt_error *err); /* once the tables are open */

/* Before the outputs that are due. */
frt_status frt_steering_for_outputs(frt_run *run, frt_error *err);

/* averages.c: as those of any plugin */

frt_status frt_averages_prepare(const frt_run *run, frt_plugin *plugin, frt_error *err);
void frt_averages_resume(const frt_run *run, frt_plugin *plugin);
bool frt_averages_are_due(const frt_run *run, const frt_plugin *plugin);
bool frt_averages_write_is_due(const frt_run *run, const frt_plugin *plugin);
frt_status frt_averages_order(const frt_run *run, frt_plugin *plugin, frt_error *err);
frt_status frt_averages_write(frt_run *run, frt_plugin *plugin, const frt_clock *clock,
                              frt_error *err);

/* pyfr_files.c */

frt_status frt_pyfr_solution_start(frt_run *run, const frt_clock *clock, const char *path,
                                   frt_error *err); /* as frt_checkpoint_start */

/* Of the fields of the plugin's watch, in its region. It frees `stats`, which has any sections of
   the plugin's own. */
frt_status frt_pyfr_fields_start(frt_run *run, const frt_plugin *plugin, const frt_clock *clock,
                                 frt_text *stats, frt_error *err);

/* pyfr_restart.c: as those of checkpoint.h */

frt_status frt_pyfr_solution_read_state(frt_run *run, const char *path, frt_error *err);
frt_status frt_pyfr_solution_read(frt_run *run, const char *path, frt_error *err);

#endif
