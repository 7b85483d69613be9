/* A record of the database, replayed as if its kernel had never been tuned. */
#ifndef FRT_SEARCH_REPLAY_RECORD_H
#define FRT_SEARCH_REPLAY_RECORD_H

#include "kernels/db/db.h"
#include "tuner/search/replay.h"

/* As frt_replay_table, over the trials of the record of that name which has the most. The search
   starts from the default variant and, if `warm`, from the records of kernels that compute
   something else. */
frt_status frt_replay_record(frt_db *db, const char *name, bool warm,
                             const frt_replay_options *options, json_t **out, frt_error *err);

#endif
