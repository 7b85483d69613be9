/* Tunes a whole case: the kernels of each plan, and then the choice of plan. */
#ifndef FRT_CASE_TUNE_H
#define FRT_CASE_TUNE_H

#include "tuner/case/select.h"
#include "tuner/session/session.h"

typedef struct frt_plan_result {
    char name[FRT_NAME_SIZE];
    double seconds; /* of one stage; NaN if it failed or was not timed */
    double gdof_per_s;
    double max_error; /* against the chain plan */
    bool winner;
} frt_plan_result;

/* Starts as {0}; release `kernels` with free. */
typedef struct frt_case_results {
    int nkernels, nplans;
    frt_tune_result *kernels;
    frt_plan_result plans[FRT_MAX_PLANS + 1];
} frt_case_results;

typedef struct frt_case_tuning {
    const char *plan; /* as for frt_case_select */
    frt_tune_options options;
    frt_session_hooks hooks;
} frt_case_tuning;

/* Collective: every rank runs the plans on its part, and the leaders of tuner/ranks.h, whose
   databases are open for writing, search and store. Without a budget the
   effort goes by the size of the case. After FRT_ERUN the results hold what was done. */
frt_status frt_case_tune(const frt_case_context *context, const frt_case_tuning *tuning,
                         frt_case_results *out, frt_error *err);

#endif
