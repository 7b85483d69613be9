/* A case's solution on a device, advanced by a plan's kernels.

   Under MPI, every function that takes a time is collective. Host arrays are in double precision
   and in the mesh's order of elements. */
#ifndef FRT_FLOW_FLOW_H
#define FRT_FLOW_FLOW_H

#include "solver/flow/plan.h"

typedef struct frt_flow frt_flow;

/* Collective. `variants` has one for each kernel of the plan, or is NULL for their defaults. The
   solution starts at the case's initial condition. The plan and the device must outlive it. */
frt_status frt_flow_create(const frt_plan *plan, const frt_variant *variants, frt_device *device,
                           frt_flow **out, frt_error *err);
void frt_flow_free(frt_flow *flow); /* accepts NULL */

enum { FRT_MOST_STEPS = 16 };

/* Up to so many steps of size h from t. It may return before the device is done. On CUDA, steps
   that do not depend on the time are replayed as one graph. */
frt_status frt_flow_steps(frt_flow *flow, double t, double h, int count, frt_error *err);

static inline frt_status frt_flow_step(frt_flow *flow, double t, double h, frt_error *err)
{
    return frt_flow_steps(flow, t, h, 1, err);
}

/* Right after a step and its error: launches as much of a step from t as does not depend on its
   size, to keep the device busy while the host judges. Anything but that step undoes it. */
frt_status frt_flow_look_ahead(frt_flow *flow, double t, frt_error *err);

/* Applies the case's modal filter to the solution. */
frt_status frt_flow_filter(frt_flow *flow, frt_error *err);

/* From now on the solution counts as unfiltered, whatever the entropy filter has done to it. */
frt_status frt_flow_forget_unfiltered(frt_flow *flow, frt_error *err);

/* With the PI controller: returns to the solution before the last step. */
frt_status frt_flow_reject(frt_flow *flow, frt_error *err);

/* The conserved variables: for each element, nvars rows of nupts values. */
frt_status frt_flow_read(frt_flow *flow, const frt_selection *elements, double *values,
                         frt_error *err);
frt_status frt_flow_write(frt_flow *flow, frt_shape shape, const double *values, frt_error *err);

/* Likewise for any other field that lua/plans has named, and that every group has. */
frt_status frt_flow_write_field(frt_flow *flow, const char *name, frt_shape shape,
                                const double *values, frt_error *err);

/* Called before each stage of a step. It passes on a failure so far, `st`. */
typedef frt_status frt_stage_hook(void *context, double t, frt_status st, frt_error *err);

/* From now on a steered boundary has its value in `values`, which is by boundary and which the hook
   may change. Until then it has the one that it starts with. */
void frt_flow_steer(frt_flow *flow, const double *values, frt_stage_hook *hook, void *context);

/* Seconds for each kernel of the plan in one stage, over `steps` steps timed launch by launch. The
   solution is left as it was. */
frt_status frt_flow_profile(frt_flow *flow, double t, int steps, double *seconds, frt_error *err);

typedef struct frt_flow_usage {
    size_t device_bytes;         /* held now */
    size_t uploaded, downloaded; /* bytes that have crossed to and from the device so far */
} frt_flow_usage;

frt_flow_usage frt_flow_get_usage(const frt_flow *flow);

#endif
