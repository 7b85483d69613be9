/* Running a compiler: no shell, and nothing left running after a time limit. */
#ifndef FRT_DEVICE_PROCESS_H
#define FRT_DEVICE_PROCESS_H

#include <linux/limits.h>

#include "kernels/base/text.h"

/* Finds a program as execvp would. */
bool frt_process_find(const char *name, char path[PATH_MAX]);

/* A file that is only in memory and holds these bytes, or -1. */
int frt_memory_file(const void *bytes, size_t count);

/* argv[0] is a path. `input` is its standard input, and `output` gets all it prints. A time limit
   of 0 is none; past it, FRT_UNFIT. FRT_EDEVICE if it cannot start, or a signal ends it. */
frt_status frt_process_run(const char *const *argv, const char *input, double time_limit,
                           frt_text *output, int *exit_code, frt_error *err);

#endif
