/* The database's contents as JSON, as CSV, and in the T4 results format. Keys are the columns'
   names. A function that returns JSON gives a new reference, or NULL without memory. */
#ifndef FRT_DB_EXPORT_H
#define FRT_DB_EXPORT_H

#include "kernels/base/json.h"
#include "kernels/base/text.h"
#include "kernels/db/record.h"
#include "kernels/db/run.h"

json_t *frt_db_record_json(const frt_db_record *record);
json_t *frt_db_run_json(const frt_db_run *run);

/* Adds `history`, the record's trials, and `counters` to its object. */
frt_status frt_db_add_details_json(frt_db *db, const frt_db_record *record, json_t *object,
                                   frt_error *err);

/* These records in full, with the devices and these runs. */
frt_status frt_db_export_json(frt_db *db, const frt_db_record *records, int count,
                              const frt_db_run *runs, int nruns, json_t **out, frt_error *err);

/* A line for each trial, with its record's key. */
frt_status frt_db_export_csv(frt_db *db, const frt_db_record *records, int count, frt_text *out,
                             frt_error *err);

/* One record's trials, but for the stale ones, in the Open Autotuning Results Schema 1.0.0. */
frt_status frt_db_export_t4(frt_db *db, const frt_db_record *record, json_t **out, frt_error *err);

/* "2025-01-31T09:30:00Z" */
enum { FRT_TIME_TEXT = 32 };
const char *frt_format_time(double seconds_since_1970, char text[FRT_TIME_TEXT]);

#endif
