-- A density wave that moves at unit speed along x, on few enough elements for a quick test.
local frt = require "frtune"

return {
  mesh = { box = "quad", cells = { 8, 3 }, low = { 0, 0 }, high = { 1, 1 }, periodic = "xy" },
  system = "euler",
  order = 3,
  riemann_solver = "rusanov",
  constants = { gamma = 1.4 },
  time = { scheme = "rk4", dt = 1 / 512, tend = 1 / 4 },
  initial = function(q)
    return { rho = 1 + frt.sin(2 * math.pi * q.x) / 4, u = 1, v = 0, p = 1 }
  end,
}
