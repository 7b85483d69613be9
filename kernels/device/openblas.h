/* OpenBLAS, loaded on first use. */
#ifndef FRT_DEVICE_OPENBLAS_H
#define FRT_DEVICE_OPENBLAS_H

#include "kernels/device/device.h"

/* Its account of its version and of the kernels that it chose; NULL if it is not installed. */
const char *frt_openblas_version(void);

frt_status frt_openblas_gemm(const frt_gemm *gemm, int threads, frt_error *err);

#endif
