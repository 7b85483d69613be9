"""GiMMiK and cuBLAS."""

import ctypes
from collections.abc import Callable, Iterator
from ctypes import c_uint32, c_uint64, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np
from cupy_backends.cuda.libs import cublas

from . import gimmik_kernels
from .bench import Bench, Contender
from .problems import BYTES, Problem

POOL_BYTES = 2 * BYTES
LAUNCHES = 10  # in one sample

MULTIPLY_AND_ADD = """
extern "C" __global__ void multiply_and_add(real *out, real by)
{
    real sums[8] = {1, 2, 3, 4, 5, 6, 7, 8};
#pragma unroll 16
    for (int step = 0; step < 4096; step++)
        for (int i = 0; i < 8; i++)
            sums[i] = sums[i] * by + by;
    for (int i = 0; i < 8; i++)
        out[threadIdx.x] += sums[i];
}"""


def tensor_map(spec: dict[str, Any], address: int) -> Any:
    """The descriptor that some PTX kernels take for an operand, in device memory."""
    if {spec[key] for key in ("interleave", "swizzle", "l2_promotion", "oob_fill")} != {"none"}:
        raise NotImplementedError(f"tensor map {spec}")
    room = np.zeros(256, np.uint8)
    descriptor = room[-room.ctypes.data % 128 :][:128]
    kind = {4: 7, 8: 8}[spec["dtype"].itemsize]  # CU_TENSOR_MAP_DATA_TYPE_FLOAT32 and _FLOAT64
    types = {"global_dim": c_uint64, "global_stride": c_uint64}
    types32 = {"box": c_uint32, "elem_stride": c_uint32}
    lists = [(item * len(spec[key]))(*spec[key]) for key, item in (types | types32).items()]
    encode = ctypes.CDLL("libcuda.so.1").cuTensorMapEncodeTiled
    if status := encode(
        descriptor.ctypes, kind, spec["rank"], c_void_p(address), *lists, 0, 0, 0, 0
    ):
        raise RuntimeError(f"cuTensorMapEncodeTiled gave {status}")
    return cp.asarray(descriptor)


class CudaBench(Bench):
    xp = cp
    checked_stride = 1
    rounds = 5

    def __init__(self, dtype: np.dtype, cache: Path) -> None:
        self.hardware = cp.cuda.runtime.getDeviceProperties(0)["name"].decode()
        self.capability = int(cp.cuda.Device().compute_capability)
        self.dtype = dtype
        self.cache = cache
        random = cp.random.default_rng(1).random(POOL_BYTES // dtype.itemsize, dtype) - 0.5
        self.pools = random, random.copy()

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def seconds(self, launch: Callable[[], object]) -> float:
        start, stop = cp.cuda.Event(), cp.cuda.Event()
        for _ in range(2):
            launch()
        start.record()
        for _ in range(LAUNCHES):
            launch()
        stop.record()
        stop.synchronize()
        return float(cp.cuda.get_elapsed_time(start, stop)) / 1e3 / LAUNCHES

    def copy(self) -> int:
        self.pools[1].data.copy_from_device_async(self.pools[0].data, POOL_BYTES)
        return 2 * POOL_BYTES

    def peak(self) -> float:
        side, blocks, threads = 4096, 8192, 256
        a, c = (pool[: side * side].reshape(side, side) for pool in self.pools)
        gemm = 2 * side**3 / self.seconds(partial(cp.dot, a, a, c))
        real = "double" if self.dtype == np.float64 else "float"
        kernel = cp.RawKernel(MULTIPLY_AND_ADD.replace("real", real), "multiply_and_add")
        loop = partial(kernel, (blocks,), (threads,), (c, self.dtype.type(0.5)))
        return max(gemm, 2 * 8 * 4096 * blocks * threads / self.seconds(loop))

    def gimmik(self, kernel: gimmik_kernels.Kernel, operands: dict[str, Any]) -> Contender:
        module, meta = cp.cuda.Module(), kernel.meta
        module.load(kernel.cubin)
        arguments = tuple(
            operands[name]
            if name in operands
            else tensor_map(meta["operands"][name], self.address(operands[name[0]]))
            for name in meta["args"]
        )
        function = module.get_function(kernel.entry)
        shape = tuple(meta["grid"]), tuple(meta["block"])
        launch = partial(function, *shape, arguments, meta.get("dynamic_shared", 0))
        return Contender(f"GiMMiK {kernel.family.upper()}", kernel.name, launch)

    def peers(self, problem: Problem, b: Any, c: Any) -> Iterator[Contender]:
        for kernel in gimmik_kernels.load(self.cache, problem, self.capability):
            yield self.gimmik(kernel, {"b": b, "c": c})

        a = cp.asarray(problem.a, self.dtype, "C")
        gemm = cublas.dgemm if self.dtype == np.float64 else cublas.sgemm
        handle = cp.cuda.device.get_cublas_handle()
        alpha, beta = (np.array(value, self.dtype) for value in (1, problem.beta))
        (m, k), n = a.shape, problem.n

        def launch() -> None:
            """Column-major, so of the transposes."""
            factors = (alpha.ctypes.data, b.data.ptr, n, a.data.ptr, k, beta.ctypes.data)
            gemm(handle, cublas.CUBLAS_OP_N, cublas.CUBLAS_OP_N, n, m, k, *factors, c.data.ptr, n)

        yield Contender("cuBLAS", "gemm", launch)
