-- The entropy filter of Dzanic and Witherden, J. Comput. Phys. 468 (2022), with PyFR's order of
-- points and its bisection.
--
-- A stage filters what it has just made, which is the next stage's input. Its last kernel checks
-- every element, and sets "broken" for those that break a limit. The kernels that follow write only
-- those, so a block that has none skips them: "levels" splits the solution by degree, "strength"
-- goes through the check points to find how much to damp, and "limit" does it.
--
-- "entropy" is each element's least. It goes to its neighbours in the slots "bounds", as a state
-- does, and "bound" is the least of its own, theirs and its boundaries' from the stage before.
local arrays = require "plans.arrays"
local frt = require "frtune"
local geometry = require "plans.geometry"
local lists = require "frtune.lists"
local modes = require "plans.modes"
local operators = require "plans.operators"
local reference = require "case.reference"
local scheme = require "plans.scheme"
local stages = require "frtune.stages"

local entropy = {}

local BROKEN_SHARE = 0.02 -- a guess, for the counts
local NO_BOUND = -1e38

--- Where a filtered solution goes: in a stage, or on being set.
---@class frt.FilterTargets
---@field state string
---@field bounds string
---@field after? "start"|"filter" outside a stage: it has been set, or the modal filter has run

---@param plan frt.Plan
---@return frt.FilterTargets
function entropy.in_stage(plan)
  return { state = scheme.next_state(plan), bounds = "next_bounds" }
end

---@type frt.FilterTargets
entropy.FRESH = { state = "state", bounds = "bounds", after = "start" }

---@type frt.FilterTargets
entropy.AGAIN = { state = "state", bounds = "bounds", after = "filter" }

---@param targets frt.FilterTargets
---@return string
local function suffix(targets)
  return targets.after and "-" .. targets.after or ""
end

--- The modal filter comes before the entropy filter that ends its step, and a mass flow is measured
--- before that of its stage. For those, it keeps what it changes, and is taken back.
---@param plan frt.Plan
---@return boolean
local function keeps_unfiltered(plan)
  local is_wanted = plan.physics.method.filter ~= nil
  for _, watcher in ipairs(plan.watchers) do
    is_wanted = is_wanted or watcher.watch and watcher.watch.unfiltered
  end
  return plan.physics.limits and is_wanted or false
end

---@param plan frt.Plan
---@param element frt.Element
---@return frt.Operand[]
function entropy.kept_operands(plan, element)
  local physics = plan.physics
  local shape = { points = element.nupts, components = physics.nvars, valid = physics.valid }
  return lists.join {
    entropy.operands(plan), keeps_unfiltered(plan) and { frt.field("unfiltered", shape) } or {},
  }
end

--- A state `u` as it was before the last entropy filter, if the case has one.
---@param plan frt.Plan
---@param q table
---@param u frt.Real[]
---@return frt.Real[]
function entropy.taken_back(plan, q, u)
  return not plan.physics.limits and u
    or lists.of(#u, function(v) return frt.select(q.broken, q.unfiltered[v], u[v]) end)
end

--- Valid entropies are those of the valid states, so that some of them are below their bounds.
---@param plan frt.Plan
---@return frt.Operand[]
function entropy.operands(plan)
  local physics, limits = plan.physics, plan.physics.limits
  if not limits then
    return {}
  end
  local usual = frt.value(limits[#limits].of(physics.initial(physics.sample_point)))
  local valid = { 0.95 * usual, 1.05 * usual }
  return {
    frt.field("entropy", { valid = valid }), frt.field("bound", { valid = valid }),
    frt.field "broken", frt.field("strength", { valid = { 0, 1 } }),
    frt.slots("bounds", { valid = valid }), frt.slots("next_bounds", { valid = valid }),
    frt.constant("last", 1),
  }
end

local function least_of(x)
  return -frt.largest(-x)
end

--- The least over all the points of some values. On a quadrilateral or hexahedron, a thread may
--- have a point of each layer, so layers are first compared point by point.
---@param element frt.Element
---@param values frt.Real[]
---@return frt.Real
local function least_over(element, values)
  local layer = element.faces[1].points
  local has_layers = (element.name == "quad" or element.name == "hex") and layer > 1
  local least = nil
  for _, x in ipairs(values) do
    for first = 0, has_layers and x.points - 1 or 0, layer do
      local part = has_layers and frt.apply(frt.matrix(lists.of(layer, function(i)
        return lists.of(x.points, function(j) return j == first + i and 1 or 0 end)
      end)), x) or least_of(x)
      least = least and frt.min(least, part) or part
    end
  end
  return least_of(least)
end

--- Whether there are flux points that are no solution points.
local function checks_faces(element)
  return element.m0.widest > 1
end

--- The state at each kind of check point.
---@return frt.Real[][]
local function at_check_points(element, u)
  local faces = operators.all_faces(element)
  return { u, checks_faces(element) and operators.to_faces(element, faces, u) or nil }
end

---@param of fun(u: frt.Real[]): frt.Real
---@param states frt.Real[][]
local function least_in(element, of, states)
  return least_over(element, lists.of(#states, function(i) return of(states[i]) end))
end

local function is_broken(limits, bound, value_of)
  local broken = 0
  for _, limit in ipairs(limits) do
    broken = broken + frt.lt(value_of(limit), limit.least(bound))
  end
  return broken
end

--- The names of `check`'s outputs.
---@param targets frt.FilterTargets
---@return string[]
function entropy.checked(targets)
  return { "entropy", "bound", "broken", targets.bounds }
end

--- Adds to `outputs` what is known of an unfiltered solution `u`.
---@param plan frt.Plan
---@param element frt.Element
---@param targets frt.FilterTargets
---@param u frt.Real[]
---@param q table
---@param outputs table
function entropy.check(plan, element, targets, u, q, outputs)
  local limits, states = plan.physics.limits, at_check_points(element, u)
  outputs.bound = targets.after == "start" and NO_BOUND or targets.after and q.bound
    or frt.min(q.entropy, least_over(element, { q.bounds:read(q.theirs) }))
  -- One reduction serves every limit, since a broken element gets its entropy anew.
  local others, last = table.move(limits, 1, #limits - 1, 1, {}), limits[#limits]
  local least = least_in(element, function(state)
    local breaks_other = is_broken(others, nil, function(it) return it.of(state) end)
    return frt.select(breaks_other, 2 * NO_BOUND, last.of(state))
  end, states)
  outputs.broken = frt.lt(least, last.least(outputs.bound))
  outputs.entropy = frt.max(least, 0)
  outputs[targets.bounds] = frt.on_faces(q.mine, nil, outputs.entropy)
end

--- From the solution points to the check points, in PyFR's order.
---@return frt.Matrix
local function to_check_points(plan, element)
  local rows = lists.of(element.nupts, function(i)
    return lists.of(element.nupts, function(j) return i == j and 1 or 0 end)
  end)
  local all, order = frt.matrix(rows), reference.listed_order(element)
  if not checks_faces(element) then
    return all:pick(order)
  end
  for _, face in ipairs(element.faces) do
    local set = plan.physics.method.points.flux[face.name]
    local space = { name = face.name, order = element.order, set = set }
    for _, point in ipairs(reference.listed_order(space)) do
      order[#order + 1] = element.nupts + face.first + point
    end
  end
  return all:beside(element.m0:transposed()):transposed():pick(order)
end

--- 1 for each mode whose largest degree is `level`.
local function at_level(it, level)
  return frt.per_point(lists.of(#it.degrees, function(m)
    return math.max(table.unpack(it.degrees[m])) == level and 1 or 0
  end))
end

--- The part of the solution at the check points that each level of modes gives. The first is the
--- same at all of them.
local function level_fields(plan, element)
  local count = element.nupts + (checks_faces(element) and element.m0.rows or 0)
  return lists.of(element.order + 1, function(i)
    return frt.field("level" .. i - 1, {
      points = i == 1 and 1 or count, components = plan.physics.nvars,
      valid = i == 1 and plan.physics.valid or arrays.changes(plan.physics, 1),
    })
  end)
end

local function room_of(plan, element)
  return arrays.room_for(plan, element.nupts)
end

local function where_broken(q, values)
  return frt.only_when(q.broken, values, BROKEN_SHARE)
end

--- The kernel for as many levels from `first` on as there is room for, if that starts one.
---@return frt.KernelMaker
local function levels(first)
  return function(plan, group)
    local element = group.element
    local fields = level_fields(plan, element)
    local states = room_of(plan, element) / plan.physics.nvars
    local most = math.floor(math.max(1, math.min(states - 1, element.order)))
    if (first - 1) % most ~= 0 then
      return nil
    end
    local from, last = first == 1 and 0 or first, math.min(first + most - 1, element.order)
    return arrays.group_kernel(plan, group, "levels" .. first, {
      more = lists.join { entropy.operands(plan), fields },
      outputs = lists.of(last - from + 1, function(i) return fields[from + i].name end),
      body = function(q)
        local it, onto, outputs = modes.of(element), to_check_points(plan, element), {}
        local constant = it.to_points:get(1, 1) * it.from_points:pick { 1 }
        for level = from, last do
          local part = level == 0 and frt.apply(constant, q.y)
            or frt.apply(onto, modes.scale(room_of(plan, element), it, at_level(it, level), q.y))
          outputs["level" .. level] = where_broken(q, part)
        end
        return outputs
      end,
    })
  end
end

--- The factor of each level at a strength f, which is f to the square of the level.
local function factors_at(f, order)
  local factors, step = { 1 }, f
  for level = 1, order do
    factors[level + 1], step = factors[level] * step, step * (f * f)
  end
  return factors
end

--- Where the state at a point is broken, bisection finds a lower strength. Points that have been
--- passed are not looked at again.
---@type frt.KernelMaker
local function strength(plan, group)
  local element, physics = group.element, plan.physics
  local settings, fields = physics.method.entropy, level_fields(plan, element)
  local tolerance = frt.number(settings.f_tol)
  return arrays.group_kernel(plan, group, "strength", {
    more = lists.join { entropy.operands(plan), fields },
    outputs = { "strength" },
    body = function(q)
      local found = frt.loop(fields[2].points, { 1 }, function(carried)
        local parts = lists.of(#fields, function(i)
          return i == 1 and q.level0 or frt.at_turn(q[fields[i].name])
        end)
        local function breaks(f)
          local u = lists.combine(factors_at(f, element.order), parts)
          return is_broken(physics.limits, q.bound, function(it) return it.of(u) end)
        end
        local low, high = 0, carried[1]
        for _ = 1, settings.niters do
          local middle, goes_on = 0.5 * (low + high), frt.gt(high - low, tolerance)
          local is_too_weak = breaks(middle)
          low = frt.select(goes_on, frt.select(is_too_weak, low, middle), low)
          high = frt.select(goes_on, frt.select(is_too_weak, middle, high), high)
        end
        return { frt.select(breaks(carried[1]), low, carried[1]) }
      end)
      return { strength = where_broken(q, found[1]) }
    end,
  })
end

--- Moves a state towards its mean, just far enough to meet each limit in turn.
local function blend(element, limits, states, mean, bound)
  for _, limit in ipairs(limits) do
    local least, wanted = least_in(element, limit.of, states), limit.least(bound)
    local share = frt.min(frt.max((least - wanted) / (least - limit.of(mean)), 0), 1)
    share = frt.select(frt.lt(least, wanted), share, 0)
    states = lists.of(#states, function(i)
      local u = states[i]
      return lists.of(#u, function(v)
        return v <= limit.variables and u[v] + share * (mean[v] - u[v]) or u[v]
      end)
    end)
  end
  return states[1]
end

local function filtered(plan, element, metrics, q)
  local weights = frt.per_point(element.weights) * metrics.jacobian
  local function mean_of(u)
    local volume = frt.sum(stages.spread(weights, element.nupts))
    return lists.of(#u, function(v) return frt.sum(weights * u[v]) / volume end)
  end
  local u, mean = q.y, mean_of(q.y)
  if not plan.physics.method.entropy.is_linear then
    local it = modes.of(element)
    local masks = lists.of(element.order + 1, function(i) return at_level(it, i - 1) end)
    local factors = frt.dot(factors_at(q.strength, element.order), masks)
    u = modes.scale(room_of(plan, element), it, factors, u)
    u = lists.add(u, lists.subtract(mean, mean_of(u)))
  end
  return blend(element, plan.physics.limits, at_check_points(element, u), mean, q.bound)
end

---@param targets frt.FilterTargets
---@return frt.KernelMaker
local function limit(targets)
  return function(plan, group)
    local limits = plan.physics.limits
    local keeps = keeps_unfiltered(plan) or nil
    return arrays.group_kernel(plan, group, "limit" .. suffix(targets), {
      uses = "jacobian",
      more = entropy.kept_operands(plan, group.element),
      outputs = { "y", "z", "entropy", targets.state, targets.bounds, keeps and "unfiltered" },
      body = function(q, element, sources)
        local u = filtered(plan, element, geometry.metrics(element, sources.jacobian, q), q)
        local least = least_in(element, limits[#limits].of, at_check_points(element, u))
        local is_solution = (targets.after or plan.shu_osher) and 1 or q.last
        local z = lists.of(#u, function(v) return frt.select(is_solution, u[v], q.z[v]) end)
        local on_faces = operators.to_faces(element, operators.all_faces(element), u)
        return {
          y = where_broken(q, u), z = where_broken(q, z), entropy = where_broken(q, least),
          unfiltered = keeps and where_broken(q, q.y),
          [targets.state] = where_broken(q, frt.on_faces(q.mine, nil, on_faces)),
          [targets.bounds] = where_broken(q, frt.on_faces(q.mine, nil, least)),
        }
      end,
    })
  end
end

--- The check as a kernel of its own.
---@param targets frt.FilterTargets
---@return frt.KernelMaker
function entropy.checker(targets)
  return function(plan, group)
    return arrays.group_kernel(plan, group, "check" .. suffix(targets), {
      more = entropy.operands(plan),
      outputs = entropy.checked(targets),
      body = function(q, element)
        local outputs = {}
        entropy.check(plan, element, targets, q.y, q, outputs)
        return outputs
      end,
    })
  end
end

--- The kernels that follow the check.
---@param plan frt.Plan
---@param targets frt.FilterTargets
---@return frt.KernelMaker[]
function entropy.filter(plan, targets)
  if plan.physics.method.entropy.is_linear then
    return { limit(targets) }
  end
  return lists.join { lists.of(plan.order, levels), { strength, limit(targets) } }
end

--- The check and the filter, outside a stage; none if the case has no entropy filter.
---@param plan frt.Plan
---@param targets frt.FilterTargets
---@return frt.KernelMaker[]
function entropy.whole(plan, targets)
  return plan.physics.limits
    and lists.join { { entropy.checker(targets) }, entropy.filter(plan, targets) } or {}
end

return entropy
