"""The meshes and cases that both solvers run."""

import configparser
import csv
import lzma
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Work:
    """One row of the table."""

    name: str
    mesh: str  # "aerofoil", or a box's shape and cells to a side, as in "hex-48"
    device: str
    steps: int
    order: int = 3
    precision: str = "double"
    beta: float = 0.5
    peer_of: str = ""  # the work whose PyFR run stands for this one's

    @property
    def dt(self) -> float:
        """A power of two, so that both programs count the same steps."""
        return 2.0**-17 if self.mesh == "aerofoil" else 2.0**-15


ALL_WORK = [
    Work("hex-48", "hex-48", "cuda", 300),
    Work("hex-48-f32", "hex-48", "cuda", 400, precision="single"),
    Work("hex-32-p4", "hex-32", "cuda", 300, order=4),
    Work("hex-48-beta0", "hex-48", "cuda", 200, beta=0),
    Work("aerofoil", "aerofoil", "cuda", 300),
    Work("tet-28", "tet-28", "cuda", 300),
    Work("hex-48-opencl", "hex-48", "opencl", 300, peer_of="hex-48"),
    Work("hex-24-cpu", "hex-24", "cpu", 30),
    Work("tet-14-cpu", "tet-14", "cpu", 30),
    Work("hex-32-cpu", "hex-32", "cpu", 40),
]

BOX_WARP = "0.2"

# Both flows start with w = 0, so its weight makes the last integral a keen test of the solvers.
INTEGRANDS = {"int-uu": "rho*u*u", "int-vv": "rho*v*v", "int-speed": "u*u + v*v + 1000*w*w"}


def write_mesh(work: Work, data: Path, folder: Path) -> Path:
    """Writes the Gmsh file, unless it is there."""
    path = folder / f"{work.mesh}.msh"
    if path.exists():
        return path
    if work.mesh == "aerofoil":
        path.write_bytes(lzma.decompress((data / "aerofoil.msh.xz").read_bytes()))
    else:
        command = [sys.executable, str(data / "box-mesh"), *work.mesh.split("-"), BOX_WARP]
        path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path


class Case(configparser.ConfigParser):
    """An .ini file whose keys keep their case."""

    def optionxform(self, optionstr: str) -> str:
        return optionstr


def write_case(work: Work, data: Path, folder: Path, solver: str) -> Path:
    """Writes the case for one of the solvers, with a row of integrals after the last step."""
    case = Case(interpolation=None)
    case.read(data / ("aerofoil.ini" if work.mesh == "aerofoil" else "tgv.ini"))
    case["backend"]["precision"] = work.precision
    case["solver"]["order"] = str(work.order)
    case["solver-interfaces"]["ldg-beta"] = str(work.beta)
    case["solver-time-integrator"].update(dt=repr(work.dt), tend=repr(work.dt * work.steps))
    integrals = folder / f"{work.name}-{solver}.csv"
    integrals.unlink(missing_ok=True)
    case["soln-plugin-integrate"] = {"nsteps": str(work.steps), "file": str(integrals)} | INTEGRANDS
    if solver == "pyfr":
        case["backend-openmp"] = {"cflags": "-mprefer-vector-width=512"}
    path = integrals.with_suffix(".ini")
    with path.open("w") as file:
        case.write(file)
    return path


def last_integrals(case: Path) -> list[float]:
    """Those that the run of a case ended with."""
    rows = list(csv.reader(case.with_suffix(".csv").read_text().splitlines()))
    return [float(cell) for cell in rows[-1]]
