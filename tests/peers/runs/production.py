"""The rows with anti-aliasing, shock capturing, turbulence and averages."""

from dataclasses import replace

from solver.work import CLOCK, INTEGRANDS, INTEGRATE, Case, read_case, write_mesh

from runs.rows import Aerofoil, Paired, Published, Row, step_cells, time_loop
from runs.timing import Job, Timing


class AntiAliased(Paired):
    mesh_name: str
    kinds: str
    DT = 2.0**-15
    PERIOD = 20  # steps between the rows that are timed
    PEER_ROWS = 12
    LONGER = 6  # frtune's run, so that it too lasts some seconds

    def job(self, is_peer: bool) -> Job:
        rows = self.PEER_ROWS * (1 if is_peer else self.LONGER)
        case = read_case(self.args.data / "tgv.ini")
        case["solver"]["anti-alias"] = self.kinds
        steps = self.PERIOD * max(4, round(rows * self.args.share))
        case[CLOCK].update(dt=repr(self.DT), tend=repr(self.DT * steps))
        case[INTEGRATE] = {"nsteps": str(self.PERIOD), "file": "integrals.csv"} | INTEGRANDS
        mesh = write_mesh(self.mesh_name, self.args)
        return Job(self.name, mesh, case, "integrals.csv", self.PERIOD)


class HexFlux(AntiAliased):
    title = "Hex box 32 with anti-alias = flux: the time loop"
    mesh_name = "hex-32"
    kinds = "flux"


class TetBoth(AntiAliased):
    title = "Tet box 22 with anti-alias = flux, surf-flux: the time loop"
    mesh_name = "tet-22"
    kinds = "flux, surf-flux"


class Shock(Published):
    """frtune runs to the end. PyFR may stop sooner, and the two are compared over its steps."""

    ROWS = 100

    def job(self, is_peer: bool) -> Job:
        case = self.case()
        end, dt = (float(case[CLOCK][key]) for key in ("tend", "dt"))
        period = round(end / dt / self.ROWS)
        rows = max(4, round(self.ROWS * self.share(is_peer)))
        if rows != self.ROWS:
            case[CLOCK]["tend"] = repr(rows * period * dt)
        case["soln-plugin-writer"].update({"dt-out": case[CLOCK]["tend"], "basename": "flow-{n}"})
        integrands = {"int-mass": "rho", "int-energy": "rho*(u*u + v*v)", "int-pressure": "p"}
        case[INTEGRATE] = {"nsteps": str(period), "file": "integrals.csv"} | integrands
        return Job(self.name, self.mesh(), case, "integrals.csv", period)

    def cells(self, own: list[Timing], peer: list[Timing]) -> list[str]:
        whole = own[0]
        part = replace(whole, rows=whole.rows[: len(peer[0].rows)]) if peer else whole
        *cells, notes = step_cells(part, peer[0] if peer else None)
        seconds, steps = time_loop(whole)
        notes += f"; {seconds * 1e3:.4g} ms over {steps}, and {whole.seconds:.3g} s in all"
        return [*cells, notes]


class DoubleMach(Shock):
    title = "Double Mach reflection: the time loop"
    source = "double-mach-reflection"


class ShockTube(Shock):
    title = "Viscous shock tube: the time loop"
    source = "viscous-shock-tube"


class TurbulentAerofoil(Aerofoil):
    title = "Aerofoil with its turbulence, and ten averages every 10 steps: the time loop"
    AVERAGES = ("u", "v", "w", "p", "u*u", "v*v", "w*w", "u*v", "u*w", "v*w")

    def change(self, case: Case) -> None:
        averages = {f"avg-{it.replace('*', '')}": it for it in self.AVERAGES}
        every = {"nsteps": "10", "dt-out": "1", "basedir": ".", "basename": "mean-{n}"}
        case["soln-plugin-tavg"] = every | averages


ROWS: dict[str, type[Row]] = {
    "hex-flux": HexFlux,
    "tet-both": TetBoth,
    "double-mach": DoubleMach,
    "shock-tube": ShockTube,
    "turbulence": TurbulentAerofoil,
}
