/* The plan and the variants to run a case with, from the database and with no search. */
#ifndef FRT_CASE_SELECT_H
#define FRT_CASE_SELECT_H

#include "models/work.h"
#include "solver/case/case.h"
#include "solver/flow/flow.h"
#include "tuner/select.h"

/* A case on a mesh and a device. `db` may be NULL, which selects the defaults. */
typedef struct frt_case_context {
    const frt_case *setup;
    const frt_mesh *mesh;
    frt_device *device;
    frt_db *db;
    bool is_exported; /* its kernels go into another solver */
} frt_case_context;

/* Starts as {0}. */
typedef struct frt_case_selection {
    frt_plan *plan;
    frt_choice *choices; /* for each kernel of the plan */
} frt_case_selection;

/* `wanted` is NULL, "chain", "fused", or one plan's name. FRT_EINPUT if no such plan fits. */
frt_status frt_case_select(const frt_case_context *context, const char *wanted,
                           frt_case_selection *out, frt_error *err);

/* The plan of exactly that name. FRT_UNFIT if one of its kernels does not fit the device. */
frt_status frt_case_select_plan(const frt_case_context *context, const char *name,
                                frt_case_selection *out, frt_error *err);

/* Looks the plan's kernels up again, after tuning. */
frt_status frt_case_select_variants(const frt_case_context *context, frt_case_selection *selection,
                                    frt_error *err);
void frt_case_selection_free(frt_case_selection *selection);

/* The names that `wanted` allows, the untuned choice first. */
frt_status frt_case_plan_names(const frt_case_context *context, const char *wanted,
                               frt_plan_names *out, frt_error *err);

/* Collective. Free the flow whatever the status. */
frt_status frt_case_create_flow(const frt_case_selection *selection, frt_device *device,
                                frt_flow **out, frt_error *err);

/* The case's key is its scheme and its kinds of element, and is the same on every rank. Its text
   lies in this struct, the case and the device. */
typedef struct frt_case_key {
    frt_db_key key;
    char hash[FRT_HASH_TEXT];
    int64_t elements;
} frt_case_key;

void frt_case_key_make(const frt_case_context *context, frt_case_key *out);

/* The stored winning plans that could serve the case, best first. It needs a database. */
frt_status frt_case_winners(const frt_case_context *context, frt_arena *arena, frt_db_match **out,
                            int *count, frt_error *err);

/* Of one kernel of the plan, as it is selected, over all its launches in a stage. */
frt_status frt_case_count_kernel(const frt_case_context *context,
                                 const frt_case_selection *selection, int index, frt_work *out,
                                 frt_error *err);

/* A record of the selection, with `seconds` for each kernel of the plan, all in the arena. */
frt_status frt_case_describe_run(const frt_case_context *context,
                                 const frt_case_selection *selection, const double *seconds,
                                 frt_arena *arena, frt_db_run *out, frt_error *err);

#endif
