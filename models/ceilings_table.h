/* A device known only from a Lua table of ceilings, which docs/models.md describes. */
#ifndef FRT_MODELS_CEILINGS_TABLE_H
#define FRT_MODELS_CEILINGS_TABLE_H

#include "models/calibration.h"

/* Runs the script, which returns the table. FRT_EINPUT names the key that is wrong. */
frt_status frt_ceilings_read(const char *path, frt_calibration *out, frt_error *err);

#endif
