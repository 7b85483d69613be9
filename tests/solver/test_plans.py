"""Every plan gives the chain plan's answer, and tuning a case stores what the solver then runs."""

from pathlib import Path

import pytest
from flow_cases import read_columns, write_channel

# A warped box between two walls, with a source that depends on the time.
BOX = """
local frt = require "frtune"
local flat = "{shape}" == "quad" or "{shape}" == "tri"
local viscous = {viscous}
return {{
  mesh = {{ box = "{shape}", cells = flat and {{ 5, 4 }} or {{ 3, 3, 3 }}, warp = 0.2,
            periodic = flat and "x" or "xz", ylow = "wall", yhigh = "wall" }},
  system = viscous and "navier-stokes" or "euler",
  order = {order},
  ldg_beta = viscous and {beta} or nil,
  constants = {{ gamma = 1.4, mu = viscous and 0.01 or nil, Pr = viscous and 0.7 or nil }},
  time = {{ scheme = "rk45", dt = 1 / 8192, tend = 4 / 8192 }},
  initial = {{ rho = "1 + 0.1*sin(9*x + 5*y)", u = "0.3*cos(7*y)", v = "0.1*sin(11*x)",
               w = not flat and "0.2*cos(8*z + x)" or nil, p = "1 + 0.1*cos(6*x*y)" }},
  boundaries = {{ wall = {{ type = viscous and "no-slp-adia-wall" or "slp-adia-wall" }} }},
  source = function(q) return {{ E = q.rho * frt.cos(q.x + 900 * q.t) }} end,
  plugins = {{ integrate = {{ file = "integrals.csv", nsteps = 4, integrals = {{
    {{ "mix", "(2 + sin(13*x + 3*y))*(rho*u*u + p*p + v)" }} }} }} }},
}}
"""

EULER = None


def change_after_four_steps(frtune, device, plan):
    Path("integrals.csv").unlink(missing_ok=True)
    result = frtune.json("solve", "box.lua", "--device", device, "--plan", plan)
    assert result["plan"] == plan
    first, last = read_columns("integrals.csv")["int-mix"]
    return last - first, [kernel["name"] for kernel in result["kernels"]]


def compare_with_chain(frtune, device, shape, order, beta, plan):
    viscous = "false" if beta is EULER else "true"
    case = BOX.format(shape=shape, order=order, viscous=viscous, beta=beta or 0)
    Path("box.lua").write_text(case)
    expected, _ = change_after_four_steps(frtune, device, "chain")
    change, kernels = change_after_four_steps(frtune, device, plan)
    assert abs(expected) > 1e-5
    assert change == pytest.approx(expected, abs=1e-13)
    assert any("-owns" in name for name in kernels) == ("-grouped" in plan or "-relayed" in plan)
    assert any("-relayed" in name for name in kernels) == ("-relayed" in plan)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("backend", "shape", "order", "beta", "plan"),
    [
        ("cpu", "quad", 2, 0.5, "fused-computed-grouped"),
        ("cpu", "quad", 2, -0.5, "fused-stored-ungrouped"),
        ("cpu", "quad", 2, -0.2, "fused-mixed-grouped"),
        ("cpu", "tri", 1, EULER, "fused-grouped"),
        ("cpu", "hex", 2, 0.5, "fused-mixed-grouped"),
        ("cpu", "quad", 2, EULER, "fused-single-mixed"),
        ("cpu", "pri", 1, EULER, "fused-single"),
        ("cpu", "quad", 2, 0.2, "fused-recomputed-grouped"),
        ("cpu", "tri", 2, -0.5, "fused-recomputed-composed-grouped"),
        ("cpu", "quad", 2, -0.5, "fused-mixed-relayed-grouped"),
        ("cpu", "quad", 2, EULER, "fused-recomputed-relayed"),
        ("opencl", "quad", 2, 0.5, "fused-mixed-grouped"),
    ],
)
def test_fused_plans_agree_with_the_chain(frtune, need_device, backend, shape, order, beta, plan):
    compare_with_chain(frtune, need_device(backend), shape, order, beta, plan)


@pytest.mark.parametrize(
    ("shape", "order", "beta", "plan"),
    [
        ("quad", 1, 0.2, "fused-lanes32"),
        ("quad", 6, 0, "fused-stored-grouped"),
        ("tri", 2, EULER, "fused-lanes32"),
        ("tri", 5, -0.5, "fused-grouped"),
        ("hex", 1, -0.5, "fused-grouped"),
        ("hex", 3, 0, "fused-mixed-grouped"),
        ("hex", 6, 0.5, "fused-computed"),
        ("pri", 2, EULER, "fused-mixed"),
        ("pri", 5, 0.3, "fused-mixed"),
        ("tet", 3, 0.5, "fused-grouped"),
        ("tet", 6, 0.5, "fused-ungrouped"),
        ("hex", 4, EULER, "fused-single"),
        ("tet", 4, EULER, "fused-single"),
        ("hex", 3, 0.5, "fused-recomputed-grouped"),
        ("tet", 2, 0.5, "fused-recomputed-composed-grouped"),
        ("hex", 3, 0.5, "fused-recomputed-relayed-grouped"),
        ("quad", 4, EULER, "fused-relayed-grouped"),
    ],
)
def test_every_shape_is_fused_on_cuda(frtune, need_device, shape, order, beta, plan):
    compare_with_chain(frtune, need_device("cuda"), shape, order, beta, plan)


@pytest.mark.parametrize(("shape", "order"), [("tri", 1), ("tet", 1), ("tet", 2), ("pri", 1)])
def test_plans_that_crowd_shared_memory_on_an_opencl_gpu(frtune, shape, order):
    devices = frtune.json("devices")["devices"]
    gpus = [one["spec"] for one in devices if one["backend"] == "opencl" and one["is_gpu"]]
    if not gpus:
        pytest.skip("needs an OpenCL GPU")
    compare_with_chain(frtune, gpus[0], shape, order, 0.5, "fused")


def test_an_unknown_plan_is_refused(frtune):
    case = write_channel()
    assert "starts with chain or fused" in frtune.refuses("solve", case, "--plan", "fast")
    assert "no option 'tight'" in frtune.refuses("tune", case, "--plan", "fused-tight")
    assert "needs an inviscid system" in frtune.refuses("solve", case, "--plan", "fused-single")
    two_sided = write_channel("case.ldg_beta = 0")
    assert "ldg-beta = 0.5 or -0.5" in frtune.refuses("solve", two_sided, "--plan", "fused-relayed")
    assert not Path("frtune.db").exists()


def origins(result, stem=""):
    return {kernel["origin"] for kernel in result["kernels"] if kernel["name"].startswith(stem)}


@pytest.mark.optimised
def test_a_plan_that_was_tuned_by_name_is_the_one_that_runs(frtune):
    case = write_channel()
    frtune("tune", case, "--device", "cpu", "--budget", "1", "--plan", "fused-recomputed")
    solved = frtune.json("solve", case, "--device", "cpu")
    assert (solved["plan"], origins(solved)) == ("fused-recomputed", {"tuned"})
    assert frtune.json("solve", case, "--device", "cpu", "--plan", "chain")["plan"] == "chain"


@pytest.mark.optimised
def test_a_tuned_case_runs_from_the_database_whatever_its_numbers(frtune):
    case = write_channel()
    tuned = frtune.json("tune", case, "--device", "cpu", "--budget", "1")
    assert {plan["name"] for plan in tuned["plans"]} == {"fused", "chain"}
    assert all(plan["max_error"] < 1e-13 for plan in tuned["plans"])
    (winner,) = [plan["name"] for plan in tuned["plans"] if plan["winner"]]

    solved = frtune.json("solve", case, "--device", "cpu")
    assert (solved["plan"], origins(solved)) == (winner, {"tuned"})
    assert origins(frtune.json("solve", case, "--device", "cpu", "--untuned")) == {"default"}

    case = write_channel("case.constants.mu = 0.01; case.boundaries.lid.u = 0")
    assert origins(frtune.json("solve", case, "--device", "cpu")) == {"tuned"}
    case = write_channel("case.mesh.cells = { 12, 8 }; case.time.dt = 0.001")
    solved = frtune.json("solve", case, "--device", "cpu")
    assert origins(solved, "quad") == {"nearest"}
    assert "default" not in origins(solved)
