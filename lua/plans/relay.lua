-- The relay: in one launch, each owner posts the common flux and the other side waits for it.
-- kernels/graph/graph.h has the rules, and solver/flow/relay.c chooses and orders the elements.
local arrays = require "plans.arrays"
local frt = require "frtune"
local lists = require "frtune.lists"
local scheme = require "plans.scheme"

local relay = {}

local IN_RELAY = 4 -- the flag of a link whose owner is in the same launch
local IN_CACHE = 0 -- the share of its bytes that count, for a slot that has just been written

relay.OUTPUTS = { "flux.posted", "flux.cleared" }

--- Whether the scheme and the device allow one.
---@param plan frt.Plan
---@return boolean
function relay.is_possible(plan)
  local device = plan.device
  return scheme.can_be_one_sided(plan.physics)
    and (device.backend == "cpu" or device.backend == "cuda" and device.capability >= 70)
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
