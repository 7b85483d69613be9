/* Starting the frtune program as a worker, and ending all that a worker started. */
#ifndef FRT_WORKER_SPAWN_H
#define FRT_WORKER_SPAWN_H

#include <sys/types.h>

#include "kernels/device/device.h"

/* Says that the running program is frtune itself, so that no other need be found. */
void frt_spawn_from_self(void);

/* `socket` becomes its FRT_WORKER_SOCKET, and `printed` its standard error. */
frt_status frt_spawn_worker(const frt_device_info *device, bool compiles_only, int socket,
                            int printed, pid_t *out, frt_error *err);

/* Kills the processes in the session that `worker` leads, but for the worker. */
void frt_kill_descendants(pid_t worker);

#endif
