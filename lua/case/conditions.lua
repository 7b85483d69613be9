--- A case's initial condition, source terms and boundary conditions.
local frt = require "frtune"
local builtin_types = require "physics.boundaries"
local names = require "physics.names"
local Section = require "case.section"

local conditions = {}

local UNSUPPORTED_TYPES = {
  ["sub-in-ftpttang"] = "an inlet of total pressure and temperature",
  ["char-riem-inv-mass-flow"] = "a boundary of given mass flow",
}

local TYPE_FIELDS = {
  ghost = "function", wall = "function", viscous = "string", penalty = "boolean",
  values = "table", optional = "table", uniform = "table", navier_stokes = "boolean",
}

local VISCOUS_TERMS = { inside = true, wall = true, adiabatic = true }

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

local function check_initial(case, initial, mesh)
  local q, where = {}, {}
  for i, name in ipairs(names.coordinates(mesh.ndims)) do
    q[name], where[i] = mesh.point[i], ("%g"):format(mesh.point[i])
  end
  local values = initial(case.constants:scope(q))
  for i, key in ipairs(names.primitive(mesh.ndims)) do
    local value, positive = frt.value(values[i]), key == "rho" or key == "p"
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
  if type(given) ~= "function" and given:has("quad-deg") then
    given:refuse("quad-deg", "projecting the initial condition")
  end
  local initial = read_list(
    case, given, "initial", names.primitive(mesh.ndims), names.coordinates(mesh.ndims), {})
  check_initial(case, initial, mesh)
  return initial
end

---@param case frt.Draft
---@param ndims integer
---@return (fun(q: table): frt.Real[])?
function conditions.source(case, ndims)
  local keys, variables = names.conserved(ndims), with_time(ndims)
  table.move(keys, 1, #keys, #variables + 1, variables)
  table.move(names.primitive(ndims), 2, #keys, #variables + 1, variables)
  local options = { paste = true, default = case.settings.solver.is_lua and 0 or nil }
  return case.settings.source
    and read_list(case, case.settings.source, "source", keys, variables, options)
end

local function checked_state(section, field, make)
  return function(...)
    local state = make(...)
    if type(state) ~= "table" or not rawget(state, "conserved") then
      section:fail("type", field .. " must return a state, such as gas.primitive(rho, velocity, p)")
    end
    return state
  end
end

--- A user's own frt.BoundaryType.
local function own_type(section, given)
  local kind = {}
  for field, value in pairs(given) do
    if not TYPE_FIELDS[field] then
      section:fail("type", "unknown field " .. Section.quote(field)
        .. Section.hint(field, Section.sorted_keys(TYPE_FIELDS)))
    elseif type(value) ~= TYPE_FIELDS[field] then
      section:fail("type", field .. " must be a " .. TYPE_FIELDS[field])
    end
    kind[field] = type(value) == "function" and checked_state(section, field, value) or value
  end
  if not kind.ghost then
    section:fail("type", "needs the function ghost")
  elseif kind.viscous and not VISCOUS_TERMS[kind.viscous] then
    section:fail("type", "viscous must be 'inside', 'wall' or 'adiabatic'")
  end
  return kind
end

local function read_boundary(case, section, ndims)
  local name, kind = "own", section:get("type")
  if type(kind) == "table" then
    kind = own_type(section, kind)
  else
    name = section:choice("type", Section.sorted_keys(builtin_types), nil, UNSUPPORTED_TYPES)
    kind = builtin_types[name]
  end
  if kind.navier_stokes and not case.viscous then
    section:fail("type", "'" .. name .. "' is for the Navier-Stokes equations, not for Euler")
  end
  local values = {}
  local function read(keys, variables, default)
    for _, key in ipairs(keys or {}) do
      if key ~= "w" or ndims == 3 then
        local at = case.constants:read(section, key, variables, { default = default, paste = true })
        values[#values + 1] = { name = key, at = at }
      end
    end
  end
  read(kind.values, with_time(ndims))
  read(kind.optional, with_time(ndims), 0)
  read(kind.uniform, {})
  return { name = name, type = kind, values = values }
end

---@param case frt.Draft
---@param mesh frt.MeshFacts
---@return table<string, frt.BoundaryCondition>
function conditions.boundaries(case, mesh)
  local settings, result, spare = case.settings, {}, {}
  for name, section in pairs(settings.boundaries) do
    spare[name] = section
  end
  for _, name in ipairs(mesh.boundaries) do
    spare[name] = nil
  end
  local spare_names = Section.sorted_keys(spare)
  for _, name in ipairs(mesh.boundaries) do
    if not settings.boundaries[name] then
      local others = #spare_names > 0 and "; the mesh has no " .. table.concat(spare_names, ", ")
      error(("%s: the mesh's boundary '%s' has no condition: it needs %s%s"):format(
        settings.solver.file, name, settings.missing_boundary(name), others or ""), 0)
    end
    result[name] = read_boundary(case, settings.boundaries[name], mesh.ndims)
  end
  for _, name in ipairs(spare_names) do
    spare[name]:dismiss()
    table.insert(settings.warnings, spare[name]:place() .. ": the mesh has no such boundary")
  end
  return result
end

return conditions
