"""Synthetic turbulence, against its definition."""

import math

import numpy as np
import pytest
from flow_cases import read_columns
from numpy.polynomial import Polynomial

SPEED, REACH, SIGMA, START, STEP = 2.0, 0.06, 0.7, 0.03, 0.1
PERIOD, SLOTS = 2 * REACH / SPEED, 69

# Two Euler steps of a gas at rest, which has no sound or viscosity to speak of. Its eddies are so
# weak that the velocity is the sum of the two sources.
CASE = """
local case = {
  mesh = { box = "hex", cells = { 3, 5, 5 }, periodic = "xyz" },
  system = "navier-stokes", order = 2, ldg_tau = 0,
  constants = { gamma = 1.4, mu = 0, Pr = 1 },
  time = { scheme = "euler", tstart = 0.03, dt = 0.1, tend = 0.23 },
  initial = { rho = 1, u = 0, v = 0, w = 0, p = 1e-16 },
  turbulence = { avg_rho = 1, avg_u = 2, avg_mach = 0, turbulence_intensity = 1e-10, sigma = 0.7,
                 turbulence_length_scale = 0.06, y_dim = 1, z_dim = 1, centre = { 0.48, 0.5, 0.5 },
                 rot_axis = { 0, 0, 1 }, rot_angle = 0 },
  plugins = { sampler = { file = "points.csv", nsteps = 2, samp_pts = {} } },
}
for i = 0, 24 do
  table.insert(case.plugins.sampler.samp_pts, { 0.5, 0.1 + i // 5 / 5, 0.1 + i %% 5 / 5 })
end
%s
return case
"""


def words():
    state = 42
    while True:
        mixed = 277803737 * (state ^ state >> 4 + (state >> 28)) % 2**32
        yield mixed ^ mixed >> 22
        state = (747796405 * state + 2891336453) % 2**32


def eddies():
    draws = words()
    first = [START + PERIOD * (next(draws) >> 8) / 2**24 for _ in range(SLOTS)]
    for generation in range(4):
        for time in first:
            pair = next(draws), next(draws)
            across = [(word >> 8) / 2**24 - 0.5 for word in pair]
            signs = [-1 if pair[1] & bit else 1 for bit in (32, 64, 128)]
            yield time + generation * PERIOD, across, np.array(signs)


def fit(function, low, high):
    x = np.linspace(low, high, 500)
    return Polynomial.fit(x, function(x), 8)


def source(points, t):
    size = 1e-12 * SPEED * (2 / (SIGMA * math.pi**0.5 * math.erf(1 / SIGMA))) ** 1.5
    shape = fit(lambda q: np.exp(-q / (2 * (SIGMA * REACH) ** 2)), 0, 3 * REACH**2)
    profile = fit(lambda x: np.exp(-math.pi / 2 * (x / REACH) ** 2), -REACH, REACH)
    total = np.zeros_like(points)
    for time, across, signs in eddies():
        centre = [SPEED * (t - time) - REACH, *across]
        counts = (abs(points - centre) < REACH).all(axis=1) & (centre[0] <= REACH)
        total += np.outer(counts * shape(((points - centre) ** 2).sum(axis=1)), signs)
    return size * SPEED / REACH * profile(points[:, :1]) * total


def test_eddies_force_the_flow_as_defined(frtune, scratch, native_device):
    (scratch / "case.lua").write_text(CASE % "")
    assert "no effect" not in frtune("solve", "case.lua", "--device", native_device).stderr
    columns = read_columns("points.csv")
    points = np.transpose([columns[name][-25:] for name in "xyz"]) - [0.48, 0.5, 0.5]
    expected = STEP * (source(points, START) + source(points, START + STEP))
    assert np.count_nonzero(expected[:, 0]) > 10
    velocity = np.transpose([columns[name][-25:] for name in "uvw"])
    np.testing.assert_allclose(velocity, expected, atol=1e-6 * abs(expected).max())


def test_a_slab_that_misses_the_mesh_gets_a_warning(frtune, scratch):
    (scratch / "case.lua").write_text(CASE % "case.order, case.turbulence.centre[2] = 0, 5")
    warning = frtune("solve", "case.lua", "--device", "cpu").stderr
    assert "no effect: its slab, 0.12 thick about the centre (0.48, 5, 0.5), holds no" in warning


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ("case.turbulence.y_dim = 0.01", "room for 0.694 eddies"),
        (
            "local it = case.turbulence; it.turbulence_length_scale, it.centre[1] = 0.002, 0.5",
            "cannot resolve them",
        ),
        ("case.turbulence.centre = { 1, 2 }", "a point of 3 coordinates"),
        ("case.turbulence.sigma = nil", "needs 'sigma'"),
    ],
)
def test_bad_turbulence_is_refused(frtune, scratch, changes, cause):
    (scratch / "case.lua").write_text(CASE % changes)
    assert cause in frtune.refuses("solve", "case.lua", "--device", "cpu")
