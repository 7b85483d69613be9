-- The relay: in one launch, each owner posts the common flux and the other side waits for it.
-- kernels/graph/graph.h has the rules, and solver/flow/relay.c chooses and orders the elements.
local arrays = require "plans.arrays"
local frt = require "frtune"
local lists = require "frtune.lists"
local scheme = require "plans.scheme"

local relay = {}

local IN_RELAY = 4 -- the flag of a link whose owner is in the same launch
local IN_CACHE = 0 -- the share of its bytes that count, for a slot that has just been written
local LEAST_SHARE = 0.85 -- the rest take two kernels, and run before and after it
local LEAST_POINTS = 15000 -- for each multiprocessor, to make up for those further launches
local LEAST_VALUES = 128 -- in an element: a small one has little to do while it waits
local HIGHEST_ORDER = 6

relay.OUTPUTS = { "flux.posted", "flux.cleared" }

--- Whether the scheme and the device allow one.
---@param plan frt.Plan
---@return boolean
function relay.is_possible(plan)
  local device = plan.device
  return scheme.can_be_one_sided(plan.physics)
    and (device.backend == "cpu" or device.backend == "cuda" and device.capability >= 70)
end

---@param plan frt.Plan
---@param share number of the elements, those that it would take
---@return boolean
function relay.is_worth_trying(plan, share)
  return share >= LEAST_SHARE and relay.is_possible(plan)
end

--- Whether it may be expected to win with untuned kernels, by measurements on an H200.
---@param plan frt.Plan
---@return boolean
function relay.is_likely_best(plan)
  local physics, method = plan.physics, plan.physics.method
  local is_plain = not (next(method.volume_rules) or next(method.points.face_rules)
    or method.viscosity or method.entropy or physics.two_point)
  return plan.device.is_gpu and plan.precision == "f64" and physics.ndims == 3 and is_plain
    and plan.order <= HIGHEST_ORDER and physics.nvars * plan.most_points >= LEAST_VALUES
    and plan.points >= LEAST_POINTS * plan.device.units
end

--- The array "flux" in its three roles.
---@param physics frt.Physics
---@return frt.Operand[]
function relay.operands(physics)
  local roles = { "posted", "awaited", "cleared" }
  return lists.of(#roles, function(i)
    local valid = arrays.changes(physics, 1)
    local operand = frt.slots("flux." .. roles[i], { components = #valid, valid = valid })
    operand.relay = roles[i]
    return operand
  end)
end

--- The common flux of an element that has formed it on the faces that it owns.
---@param group frt.Group
---@param own frt.Real[]
---@param q table
---@return frt.CommonFlux
function relay.common_flux(group, own, q)
  local function on(faces)
    return faces == group.owned and own or q["flux.awaited"]:read(q.owner, faces, IN_CACHE)
  end
  return { on = on, inward = group.not_owned, parts = { group.owned, group.not_owned } }
end

--- A slot whose owner is in another launch is not cleared, as that reads it again.
---@param group frt.Group
---@param own frt.Real[]
---@param q table
---@param outputs table
function relay.add_outputs(group, own, q, outputs)
  local blanks = frt.on_faces(q.owner, group.not_owned, lists.of(#own, function() return 0 end))
  outputs["flux.posted"] = frt.on_faces(q.mine, group.owned, own)
  outputs["flux.cleared"] = frt.only_when(q.owner:flag(IN_RELAY, group.not_owned), blanks)
end

return relay
