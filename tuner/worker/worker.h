/* A worker process, as the tuner sees it. It is started by exec, leads a session of its own, and
   ends with all its children when the tuner does, however the tuner ends. */
#ifndef FRT_WORKER_WORKER_H
#define FRT_WORKER_WORKER_H

#include <signal.h>
#include <sys/types.h>

#include "tuner/worker/protocol.h"

/* Starts as {0}. */
typedef struct frt_worker {
    pid_t pid; /* 0 if it is not running */
    int socket, printed;
    char last_words[240]; /* the start of what it printed during the last call */
} frt_worker;

/* When to give up on a call. */
typedef struct frt_patience {
    double seconds;                    /* past which the variant has timed out */
    double deadline;                   /* on frt_now's clock, or 0; past it, FRT_ERUN */
    const volatile sig_atomic_t *stop; /* or NULL; once set, FRT_ERUN */
} frt_patience;

/* Does nothing if it is running. */
frt_status frt_worker_start(frt_worker *worker, const frt_device_info *device, bool compiles_only,
                            const volatile sig_atomic_t *stop, frt_error *err);
void frt_worker_stop(frt_worker *worker);

/* Sends the request, then the parts in `rest` (which may be NULL), and waits. A worker that dies or
   overruns gives FRT_OK, with a crash or a timeout in the reply. It is not running after that, nor
   after any failure. */
frt_status frt_worker_call(frt_worker *worker, frt_request request, const frt_text *rest,
                           frt_patience patience, frt_reply *reply, frt_error *err);

/* Reads bytes that follow a reply. */
frt_status frt_worker_receive(frt_worker *worker, void *bytes, size_t count, frt_patience patience,
                              frt_error *err);

/* The worker's side: answers requests on FRT_WORKER_SOCKET. Returns only if that is no socket. */
frt_status frt_worker_serve(frt_error *err);

#endif
