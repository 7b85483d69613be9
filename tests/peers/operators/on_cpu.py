"""LIBXSMM and OpenBLAS."""

import ctypes
import mmap
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from ctypes import byref, c_double, c_float, c_long, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .bench import Bench, Contender
from .problems import BYTES, Problem

XSMM_BLOCK = 48  # columns
ROW_MAJOR, AS_IT_IS = 101, 111  # in CBLAS
HUGE_PAGE = 2 << 20


def huge_array(dtype: np.dtype) -> np.ndarray:
    memory = mmap.mmap(-1, BYTES + HUGE_PAGE * 8, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype)


def build_driver(folder: Path) -> ctypes.CDLL:
    source, library = Path(__file__).with_name("cpu_driver.c"), folder / "cpu_driver.so"
    flags = ["-O2", "-march=native", "-fopenmp", "-ffp-contract=fast", "-fPIC", "-shared"]
    subprocess.run([os.environ.get("CC", "cc"), *flags, source, "-o", library], check=True)
    driver = ctypes.CDLL(str(library.resolve()))
    driver.multiply_and_add.restype = c_double
    return driver


class CpuBench(Bench):
    xp = np
    checked_stride = 211
    rounds = 3

    def __init__(self, dtype: np.dtype, folder: Path, xsmm: Path) -> None:
        names = Path("/proc/cpuinfo").read_text().split("model name\t: ")
        self.hardware = f"{names[-1].splitlines()[0]}, {len(os.sched_getaffinity(0))} cores"
        self.dtype = dtype
        self.real = c_double if dtype == np.float64 else c_float
        self.pools = huge_array(dtype), huge_array(dtype)
        np.random.default_rng(1).random(dtype=dtype, out=self.pools[0])
        self.pools[0][:] -= 0.5
        self.pools[1][:] = self.pools[0]
        self.driver = build_driver(folder)
        self.blas = ctypes.CDLL("libopenblas.so.0")
        self.xsmm = ctypes.CDLL(str(xsmm))
        self.xsmm.libxsmm_init()
        self.xsmm.libxsmm_fsspmdm_create.restype = c_void_p

    def address(self, array: Any) -> int:
        return int(array.ctypes.data)

    def seconds(self, launch: Callable[[], object]) -> float:
        start = time.perf_counter()
        launch()
        return time.perf_counter() - start

    def copy(self) -> int:
        self.driver.copy(*(pool.ctypes for pool in self.pools[::-1]), c_size_t(BYTES // 2))
        return BYTES

    def gemm(self, a: np.ndarray, b: np.ndarray, beta: float, c: np.ndarray) -> None:
        gemm = self.blas.cblas_dgemm if self.dtype == np.float64 else self.blas.cblas_sgemm
        (m, k), n = a.shape, b.shape[1]
        operands = (a.ctypes, k, b.ctypes, n, self.real(beta), c.ctypes, n)
        gemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, m, n, k, self.real(1), *operands)

    def peak(self) -> float:
        side = 2000
        a, c = (pool[: side * side].reshape(side, side) for pool in self.pools)
        gemm = 2 * side**3 / min(self.seconds(partial(self.gemm, a, a, 0, c)) for _ in range(3))
        loop = partial(self.driver.multiply_and_add, c_long(10_000_000))
        fma = loop() * 8 / self.dtype.itemsize / min(self.seconds(loop) for _ in range(10))
        return float(max(gemm, fma))

    def xsmm_handle(self, problem: Problem, a: np.ndarray, streams: bool) -> c_void_p:
        """LIBXSMM times its sparse and dense kernels, and keeps the fastest."""
        (m, k), n = a.shape, problem.n
        sizes = (int(problem.precision == "f32"), m, XSMM_BLOCK, k, k, n, n)
        factors = byref(self.real(1)), byref(self.real(problem.beta))
        timer = self.xsmm.libxsmm_timer_tick
        return c_void_p(
            self.xsmm.libxsmm_fsspmdm_create(*sizes, *factors, a.ctypes, streams, timer)
        )

    def peers(self, problem: Problem, b: Any, c: Any) -> Iterator[Contender]:
        a = problem.a.astype(self.dtype)
        sizes = (c_size_t(columns * self.dtype.itemsize) for columns in (problem.n, XSMM_BLOCK))
        operands = (b.ctypes, c.ctypes, *sizes)
        for streams in (False, True) if problem.beta == 0 else (False,):
            if handle := self.xsmm_handle(problem, a, streams):
                execute = self.xsmm.libxsmm_fsspmdm_execute
                launch = partial(self.driver.run_blocks, execute, handle, *operands)
                yield Contender("LIBXSMM", "streaming" if streams else "cached", launch)
        yield Contender("OpenBLAS", "gemm", partial(self.gemm, a, b, problem.beta, c))
