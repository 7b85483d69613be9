#ifndef FRT_BASE_CLOCK_H
#define FRT_BASE_CLOCK_H

#include <time.h>

/* Seconds on the monotonic clock. */
static inline double frt_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
