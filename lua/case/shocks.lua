--- A case's shock capturing.
local shocks = {}

---@class frt.EntropyFilter
---@field d_min number
---@field p_min number
---@field e_tol number
---@field f_tol number
---@field niters integer
---@field is_linear boolean

--- Each is written out in the kernel, and halves an interval that starts as at most 1.
local MOST_BISECTIONS = 64

local function read_entropy(section)
  local it = {
    d_min = section:above("d-min", 0, 1e-6), p_min = section:above("p-min", 0, 1e-6),
    e_tol = section:not_negative("e-tol", 1e-6), f_tol = section:above("f-tol", 0, 1e-4),
    niters = section:integer("niters", 0, nil, 2),
    is_linear = section:choice("formulation", { "nonlinear", "linearised" }, "nonlinear")
      == "linearised",
  }
  local needed = it.f_tol > 0 and math.floor(-math.log(it.f_tol, 2)) + 2 or 0
  it.niters = math.max(0, math.min(it.niters, needed, MOST_BISECTIONS))
  return it
end

local function read_viscosity(section)
  return {
    most = section:not_negative("max-artvisc"), s0 = section:above("s0", 0),
    kappa = section:above("kappa", 0),
  }
end

local function leave_out(section, why)
  section:dismiss()
  if not section.absent then
    section:warn(nil, "has no effect " .. why)
  end
end

--- What does not depend on the system.
---@param settings frt.Settings
---@return { entropy: frt.EntropyFilter?, viscosity: table? }
function shocks.read(settings)
  local choices = { "none", "entropy-filter", "artificial-viscosity" }
  local kind, it = settings.solver:choice("shock-capturing", choices, "none"), {}
  local without = "without that kind of shock capturing"
  if kind == "entropy-filter" then
    it.entropy = read_entropy(settings.entropy)
  else
    leave_out(settings.entropy, without)
  end
  if kind == "artificial-viscosity" then
    it.viscosity = read_viscosity(settings.viscosity)
  else
    leave_out(settings.viscosity, without)
  end
  return it
end

--- What the entropy filter cannot go with, if the case has any of it.
local function conflict(draft)
  return draft.system and not draft.gas and "is for the Euler and Navier-Stokes equations"
    or next(draft.anti_alias) and "cannot go with anti-aliasing"
    or draft.time.adaptive and "cannot go with the pi controller"
end

--- Gives the method those of the draft that suit the rest of the case.
---@param method frt.Method
---@param draft frt.Draft
function shocks.add_to(method, draft)
  local solver, it = draft.settings.solver, draft.shocks
  if next(it) and draft.order == 0 then
    solver:warn("shock-capturing", "has no effect at order 0, which has no modes to damp")
    return
  elseif it.entropy and conflict(draft) then
    solver:reject("shock-capturing", "the entropy filter " .. conflict(draft))
  elseif it.viscosity and not draft.viscous then
    solver:warn("shock-capturing", "artificial viscosity has no effect without a viscous flux")
  end
  method.entropy, method.viscosity = it.entropy, draft.viscous and it.viscosity or nil
end

return shocks
