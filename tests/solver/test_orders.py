"""The lowest and the highest orders."""

import h5py
import numpy as np
import pytest
from flow_cases import read_columns, write_channel

ADVECTION = """
return {
  mesh = { box = "%s", cells = { 4, 3 }, periodic = "y", xlow = "in", xhigh = "out" },
  system = { variables = { "a" }, flux = function(u) return { a = { u.a, 0 } } end,
             wave_speed = function(_, n) return require("frtune").abs(n[1]) end },
  order = %d, time = { scheme = "euler", dt = %s, tend = 2 * %s }, initial = { a = "%s" },
  source = { a = "%s" },
  boundaries = { ["in"] = { type = "fixed", a = 0 }, out = { type = "outflow" } },
}
"""


def solution(frtune, scratch, device, shape, order, dt, initial, source):
    (scratch / "case.lua").write_text(ADVECTION % (shape, order, dt, dt, initial, source))
    frtune("solve", "case.lua", "--device", device, "--checkpoint", "end.h5")
    with h5py.File("end.h5") as file:
        return file[shape][()]


def test_order_0_is_the_upwind_finite_volume_scheme(frtune, scratch, native_device):
    shifted = solution(frtune, scratch, native_device, "quad", 0, 0.25, "x", "0")
    np.testing.assert_allclose(shifted.reshape(3, 4), [[0, 0, 1 / 8, 3 / 8]] * 3, atol=1e-15)


@pytest.mark.parametrize(("shape", "order"), [("quad", 8), ("tri", 7)])
def test_a_steady_state_of_the_orders_degree_stays(frtune, scratch, shape, order):
    state = f"pow(x, {order})", f"{order}*pow(x, {order - 1})"
    short = solution(frtune, scratch, "cpu", shape, order, 1e-9, *state)
    longer = solution(frtune, scratch, "cpu", shape, order, 1e-3, *state)
    np.testing.assert_allclose(longer, short, atol=1e-13)


def test_forces_at_order_0_take_each_face_as_it_lies(frtune):
    """A gas at rest pushes a flat wall straight out, however the elements on it are skewed."""
    changes = """
    case.order, case.time.tend, case.mesh.warp = 0, 0, 0.3
    case.initial = { rho = 1, u = 0, v = 0, p = "1 + x*x" }
    case.plugins = { fluidforce_floor = { file = "force.csv", nsteps = 1 } }
    """
    frtune("solve", write_channel(changes), "--device", "cpu")
    force = read_columns("force.csv")
    assert force["px"] == pytest.approx([0], abs=1e-14) and force["py"][0] < -4
