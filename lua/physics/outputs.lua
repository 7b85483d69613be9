--- What each plugin wants to know at a point. lua/plans/watchers.lua makes kernels of it.
local frt = require "frtune"
local lists = require "frtune.lists"

local outputs = {}

---@class frt.Place
---@field x frt.Real[]
---@field t frt.Real
---@field area frt.Real[]? on a boundary: the outward normal times the point's share of the area
---@field slope frt.Real[]? du/dt, if the watch wants it
---@field stored frt.Real[][]? the stored fields, and then each direction of their gradient

---@class frt.Watch
---@field name string its kind, as lua/plans/watchers.lua knows them
---@field count integer of its values
---@field gradients boolean
---@field slope boolean? whether it wants du/dt, which goes without gradients
---@field unfiltered boolean? whether it wants the state from before the entropy filter
---@field largest boolean? whether it wants each value's largest, which is not negative, for its sum
---@field fields { name: string, width: integer }[]? of a VTU file, which its values make up
---@field at fun(u: frt.Real[], grad: frt.Real[][]?, place: frt.Place): frt.Real[]
---@field stored integer? how many components of the field "stored" it wants
---@field averages integer? how many of those are averaged; its values are made of their sums
---@field sums string? the field that has those, and
---@field nsums integer? its components
---@field derive (fun(means: frt.Real[]): frt.Real[])? the functions of the averages

local function position_of(names, name)
  for v, other in ipairs(names) do
    if other == name then
      return v
    end
  end
  return false
end

local function slice(list, first, count)
  return table.move(list, first, first + count - 1, 1, {})
end

local function append(list, more)
  return table.move(more, 1, #more, #list + 1, list)
end

--- Whether any of these functions of `q` reads a gradient. It runs each once, on numbers.
---@param physics frt.Physics
---@param functions (fun(q: table): frt.Real)[]
---@param t number
---@return boolean
local function uses_gradients(physics, functions, t)
  local x = physics.sample_point
  local u = physics.initial(x)
  local grad = lists.of(physics.ndims, function() return u end)
  local q, found = physics.variables(x, t, u, grad), false
  local watched = setmetatable({}, {
    __index = function(_, name)
      found = found or rawget(q, name) ~= nil and name:match("^grad_") ~= nil
      return q[name]
    end,
  })
  for _, f in ipairs(functions) do
    f(watched)
  end
  return found
end

---@param physics frt.Physics
---@param integrands (fun(q: table): frt.Real)[]
---@param t number a time to try them at
---@param largest boolean
---@return frt.Watch
function outputs.integrands(physics, integrands, t, largest)
  return {
    name = "integrate", count = #integrands, gradients = uses_gradients(physics, integrands, t),
    largest = largest,
    at = function(u, grad, place)
      local q = physics.variables(place.x, place.t, u, grad)
      return lists.of(#integrands, function(i) return integrands[i](q) end)
    end,
  }
end

--- The terms of a norm of du/dt.
---@param physics frt.Physics
---@param norm number
---@return frt.Watch
function outputs.residuals(physics, norm)
  return {
    name = "residuals", count = physics.nvars, gradients = false, slope = true,
    largest = norm == math.huge,
    at = function(_, _, place)
      return lists.of(physics.nvars, function(v)
        local size = frt.abs(place.slope[v])
        return norm < math.huge and frt.pow(size, math.tointeger(norm) or norm) or size
      end)
    end,
  }
end

local function moment(x, origin, force)
  local function about(i, j)
    return (x[i] - frt.number(origin[i])) * force[j] - (x[j] - frt.number(origin[j])) * force[i]
  end
  return #x == 2 and { about(1, 2) } or { about(2, 3), about(3, 1), about(1, 2) }
end

--- The force of pressure and then of viscosity, each followed by its moment if there is an origin.
--- For a system with no momentum: the flux of each variable, and then its viscous flux.
---@param physics frt.Physics
---@param origin number[]?
---@param count integer of values
---@return frt.Watch
function outputs.forces(physics, origin, count)
  local momentum, pressure = physics.system.momentum, physics.own "pressure"
  return {
    name = "forces", count = count, gradients = physics.viscous,
    at = function(u, grad, place)
      local x, area = place.x, place.area
      local inviscid = momentum
        and lists.scale(pressure:number(physics.state(u), physics.constants), area)
        or lists.combine(area, physics.flux(u))
      local viscous, values = grad and physics.viscous_normal_flux(u, grad, area), {}
      viscous = viscous and momentum and lists.of(#momentum, function(i)
        return viscous[position_of(physics.names, momentum[i])]
      end) or viscous
      for _, force in ipairs { inviscid, viscous } do
        append(append(values, force), origin and moment(x, origin, force) or {})
      end
      return values
    end,
  }
end

--- The variables, and then the gradient of each.
---@param physics frt.Physics
---@param primitive boolean
---@param gradients boolean
---@return frt.Watch
function outputs.samples(physics, primitive, gradients)
  local nvars = physics.nvars
  return {
    name = "samples", gradients = gradients,
    count = gradients and nvars * (1 + physics.ndims) or nvars,
    at = function(u, grad)
      local values = primitive and physics.primitive(u) or append({}, u)
      grad = grad and primitive and physics.primitive_gradient(u, grad) or grad
      for v = 1, grad and nvars or 0 do
        append(values, lists.of(#grad, function(k) return grad[k][v] end))
      end
      return values
    end,
  }
end

--- The fields of a VTU file: where the components of each are among the primitive variables.
--- Vectors have three components, and a gradient has three for each of its field's.
---@param physics frt.Physics
---@return { name: string, variables: (integer|false)[] }[]
local function vtu_fields(physics)
  local names = physics.primitive_names
  local given = physics.system.fields or lists.of(#names, function(v)
    return { names[v], names[v] }
  end)
  return lists.of(#given, function(i)
    local name, parts = table.unpack(given[i])
    local variables = type(parts) == "string" and { position_of(names, parts) }
      or lists.of(3, function(k) return position_of(names, parts[k]) end)
    return { name = name, variables = variables }
  end)
end

---@param physics frt.Physics
---@param gradients boolean
---@return frt.Watch
function outputs.fields(physics, gradients)
  local fields, variables = {}, {}
  for i, field in ipairs(vtu_fields(physics)) do
    fields[i] = { name = field.name, width = #field.variables }
    append(variables, field.variables)
  end
  append(fields, lists.of(gradients and #fields or 0, function(i)
    return { name = fields[i].name .. "Gradient", width = 3 * fields[i].width }
  end))
  return {
    name = "fields", count = (gradients and 4 or 1) * #variables, gradients = gradients,
    fields = fields,
    at = function(u, grad)
      local primitive = physics.primitive(u)
      local values = lists.of(#variables, function(i) return primitive[variables[i]] or 0 end)
      grad = grad and physics.primitive_gradient(u, grad)
      for i = 1, grad and #variables or 0 do
        append(values, lists.of(3, function(k) return grad[k] and grad[k][variables[i]] or 0 end))
      end
      return values
    end,
  }
end

--- 1 for a position inside a region and 0 outside, for solver/run/region.c to interpret. Positions
--- come as the mesh holds them, with three coordinates each, and with whether each of the region's
--- solids holds them.
---@param inside fun(x: frt.Real[], in_solids: frt.Real[]?): frt.Real
---@param ndims integer
---@param nsolids integer
---@return frt.Kernel
function outputs.region(inside, ndims, nsolids)
  return frt.kernel "region" {
    inputs = { frt.field("x", 3), nsolids > 0 and frt.field("solids", nsolids) or nil },
    outputs = { frt.field "inside" },
    body = function(q)
      return { inside = inside(slice(q.x, 1, ndims), nsolids > 0 and q.solids or nil) }
    end,
    lanes = 1,
    space = {},
  }
end

return outputs
