"""A GPU's timer and copy rate through the CUDA runtime, with none of frtune's code."""

import array
import ctypes
import ctypes.util
import os
import random
import statistics
import time
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_size_t, c_void_p

HOST_TO_DEVICE, DEVICE_TO_DEVICE = 1, 3
BUFFER_BYTES = 1 << 30
MULTIPROCESSOR_COUNT = 16
BURSTS, RUNS_OF_REST = 9, 4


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
        units = c_int()
        check(self.runtime.cudaDeviceGetAttribute(byref(units), MULTIPROCESSOR_COUNT, index))
        self.units = units.value
        self.events = [c_void_p() for _ in range(2)]
        for event in self.events:
            check(self.runtime.cudaEventCreate(byref(event)))
        self.buffers = [c_void_p() for _ in range(3)]
        for buffer in self.buffers:
            check(self.runtime.cudaMalloc(byref(buffer), c_size_t(BUFFER_BYTES)))

    def close(self) -> None:
        for event in self.events:
            check(self.runtime.cudaEventDestroy(event))
        for buffer in self.buffers:
            check(self.runtime.cudaFree(buffer))

    def fill(self, type_code: str) -> None:
        """Random numbers, since zeros can run faster."""
        values = array.array(type_code, (random.uniform(-1, 1) for _ in range(1 << 16))).tobytes()
        block = values * ((1 << 24) // len(values))
        for buffer in self.buffers[:2]:
            for offset in range(0, BUFFER_BYTES, len(block)):
                place = c_void_p((buffer.value or 0) + offset)
                check(self.runtime.cudaMemcpy(place, block, c_size_t(len(block)), HOST_TO_DEVICE))

    def burst(self, work: Callable[[], int]) -> float:
        """The seconds of one run. It queues behind another, which hides the host's time to launch
        it, and a rest follows, since products run slower back to back."""
        start, stop = self.events
        milliseconds = c_float()
        check(work())
        check(self.runtime.cudaEventRecord(start, None))
        check(work())
        check(self.runtime.cudaEventRecord(stop, None))
        check(self.runtime.cudaEventSynchronize(stop))
        check(self.runtime.cudaEventElapsedTime(byref(milliseconds), start, stop))
        seconds = milliseconds.value / 1e3
        time.sleep(RUNS_OF_REST * seconds)
        return seconds

    def seconds(self, work: Callable[[], int]) -> float:
        return statistics.median(self.burst(work) for _ in range(BURSTS))

    def copy_rate(self) -> float:
        self.fill("d")
        source, _, target = self.buffers
        arguments = (target, source, c_size_t(BUFFER_BYTES), DEVICE_TO_DEVICE, None)
        return 2 * BUFFER_BYTES / self.seconds(lambda: self.runtime.cudaMemcpyAsync(*arguments))
