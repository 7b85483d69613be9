--- The fields of an exported file: those of a solution or of a file of averages, what follows from
--- them in the volume or on a wall, and the user's own.
local derivative = require "frtune.derivative"
local frt = require "frtune"
local lists = require "frtune.lists"
local names = require "physics.names"
local outputs = require "physics.outputs"

local exported = {}

---@class frt.ExportSettings
---@field stored string[]? the fields of an average, or of a region's solution
---@field is_average boolean
---@field on_walls boolean
---@field gradients boolean
---@field own { name: string, at: fun(q: table): frt.Real }[]
---@field free_stream number[]? its density, speed and pressure
---@field needs_only_velocity boolean whether the viscous stress does

--- A flow as far as a file gives it.
---@class frt.KnownFlow
---@field q table for the user's expressions
---@field u frt.Real[]? the variables, if all are known or the stress needs no more
---@field grad frt.Real[][]?
---@field pressure frt.Real?

--- What expressions call a stored field.
---@param field string
---@return string
function exported.name_of(field)
  return field:match("^avg%-(.+)") or field:match("^fun%-avg%-(.+)") or (field:gsub("%-", "_"))
end

local function in_space(vector)
  return lists.of(3, function(k) return vector[k] or 0 end)
end

local function gradient_of(q, name, ndims)
  local keys = names.gradients({ name }, ndims)
  return lists.of(ndims, function(k) return rawget(q, keys[k]) end)
end

--- The primitive variables that make the system's field "Velocity", if it has one.
local function velocity_names(physics)
  for _, field in ipairs(physics.system.fields or {}) do
    if field[1] == "Velocity" and type(field[2]) == "table" and #field[2] == physics.ndims then
      return field[2]
    end
  end
  return nil
end

local function has_all(q, keys)
  for _, key in ipairs(keys or {}) do
    if not rawget(q, key) then
      return false
    end
  end
  return keys ~= nil
end

---@return frt.KnownFlow
local function of_solution(physics, settings, u, grad, place, add)
  local plain = outputs.fields(physics, settings.gradients)
  local values, first = plain.at(u, settings.gradients and grad or nil), 1
  for _, field in ipairs(plain.fields) do
    add(field.name, table.move(values, first, first + field.width - 1, 1, {}))
    first = first + field.width
  end
  local pressure = physics.own "pressure"
  return {
    q = physics.variables(place.x, place.t, u, grad), u = u, grad = grad,
    pressure = pressure and pressure:number(physics.state(u), physics.constants),
  }
end

--- A region's variables and their gradient. That is the file's, or else each element's own.
local function region_state(physics, settings, rows)
  local at = {}
  for i, field in ipairs(settings.stored) do
    at[field] = i
  end
  local variables, ndims = physics.names, physics.ndims
  return lists.of(#variables, function(v) return rows[1][at[variables[v]]] end),
    lists.of(ndims, function(k)
      return lists.of(#variables, function(v)
        local written = at[names.gradients({ variables[v] }, ndims)[k]]
        return written and rows[1][written] or rows[k + 1][at[variables[v]]]
      end)
    end)
end

--- The state of the mean primitive variables. One that the stress does not depend on may be absent.
local function mean_state(physics, settings, q)
  local keys, ndims = physics.primitive_names, physics.ndims
  if not has_all(q, settings.needs_only_velocity and velocity_names(physics) or keys) then
    return nil
  end
  local w = lists.of(#keys, function(v) return rawget(q, keys[v]) or 1 end)
  local u = physics.conserved(w)
  return u, lists.of(ndims, function(k)
    return derivative(u, w, lists.of(#keys, function(v)
      return gradient_of(q, keys[v], ndims)[k] or 0
    end))
  end)
end

---@return frt.KnownFlow
local function of_averages(physics, settings, place, add)
  local q, rows = physics.variables(place.x, place.t), place.stored
  for i, field in ipairs(settings.stored) do
    local name = exported.name_of(field)
    add(field, { rows[1][i] })
    q[name] = rows[1][i]
    for k, key in ipairs(names.gradients({ name }, physics.ndims)) do
      q[key] = rows[k + 1][i]
    end
    if settings.gradients then
      add(field .. "Gradient", in_space(gradient_of(q, name, physics.ndims)))
    end
  end
  local velocity = velocity_names(physics)
  if has_all(q, velocity) then
    add("Velocity", in_space(lists.of(#velocity, function(i) return q[velocity[i]] end)))
  end
  local u, grad = mean_state(physics, settings, q)
  return { q = q, u = u, grad = grad, pressure = physics.system.momentum and rawget(q, "p") }
end

--- Q is half of the rotation's square less the strain's.
local function add_vortices(physics, q, add)
  local velocity, ndims = velocity_names(physics), physics.ndims
  if not has_all(q, velocity) then
    return
  end
  local a = lists.of(3, function(i)
    return in_space(velocity[i] and gradient_of(q, velocity[i], ndims) or {})
  end)
  local transposed = lists.of(3, function(i) return lists.of(3, function(k) return a[k][i] end) end)
  add("Vorticity", { a[3][2] - a[2][3], a[1][3] - a[3][1], a[2][1] - a[1][2] })
  add("Q", { -0.5 * frt.dot(lists.join(a), lists.join(transposed)) })
end

--- The normal points out of the flow, and the shear is what the flow does to the wall.
local function add_wall(physics, settings, flow, area, add)
  local n, stream = lists.scale(frt.rsqrt(frt.dot(area, area)), area), settings.free_stream
  local dynamic = stream and frt.number(0.5 * stream[1] * stream[2] ^ 2)
  add("Normal", in_space(n))
  if flow.pressure and stream then
    add("Cp", { (flow.pressure - frt.number(stream[3])) / dynamic })
  end
  local momentum = physics.system.momentum
  if not (flow.u and physics.viscous and momentum) then
    return
  end
  local flux = physics.state(physics.viscous_normal_flux(flow.u, flow.grad, n))
  local stress = lists.of(#momentum, function(i) return flux[momentum[i]] end)
  local shear = lists.subtract(stress, lists.scale(frt.dot(stress, n), n))
  add("WallShear", in_space(shear))
  if stream then
    add("Cf", { frt.sqrt(frt.dot(shear, shear)) / dynamic })
  end
end

---@param physics frt.Physics
---@param settings frt.ExportSettings
---@return frt.Watch
function exported.watch(physics, settings)
  local function evaluate(u, grad, place)
    local fields, values, seen = {}, {}, {}
    local function add(name, components)
      if seen[name] then
        error(("--field %s: the file already has a field of that name"):format(name), 0)
      end
      fields[#fields + 1], seen[name] = { name = name, width = #components }, true
      table.move(components, 1, #components, #values + 1, values)
    end
    if settings.stored and not settings.is_average then
      u, grad = region_state(physics, settings, place.stored)
    end
    local flow = settings.is_average and of_averages(physics, settings, place, add)
      or of_solution(physics, settings, u, grad, place, add)
    add_vortices(physics, flow.q, add)
    if settings.on_walls then
      add_wall(physics, settings, flow, place.area, add)
    end
    for _, field in ipairs(settings.own) do
      add(field.name, { field.at(flow.q) })
    end
    return values, fields
  end

  local x, stored = physics.sample_point, #(settings.stored or {})
  local function rows(count, row) return lists.of(count, function() return row end) end
  local u = physics.initial(x)
  local values, fields = evaluate(u, rows(#x, u),
    { x = x, t = 0, area = rows(#x, 1), stored = rows(1 + #x, rows(stored, 1)) })
  return {
    name = "export", count = #values, fields = fields, gradients = not settings.stored,
    stored = settings.stored and stored, at = function(...) return (evaluate(...)) end,
  }
end

return exported
