"""Runs either program on a case, and times it from outside by its exit and its table's rows."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from solver.work import CLOCK, Case

CACHES = ("FRTUNE_CACHE", "PYFR_CUDA_CACHE_DIR", "PYFR_OMP_CACHE_DIR", "PYFR_OCL_CACHE_DIR")
DRIVER_CACHES = ("CUDA_CACHE_PATH", "POCL_CACHE_DIR")
POLL_SECONDS = 0.001


class RunFailed(Exception):
    pass


@dataclass(frozen=True)
class Job:
    name: str
    mesh: Path
    case: Case
    table: str = ""  # the file whose rows are timed
    period: int = 1  # steps between outputs
    cold: bool = False  # it starts with no compiled kernels


@dataclass
class Timing:
    seconds: float  # from the command to the exit
    steps: int  # with the rejected
    end: float  # the flow's time
    period: int
    row_times: list[float]
    rows: list[list[str]]
    import_seconds: float = 0  # PyFR's, which `seconds` leaves out
    step_seconds: float = 0  # PyFR's
    summary: dict = field(default_factory=dict)  # frtune's

    def between(self, first_row: int, last_row: int) -> float:
        if not 0 <= first_row < last_row < len(self.row_times):
            raise RunFailed(f"{len(self.row_times)} rows are too few to time")
        return self.row_times[last_row] - self.row_times[first_row]


class Run:
    """A folder with a job's case in it."""

    def __init__(self, job: Job, program: str, args: argparse.Namespace) -> None:
        self.job = job
        self.args = args
        self.folder = args.folder / f"{job.name}-{args.device}-{program}"
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        with (self.folder / "case.ini").open("w") as file:
            job.case.write(file)
        caches = (self.folder if job.cold and not args.warm else args.folder) / "caches"
        self.env = os.environ | {name: str(caches / name) for name in CACHES + DRIVER_CACHES}
        self.row_times: list[float] = []

    def start(self, *command: str | Path) -> subprocess.Popen[str]:
        with (self.folder / "log").open("a") as log:
            pipe = subprocess.PIPE
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.env,
                stdin=pipe,
                stdout=pipe,
                stderr=log,
                text=True,
            )

    def finish(self, process: subprocess.Popen[str]) -> str:
        output = process.communicate()[0]
        if process.returncode != 0:
            log = (self.folder / "log").read_text()[-2000:]
            raise RunFailed(f"{self.folder.name} ended with status {process.returncode}:\n{log}")
        return output

    def note_rows(self, stop: threading.Event) -> None:
        path = self.folder / self.job.table
        while not path.exists():
            if stop.wait(POLL_SECONDS):
                return
        with path.open("rb") as table:
            stopped = False
            while not stopped:
                stopped = stop.wait(POLL_SECONDS)
                self.row_times += [time.monotonic()] * table.read().count(b"\n")

    @contextmanager
    def watching(self) -> Iterator[None]:
        stop = threading.Event()
        watcher = threading.Thread(target=self.note_rows if self.job.table else None, args=[stop])
        watcher.start()
        try:
            yield
        finally:
            stop.set()
            watcher.join()
            for suffix in () if self.args.keep else ("h5", "vtu", "pyfrs", "pyfrm"):
                for path in self.folder.glob(f"*.{suffix}"):
                    path.unlink()

    def timing(self, seconds: float, steps: int) -> Timing:
        lines = (self.folder / self.job.table).read_text().splitlines() if self.job.table else []
        rows = [line.split(",") for line in lines[1:]]
        end = float(self.job.case[CLOCK]["tend"])
        return Timing(seconds, steps, end, self.job.period, self.row_times[1:], rows)


class OwnRun(Run):
    def __init__(self, job: Job, args: argparse.Namespace) -> None:
        super().__init__(job, "frtune", args)

    def frtune(self, verb: str, *options: str) -> dict:
        problem = self.job.mesh, "case.ini", "--device", self.args.device
        database = "--db", self.args.folder / "frtune.db"
        process = self.start(self.args.frtune, verb, *problem, *database, "--json", *options)
        return json.loads(self.finish(process))

    def run(self) -> Timing:
        with self.watching():
            began = time.monotonic()
            summary = self.frtune("solve")
            seconds = time.monotonic() - began
        timing = self.timing(seconds, summary["steps"] + summary["rejected"])
        timing.summary = summary
        return timing


class PeerRun(Run):
    """Its time leaves out the pause between `set_up` and `run`."""

    def __init__(self, job: Job, args: argparse.Namespace) -> None:
        super().__init__(job, "pyfr", args)
        if args.device != "cpu":
            self.env["OMP_NUM_THREADS"] = "1"

    def read_steps(self) -> int:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line.strip().isdigit():
            self.finish(self.process)
            raise RunFailed(f"{self.folder.name} printed {line!r}, and no count of steps")
        return int(line)

    def set_up(self) -> None:
        python = shlex.split(self.args.python)
        backend = "openmp" if self.args.device == "cpu" else self.args.device
        began = time.monotonic()
        self.finish(self.start(*python, "-m", "pyfr", "import", self.job.mesh, "mesh.pyfrm"))
        self.import_seconds = time.monotonic() - began

        began = time.monotonic()
        pyfr = Path(__file__).resolve().with_name("pyfr_paused.py")
        self.process = self.start(*python, pyfr, "run", "-b", backend, "mesh.pyfrm", "case.ini")
        self.first_steps = self.read_steps()
        self.set_up_seconds = time.monotonic() - began

    def run(self) -> Timing:
        assert self.process.stdin
        with self.watching():
            began = time.monotonic()
            print(file=self.process.stdin, flush=True)
            steps = self.read_steps()
            loop_seconds = time.monotonic() - began
            if steps == self.first_steps:
                raise RunFailed(f"{self.folder.name} has too few steps to time")
            self.finish(self.process)
            seconds = time.monotonic() - began
        timing = self.timing(self.set_up_seconds + seconds, steps)
        timing.import_seconds = self.import_seconds
        timing.step_seconds = loop_seconds / (steps - self.first_steps)
        return timing
