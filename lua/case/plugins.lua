--- The settings of a case's output plugins. Each reader gives the fields of frt_plugin_setup.
local frt = require "frtune"
local file_name = require "case.file_name"
local literal = require "case.literal"
local names = require "physics.names"
local outputs = require "physics.outputs"
local quadrature = require "case.quadrature"
local read_region = require "case.region"
local Section = require "case.section"

local MAX_INTEGRALS, MAX_LAYERS = 256, 1000

local function append(list, more, prefix)
  for _, item in ipairs(more) do
    list[#list + 1] = (prefix or "") .. item
  end
  return list
end

local function warn(case, section, key, what)
  table.insert(case.settings.warnings, section:place(key) .. ": " .. what)
end

--- Its index among the mesh's, from 0.
local function find_boundary(section, key, name, mesh)
  for i, other in ipairs(mesh.boundaries) do
    if other == name:lower() then
      return i - 1
    end
  end
  section:fail(key,
    "the mesh has no boundary " .. Section.quote(name) .. Section.hint(name, mesh.boundaries))
end

--- What all plugins that write a table have.
local function read_table(section, case, columns, flush_rows)
  local file = section:path("file")
  if section:choice("file-format", { "csv", "hdf5" }, "csv") == "hdf5" then
    file = file:gsub("%.h[df]*5$", "") .. "-" .. section:text("file-dataset"):gsub("/", "-")
    warn(case, section, "file-format", "tables are written as CSV, this one to " .. file .. ".csv")
  end
  return {
    file = file:match("%.csv$") and file or file .. ".csv",
    columns = columns,
    header = section:boolean("header", true),
    flush_rows = section:integer("flushsteps", 1, nil, flush_rows or 1),
  }
end

--- Each integral's column, the key that it is under, and its value.
local function list_integrals(section)
  local list = {}
  if not section.is_lua then
    for _, entry in ipairs(section.entries) do
      if entry.key:match("^int%-") then
        list[#list + 1] = { entry.key, entry.key, section:get(entry.key) }
      end
    end
    return list
  end
  for _, pair in ipairs(section:typed("integrals", "table")) do
    if type(pair) ~= "table" or type(pair[1]) ~= "string" then
      return {}
    end
    list[#list + 1] = { "int-" .. pair[1], "integrals", pair[2] }
  end
  return list
end

local function read_norm(section)
  local norm = section:get("norm", "none")
  local word = tostring(norm):lower()
  if word == "none" then
    return 0
  end
  return (word == "inf" or word == "infinity") and math.huge or section:above("norm", 0)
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

local readers = {}

function readers.integrate(section, case, mesh, physics)
  local primitive = names.primitive(mesh.ndims)
  local variables = append(append(names.coordinates(mesh.ndims), { "t" }), primitive)
  append(variables, case.viscous and names.gradients(primitive, mesh.ndims) or {})
  local norm, region = read_norm(section), read_region(section, mesh.ndims)
  local columns, integrands = { "t" }, {}
  for i, integral in ipairs(list_integrals(section)) do
    local column, key, value = table.unpack(integral)
    columns[i + 1] = column
    integrands[i] = integrand(
      case.constants:compile(section, key, value, variables), norm, region, mesh.ndims)
  end
  if #integrands == 0 then
    section:fail(nil, section.is_lua and 'needs integrals = { { "name", value }, ... }'
      or "needs at least one key that starts with int-")
  elseif #integrands + #physics.integrals > MAX_INTEGRALS then
    section:fail(nil, "more than the limit of " .. MAX_INTEGRALS .. " integrals")
  end

  local plugin = read_table(section, case, columns)
  plugin.nsteps, plugin.norm, plugin.nvalues = section:integer("nsteps", 1), norm, #integrands
  plugin.rules = quadrature.rules(section, case, mesh.shapes, false)
  local needs_gradients = outputs.uses_gradients(physics, integrands, case.time.tstart)
  if plugin.rules.given or norm == math.huge then
    plugin.gradients = needs_gradients
    plugin.kernel = outputs.integrands(physics, integrands, needs_gradients, norm < math.huge)
  else
    plugin.first_integrand = #physics.integrals
    table.move(integrands, 1, #integrands, #physics.integrals + 1, physics.integrals)
    physics.integrands_use_gradients = physics.integrands_use_gradients or needs_gradients
  end
  return plugin
end

function readers.fluidforce(section, case, mesh, physics, suffix)
  if suffix == "" then
    section:fail(nil, "needs a boundary's name after fluidforce")
  end
  local boundary = find_boundary(section, nil, suffix, mesh)
  local origin = section:has("morigin") and (
    literal.point(literal.read(section, "morigin"), mesh.ndims)
    or section:fail("morigin", "expected a point of " .. mesh.ndims .. " coordinates"))
  local axes, columns = names.coordinates(mesh.ndims), { "t" }
  for _, part in ipairs(case.viscous and { "p", "v" } or { "p" }) do
    append(columns, axes, part)
    append(columns, not origin and {} or mesh.ndims == 3 and axes or { "z" }, "m" .. part)
  end

  local plugin = read_table(section, case, columns)
  plugin.nsteps, plugin.boundary = section:integer("nsteps", 1), boundary
  plugin.rules = quadrature.rules(section, case, mesh.shapes, true)
  plugin.gradients, plugin.nvalues = case.viscous, #columns - 1
  plugin.kernel = outputs.forces(physics, origin or nil, plugin.nvalues)
  return plugin
end

function readers.sampler(section, case, mesh, physics)
  local primitive = section:choice("format", { "primitive", "conservative" }, "primitive")
    == "primitive"
  local gradients = section:boolean("sample-gradients", false)
  if gradients and not case.viscous then
    section:refuse("sample-gradients", "sampling the gradients of an Euler case")
  end
  local variables = primitive and names.primitive(mesh.ndims) or names.conserved(mesh.ndims)
  local columns = append(append({ "t" }, names.coordinates(mesh.ndims)), variables)
  append(columns, gradients and names.gradients(variables, mesh.ndims) or {})

  local plugin = read_table(section, case, columns)
  plugin.nsteps, plugin.gradients = section:integer("nsteps", 1), gradients
  plugin.nvalues, plugin.points = #columns - 1 - mesh.ndims, literal.read(section, "samp-pts")
  for i = 1, math.max(#plugin.points, 1) do
    if not literal.point(plugin.points[i], mesh.ndims) then
      section:fail("samp-pts", ("expected a list of points of %d coordinates; item %d is not one")
        :format(mesh.ndims, i))
    end
  end
  plugin.kernel = outputs.samples(physics, primitive, gradients)
  return plugin
end

function readers.dtstats(section, case)
  return read_table(section, case, { "n", "t", "dt", "action", "error" }, 500)
end

function readers.nancheck(section)
  return { nsteps = section:integer("nsteps", 1) }
end

--- The elements that the writer keeps to: those of a region, or those along a boundary.
local function read_writer_region(section, case, mesh, plugin)
  local text = section:text("region", "*")
  if text == "*" then
    return
  elseif text:find("(", 1, true) then
    plugin.region = outputs.region(read_region(section, mesh.ndims), mesh.ndims)
  else
    plugin.boundary = find_boundary(section, "region", text, mesh)
  end
  plugin.has_region, plugin.layers = true, section:integer("region-expand", 0, MAX_LAYERS, 0)
  if section:choice("region-type", { "volume", "surface" }, "volume") == "surface" then
    warn(case, section, "region-type", "all of the region's volume is written")
  end
end

function readers.writer(section, case, mesh)
  local parts, stem = file_name(section)
  local plugin = {
    dt_out = section:above("dt-out", 10 * case.time.dt_min),
    folder = section:path("basedir", "."),
    parts = parts,
    series = stem,
    vtu = section:boolean("vtu", true),
    checkpoint = section:boolean("checkpoint", true),
    gradients = section:boolean("write-gradients", false),
  }
  if plugin.gradients and not case.viscous then
    plugin.gradients = false
    warn(case, section, "write-gradients", "an Euler case has no gradients to write")
  end
  if section:get("post-action", "") ~= "" then
    warn(case, section, "post-action", "frtune runs no commands from a case")
  end
  read_writer_region(section, case, mesh, plugin)
  return plugin
end

---@param case frt.Draft
---@param mesh frt.MeshFacts
---@param physics frt.Physics
---@return table[]
return function(case, mesh, physics)
  local plugins, files = {}, {}
  for _, given in ipairs(case.settings.plugins) do
    local section, kind, suffix = given.section, given.name:match("^([^-]*)%-?(.*)")
    if readers[kind] then
      local plugin = readers[kind](section, case, mesh, physics, suffix)
      plugin.kind, plugin.name, plugin.place = kind, given.name, section:place()
      if plugin.file and files[plugin.file] then
        section:fail("file", files[plugin.file] .. " already writes this file")
      end
      files[plugin.file or plugin] = section.label
      plugins[#plugins + 1] = plugin
    else
      section:dismiss()
      warn(case, section, nil, ("frtune has no %s plugin, so it writes nothing%s"):format(
        Section.quote(kind), Section.hint(kind, Section.sorted_keys(readers))))
    end
  end
  return plugins
end
