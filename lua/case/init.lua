--- Checks a case, from an .ini file or a Lua table, for solver/case/case.c.
local frt = require "frtune"
local conditions = require "case.conditions"
local Constants = require "case.expression"
local from_ini = require "case.ini"
local from_table = require "case.table"
local make_physics = require "physics"
local native = require "case.native"
local quadrature = require "case.quadrature"
local read_box = require "case.box"
local read_plugins = require "case.plugins"
local read_time = require "case.time"
local riemann_solvers = require "physics.riemann"
local Section = require "case.section"

local case = {}

---@class frt.MeshFacts
---@field ndims integer
---@field shapes string[]
---@field boundaries string[]
---@field point number[] the centre of one element

local UNSUPPORTED_SYSTEMS = {
  ["ac-euler"] = "incompressible flow", ["ac-navier-stokes"] = "incompressible flow",
}

local UNSUPPORTED_RIEMANN = { hll = "HLL", roem = "RoeM", exact = "the exact solver" }

local SINGLE = { double = false, f64 = false, single = true, f32 = true }

local function refuse_unless_none(section, key, what)
  if section:text(key, "none") ~= "none" then
    section:refuse(key, what)
  end
end

local function read_riemann(section)
  local given = section:get("riemann-solver")
  if type(given) ~= "function" then
    return riemann_solvers[section:choice(
      "riemann-solver", Section.sorted_keys(riemann_solvers), nil, UNSUPPORTED_RIEMANN)]
  end
  return function(left, right, n, gas)
    local flux = given(left, right, n, gas)
    for v = 1, gas.nvars do
      if type(flux) ~= "table" or #flux ~= gas.nvars or not frt.is_real(flux[v]) then
        section:fail("riemann-solver", "must return a list of " .. gas.nvars .. " fluxes")
      end
    end
    return flux
  end
end

local function read_transport(settings, constant)
  local transport = { mu = constant("mu"), Pr = constant("Pr", 0) }
  if frt.value(transport.mu) < 0 then
    settings.constants:fail("mu", "cannot be negative")
  end
  if settings.solver:choice("viscosity-correction", { "none", "sutherland" }, "none") ~= "none" then
    transport.cpTref, transport.cpTs = constant("cpTref", 0), constant("cpTs")
  end
  return transport
end

--- Checks all that does not depend on the mesh.
local function draft_of(settings)
  local solver, interfaces = settings.solver, settings.interfaces
  local constants = Constants.new(settings.constants, settings.warnings)
  local function constant(name, bound)
    local value = settings.constants:above(name, bound or -math.huge)
    return constants:find(name) or frt.number(value)
  end

  ---@class frt.Draft
  ---@field points table set by binding
  local draft = { settings = settings, constants = constants, ldg_beta = 0 }
  draft.viscous = solver:choice("system", { "euler", "navier-stokes" }, nil, UNSUPPORTED_SYSTEMS)
    == "navier-stokes"
  refuse_unless_none(solver, "anti-alias", "anti-aliasing")
  refuse_unless_none(solver, "shock-capturing", "shock capturing")
  draft.order = solver:integer("order", 1, native.max_order)
  draft.single = SINGLE[settings.backend:choice("precision", Section.sorted_keys(SINGLE), "double")]
  draft.time = read_time(settings.time)
  draft.gamma = constant("gamma", 1)
  draft.riemann = read_riemann(interfaces)
  if draft.viscous then
    draft.transport = read_transport(settings, constant)
    draft.ldg_beta = interfaces:number("ldg-beta")
    draft.tau = frt.number(interfaces:number("ldg-tau"))
  end
  if type(settings.mesh) == "table" then
    draft.box = read_box(settings.mesh)
  end
  if type(settings.mesh) == "string" then
    local path = solver:path("mesh")
    draft.mesh_file = path:sub(1, 1) == "/" and path or (solver.file:match(".*/") or "") .. path
  end
  return draft
end

---@param file string
---@param sections table[]
---@return frt.Draft
function case.from_ini(file, sections)
  return draft_of(from_ini(file, sections))
end

---@param file string
---@param values table
---@return frt.Draft
function case.from_table(file, values)
  return draft_of(from_table(file, values))
end

--- Runs each of the case's functions once on numbers, so that a mistake in one shows before any
--- work is done, and the constants that it uses are known.
local function rehearse(physics, mesh, t)
  local x, u = mesh.point, physics.initial(mesh.point)
  local n = physics.gas.vector(function(i) return i == 1 and 1 or 0 end)
  physics.riemann(u, u, n)
  for _, name in ipairs(mesh.boundaries) do
    physics.boundary(name).flux(u, nil, n, x, t)
  end
  if physics.source then
    physics.source(u, x, t)
  end
end

--- The error estimate is round-off below this, and the controller would stall.
local function check_tolerances(draft, single)
  local least = 10 * (single and 2 ^ -23 or 2 ^ -52)
  for _, key in ipairs(draft.time.adaptive and { "atol", "rtol" } or {}) do
    if draft.time[key] < least then
      draft.settings.time:fail(key, ("must be at least %.3g in this precision"):format(least))
    end
  end
end

--- Checks the rest, and builds the physics and the plugins' settings.
---@param draft frt.Draft
---@param mesh frt.MeshFacts
---@param single boolean
---@return table
function case.bind(draft, mesh, single)
  local settings = draft.settings
  check_tolerances(draft, single)
  draft.points = quadrature.point_sets(settings, draft.order, mesh.shapes)
  local physics = make_physics {
    ndims = mesh.ndims,
    gamma = draft.gamma,
    transport = draft.transport,
    beta = draft.ldg_beta,
    tau = draft.tau,
    riemann = draft.riemann,
    scope = function(q) return draft.constants:scope(q) end,
    boundaries = conditions.boundaries(draft, mesh),
    initial = conditions.initial(draft, mesh),
    source = conditions.source(draft, mesh.ndims),
    sample_point = mesh.point,
  }
  rehearse(physics, mesh, draft.time.tstart)
  local plugins = read_plugins(draft, mesh, physics)
  for _, section in ipairs(settings.all) do
    section:warn_of_unused(settings.warnings)
  end
  return {
    physics = physics, gamma = frt.value(draft.gamma), points = draft.points, plugins = plugins,
    warnings = settings.warnings,
  }
end

return case
