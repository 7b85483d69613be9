--- The options of `frtune export`, as the first plugin of its case.
local frt = require "frtune"
local exported = require "physics.exported"
local lists = require "frtune.lists"
local literal = require "case.literal"
local names = require "physics.names"
local parts = require "case.plugin_parts"
local Section = require "case.section"

---@class frt.ExportRequest
---@field walls string?
---@field free_stream string?
---@field gradients boolean
---@field fields string[]
---@field stored string[] the fields of an average, or of a region's solution
---@field is_average boolean

local FAR_FIELDS = { "char-riem-inv", "sup-in-fa" }

local function read_walls(option, text, mesh)
  local walls = {}
  for name in (text and text .. "," or ""):gmatch("%s*(.-)%s*,") do
    walls[#walls + 1] = parts.boundary(option "--walls", nil, name, mesh)
  end
  return walls
end

local function read_fields(option, case, given, variables)
  return lists.of(#given, function(i)
    local name, text = given[i]:match("^%s*([%w_.+-]+)%s*=(.*)")
    if not name then
      option("--field"):reject(nil, "expected NAME=EXPRESSION, not " .. Section.quote(given[i]))
      return {}
    end
    local at = case.constants:compile(option("--field " .. name), nil, text, variables)
    return { name = name, at = at }
  end)
end

--- That of the first boundary that gives a whole state, at the start and at a point of the mesh.
local function far_field(case, physics, mesh)
  for _, kind in ipairs(case.gas and FAR_FIELDS or {}) do
    for _, name in ipairs(mesh.boundaries) do
      local given, q = { w = 0 }, physics.variables(mesh.point, case.time.tstart)
      local condition = case.boundaries[name]
      for _, value in ipairs(condition.name == kind and condition.values or {}) do
        given[value.name] = frt.value(value.at(q))
      end
      local speed = given.rho and math.sqrt(given.u ^ 2 + given.v ^ 2 + given.w ^ 2)
      if speed and speed > 0 then
        return { given.rho, speed, given.p }
      end
    end
  end
  return nil
end

local function read_free_stream(option, request)
  local stream = request.free_stream and literal.point(literal.parse(request.free_stream), 3)
  if request.free_stream and not (stream and stream[1] > 0 and stream[2] > 0) then
    option("--free-stream"):reject(nil, "expected a positive density, a positive speed and a "
      .. "pressure, such as 1,0.2,0.714")
  elseif stream and not request.walls then
    option("--free-stream"):warn(nil, "has no effect without --walls")
  end
  return stream
end

local function check_region(option, variables, has)
  for _, name in ipairs(variables) do
    if not has[name] then
      option("export"):reject(nil, "the file lacks the case's variable " .. name)
    end
  end
end

---@param case frt.Draft
---@param mesh frt.MeshFacts
---@return table[] plugins
return function(case, mesh)
  local request = mesh.export
  local function option(name)
    return Section.new {
      file = name, name = name, label = "", entries = {}, findings = case.settings.findings,
    }
  end
  for _, plugin in ipairs(case.settings.plugins) do
    plugin.section:dismiss()
  end
  case.settings.findings.warnings = {} -- which are of a run
  if not case.system then
    return {}
  end
  local variables = parts.flow_variables(case, mesh.ndims)
  if request.is_average then
    local stored = lists.of(#request.stored, function(i)
      return exported.name_of(request.stored[i])
    end)
    variables = lists.join {
      names.coordinates(mesh.ndims), { "t" }, stored, names.gradients(stored, mesh.ndims),
    }
  elseif #request.stored > 0 then
    check_region(option, case.system.variables, lists.set_of(request.stored))
  end
  local plugin = { kind = "export", name = "export", place = "export" }
  plugin.walls = read_walls(option, request.walls, mesh)
  local own = read_fields(option, case, request.fields, variables)
  local stream = read_free_stream(option, request)
  function plugin.equip(physics)
    stream = stream or far_field(case, physics, mesh)
    if request.walls and physics.system.momentum and not stream then
      option("--walls"):warn(nil, "Cp and Cf need --free-stream, since no boundary is a far field")
    end
    plugin.watch = exported.watch(physics, {
      stored = request.stored[1] and request.stored, is_average = request.is_average,
      on_walls = request.walls ~= nil, gradients = request.gradients, own = own,
      free_stream = stream, needs_only_velocity = case.viscosity_law == "none",
    })
  end
  local steerings = parts.steerings(case, mesh) -- for the values that they have come to
  for _, it in ipairs(steerings) do
    it.file, it.dataset = nil, nil
  end
  return lists.join { { plugin }, steerings }
end
