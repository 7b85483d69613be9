"""The plugins that take du/dt: residuals, and the sound of a surface."""

import numpy as np
import pytest
from flow_cases import read_columns, write_channel

RESIDUAL = """
case.time.tend = 2 / 256
case.plugins = {
  residual = { file = "norm", nsteps = 1 },
  residual_largest = { file = "largest", nsteps = 2, norm = "inf" },
  integrate = case.plugins.integrate,
}
case.plugins.integrate.nsteps = 1
"""

# At rest, with a pressure that rises by 0.4 in unit time.
HEATED = """
case.system, case.constants.mu, case.constants.Pr = "euler", nil, nil
case.initial = { rho = 1, u = 0, v = 0, p = "1 + 0*ripple" }
case.boundaries = { floor = { type = "slp-adia-wall" }, lid = { type = "slp-adia-wall" } }
case.source = { E = 1 }
"""


@pytest.mark.parametrize("plan", ["fused-single", "fused", "chain"])
def test_the_residual_is_an_unweighted_norm_with_the_source(frtune, plan):
    frtune("solve", write_channel(RESIDUAL + HEATED), "--device", "cpu", "--plan", plan)
    norm, largest = read_columns("norm.csv"), read_columns("largest.csv")
    assert list(norm) == ["t", "rho", "rhou", "rhov", "E"]
    assert norm["t"] == [1 / 256, 2 / 256]
    assert norm["E"] == pytest.approx([np.sqrt(24 * 9)] * 2, rel=1e-12)
    assert largest["E"] == pytest.approx([1], rel=1e-12)
    assert max(norm["rho"] + norm["rhou"] + norm["rhov"]) < 1e-11


def test_a_residual_leaves_the_run_as_it_was(frtune, native_device):
    frtune("solve", write_channel(RESIDUAL), "--device", native_device)
    watched, residuals = read_columns("integrals.csv"), read_columns("norm.csv")
    alone = "case.plugins = { integrate = case.plugins.integrate }"
    frtune("solve", write_channel(RESIDUAL + alone), "--device", native_device)
    assert read_columns("integrals.csv") == watched
    plan = "fused-recomputed-relayed"
    frtune("solve", write_channel(RESIDUAL), "--device", "cpu", "--plan", plan)
    for name, values in read_columns("norm.csv").items():
        assert values == pytest.approx(residuals[name], rel=1e-11)


def test_sound_with_no_interval_has_a_row_for_every_step(frtune):
    plugin = """
    case.time.tend = 2 / 256
    case.plugins = { fwh = { file = "sound", surface = "lid", dt = 0, rho = 1, u = 0, v = 0, p = 1,
                             observer_pts = { { 3, 4 } } } }
    """
    frtune("solve", write_channel(HEATED + plugin), "--device", "cpu")
    assert read_columns("sound.csv")["t"] == [0, 1 / 256, 2 / 256]


@pytest.mark.parametrize("ranks", [None, 3])
def test_sound_is_the_integral_over_the_faces_around_a_region(frtune, ranks):
    plugin = """
    case.plugins = { fwh = { file = "sound", surface = "box((0.8, 0.3), (0.9, 0.45))", dt = 0.1,
                             tstart = 0.01, quad_deg = 11, rho = 1, u = 0, v = 0, p = 1,
                             observer_pts = { { 3, 4 }, { -1, 0.5 } } } }
    """
    frtune("solve", write_channel(HEATED + plugin), "--device", "cpu", ranks=ranks)
    rows = read_columns("sound.csv")
    assert rows["t"][::2] == pytest.approx([3 / 256, 29 / 256, 55 / 256])

    nodes, weights = np.polynomial.legendre.leggauss(12)
    corners = np.array([[2 / 3, 0.25], [1, 0.25], [1, 0.5], [2 / 3, 0.5]])
    for t, x, y, value in zip(*rows.values()):
        total = 0
        for start, end in zip(corners, np.roll(corners, -1, axis=0)):
            r = np.array([x, y]) - start - np.outer((nodes + 1) / 2, end - start)
            distance = np.hypot(*r.T)
            along = r @ np.array([(end - start)[1], -(end - start)[0]]) / 2 / distance
            total += weights @ (along * (0.4 / np.sqrt(1.4) / distance + 0.4 * t / distance**2))
        assert value == pytest.approx(total / (4 * np.pi), rel=1e-9)
