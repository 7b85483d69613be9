-- Matrix, pointwise and matrix stages in one kernel: the volume term of a nonlinear diffusion,
-- div(grad u / sqrt(1 + |grad u|^2)), on quadrilaterals. Gradient and flux never reach memory.
--   frtune tune examples/scripts/fused.lua --set order=4
local frt = require "frtune"

local element = "quad-p" .. (frt.args.order or 3)
local gradient = frt.operator(element .. "-m4") -- the two derivatives, one under the other
local divergence = frt.operator(element .. "-m1") -- the same, side by side
local nupts = gradient.cols
local along_x = gradient:pick(frt.range(1, nupts))
local along_y = gradient:pick(frt.range(nupts + 1, 2 * nupts))

return frt.kernel("diffusion-" .. element) {
  inputs = { frt.field("u", { points = nupts }) },
  outputs = { frt.field("du", { points = nupts }) },
  body = function(q)
    local ux, uy = frt.apply(along_x, q.u), frt.apply(along_y, q.u)
    local conductivity = frt.rsqrt(1 + ux * ux + uy * uy)
    return { du = frt.apply(divergence, frt.stack(conductivity * ux, conductivity * uy)) }
  end,
}
