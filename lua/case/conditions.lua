--- A case's initial condition, source terms and boundary conditions.
local frt = require "frtune"
local lists = require "frtune.lists"
local names = require "physics.names"
local read_steering = require "case.steering"
local Section = require "case.section"
local system = require "case.system"

local conditions = {}

--- Those of a gas's boundaries that are the same everywhere, and so can be checked here.
local POSITIVE = { pt = true, cpTt = true, cpTw = true }

local function with_time(ndims)
  local variables = names.coordinates(ndims)
  variables[#variables + 1] = "t"
  return variables
end

--- One function of `q` that gives a list of the values called `keys`, from a section of them or
--- from a user's function that returns a table of them.
local function read_list(case, given, name, keys, variables, options)
  if type(given) ~= "function" then
    local parts = {}
    for i, key in ipairs(keys) do
      parts[i] = case.constants:read(given, key, variables, options)
    end
    given:spare_zeros(case.gas and { "w", "rhow" } or {})
    return function(q)
      local list = {}
      for i, part in ipairs(parts) do
        list[i] = part(q)
      end
      return list
    end
  end
  local top = case.settings.solver
  return function(q)
    local result, list, known = given(q), {}, {}
    if type(result) ~= "table" or frt.is_real(result) then
      top:fail(name, "must return a table with " .. table.concat(keys, ", "))
    end
    for i, key in ipairs(keys) do
      known[key] = true
      list[i] = result[key] or options.default
      if not frt.is_real(list[i]) then
        top:fail(name, ("gives %s for %s"):format(Section.quote(result[key]), key))
      end
    end
    for key in pairs(result) do
      if not known[key] then
        top:fail(name, ("gives %s, which is none of %s"):format(
          Section.quote(key), table.concat(keys, ", ")))
      end
    end
    return list
  end
end

--- Raises an error unless the initial condition is a valid state at the mesh's sample point.
---@param case frt.Draft
---@param initial fun(q: table): frt.Real[]
---@param mesh frt.MeshFacts
function conditions.check_initial(case, initial, mesh)
  local q, where = {}, {}
  for i, name in ipairs(names.coordinates(mesh.ndims)) do
    q[name], where[i] = mesh.point[i], ("%g"):format(mesh.point[i])
  end
  local values = initial(case.constants:scope(q))
  local is_positive = lists.set_of(case.system.positive or {})
  for i, key in ipairs(case.system.primitives or case.system.variables) do
    local value, positive = frt.value(values[i]), is_positive[key]
    if not Section.to_number(value) or positive and value <= 0 then
      local given = case.settings.initial
      local place = type(given) == "function" and case.settings.solver:place("initial")
        or given:place(key)
      error(("%s: %s is %s at (%s); it must be %s"):format(
        place, key, value ~= value and "NaN" or ("%g"):format(value), table.concat(where, ", "),
        positive and "positive" or "finite"), 0)
    end
  end
end

---@param case frt.Draft
---@param mesh frt.MeshFacts
---@return fun(q: table): frt.Real[]
function conditions.initial(case, mesh)
  local given = case.settings.initial
  local keys = case.system.primitives or case.system.variables
  return read_list(case, given, "initial", keys, names.coordinates(mesh.ndims), {})
end

---@param case frt.Draft
---@param ndims integer
---@return (fun(q: table): frt.Real[])?
function conditions.source(case, ndims)
  local keys = case.system.variables
  local variables = lists.join { with_time(ndims), names.of_state(case.system) }
  local options = { paste = true, default = case.settings.solver.is_lua and 0 or nil }
  return case.settings.source
    and read_list(case, case.settings.source, "source", keys, variables, options)
end

local function read_boundary(case, section, boundary, mesh)
  local ndims = mesh.ndims
  local name, kind = system.boundary_type(case, section, ndims)
  if not kind or not section:sound("type") then
    -- Which other keys it takes is not known.
    for _, entry in ipairs(section.entries) do
      section:spare { entry.key }
    end
    return nil
  end
  local values = {}
  local function read(keys, variables, default)
    for _, key in ipairs(keys or {}) do
      local at = case.constants:read(section, key, variables, { default = default, paste = true })
      values[#values + 1] = { name = key, at = at }
      local is_checked = case.gas and #variables == 0 and POSITIVE[key] and section:sound(key)
      if is_checked and frt.value(at(case.constants:scope {})) <= 0 then
        section:reject(key, "must be above 0")
      end
    end
  end
  read(kind.values, with_time(ndims))
  read(kind.optional, with_time(ndims), 0)
  read(kind.uniform, {})
  section.subject = ("a boundary of type '%s' in %dD"):format(name, ndims)
  section:spare_zeros(kind.zero or {})
  return {
    name = name, place = section:place("type"), type = kind, values = values,
    steering = kind.steered and read_steering(case, section, boundary, kind.steered, mesh),
  }
end

--- Deals with the conditions that are for no boundary, and gives the names that the mesh lacks.
local function check_placement(settings, mesh)
  local outer, inner, spare = lists.set_of(mesh.boundaries), lists.set_of(mesh.inner), {}
  for _, name in ipairs(Section.sorted_keys(settings.boundaries)) do
    local section = settings.boundaries[name]
    if inner[name] and outer[name] then
      section:reject(nil, "some faces of this group lie between two elements, where no condition "
        .. "can hold: take them out of it, or cut the mesh open along them")
    elseif inner[name] then
      section:reject_all("the faces of this group are periodic or lie between two elements, where "
        .. "no condition can hold")
    elseif not outer[name] then
      section:dismiss()
      section:warn(nil, "has no effect, since the mesh has no such boundary")
      spare[#spare + 1] = name
    end
  end
  return spare
end

---@param case frt.Draft
---@param mesh frt.MeshFacts
---@return table<string, frt.BoundaryCondition>
function conditions.boundaries(case, mesh)
  local settings, result = case.settings, {}
  local spare = check_placement(settings, mesh)
  for _, name in ipairs(mesh.boundaries) do
    if settings.boundaries[name] then
      result[name] = read_boundary(case, settings.boundaries[name], name, mesh)
    else
      local others = #spare > 0 and "; the mesh has no " .. table.concat(spare, ", ") or ""
      settings.findings:refuse(nil,
        ("%s: the mesh's boundary '%s' has no condition: it needs %s%s"):format(
          settings.solver.file, name, settings.missing_boundary(name), others))
    end
  end
  return result
end

return conditions
