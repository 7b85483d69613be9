/* The variant to run for a description, with no search. */
#ifndef FRT_TUNER_SELECT_H
#define FRT_TUNER_SELECT_H

#include "kernels/db/lookup.h"
#include "kernels/describe/description.h"

typedef struct frt_choice {
    frt_variant variant;
    frt_db_origin origin;
    char reason[FRT_REASON_SIZE];
    double seconds; /* for one launch, scaled from the stored time; NaN for a default */
} frt_choice;

/* The best stored winner that still emits, or else the description's default. `db` may be NULL. */
frt_status frt_select_variant(frt_db *db, const frt_description *description,
                              const frt_device_info *device, int64_t elements, frt_choice *out,
                              frt_error *err);

#endif
