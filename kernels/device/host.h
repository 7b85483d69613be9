/* The machine that this process runs on: its processor, its memory and its share of the cores. */
#ifndef FRT_DEVICE_HOST_H
#define FRT_DEVICE_HOST_H

#include "kernels/base/hash.h"
#include "kernels/device/device.h"

/* Fills in the name, vector width, caches and memory, and adds the instruction set to `target`. */
void frt_host_describe(frt_device_info *info, frt_hash *target);

/* For a buffer that comes with its size. Large ones ask for huge pages, and are not touched. */
frt_status frt_host_allocate(frt_buffer *buffer, frt_error *err);
void frt_host_release(const frt_buffer *buffer);

/* This process among those that mpirun or srun started on its node: 0 of 1 without them. */
int frt_host_local_rank(void);
int frt_host_local_ranks(void);

/* OpenMP's count of threads, held to this process's share unless the user has set it. */
int frt_host_threads(void);

/* Gives each OpenMP thread but the caller's a core of its own, if they fill the cores that this
   process has to itself and the user has not chosen a binding. The caller's thread stays free, so
   that the processes it starts inherit every core. */
void frt_host_pin_threads(int threads);

#endif
