-- Kernels for set-up, step control and output, which are the same in every plan. Those that sum
-- or search leave a value for each element, which the host finishes in double precision.
local arrays = require "plans.arrays"
local frt = require "frtune"
local geometry = require "plans.geometry"
local lists = require "frtune.lists"
local scheme = require "plans.scheme"

local auxiliary = {}

---@type frt.KernelMaker
function auxiliary.initial(plan, group)
  local node_map = group.element.node_map
  return arrays.group_kernel(plan, group, "initial", {
    more = { arrays.positions(plan, "nodes", node_map.cols) },
    outputs = { "z" },
    body = function(q) return { z = plan.physics.initial(frt.apply(node_map, q.nodes)) } end,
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

---@type frt.KernelMaker
function auxiliary.integrate(plan, group)
  local physics = plan.physics
  return arrays.group_kernel(plan, group, "integrate", {
    uses = "volume",
    more = { frt.field("integrals", plan.nintegrands) },
    outputs = { "integrals" },
    body = function(q, element, sources)
      local metrics = geometry.metrics(element, sources.volume, q)
      local grad = physics.viscous and scheme.gradient(plan, element, metrics, q) or nil
      local weights = frt.matrix { element.weights }
      local values = physics.integrands(q.y, grad, q.coords, q.t)
      return { integrals = frt.apply(weights, lists.scale(metrics.jacobian, values)) }
    end,
  })
end

--- The size of the solution, which is finite only if all of it is.
---@type frt.KernelMaker
function auxiliary.magnitude(plan, group)
  return arrays.group_kernel(plan, group, "magnitude", {
    more = { frt.field "summary" },
    outputs = { "summary" },
    body = function(q)
      local sum = 0
      for _, value in ipairs(q.z) do
        sum = sum + frt.abs(value)
      end
      return { summary = frt.largest(sum) }
    end,
  })
end

--- The sum of the squares of the scaled errors, or the largest of them. A NaN is never lost.
---@type frt.KernelMaker
function auxiliary.error(plan, group)
  local atol, rtol = frt.number(plan.atol), frt.number(plan.rtol)
  return arrays.group_kernel(plan, group, "error", {
    more = { frt.field "summary" },
    outputs = { "summary" },
    body = function(q)
      local sum, largest = 0, 0
      for v, err in ipairs(q.err) do
        local scaled = err / (atol + rtol * frt.max(frt.abs(q.old[v]), frt.abs(q.z[v])))
        sum = sum + scaled * scaled
        largest = frt.max(largest, scaled * scaled)
      end
      if plan.uniform_norm then
        return { summary = frt.largest(frt.select(frt.ge(sum, 0), largest, sum)) }
      end
      return { summary = frt.sum(sum) }
    end,
  })
end

return auxiliary
