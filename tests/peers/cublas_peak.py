"""cuBLAS at its fastest: the best of the kernels that cuBLASLt offers for some large products.

All compute in the full precision of their type, with no TF32 and no emulation.
"""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from ctypes import Structure, byref, c_double, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p
from functools import partial
from typing import Any, NamedTuple

from cuda_ceilings import BUFFER_BYTES, Gpu, check, load

# From cublasLt.h, cublas_api.h and library_types.h.
TRANSPOSE_A, TRANSPOSE_B, MOST_WORKSPACE = 3, 4, 1
COMPUTE_TYPES = {"f32": 68, "f64": 70}
DATA_TYPES = {"f32": 0, "f64": 1}

LAYOUTS = ("NN", "NT", "TN", "TT")
MOST_OFFERS = 16
WORKSPACE_BYTES = 64 << 20


class Offer(Structure):
    """cublasLtMatmulHeuristicResult_t."""

    _fields_ = [
        ("algorithm", c_uint64 * 8),
        ("workspace_bytes", c_size_t),
        ("status", c_int),
        ("waves", c_float),
        ("reserved", c_int * 4),
    ]


class Product(NamedTuple):
    m: int
    n: int
    k: int
    layout: str  # whether A and B are transposed, in BLAS's letters

    def __str__(self) -> str:
        return f"{self.m} x {self.n} x {self.k} {self.layout}"

    @property
    def flops(self) -> int:
        return 2 * self.m * self.n * self.k


class CublasLt:
    """Whatever it creates is destroyed when `owner` closes."""

    def __init__(self, gpu: Gpu, precision: str, owner: ExitStack) -> None:
        self.library = load("cublasLt")
        self.gpu = gpu
        self.precision = precision
        self.owner = owner
        self.handle = self.create("")
        self.preference = self.create("MatmulPreference")
        limit = c_size_t(WORKSPACE_BYTES)
        self.set("MatmulPreference", self.preference, MOST_WORKSPACE, limit)

    def create(self, kind: str, *arguments: Any) -> c_void_p:
        handle = c_void_p()
        check(self.library[f"cublasLt{kind}Create"](byref(handle), *arguments))
        self.owner.callback(self.library[f"cublasLt{kind}Destroy"], handle)
        return handle

    def set(self, kind: str, handle: c_void_p, attribute: int, value: Any) -> None:
        size = c_size_t(len(bytes(value)))
        check(self.library[f"cublasLt{kind}SetAttribute"](handle, attribute, byref(value), size))

    def matrix(self, rows: int, columns: int, letter: str) -> c_void_p:
        if letter == "T":
            rows, columns = columns, rows
        sizes = (c_uint64(rows), c_uint64(columns), c_int64(rows))
        return self.create("MatrixLayout", DATA_TYPES[self.precision], *sizes)

    def kernels(self, product: Product) -> Iterator[partial[int]]:
        """A function for each kernel on offer, which launches it."""
        types = (COMPUTE_TYPES[self.precision], DATA_TYPES[self.precision])
        operation = self.create("MatmulDesc", *types)
        for attribute, letter in zip((TRANSPOSE_A, TRANSPOSE_B), product.layout, strict=True):
            self.set("MatmulDesc", operation, attribute, c_int(letter == "T"))
        a_form = self.matrix(product.m, product.k, product.layout[0])
        b_form = self.matrix(product.k, product.n, product.layout[1])
        c_form = self.matrix(product.m, product.n, "N")

        offers, count = (Offer * MOST_OFFERS)(), c_int()
        problem = (self.handle, operation, a_form, b_form, c_form, c_form, self.preference)
        find = self.library.cublasLtMatmulAlgoGetHeuristic
        check(find(*problem, MOST_OFFERS, offers, byref(count)))

        real = c_double if self.precision == "f64" else c_float
        a, b, c = self.gpu.buffers
        operands = (byref(real(1)), a, a_form, b, b_form, byref(real(0)), c, c_form, c, c_form)
        end_of_c = c_void_p((c.value or 0) + BUFFER_BYTES - WORKSPACE_BYTES)
        workspace = (end_of_c, c_size_t(WORKSPACE_BYTES))
        multiply = partial(self.library.cublasLtMatmul, self.handle, operation, *operands)
        for offer in offers[: count.value]:
            yield partial(multiply, byref(offer), *workspace, None)


def products(units: int) -> Iterator[Product]:
    """A square, and two whose tiles share out evenly among the multiprocessors."""
    shapes = ((4096, 4096, 4096), (32 * units, 1024, 16384), (64 * units, 2048, 8192))
    for shape, layout in itertools.product(shapes, LAYOUTS):
        yield Product(*shape, layout)


def best_product(gpu: Gpu, precision: str) -> tuple[Product, float]:
    """The fastest product and its FLOP/s. It is timed afresh, so a lucky first run adds nothing."""
    gpu.fill("d" if precision == "f64" else "f")
    with ExitStack() as owner:
        cublas = CublasLt(gpu, precision, owner)
        trials = [
            (product.flops / gpu.burst(kernel), product, kernel)
            for product in products(gpu.units)
            for kernel in cublas.kernels(product)
        ]
        _, product, kernel = max(trials, key=lambda trial: trial[0])
        return product, product.flops / gpu.seconds(kernel)
