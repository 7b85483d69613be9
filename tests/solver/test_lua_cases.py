"""Lua cases: a user's own physics, and mistakes."""

import math
import re
from pathlib import Path

import pytest
from flow_cases import CHANNEL, read_columns, write_channel

# The built-in Rusanov solver and isothermal wall, written out as a user would.
OWN_PHYSICS = """
function case.riemann_solver(left, right, n, gas)
  local speed = frt.sqrt(gas.gamma * (left.p + right.p) / (left.rho + right.rho))
    + frt.abs(frt.dot(left.velocity, n) + frt.dot(right.velocity, n)) / 2
  local flux, other = gas.normal_flux(left, n), gas.normal_flux(right, n)
  for v = 1, gas.nvars do
    flux[v] = (flux[v] + other[v] - speed * (right.conserved[v] - left.conserved[v])) / 2
  end
  return flux
end

local function pressure(inside, q) return inside.rho * q.cpT * (q.gamma - 1) / q.gamma end
case.boundaries.lid = {
  slide = 0.5,
  cpT = 3.5,
  type = {
    values = { "slide", "cpT" },
    ghost = function(inside, n, q, gas)
      local v = inside.velocity
      return gas.primitive(inside.rho, { 2 * q.slide - v[1], -v[2] }, pressure(inside, q))
    end,
    wall = function(inside, n, q, gas)
      return gas.primitive(inside.rho, { q.slide, 0 }, pressure(inside, q))
    end,
    viscous = "wall",
  },
}
"""

FIRST_CHANGED_LINE = CHANNEL.count("\n") + 2


@pytest.mark.unsanitized
def test_own_boundary_and_riemann_solver_match_the_built_in_ones(frtune):
    frtune("solve", write_channel(), "--device", "cpu")
    built_in = read_columns(Path("integrals.csv").rename("built-in.csv"))
    assert frtune("solve", write_channel(OWN_PHYSICS), "--device", "cpu", "--quiet").stderr == ""
    own = read_columns("integrals.csv")
    assert built_in["int-energy"][-1] != pytest.approx(built_in["int-energy"][0], rel=1e-4)
    assert own["int-energy"] == pytest.approx(built_in["int-energy"], rel=1e-12)


@pytest.mark.unsanitized
def test_the_manual_s_case_runs_with_its_own_physics(frtune, root):
    case, *changes = re.findall(
        r"```lua\n(.*?)```", (root / "docs/cases.md").read_text(), re.DOTALL
    )
    Path("case.lua").write_text(case.rstrip().removesuffix("}") + "".join(changes) + "}")
    run = frtune("solve", "case.lua", "--device", "cpu", "--quiet")
    assert run.stderr == ""
    flux = read_columns("flow.csv")["int-flux"]
    assert flux == pytest.approx([0.2 * 8 / math.pi] * 3, rel=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("case.order = 9", f"case.lua:{FIRST_CHANGED_LINE}: order: expected a whole number from 0"),
        ("case.time.scheme = 'rk54'", f":{FIRST_CHANGED_LINE}: time.scheme: unknown value 'rk54'"),
        ("case.system = 'euler'", "case.lua:12: boundaries.floor.type: 'no-slp-isot-wall' is for"),
        ("case.boundaries.lid = nil", "boundary 'lid' has no condition"),
        ("case.mesh.cells = { 4 }", "mesh.cells: expected a list of 2 numbers"),
        ("case.mesh = nil", "the case names no mesh"),
        ("case.plugins.integrate.file = 'no/a'", "plugins.integrate: cannot write no/a.csv"),
        ("case.ldg_bta = 0", "ldg_bta: this case has no such key; did you mean 'ldg_beta'?"),
        ("case.tend = 1", "tend: belongs in time"),
        ("case.initial = nil", "case.lua: the table initial is missing; it must give 'rho'"),
        ("case.boundaries.lid.U = 1", "boundaries.lid.U: a boundary of type 'no-slp-isot-wall'"),
        ("case.mesh.xlow = 'inlet'", "mesh.xlow: this table has no such key"),
        ("case.plugins.ascent = {}", "not supported (--ignore plugins.ascent runs without it)"),
        ("case.plugins.integrate.integrals.p = 'p'", "integrals: expected a list such as"),
        ("setmetatable(case.time, { __index = { tstart = 1 } })", "inherits through __index"),
        ("case.order, case.mesh.box = 9, 'cube'", "case.lua has 2 faults:"),
        ("case.order, case.mesh = 9, 'absent.msh'", "2 faults:\n  absent.msh: cannot open"),
        ("case = 3", "a case must return a table"),
        ("case.initial = function() return { rho = 1, u = 0, v = 0 } end", "gives nil for p"),
        ("case.source = function() return { rhoU = 1 } end", "gives 'rhoU', which is none of"),
        ("case.riemann_solver = function() return {} end", "must return a list of 4 fluxes"),
        ("case.boundaries.lid = { type = { ghost = function() end } }", "must return a state"),
        ("case.boundaries.lid.type = { gost = print }", "did you mean 'ghost'?"),
        (
            "case.initial.p = function(q) return q.gama end",
            f"case.lua:{FIRST_CHANGED_LINE}: 'gama' is not a constant or a variable here; did you",
        ),
        (
            "case.initial.p = function(q) return q.x > 1 and 2 or 1 end",
            f"case.lua:{FIRST_CHANGED_LINE}: < and > need values that are known now",
        ),
        (
            "case.plugins.sampler = { file = 'a', nsteps = 1, samp_pts = { { 1, 1 }, { 3, 0 } } }",
            "point 2, (3, 0), is outside the mesh",
        ),
    ],
)
def test_mistakes_are_refused_before_any_output(frtune, scratch, change, message):
    assert message in frtune.refuses("solve", write_channel(change), "--device", "cpu")
    assert [path.name for path in scratch.iterdir()] == ["case.lua"]


def test_a_checkpoint_never_replaces_an_input(frtune):
    message = frtune.refuses("solve", write_channel(), "--checkpoint", "./case.lua")
    assert "would replace case.lua" in message


@pytest.mark.unsanitized
@pytest.mark.optimised
def test_a_script_solves_twice_under_mpirun(frtune):
    write_channel()
    Path("script.lua").write_text('for _ = 1, 2 do require("frtune").solve "case.lua" end')
    frtune("tune", "script.lua", "--device", "cpu", ranks=2)
    times = read_columns("integrals.csv")["t"]
    assert times == read_columns("#integrals.csv.1#")["t"] == [k / 32 for k in range(9)]


def test_operands_in_the_wrong_order(frtune):
    assert "a case must follow it" in frtune.refuses("solve", "case.ini", "mesh.msh")
