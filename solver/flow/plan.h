/* A plan: one way to cut a case's time step into kernels, on one mesh and device. */
#ifndef FRT_FLOW_PLAN_H
#define FRT_FLOW_PLAN_H

#include "kernels/describe/description.h"
#include "solver/mesh/mesh.h"

typedef struct frt_case frt_case;
typedef struct frt_plan frt_plan;

enum { FRT_MAX_PLANS = 16 };

/* The plans worth trying, the untuned choice first. Names start with "chain" or "fused". */
typedef struct frt_plan_names {
    int count;
    char names[FRT_MAX_PLANS][FRT_NAME_SIZE];
} frt_plan_names;

/* If `is_exported`, the untuned choice is one whose kernels suit elements in any order. */
frt_status frt_plan_list(const frt_case *setup, const frt_mesh *mesh, const frt_device_info *device,
                         bool is_exported, frt_plan_names *out, frt_error *err);

/* Orders and groups the elements, links their faces and traces the kernels. It needs no device
   memory. The case and the mesh must outlive it. */
frt_status frt_plan_create(const frt_case *setup, const frt_mesh *mesh,
                           const frt_device_info *device, const char *name, frt_plan **out,
                           frt_error *err);
void frt_plan_free(frt_plan *plan); /* accepts NULL */

/* The things that watch a run: these two, and then each plugin of the case. */
enum { FRT_NAN_WATCHER, FRT_ERROR_WATCHER, FRT_PLUGIN_WATCHERS };

/* One distinct kernel of a plan. */
typedef struct frt_plan_kernel {
    frt_description description;
    frt_extent extent;                       /* of its largest launch */
    const frt_link *links[FRT_MAX_OPERANDS]; /* of that launch, for the operands that are links */
    int64_t elements;                        /* over all its launches */
    double visits;    /* elements that it does in a stage, on average; 0 for set-up and files */
    bool every_stage; /* or else only for set-up, control or output */
} frt_plan_kernel;

const char *frt_plan_name(const frt_plan *plan);
int64_t frt_plan_dofs(const frt_plan *plan); /* of the whole mesh */
int frt_plan_kernel_count(const frt_plan *plan);
const frt_plan_kernel *frt_plan_kernel_at(const frt_plan *plan, int index);

/* What a rank trades with its neighbours in a stage. */
typedef struct frt_plan_trade {
    int exchanges; /* each is one message to every neighbour, and one from it */
    double
        share; /* of the points of the shared faces, for which an exchange sends a state's worth */
} frt_plan_trade;

frt_plan_trade frt_plan_stage_trade(const frt_plan *plan);

/* NULL for a shape that the mesh does not have on any rank. */
const frt_element *frt_plan_element(const frt_plan *plan, frt_shape shape);

#endif
