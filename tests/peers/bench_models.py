"""The ceilings beside their peers', and the time model's error on what it was not fitted to."""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from cublas_peak import best_product
from cuda_ceilings import Gpu

PARTS = ("ceilings", "kernels", "ranks")
SHAPES = ("hex", "pri", "quad", "tet", "tri")
MATRICES = ("m0", "m3", "m6", "m132", "m460")

# Columns: a second size for the fit, then sizes that it never sees. None is the tuner's own.
SIZES = {"gpu": (20_224, (None, 300_288, 60_160)), "cpu": (4_352, (None, 33_024, 11_008))}

CASE = """local frt = require "frtune"
return {{
  mesh = {{ box = "hex", cells = {{ {cells}, {cells}, {cells} }}, periodic = "xyz" }},
  system = "navier-stokes",
  order = 3,
  constants = {{ gamma = 1.4, mu = 0.001, Pr = 0.71 }},
  time = {{ scheme = "rk4", dt = 1e-5, tend = {steps}e-5 }},
  initial = function(q)
    return {{ rho = 1, u = frt.sin(2 * math.pi * q.y), v = 0.1, w = 0.2, p = 10 }}
  end,
}}
"""


class Pair(NamedTuple):
    """A ceiling beside its peer's."""

    ceiling: str
    peer: str
    own_rate: float
    peer_rate: float


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.device = ("--device", options.device) if options.device else ()

    def frtune(self, *words: object, db: str, threads: int = 0, ranks: int = 1) -> Any:
        launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
        words += (*self.device, "--db", self.folder / db, "--json", "--quiet")
        command = [*launcher, str(self.options.program), *map(str, words)]
        environment = {**os.environ, **({"OMP_NUM_THREADS": str(threads)} if threads else {})}
        run = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment)
        return json.loads(run.stdout)

    def seconds(self, command: str, operators: list[str], n: int | None, db: str) -> list[float]:
        size = ("--n", n) if n else ()
        budget = ("--budget", self.options.trials) if command == "tune" else ()
        result = self.frtune(command, *operators, *size, *budget, db=db)
        return [kernel["seconds"] for kernel in result["kernels"]]


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    print()
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


def likwid(test: str, size: str, threads: int, iterations: int, unit: str) -> float:
    command = ["likwid-bench", "-t", test, "-W", f"N:{size}:{threads}", "-i", str(iterations)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return 1e6 * float(re.findall(rf"^{unit}:\s*([\d.]+)", output, re.MULTILINE)[0])


def likwid_peers(calibration: Any) -> list[Pair]:
    threads = calibration["device"]["threads"]
    vectors = {16: "sse", 32: "avx", 64: "avx512"}[calibration["device"]["vector_bytes"]]
    fused = "" if vectors == "sse" else "_fma"
    megabytes = round(calibration["sweeps"]["copy"]["bytes"][-1] / 1e6)
    test = f"copy_mem_{vectors}"
    copy = likwid(test, f"{megabytes}MB", threads, 20, "MByte/s")
    peers = [Pair("memory copy, GB/s", test, calibration["levels"][-1]["copy"]["value"], copy)]
    for precision, family in (("f64", "peakflops"), ("f32", "peakflops_sp")):
        test = f"{family}_{vectors}{fused}"
        peak = likwid(test, f"{16 * threads}kB", threads, 200_000, "MFlops/s")
        own = calibration["peaks"][precision]["fma"]["value"]
        peers.append(Pair(f"{precision} FMA, GFLOP/s", test, own, peak))
    return peers


def cuda_peers(calibration: Any) -> list[Pair]:
    gpu = Gpu(int(calibration["device"]["spec"].partition(":")[2]))
    copy = calibration["levels"][-1]["copy"]["value"]
    peers = [Pair("memory copy, GB/s", "cudaMemcpyAsync", copy, gpu.copy_rate())]
    for precision, peaks in calibration["peaks"].items():
        product, rate = best_product(gpu, precision)
        for unit in ("tensor" if peaks["tensor"] else "fma", "gemm"):
            if peaks[unit]:
                ceiling = f"{precision} {unit}, GFLOP/s"
                peers.append(Pair(ceiling, f"cuBLAS, {product}", peaks[unit]["value"], rate))
    gpu.close()
    return peers


def ceiling_row(rounds: tuple[Pair, ...]) -> list[str]:
    own = statistics.median(pair.own_rate for pair in rounds)
    other = statistics.median(pair.peer_rate for pair in rounds)
    ratios = [pair.own_rate / pair.peer_rate for pair in rounds]
    return [
        rounds[0].ceiling,
        rounds[0].peer,
        f"{own / 1e9:.1f}",
        f"{other / 1e9:.1f}",
        f"{statistics.median(ratios):.2f}",
        f"{min(ratios):.2f} to {max(ratios):.2f}",
    ]


def compare_ceilings(bench: Bench, calibration: Any) -> None:
    """The two programs take turns, since a shared machine's bandwidth drifts."""
    device = calibration["device"]
    if device["backend"] != "cpu" and not device["is_nvidia"]:
        print("\nThe ceilings have peers on the cpu back end and on NVIDIA's GPUs only.")
        return
    beside_peers = cuda_peers if device["is_gpu"] else likwid_peers
    rounds = [beside_peers(calibration)]
    for turn in range(1, bench.options.rounds):
        rounds.append(beside_peers(bench.frtune("calibrate", db=f"round-{turn}.db")))
    print_table(
        ["Ceiling", "Peer", "frtune", "The peer's", "Median ratio", "Range"],
        [ceiling_row(pairs) for pairs in zip(*rounds, strict=True)],
    )


def error_row(name: str, errors: list[float]) -> list[str]:
    figures = (
        statistics.median(errors),
        statistics.quantiles(errors, n=10, method="inclusive")[-1],
        max(errors),
    )
    return [name, str(len(errors)), *(f"{figure:.1%}" for figure in figures)]


def compare_kernels(bench: Bench, is_gpu: bool) -> None:
    """Each prediction is made before its kernel is tuned, into a database of its own."""
    options = bench.options
    names = [f"{shape}-p{p}-{m}" for shape in SHAPES for p in options.orders for m in MATRICES]
    random.Random(options.seed).shuffle(names)
    fitted, unseen = names[: options.fitted], names[options.fitted :][: options.unseen]
    small, sizes = SIZES["gpu" if is_gpu else "cpu"]
    bench.seconds("tune", fitted, None, "fit.db")
    bench.seconds("tune", fitted[::2], small, "fit.db")

    errors: dict[str, list[float]] = {}
    for n in sizes:
        operators = unseen + (fitted[1::2][: len(unseen) // 2] if n else [])
        predicted = bench.seconds("predict", operators, n, "fit.db")
        measured = bench.seconds("tune", operators, n, "truth.db")
        for name, guess, truth in zip(operators, predicted, measured, strict=True):
            kind = "new operators" if name in unseen else "fitted operators"
            size = "new sizes" if n else "the tuner's size"
            errors.setdefault(f"{kind} at {size}", []).append(abs(guess / truth - 1))
    errors["all"] = [error for group in errors.values() for error in group]
    print_table(
        ["Left out of the fit", "Kernels", "Median error", "Nine in ten under", "Worst"],
        [error_row(name, group) for name, group in errors.items()],
    )


def compare_ranks(bench: Bench, cores: int) -> None:
    """Ranks of one thread each, predicted from the kernels' times on one."""
    case = bench.folder / "box.lua"
    case.write_text(CASE.format(cells=bench.options.cells, steps=4))
    bench.frtune("calibrate", "--quick", db="fit.db", threads=1)
    bench.frtune("solve", case, "--profile", db="fit.db", threads=1)
    counts = [ranks for ranks in (1, 2, 4, 8, 16) if ranks <= cores]
    cluster = ("--nodes", ",".join(map(str, counts)), "--latency", 1e-6, "--bandwidth", 5e9)
    rows = []
    for model in bench.frtune("predict", case, *cluster, "--share-memory", db="fit.db", threads=1)[
        "nodes"
    ]:
        ranks, guess = int(model["nodes"]), model["gdof_per_s"]
        case.write_text(CASE.format(cells=bench.options.cells, steps=3 * ranks))
        run = bench.frtune("solve", case, db="truth.db", threads=1, ranks=ranks)
        truth = run["gdof_per_s"]
        rows.append([str(ranks), f"{guess:.3f}", f"{truth:.3f}", f"{guess / truth - 1:+.0%}"])
    print_table(["Ranks", "Modelled GDoF/s", "Measured", "Error"], rows)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--device")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=1, help="of each ceiling beside its peer")
    parser.add_argument("--orders", nargs="+", type=int, default=(2, 3, 4))
    parser.add_argument("--fitted", type=int, default=16, help="operators in the fit")
    parser.add_argument("--unseen", type=int, default=6, help="operators left out of it")
    parser.add_argument("--trials", type=int, default=6, help="for each kernel")
    parser.add_argument("--cells", type=int, default=24, help="along the ranks' box")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="an empty folder for the databases")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, options.keep or Path(scratch))
        form = ("--quick",) if list(options.parts) == ["ranks"] else ()
        started = time.monotonic()
        calibration = bench.frtune("calibrate", *form, db="fit.db")
        device = calibration["device"]
        print(f"{device['name']} ({device['spec']}, {device['threads'] or device['units']} units)")
        print(f"frtune calibrate took {time.monotonic() - started:.1f} s")
        if "ceilings" in options.parts:
            compare_ceilings(bench, calibration)
        if "kernels" in options.parts:
            compare_kernels(bench, device["is_gpu"])
        if "ranks" in options.parts and device["threads"] > 1:
            compare_ranks(bench, device["threads"])


if __name__ == "__main__":
    main()
