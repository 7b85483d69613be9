-- The Taylor-Green vortex at Reynolds number 400 and Mach number 0.2: smooth vortices in a periodic
-- box stretch, break up and decay.
--
--   frtune solve examples/taylor-green.lua --tune
local frt = require "frtune"

local SIDE = 2 * math.pi

---@param q table
---@return table<string, frt.Real>
local function initial(q)
  local ambient = 1 / (q.gamma * q.Mach ^ 2)
  local p = ambient + (frt.cos(2 * q.x) + frt.cos(2 * q.y)) * (frt.cos(2 * q.z) + 2) / 16
  return {
    rho = p / ambient,
    u = frt.sin(q.x) * frt.cos(q.y) * frt.cos(q.z),
    v = -frt.cos(q.x) * frt.sin(q.y) * frt.cos(q.z),
    w = 0,
    p = p,
  }
end

--- Half of density times a vector's square, as a mean over the box.
---@param q table
---@param vector frt.Real[]
---@return frt.Real
local function mean_energy(q, vector)
  return q.rho * frt.dot(vector, vector) / (2 * SIDE ^ 3)
end

---@param q table
---@return frt.Real[]
local function vorticity(q)
  return { q.grad_w_y - q.grad_v_z, q.grad_u_z - q.grad_w_x, q.grad_v_x - q.grad_u_y }
end

return {
  mesh = { box = "hex", cells = { 12, 12, 12 }, high = { SIDE, SIDE, SIDE }, periodic = "xyz" },
  system = "navier-stokes",
  order = 3,
  constants = { gamma = 1.4, mu = 1 / 400, Pr = 0.71, Mach = 0.2 },
  time = { scheme = "rk45", dt = 5 / 1024, tend = 10 },
  initial = initial,
  plugins = {
    integrate = {
      file = "taylor-green.csv",
      nsteps = 16,
      integrals = {
        { "kinetic-energy", function(q) return mean_energy(q, { q.u, q.v, q.w }) end },
        { "enstrophy", function(q) return mean_energy(q, vorticity(q)) end },
      },
    },
    writer = { basedir = "taylor-green", basename = "taylor-green-{t:04.1f}", dt_out = 5 },
  },
}
