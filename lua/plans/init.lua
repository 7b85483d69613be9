-- Plans: the ways to cut a time step into kernels, and the order in which those run.
--
-- A plan's name is its kind, then its options: "fused-mixed-lanes32".
local aliasing = require "plans.aliasing"
local auxiliary = require "plans.auxiliary"
local averages = require "plans.averages"
local boundary = require "plans.boundary"
local entropy = require "plans.entropy"
local lists = require "frtune.lists"
local mappings = require "frtune.mappings"
local moves = require "plans.moves"
local relay = require "plans.relay"
local scheme = require "plans.scheme"
local split = require "plans.split"
local watchers = require "plans.watchers"

local plans = {}

local KINDS = { chain = require "plans.chain", fused = require "plans.fused" }

--- What each word of a name sets.
local OPTIONS = {
  computed = { metrics = "computed" }, -- from the corners of straight elements
  mixed = { metrics = "mixed" }, -- normals and the Jacobian are stored, the rest computed
  stored = { metrics = "stored" },
  ungrouped = { grouping = "none" }, -- elements are not grouped by the faces that they own
  grouped = { grouping = "all" }, -- they are, however few each group has
  recomputed = { cut = "recomputed" }, -- plans/fused.lua says what these two are
  single = { cut = "single" },
  relayed = { relays = true }, -- the commonest quadrilaterals or hexahedra take one kernel
  composed = { composes = true }, -- one matrix gives an affine simplex's gradient on its faces
  shifts = { pairing = "shifts" }, -- how the split form goes: see frtune/two_point.lua
  lanes1 = { lanes = 1 },
  lanes8 = { lanes = 8 },
  lanes32 = { lanes = 32 }, -- the layout of the column mapping, on a GPU
}

local MOST_COLUMN_POINTS = 16
local LEAST_SPREAD = 4 -- launches: a meeting of the branches takes about as long as two

--- Elements of one shape that run the same kernels.
---@class frt.Group
---@field id integer
---@field element frt.Element
---@field geometry "affine"|"corners"|"stored"
---@field owned integer[]? the faces that each of them owns, if they agree and none is a boundary
---@field not_owned integer[]?
---@field is_relayed boolean
---@field has_halo boolean whether they wait for another rank
---@field has_boundary boolean whether any of them touches one
---@field eddies integer? the length of each one's list of them, in the turbulence's slab
---@field parent frt.Group? of a watcher's subset

---@class frt.Plan
---@field physics frt.Physics
---@field device frt.Device
---@field precision frt.Precision
---@field order integer
---@field stages integer
---@field classical boolean
---@field shu_osher boolean
---@field adaptive boolean
---@field uniform_norm boolean
---@field atol number
---@field rtol number
---@field tstart number
---@field element_size number of a typical element
---@field has_corners boolean whether any metric terms could be computed from corners
---@field cheap_share number of the points, those in straight quadrilaterals and hexahedra
---@field has_boundary boolean
---@field has_gaps boolean whether the two sides of a periodic or a pyramid's face may differ
---@field most_points integer in any element
---@field points integer in all of this rank's
---@field kind "chain"|"fused"
---@field metrics "computed"|"mixed"|"stored"
---@field cut "stored"|"recomputed"|"single" of a fused plan
---@field relays boolean?
---@field composes boolean
---@field pairing "shifts"?
---@field grouping "none"|"common"|"all"
---@field lanes integer? for all shapes
---@field one_sided boolean only the owner of an interface sends a flux, and only the other a state
---@field has_one_slot boolean an interface has one slot in each array, not one for each side
---@field groups frt.Group[]
---@field patches frt.Patch[]
---@field watchers frt.Watcher[]
---@field kernels table<string, frt.Kernel>

---@alias frt.KernelMaker fun(plan: frt.Plan, group: frt.Group): frt.Kernel?

--- A launch on a group or a patch, and on a branch of the device, which is 0 unless given. Those
--- that conclude an average are `closing`, and come last.
---@alias frt.Launch { kernel: frt.Kernel, on: integer, branch: integer?, closing: boolean? }

--- Or else the start or the end of an exchange between ranks, or a meeting of the branches.
---@alias frt.Task frt.Launch|{ send: string }|{ await: string }|{ meet: true }

--- In a single kernel each side takes its own normal, so the two must agree.
---@param plan frt.Plan
---@return boolean
local function can_be_single(plan)
  return not plan.physics.viscous and not plan.has_gaps
end

--- The names worth trying, the untuned choice first.
---@param plan frt.Plan
---@param relay_share number of the elements, those that a relay would take
---@param is_exported boolean whether the kernels go to a solver with its own order of elements
---@return string[]
function plans.list(plan, relay_share, is_exported)
  local names = {}
  local function add(name, wanted)
    names[#names + 1] = wanted and name or nil
  end
  local corners = plan.has_corners
  local recomputes = plan.physics.viscous and plan.device.is_gpu
  local relayed = recomputes and "fused-recomputed-relayed" or "fused-relayed"
  local relays = relay.is_worth_trying(plan, relay_share)
  local relays_untuned = relays and not is_exported and relay.is_likely_best(plan)
  add(relayed, relays_untuned)
  add("fused-single", can_be_single(plan))
  add("fused-single-mixed", can_be_single(plan) and corners)
  add("fused-recomputed", recomputes and plan.cheap_share > 0.5)
  add(corners and "fused-mixed" or "fused", true)
  add(relayed, relays and not relays_untuned)
  add("fused-recomputed-composed", recomputes and plan.cheap_share <= 0.5)
  add(names[1] .. "-shifts", plan.physics.two_point)
  add("fused-computed", corners)
  add("fused-stored", corners)
  add("fused-lanes32", plan.device.is_gpu and plan.most_points <= MOST_COLUMN_POINTS)
  add("chain", true)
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
  plan.metrics, plan.cut = "computed", "stored"
  if plan.device.backend == "cpu" then
    plan.lanes = mappings.usual_lanes(plan.device, plan.precision)
  end
  for word in name:sub(#plan.kind + 1):gmatch("[^-]+") do
    if not OPTIONS[word] or (plan.kind == "chain" and OPTIONS[word].cut) then
      error(("no plan is called '%s': it has no option '%s'"):format(name, word), 0)
    end
    for key, value in pairs(OPTIONS[word]) do
      plan[key] = value
    end
  end
  if plan.cut == "single" and not can_be_single(plan) then
    error(("plan '%s' needs an inviscid system, no curved pyramids, and periodic faces that "
      .. "are straight and match to round-off"):format(name), 0)
  end
  local has_shares = plan.kind == "fused" and plan.cut ~= "single"
  plan.grouping = plan.grouping or has_shares and "common" or "none"
  plan.one_sided = has_shares and scheme.can_be_one_sided(plan.physics)
  plan.has_one_slot = plan.one_sided and not plan.physics.limits -- both sides send their bounds
  if plan.relays and not (plan.one_sided and relay.is_possible(plan)) then
    error(("plan '%s' cannot relay: that needs a fused plan other than single, cpu or cuda, "
      .. "and ldg-beta = 0.5 or -0.5"):format(name), 0)
  end
end

---@param plan frt.Plan
---@param makers frt.KernelMaker[]
---@param wanted? fun(group: frt.Group): boolean
---@return frt.Launch[]
local function on_groups(plan, makers, wanted)
  local tasks = {}
  for _, group in ipairs(plan.groups) do
    for _, make in ipairs((not wanted or wanted(group)) and makers or {}) do
      local kernel = make(plan, group)
      tasks[#tasks + 1] = kernel and { kernel = kernel, on = group.id }
    end
  end
  return tasks
end

---@param plan frt.Plan
---@param make fun(plan: frt.Plan, patch: frt.Patch): frt.Kernel
---@return frt.Launch[]
local function on_patches(plan, make)
  return lists.of(#plan.patches, function(i)
    return { kernel = make(plan, plan.patches[i]), on = plan.patches[i].id }
  end)
end

---@param plan frt.Plan
---@return boolean
local function has_branches(plan)
  return #plan.groups + #plan.patches > 1
end

--- Gives each group or patch a branch of its own.
---@param plan frt.Plan
---@param launches frt.Launch[]
---@return frt.Launch[]
local function side_by_side(plan, launches)
  return lists.of(#launches, function(i)
    local it = launches[i]
    return { kernel = it.kernel, on = it.on, branch = has_branches(plan) and it.on + 1 or 0 }
  end)
end

---@param group frt.Group
---@return boolean
local function has_halo(group)
  return group.has_halo
end

---@param group frt.Group
---@return boolean
local function is_local(group)
  return not group.has_halo
end

---@param group frt.Group
---@return boolean
local function is_relayed(group)
  return group.is_relayed
end

--- A watcher's tasks. Gradients need the neighbours' states, and those of other ranks travel while
--- the boundaries and the interior are computed.
---@param plan frt.Plan
---@param watcher frt.Watcher
---@param boundary_states frt.Launch[]
---@return frt.Task[]|{ gather: frt.Kernel?, finisher: frt.Kernel? }
local function watching(plan, watcher, boundary_states)
  if not watcher.groups then
    return {}
  end
  local near, far, gather = {}, {}, nil
  for _, group in ipairs(watcher.groups) do
    local tasks = group.has_halo and far or near
    for _, kernel in ipairs(watchers.kernels(plan, watcher, group)) do
      tasks[#tasks + 1] = { kernel = kernel, on = group.id }
    end
    gather = gather or group.parent and moves.gather(plan)
  end
  if watcher.watch and watcher.watch.gradients and plan.physics.viscous then
    near = lists.join {
      { { send = "state" } }, watcher.groups[1] and boundary_states or {}, near,
      { { await = "state" } },
    }
  end
  local tasks = lists.join { near, far }
  for _, group in ipairs(watcher.watch and watcher.watch.sums and watcher.groups or {}) do
    local kernel = averages.conclusion(plan, watcher, group)
    tasks[#tasks + 1] = { kernel = kernel, on = group.id, closing = true }
  end
  tasks.gather, tasks.finisher = gather, watchers.finisher(plan, watcher)
  return tasks
end

--- All that leads to the flux on a boundary or for another rank is a chain of small launches. It
--- runs on the first branch, while the other groups keep the device busy. Where there are no
--- others, a link of the chain that is wide enough is spread over the branches.
---@param plan frt.Plan
---@param boundary_states frt.Launch[]
---@param ending frt.KernelMaker[] what follows the common flux
---@return frt.Task[]
local function stage(plan, boundary_states, ending)
  local kind = KINDS[plan.kind]
  local meet = { has_branches(plan) and { meet = true } or nil }
  local makers = plan.cut == "single" and {} or kind.before_flux(plan)
  local free = on_groups(plan, makers, function(it) return is_local(it) and not it.has_boundary end)
  local function link(launches)
    return (#free > 0 or #launches < LEAST_SPREAD) and launches
      or lists.join { meet, side_by_side(plan, launches), meet }
  end
  local relayed = on_groups(plan, ending, is_relayed)
  local rest = on_groups(plan, ending, function(it) return is_local(it) and not is_relayed(it) end)
  local array = plan.cut == "single" and "state" or "flux"
  return lists.join {
    meet,
    { { send = "state" } },
    link(boundary_states),
    link(on_groups(plan, makers, function(it) return is_local(it) and it.has_boundary end)),
    side_by_side(plan, free),
    array == "flux" and lists.join {
      { { await = "state" } }, on_groups(plan, makers, has_halo), { { send = "flux" } },
    } or {},
    link(on_patches(plan, boundary.flux)),
    meet,
    relayed,
    relayed[1] and meet or {},
    side_by_side(plan, rest),
    { { await = array } },
    on_groups(plan, ending, has_halo),
    meet,
  }
end

--- The tasks of a stage, of putting a new solution on the faces, of the initial condition, of
--- du/dt for a plugin, of the modal filter, and then of each watcher.
---@param plan frt.Plan
---@return frt.Task[][]
function plans.routines(plan)
  plan.kernels = {}
  for _, group in ipairs(plan.physics.two_point and plan.groups or {}) do
    split.lump(group.element)
    group.element.pairing = plan.pairing
  end
  local kind, method, wants_slope = KINDS[plan.kind], plan.physics.method, false
  for _, group in ipairs(plan.groups) do
    aliasing.equip(group.element, method)
  end
  for _, watcher in ipairs(plan.watchers) do
    wants_slope = wants_slope or watcher.watch and watcher.watch.slope
  end
  local boundary_states = plan.physics.viscous and on_patches(plan, boundary.state) or {}
  local ending = lists.join {
    kind.after_flux(plan),
    plan.physics.limits and entropy.filter(plan, entropy.in_stage(plan)) or {},
  }
  local refresh = lists.join { { auxiliary.face_state }, entropy.whole(plan, entropy.FRESH) }
  local filter = lists.join {
    { auxiliary.filter, auxiliary.face_state }, entropy.whole(plan, entropy.AGAIN),
  }
  return lists.join {
    {
      stage(plan, boundary_states, ending),
      on_groups(plan, refresh),
      on_groups(plan, { auxiliary.initial }),
      wants_slope and stage(plan, boundary_states, kind.to_slope()) or {},
      method.filter and on_groups(plan, filter) or {},
    },
    lists.of(#plan.watchers, function(w)
      return watching(plan, plan.watchers[w], boundary_states)
    end),
  }
end

return plans
