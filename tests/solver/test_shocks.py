"""The entropy filter, artificial viscosity and the time schemes that go with them."""

import h5py
import numpy as np
import pytest
from flow_cases import read_columns

# Two of Sod's tubes, back to back. Between the rarefaction and the shock of the one at x = 0.5,
# the exact solution has these.
STAR_PRESSURE, STAR_SPEED = 0.30313, 0.92745
TUBE = """
local frt = require "frtune"
local case = {
  mesh = { box = "quad", cells = { 48, 3 }, high = { 1.2, 0.075 }, low = { -0.4, 0 },
           periodic = "xy" },
  system = "euler", order = 2, shock_capturing = "entropy-filter",
  constants = { gamma = 1.4 },
  time = { scheme = "tvd-rk3", dt = 1e-3, tend = 0.1 },
  initial = function(q)
    local is_high = frt.gt(q.x, -0.1) * frt.lt(q.x, 0.5)
    return { rho = frt.select(is_high, 1, 0.125), u = 0, v = 0, p = frt.select(is_high, 1, 0.1) }
  end,
  plugins = {
    integrate = { file = "sums.csv", nsteps = 50, integrals = { { "mass", "rho" }, { "E", "E" } } },
    sampler = { file = "star.csv", nsteps = 100, samp_pts = { { 0.545, 0.03 } } },
  },
}
%s
return case
"""

VISCOUS = """
case.system, case.shock_capturing = "navier-stokes", "artificial-viscosity"
case.constants.mu, case.constants.Pr, case.time.dt = 0, 0.7, 5e-4
case.artificial_viscosity = { max_artvisc = 4e-3, s0 = 0.01, kappa = 4 }
"""

# With one variable that only grows, a step multiplies it by the scheme's polynomial.
GROWTH = """
return {
  mesh = { box = "quad", cells = { 3, 3 }, periodic = "xy" }, order = 1,
  system = { variables = { "a" }, flux = function() return { a = { 0, 0 } } end,
             wave_speed = function() return 0 end },
  source = { a = "a + t" }, initial = { a = 1 },
  time = { scheme = "%s", dt = 0.5, tend = 1 },
}
"""


def solve(frtune, scratch, text, *options, device="cpu"):
    (scratch / "case.lua").write_text(text)
    frtune("solve", "case.lua", "--device", device, "--checkpoint", "end.h5", *options)
    with h5py.File("end.h5") as file:
        return file["quad"][()]


def check_tube():
    sums, star = read_columns("sums.csv"), read_columns("star.csv")
    for name in "int-mass", "int-E":
        assert sums[name][-1] == pytest.approx(sums[name][0], rel=1e-13)
    assert star["p"][-1] == pytest.approx(STAR_PRESSURE, rel=0.05)
    assert star["u"][-1] == pytest.approx(STAR_SPEED, rel=0.05)


@pytest.mark.parametrize("form", ["nonlinear", "linearised"])
def test_the_entropy_filter_carries_a_shock(frtune, scratch, native_device, form):
    changes = f'case.entropy_filter = {{ formulation = "{form}" }}'
    end = solve(frtune, scratch, TUBE % changes, device=native_device)
    rho, *momentum, energy = end.swapaxes(0, 1)
    check_tube()
    pressure = 0.4 * (energy - sum(m * m for m in momentum) / (2 * rho))
    assert rho.min() > 0 and (pressure / rho**1.4).min() > 0.9


@pytest.mark.unsanitized
def test_bounds_go_both_ways_where_states_and_fluxes_go_one(frtune, scratch, native_device):
    viscous = TUBE % (
        'case.system, case.constants.mu, case.constants.Pr = "navier-stokes", 1e-4, 0.7\n'
        "case.ldg_beta, case.mesh.cells, case.time.tend = 0.5, { 24, 6 }, 0.01"
    )
    chain, relayed = (
        solve(frtune, scratch, viscous, "--overwrite", "--plan", plan, device=native_device)
        for plan in ("chain", "fused-recomputed-relayed-grouped")
    )
    np.testing.assert_allclose(relayed, chain, rtol=0, atol=1e-12)


def test_a_step_that_the_driver_cannot_take_is_not_generated(frtune, scratch):
    (scratch / "case.lua").write_text(TUBE % "")
    assert "the entropy filter" in frtune.refuses("generate", "case.lua", "--device", "cpu")


def test_kernels_that_skip_elements_count_their_flags_alone(frtune, scratch):
    (scratch / "case.lua").write_text(TUBE % "")
    run = frtune.json("solve", "case.lua", "--device", "cpu", "--profile")
    (strength,) = [kernel for kernel in run["kernels"] if kernel["name"].endswith("-strength")]
    assert (strength["flops"], strength["bytes"]) == (0, 8 * 48 * 3)


def test_a_filter_of_the_case_comes_before_the_entropy_filter(frtune, scratch):
    """Once it has heated the gas, the entropy filter finds nothing to do."""
    one_step = 'case.plugins = nil; case.time = { scheme = "euler", dt = 1e-3, tend = 1e-3 }\n'
    heats = """case.filter = { nsteps = 1, apply = function(u)
      return { rho = u.rho, rhou = u.rhou, rhov = u.rhov, E = u.E + 100 } end }
    """
    both, heated, limited = (
        solve(frtune, scratch, TUBE % (one_step + changes), "--overwrite")[:, 0]
        for changes in (heats, heats + "case.shock_capturing = nil", "")
    )
    assert np.abs(both - heated).max() < 1e-14 and np.abs(both - limited).max() > 1e-3


def test_a_filtered_run_restarts_exactly(frtune, scratch):
    whole = solve(frtune, scratch, TUBE % "case.time.dt, case.time.tend = 2^-10, 2^-6")
    solve(frtune, scratch, TUBE % "case.time.dt, case.time.tend = 2^-10, 2^-7")
    rest = TUBE % "case.time.dt, case.time.tend = 2^-10, 2^-6"
    np.testing.assert_array_equal(solve(frtune, scratch, rest, "--restart", "end.h5"), whole)


def test_artificial_viscosity_carries_a_shock(frtune, scratch, native_device):
    solve(frtune, scratch, TUBE % VISCOUS, device=native_device)
    check_tube()


@pytest.mark.parametrize(("scheme", "growth"), [("euler", 1.5), ("tvd-rk3", 1.5 + 1 / 8 + 1 / 48)])
def test_a_scheme_has_its_polynomial(frtune, scratch, scheme, growth):
    np.testing.assert_allclose(solve(frtune, scratch, GROWTH % scheme), 2 * growth**2 - 2, 1e-14)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ('case.anti_alias = "flux"', "cannot go with anti-aliasing"),
        ('case.time = { controller = "pi", atol = 1, rtol = 1, dt = 1, tend = 1 }', "the pi contr"),
        ("case.entropy_filter = { p_min = 0 }", "p_min"),
        ('case.system = frt.system("euler", 2)', "is for the Euler and Navier-Stokes equations"),
    ],
)
def test_what_the_entropy_filter_cannot_do_is_refused(frtune, scratch, changes, cause):
    (scratch / "case.lua").write_text(TUBE % changes)
    assert cause in frtune.refuses("solve", "case.lua")
