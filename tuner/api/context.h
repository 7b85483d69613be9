/* What the handles of the public API share. */
#ifndef FRT_API_CONTEXT_H
#define FRT_API_CONTEXT_H

#include <pthread.h>

#include "kernels/db/db.h"

struct frt_context {
    frt_device *device;
    frt_db *db;           /* or NULL */
    pthread_mutex_t turn; /* held while the database or the device's own queue is in use */
};

#endif
