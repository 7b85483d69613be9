/* The steps of a calibration. Each fills in its part, with more care if calibration->full. */
#ifndef FRT_MODELS_MEASURE_H
#define FRT_MODELS_MEASURE_H

#include "models/calibration.h"

/* The memory level and the launch; in full, also the sweeps and the caches' levels. */
frt_status frt_measure_memory(frt_device *device, frt_calibration *calibration, frt_error *err);
frt_status frt_measure_peaks(frt_device *device, frt_precision precision,
                             frt_calibration *calibration, frt_error *err);
frt_status frt_measure_transfers(frt_device *device, frt_calibration *calibration, frt_error *err);

/* Finds the caches' levels in the sweeps, and puts them before `memory`. */
void frt_fit_levels(frt_calibration *calibration, const frt_level *memory);

/* One level's rates again, at a footprint that is 0 for memory. Each keeps the higher of its two
 * values. */
frt_status frt_measure_level_again(frt_device *device, frt_level *level, double bytes,
                                   frt_error *err);

void frt_sweep_add(frt_sweep *sweep, double bytes, double seconds); /* unless it is full */

/* Repeats a block of random numbers all through a buffer: zeros can run faster than real data. */
frt_status frt_fill_random(frt_device *device, const frt_buffer *buffer, frt_precision precision,
                           frt_error *err);

#endif
