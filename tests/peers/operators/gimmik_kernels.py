"""Every CUDA and PTX kernel that GiMMiK offers for a product, compiled ahead of the timing."""

import ctypes
import hashlib
import lzma
import multiprocessing
import os
import pickle
import re
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .problems import COLUMN_MULTIPLE, Problem


@dataclass
class Kernel:
    family: str  # "cuda" or "ptx"
    name: str
    cubin: bytes
    meta: dict[str, Any]

    @property
    def entry(self) -> str:
        """As the compiler has mangled it."""
        return str(re.findall(rb"\.text\.(\w*gimmik_mm\w*)", self.cubin)[0].decode())


def compile_cuda(source: str, capability: int) -> bytes | None:
    nvrtc = ctypes.CDLL(f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/lib64/libnvrtc.so")
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
    options = (ctypes.c_char_p * 1)(f"-arch=sm_{capability}".encode())
    cubin = None
    if nvrtc.nvrtcCompileProgram(program, 1, options) == 0:
        nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
        cubin = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetCUBIN(program, cubin)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return cubin.raw if cubin else None


def compile_ptx(source: str, capability: int) -> bytes | None:
    suffix = "a" if f"sm_{capability}a" in source else ""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(source)
        command = ["ptxas", f"-arch=sm_{capability}{suffix}", "kernel.ptx", "-o", "kernel.cubin"]
        failed = subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode
        return None if failed else Path(folder, "kernel.cubin").read_bytes()


def generate(problem: Problem, capability: int) -> list[Kernel]:
    """With the sizes fixed in the code, as PyFR asks for them. Those that do not compile, for
    the shared memory that they ask for, are left out."""
    import gimmik

    kernels = []
    families = (("cuda", gimmik.CUDAMatMul, compile_cuda), ("ptx", gimmik.PTXMatMul, compile_ptx))
    for family, generator, build in families:
        n = problem.n
        product = generator(problem.a, problem.beta, aligne=COLUMN_MULTIPLE, n=n, ldb=n, ldc=n)
        offers = product.kernels(
            problem.dtype.type, sigs=product.sigs, compute_capability=divmod(capability, 10)
        )
        for source, meta in offers:
            if cubin := build(source, capability):
                kernels.append(Kernel(family, meta.get("variant", meta["tplname"]), cubin, meta))
    return kernels


def cache_path(cache: Path, problem: Problem, capability: int) -> Path:
    digest = hashlib.sha256(problem.a.tobytes()).hexdigest()[:12]
    return cache / f"{problem.name}-{problem.precision}-{problem.n}-sm{capability}-{digest}.xz"


def store(cache: Path, problem: Problem, capability: int) -> None:
    path = cache_path(cache, problem, capability)
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(lzma.compress(pickle.dumps(generate(problem, capability))))
    unfinished.rename(path)


def prepare(cache: Path, problems: list[Problem], capability: int) -> None:
    """Fills the cache. It needs no GPU."""
    cache.mkdir(parents=True, exist_ok=True)
    missing = [one for one in problems if not cache_path(cache, one, capability).exists()]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for work in [pool.submit(store, cache, problem, capability) for problem in missing]:
            work.result()


def load(cache: Path, problem: Problem, capability: int) -> list[Kernel]:
    return list(pickle.loads(lzma.decompress(cache_path(cache, problem, capability).read_bytes())))
