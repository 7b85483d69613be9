-- An isentropic vortex drifts across a periodic square. The Euler equations carry it unchanged, so
-- the error is known exactly.
--
--   frtune solve examples/vortex.lua
local frt = require "frtune"

--- The exact solution at time t.
---@param q table the position and the constants
---@param t frt.Real
---@return table<string, frt.Real>
local function vortex(q, t)
  local x, y = q.x - (q.start + t), q.y - (q.start + t)
  local swirl = q.strength / (2 * math.pi) * frt.exp((1 - x * x - y * y) / 2)
  local temperature = 1 - (q.gamma - 1) / (2 * q.gamma) * swirl * swirl
  local rho = temperature ^ (1 / (q.gamma - 1))
  return { rho = rho, u = 1 - swirl * y, v = 1 + swirl * x, p = rho * temperature }
end

return {
  mesh = {
    box = "quad", cells = { 64, 64 }, low = { -10, -10 }, high = { 10, 10 }, periodic = "xy",
  },
  system = "euler",
  order = 3,
  riemann_solver = "rusanov",
  constants = { gamma = 1.4, strength = 5, start = -2 },
  time = { scheme = "rk4", dt = 1 / 128, tend = 4 },
  initial = function(q) return vortex(q, 0) end,
  plugins = {
    integrate = {
      file = "vortex.csv",
      nsteps = 128,
      norm = 2,
      integrals = { { "density-error", function(q) return q.rho - vortex(q, q.t).rho end } },
    },
    writer = { basedir = "vortex", basename = "vortex-{t:.1f}", dt_out = 4, checkpoint = false },
  },
}
