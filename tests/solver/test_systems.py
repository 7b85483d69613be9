"""Systems that a case gives as Lua values."""

import re
from pathlib import Path

import numpy as np
import pytest
from flow_cases import point_data, read_columns, write_channel

HEAT = """local frt = require "frtune"
local system = {
  variables = { "a", "b" },
  flux = function(u, q) return { a = { q.speed * u.a, 0 }, b = { 0, 0 } } end,
  viscous_flux = function(u, grad, q) return { a = { -q.nu * grad.a[1], -q.nu * grad.a[2] } } end,
  wave_speed = function(u, n, q) return frt.abs(q.speed * n[1]) end,
  source = function(u, q) return { b = q.y } end,
  primitives = { "a", "c" },
  to_primitive = function(u, q) return { a = u.a, c = q.unit * frt.exp(u.b) * u.a } end,
  from_primitive = function(w, q) return { a = w.a, b = frt.log(w.c / (q.unit * w.a)) } end,
}
local case = {
  system = system,
  mesh = { box = "quad", cells = { 4, 4 }, periodic = "x" },
  order = 2,
  constants = { speed = 0.5, nu = 0.01, unit = 3 },
  time = { dt = 1 / 64, tend = 0.25 },
  initial = { a = "1 + 2*y", c = "unit*(1 + 2*y)" },
  boundaries = { ylow = { type = "fixed", a = 1, c = "unit" },
                 yhigh = { type = "fixed", a = 3, c = "3*unit*exp(t)" } },
}
"""

PLUGINS = """
case.plugins = {
  integrate = { file = "sums.csv", nsteps = 8, integrals = { { "b", "b" }, { "a", "grad_a_y" } } },
  sampler = { file = "points.csv", nsteps = 8, samp_pts = { { 0.3, 0.6 } },
              sample_gradients = true },
  fluidforce_yhigh = { file = "lid.csv", nsteps = 8 },
  writer = { basename = "heat-{n}", dt_out = 0.125 },
}
"""


def write_heat(changes=""):
    Path("case.lua").write_text(f"{HEAT}{changes}\nreturn case\n")
    return "case.lua"


def last(path):
    return {name: values[-1] for name, values in read_columns(path).items()}


def test_every_plugin_sees_the_variables_by_name(frtune):
    """The exact solution is a = 1 + 2y and b = yt."""
    run = frtune("solve", write_heat(PLUGINS), "--device", "cpu")
    assert "Case     Equations for a, b, order 2" in run.stdout
    assert last("sums.csv") == pytest.approx({"t": 0.25, "int-b": 0.125, "int-a": 2})

    growth = 3 * np.exp(0.15)
    assert last("points.csv") == pytest.approx(
        {"t": 0.25, "x": 0.3, "y": 0.6, "a": 2.2, "c": 2.2 * growth, "grad_a_x": 0, "grad_a_y": 2}
        | {"grad_c_x": 0, "grad_c_y": growth * (2 + 2.2 * 0.25)},
        abs=1e-11,
    )
    assert last("lid.csv") == pytest.approx(
        {"t": 0.25, "flux_a": 0, "flux_b": 0, "viscous_flux_a": -0.02, "viscous_flux_b": 0}
    )
    arrays = point_data("heat-2.vtu")
    y = (arrays["a"] - 1) / 2
    assert y.min() == pytest.approx(0, abs=1e-12)
    assert arrays["c"] == pytest.approx(3 * arrays["a"] * np.exp(y / 4))


@pytest.mark.unsanitized
def test_a_restart_on_two_ranks_carries_on_and_knows_what_the_state_means(frtune):
    case = write_heat(PLUGINS + "case.initial.a = '1 + 2*y + sin(2*pi*x)*y*(1 - y)'")
    frtune("solve", case, "--device", "cpu")
    if not Path("heat-1.h5").exists():
        pytest.skip("needs HDF5")
    whole = last("points.csv")
    frtune("solve", case, "--device", "cpu", "--restart", "heat-1.h5", ranks=2)
    assert last("points.csv") == pytest.approx(whole, abs=1e-12)

    other = write_heat("case.constants.unit = 4")
    assert "'unit = 3' and the case has 'unit = 4'" in frtune.refuses(
        "solve", other, "--restart", "heat-1.h5"
    )


CHAIN_OF_WAVES = """
local frt = require "frtune"
local names, initial, integrals = {}, {}, {}
for v = 1, 16 do
  names[v], initial["u" .. v] = "u" .. v, v % 2 == 0 and 0 or ("sin(2*pi*x + %d)"):format(v)
  integrals[v] = { names[v], "cos(2*pi*x)*" .. names[v] }
end
return {
  system = {
    variables = names,
    flux = function(u)
      local flux = {}
      for v, name in ipairs(names) do
        flux[name] = { u[names[v % 2 == 1 and v + 1 or v - 1]], 0 }
      end
      return flux
    end,
    wave_speed = function() return 1 end,
  },
  mesh = { box = "quad", cells = { 24, 2 }, periodic = "xy" },
  order = 1,
  time = { dt = 1 / 256, tend = 0.25 },
  initial = initial,
  plugins = { integrate = { file = "waves.csv", nsteps = 64, integrals = integrals } },
}
"""


@pytest.mark.unsanitized
def test_sixteen_variables(frtune):
    """Eight pairs of the wave equation. In a quarter period, each wave moves to its partner."""
    Path("case.lua").write_text(CHAIN_OF_WAVES)
    frtune("solve", "case.lua", "--device", "cpu")
    values = last("waves.csv")
    for v in range(1, 17, 2):
        assert values[f"int-u{v}"] == pytest.approx(0, abs=1e-3)
        assert values[f"int-u{v + 1}"] == pytest.approx(-np.cos(v) / 2, abs=1e-3)


STILL_WATER = """
local frt = require "frtune"
return {
  system = {
    variables = { "phi" },
    flux = function(u) return { phi = { u.phi, 0 } } end,
    wave_speed = function(_, n) return frt.abs(n[1]) end,
  },
  mesh = { box = "tri", cells = { 4, 4 }, periodic = "y" },
  order = 1,
  time = { dt = 1 / 64, tend = 4 },
  initial = { phi = 0 },
  boundaries = { xlow = { type = "fixed", phi = 2 }, xhigh = { type = "outflow" } },
  plugins = { integrate = { file = "total.csv", nsteps = 256, integrals = { { "phi", "phi" } } } },
}
"""


@pytest.mark.unsanitized
@pytest.mark.optimised
def test_a_system_that_starts_at_zero_is_tuned_and_reported(frtune):
    Path("case.lua").write_text(STILL_WATER)
    result = frtune.json("solve", "case.lua", "--device", "cpu", "--tune", "--budget", "1")
    assert {kernel["origin"] for kernel in result["kernels"]} == {"tuned"}
    assert read_columns("total.csv")["int-phi"] == pytest.approx([0, 2])
    frtune("report", "-o", "report.html")
    assert result["kernels"][0]["name"] in Path("report.html").read_text()


def test_the_gas_as_a_value_is_the_gas_by_name(frtune):
    frtune("solve", write_channel(), "--device", "cpu")
    by_name = read_columns("integrals.csv")
    as_value = "case.system = function(ndims) return frt.system('navier-stokes', ndims) end"
    frtune("solve", write_channel(as_value), "--device", "cpu", "--overwrite")
    assert read_columns("integrals.csv") == by_name


GAS = "case = require 'channel'; case.system = frt.system('navier-stokes', 2);"
GAS += "local s = case.system;"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("system.wavespeed = function() end", "did you mean 'wave_speed'? (case.lua:22)"),
        ("system.variables = nil", "case.lua:13: system: needs variables"),
        ("system.variables = { 'a', 'a' }", "variables has 'a' twice"),
        ("system.variables = { 'a', 't' }", "'t', which is the name of a coordinate, the time"),
        ("system.variables = { 'a', 'b<' }", "item 2 of variables is not a name"),
        ("for v = 3, 17 do system.variables[v] = 'u' .. v end", "17 names; a system has 1 to 16"),
        ("system.flux = 1", "flux must be a function"),
        ("system.wave_speed = nil", "needs the function wave_speed, or a riemann_solver"),
        ("system.to_primitive = nil", "has primitives, and so needs to_primitive"),
        ("system.fields = { { 'B', 'b' } }", "'b', which is none of the primitive variables"),
        ("system.constants = { { 'nu', above = 1 } }", "constants.nu: must be above 1"),
        ("system.boundaries = { lid = {} }", "boundaries.lid: needs the function ghost"),
        ("case.system = function() end", "its function must return a table, not nil"),
        ("case.constants.c = 1", "constants.c: a constant cannot be named after"),
        ("case.constants.speed = nil", "case.lua:4: 'speed' is not a constant"),
        ("case.initial.b = 0", "initial.b: this table has no such key"),
        ("case.filter = { apply = function(u) return u.a end }", "case.lua:22: filter.apply: must"),
        ("case.riemann_solver = 'roe'", "the choices are: rusanov"),
        (
            "system.flux = function(u) return { a = { u.a, 0 } } end",
            "case.lua:22: system.flux: gives nothing for b; it must give a list of 2 components",
        ),
        ("system.flux = function(u) return { u.a, 0 } end", "gives '1', which is none of a, b"),
        ("system.flux = function(u) return u.d end", "case.lua:22: reads 'd', which is none of"),
        ("system.flux = function(u, q) return q.x end", "case.lua:22: 'x' is not a constant"),
        ("system.wave_speed = function(u, n) return n[1] end", "a speed is not negative"),
        ("system.wave_speed = function(u, n) return n end", "must return a number, not a list"),
        ("system.wave_speed = function() return 0 / 0 end", "a flux is not finite in the initial"),
        (
            "system.wave_speed = function(u) return u.a > 0 and 1 or 2 end",
            "case.lua:22: < and > need values that are known now",
        ),
        (
            "system.riemann_solver = function(l) return { a = l.a, b = 0 } end",
            "case.lua:22: the Riemann solver: gives 2",
        ),
        (
            "system.from_primitive = function(w) return { a = w.a, b = w.c / 9 } end",
            "where the state that to_primitive took is",
        ),
        (
            "case.boundaries.ylow = { type = { ghost = function(u) return { a = u.a } end } }",
            "case.lua:22: ghost: gives nothing for b",
        ),
        (
            GAS + "local f = s.viscous_flux; s.viscous_flux = function(...) "
            "local r = f(...); r.rho = { 1, 1 }; return r end",
            "for rho near the initial state, where viscous_flux along the normal is",
        ),
    ],
)
def test_a_malformed_system_gets_its_place_and_cause(frtune, change, message):
    write_channel(name="channel.lua")
    assert message in frtune.refuses("solve", write_heat(change), "--device", "cpu")


@pytest.mark.parametrize(
    ("page", "mark"),
    [
        ("systems.md", '"phi"'),
        ("tutorial.md", "front"),
        ("lua.md", '"smooth"'),
        ("lua.md", '"d-dy"'),
    ],
)
def test_the_manuals_scripts_load(frtune, root, page, mark):
    blocks = re.findall(r"```lua\n(.*?)```", (root / "docs" / page).read_text(), re.DOTALL)
    script = next(block for block in blocks if mark in block)
    Path("script.lua").write_text('local frt = require "frtune"\n' + script)
    assert frtune.json("tune", "script.lua", "--device", "cpu", "--dry-run")["kernels"]


def test_the_manuals_limiter_lifts_a_fronts_undershoot_and_conserves_it(frtune, root):
    blocks = re.findall(r"```lua\n(.*?)```", (root / "docs/systems.md").read_text(), re.DOTALL)
    front = """
      initial = { phi = function(q) return frt.select(frt.lt(q.x, 0.5), 1, 0) end },
      mesh = { box = "quad", cells = { 6, 4 }, periodic = "xy", warp = 0.2 },
      plugins = { integrate = { file = "front.csv", nsteps = 100, integrals = {
        { "all", "phi" }, { "below", "min(phi, 0)" } } } },
    """
    below = []
    for limiter in ("", next(block for block in blocks if "apply" in block)):
        Path("case.lua").write_text(blocks[0].rstrip().removesuffix("}") + front + limiter + "}")
        frtune("solve", "case.lua", "--device", "cpu", "--overwrite")
        columns = read_columns("front.csv")
        assert columns["int-all"][1] == pytest.approx(columns["int-all"][0], rel=1e-13)
        below.append(columns["int-below"][1])
    assert below[0] < -1e-3
    assert below[1] > below[0] / 100, "only an element whose mean is negative may stay so"
