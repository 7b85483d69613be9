-- The stages of the flux reconstruction scheme, from which every plan is composed.
--
-- One side of each interface is its owner: the side whose gradient counts the more, which is the
-- left unless beta is negative. The owner of a boundary face is its element. Each side works out
-- its share of the common flux along its own normal; a side's flux is its share less the other's.
local frt = require "frtune"
local geometry = require "plans.geometry"
local lists = require "frtune.lists"
local operators = require "plans.operators"
local split = require "plans.split"
local viscosity = require "plans.viscosity"

local scheme = {}

--- The flags of a link, as solver/flow/domain.h has them.
scheme.OWNS, scheme.ON_BOUNDARY, scheme.SENDS_STATE = 0, 1, 2

--- The share of a slot's bytes that counts for each side, where both read it.
local SHARED = 0.5
scheme.SHARED = SHARED

--- How much the owner's viscous flux counts, and the other side's state in the common state.
---@param physics frt.Physics
---@return number
function scheme.owner_weight(physics)
  return physics.viscous and 0.5 + math.abs(physics.beta) or 1
end

--- Whether only one side of an interface need send its state, and only the other its flux.
---@param physics frt.Physics
---@return boolean
function scheme.can_be_one_sided(physics)
  return scheme.owner_weight(physics) == 1
end

--- The owner's weight for one side, which `owns` is 1 or 0 for.
---@param physics frt.Physics
---@param owns frt.Real
---@return frt.Real
function scheme.weight(physics, owns)
  local weight = scheme.owner_weight(physics)
  return weight == 0.5 and weight or frt.select(owns, weight, 1 - weight)
end

--- The common state on all faces, from what both sides have put in their slots.
---@param plan frt.Plan
---@param element frt.Element
---@param q table
---@return frt.CommonState
function scheme.common_state(plan, element, q)
  local faces = operators.all_faces(element)
  local common = { faces = faces, weights = lists.of(#faces, function() return 1 end) }
  if plan.one_sided then
    common.given = q.state:read(q.donor, nil, SHARED)
    return common
  end
  local own, other = q.state:read(q.mine, nil, SHARED), q.state:read(q.theirs, nil, SHARED)
  local weight = scheme.weight(plan.physics, q.mine:flag(scheme.OWNS))
  common.given = lists.add(own, lists.scale(weight, lists.subtract(other, own)))
  return common
end

---@param metrics frt.Metrics
---@param reference frt.Real[][] the gradient in reference coordinates
---@return frt.Real[][]
function scheme.to_physical(metrics, reference)
  return lists.of(#reference, function(i)
    local factors = lists.of(#reference, function(k)
      return metrics.rcpdjac * metrics.smats[k][i]
    end)
    return lists.combine(factors, reference)
  end)
end

--- The physical gradient of each element's own polynomials.
---@param element frt.Element
---@param metrics frt.Metrics
---@param values frt.Real[]
---@return frt.Real[][]
function scheme.own_gradient(element, metrics, values)
  return scheme.to_physical(metrics, operators.gradient(element, values, { faces = {} }))
end

--- The corrected physical gradient, for elements that own any faces. A system with no viscous flux
--- has no common state to correct it with.
---@param plan frt.Plan
---@param element frt.Element
---@param metrics frt.Metrics
---@param q table
---@return frt.Real[][]
function scheme.gradient(plan, element, metrics, q)
  if not plan.physics.viscous then
    return scheme.own_gradient(element, metrics, q.y)
  end
  local common = scheme.common_state(plan, element, q)
  return scheme.to_physical(metrics, operators.gradient(element, q.y, common))
end

--- In the split form it is the viscous flux alone, and nil if there is none.
---@param physics frt.Physics
---@param metrics frt.Metrics
---@param u frt.Real[]
---@param grad frt.Real[][]?
---@param epsilon frt.Real? the artificial viscosity
---@return frt.Real[][]?
function scheme.transformed_flux(physics, metrics, u, grad, epsilon)
  if physics.two_point and not grad then
    return nil
  end
  local flux = physics.two_point and physics.viscous_flux(u, grad) or physics.flux(u, grad)
  flux = lists.of(#flux, function(k) return viscosity.add(flux[k], epsilon, grad and grad[k]) end)
  return lists.of(physics.ndims, function(k) return lists.combine(metrics.smats[k], flux) end)
end

--- One side's view of a face.
---@class frt.Side
---@field owns frt.Real 1 or 0
---@field own frt.Real[]
---@field other frt.Real[]
---@field grad frt.Real[][]?
---@field epsilon frt.Real? its artificial viscosity
---@field normal frt.Real[] scaled by the area

--- A side's share of the common flux, scaled by the area.
---@param physics frt.Physics
---@param side frt.Side
---@return frt.Real[]
function scheme.flux_share(physics, side)
  local n, area = geometry.unit(side.normal)
  local flux
  if physics.is_sided and physics.viscous and physics.beta < 0 then -- the owner is on the right
    flux = lists.scale(-1, physics.riemann(side.other, side.own, lists.scale(-1, n)))
  else
    flux = physics.riemann(side.own, side.other, n)
  end
  if physics.viscous then
    flux = lists.add(flux, physics.penalty(side.own, side.other))
  end
  flux = lists.of(#flux, function(v) return frt.select(side.owns, area * flux[v], 0) end)
  if not physics.viscous then
    return flux
  end
  local viscous = physics.viscous_normal_flux(side.own, side.grad, side.normal)
  if side.epsilon then
    viscous = viscosity.add(viscous, side.epsilon, lists.combine(side.normal, side.grad))
  end
  return lists.add(flux, lists.scale(scheme.weight(physics, side.owns), viscous))
end

--- The whole common flux of an inviscid system, which either side works out as the owner would.
---@param physics frt.Physics
---@param side frt.Side
---@return frt.Real[]
function scheme.whole_flux(physics, side)
  local function pick(a, b)
    return lists.of(#a, function(v) return frt.select(side.owns, a[v], b[v]) end)
  end
  local sign = frt.select(side.owns, 1, -1)
  local n, area = geometry.unit(lists.scale(sign, side.normal))
  local flux = physics.riemann(pick(side.own, side.other), pick(side.other, side.own), n)
  return lists.scale(sign * area, flux)
end

--- The common flux, from the shares in the slots.
---@param plan frt.Plan
---@param q table
---@param not_owned integer[]? in a one-sided plan, the faces not owned, if they are known
---@return frt.CommonFlux
function scheme.shared_flux(plan, q, not_owned)
  local function on(faces)
    if not plan.one_sided then
      local own, other = q.flux:read(q.mine, faces, SHARED), q.flux:read(q.theirs, faces, SHARED)
      return lists.subtract(own, other)
    end
    local sign = not_owned and 1 or frt.select(q.owner:flag(scheme.OWNS, faces), 1, -1)
    return lists.scale(sign, q.flux:read(q.owner, faces, SHARED))
  end
  return { on = on, inward = not_owned or {} }
end

--- -J du/dt; without `common`, all but that flux's part.
---@param physics frt.Physics
---@param element frt.Element
---@param metrics frt.Metrics
---@param flux frt.Real[][]? transformed
---@param q table
---@param common? frt.CommonFlux
---@param rule? frt.OnRule at whose points `flux` is
---@return frt.Real[]
function scheme.residual(physics, element, metrics, flux, q, common, rule)
  local divergence = flux and operators.divergence(element, flux, common, rule)
    or common and operators.correction(element, common)
  if physics.two_point then
    local volume = split.volume(physics, element, metrics, q.y)
    divergence = divergence and lists.add(volume, divergence) or volume
  end
  if not physics.source then
    return divergence
  end
  local source = physics.source(q.y, q.coords, q.t)
  return lists.subtract(divergence, lists.scale(metrics.jacobian, source))
end

--- du/dt.
---@param metrics frt.Metrics
---@param residual frt.Real[]
---@return frt.Real[]
function scheme.slope(metrics, residual)
  return lists.scale(-metrics.rcpdjac, residual)
end

--- The array for the state that a stage ends with: another, where its last kernel reads "state".
---@param plan frt.Plan
---@return string
function scheme.next_state(plan)
  return plan.cut == "stored" and not plan.relays and "state" or "next_state"
end

--- The output that puts a state on the faces, for the neighbours that will want it.
---@param plan frt.Plan
---@param element frt.Element
---@param u frt.Real[]
---@param q table
---@return frt.Write
function scheme.send_state(plan, element, u, q)
  local values = operators.to_faces(element, operators.all_faces(element), u)
  if not plan.one_sided then
    return frt.on_faces(q.mine, nil, values)
  end
  local write = frt.on_faces(q.outgoing, nil, values)
  return frt.only_when(q.outgoing:flag(scheme.SENDS_STATE), write, 0.5)
end

--- One Runge-Kutta stage. `z` gathers the solution and `y` is the next stage's input, so after the
--- last stage the two are equal. `old` keeps the solution at the start of the step.
---@param plan frt.Plan
---@param slope frt.Real[]
---@param q table
---@return table outputs
function scheme.update(plan, slope, q)
  if plan.shu_osher then
    local z = lists.of(#slope, function(v)
      local from = frt.select(q.first, q.z[v], q.z[v] + q.from_old * (q.old[v] - q.z[v]))
      return from + q.hb * slope[v]
    end)
    return { y = z, z = z, old = frt.only_when(q.first, q.z, 1 / plan.stages) }
  end
  local outputs = { z = lists.add(q.z, lists.scale(q.hb, slope)) }
  outputs.y = lists.of(#slope, function(v)
    local from = plan.classical and frt.select(q.from_old, q.old[v], q.z[v]) or q.z[v]
    return from + q.ha * slope[v]
  end)
  if plan.classical or plan.adaptive then
    outputs.old = frt.only_when(q.first, q.z, 1 / plan.stages)
  end
  if plan.adaptive then
    outputs.err = lists.of(#slope, function(v)
      return frt.select(q.first, 0, q.err[v]) + q.he * slope[v]
    end)
  end
  return outputs
end

--- The names of `update`'s outputs.
---@param plan frt.Plan
---@return string[]
function scheme.registers(plan)
  local names = { "y", "z" }
  names[#names + 1] = (plan.classical or plan.adaptive or plan.shu_osher) and "old" or nil
  names[#names + 1] = plan.adaptive and "err" or nil
  return names
end

return scheme
