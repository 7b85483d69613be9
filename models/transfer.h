/* What it costs to move data between the host and a GPU, and when that pays. */
#ifndef FRT_MODELS_TRANSFER_H
#define FRT_MODELS_TRANSFER_H

#include "models/roofline.h"

/* 0 for no bytes and on a cpu; NaN if it was not measured. */
double frt_transfer_seconds(const frt_calibration *calibration, frt_direction direction,
                            bool pinned, double bytes);

/* To upload what a kernel reads and download what it writes. */
double frt_round_trip_seconds(const frt_calibration *calibration, const frt_work *work,
                              bool pinned);

/* How many transfers of a buffer repay pinning it; infinite if none do. */
double frt_pinning_reuses(const frt_calibration *calibration, frt_direction direction,
                          double bytes);

/* The size from which pinning pays, for a buffer that is sent `reuses` times; infinite if none. */
double frt_pinning_bytes(const frt_calibration *calibration, frt_direction direction,
                         double reuses);

/* The launches, between one upload and one download, from which a GPU beats a cpu; infinite if the
   cpu is the faster even without the transfers. */
double frt_break_even_launches(double gpu_seconds, double transfer_seconds, double cpu_seconds);

#endif
