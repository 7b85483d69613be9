/* Inside the database: rows that join a public struct to the key it is stored under. */
#ifndef FRT_DB_ROWS_H
#define FRT_DB_ROWS_H

#include "kernels/db/record.h"
#include "kernels/db/run.h"

typedef struct frt_source_row {
    int64_t record;
    frt_db_source source;
    int64_t shared_bytes;
} frt_source_row;

typedef struct frt_run_kernel_row {
    int64_t run;
    frt_db_run_kernel kernel;
} frt_run_kernel_row;

typedef struct frt_device_row {
    frt_db_device device;
    frt_db_toolchain toolchain;
    frt_device_info info; /* for its ints and bools */
    int64_t max_shared, cache_bytes[3], memory_bytes;
    const char *calibration;
    double calibrated;
} frt_device_row;

#endif
