"""Runs frtune and PyFR on the same meshes and cases, checks that they agree, and prints a table.

frtune is timed from outside, as the difference between a long run and a short one.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from solver.work import (
    ALL_WORK,
    PUBLISHED,
    THE_TWELVE,
    Work,
    last_integrals,
    write_case,
    write_mesh,
)

Figures = dict[str, Any]

LONGER = 10  # times the steps of the short run
MIB = 1 << 20


def gpu_mib(pid: int) -> int:
    """What the driver says that a process holds on the GPU, its context included."""
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    lines = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    return sum(int(line.split(",")[1]) for line in lines if line.startswith(f"{pid},"))


class Peer:
    """A PyFR process, which sets its case up at once and runs it when it is told to."""

    def __init__(self, work: Work, args: argparse.Namespace) -> None:
        self.work = work
        self.case = write_case(work, work.steps, "pyfr", args)
        driver = Path(__file__).parent / "solver" / "pyfr_driver.py"
        backend = "openmp" if work.device == "cpu" else work.device
        mesh = write_mesh(work.mesh, args)
        self.process = subprocess.Popen(
            [*shlex.split(args.python), str(driver), backend, str(mesh), str(self.case)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | ({} if work.device == "cpu" else {"OMP_NUM_THREADS": "1"}),
        )

    def wait_until_ready(self) -> None:
        assert self.process.stdout
        if self.process.stdout.readline().strip() != "ready":
            sys.exit(f"PyFR could not set {self.work.name} up")

    def run(self) -> Figures:
        memory = gpu_mib(self.process.pid) if self.work.device == "cuda" else 0
        figures = json.loads(self.process.communicate("go\n")[0])
        return figures | {"gpu_mib": memory, "integrals": last_integrals(self.case)}


def run_peers(works: list[Work], args: argparse.Namespace) -> dict[str, Figures]:
    """Setting up takes far longer than running, so several may do it at once. They run alone."""
    figures = {}
    for first in range(0, len(works), args.jobs):
        peers = [Peer(work, args) for work in works[first : first + args.jobs]]
        for peer in peers:
            peer.wait_until_ready()
        for peer in peers:
            figures[peer.work.name] = peer.run()
            print(f"PyFR {peer.work.name}: {figures[peer.work.name]}", file=sys.stderr)
    return figures


def frtune(args: argparse.Namespace, *words: str | Path, cache: str = "") -> Figures:
    """Given a kernel cache, it also finds the most memory that the command holds on the GPU."""
    command = [args.frtune, *words, "--db", args.folder / "frtune.db", "--json"]
    environment = os.environ | ({"FRTUNE_CACHE": cache} if cache else {})
    began = time.monotonic()
    with (args.folder / "result.json").open("w+") as result:
        process = subprocess.Popen(command, stdout=result, env=environment)
        memory = 0
        while cache and "cuda" in words and process.poll() is None:
            memory = max(memory, gpu_mib(process.pid))
        if process.wait() != 0:
            sys.exit(f"frtune {words[0]} failed")
        result.seek(0)
        return json.load(result) | {"gpu_mib": memory, "wall_seconds": time.monotonic() - began}


def run_own(work: Work, args: argparse.Namespace) -> Figures:
    mesh = write_mesh(work.mesh, args)

    def problem(run: str, steps: int) -> list[str | Path]:
        return [mesh, write_case(work, steps, run, args), "--device", work.device]

    long_steps = LONGER * work.steps
    with tempfile.TemporaryDirectory() as empty:
        cold = frtune(args, "solve", *problem("cold", long_steps), "--untuned", cache=empty)
    budget = ["--budget", args.budget] if args.budget else []
    tuning = frtune(args, "tune", *problem("tune", work.steps), *budget) if args.tune else {}
    if not args.tune:
        frtune(args, "solve", *problem("compile", 1))
    short_problem = problem("short", work.steps)
    short = frtune(args, "solve", *short_problem)
    long = frtune(args, "solve", *problem("long", long_steps))
    evaluations = long["rhs_evals"] - short["rhs_evals"]
    seconds = long["wall_seconds"] - short["wall_seconds"]
    return long | {
        "outside_gdof_per_s": long["dofs"] * evaluations / seconds / 1e9,
        "cold": cold,
        "tuning_seconds": tuning.get("wall_seconds", 0),
        "integrals": last_integrals(Path(short_problem[1])),
    }


def disagreement(work: Work, own: Figures, peer: Figures) -> float:
    pairs = list(zip(own["integrals"], peer["integrals"], strict=True))
    if work.mesh == PUBLISHED:
        pairs = [pairs[1]]  # the energy, which changes slowly: the rows' times differ
    return max(abs(a - b) / abs(b) for a, b in pairs)


def peer_rate(own: Figures, peer: Figures) -> float:
    return float(own["dofs"] / peer["rhs_seconds"] / 1e9)


HEADER = (
    "| Work | PyFR, GDoF/s | frtune | Ratio | By its own clock | Untuned | Plan | Difference "
    "| GPU MiB, PyFR : frtune | Host MiB | Cold start, s | Tuning, s |\n" + "|---" * 12 + "|"
)


def row(work: Work, own: Figures, peer: Figures) -> str:
    rate, cold = peer_rate(own, peer), own["cold"]
    cells = [
        work.name,
        f"{rate:.3g}",
        f"{own['outside_gdof_per_s']:.3g}",
        f"{own['outside_gdof_per_s'] / rate:.2f}",
        f"{own['gdof_per_s']:.3g}",
        f"{cold['gdof_per_s']:.3g}",
        own["plan"],
        f"{disagreement(work, own, peer):.0e}",
        f"{peer['gpu_mib']} : {cold['gpu_mib']}" if cold["gpu_mib"] else "",
        f"{peer['host_bytes'] // MIB} : {own['host_bytes'] // MIB}",
        f"{peer['startup_seconds']:.0f} : {cold['startup_seconds']:.1f}",
        f"{own['tuning_seconds']:.0f}",
    ]
    return "| " + " | ".join(cells) + " |"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frtune", type=Path)
    parser.add_argument("--python", default=sys.executable, help="the command for PyFR's Python")
    parser.add_argument("--data", type=Path, required=True, help="box-mesh and the cases")
    parser.add_argument("--published", type=Path, required=True, help="PyFR-Test-Cases")
    parser.add_argument("--gmsh", default="gmsh", help="the command, for meshes not in the folder")
    parser.add_argument("--folder", type=Path, required=True, help="for meshes and results")
    parser.add_argument("--only", nargs="+", choices=[work.name for work in ALL_WORK])
    parser.add_argument("--jobs", type=int, default=1, help="PyFR cases to set up at once")
    parser.add_argument("--budget", help="for tuning each case")
    parser.add_argument("--no-tune", dest="tune", action="store_false", help="use the database")
    parser.add_argument("--same-peers", action="store_true", help="keep the folder's PyFR runs")
    args = parser.parse_args()
    args.frtune, args.folder = args.frtune.resolve(), args.folder.resolve()
    return args


def main() -> int:
    args = parse_arguments()
    args.folder.mkdir(parents=True, exist_ok=True)
    has_gpu = shutil.which("nvidia-smi") is not None
    names = args.only or [work.name for work in ALL_WORK if has_gpu or work.device == "cpu"]
    works = [work for work in ALL_WORK if work.name in names]

    kept = args.folder / "pyfr.json"
    peers = json.loads(kept.read_text()) if args.same_peers and kept.exists() else {}
    wanted = {work.peer_of or work.name for work in works} - set(peers)
    peers |= run_peers([work for work in ALL_WORK if work.name in wanted], args)
    kept.write_text(json.dumps(peers))

    agreed, ratios, untuned = True, {}, {}
    print(HEADER)
    for work in works:
        own, peer = run_own(work, args), peers[work.peer_of or work.name]
        (args.folder / f"{work.name}.json").write_text(json.dumps(own, indent=1))
        print(row(work, own, peer), flush=True)
        agreed &= disagreement(work, own, peer) <= work.tolerance
        ratios[work] = own["outside_gdof_per_s"] / peer_rate(own, peer)
        untuned[work] = own["cold"]["gdof_per_s"] / own["gdof_per_s"]
    if all(work in ratios for work in THE_TWELVE):
        for title, figures in (("frtune over PyFR", ratios), ("Untuned over tuned", untuned)):
            mean = statistics.geometric_mean(figures[work] for work in THE_TWELVE)
            print(f"\n{title}, geometric mean of the twelve: {mean:.3g}")
    if not agreed:
        print("The two solvers' integrals differ by more than round-off.", file=sys.stderr)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
