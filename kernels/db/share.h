/* Merging databases, and taking things out of one. */
#ifndef FRT_DB_SHARE_H
#define FRT_DB_SHARE_H

#include "kernels/db/record.h"
#include "kernels/db/run.h"

typedef struct frt_db_merged {
    int64_t records, trials, winners, runs, calibrations; /* that were new or better */
} frt_db_merged;

/* Adds what `into` lacks, and adds to the counts. A winner replaces ours if it is faster with the
   same toolchain; our plans and calibrations stay. Merging again changes nothing. */
frt_status frt_db_merge(frt_db *into, frt_db *from, frt_db_merged *counts, frt_error *err);

/* With its trials, source and counters. */
frt_status frt_db_remove_record(frt_db *db, int64_t record, frt_error *err);
frt_status frt_db_remove_trial(frt_db *db, int64_t trial, frt_error *err);
frt_status frt_db_remove_run(frt_db *db, int64_t run, frt_error *err);

/* Gives the space of removed rows back. Not between frt_db_begin and frt_db_end. */
frt_status frt_db_compact(frt_db *db, frt_error *err);

#endif
