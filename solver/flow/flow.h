/* A case's solution on a device, advanced by a plan's kernels.

   Under MPI, every function that takes a time, or returns a figure for the whole mesh, is
   collective. Host arrays are in double precision and in the mesh's order of elements. */
#ifndef FRT_FLOW_FLOW_H
#define FRT_FLOW_FLOW_H

#include "solver/flow/plan.h"

typedef struct frt_flow frt_flow;

/* `variants` has one for each kernel of the plan, or is NULL for their defaults. The solution
   starts at the case's initial condition. The plan and the device must outlive the flow. */
frt_status frt_flow_create(const frt_plan *plan, const frt_variant *variants, frt_device *device,
                           frt_flow **out, frt_error *err);
void frt_flow_free(frt_flow *flow); /* accepts NULL */

/* All the stages of one step from t to t + h. It may return before the device is done. */
frt_status frt_flow_step(frt_flow *flow, double t, double h, frt_error *err);

/* With the PI controller: the scaled error norm of the last step (NaN if it broke down), and a
   return to the solution before that step. */
frt_status frt_flow_error(frt_flow *flow, double *norm, frt_error *err);
frt_status frt_flow_reject(frt_flow *flow, frt_error *err);

/* The first element of this rank whose solution is not finite; `element` is -1 if none is. */
frt_status frt_flow_find_nan(frt_flow *flow, frt_shape *shape, int64_t *element, frt_error *err);

/* The integrals over the whole mesh of the physics' integrands, in their order. */
frt_status frt_flow_integrate(frt_flow *flow, double t, double *values, frt_error *err);

/* Some elements of one shape: `count` of them by index, or the first `count` if `index` is NULL. */
typedef struct frt_selection {
    frt_shape shape;
    int64_t count;
    const int64_t *index;
} frt_selection;

/* The conserved variables: for each element, nvars rows of nupts values. */
frt_status frt_flow_read(frt_flow *flow, const frt_selection *elements, double *values,
                         frt_error *err);
frt_status frt_flow_write(frt_flow *flow, frt_shape shape, const double *values, frt_error *err);

/* Corrected gradients of the conserved variables, for Navier-Stokes cases that ask for them: first
   compute, then read. For each element, ndims * nvars rows of nupts; row k * nvars + v is the
   derivative of variable v along x_k. */
frt_status frt_flow_compute_gradients(frt_flow *flow, double t, frt_error *err);
frt_status frt_flow_read_gradients(frt_flow *flow, const frt_selection *elements, double *values,
                                   frt_error *err);

/* Seconds for each kernel of the plan in one stage, over `steps` steps timed launch by launch. The
   solution is left as it was. */
frt_status frt_flow_profile(frt_flow *flow, double t, int steps, double *seconds, frt_error *err);

typedef struct frt_flow_usage {
    size_t device_bytes;         /* held now */
    size_t uploaded, downloaded; /* bytes that have crossed to and from the device so far */
} frt_flow_usage;

frt_flow_usage frt_flow_get_usage(const frt_flow *flow);

#endif
