"""frtune's operator products beside GiMMiK and cuBLAS, or LIBXSMM and OpenBLAS.

All run in this process on the same arrays, and only kernels that give the right answer count. On
OpenCL, whose buffers no peer can share, the times are those that the tuner verified and measured.
"""

import argparse
import fnmatch
import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # idle threads must not spin through others

from operators import frtune_api, gimmik_kernels, problems, summary  # noqa: E402
from operators.bench import Bench  # noqa: E402


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with frtune and libfrtune.so")
    parser.add_argument("--device", choices=("cpu", "cuda", "opencl"), help="default: cuda or cpu")
    parser.add_argument("--precision", choices=("f64", "f32"), default="f64")
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns over the 65 operators")
    parser.add_argument("--matrices", type=Path, help="a folder of .mtx files; default: built in")
    parser.add_argument("--trials", type=int, help="for each operator; default: 40")
    parser.add_argument("--out", type=Path, help="for the database, the caches and the results")
    parser.add_argument("--xsmm", type=Path, help="a conda prefix with LIBXSMM 2.0; or it is made")
    options = parser.parse_args()
    options.program = options.build / "frtune"
    options.out = options.out or options.build / "bench-operators"
    options.database = options.out / "operators.db"
    options.xsmm = options.xsmm or options.out / "xsmm"
    if options.device is None:
        devices = frtune_api.run(options.program, "devices")["devices"]
        options.device = "cuda" if any(one["backend"] == "cuda" for one in devices) else "cpu"
    return options


def provide_xsmm(prefix: Path) -> None:
    """conda-forge's build needs glibc 2.38. On an older system, start again under conda's own."""
    if not prefix.exists():
        conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
        if conda is None:
            sys.exit("LIBXSMM 2.0 comes from conda-forge: install micromamba, or give --xsmm")
        create = [conda, "create", "-y", "-p", str(prefix.resolve()), "-c", "conda-forge"]
        subprocess.run([*create, "libxsmm=2.0.0", "sysroot_linux-64=2.39"], check=True)
    if tuple(map(int, platform.libc_ver()[1].split("."))) < (2, 38):
        newer = prefix.resolve() / "x86_64-conda-linux-gnu/sysroot/lib64"
        loader = str(newer / "ld-linux-x86-64.so.2")
        folders = f"{newer}:/usr/lib/x86_64-linux-gnu:/usr/lib64"
        os.execv(loader, [loader, "--library-path", folders, sys.executable, *sys.argv])


def open_bench(options: argparse.Namespace, chosen: list[problems.Problem]) -> Bench:
    if options.device == "cpu":
        from operators.on_cpu import CpuBench

        return CpuBench(chosen[0].dtype, options.out, options.xsmm / "lib/libxsmm.so.2")
    from operators.on_cuda import CudaBench

    bench = CudaBench(chosen[0].dtype, options.out / "gimmik")
    if options.device == "cuda":
        gimmik_kernels.prepare(bench.cache, chosen, bench.capability)
    return bench


def from_tuner(bench: Bench, problem: problems.Problem, tuned: dict[str, Any]) -> dict[str, Any]:
    return {
        "n": tuned["n"],
        "bandwidth": bench.bandwidth(),
        "seconds": {"frtune": tuned["seconds"]},
        "variants": {"frtune": tuned["variant"]},
        "wrong": [],
    }


def main() -> None:
    options = parse()
    options.out.mkdir(parents=True, exist_ok=True)
    if options.device == "cpu":
        provide_xsmm(options.xsmm)
    chosen = [
        problems.load(name, options.precision, options.matrices, options.program)
        for name in problems.NAMES
        if any(fnmatch.fnmatch(name, pattern) for pattern in options.only)
    ]
    tuned, tuning_seconds = frtune_api.tune(
        options.program, chosen, options.database, options.device, options.trials
    )

    bench = open_bench(options, chosen)
    library = frtune_api.Library(options.build / "libfrtune.so", options.database, options.device)
    results: dict[str, Any] = {"device": options.device, "precision": options.precision}
    results["hardware"] = bench.hardware
    results |= {"peak": bench.peak(), "tuning_seconds": tuning_seconds, "operators": {}}
    stem = options.out / f"{options.device}-{options.precision}"
    for problem in chosen:
        print(problem.name, end=" ", file=sys.stderr, flush=True)
        if options.device == "opencl":
            row = from_tuner(bench, problem, tuned[problem.name])
        else:
            row = bench.measure(problem, library, tuned[problem.name]["n"])
        row["floor"] = row["n"] * problem.floor(row["bandwidth"], results["peak"])
        results["operators"][problem.name] = row
        stem.with_suffix(".json").write_text(json.dumps(results, indent=1))

    stem.with_suffix(".md").write_text(summary.table(results))
    print("\n" + summary.table(results), flush=True)
    summary.plot(results, stem.with_suffix(".svg"))


if __name__ == "__main__":
    main()
