"""Anti-aliasing, projected initial conditions and the modal filter."""

import h5py
import numpy as np
import pytest
from flow_cases import read_columns, write_channel
from numpy.polynomial import legendre

SHORT = "case.time.tend, case.plugins.integrate.nsteps = 4 / 256, 4\n"
BOTH = 'case.anti_alias = "flux, surf-flux"\n'
CURVED = "case.mesh.warp, case.mesh.geometry_order = 0.2, 2\n"

# Burgers' flux is quadratic, so rules that are exact for cubes leave no aliasing error, and a
# central flux then keeps the energy of even an unresolved wave.
BURGERS = """
local system = {
  variables = { "a" },
  flux = function(u) return { a = { u.a ^ 2 / 2, u.a ^ 2 / 2 } } end,
  riemann_solver = function(l, r, n)
    return { a = (l.a ^ 2 + l.a * r.a + r.a ^ 2) / 6 * (n[1] + n[2]) }
  end,
}
local rule = { quad_deg = 10 }
return {
  mesh = { box = "%s", cells = { 3, 3 }, periodic = "xy" },
  system = system, order = 3, anti_alias = "%s",
  volume_rules = { quad = { quad_deg = 10, quad_pts = "gauss-legendre" }, tri = rule },
  face_rules = { line = rule },
  time = { dt = 1e-5, tend = 1e-3 },
  initial = { a = "sin(17*x + 1)*cos(13*y) + x" },
  plugins = { integrate = { file = "energy", nsteps = 100, quad_deg = 8,
                            integrals = { { "a", "a*a" } } } },
}
"""


def solution(path="end.h5"):
    with h5py.File(path) as file:
        return file["quad"][()]


@pytest.mark.parametrize("shape", ["quad", "tri"])
def test_exact_rules_leave_no_aliasing_error(frtune, scratch, shape):
    drift = {}
    for kinds in "none", "flux, surf-flux":
        (scratch / "case.lua").write_text(BURGERS % (shape, kinds))
        frtune("solve", "case.lua", "--device", "cpu")
        before, after = read_columns("energy.csv")["int-a"]
        drift[kinds] = abs(after / before - 1)
    assert drift["flux, surf-flux"] < 1e-13 and drift["none"] > 1e-6


def test_the_solution_points_as_rules_give_the_plain_scheme(frtune):
    rules = """
    case.volume_rules = { quad = { quad_pts = "gauss-legendre", quad_npts = 9 } }
    case.face_rules = { line = { quad_npts = 3 } }
    """
    frtune("solve", write_channel(SHORT), "--device", "cpu", "--checkpoint", "plain.h5")
    case = write_channel(SHORT + BOTH + rules)
    frtune("solve", case, "--device", "cpu", "--checkpoint", "end.h5")
    np.testing.assert_allclose(solution(), solution("plain.h5"), atol=1e-13)


def test_every_plan_and_device_anti_aliases_alike(frtune, native_device):
    case = write_channel(SHORT + BOTH + CURVED)
    frtune("solve", case, "--device", "cpu", "--plan", "chain", "--checkpoint", "chain.h5")
    frtune("solve", case, "--device", native_device, "--checkpoint", "end.h5")
    np.testing.assert_allclose(solution(), solution("chain.h5"), atol=1e-12)


def test_the_chain_takes_a_gradient_to_the_faces_in_parts_where_room_is_short(frtune):
    cramped = """
    function case.initial.p() -- which runs once the plans' modules can be loaded
      require("plans.arrays").room_for = function() return 7 end
      return 1
    end
    """
    frtune("solve", write_channel(SHORT + BOTH + CURVED), "--device", "cpu", "--checkpoint", "a.h5")
    case = write_channel(SHORT + BOTH + CURVED + cramped)
    run = frtune.json("solve", case, "--device", "cpu", "--plan", "chain", "--checkpoint", "end.h5")
    assert "quad-p2-onto-faces2" in [kernel["name"] for kernel in run["kernels"]]
    np.testing.assert_allclose(solution(), solution("a.h5"), atol=1e-12)


def test_a_projected_start_has_the_mass_of_its_expression(frtune):
    changes = """
    case.time.tend, case.initial.rho, case.projection = 0, "1 + pow(y, 9)", { quad_deg = 12 }
    """
    frtune("solve", write_channel(changes), "--device", "cpu")
    assert read_columns("integrals.csv")["int-mass"] == pytest.approx([2.2], rel=1e-14)


def test_the_filter_scales_modes_by_the_sum_of_their_degrees(frtune, native_device):
    changes = "case.time.tend = 2 / 256\n"
    frtune("solve", write_channel(changes), "--device", native_device, "--checkpoint", "plain.h5")
    changes += "case.filter = { nsteps = 2, alpha = 3, order = 2, cutoff = 1 }"
    frtune("solve", write_channel(changes), "--device", native_device, "--checkpoint", "end.h5")
    line = legendre.legvander(legendre.leggauss(3)[0], 2)
    modes = np.kron(line, line)
    degrees = np.add.outer(range(3), range(3)).ravel()
    factors = np.exp(-3 * (np.maximum(degrees - 1, 0) / 3) ** 2)
    expected = solution("plain.h5") @ (modes * factors @ np.linalg.inv(modes)).T
    np.testing.assert_allclose(solution(), expected, atol=1e-14)
