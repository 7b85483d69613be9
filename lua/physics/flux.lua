--- The fluxes of the Euler and Navier-Stokes equations at one point.
local frt = require "frtune"

---@class frt.Transport
---@field mu frt.Real
---@field Pr frt.Real
---@field cpTref frt.Real? with cpTs, for Sutherland's law
---@field cpTs frt.Real?

--- The kinematic viscosity as a function of the state.
---@param gas frt.Gas
---@param transport frt.Transport
---@return fun(state: frt.State): frt.Real
local function kinematic_viscosity(gas, transport)
  local reference, offset = transport.cpTref, transport.cpTs
  if not reference then
    return function(state) return transport.mu * state.volume end
  end
  local cpT_per_pv = gas.gamma / gas.gamma_minus_one
  local scale = transport.mu * (reference + offset) / (reference * frt.sqrt(reference))
  return function(state)
    local cpT = cpT_per_pv * state.p * state.volume
    return scale * frt.sqrt(cpT) * (cpT / (cpT + offset)) * state.volume
  end
end

--- A symmetric tensor from its upper triangle.
---@param gas frt.Gas
---@param entry fun(k: integer, i: integer): frt.Real
---@return frt.Real[][]
local function symmetric(gas, entry)
  return gas.vector(function(k)
    return gas.vector(function(i) return entry(math.min(k, i), math.max(k, i)) end)
  end)
end

--- The fluxes of a gas, which is inviscid if `transport` is nil.
---@param gas frt.Gas
---@param transport frt.Transport?
---@return frt.Fluxes
return function(gas, transport)
  ---@class frt.Fluxes
  local fluxes = {}
  local viscosity = transport and kinematic_viscosity(gas, transport)
  local conduction = transport and gas.gamma / transport.Pr

  --- `pressure`, if there is one, minus the viscous stress.
  local function stress(state, grad, pressure)
    local g = gas.scaled_velocity_gradient(state, grad)
    local minus_nu = -viscosity(state)
    local divergence = g[1][1]
    for k = 2, gas.ndims do
      divergence = divergence + g[k][k]
    end
    local isotropic = minus_nu * (-2 / 3) * divergence
    if pressure then
      isotropic = pressure + isotropic
    end
    return symmetric(gas, function(k, i)
      if k == i then
        return isotropic + (2 * minus_nu) * g[k][k]
      end
      return minus_nu * (g[k][i] + g[i][k])
    end)
  end

  --- The heat flux is minus the conductivity times this vector, which is density times the
  --- gradient of internal energy.
  local function heating(state, grad)
    local g = gas.scaled_velocity_gradient(state, grad)
    local specific_energy = state.E * state.volume
    return gas.vector(function(k)
      local sum = grad[k][gas.nvars] - specific_energy * grad[k][1]
      for i = 1, gas.ndims do
        sum = sum - state.velocity[i] * g[k][i]
      end
      return sum
    end)
  end

  --- The inviscid flux: entry [k][v] is that of variable v along x_k.
  ---@param state frt.State
  ---@return frt.Real[][]
  function fluxes.inviscid(state)
    local momentum = symmetric(gas, function(k, i)
      local carried = state.momentum[k] * state.velocity[i]
      return k == i and carried + state.p or carried
    end)
    return gas.vector(function(k)
      return gas.pack(state.momentum[k], momentum[k], (state.E + state.p) * state.velocity[k])
    end)
  end

  --- The inviscid and the viscous flux together.
  ---@param state frt.State
  ---@param grad frt.Real[][]
  ---@return frt.Real[][]
  function fluxes.total(state, grad)
    local force = stress(state, grad, state.p)
    local heat = heating(state, grad)
    local conductivity = conduction * viscosity(state)
    local momentum = symmetric(gas, function(k, i)
      return state.momentum[k] * state.velocity[i] + force[k][i]
    end)
    return gas.vector(function(k)
      local work = frt.dot(force[k], state.velocity) + state.E * state.velocity[k]
      return gas.pack(state.momentum[k], momentum[k], work - conductivity * heat[k])
    end)
  end

  --- The viscous flux along n.
  ---@param state frt.State
  ---@param grad frt.Real[][]
  ---@param n frt.Real[]
  ---@param adiabatic boolean? leaves out the conduction of heat
  ---@return frt.Real[]
  function fluxes.viscous_normal(state, grad, n, adiabatic)
    local force = stress(state, grad)
    local traction = gas.vector(function(i) return frt.dot(force[i], n) end)
    local energy = frt.dot(traction, state.velocity)
    if not adiabatic then
      energy = energy - conduction * viscosity(state) * frt.dot(heating(state, grad), n)
    end
    return gas.pack(0, traction, energy)
  end

  return fluxes
end
