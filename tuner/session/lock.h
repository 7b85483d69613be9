/* Taking turns on a device, among the processes on one machine that share a cache folder. Timing
   has the device to itself. Compiling shares the host's cores with other compiling alone. */
#ifndef FRT_SESSION_LOCK_H
#define FRT_SESSION_LOCK_H

#include "kernels/device/device.h"

typedef enum frt_lock_purpose { FRT_FOR_TIMING, FRT_FOR_COMPILING } frt_lock_purpose;

/* Starts as {0}. The system releases it when its process ends. */
typedef struct frt_lock {
    bool held;
    int file;
} frt_lock;

/* Calls `keep_waiting` every few milliseconds, and returns false once that does. Where the cache
   folder has no locks to give, it returns true at once. */
bool frt_lock_take(frt_lock *lock, const frt_device_info *device, frt_lock_purpose purpose,
                   bool (*keep_waiting)(void *context), void *context);
void frt_lock_release(frt_lock *lock);

#endif
