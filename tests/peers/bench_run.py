"""Times whole runs of frtune and PyFR from outside, outputs included, and prints a table.

A time loop is timed by when its table's rows appear. A run from command to exit starts with no
compiled kernels. Each run leaves its case, tables and log in a folder of its own.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from runs import production, rows
from runs.rows import CELLS, Row
from runs.timing import Job, OwnRun, PeerRun, RunFailed, Timing

ROWS = rows.ROWS | production.ROWS

failures: list[str] = []


@contextmanager
def going_on_after_failure(name: str) -> Iterator[None]:
    try:
        yield
    except (RunFailed, OSError, subprocess.CalledProcessError) as failure:
        print(f"{name} failed: {failure}", file=sys.stderr)
        failures.append(name)


def kept_timing(job: Job, args: argparse.Namespace) -> Path:
    return args.folder / f"{job.name}-{args.device}-pyfr.json"


def run_peers(jobs: list[Job], args: argparse.Namespace) -> None:
    """Setting up takes long, so several may do it at once. They run alone."""
    for job in jobs:
        kept_timing(job, args).unlink(missing_ok=True)
        if args.device == "cpu":
            job.case["backend-openmp"] = {"cflags": "-mprefer-vector-width=512"}
    for first in range(0, len(jobs), args.jobs):
        peers = [PeerRun(job, args) for job in jobs[first : first + args.jobs]]
        with ThreadPoolExecutor(args.jobs) as pool:
            set_ups = [pool.submit(peer.set_up) for peer in peers]
        for peer, set_up in zip(peers, set_ups):
            with going_on_after_failure(f"PyFR's {peer.job.name}"):
                set_up.result()
                timing = peer.run()
                kept_timing(peer.job, args).write_text(json.dumps(asdict(timing)))
                print(f"PyFR's {peer.job.name}: {timing.seconds:.3g} s", file=sys.stderr)


def run_row(row: Row, args: argparse.Namespace) -> list[str]:
    jobs = row.own_jobs()
    if args.tune:
        OwnRun(replace(jobs[-1], cold=False), args).frtune("tune", "--budget", args.tune)
    own = [OwnRun(job, args).run() for job in jobs]
    kept = [kept_timing(job, args) for job in row.peer_jobs()]
    has_peer = all(path.exists() for path in kept)
    peer = [Timing(**json.loads(path.read_text())) for path in kept if has_peer]
    *cells, notes = row.cells(own, peer)
    origins = sorted({kernel["origin"] for kernel in own[-1].summary["kernels"]})
    return [row.title, *cells, f"{notes}; {' and '.join(origins)} kernels"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("frtune", type=Path)
    add("--data", type=Path, required=True, help="box-mesh, cylinder.geo and their cases")
    add("--published", type=Path, required=True, help="PyFR-Test-Cases")
    add("--folder", type=Path, required=True, help="for meshes and results")
    add("--python", default=sys.executable, help="the command for PyFR's Python")
    add("--gmsh", default="gmsh", help="the command, unless the folder has cylinder.msh")
    add("--device", default="cuda", choices=["cuda", "opencl", "cpu"])
    add("--only", nargs="+", choices=ROWS, default=list(ROWS))
    add("--jobs", type=int, default=7, help="PyFR cases to set up at once")
    add("--same-peers", action="store_true", help="run no PyFR: use the folder's timings, if any")
    add("--tune", metavar="BUDGET", help="tune each case first, into the folder's database")
    add("--warm", action="store_true", help="keep compiled kernels for command-to-exit runs too")
    add("--keep", action="store_true", help="keep the solutions that the runs write")
    add("--repeats", type=int, default=1, help="of frtune's runs with and without outputs")
    add("--share", type=float, default=1, help="of the published cases' time to run")
    add("--pyfr-share", type=float, default=1, help="of that, for PyFR's long runs")
    args = parser.parse_args()
    for name in ("frtune", "data", "published", "folder"):
        setattr(args, name, getattr(args, name).resolve())
    return args


def main() -> int:
    args = parse_arguments()
    args.folder.mkdir(parents=True, exist_ok=True)
    chosen, peer_jobs = [], []
    for name in args.only:
        with going_on_after_failure(name):
            row = ROWS[name](name, args)
            peer_jobs += row.peer_jobs()
            chosen.append(row)
    if not args.same_peers:
        run_peers(peer_jobs, args)

    print("| " + " | ".join(CELLS) + " |\n" + "|---" * len(CELLS) + "|")
    for row in chosen:
        with going_on_after_failure(row.name):
            print("| " + " | ".join(run_row(row, args)) + " |", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
