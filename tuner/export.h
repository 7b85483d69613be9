/* A stored winner as one source file that needs nothing of frtune. */
#ifndef FRT_TUNER_EXPORT_H
#define FRT_TUNER_EXPORT_H

#include "kernels/base/text.h"
#include "kernels/db/record.h"

/* Appends the kernel, its tables, its launch shape and, for C and CUDA, a function ENTRY_launch.
   The code is the record's text, and is not run. Works for any generated kernel; a user's own
   source comes back as it was tuned, under a comment with its launch shape. */
frt_status frt_export_source(const frt_db_record *record, const frt_db_source *source,
                             frt_text *out, frt_error *err);

#endif
