/* When a writer or a time average writes, and under what names. */
#ifndef FRT_RUN_WRITER_H
#define FRT_RUN_WRITER_H

#include "kernels/base/text.h"
#include "solver/run/run.h"

typedef struct frt_plugin frt_plugin;

typedef struct frt_output {
    double t;
    int64_t number; /* what {n} gives */
    double since;   /* where the window of an average opened */
} frt_output;

/* Starts as {0}. */
typedef struct frt_writer_paths {
    frt_text vtu, checkpoint, pyfrs, series;
} frt_writer_paths;

frt_status frt_writer_paths_of(const frt_plugin_setup *writer, const frt_output *output,
                               frt_writer_paths *out, frt_error *err);
void frt_writer_paths_free(frt_writer_paths *paths);

/* Takes up its work at the clock and the counts that a checkpoint has given. */
void frt_writer_resume(const frt_run *run, frt_plugin *plugin);

bool frt_writer_is_due(const frt_run *run, const frt_plugin *plugin);
void frt_writer_order(const frt_run *run, frt_plugin *plugin); /* counts the output that is due */

/* As frt_element_values, of a plugin: its watch's values in an element of its region. */
void frt_writer_get_cell(const void *context, frt_shape shape, int64_t cell, double *values);

/* The outputs that are still to come, from 0. */
int64_t frt_writer_outputs_left(const frt_run *run, const frt_plugin *plugin);
frt_output frt_writer_output(const frt_run *run, const frt_plugin *plugin, int64_t index);

#endif
