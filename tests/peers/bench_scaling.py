"""Strong scaling on one machine: ranks against threads, beside the model, and two ranks on a GPU.

The case is the Taylor-Green vortex: Navier-Stokes at order 3 in f64, on a warped box of hexahedra.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

CASE = """
local side = 2 * math.pi
return {
  mesh = { box = "hex", cells = { CELLS, CELLS, CELLS }, high = { side, side, side },
           periodic = "xyz", warp = 0.2 },
  system = "navier-stokes",
  order = 3,
  constants = { gamma = 1.4, mu = 1 / 1600, Pr = 0.71 },
  time = { scheme = "rk4", dt = 2 ^ -13, tend = STEPS * 2 ^ -13 },
  initial = { rho = 1, u = "sin(x)*cos(y)*cos(z)", v = "-cos(x)*sin(y)*cos(z)", w = 0,
              p = "71 + (cos(2*x) + cos(2*y))*(cos(2*z) + 2)/16" },
  plugins = { integrate = { file = "integrals.csv", nsteps = STEPS,
                            integrals = { { "flux", "rho*w*w" } } } },
}
"""

# Of messages between two cores of one machine, for the model.
LATENCY, BANDWIDTH = 1e-6, 5e9
ROUND_OFF = 1e-10


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder

    def run(self, *arguments: object, steps: int = 1, ranks: int = 1, threads: int = 1) -> Any:
        case = CASE.replace("CELLS", str(self.options.cells)).replace("STEPS", str(steps))
        (self.folder / "case.lua").write_text(case)
        words = (self.options.program.resolve(), *arguments, "--json", "--db", self.database())
        command = [str(word) for word in words]
        if ranks > 1:
            command = ["mpirun", "--oversubscribe", "--bind-to", "core", "-n", str(ranks), *command]
        environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
        finished = subprocess.run(
            command, cwd=self.folder, env=environment, check=True, stdout=subprocess.PIPE
        )
        return json.loads(finished.stdout)

    def database(self) -> Path:
        return Path(self.options.db or self.folder / "frtune.db").resolve()

    def solve(self, device: str, steps: int, ranks: int = 1, threads: int = 1) -> Any:
        arguments = ("solve", "case.lua", "--device", device)
        return self.run(*arguments, steps=steps, ranks=ranks, threads=threads)

    def modelled_speedups(self, counts: list[int], cores: int) -> list[float]:
        self.run("calibrate", "--quick", "--cached", "--device", "cpu", threads=cores)
        self.run("calibrate", "--quick", "--cached", "--device", "cpu")
        link = ("--latency", LATENCY, "--bandwidth", BANDWIDTH, "--share-memory")
        nodes = ",".join(map(str, counts))
        rows = self.run("predict", "case.lua", "--device", "cpu", "--nodes", nodes, *link)["nodes"]
        return [rows[0]["seconds"] / row["seconds"] for row in rows]


def agree(first: Any, second: Any) -> bool:
    a, b = (run["integrals"]["integrate"]["int-flux"] for run in (first, second))
    print(f"Their answers differ by {abs(a / b - 1):.1e}.", flush=True)
    return bool(abs(a / b - 1) < ROUND_OFF)


def on_cores(bench: Bench, cores: int) -> bool:
    counts = sorted({cores} | {2**power for power in range(cores.bit_length())})
    steps = bench.options.steps
    threaded = bench.solve("cpu", steps * cores, threads=cores)
    runs = [bench.solve("cpu", steps * ranks, ranks=ranks) for ranks in counts]
    modelled = bench.modelled_speedups(counts, cores)

    print(f"{threaded['hardware']}, {threaded['elements']} hexahedra, plan {threaded['plan']}\n")
    print("| Ranks | GDoF/s | Speed-up, measured | Speed-up, modelled | Start-up, s |")
    print("|---|---|---|---|---|")
    for ranks, run, speedup in zip(counts, runs, modelled, strict=True):
        rate, startup = run["gdof_per_s"], run["startup_seconds"]
        measured = rate / runs[0]["gdof_per_s"]
        print(f"| {ranks} | {rate:.3f} | {measured:.2f} | {speedup:.2f} | {startup:.1f} |")
    share = runs[-1]["gdof_per_s"] / threaded["gdof_per_s"]
    print(f"\n{cores} threads: {threaded['gdof_per_s']:.3f} GDoF/s. ", end="")
    print(f"{cores} ranks reach {share:.0%} of that. ", end="")
    return agree(runs[-1], threaded)


def on_one_gpu(bench: Bench, cores: int) -> bool:
    found = subprocess.run([bench.options.program, "devices", "--json"], stdout=subprocess.PIPE)
    if all(device["backend"] != "cuda" for device in json.loads(found.stdout)["devices"]):
        print("There is no cuda device, so two ranks on one GPU were not run.")
        return True
    one = bench.solve("cuda:0", 50, threads=cores)
    two = bench.solve("cuda:0", 50, ranks=2)
    print(f"{one['hardware']}: one rank {one['gdof_per_s']:.1f} GDoF/s, ", end="")
    print(f"two ranks on it {two['gdof_per_s']:.1f}. ", end="")
    return agree(two, one)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the frtune binary")
    parser.add_argument("--cores", type=int, default=min(16, len(os.sched_getaffinity(0))))
    parser.add_argument("--cells", type=int, default=32, help="along each side of the box")
    parser.add_argument("--steps", type=int, default=2, help="for each core in use")
    parser.add_argument("--db", type=Path, help="tuned kernels; the defaults run without it")
    options = parser.parse_args()
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        agreed = [on_cores(bench, options.cores), on_one_gpu(bench, options.cores)]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
