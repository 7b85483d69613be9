/* Which stored winner serves a kernel or a case, and why. The same database always gives the same
   answer. Names play no part, except to break ties: what a kernel computes decides. */
#ifndef FRT_DB_LOOKUP_H
#define FRT_DB_LOOKUP_H

#include "kernels/db/record.h"
#include "kernels/db/run.h"

typedef enum frt_db_origin { FRT_FROM_TUNED, FRT_FROM_NEAREST, FRT_FROM_DEFAULT } frt_db_origin;

const char *frt_db_origin_name(frt_db_origin origin); /* "tuned", "nearest" or "default" */

enum { FRT_REASON_SIZE = 512 };

typedef struct frt_db_match {
    frt_db_origin origin;
    char reason[FRT_REASON_SIZE];
    const frt_db_record *record; /* from frt_db_lookup */
    const frt_db_run *run;       /* from frt_db_lookup_plan */
} frt_db_match;

/* The winners that could serve `key`, best first: the exact key, which is tuned unless it is
   stale, then other sizes, thread counts and devices of the same back end. The caller takes the
   first whose variant still emits, and compares the hash of its source. */
frt_status frt_db_lookup(frt_db *db, const frt_db_key *key, const frt_db_toolchain *toolchain,
                         frt_arena *arena, frt_db_match **out, int *count, frt_error *err);

/* Likewise for the winning plans of a case. */
frt_status frt_db_lookup_plan(frt_db *db, const frt_db_key *key, const frt_db_toolchain *toolchain,
                              frt_arena *arena, frt_db_match **out, int *count, frt_error *err);

/* What has changed from `then` to `now`: "compiler", "flags" or "driver", with both values in
   `reason`. NULL if nothing has. */
const char *frt_db_toolchain_change(const frt_db_toolchain *then, const frt_db_toolchain *now,
                                    char reason[FRT_REASON_SIZE]);

#endif
