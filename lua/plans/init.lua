-- Plans: the ways to cut a time step into kernels, and the order in which those run.
--
-- A plan's name is its kind, then its options: "fused-mixed-lanes32".
local auxiliary = require "plans.auxiliary"
local boundary = require "plans.boundary"
local lists = require "frtune.lists"
local mappings = require "frtune.mappings"
local scheme = require "plans.scheme"

local plans = {}

local KINDS = { chain = require "plans.chain", fused = require "plans.fused" }

--- What each word of a name sets.
local OPTIONS = {
  computed = { metrics = "computed" }, -- from the corners of straight elements
  mixed = { metrics = "mixed" }, -- normals and the Jacobian are stored, the rest computed
  stored = { metrics = "stored" },
  ungrouped = { grouping = "none" }, -- elements are not grouped by the faces that they own
  grouped = { grouping = "all" }, -- they are, however few each group has
  lanes32 = { lanes = 32 }, -- the layout of the column mapping, on a GPU
}

local MOST_COLUMN_POINTS = 16

--- Elements of one shape that run the same kernels.
---@class frt.Group
---@field id integer
---@field element frt.Element
---@field geometry "affine"|"corners"|"stored"
---@field owned integer[]? the faces that each of them owns, if they agree and none is a boundary
---@field not_owned integer[]?
---@field has_halo boolean whether they wait for another rank

---@class frt.Plan
---@field physics frt.Physics
---@field device frt.Device
---@field precision frt.Precision
---@field order integer
---@field stages integer
---@field classical boolean
---@field adaptive boolean
---@field uniform_norm boolean
---@field atol number
---@field rtol number
---@field tstart number
---@field nintegrands integer
---@field needs_gradients boolean
---@field element_size number of a typical element
---@field has_corners boolean whether any metric terms could be computed from corners
---@field has_boundary boolean
---@field most_points integer in any element
---@field kind "chain"|"fused"
---@field metrics "computed"|"mixed"|"stored"
---@field grouping "none"|"common"|"all"
---@field lanes integer
---@field one_sided boolean an interface has one slot in each array, not one for each side
---@field groups frt.Group[]
---@field patches frt.Patch[]
---@field kernels table<string, frt.Kernel>

---@alias frt.KernelMaker fun(plan: frt.Plan, group: frt.Group): frt.Kernel

--- A launch on a group or a patch, or the start or the end of an exchange between ranks.
---@alias frt.Task { kernel: frt.Kernel, on: integer }|{ send: string }|{ await: string }

--- The names worth trying, the untuned choice first.
---@param plan frt.Plan
---@return string[]
function plans.list(plan)
  local names = { "fused" }
  if plan.has_corners then
    names = { "fused-mixed", "fused-computed", "fused-stored" }
  end
  if plan.device.is_gpu and plan.most_points <= MOST_COLUMN_POINTS then
    names[#names + 1] = "fused-lanes32"
  end
  names[#names + 1] = "chain"
  return names
end

--- Fills in what the name decides.
---@param plan frt.Plan
---@param name string
function plans.configure(plan, name)
  plan.kind = name:match("^%l*")
  if not KINDS[plan.kind] then
    error(("no plan is called '%s': a plan's name starts with chain or fused"):format(name), 0)
  end
  plan.metrics = "computed"
  plan.grouping = plan.kind == "fused" and "common" or "none"
  plan.one_sided = plan.kind == "fused" and scheme.owner_weight(plan.physics) == 1
  plan.lanes = 1
  if plan.device.backend == "cpu" then
    plan.lanes = mappings.usual_lanes(plan.device, plan.precision)
  end
  for word in name:sub(#plan.kind + 1):gmatch("[^-]+") do
    if not OPTIONS[word] then
      error(("no plan is called '%s': it has no option '%s'"):format(name, word), 0)
    end
    for key, value in pairs(OPTIONS[word]) do
      plan[key] = value
    end
  end
end

---@param plan frt.Plan
---@param makers frt.KernelMaker[]
---@param wanted? fun(group: frt.Group): boolean
---@return frt.Task[]
local function on_groups(plan, makers, wanted)
  local tasks = {}
  for _, group in ipairs(plan.groups) do
    for _, make in ipairs((not wanted or wanted(group)) and makers or {}) do
      tasks[#tasks + 1] = { kernel = make(plan, group), on = group.id }
    end
  end
  return tasks
end

---@param plan frt.Plan
---@param make fun(plan: frt.Plan, patch: frt.Patch): frt.Kernel
---@return frt.Task[]
local function on_patches(plan, make)
  return lists.of(#plan.patches, function(i)
    return { kernel = make(plan, plan.patches[i]), on = plan.patches[i].id }
  end)
end

--- Runs kernels that need the neighbours' slots of an array. Those of other ranks travel while the
--- boundaries and the interior are computed.
---@param plan frt.Plan
---@param array string
---@param boundary_tasks frt.Task[]
---@param makers frt.KernelMaker[]
---@return frt.Task[]
local function after_exchange(plan, array, boundary_tasks, makers)
  return lists.join {
    { { send = array } },
    boundary_tasks,
    on_groups(plan, makers, function(group) return not group.has_halo end),
    { { await = array } },
    on_groups(plan, makers, function(group) return group.has_halo end),
  }
end

--- The tasks of each thing that the solver does, by name.
---@param plan frt.Plan
---@return table<string, frt.Task[]>
function plans.routines(plan)
  plan.kernels = {}
  local kind = KINDS[plan.kind]
  local viscous = plan.physics.viscous
  local boundary_states = viscous and on_patches(plan, boundary.state) or {}

  ---@param make frt.KernelMaker
  ---@return frt.Task[]
  local function with_gradients(make)
    return viscous and after_exchange(plan, "state", boundary_states, { make })
      or on_groups(plan, { make })
  end

  return {
    stage = lists.join {
      after_exchange(plan, "state", boundary_states, kind.before_flux(plan)),
      after_exchange(plan, "flux", on_patches(plan, boundary.flux), kind.after_flux(plan)),
    },
    refresh = on_groups(plan, { auxiliary.face_state }),
    initial = on_groups(plan, { auxiliary.initial }),
    magnitude = on_groups(plan, { auxiliary.magnitude }),
    error = plan.adaptive and on_groups(plan, { auxiliary.error }) or {},
    integrate = plan.nintegrands > 0 and with_gradients(auxiliary.integrate) or {},
    gradients = plan.needs_gradients and with_gradients(auxiliary.gradient) or {},
  }
end

return plans
