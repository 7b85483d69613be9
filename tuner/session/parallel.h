/* A loop over threads that end with it. OpenMP's would go on spinning while a worker times. */
#ifndef FRT_SESSION_PARALLEL_H
#define FRT_SESSION_PARALLEL_H

#include "kernels/base/status.h"

enum { FRT_MAX_THREADS = 64 };

typedef frt_status frt_loop_body(void *context, int index, int thread, frt_error *err);

/* Indices are handed out in order, and no more after a failure. Returns the first failure. */
frt_status frt_parallel_for(int count, int threads, frt_loop_body *body, void *context,
                            frt_error *err);

#endif
