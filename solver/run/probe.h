/* Values at any points of a rank's elements: the solution is interpolated there, and a kernel from
   lua/physics/outputs.lua turns it into what a plugin wants. */
#ifndef FRT_RUN_PROBE_H
#define FRT_RUN_PROBE_H

#include "kernels/emit/kernel.h"
#include "solver/case/case.h"
#include "solver/flow/flow.h"

/* Some points of one element. */
typedef struct frt_patch {
    frt_shape shape;
    int64_t element;
    int npoints, nupts;
    const double *rows; /* npoints x nupts: from the solution points to these */
    int64_t first;      /* the number of its first point, counting those of earlier patches */
} frt_patch;

/* Starts as {0}, with `nfacts` set. */
typedef struct frt_probe {
    int nfacts; /* numbers that go to the kernel with each point */
    int64_t npatches, npoints;
    size_t patch_capacity, fact_capacity;
    frt_patch *patches;
    double *facts;
    frt_arena arena;

    const frt_case *setup;
    const frt_plugin_setup *plugin;
    frt_device *device;
    frt_description description;
    frt_kernel *kernel;
    frt_extent extent; /* of one batch of points */
    int operands[2];   /* its input, or -1 if it reads none, and its output */
    frt_buffer buffers[2];
    void *staged[2];
    double *solution[2]; /* of a batch's elements, and its gradients */
    int64_t *index;
} frt_probe;

/* The rows that interpolate to `count` reference points. They last as long as the probe. */
frt_status frt_probe_rows(frt_probe *probe, const frt_element *element, const double *points,
                          int count, const double **rows, frt_error *err);

/* Patches of one shape should come together. `*facts`, if wanted, is where to put those of the
   patch's points, point by point. */
frt_status frt_probe_add(frt_probe *probe, frt_patch patch, double **facts, frt_error *err);

/* Compiles the plugin's kernel, once all patches are there. */
frt_status frt_probe_load(frt_probe *probe, const frt_case *setup, const frt_plugin_setup *plugin,
                          frt_device *device, frt_error *err);

typedef void frt_probe_sink(void *context, int64_t point, int value, double number);

/* Hands every value of every point to `sink`. Compute the flow's gradients first, if need be. */
frt_status frt_probe_run(frt_probe *probe, frt_flow *flow, double t, frt_probe_sink *sink,
                         void *context, frt_error *err);

void frt_probe_free(frt_probe *probe);

#endif
