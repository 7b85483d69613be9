--- Kernels for plugins that want values away from the solution points.
---
--- Each takes one point at a time from solver/run/probe.c: its conserved variables, their gradient
--- if the plugin asks for it, and then the facts of the point that the plugin gives.
local frt = require "frtune"

local outputs = {}

---@class frt.Probe
---@field name string
---@field gradients boolean
---@field facts integer how many
---@field values integer how many
---@field at fun(u: frt.Real[], grad: frt.Real[][]?, facts: frt.Real[], t: frt.Real): frt.Real[]

local function slice(list, first, count)
  return table.move(list, first, first + count - 1, 1, {})
end

local function append(list, more)
  return table.move(more, 1, #more, #list + 1, list)
end

---@param physics frt.Physics
---@param probe frt.Probe
---@return frt.Kernel
local function probe_kernel(physics, probe)
  local nvars = physics.nvars
  local nstate = probe.gradients and nvars * (1 + physics.ndims) or nvars
  return frt.kernel(probe.name) {
    inputs = { frt.field("given", nstate + probe.facts), frt.constant "t" },
    outputs = { frt.field("values", probe.values) },
    body = function(q)
      local grad = probe.gradients
        and physics.gas.vector(function(k) return slice(q.given, k * nvars + 1, nvars) end) or nil
      local facts = slice(q.given, nstate + 1, probe.facts)
      return { values = probe.at(slice(q.given, 1, nvars), grad, facts, q.t) }
    end,
  }
end

--- Whether any of these functions of `q` reads a gradient. It runs each once, on numbers.
---@param physics frt.Physics
---@param functions (fun(q: table): frt.Real)[]
---@param t number
---@return boolean
function outputs.uses_gradients(physics, functions, t)
  local x = physics.sample_point
  local u = physics.initial(x)
  local grad = physics.viscous and physics.gas.vector(function() return u end) or nil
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

--- The facts are the position and the quadrature weight.
---@param physics frt.Physics
---@param integrands (fun(q: table): frt.Real)[]
---@param gradients boolean
---@param weighted boolean
---@return frt.Kernel
function outputs.integrands(physics, integrands, gradients, weighted)
  local ndims = physics.ndims
  return probe_kernel(physics, {
    name = "integrands", gradients = gradients, facts = ndims + 1, values = #integrands,
    at = function(u, grad, facts, t)
      local q, values = physics.variables(slice(facts, 1, ndims), t, u, grad), {}
      for i, integrand in ipairs(integrands) do
        values[i] = (weighted and facts[ndims + 1] or 1) * integrand(q)
      end
      return values
    end,
  })
end

local function moment(x, origin, force)
  local function about(i, j)
    return (x[i] - frt.number(origin[i])) * force[j] - (x[j] - frt.number(origin[j])) * force[i]
  end
  return #x == 2 and { about(1, 2) } or { about(2, 3), about(3, 1), about(1, 2) }
end

--- The force of pressure and then of viscosity, each followed by its moment if there is an origin.
--- The facts are the position and the outward normal times the point's share of the area.
---@param physics frt.Physics
---@param origin number[]?
---@param count integer of values
---@return frt.Kernel
function outputs.forces(physics, origin, count)
  local gas, ndims = physics.gas, physics.ndims
  return probe_kernel(physics, {
    name = "forces", gradients = physics.viscous, facts = 2 * ndims, values = count,
    at = function(u, grad, facts)
      local x, area = slice(facts, 1, ndims), slice(facts, ndims + 1, ndims)
      local forces, values = { gas.vector(function(i) return gas.state(u).p * area[i] end) }, {}
      forces[2] = grad and slice(physics.viscous_normal_flux(u, grad, area), 2, ndims)
      for _, force in ipairs(forces) do
        append(append(values, force), origin and moment(x, origin, force) or {})
      end
      return values
    end,
  })
end

--- The variables, and then the gradient of each. There are no facts.
---@param physics frt.Physics
---@param primitive boolean
---@param gradients boolean
---@return frt.Kernel
function outputs.samples(physics, primitive, gradients)
  local gas, nvars = physics.gas, physics.nvars
  return probe_kernel(physics, {
    name = "samples", gradients = gradients, facts = 0,
    values = gradients and nvars * (1 + physics.ndims) or nvars,
    at = function(u, grad)
      local state = gas.state(u)
      local values = primitive and gas.pack(state.rho, state.velocity, state.p) or append({}, u)
      grad = grad and primitive and gas.primitive_gradient(state, grad) or grad
      for v = 1, grad and nvars or 0 do
        append(values, gas.vector(function(k) return grad[k][v] end))
      end
      return values
    end,
  })
end

--- 1 for a position inside a region and 0 outside, for solver/run/region.c to interpret. Positions
--- come as the mesh holds them, with three coordinates each.
---@param inside fun(x: frt.Real[]): frt.Real
---@param ndims integer
---@return frt.Kernel
function outputs.region(inside, ndims)
  return frt.kernel "region" {
    inputs = { frt.field("x", 3) },
    outputs = { frt.field "inside" },
    body = function(q) return { inside = inside(slice(q.x, 1, ndims)) } end,
    lanes = 1,
    space = {},
  }
end

return outputs
