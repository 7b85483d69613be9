/* OpenBLAS, loaded at run time. */
#ifndef FRT_DEVICE_OPENBLAS_H
#define FRT_DEVICE_OPENBLAS_H

#include "kernels/device/device.h"

/* False if it is not installed. Unless frtune is a `guest`, it is loaded with no threads of its
   own, and told what kind of processor this is. */
bool frt_openblas_load(bool guest);

void frt_openblas_gemm(const frt_gemm *gemm, int threads);

#endif
