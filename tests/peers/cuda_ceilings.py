"""A GPU's copy and GEMM rates through the CUDA runtime and cuBLAS, with none of frtune's code."""

import array
import ctypes
import ctypes.util
import os
import random
import statistics
import time
from collections.abc import Callable
from ctypes import byref, c_double, c_float, c_size_t, c_void_p

HOST_TO_DEVICE, DEVICE_TO_DEVICE = 1, 3
COPY_BYTES = 1 << 30
GEMM_SIDE = 8192


def load(name: str) -> ctypes.CDLL:
    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    return ctypes.CDLL(ctypes.util.find_library(name) or f"{home}/lib64/lib{name}.so")


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"CUDA or cuBLAS failed with status {status}")


class Gpu:
    def __init__(self, index: int) -> None:
        self.runtime = load("cudart")
        check(self.runtime.cudaSetDevice(index))
        self.buffers = [c_void_p() for _ in range(3)]
        for buffer in self.buffers:
            check(self.runtime.cudaMalloc(byref(buffer), c_size_t(COPY_BYTES)))

    def close(self) -> None:
        for buffer in self.buffers:
            check(self.runtime.cudaFree(buffer))

    def fill(self, type_code: str) -> None:
        """Random numbers, since zeros can run faster."""
        values = array.array(type_code, (random.uniform(-1, 1) for _ in range(1 << 16))).tobytes()
        block = values * ((1 << 24) // len(values))
        for buffer in self.buffers[:2]:
            for offset in range(0, COPY_BYTES, len(block)):
                place = c_void_p((buffer.value or 0) + offset)
                check(self.runtime.cudaMemcpy(place, block, c_size_t(len(block)), HOST_TO_DEVICE))

    def seconds(self, work: Callable[[], int], batch: int) -> float:
        times = []
        for _ in range(6):
            start = time.perf_counter()
            for _ in range(batch):
                check(work())
            check(self.runtime.cudaDeviceSynchronize())
            times.append((time.perf_counter() - start) / batch)
        return statistics.median(times[1:])

    def copy_rate(self) -> float:
        self.fill("d")
        source, _, target = self.buffers
        arguments = (target, source, c_size_t(COPY_BYTES), DEVICE_TO_DEVICE, None)
        return 2 * COPY_BYTES / self.seconds(lambda: self.runtime.cudaMemcpyAsync(*arguments), 20)

    def gemm_rate(self, precision: str) -> float:
        cublas = load("cublas")
        double = precision == "f64"
        gemm = cublas.cublasDgemm_v2 if double else cublas.cublasSgemm_v2
        one, zero = (c_double(1), c_double(0)) if double else (c_float(1), c_float(0))
        self.fill("d" if double else "f")
        handle = c_void_p()
        check(cublas.cublasCreate_v2(byref(handle)))
        (a, b, c), n = self.buffers, GEMM_SIDE
        arguments = (handle, 0, 0, n, n, n, byref(one), a, n, b, n, byref(zero), c, n)
        seconds = self.seconds(lambda: gemm(*arguments), 1)
        check(cublas.cublasDestroy_v2(handle))
        return 2 * n**3 / seconds
