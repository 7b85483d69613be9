/* Checks a whole plan against the chain plan, on the case's own mesh, and times it. Under MPI both
   functions are collective, and every rank gets the same figures and status. */
#ifndef FRT_CASE_TRIAL_H
#define FRT_CASE_TRIAL_H

#include "tuner/case/select.h"

/* One step of the chain plan. It starts from the initial condition with noise added, so that every
   face has a jump for a wrong plan to get wrong. Starts as {0}. */
typedef struct frt_reference_step {
    double length;
    double *before[FRT_ELEMENT_SHAPES], *after[FRT_ELEMENT_SHAPES];
    frt_arena arena;
} frt_reference_step;

frt_status frt_reference_step_take(const frt_case_context *context, const frt_case_selection *chain,
                                   frt_reference_step *out, frt_error *err);

typedef struct frt_plan_trial {
    double error;           /* after the step, over each variable's largest magnitude */
    double seconds;         /* of one stage, sustained */
    double *kernel_seconds; /* the caller's: for each kernel of the plan, timed alone */
} frt_plan_trial;

/* Times it for about `duration`. FRT_UNFIT if its answer is not the reference's. */
frt_status frt_plan_try(const frt_case_context *context, const frt_case_selection *selection,
                        const frt_reference_step *reference, double duration, frt_plan_trial *trial,
                        frt_error *err);

#endif
