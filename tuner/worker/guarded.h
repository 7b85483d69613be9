/* Device memory between two guard zones, kept from one use to the next. */
#ifndef FRT_WORKER_GUARDED_H
#define FRT_WORKER_GUARDED_H

#include "kernels/device/device.h"

/* Starts as {0}. */
typedef struct frt_guarded {
    frt_buffer whole; /* it only grows */
    frt_buffer data;  /* what a kernel gets */
    uint32_t mark;    /* that fills the guards */
} frt_guarded;

/* Leaves the data undefined. `number` makes these guards differ from other buffers'. */
frt_status frt_guarded_resize(frt_device *device, frt_guarded *buffer, size_t bytes,
                              frt_precision precision, int number, frt_error *err);
void frt_guarded_free(frt_device *device, frt_guarded *buffer);

/* FRT_ERUN says which guard was written to. */
frt_status frt_guarded_check(frt_device *device, const frt_guarded *buffer, frt_error *err);

#endif
