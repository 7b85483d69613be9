-- Gas at rest between two isothermal walls, of which the upper starts to slide. It settles into
-- Couette flow: velocity is linear in y, and friction makes temperature a parabola.
--
--   frtune solve examples/couette.lua

---@param q table
---@return frt.Real
local function temperature_error(q)
  local cpT = q.gamma / (q.gamma - 1) * q.p / q.rho
  return cpT - (q.cpTwall + q.Pr * q.Uwall ^ 2 / 2 * q.y * (1 - q.y))
end

return {
  mesh = {
    box = "tri", cells = { 6, 4 }, high = { 2, 1 }, periodic = "x", warp = 0.3,
    ylow = "floor", yhigh = "lid",
  },
  system = "navier-stokes",
  order = 3,
  constants = { gamma = 1.4, mu = 0.05, Pr = 0.72, Uwall = 1, cpTwall = 3.5 },
  time = { scheme = "rk45", controller = "pi", atol = 1e-8, rtol = 1e-8, dt = 1e-4, tend = 30 },
  initial = { rho = 1, u = 0, v = 0, p = 1 },
  boundaries = {
    floor = { type = "no-slp-isot-wall", cpTw = "cpTwall" },
    lid = { type = "no-slp-isot-wall", cpTw = "cpTwall", u = "Uwall" },
  },
  plugins = {
    integrate = {
      file = "couette.csv",
      nsteps = 500,
      norm = 2,
      integrals = {
        { "velocity-error", "u - Uwall*y" },
        { "temperature-error", temperature_error },
      },
    },
    fluidforce_lid = { file = "couette-lid.csv", nsteps = 500 },
    writer = { basedir = "couette", basename = "couette-{n:02d}", dt_out = 10 },
  },
}
