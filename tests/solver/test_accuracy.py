"""The solver against exact solutions, on curved meshes of every element type."""

import math
from pathlib import Path

import pytest
from flow_cases import read_columns

pytestmark = [pytest.mark.unsanitized, pytest.mark.optimised]

ORDER = 2
DIMENSIONS = {"quad": 2, "tri": 2, "hex": 3, "pri": 3, "tet": 3}

# A wave of density in a uniform stream.
WAVE = """
local frt = require "frtune"
local ndims = {ndims}
local function density(q, t)
  local phase = q.x - 0.5 * t + q.y + 0.3 * t + (ndims == 3 and q.z - 0.4 * t or 0)
  return 1 + q.amplitude * frt.sin(2 * math.pi * phase)
end
return {{
  mesh = {{ box = "{shape}", cells = {{ {cells} }}, periodic = ("xyz"):sub(1, ndims),
            warp = 0.2, geometry_order = 2 }},
  system = "euler",
  order = {order},
  riemann_solver = "hllc",
  constants = {{ gamma = 1.4, amplitude = {amplitude} }},
  time = {{ scheme = "rk45", dt = 0.25 / {steps}, tend = 0.25 }},
  initial = function(q)
    return {{ rho = density(q, 0), u = 0.5, v = -0.3, w = ndims == 3 and 0.4 or nil, p = 1 }}
  end,
  plugins = {{ integrate = {{ file = "integrals.csv", nsteps = {steps}, integrals = {{
    {{ "error", function(q) return (q.rho - density(q, q.t)) ^ 2 + (q.p - 1) ^ 2 end }},
    {{ "mass", function(q) return q.rho end }},
    {{ "momentum", function(q) return q.rhou end }},
    {{ "energy", function(q) return q.E end }},
  }} }} }},
}}
"""

# A shear wave in a uniform gas. The source makes up for its decay and takes away its heating.
SHEAR = """
local frt = require "frtune"
local k = 2 * math.pi
local function speed(q) return 0.2 * frt.sin(k * (q.x + q.y)) end
return {{
  mesh = {{ box = "quad", cells = {{ {cells}, {cells} }}, periodic = "xy", warp = 0.2 }},
  system = "navier-stokes",
  order = {order},
  riemann_solver = "roe-textbook",
  constants = {{ gamma = 1.4, mu = 0.01, Pr = 0.72 }},
  time = {{ scheme = "rk45", dt = 0.25 / {steps}, tend = 0.25 }},
  initial = function(q) return {{ rho = 1, u = speed(q), v = -speed(q), p = 1 }} end,
  source = function(q)
    local force, slope = 2 * k * k * q.mu * speed(q), 0.2 * k * frt.cos(k * (q.x + q.y))
    return {{ rhou = force, rhov = -force, E = 2 * force * speed(q) - 4 * q.mu * slope ^ 2 }}
  end,
  plugins = {{ integrate = {{ file = "integrals.csv", nsteps = {steps}, integrals = {{
    {{ "error", function(q) return (q.u - speed(q)) ^ 2 + (q.p - 1) ^ 2 end }},
  }} }} }},
}}
"""


def integrals(frtune, case):
    Path("case.lua").write_text(case)
    Path("integrals.csv").unlink(missing_ok=True)
    frtune("solve", "case.lua", "--device", "cpu")
    columns = read_columns("integrals.csv")
    assert columns["t"] == [0, 0.25]
    return columns


def wave(frtune, shape, cells, amplitude):
    ndims = DIMENSIONS[shape]
    sizes = {"cells": ", ".join([str(cells)] * ndims), "steps": 8 * cells}
    case = WAVE.format(shape=shape, ndims=ndims, order=ORDER, amplitude=amplitude, **sizes)
    return integrals(frtune, case)


def observed_order(coarse, fine):
    return math.log2(coarse["int-error"][-1] / fine["int-error"][-1]) / 2


@pytest.mark.parametrize("shape", DIMENSIONS)
def test_design_order_conservation_and_free_stream(frtune, shape):
    """One test for the three, since they share their kernels."""
    first = 8 if DIMENSIONS[shape] == 2 else 4
    coarse, fine = (wave(frtune, shape, cells, 0.2) for cells in (first, 2 * first))
    assert observed_order(coarse, fine) > ORDER + 0.6

    for name in ("int-mass", "int-momentum", "int-energy"):
        assert fine[name][-1] == pytest.approx(fine[name][0], rel=1e-13)

    assert math.sqrt(wave(frtune, shape, 4, 0)["int-error"][-1]) < 1e-13


def test_viscous_terms_and_a_source_converge_at_design_order(frtune):
    coarse, fine = (
        integrals(frtune, SHEAR.format(order=ORDER, cells=cells, steps=cells * cells))
        for cells in (8, 16)
    )
    assert observed_order(coarse, fine) > ORDER + 0.6
