--- Checks a case, from an .ini file or a Lua table, for solver/case/case.c.
local frt = require "frtune"
local conditions = require "case.conditions"
local Constants = require "case.expression"
local from_ini = require "case.ini"
local from_table = require "case.table"
local listing = require "case.listing"
local lists = require "frtune.lists"
local make_config = require "case.config"
local make_limits = require "physics.entropy"
local make_physics = require "physics"
local method = require "case.method"
local named = require "physics.named"
local native = require "case.native"
local quadrature = require "case.quadrature"
local read_box = require "case.box"
local read_export = require "case.export"
local read_plugins = require "case.plugins"
local read_time = require "case.time"
local read_turbulence = require "case.turbulence"
local Section = require "case.section"
local shocks = require "case.shocks"
local system = require "case.system"
local trial = require "physics.trial"
local unused = require "case.unused"

local case = {}

---@class frt.MeshFacts
---@field ndims integer
---@field shapes string[]
---@field boundaries string[]
---@field inner string[] the groups that have faces between two elements
---@field export frt.ExportRequest? in place of the plugins
---@field is_pyfrm boolean
---@field samples table<string, number[][]> the points that a .pyfrm file has for samplers, by name
---@field surfaces table<string, frt.Surface> those that it has for regions
---@field point number[] the centre of one element

local SINGLE = { double = false, f64 = false, single = true, f32 = true }

--- What [backend] may tell PyFR about how to run.
local PYFR_BACKEND_KEYS = {
  "rank-allocator", "memory-model", "autotune-ifac", "collect-wait-times", "collect-wait-times-len",
}

--- Where a key that is in the wrong section may belong.
local function fixed_sections(settings)
  return { settings.backend, settings.solver, settings.interfaces, settings.time }
end

local function read_mesh(draft)
  local settings = draft.settings
  if type(settings.mesh) == "table" then
    draft.box = read_box(settings.mesh)
    unused.refuse(settings.mesh, fixed_sections(settings))
    draft.mesh_refused = not draft.box or next(settings.mesh.rejected) ~= nil
  elseif type(settings.mesh) == "string" then
    local path = settings.solver:path("mesh")
    draft.mesh_file = path:sub(1, 1) == "/" and path
      or (settings.solver.file:match(".*/") or "") .. path
  end
end

--- Checks all that does not depend on the mesh.
local function draft_of(settings, ignore)
  local solver = settings.solver
  for _, name in ipairs(Section.sorted_keys(ignore)) do
    if not settings.ignored[name] then
      settings.findings:refuse(0, ("%s: there is no %s to ignore%s"):format(
        solver.file, Section.quote(name), Section.hint(name, settings.names)))
    end
    settings.listing = settings.listing .. "--ignore " .. name:gsub("%c", " ") .. "\n"
  end

  ---@class frt.Draft
  ---@field system frt.System? nil if it is refused
  ---@field gas string? its name, if the case names a gas
  ---@field points table set by binding
  local draft = { settings = settings, constants = Constants.new(settings.constants), ldg_beta = 0 }
  draft.shocks = shocks.read(settings)
  local waits = system.needs_mesh(settings)
  if not waits then
    system.read(draft)
  end
  draft.anti_alias = method.read_anti_alias(solver)
  draft.order = solver:integer("order", 0, native.max_order)
  draft.single = SINGLE[settings.backend:choice("precision", Section.sorted_keys(SINGLE), "double")]
  settings.backend:spare(PYFR_BACKEND_KEYS, "in frtune")
  draft.time = read_time(settings.time)
  draft.pin = solver.is_lua and solver:get("pin", false) or nil
  if draft.pin and type(draft.pin) ~= "function" then
    solver:reject("pin", "expected a function of a kernel's name and the device")
  end
  read_mesh(draft)
  for _, section in ipairs(waits and { settings.time } or fixed_sections(settings)) do
    unused.refuse(section, fixed_sections(settings))
  end
  return draft
end

--- They may be in brackets.
local function set_of_names(list)
  return lists.set_of(lists.of(#list, function(i)
    return list[i]:match("^%[(.*)%]$") or list[i]
  end))
end

---@param file string
---@param sections table[]
---@param ignore string[] the sections to leave out
---@return frt.Draft
function case.from_ini(file, sections, ignore)
  return draft_of(from_ini(file, sections, set_of_names(ignore)), set_of_names(ignore))
end

---@param file string
---@param values table
---@param ignore string[]
---@return frt.Draft
function case.from_table(file, values, ignore)
  return draft_of(from_table(file, values, set_of_names(ignore)), set_of_names(ignore))
end

--- All that the checks so far have refused.
---@param draft frt.Draft
---@return string[]
function case.refusals(draft)
  return draft.settings.findings:listed()
end

--- Runs each of the case's functions once on numbers, so that a mistake in one shows before any
--- work is done, and the constants that it uses are known.
local function rehearse(physics, mesh, t)
  local x, u = mesh.point, physics.initial(mesh.point)
  local n = lists.of(mesh.ndims, function(i) return i == 1 and 1 or 0 end)
  local grad = physics.viscous and lists.of(mesh.ndims, function() return u end) or nil
  if physics.own "pressure" then
    physics.own("pressure"):number(physics.state(u), physics.constants)
  end
  for _, name in ipairs(mesh.boundaries) do
    physics.boundary(name).flux(u, grad, n, x, t)
  end
  if physics.source then
    physics.source(u, x, t)
  end
end

--- The error estimate is round-off below this, and the controller would stall.
local function check_tolerances(draft, single)
  local least = 10 * (single and 2 ^ -23 or 2 ^ -52)
  for _, key in ipairs(draft.time.atol and { "atol", "rtol" } or {}) do
    if draft.time[key] < least then
      draft.settings.time:reject(key, ("must be at least %.3g in this precision"):format(least))
    end
  end
end

--- Their keys depend on the system, so without one they are left unchecked.
local function read_conditions(draft, mesh)
  local settings = draft.settings
  if draft.system then
    draft.boundaries = conditions.boundaries(draft, mesh)
    draft.initial = conditions.initial(draft, mesh)
    draft.source = conditions.source(draft, mesh.ndims)
    return
  end
  for _, sections in ipairs { settings.boundaries, { settings.initial, settings.source } } do
    for _, section in pairs(sections) do
      if type(section) == "table" then
        section:dismiss()
      end
    end
  end
end

--- Takes the constants that nothing has read yet as spare, but for a setting that has strayed.
local function spare_constants(settings)
  local spare = {}
  for _, entry in ipairs(settings.constants.entries) do
    local home = unused.home_of(entry.key, fixed_sections(settings))
    local strayed = home and not home.is_lua and not home.by_key[entry.key]
    if not entry.used and not entry.inherited and not strayed then
      spare[#spare + 1] = entry
      entry.spare = true
    end
  end
  return spare
end

--- Checks the rest against the mesh.
---@param draft frt.Draft
---@param mesh frt.MeshFacts
---@param single boolean
function case.check(draft, mesh, single)
  local settings = draft.settings
  draft.is_single = single
  system.read(draft, mesh.ndims)
  check_tolerances(draft, single)
  draft.points = quadrature.point_sets(settings, draft.order, mesh.shapes)
  if draft.volume_flux then
    quadrature.require_lobatto(settings, draft.points, mesh.shapes)
  end
  draft.method = method.read(draft, mesh.shapes)
  shocks.add_to(draft.method, draft)
  draft.method.turbulence = read_turbulence(draft, mesh.ndims)
  draft.config = make_config(draft, mesh.shapes, single)
  read_conditions(draft, mesh)
  draft.plugins = (mesh.export and read_export or read_plugins)(draft, mesh)
  local spare = spare_constants(settings)
  draft.spare_constants = mesh.export and {} or spare
  for _, section in ipairs(settings.all) do
    unused.refuse(section, fixed_sections(settings))
  end
end

--- What the numbers of a solution mean, in the form of a listing: the variables, and the constants
--- that relate them to the primitive ones. A restart must agree with it.
local function meaning_of_state(physics)
  local read, lines = {}, { "variables = " .. table.concat(physics.names, " ") .. "\n" }
  physics.conserved(physics.primitive(physics.initial(physics.sample_point)), setmetatable({}, {
    __index = function(_, name)
      read[name] = physics.constants[name]
      return read[name]
    end,
  }))
  for _, name in ipairs(Section.sorted_keys(read)) do
    lines[#lines + 1] = ("%s = %s\n"):format(name, listing.number(frt.value(read[name])))
  end
  return table.concat(lines)
end

--- A case's own filter on lists, if it has one. It is run once, as `rehearse` runs the others.
---@param physics frt.Physics
---@param filter frt.OwnFilter?
---@return (fun(u: frt.Real[], mean: function, x: frt.Real[]): frt.Real[])?
local function own_filter(physics, filter)
  local apply = filter and named.checked(filter.apply, "filter.apply", filter.place)
  local function filtered(u, mean, x)
    return apply:values(physics.names, nil, physics.state(u), mean, physics.variables(x))
  end
  local x = physics.sample_point
  return apply and filtered(physics.initial(x), function(value) return value end, x) and filtered
end

--- Builds the physics and the plugins' watches of a case that has no refusals.
---@param draft frt.Draft
---@param mesh frt.MeshFacts
---@return table
function case.bind(draft, mesh)
  conditions.check_initial(draft, draft.initial, mesh)
  local place = draft.settings.solver:place("system")
  local physics = make_physics {
    system = draft.system,
    place = place,
    ndims = mesh.ndims,
    beta = draft.ldg_beta,
    tau = draft.tau,
    riemann = draft.riemann,
    volume_flux = draft.volume_flux,
    scope = function(q) return draft.constants:scope(q) end,
    boundaries = draft.boundaries,
    initial = draft.initial,
    source = draft.source,
    sample_point = mesh.point,
  }
  physics.method = draft.method
  physics.limits = draft.method.entropy and make_limits(physics, draft.method.entropy)
  physics.is_sided = draft.gas and draft.riemann_name == "hll"
  physics.pin = draft.pin
  physics.own_filter = own_filter(physics, draft.method.filter)
  trial.find_valid_states(physics, place)
  if not draft.gas then
    local solver = not draft.has_own_riemann and draft.riemann or nil
    trial.check_agreement(physics, named.checked(solver, "the Riemann solver", place))
  end
  rehearse(physics, mesh, draft.time.tstart)
  for index, plugin in ipairs(draft.plugins) do
    if plugin.equip then
      plugin.equip(physics, index)
    end
  end
  for _, entry in ipairs(draft.spare_constants) do
    if not entry.used then
      draft.settings.constants:warn(entry.key, "nothing uses this constant")
    end
  end
  return {
    physics = physics, points = draft.points, names = physics.names, config = draft.config,
    filter_steps = draft.method.filter and draft.method.filter.nsteps,
    is_limited = physics.limits ~= nil, eddies = draft.method.turbulence,
    plugins = draft.plugins, meaning = meaning_of_state(physics),
    variables = table.concat(physics.names, " "),
    title = draft.system.name or "Equations for " .. table.concat(physics.names, ", "),
    identity = (draft.gas and "" or table.concat(physics.names, " "))
      .. (draft.volume_flux and ", " .. draft.volume_flux_name or "")
      .. method.identity(draft.method),
    warnings = draft.settings.findings.warnings,
  }
end

return case
