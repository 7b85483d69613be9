"""A generated case builds and runs with nothing of frtune, and gives what `frtune solve` does."""

import ctypes
import re
import shutil
import subprocess
from ctypes import c_double, c_void_p
from pathlib import Path

import numpy as np
import pytest
from flow_cases import read_columns, write_channel
from stand_ins import cards

CC = ["cc", "-O1", "-march=native", "-fopenmp", "-Wall", "-Wextra", "-Werror"]


def need_program(name):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")


def last_number(*command):
    return float(subprocess.check_output(command, text=True).split()[-1])


@pytest.mark.unsanitized
@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_the_examples_match_solve(frtune, root, need_device, backend):
    examples = root / "examples/exported"
    options = (examples / "bump.lua", "--device", need_device(backend))
    options += ("--plan", "fused-single-lanes8") if backend == "cpu" else ()
    frtune("solve", *options)
    first, expected = read_columns("bump.csv")["int-square"]
    assert abs(expected - first) > 1e-4
    files = [Path("flow", name) for name in frtune.json("generate", *options)["files"]]
    if backend == "cpu":
        subprocess.run([*CC, "-c", *(file for file in files if file.suffix == ".c")], check=True)
        kernels = Path().glob("quad_*.o")
        subprocess.run([*CC, "-Iflow", examples / "solver.c", *kernels, "-lm"], check=True)
        assert last_number("./a.out") == pytest.approx(expected, abs=1e-13)

        need_program("gfortran")
        build = ["gfortran", "-Wall", "-Werror", "-fopenmp", examples / "caller.f90"]
        subprocess.run([*build, *Path().glob("*.o")], check=True)
    else:
        need_program("nvcc")
        sources = [file for file in files if file.suffix == ".cu"]
        caller = Path(__file__).with_name("exported") / "bump.c"
        subprocess.run(["nvcc", "-arch=native", "-Iflow", caller, *sources], check=True)
    assert last_number("./a.out") == pytest.approx(expected, abs=1e-13)


# Both walls have kernels of one name, and the lid's speed takes the time and a constant.
MOVING = """
case.mesh.warp, case.time.scheme, case.time.tend = 0.2, "rk4", 4 / 256
case.constants.int, case.boundaries.lid.u = 0.5, "int*cos(40*t)/sqrt(gamma - 1)"
case.plugins = { sampler = { file = "point.csv", nsteps = 4, format = "conservative",
                             samp_pts = { POINT } } }
"""


@pytest.mark.unsanitized
def test_the_driver_steps_and_gives_a_right_hand_side(frtune, scratch):
    options = ("--device", "cpu", "--plan", "fused-recomputed-relayed")
    frtune("generate", write_channel(MOVING.replace("POINT", "{ 1, 0.5 }")), *options)
    sources = list(Path("flow").glob("*.c"))
    subprocess.run([*CC, "-O0", "-shared", "-fPIC", *sources, "-o", "flow.so", "-lm"], check=True)
    for file in sources:
        assert str(scratch) not in file.read_text()
    members = re.findall(r"^    double (\w+);", Path("flow/flow.h").read_text(), re.MULTILINE)
    assert members == ["Pr", "gamma", "int_", "mu"]

    library = ctypes.CDLL("./flow.so")
    library.flow_open.restype = c_void_p
    for function in (library.flow_get_constants, library.flow_positions):
        function.restype = ctypes.POINTER(c_double)
    assert library.flow_open(b"flow/flow.h") is None
    flow = c_void_p(library.flow_open(b"flow/flow.dat"))
    library.flow_get_constants(flow)[members.index("int_")] = 0.25
    positions = np.ctypeslib.as_array(library.flow_positions(flow), (24, 2, 9))
    point = ", ".join(map(repr, positions[20, :, 7].tolist()))

    def rhs(t, u):
        dudt = np.empty_like(u)
        assert library.flow_rhs(flow, c_double(t), u.ctypes, dudt.ctypes) == 0
        return dudt

    u, stepped, dt = np.empty((24, 4, 9)), np.empty((24, 4, 9)), 1 / 256
    library.flow_get(flow, u.ctypes)
    for t in dt * np.arange(4):
        k1 = rhs(t, u)
        k2 = rhs(t + dt / 2, u + dt / 2 * k1)
        k3 = rhs(t + dt / 2, u + dt / 2 * k2)
        u = u + dt / 6 * (k1 + 2 * k2 + 2 * k3 + rhs(t + dt, u + dt * k3))
        assert library.flow_step(flow, c_double(t), c_double(dt)) == 0
    library.flow_get(flow, stepped.ctypes)
    library.flow_close(flow)
    np.testing.assert_allclose(u, stepped, atol=1e-13, rtol=0)

    changed = MOVING.replace("POINT", f"{{ {point} }}") + "case.constants.int = 0.25"
    frtune("solve", write_channel(changed), *options)
    columns = read_columns("point.csv")
    expected = [columns[name][-1] for name in ("rho", "rhou", "rhov", "E")]
    np.testing.assert_allclose(stepped[20, :, 7], expected, atol=1e-12, rtol=0)


def test_a_folder_that_holds_something_is_left_alone(frtune, root):
    Path("flow").mkdir()
    Path("flow/flow.c").write_text("mine")
    case = root / "examples/exported/bump.lua"
    assert "--overwrite" in frtune.refuses("generate", case, "--device", "cpu")
    assert Path("flow/flow.c").read_text() == "mine"
    frtune("generate", case, "--device", "cpu", "--overwrite")
    assert "flow_step" in Path("flow/flow.c").read_text()


@pytest.mark.unsanitized
def test_nvcc_compiles_the_driver(frtune, root):
    need_program("nvcc")
    case = root / "examples/exported/bump.lua"
    frtune("generate", case, "--device", "cuda", env=cards("0", STAND_IN_CALLS="calls"))
    subprocess.run(["nvcc", "-arch=sm_90", "-c", "flow/flow.cu"], check=True)


def test_an_exported_kernel_takes_its_numbers_by_name(frtune, scratch):
    Path("k.lua").write_text("""
        local frt = require "frtune"
        local g, other = frt.number(1.4, "exp"), frt.number(3)
        return frt.kernel "k" {
          inputs = { frt.field("x.y", { about = "Any */ text" }), frt.constant "2 s" },
          outputs = { frt.field "end" },
          lanes = 0,
          body = function(q)
            return { ["end"] = q["x.y"] * frt.exp(-g / (g - 1)) + q["2 s"] * frt.max(other, g) }
          end,
        }""")
    frtune("tune", scratch / "k.lua", "--device", "cpu", "--n", 512, "--budget", 1)
    Path("k.lua").unlink()
    text = frtune("db", "export", "k").stdout
    declared = re.search(r"void frt_k_launch\(([^)]*)\)", text)[1]
    names = ["x_y", "end_", "begin", "end", "ld_x_y", "ld_end_", "x2_s", "exp_", "number1"]
    assert re.findall(r"(\w+)(?:,|$)", declared) == names
    assert "Any * / text" in text
    assert str(scratch) not in text
    assert "interface" not in frtune("db", "source", "k").stdout

    Path("k.c").write_text(text)
    subprocess.run([*CC, "-shared", "-fPIC", "k.c", "-o", "k.so", "-lm"], check=True)
    x, y = np.arange(5.0), np.zeros(5)
    sizes, numbers = map(ctypes.c_int64, (0, 5, 5, 5)), map(c_double, (7, 2, 1))
    ctypes.CDLL("./k.so").frt_k_launch(x.ctypes, y.ctypes, *sizes, *numbers)
    np.testing.assert_allclose(y, x * np.exp(-2) + 14, 1e-15)


def test_a_filter_that_the_driver_would_leave_out_is_refused(frtune):
    case = write_channel("case.filter = { nsteps = 1, alpha = 36, order = 8, cutoff = 1 }")
    assert "modal filter" in frtune.refuses("generate", case, "--device", "cpu")
