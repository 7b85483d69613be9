/* The inside of a flow, for the rest of this folder. */
#ifndef FRT_FLOW_FLOW_PARTS_H
#define FRT_FLOW_FLOW_PARTS_H

#include "kernels/emit/kernel.h"
#include "solver/flow/flow.h"
#include "solver/flow/plan_parts.h"
#include "solver/parallel/comm.h"

/* A field or the links of one group; or slots, which all groups share. */
typedef struct frt_array {
    frt_operand shape; /* its name, kind, points and components */
    int group;         /* -1 for slots */
    frt_precision precision;
    int lanes;
    frt_buffer buffer;
    struct frt_array *next;
} frt_array;

/* The scalars that change from stage to stage. */
typedef enum frt_stage_scalar {
    FRT_TIME,
    FRT_STEP_A,
    FRT_STEP_B,
    FRT_STEP_E,
    FRT_IS_FIRST,
    FRT_IS_LAST,
    FRT_FROM_OLD,
    FRT_STAGE_SCALARS
} frt_stage_scalar;

/* A task's arguments. */
typedef struct frt_bound_task {
    frt_binding binding;
    int steered; /* the number of that scalar, or -1 */
    const frt_array *arrays[FRT_MAX_OPERANDS];
    int scalars[FRT_STAGE_SCALARS]; /* the kernel's number for each, or -1 */
} frt_bound_task;

struct frt_flow {
    const frt_plan *plan;
    const frt_domain *domain;
    frt_device *device;
    frt_kernel **kernels;
    frt_bound_task **tasks; /* for each routine, once it is bound */
    frt_array *arrays;
    frt_flow_usage usage;
    double *seam_normals; /* or NULL */

    /* A plan may have kernels write "next_state" while others read "state". The two then trade
       their memory after each stage. So do "bounds" and "next_bounds", which hold one number that
       goes with a state. */
    bool has_traded;
    /* Of whole steps: by `has_traded` at their start, and by their number less one. */
    frt_recording *recordings[2][FRT_MOST_STEPS];
    double recorded_step, last_step;
    int ahead; /* tasks of the next step that have been launched, for the time `ahead_t` */
    double ahead_t;
    double eddy_period; /* the number of the one that the lists of eddies are for, or NaN */
    bool has_slope;     /* "slope" is that of the solution as it is */
    bool is_in_order;   /* launches keep to one branch */
    double *profile;    /* while profiling: seconds for each kernel */

    const double *steered;
    frt_stage_hook *hook;
    void *hook_context;

    frt_exchange *exchange;
    frt_buffer staging; /* pinned: what is sent, then what is received */
    bool stages_halo;   /* or else MPI reads and writes the slots themselves */
};

/* flow.c */

/* Finds or makes the arrays of a routine's launches. The caller's `own` come before the flow's. */
frt_status frt_flow_bind(frt_flow *flow, int routine, const frt_array *own, int count,
                         frt_error *err);

/* It passes on a failure so far, `st`, and trades with other ranks all the same. */
frt_status frt_flow_run(frt_flow *flow, int routine, double t, frt_status st, frt_error *err);

/* Its tasks before the closing ones, or those, with these FRT_STAGE_SCALARS. */
frt_status frt_flow_run_part(frt_flow *flow, int routine, bool closing, const double *scalars,
                             frt_status st, frt_error *err);

/* Puts du/dt in "slope", once FRT_SLOPE is bound. It passes on `st` likewise. */
frt_status frt_flow_find_slope(frt_flow *flow, double t, frt_status st, frt_error *err);

/* One stage, with these values of frt_stage_scalar. */
frt_status frt_flow_run_stage(frt_flow *flow, const double *scalars, frt_error *err);

frt_status frt_flow_take_back(frt_flow *flow, frt_error *err); /* what looking ahead has done */

/* After `z` has been set: makes it the next stage's input, and puts it on the faces. */
frt_status frt_flow_refresh(frt_flow *flow, frt_error *err);

/* arrays.c */

/* Memory on the device that counts as the flow's. Any buffer may be dropped. */
frt_status frt_flow_buffer(frt_flow *flow, size_t bytes, frt_buffer *out, frt_error *err);
void frt_flow_drop_buffer(frt_flow *flow, frt_buffer *buffer);

size_t frt_array_bytes(const frt_flow *flow, const frt_array *array); /* that it needs */
frt_array *frt_flow_find_array(const frt_flow *flow, int group, const char *name); /* or NULL */

/* The array with the name and group of `like`, made and filled if it is new. */
frt_status frt_flow_array(frt_flow *flow, const frt_array *like, frt_array **out, frt_error *err);
void frt_flow_drop_array(frt_flow *flow, frt_array *array);

/* A run of whole blocks of a field, on the host. */
typedef struct frt_field_part {
    const frt_array *array;
    int64_t first, count; /* elements of the group */
    void *data;
} frt_field_part;

/* Room for the blocks that hold those elements, to be released by freeing `data`. */
frt_status frt_field_part_create(const frt_array *array, int64_t first, int64_t count,
                                 frt_field_part *out, frt_error *err);
frt_status frt_field_part_download(frt_flow *flow, const frt_field_part *part, frt_error *err);
frt_status frt_field_part_upload(frt_flow *flow, const frt_field_part *part, frt_error *err);

/* One element's values, component by component. */
void frt_field_part_get(const frt_field_part *part, int64_t element, double *values);
void frt_field_part_set(const frt_field_part *part, int64_t element, const double *values);

/* Puts a field's values for one member of its group in `values`. Several threads call it at once.
 */
typedef void frt_provider(const void *context, int64_t member, double *values);

frt_status frt_flow_fill(frt_flow *flow, const frt_array *array, frt_provider *provide,
                         const void *context, frt_error *err);

/* watcher_fields.c */

frt_status frt_watcher_fill(frt_flow *flow, const frt_watcher *watcher, const frt_watched *watched,
                            const uint8_t *const *surface, const frt_array *array, frt_error *err);

/* geometry_fields.c */

/* Fills the array, if its name is that of a geometric one. */
frt_status frt_flow_fill_geometry(frt_flow *flow, const frt_array *array, frt_error *err);

/* halo.c */

frt_status frt_halo_create(frt_flow *flow, frt_error *err);

/* Both pass on a failure so far, `st`, and trade their messages all the same. */
frt_status frt_halo_send(frt_flow *flow, bool is_flux, frt_status st, frt_error *err);
frt_status frt_halo_await(frt_flow *flow, bool is_flux, frt_status st, frt_error *err);

#endif
