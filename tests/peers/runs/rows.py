"""The rows of the table: the jobs that each needs, and its cells."""

import argparse
import lzma
import math
import statistics
from pathlib import Path

from solver.work import CLOCK, Case, read_case, write_mesh

from runs.timing import Job, OwnRun, Timing

CELLS = ("Work", "PyFR 3.1", "frtune", "Ratio", "Notes")


def compare_rows(own: Timing, peer: Timing, row: int) -> str:
    ours, theirs = ([float(cell) for cell in it.rows[row][1:]] for it in (own, peer))
    difference = max(abs(a - b) for a, b in zip(ours, theirs, strict=True)) / max(map(abs, theirs))
    return f"rows {row} differ by {difference:.0e}"


def time_loop(timing: Timing) -> tuple[float, int]:
    """The seconds of a step, and over how many. The first row of a table comes during the start-up,
    and the last as the run winds up."""
    last = len(timing.rows) - 2
    steps = (last - 1) * timing.period
    return timing.between(1, last) / steps, steps


def step_cells(own: Timing, peer: Timing | None) -> list[str]:
    ours, steps = time_loop(own)
    mine, notes = f"{ours * 1e3:.4g} ms a step", f"over {steps} steps"
    if not peer:
        return ["", mine, "", notes]
    theirs, steps = time_loop(peer)
    notes += f", PyFR's over {steps}; "
    notes += compare_rows(own, peer, min(len(own.rows), len(peer.rows)) - 2)
    return [f"{theirs * 1e3:.4g} ms a step", mine, f"{theirs / ours:.2f}", notes]


class Row:
    title: str

    def __init__(self, name: str, args: argparse.Namespace) -> None:
        self.name = name
        self.args = args

    def own_jobs(self) -> list[Job]:
        raise NotImplementedError

    def peer_jobs(self) -> list[Job]:
        raise NotImplementedError

    def cells(self, own: list[Timing], peer: list[Timing]) -> list[str]:
        """Those after the title. A job's repeats follow all the jobs; `peer` may be empty."""
        raise NotImplementedError


class Paired(Row):
    """Each program runs one job. By default their time loops are compared."""

    def job(self, is_peer: bool) -> Job:
        raise NotImplementedError

    def own_jobs(self) -> list[Job]:
        return [self.job(is_peer=False)]

    def peer_jobs(self) -> list[Job]:
        return [self.job(is_peer=True)]

    def cells(self, own: list[Timing], peer: list[Timing]) -> list[str]:
        return step_cells(own[0], peer[0] if peer else None)


class Published(Paired):
    source: str

    def mesh(self) -> Path:
        plain = self.args.published / self.source / f"{self.source}.msh"
        if plain.exists():
            return plain
        path = self.args.folder / plain.name
        path.write_bytes(lzma.decompress(plain.with_suffix(".msh.xz").read_bytes()))
        return path

    def case(self) -> Case:
        return read_case(self.args.published / self.source / f"{self.source}.ini")

    def share(self, is_peer: bool) -> float:
        """Of the published run."""
        return float(self.args.share * (self.args.pyfr_share if is_peer else 1))


class Aerofoil(Published):
    title = "Aerofoil, less its turbulence and writer: the time loop"
    source = "triangular-aerofoil"
    END = 0.015  # of the published 5
    LONGER = 5  # frtune's run, so that it too lasts some seconds

    def change(self, case: Case) -> None:
        case.remove_section("solver-plugin-turbulence")

    def job(self, is_peer: bool) -> Job:
        case = self.case()
        end = self.END * (1 if is_peer else self.LONGER)
        self.change(case)
        case.remove_section("soln-plugin-writer")
        case[CLOCK]["tend"] = repr(end * self.args.share)
        forces = case["soln-plugin-fluidforce-airfoil"]
        return Job(self.name, self.mesh(), case, forces["file"], forces.getint("nsteps", 1))


class CommandToExit(Published):
    table = ""

    def job(self, is_peer: bool) -> Job:
        case, share = self.case(), self.share(is_peer)
        if share != 1:
            case[CLOCK]["tend"] = repr(float(case[CLOCK]["tend"]) * share)
        return Job(self.name, self.mesh(), case, self.table, cold=True)

    def cells(self, own: list[Timing], peer: list[Timing]) -> list[str]:
        ours = own[0]
        mine = f"{ours.seconds:.3g} s"
        notes = [f"{ours.steps} steps", f"start-up {ours.summary['startup_seconds']:.2g} s"]
        if not peer:
            return ["", mine, "", "; ".join(notes)]
        theirs = peer[0]
        seconds = theirs.seconds
        if theirs.end != ours.end:
            seconds += (ours.steps - theirs.steps) * theirs.step_seconds
            notes.append(f"PyFR's time is extrapolated from {theirs.steps} steps")
        else:
            notes.append(f"PyFR took {theirs.steps} steps")
        notes.append(f"`pyfr import` takes {theirs.import_seconds:.2g} s more")
        if self.table:
            notes.append(compare_rows(ours, theirs, min(len(ours.rows), len(theirs.rows)) - 1))
        return [f"{seconds:.3g} s", mine, f"{seconds / ours.seconds:.2f}", "; ".join(notes)]


class TaylorGreen(CommandToExit):
    title = "Taylor-Green as published: command to exit"
    source = "taylor-green"
    table = "integral.csv"


class Couette(CommandToExit):
    title = "Couette flow as published: command to exit"
    source = "couette-flow"


class Overhead(Row):
    """The share of the time that outputs take: the same steps are timed with and without them."""

    source: str
    mesh_name: str
    dt: float  # a power of two, so that no step is cut short
    FIRST_STEP = 5  # to be timed; PyFR pauses before it
    SLOWER = 4  # PyFR's steps, roughly: it gets as much time for fewer
    TRIAL_STEPS = 12

    def __init__(self, name: str, args: argparse.Namespace) -> None:
        super().__init__(name, args)
        self.mesh = write_mesh(self.mesh_name, args)
        trial = OwnRun(self.job("trial", self.TRIAL_STEPS), args).run()
        last = self.TRIAL_STEPS - 1
        self.step_seconds = trial.between(self.FIRST_STEP, last) / (last - self.FIRST_STEP)

    def schedule(self, step_seconds: float) -> tuple[int, int]:
        """The steps from one output to the next, and how many outputs to time."""
        raise NotImplementedError

    def add_outputs(self, case: Case, period: int) -> None:
        raise NotImplementedError

    def job(self, name: str, steps: int, period: int = 1) -> Job:
        case = read_case(self.args.data / self.source)
        case[CLOCK].update(dt=repr(self.dt), tend=repr(self.dt * steps))
        case["soln-plugin-dtstats"] = {"file": "steps.csv", "flushsteps": "1"}
        return Job(f"{self.name}-{name}", self.mesh, case, "steps.csv", period)

    @classmethod
    def first_row(cls, period: int) -> int:
        """Half way between two outputs, where no program is busy with a row."""
        return period // 2 + period * math.ceil((cls.FIRST_STEP - period // 2) / period)

    def jobs(self, step_seconds: float) -> list[Job]:
        period, outputs = self.schedule(step_seconds)
        steps = self.first_row(period) + outputs * period + 2
        watched = self.job("with", steps, period)
        self.add_outputs(watched.case, period)
        return [self.job("without", steps, period), watched]

    def own_jobs(self) -> list[Job]:
        return self.jobs(self.step_seconds) * self.args.repeats

    def peer_jobs(self) -> list[Job]:
        return self.jobs(self.step_seconds * self.SLOWER)

    def periods(self, timings: list[Timing]) -> list[float]:
        """The seconds from one output to the next, in each run."""
        period = timings[0].period
        first = self.first_row(period)
        outputs = (len(timings[0].rows) - 1 - first) // period
        return [it.between(first, first + outputs * period) / outputs for it in timings]

    def share(self, timings: list[Timing]) -> str:
        periods = self.periods(timings)
        plain, watched = statistics.median(periods[::2]), statistics.median(periods[1::2])
        return f"{1 - plain / watched:.1%} of {watched:.3g} s"

    def cells(self, own: list[Timing], peer: list[Timing]) -> list[str]:
        plain, summary = self.periods(own)[::2], own[1].summary
        counted = summary["output_seconds"] / (summary["output_seconds"] + summary["seconds"])
        notes = f"frtune counts {counted:.1%}, with the first and last outputs"
        if len(plain) > 1:
            notes += f"; its runs without them differ by {max(plain) / min(plain) - 1:.1%}"
        return [self.share(peer) if peer else "", self.share(own), "", notes]


class Watching(Overhead):
    title = "Forces, 100 samplers and four integrals every 10 steps, on the cylinder"
    source = "body.ini"
    mesh_name = "cylinder"
    dt = 2.0**-17
    SECONDS = 2
    INTEGRALS = {
        "int-mass": "rho",
        "int-energy": "rho*(u*u + v*v + w*w)",
        "int-pressure": "p",
        "int-enstrophy": "rho*(pow(grad_w_y - grad_v_z, 2) + pow(grad_u_z - grad_w_x, 2)"
        " + pow(grad_v_x - grad_u_y, 2))",
    }

    def schedule(self, step_seconds: float) -> tuple[int, int]:
        return 10, max(2, round(self.SECONDS / step_seconds / 10))

    def add_outputs(self, case: Case, period: int) -> None:
        every = {"nsteps": str(period)}
        wake = [(0.7 + 0.5 * i, 0.3 * j - 1.35, 1.4) for i in range(10) for j in range(10)]
        case["soln-plugin-fluidforce-wall"] = every | {"file": "forces.csv", "quad-deg": "6"}
        case["soln-plugin-sampler"] = every | {"file": "wake.csv", "samp-pts": repr(wake)}
        case["soln-plugin-integrate"] = every | {"file": "integrals.csv"} | self.INTEGRALS


class Writing(Overhead):
    title = "A checkpoint and a VTU file (PyFR: no VTU) every 2 s of stepping, hex box 48"
    source = "tgv.ini"
    mesh_name = "hex-48"
    dt = 2.0**-15
    SECONDS = 2

    def schedule(self, step_seconds: float) -> tuple[int, int]:
        return max(2, round(self.SECONDS / step_seconds)), 2

    def add_outputs(self, case: Case, period: int) -> None:
        writer = {"dt-out": repr(self.dt * period), "basedir": ".", "basename": "box-{n}"}
        case["soln-plugin-writer"] = writer


ROWS: dict[str, type[Row]] = {
    "aerofoil": Aerofoil,
    "taylor-green": TaylorGreen,
    "cylinder": Watching,
    "box": Writing,
    "couette": Couette,
}
