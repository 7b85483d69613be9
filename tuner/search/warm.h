/* Starting a search from what the database knows of similar kernels, sizes and devices. */
#ifndef FRT_SEARCH_WARM_H
#define FRT_SEARCH_WARM_H

#include "kernels/db/record.h"
#include "tuner/search/search.h"

/* Recalls the trials of the records most like `wanted`, which needs its key, its size and counts in
   `best`, and its matrix's shape. Of `wanted` itself only stale trials are recalled. */
frt_status frt_search_warm_start(frt_search *search, frt_db *db, const frt_db_record *wanted,
                                 frt_error *err);

/* The same, choosing among these records of the database alone. */
frt_status frt_search_recall_records(frt_search *search, frt_db *db, const frt_db_record *wanted,
                                     const frt_db_record *records, int count, frt_error *err);

/* 1 for equal keys, falling to 0 for a record that says nothing of the other. */
double frt_record_similarity(const frt_db_record *a, const frt_db_record *b);

#endif
