/* Whether a record still holds on this machine, and if not, what has changed. */
#ifndef FRT_TUNER_STALE_H
#define FRT_TUNER_STALE_H

#include "kernels/db/lookup.h"
#include "tuner/session/problem.h"

/* The devices of this machine, each opened when first needed. Starts as {0}, and owns nothing. */
typedef struct frt_present_devices {
    bool searched[3]; /* by back end */
    int count;
    frt_device_info infos[32];
} frt_present_devices;

typedef struct frt_staleness {
    const char *cause; /* "description", "flags", "compiler" or "driver"; NULL if it holds */
    bool checked;      /* its hardware is here, so that compiler and driver could be compared */
    char reason[FRT_REASON_SIZE];
} frt_staleness;

/* Of the toolchain alone. */
frt_staleness frt_toolchain_staleness(frt_present_devices *present, const frt_db_device *device,
                                      const frt_db_toolchain *toolchain);

/* Also of the file that described it, and against its `others`, of which it may be one. */
frt_staleness frt_record_staleness(frt_present_devices *present, const frt_db_record *record,
                                   const frt_db_record *others, int count);

/* Exactly, against the kernel as it is described now, on the record's hardware. */
frt_status frt_problem_staleness(const frt_problem *problem, const frt_device_info *device,
                                 const frt_db_record *record, frt_staleness *out, frt_error *err);

#endif
