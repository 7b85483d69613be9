/* What a calibration says of a kernel, from its counts alone. */
#ifndef FRT_MODELS_ROOFLINE_H
#define FRT_MODELS_ROOFLINE_H

#include "kernels/graph/graph.h"
#include "models/calibration.h"

/* The counts of one launch. */
typedef struct frt_work {
    frt_precision precision;
    double flops;
    double bytes;           /* read and written */
    double bytes_written;   /* the part of `bytes`; NaN if it is not known */
    double pointwise_flops; /* the part of `flops` that is known not to be in matrices */
} frt_work;

/* Of a graph over so many elements. */
frt_status frt_work_count(const frt_graph *graph, double elements, frt_work *out, frt_error *err);

frt_work frt_work_scaled(const frt_work *work, double factor);

/* The floor's two ceilings: memory's copy rate, and the higher of the FMA and the GEMM rates. */
double frt_copy_bandwidth(const frt_calibration *calibration);
double frt_peak_flops(const frt_calibration *calibration, frt_precision precision);

/* The larger of bytes over that bandwidth and FLOPs over that peak, in seconds. */
double frt_floor_seconds(const frt_calibration *calibration, const frt_work *work);

/* The floor over the time taken. It may pass 1 where the data stay in a cache, or are mostly read.
   NaN for a kernel with no counts. */
double frt_roofline_fraction(const frt_calibration *calibration, const frt_work *work,
                             double seconds);

/* The level that holds so many bytes from one launch to the next. */
const frt_level *frt_level_holding(const frt_calibration *calibration, double bytes);

/* The time to move the bytes through the levels that hold them, given their mix of reads and
   writes. */
double frt_traffic_seconds(const frt_calibration *calibration, const frt_work *work);

/* The time for the FLOPs, of which only those in matrices can use tensor cores. */
double frt_arithmetic_seconds(const frt_calibration *calibration, const frt_work *work);

/* What takes longest: "memory", "L1", "L2", "L3", "arithmetic" or "launch". It may point into the
   calibration. */
const char *frt_bound_name(const frt_calibration *calibration, const frt_work *work);

/* For each verified winner. If it has beaten a ceiling, that ceiling is measured again, and the
   event goes into calibration->beaten, the user's cache and a warning. `changed` then says to
   store the calibration in the database again. */
frt_status frt_calibration_audit(frt_device *device, frt_calibration *calibration,
                                 const char *kernel, const frt_work *work, double seconds,
                                 const frt_warnings *warnings, bool *changed, frt_error *err);

#endif
