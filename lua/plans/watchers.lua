-- The kernels that watch a run. A watcher's last ones write "values1", "values2" and so on: terms
-- of a reduction for each element, a sample, or the fields of a VTU cell. solver/flow/watch.c takes
-- them from there.
local arrays = require "plans.arrays"
local auxiliary = require "plans.auxiliary"
local averages = require "plans.averages"
local entropy = require "plans.entropy"
local frt = require "frtune"
local geometry = require "plans.geometry"
local lists = require "frtune.lists"
local moves = require "plans.moves"
local scheme = require "plans.scheme"
local stages = require "frtune.stages"

local watchers = {}

--- The points of one shape at which a plugin wants the solution, where those are not its own.
---@class frt.Targets
---@field matrix frt.Matrix from the solution points
---@field weights number[]? of a rule over the volume

---@class frt.Watcher
---@field name "finite"|"error"? unless it is a plugin's
---@field watch frt.Watch? a plugin's
---@field groups frt.Group[]? that it runs on; nil if the case has no use for it
---@field targets table<string, frt.Targets> by shape

local LARGEST_FINITE = { f32 = 3.4e38, f64 = 1.7e308 }
local MOST_REDUCED = 32 -- values in one kernel

--- For how many checks an element has not been finite. NaNs spread, so the oldest came first.
---@type frt.KernelMaker
local function finite(plan, group)
  return arrays.group_kernel(plan, group, "finite", {
    more = { frt.field "values1" },
    outputs = { "values1" },
    body = function(q)
      local size = frt.largest(moves.sum_of(lists.of(#q.z, function(v) return frt.abs(q.z[v]) end)))
      local is_sound = frt.le(size, LARGEST_FINITE[plan.precision]) * frt.le(q.values1, 0)
      return { values1 = frt.select(is_sound, 0, q.values1 + 1) }
    end,
  })
end

--- The sum of the squares of the scaled errors, or the largest of them.
---@type frt.KernelMaker
local function step_error(plan, group)
  local atol, rtol = frt.number(plan.atol), frt.number(plan.rtol)
  return arrays.group_kernel(plan, group, "error", {
    more = { frt.field "values1" },
    outputs = { "values1" },
    body = function(q)
      local squares = lists.of(#q.err, function(v)
        return (q.err[v] / (atol + rtol * frt.max(frt.abs(q.old[v]), frt.abs(q.z[v])))) ^ 2
      end)
      return {
        values1 = plan.uniform_norm and frt.largest(moves.largest_of(squares))
          or frt.sum(moves.sum_of(squares)),
      }
    end,
  })
end

---@param change fun(x: frt.Real): frt.Real
---@param values frt.Real[]
---@return frt.Real[]
local function each(change, values)
  return lists.of(#values, function(i) return change(values[i]) end)
end

--- The state has a row for the variables, and one for their derivatives along each axis or in time.
---@param plan frt.Plan
---@param watch frt.Watch
---@return integer
local function state_rows(plan, watch)
  return watch.gradients and 1 + plan.physics.ndims or watch.slope and 2 or 1
end

--- A plugin's view of one shape.
---@class frt.View
---@field points integer that it looks at in an element
---@field fields frt.Operand[] what is known at those points, and the state once it is there
---@field apart boolean whether intermediates go through memory, as the chain plan's all do
---@field carry (fun(q: table, values: frt.Real[]): frt.Real[])? nil at the solution points
---@field weights number[]? of a rule over the volume

---@param row integer
---@param points integer
---@return string
local function carried_name(row, points)
  return ("carried%d-%d"):format(row, points)
end

--- A sample is one point, whose shares of the element's values are data.
---@param plan frt.Plan
---@param watcher frt.Watcher
---@param element frt.Element
---@return frt.View
local function view_of(plan, watcher, element)
  local physics, watch, targets = plan.physics, watcher.watch, watcher.targets[element.name]
  local view = { points = element.nupts, weights = element.weights }
  if targets then
    view.points, view.weights = targets.matrix.rows, targets.weights
  end
  local room = arrays.room_for(plan, math.max(view.points, element.nupts))
  local rows = state_rows(plan, watch)
  view.apart = plan.kind == "chain" or rows * physics.nvars > room
  if targets then
    local matrix = arrays.fitted(plan, targets.matrix)
    function view.carry(_, values) return frt.apply(matrix, values) end
  elseif watch.name == "samples" then
    view.points = 1
    function view.carry(q, values) return each(frt.sum, lists.scale(q.shares, values)) end
  end

  local even = 1 / element.nupts
  view.fields = lists.join {
    {
      frt.field("shares", { points = element.nupts, valid = { 0.9 * even, 1.1 * even } }),
      arrays.positions(plan, "positions", view.points),
      frt.field("stored", { points = element.nupts, components = watch.stored or 1 }),
      frt.field("areas", { points = view.points, components = physics.ndims }),
    },
    watch.unfiltered and entropy.kept_operands(plan, element) or {},
    lists.of(rows, function(row)
      return frt.field(carried_name(row, view.points), {
        points = view.points, components = physics.nvars,
        valid = row == 1 and physics.valid or arrays.changes(physics, 1),
      })
    end),
  }
  return view
end

--- The state's rows as they lie in memory.
---@param plan frt.Plan
---@param watch frt.Watch
---@param q table
---@return frt.Real[][]
local function stored_state(plan, watch, q)
  local derivatives = watch.slope and { q.slope } or lists.split(q.gradient, plan.physics.ndims)
  local u = watch.unfiltered and entropy.taken_back(plan, q, q.y) or q.y
  return lists.join { { u }, derivatives }
end

--- The state's rows at the view's points. At the solution's own, the gradient is formed on chip.
---@return frt.Real[][]
local function viewed_state(plan, watch, view, element, metrics, q)
  local state = stored_state(plan, watch, q)
  if watch.gradients and not view.carry and not view.apart then
    state = lists.join { { q.y }, scheme.gradient(plan, element, metrics, q) }
  end
  return lists.of(state_rows(plan, watch), function(row)
    if not view.carry then
      return state[row]
    end
    return view.apart and q[carried_name(row, view.points)] or view.carry(q, state[row])
  end)
end

--- The points of an element's other faces have no area, and the state there may not be valid.
local function over_faces(values, it)
  local on_boundary = frt.gt(moves.sum_of(each(frt.abs, it.q.areas)), 0)
  return each(function(value) return frt.sum(frt.select(on_boundary, value, 0)) end, values)
end

--- The terms that a plugin's values at an element's points give, for those that are reduced.
---@type table<string, fun(values: frt.Real[], it: table): frt.Real[]>
local REDUCTIONS = {
  integrate = function(values, it)
    if it.watch.largest then
      return each(frt.largest, values)
    end
    local jacobian = it.metrics.jacobian
    if it.view.carry and it.sources.volume ~= "affine" then
      jacobian = it.view.carry(it.q, { jacobian })[1]
    end
    return frt.apply(stages.whole(frt.matrix { it.view.weights }), lists.scale(jacobian, values))
  end,
  residuals = function(values, it)
    return each(it.watch.largest and frt.largest or frt.sum, values)
  end,
  forces = over_faces,
  outflow = over_faces,
  sound = over_faces,
}

--- A plugin's values at the view's points, and the metric terms at the solution's.
---@return frt.Real[]
---@return frt.Metrics
local function watched_values(plan, watch, view, q, element, sources)
  local metrics = geometry.metrics(element, sources.volume, q)
  local rows = viewed_state(plan, watch, view, element, metrics, q)
  local u = table.remove(rows, 1)
  local place = { x = view.carry and q.positions or q.coords, t = q.t, area = q.areas }
  place.slope = watch.slope and rows[1] or nil
  if watch.stored then
    local stored = lists.join { { q.stored }, scheme.own_gradient(element, metrics, q.stored) }
    place.stored = lists.of(#stored, function(row) return view.carry(q, stored[row]) end)
  end
  return watch.at(u, watch.gradients and rows or nil, place), metrics
end

--- The kernel that adds a sample to an average's sums.
---@return frt.Kernel
local function sample_kernel(plan, group, watcher, view)
  local watch = watcher.watch
  local sums = averages.fields(plan, watch, group.element)
  return arrays.group_kernel(plan, group, "averages", {
    of = watcher,
    uses = watch.gradients and "volume" or nil,
    more = lists.join { view.fields, sums },
    outputs = lists.of(#sums, function(i) return sums[i].name end),
    body = function(q, element, sources)
      return averages.sample(plan, watch, watched_values(plan, watch, view, q, element, sources), q)
    end,
  })
end

--- The kernel for some of a plugin's values.
---@param slice integer from 1
---@param most integer of values in a slice
---@return frt.Kernel
local function values_kernel(plan, group, watcher, view, slice, most)
  local watch, name = watcher.watch, "values" .. slice
  local first, last = (slice - 1) * most + 1, math.min(slice * most, watch.count)
  local reduce = REDUCTIONS[watch.name]
  local points = reduce and 1 or view.points
  local own = frt.field(name, { components = last - first + 1, points = points })
  return arrays.group_kernel(plan, group, watch.name .. (slice > 1 and slice or ""), {
    of = watcher,
    uses = watch.name == "integrate" and "volume" or nil,
    more = lists.join { view.fields, { own } },
    outputs = { name },
    body = function(q, element, sources)
      local all, metrics = watched_values(plan, watch, view, q, element, sources)
      local values = table.move(all, first, last, 1, {})
      local it = { q = q, watch = watch, view = view, metrics = metrics, sources = sources }
      return { [name] = reduce and reduce(values, it) or values }
    end,
  })
end

--- The kernels that run in turn on one of a watcher's groups.
---@param plan frt.Plan
---@param watcher frt.Watcher
---@param group frt.Group
---@return frt.Kernel[]
function watchers.kernels(plan, watcher, group)
  local watch = watcher.watch
  if not watch then
    return { (watcher.name == "finite" and finite or step_error)(plan, group) }
  end
  local view, kernels = view_of(plan, watcher, group.element), {}
  if watch.gradients and (view.carry or view.apart) then
    kernels[1] = auxiliary.gradient(plan, group)
  end
  for row = 1, view.carry and view.apart and state_rows(plan, watch) or 0 do
    local name = carried_name(row, view.points)
    kernels[#kernels + 1] = arrays.group_kernel(plan, group, watch.name .. "-carry" .. row, {
      of = watcher,
      more = view.fields,
      outputs = { name },
      body = function(q) return { [name] = view.carry(q, stored_state(plan, watch, q)[row]) } end,
    })
  end
  if watch.sums then
    kernels[#kernels + 1] = sample_kernel(plan, group, watcher, view)
    return kernels
  end
  -- All that a kernel reduces is in its shared memory, or on its stack, at once.
  local most = watch.count
  if REDUCTIONS[watch.name] then
    most = math.min(most, MOST_REDUCED, arrays.room_for(plan, view.points))
  end
  for slice = 1, (watch.count + most - 1) // most do
    kernels[#kernels + 1] = values_kernel(plan, group, watcher, view, slice, most)
  end
  return kernels
end

--- The kernel that takes a watcher's values from its elements to its row, unless it has none.
---@param plan frt.Plan
---@param watcher frt.Watcher
---@return frt.Kernel?
function watchers.finisher(plan, watcher)
  local watch = watcher.watch
  if not watch then
    return moves.fold(plan, watcher.name == "finite" or plan.uniform_norm)
  elseif watch.name == "samples" then
    return moves.gather(plan)
  end
  return not watch.fields and moves.fold(plan, watch.largest) or nil
end

return watchers
