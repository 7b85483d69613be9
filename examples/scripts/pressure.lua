-- The pressure of an ideal gas, from the conserved variables at each point of an element.
--   frtune tune examples/scripts/pressure.lua
local frt = require "frtune"

local POINTS = 16

return frt.kernel "pressure" {
  inputs = {
    frt.field("rho", { points = POINTS }),
    frt.field("rhov", { points = POINTS, components = 3, valid = { -0.5, 0.5 } }),
    frt.field("E", { points = POINTS, valid = { 2, 3 } }),
    frt.constant("gamma", 1.4),
  },
  outputs = { frt.field("p", { points = POINTS }) },
  body = function(q)
    local kinetic = frt.dot(q.rhov, q.rhov) / (2 * q.rho)
    return { p = (q.gamma - 1) * (q.E - kinetic) }
  end,
}
