"""frtune's kernels on NumPy and CuPy arrays, through ctypes and with no copy.

    python3 arrays.py          NumPy arrays, on the CPU
    python3 arrays.py cuda     CuPy arrays, on CuPy's current stream

The library is libfrtune.so.0, or the file that FRTUNE_LIBRARY names.
"""

import ctypes
import os
import sys
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_void_p
from typing import Any

import numpy as np

library = ctypes.CDLL(os.environ.get("FRTUNE_LIBRARY", "libfrtune.so.0"))
PRECISIONS = {np.dtype(np.float64): 0, np.dtype(np.float32): 1}
ERROR_BYTES = 2048


def call(function: Any, *arguments: Any) -> None:
    """Adds the frt_error that comes last, and raises its message on failure."""
    error = ctypes.create_string_buffer(ERROR_BYTES)
    if function(*arguments, error) != 0:
        raise RuntimeError(error.value.decode(errors="replace"))


class Multiplier:
    """C = alpha A B + beta C for one matrix A, on B and C of about n columns. Use it in `with`."""

    def __init__(
        self,
        a: np.ndarray,
        n: int,
        *,
        alpha: float = 1,
        beta: float = 0,
        dtype: type = np.float64,
        device: str = "cpu",
        database: str = "frtune.db",
    ) -> None:
        a = np.ascontiguousarray(a, dtype=np.float64)
        self.rows, self.cols = a.shape
        self.dtype = np.dtype(dtype)
        self.interface = "__array_interface__" if device == "cpu" else "__cuda_array_interface__"
        self.context, self.handle = c_void_p(), c_void_p()
        matrix = c_void_p(a.ctypes.data), c_int(self.rows), c_int(self.cols)
        problem = c_int(PRECISIONS[self.dtype]), c_double(alpha), c_double(beta), c_int64(n)
        names = c_char_p(os.fsencode(database)), c_char_p(device.encode())
        call(library.frt_context_open, *names, byref(self.context))
        try:
            call(library.frt_multiplier_create, self.context, *matrix, *problem, byref(self.handle))
        except RuntimeError:
            self.close()
            raise

    def locate(self, array: Any, rows: int, n: int) -> tuple[c_void_p, c_int64]:
        """The array's address, and the values from one of its rows to the next."""
        if not hasattr(array, self.interface):
            raise ValueError("the array is not in this device's memory")
        if array.shape != (rows, n) or array.dtype != self.dtype:
            raise ValueError(f"expected {rows} x {n} values of {self.dtype}")
        row_bytes, value_bytes = array.strides
        if (n > 1 and value_bytes != array.itemsize) or row_bytes % array.itemsize:
            raise ValueError("each row must be contiguous")
        address, _ = getattr(array, self.interface)["data"]
        return c_void_p(address), c_int64(row_bytes // array.itemsize if rows > 1 else n)

    def __call__(self, b: Any, c: Any, stream: int = 0) -> None:
        """Writes into `c`. On a GPU it returns once the work is queued on the stream."""
        n = b.shape[-1]
        operands = *self.locate(b, self.cols, n), *self.locate(c, self.rows, n)
        if not self.handle or getattr(c, self.interface)["data"][1]:
            raise ValueError("the multiplier is closed, or C is read-only")
        call(library.frt_multiplier_apply, self.handle, c_int64(n), *operands, c_void_p(stream))

    def close(self) -> None:
        library.frt_multiplier_free(self.handle)
        library.frt_context_close(self.context)
        self.context, self.handle = c_void_p(), c_void_p()

    def __enter__(self) -> "Multiplier":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def main(device: str) -> None:
    random = np.random.default_rng(0)
    a = random.standard_normal((6, 4))
    b = random.standard_normal((4, 100_000))
    with Multiplier(a, b.shape[1], device=device) as multiply:
        if device == "cpu":
            c = np.empty((6, b.shape[1]))
            multiply(b, c)
        else:
            import cupy

            with cupy.cuda.Stream(non_blocking=True) as stream:
                b_there, c_there = cupy.asarray(b), cupy.empty((6, b.shape[1]))
                multiply(b_there, c_there, stream.ptr)
                c = c_there.get()
    print(f"largest difference from a @ b: {abs(c - a @ b).max():.1e}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "cpu")
