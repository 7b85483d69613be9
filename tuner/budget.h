/* How long a search may go on. */
#ifndef FRT_TUNER_BUDGET_H
#define FRT_TUNER_BUDGET_H

#include <stdint.h>

#include "kernels/base/status.h"

/* 0 sets no limit. With both at 0 the tuner picks a count. */
typedef struct frt_budget {
    int64_t trials; /* new ones, for each kernel */
    double seconds; /* for all kernels together */
} frt_budget;

/* "200" is a count of trials; "30s", "5m" and "1.5h" are times. */
frt_status frt_budget_parse(const char *text, frt_budget *out, frt_error *err);

#endif
