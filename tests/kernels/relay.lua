-- Each element posts sums of its values on its first face, and turns what it awaits on its second.
local frt = require "frtune"

local face = { points = 4, permutations = { { 1, 2, 3, 4 } } }
local fold = frt.matrix { { 1, 0, 0, 0, 1, 0, 0, 0 }, { 0, 1, 0, 0, 0, 1, 0, 0 },
  { 0, 0, 1, 0, 0, 0, 1, 0 }, { 0, 0, 0, 1, 0, 0, 0, 1 } }
local turn = frt.matrix { { 0, 1, 0, 0 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 }, { 1, 0, 0, 0 } }

local function relayed(role)
  local operand = frt.slots(role, 2)
  operand.relay = role
  return operand
end

return frt.kernel "relay" {
  inputs = { frt.field("u", { points = 8, components = 2 }), frt.links "to", relayed "awaited" },
  outputs = { frt.field("v", { points = 4, components = 2 }), relayed "posted", relayed "cleared" },
  faces = { face, face },
  lanes = 8,
  body = function(q)
    local posted = frt.on_faces(q.to, { 1 }, frt.apply(fold, q.u))
    return {
      posted = posted,
      v = frt.apply(turn, q.awaited:read(q.to, { 2 })),
      cleared = frt.only_when(q.to:flag(4, { 2 }), frt.on_faces(q.to, { 2 }, { 0, 0 })),
    }
  end,
}
