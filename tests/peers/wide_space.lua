-- A space of 10^digits combinations under three constraints, for timing --dry-run.
local frt = require "frtune"

local space = {}
for i = 1, frt.args.digits do
  space[i] = frt.choice("p" .. i, frt.range(1, 10))
end

return frt.kernel "wide" {
  inputs = { frt.field "x" },
  outputs = { frt.field "y" },
  body = function(q) return { y = q.x } end,
  space = space,
  where = {
    function(v) return v.p1 * v.p2 <= 90 end,
    function(v) return (v.p3 + v.p4) % 7 ~= 0 end,
    function(v) return v.p5 ~= v.p6 end,
  },
}
