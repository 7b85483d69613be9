"""A boundary that steers its pressure towards an outflow of mass."""

import lzma
from pathlib import Path

import h5py
import pytest
from flow_cases import read_columns

DUCT = """
[constants]
gamma = 1.4
[solver]
system = euler
order = 1
[solver-time-integrator]
scheme = %(scheme)s
controller = none
dt = 0.03125
tend = %(tend)s
[solver-interfaces]
riemann-solver = rusanov
[soln-ics]
%(state)s
[soln-bcs-wall]
type = slp-adia-wall
[soln-bcs-inlet]
type = char-riem-inv
%(state)s
[soln-bcs-outlet]
type = char-riem-inv-mass-flow
%(state)s
nsteps = %(nsteps)s
mass-flow-rate = 0.35
alpha = 0.5
eta = 0.5
file = flow.csv
[soln-plugin-writer]
basename = flow-{t:.1f}
dt-out = %(dt_out)s
vtu = false
"""

FIXTURE = "tests/solver/steered.pyfrs.xz"
STATE = "rho = 1\nu = 0.3\nv = 0\np = 1"
MESH = """
return { mesh = { box = "quad", cells = { 4, 2 }, xlow = "inlet", xhigh = "outlet", ylow = "wall",
                  yhigh = "wall" } }
"""


def write_mesh(frtune):
    Path("mesh.lua").write_text(MESH)
    frtune("export", "mesh.lua", "-o", "mesh.pyfrm")


def solve(frtune, device, *options, **changes):
    settings = {"scheme": "rk4", "tend": 1, "nsteps": 7, "dt_out": 0.5, **changes}
    Path("case.ini").write_text(DUCT % {"state": STATE, **settings})
    write_mesh(frtune)
    frtune("solve", "mesh.pyfrm", "case.ini", "--device", device, *options)
    return read_columns("flow.csv")


def test_the_outflow_comes_to_its_target_through_a_restart(frtune, native_device):
    whole = solve(frtune, native_device, tend=40, dt_out=40)
    assert whole["mf"][0] == pytest.approx(0.3) and whole["pbc"][-1] < 1
    assert whole["mf"][-1] == pytest.approx(0.35, rel=1e-4)
    solve(frtune, native_device, "--overwrite")
    assert solve(frtune, native_device, "--restart", "flow-1.0.h5", tend=40, dt_out=40) == whole


def test_a_restart_keeps_the_rows_of_stages_whose_times_go_back(frtune):
    every_stage = {"scheme": "tvd-rk3", "nsteps": 1}
    whole = solve(frtune, "cpu", **every_stage)
    assert whole["t"] != sorted(whole["t"])
    assert solve(frtune, "cpu", "--restart", "flow-0.5.h5", **every_stage) == whole


def test_the_flow_is_measured_before_the_entropy_filter(frtune, native_device):
    """With no smoothing, the table keeps the first measurement: that after one step of Euler's."""
    settings = {"scheme": "euler", "tend": 0.125, "nsteps": 1, "dt_out": 1}
    plain = DUCT.replace("alpha = 0.5", "alpha = 0") % {"state": STATE, **settings}
    plain = plain.replace("u = 0.3", "u = 0.3 + 0.2*sin(9*x + 7*y)", 1)
    filtered = plain.replace("order = 1", "order = 1\nshock-capturing = entropy-filter")
    write_mesh(frtune)

    def first_flow(case):
        Path("case.ini").write_text(case)
        frtune("solve", "mesh.pyfrm", "case.ini", "--device", native_device, "--overwrite")
        return read_columns("flow.csv")["mf"][0]

    unfiltered = first_flow(plain)
    assert first_flow(filtered) == pytest.approx(unfiltered, abs=1e-14)
    assert abs(first_flow(filtered + "[soln-plugin-nancheck]\nnsteps = 1") - unfiltered) > 1e-5


def test_pyfrs_files_have_the_course_of_the_pressure(frtune):
    """The figures are PyFR 3.1's, from the same case."""
    solve(frtune, "cpu")
    frtune("export", "mesh.pyfrm", "case.ini", "flow-0.5.h5", "-o", "exported.pyfrs")
    course = (0.9886218513934906, -0.03387563368831555, 0.3277916970868309, 0.484375, 65)
    for name in "flow-0.5.pyfrs", "exported.pyfrs":
        with h5py.File(name) as file:
            assert file["bcs/outlet"][()].tolist() == pytest.approx(course, rel=1e-12)


def test_a_run_goes_on_in_the_course_that_pyfr_left(frtune, root):
    """PyFR 3.1 wrote the fixture on HDF5 2.0, half-way through, and went on to this row."""
    Path("flow.pyfrs").write_bytes(lzma.decompress((root / FIXTURE).read_bytes()))
    write_mesh(frtune)
    frtune("solve", "mesh.pyfrm", "flow.pyfrs", "--device", "cpu")
    last = [column[-1] for column in read_columns("flow.csv").values()]
    assert last == pytest.approx([0.96875, 0.3402621712672143, 0.960405397014182], rel=1e-12)
