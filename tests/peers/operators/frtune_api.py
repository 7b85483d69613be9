"""frtune as its users reach it: the program tunes, and the C library runs the winners."""

import ctypes
import json
import math
import subprocess
import time
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from .problems import Problem


class Info(ctypes.Structure):
    _fields_ = [("rows", c_int), ("cols", c_int), ("precision", c_int)] + [
        (name, c_char_p) for name in ("origin", "reason", "variant")
    ]


def run(program: Path, *arguments: object) -> Any:
    command = [str(program), *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def tune(
    program: Path, problems: list[Problem], database: Path, device: str, trials: int | None
) -> tuple[dict[str, Any], float]:
    """Returns each operator's winner by name, and the seconds that it all took. Operators that
    already have so many trials are left as they are."""
    start, precision = time.monotonic(), problems[0].precision
    results = {
        record["name"]: record
        for record in run(program, "db", "list", "--db", database)["records"]
        if (record["device"], record["precision"]) == (device, precision)
        and record["confirmed"]
        and record["trials"] >= (trials or math.inf)
    }
    options = ["--device", device, "--db", database, "--precision", precision]
    options += ["--budget", trials] if trials else []
    for beta in (0, 1):
        if targets := [p.target for p in problems if p.beta == beta and p.name not in results]:
            tuned = run(program, "tune", *targets, "--beta", beta, *options)
            results |= {kernel["name"]: kernel for kernel in tuned["kernels"]}
    return results, time.monotonic() - start


class Library:
    def __init__(self, path: Path, database: Path, device: str) -> None:
        self.library = library = ctypes.CDLL(str(path.resolve()))
        self.error = ctypes.create_string_buffer(1 << 16)
        self.context = c_void_p()
        self.multiplier = c_void_p()
        library.frt_multiplier_get_info.restype = POINTER(Info)
        self.call("frt_context_open", bytes(database), device.encode(), byref(self.context))

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, name)(*arguments, self.error) != 0:
            raise RuntimeError(self.error.value.decode())

    def load(self, problem: Problem, tuned_n: int) -> str:
        """Returns the variant."""
        self.library.frt_multiplier_free(self.multiplier)
        settings = (int(problem.precision == "f32"), c_double(1), c_double(problem.beta))
        target, out = problem.target.encode(), byref(self.multiplier)
        self.call("frt_multiplier_load", self.context, target, *settings, c_int64(tuned_n), out)
        info = self.library.frt_multiplier_get_info(self.multiplier).contents
        if info.origin == b"default":
            raise RuntimeError(f"{problem.name} is not tuned: {info.reason.decode()}")
        return str(info.variant.decode())

    def apply(self, n: int, b: int, c: int) -> None:
        size = c_int64(n)
        operands = (c_void_p(b), size, c_void_p(c), size)
        self.call("frt_multiplier_apply", self.multiplier, size, *operands, None)
