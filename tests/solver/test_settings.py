"""Settings through the program: --ignore, what cannot matter, and ranks that disagree."""

import gzip
import math
import subprocess
from pathlib import Path

import h5py
import pytest
from flow_cases import read_columns, write_channel

ON_CPU = ("--device", "cpu")

# Two unit squares. The edge between them is in the group numbered {baffle}.
SQUARES = """$MeshFormat\n2.2 0 8\n$EndMeshFormat
$PhysicalNames\n2\n1 1 "wall"\n1 2 "baffle"\n$EndPhysicalNames
$Nodes\n6\n1 0 0 0\n2 1 0 0\n3 2 0 0\n4 0 1 0\n5 1 1 0\n6 2 1 0\n$EndNodes
$Elements\n9\n1 1 1 1 1 2\n2 1 1 1 2 3\n3 1 1 1 4 5\n4 1 1 1 5 6\n5 1 1 1 1 4\n6 1 1 1 3 6
7 1 1 {baffle} 2 5\n8 3 1 9 1 2 5 4\n9 3 1 9 2 3 6 5\n$EndElements
"""

EULER = """[constants]
gamma = 1.4
[solver]
system = euler
order = 1
[solver-time-integrator]
scheme = rk4
controller = none
tend = 0.01
dt = 0.01
[solver-interfaces]
riemann-solver = rusanov
ldg-beta = 0.5
[soln-bcs-wall]
type = slp-adia-wall
[soln-ics]
rho = 1
u = 0
v = 0
p = 1
"""

UNBUILT = "[soln-plugin-ascent]\nnsteps = 1\n[soln-bcs-baffle]\ntype = slp-adia-wall\n"


def write_squares(extra="", baffle=2):
    Path("m.msh.gz").write_bytes(gzip.compress(SQUARES.format(baffle=baffle).encode()))
    Path("c.ini").write_text(EULER + extra)
    return "m.msh.gz", "c.ini", *ON_CPU


def test_ignore_leaves_out_each_section_that_it_names(frtune):
    case = write_squares(UNBUILT)
    message = frtune.refuses("solve", *case)
    assert "(--ignore soln-plugin-ascent runs without it)" in message
    assert "[soln-bcs-baffle]: the faces of this group are periodic or lie between two" in message
    assert "ascent" not in frtune.refuses("solve", *case, "--ignore", "soln-plugin-ascent")
    both = ("--ignore", "soln-plugin-ascent", "--ignore", "[soln-bcs-baffle]")
    run = frtune("solve", *case, *both)
    assert "ldg-beta: has no effect on the Euler equations" in run.stderr
    assert frtune.json("tune", *case, "--dry-run", *both)["kernels"]
    assert "did you mean 'soln-plugin-ascent'?" in frtune.refuses(
        "solve", *case, "--ignore", "soln-plugin-ascen"
    )


def test_a_wall_that_is_partly_inside_the_mesh_is_refused(frtune):
    assert "some faces of this group lie between" in frtune.refuses("solve", *write_squares("", 1))


@pytest.mark.optimised
def test_a_script_ignores_tables_of_a_lua_case(frtune):
    write_channel("case.plugins.ascent = {}")
    Path("script.lua").write_text(
        'local ignore = { "plugins.ascent", "soln-plugin-integrate" }\n'
        'assert(require("frtune").solve("case.lua", { ignore = ignore }).steps == 64)'
    )
    frtune("tune", "script.lua", *ON_CPU)
    assert not Path("integrals.csv").exists()


def test_functions_mean_the_same_in_a_kernel(frtune):
    """Each is summed over the two elements' Gauss points, where the weights are all 1/4."""
    forms = {
        "(1 - 3*x) %% 0.7": lambda x: (1 - 3 * x) % 0.7,
        "3*x %% -0.7": lambda x: 3 * x % -0.7,
        "(1 - 3*x) // 0.7": lambda x: (1 - 3 * x) // 0.7,
        "fmod(1 - 3*x, 0.7)": lambda x: math.fmod(1 - 3 * x, 0.7),
        "floor(3*x)*ceil(x) + round(-x)": lambda x: 3 * x // 1 * math.ceil(x) + round(-x),
        "sinh(x)*erf(x) + fabs(1 - x)": lambda x: math.sinh(x) * math.erf(x) + abs(1 - x),
        "hypot(x, M_PI)/cbrt(x)": lambda x: math.hypot(x, math.pi) / x ** (1 / 3),
    }
    table = "[soln-plugin-integrate]\nnsteps = 9\nfile = out\n"
    table += "".join(f"int-{i} = {form}\n" for i, form in enumerate(forms))
    frtune("solve", *write_squares(table))
    points = [centre + side / math.sqrt(12) for centre in (0.5, 1.5) for side in (-1, 1)]
    columns = read_columns("out.csv")
    for i, function in enumerate(forms.values()):
        assert columns[f"int-{i}"] == [pytest.approx(sum(map(function, points)) / 2, abs=1e-12)]


def test_the_largest_value_is_that_of_the_points_in_the_region(frtune):
    table = "[soln-plugin-integrate]\nnsteps = 9\nfile = out\nint-x = -x\nnorm = inf\n"
    frtune("solve", *write_squares(table + "region = box((0, 0), (1.5, 1))"))
    assert read_columns("out.csv")["int-x"] == [pytest.approx(1.5 - 1 / math.sqrt(12))]


def test_a_pyfrs_file_has_the_defaults_that_pyfr_needs_and_they_draw_no_warning(frtune):
    average = "[soln-plugin-tavg-a]\nnsteps = 1\ndt-out = 0.01\nbasename = a\navg-u = u\n"
    first = frtune("solve", *write_squares(average), "--checkpoint", "end.pyfrs")
    with h5py.File("a.pyfrs") as file:
        assert "avg-u = u\nregion = *\nstd-mode = summary\n" in file["config"][()].decode()
    again = frtune("solve", "m.msh.gz", "end.pyfrs", *ON_CPU)
    assert "has no effect" in first.stderr and "has no effect" not in again.stderr


def run_two_ranks(frtune, first, second):
    """Each is a folder, a variable of the environment, and the arguments of solve."""
    commands = [
        ["env", "-C", folder, setting, *frtune.command("solve", *arguments, *ON_CPU)]
        for folder, setting, *arguments in (first, second)
    ]
    launcher = frtune.command(ranks=1)[:-1]
    command = [*launcher, *commands[0], ":", "-n", "1", *commands[1]]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


VARIES = """
local speed = tonumber(os.getenv "SPEED")
case.initial.u = function(q) return speed * q.y end
"""


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (("m.msh", "c.ini"), ("m.msh", "c.ini"), "u = 2' in place of '[soln-ics] u = 1'"),
        (("case.lua",), ("case.lua",), "another case than rank 0: 'initial.u = a function"),
        (("m.msh", "same.ini"), ("m.msh", "same.ini"), "another mesh than rank 0: m.msh"),
        (("m.msh", "same.ini"), ("../m.msh", "same.ini", "--precision", "f32"), "--precision f32"),
    ],
)
def test_ranks_with_different_input_are_refused(frtune, first, second, message):
    for folder, length in ((".", "2"), ("other", "3")):
        write_channel(VARIES, f"{folder}/case.lua")
        mesh = SQUARES.format(baffle=2).replace(" 2 0 0", f" {length} 0 0")
        Path(folder, "m.msh").write_text(mesh)
        Path(folder, "c.ini").write_text(EULER.replace("u = 0", "u = $SPEED"))
        Path(folder, "same.ini").write_text(EULER)
    run = run_two_ranks(frtune, (".", "SPEED=1", *first), ("other", "SPEED=2", *second))
    assert run.returncode == 2
    assert message in run.stderr


@pytest.mark.unsanitized
def test_ranks_with_different_checkpoints_are_refused(frtune):
    for name, tend in (("a.h5", 0.125), ("b.h5", 0.25)):
        frtune("solve", write_channel(f"case.time.tend = {tend}"), *ON_CPU, "--checkpoint", name)
    ranks = [(".", "A=1", "case.lua", "--restart", name) for name in ("a.h5", "b.h5")]
    run = run_two_ranks(frtune, *ranks)
    assert run.returncode == 2
    assert "rank 1 has another checkpoint than rank 0: b.h5" in run.stderr


@pytest.mark.unsanitized
def test_ranks_may_read_copies(frtune):
    case = write_squares()[:2]
    Path("other").mkdir()
    Path("other/m.msh.gz").write_bytes(Path("m.msh.gz").read_bytes())
    Path("other/c.ini").write_text(f"; a copy\n{EULER}[backend-cuda]\ndevice-id = 1\n")
    assert run_two_ranks(frtune, (".", "A=1", *case), ("other", "A=2", *case)).returncode == 0
