-- Kernels that are the same in every plan: set-up, the modal filter, and gradients in memory.
local arrays = require "plans.arrays"
local entropy = require "plans.entropy"
local frt = require "frtune"
local geometry = require "plans.geometry"
local lists = require "frtune.lists"
local modes = require "plans.modes"
local scheme = require "plans.scheme"
local stages = require "frtune.stages"

local auxiliary = {}

---@type frt.KernelMaker
function auxiliary.initial(plan, group)
  local element = group.element
  local rule, node_map = plan.physics.method.initial_rules[element.name], element.node_map
  if rule then
    local nodes = { name = element.name, order = element.geometry_order, set = "lattice" }
    node_map = arrays.fitted(plan, modes.on_rule(nodes, rule).interpolation, "f64")
  end
  return arrays.group_kernel(plan, group, "initial", {
    more = { arrays.positions(plan, "nodes", node_map.cols) },
    outputs = { "z" },
    body = function(q)
      local u = plan.physics.initial(frt.apply(node_map, q.nodes))
      local projection = rule and modes.on_rule(element, rule).projection
      return { z = rule and frt.apply(arrays.fitted(plan, projection, "f64"), u) or u }
    end,
  })
end

---@type frt.KernelMaker
local function own_filter(plan, group)
  return arrays.group_kernel(plan, group, "own-filter", {
    uses = "jacobian",
    more = entropy.kept_operands(plan, group.element),
    outputs = { "y", "z" },
    body = function(q, element, sources)
      local jacobian = geometry.metrics(element, sources.jacobian, q).jacobian
      local function integral(x)
        return frt.apply(stages.whole(frt.matrix { element.weights }), jacobian * x)
      end
      local filtered = plan.physics.own_filter(entropy.taken_back(plan, q, q.z), function(x)
        return integral(x) / integral(1)
      end, q.coords)
      return { y = filtered, z = filtered }
    end,
  })
end

---@type frt.KernelMaker
function auxiliary.filter(plan, group)
  if plan.physics.own_filter then
    return own_filter(plan, group)
  end
  return arrays.group_kernel(plan, group, "filter", {
    more = entropy.kept_operands(plan, group.element),
    outputs = { "y", "z" },
    body = function(q, element)
      local room = arrays.room_for(plan, element.nupts)
      local u = entropy.taken_back(plan, q, q.z)
      local filtered = modes.filter(room, element, plan.physics.method.filter, u)
      return { y = filtered, z = filtered }
    end,
  })
end

---@type frt.KernelMaker
function auxiliary.face_state(plan, group)
  return arrays.group_kernel(plan, group, "face-state", {
    outputs = { "state" },
    body = function(q, element) return { state = scheme.send_state(plan, element, q.y, q) } end,
  })
end

---@type frt.KernelMaker
function auxiliary.gradient(plan, group)
  return arrays.group_kernel(plan, group, "gradient", {
    uses = "volume",
    outputs = { "gradient" },
    body = function(q, element, sources)
      local metrics = geometry.metrics(element, sources.volume, q)
      return { gradient = lists.join(scheme.gradient(plan, element, metrics, q)) }
    end,
  })
end

return auxiliary
