--- The settings of a case's output plugins. Each reader gives the fields of frt_plugin_setup, but
--- for its watch: `equip` adds that once the case has passed its checks and has its physics.
local frt = require "frtune"
local acoustics = require "physics.acoustics"
local lists = require "frtune.lists"
local literal = require "case.literal"
local names = require "physics.names"
local outputs = require "physics.outputs"
local parts = require "case.plugin_parts"
local quadrature = require "case.quadrature"
local read_averages = require "case.averages"
local read_region = require "case.region"
local read_writer = require "case.writer"
local Section = require "case.section"

local MAX_INTEGRALS, MAX_OBSERVERS = 256, 1024

--- What the columns of forces are called, for a system with no momentum.
local FLUXES = { p = "flux_", v = "viscous_flux_" }

--- Their keys are left unchecked while the system is refused.
local NEEDS_SYSTEM = {
  integrate = true, fluidforce = true, sampler = true, residual = true, fwh = true, tavg = true,
}

local UNSUPPORTED = { ascent = "rendering with Ascent", pseudostats = "dual time stepping" }

local function append(list, more, prefix)
  for _, item in ipairs(more) do
    list[#list + 1] = (prefix or "") .. item
  end
  return list
end

local function read_norm(section, default)
  local word = tostring(section:get("norm", default or "none")):lower()
  if word == "none" and not default then
    return 0
  end
  return (word == "inf" or word == "infinity") and math.huge or section:above("norm", 0, default)
end

--- What is summed, or for the infinity norm compared, at a point.
local function integrand(value, norm, region, ndims)
  return function(q)
    local result = value(q)
    if norm > 0 then
      result = frt.abs(result)
      result = norm < math.huge and frt.pow(result, math.tointeger(norm) or norm) or result
    end
    if region then
      result = frt.select(region({ q.x, q.y, ndims == 3 and q.z or nil }), result, 0)
    end
    return result
  end
end

local readers = { tavg = read_averages, writer = read_writer }

function readers.integrate(section, case, mesh)
  local variables = parts.flow_variables(case, mesh.ndims)
  local norm, region, boxes = read_norm(section), read_region(section, mesh.ndims)
  local columns, integrands = { "t" }, {}
  for i, it in ipairs(parts.named_values(section, "int", "integrals")) do
    columns[i + 1] = "int-" .. it.name
    integrands[i] = integrand(
      case.constants:compile(section, it.key, it.value, variables), norm, region, mesh.ndims)
  end
  if #integrands == 0 and not section.is_lua then
    section:reject(nil, "needs at least one key that starts with int-")
  end

  local plugin = parts.table(section, columns)
  plugin.nsteps, plugin.norm = section:integer("nsteps", 1), norm
  plugin.rules = quadrature.rules(section, case, mesh.shapes, false)
  plugin.boxes = boxes
  if #integrands > MAX_INTEGRALS then
    section:reject(nil, "more than the limit of " .. MAX_INTEGRALS .. " integrals")
  end
  function plugin.equip(physics)
    plugin.watch = outputs.integrands(physics, integrands, case.time.tstart, norm == math.huge)
  end
  return plugin
end

function readers.fluidforce(section, case, mesh, suffix)
  if suffix == "" then
    section:reject(nil, "needs a boundary's name after fluidforce")
  end
  local boundary = suffix ~= "" and parts.boundary(section, nil, suffix, mesh)
  local origin = section:has("morigin")
    and literal.point(literal.read(section, "morigin"), mesh.ndims)
  if section:has("morigin") and not origin then
    section:reject("morigin", "expected a point of " .. mesh.ndims .. " coordinates")
  end
  local axes, columns = names.coordinates(mesh.ndims), { "t" }
  local momentum = case.system.momentum
  if origin and not momentum then
    section:reject("morigin", "a moment needs a system with momentum and pressure")
  end
  for _, part in ipairs(case.viscous and { "p", "v" } or { "p" }) do
    append(columns, momentum and axes or case.system.variables, momentum and part or FLUXES[part])
    append(columns, not origin and {} or mesh.ndims == 3 and axes or { "z" }, "m" .. part)
  end

  local plugin = parts.table(section, columns)
  plugin.nsteps, plugin.boundary = section:integer("nsteps", 1), boundary
  plugin.rules = quadrature.rules(section, case, mesh.shapes, true)
  function plugin.equip(physics)
    plugin.watch = outputs.forces(physics, origin or nil, #columns - 1)
  end
  return plugin
end

--- A list, or the name of one that the mesh holds.
local function read_sample_points(section, mesh)
  local given = section:has("samp-pts") and section:get("samp-pts")
  if type(given) ~= "string" or not given:match("^[%w_]+$") then
    return parts.points(section, "samp-pts", mesh.ndims)
  elseif #(mesh.samples[given] or {}) == 0 then
    section:reject("samp-pts", ("expected a list of points, or a name that `pyfr sampler add` has "
      .. "put in a .pyfrm file; the mesh has no points called %s%s"):format(
      Section.quote(given), Section.hint(given, Section.sorted_keys(mesh.samples))))
  end
  return mesh.samples[given] or {}
end

function readers.sampler(section, case, mesh)
  local primitive = section:choice("format", { "primitive", "conservative" }, "primitive")
    == "primitive"
  local gradients = section:boolean("sample-gradients", false)
  local variables = primitive and case.system.primitives or case.system.variables
  local columns = append(append({ "t" }, names.coordinates(mesh.ndims)), variables)
  append(columns, gradients and names.gradients(variables, mesh.ndims) or {})

  local plugin = parts.table(section, columns)
  plugin.nsteps = section:integer("nsteps", 1)
  plugin.points = read_sample_points(section, mesh)
  function plugin.equip(physics)
    plugin.watch = outputs.samples(physics, primitive, gradients)
  end
  return plugin
end

function readers.residual(section, case)
  local plugin = parts.table(section, lists.join { { "t" }, case.system.variables })
  plugin.nsteps, plugin.norm = section:integer("nsteps", 1), read_norm(section, 2)
  function plugin.equip(physics)
    plugin.watch = outputs.residuals(physics, plugin.norm)
  end
  return plugin
end

local function read_free_stream(section, case, ndims)
  local function value(key)
    return case.constants:read(section, key, {}, { paste = true })(case.constants:scope {})
  end
  local stream = { rho = value "rho", p = value "p" }
  stream.velocity = lists.of(ndims, function(i) return value(("uvw"):sub(i, i)) end)
  section:spare_zeros { "w" }
  for _, key in ipairs { "rho", "p" } do
    if frt.value(stream[key]) <= 0 then
      section:reject(key, "must be positive")
    end
  end
  local squared = stream.rho * frt.dot(stream.velocity, stream.velocity) / stream.p
  local gamma = case.constants:find("gamma") or 1
  if frt.value(squared / gamma) >= 1 and section:sound("rho", "p") then
    section:reject("u", "the free stream must be subsonic")
  end
  return stream
end

function readers.fwh(section, case, mesh)
  if not case.gas then
    section:reject_all("the acoustic analogy is for the Euler and Navier-Stokes equations")
    return {}
  end
  local columns = lists.join { { "t" }, names.coordinates(mesh.ndims), { "mag" } }
  local plugin = parts.table(section, columns)
  plugin.tstart, plugin.dt_out = section:number("tstart", 0), section:not_negative("dt")
  plugin.points = parts.points(section, "observer-pts", mesh.ndims)
  if #plugin.points > MAX_OBSERVERS then
    section:reject("observer-pts", "more than the limit of " .. MAX_OBSERVERS .. " observers")
  end
  local condition = case.boundaries[section:text("surface"):lower()]
  plugin.boxes = parts.elements(section, "surface", mesh, plugin)
  plugin.rules = quadrature.rules(section, case, mesh.shapes, true)
  local stream = read_free_stream(section, case, mesh.ndims)
  function plugin.equip(physics)
    local is_wall = condition ~= nil and condition.name:match("^no%-slp") ~= nil
    plugin.watch = acoustics(physics, stream, plugin.points, is_wall)
  end
  return plugin
end

function readers.dtstats(section)
  local plugin = parts.table(section, { "n", "t", "dt", "action", "error" }, 500)
  if plugin.dataset then
    section:reject("file-format", "this table has words in it, so it is written only as CSV")
  end
  return plugin
end

function readers.nancheck(section)
  return { nsteps = section:integer("nsteps", 1) }
end

--- Gives writers whose names have one stem, such as a-{n} and a-{t}, a series each.
local function part_series(plugins)
  local taken = {}
  for _, plugin in ipairs(plugins) do
    local path = plugin.vtu and plugin.folder:gsub("/+$", "") .. "/" .. plugin.series
    if taken[path] then
      plugin.series = plugin.series .. "-" .. plugin.name:gsub("/", "-")
    end
    taken[path or plugin] = true
  end
end

--- Tables may share an HDF5 file, but no dataset's name may start another's path.
local function check_datasets(plugins)
  local taken = {}
  for _, plugin in ipairs(plugins) do
    local endings = plugin.kind == "sampler" and { "", "_t", "_p" } or { "" }
    for _, ending in ipairs(plugin.dataset and endings or {}) do
      local path = plugin.file .. "\0" .. plugin.dataset .. ending .. "/"
      for _, other in ipairs(taken) do
        if path:sub(1, #other.path) == other.path or other.path:sub(1, #path) == path then
          plugin.section:reject("file-dataset", "clashes with that of " .. other.label)
        end
      end
      taken[#taken + 1] = { path = path, label = plugin.section.label }
    end
  end
end

local function refuse_plugin(section, kind)
  if UNSUPPORTED[kind] then
    section:reject_all(UNSUPPORTED[kind] .. " is not supported")
  elseif kind == "source" then
    section:reject_all("unknown plugin; did you mean "
      .. (section.is_lua and "the case's 'source'?" or "[solver-plugin-source]?"))
  else
    section:reject_all(
      "unknown plugin " .. Section.quote(kind) .. Section.hint(kind, Section.sorted_keys(readers)))
  end
end

---@param case frt.Draft
---@param mesh frt.MeshFacts
---@return { equip: fun(physics: frt.Physics, index: integer)? }[]
return function(case, mesh)
  local plugins = {}
  for _, given in ipairs(case.settings.plugins) do
    local section, kind, suffix = given.section, given.name:match("^([^-]*)%-?(.*)")
    if readers[kind] and not case.system and NEEDS_SYSTEM[kind] then
      section:dismiss()
    elseif readers[kind] then
      for _, plugin in ipairs { readers[kind](section, case, mesh, suffix) } do
        plugin.kind, plugin.place, plugin.section = kind, section:place(), section
        plugins[#plugins + 1], plugin.name = plugin, given.name .. (plugin.name_ending or "")
      end
    else
      refuse_plugin(section, kind)
    end
  end
  plugins = lists.join { plugins, parts.steerings(case, mesh) }
  part_series(plugins)
  check_datasets(plugins)
  return plugins
end
