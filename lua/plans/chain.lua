-- The chain plan: a kernel for each stage of the scheme, with every intermediate in memory.
local arrays = require "plans.arrays"
local auxiliary = require "plans.auxiliary"
local entropy = require "plans.entropy"
local frt = require "frtune"
local geometry = require "plans.geometry"
local lists = require "frtune.lists"
local operators = require "plans.operators"
local scheme = require "plans.scheme"
local split = require "plans.split"
local turbulence = require "plans.turbulence"
local viscosity = require "plans.viscosity"

local chain = {}

--- Where the points of the faces' rules leave no room for the whole gradient, it goes to them in
--- parts, by way of these fields.
---@return frt.Operand[]
local function gradient_parts(plan, element)
  local count = plan.physics.ndims * plan.physics.nvars
  local room = arrays.room_for(plan, math.max(element.m0.rows, element.nupts))
  local changes = arrays.changes(plan.physics, plan.physics.ndims)
  local is_tight = next(plan.physics.method.points.face_rules) and count > room
  return lists.of(is_tight and (count + room - 1) // room or 0, function(i)
    local valid = table.move(changes, (i - 1) * room + 1, math.min(i * room, count), 1, {})
    return frt.field("on_faces" .. i, {
      points = element.m0.rows, components = #valid, valid = valid,
    })
  end)
end

---@param index integer
---@return frt.KernelMaker
local function gradient_part(index)
  return function(plan, group)
    local parts = gradient_parts(plan, group.element)
    return parts[index] and arrays.group_kernel(plan, group, "onto-faces" .. index, {
      more = parts,
      outputs = { parts[index].name },
      body = function(q, element)
        local first = (index - 1) * parts[1].components + 1
        local values = table.move(q.gradient, first, first + parts[index].components - 1, 1, {})
        local on_faces = operators.to_faces(element, operators.all_faces(element), values)
        return { [parts[index].name] = on_faces }
      end,
    })
  end
end

---@type frt.KernelMaker
local function face_gradient(plan, group)
  local parts = gradient_parts(plan, group.element)
  return arrays.group_kernel(plan, group, "face-gradient", {
    more = parts,
    outputs = { "face_gradient" },
    body = function(q, element)
      local values = parts[1] and lists.join(lists.of(#parts, function(i)
        local part = q[parts[i].name]
        return frt.is_real(part) and { part } or part
      end)) or operators.to_faces(element, operators.all_faces(element), q.gradient)
      values = viscosity.with_gradient(values, viscosity.of(plan.physics, element, q.y))
      return { face_gradient = frt.on_faces(q.mine, nil, values) }
    end,
  })
end

---@type frt.KernelMaker
local function face_flux(plan, group)
  local physics = plan.physics
  local faces = operators.all_faces(group.element)
  return arrays.group_kernel(plan, group, "face-flux", {
    uses = "normals",
    more = { geometry.normals_field(group.element, faces) },
    outputs = { "flux" },
    body = function(q, element, sources)
      local side = {
        owns = q.mine:flag(scheme.OWNS),
        own = q.state:read(q.mine, nil, scheme.SHARED),
        other = q.state:read(q.theirs, nil, scheme.SHARED),
      }
      side.grad, side.epsilon = viscosity.apart(physics, q.face_gradient:read(q.mine))
      side.normal = geometry.normals(element, sources.normals, q, faces)
      local share = scheme.flux_share(physics, side)
      return { flux = frt.on_faces(q.mine, nil, share) }
    end,
  })
end

---@type frt.KernelMaker
local function volume_flux(plan, group)
  local physics = plan.physics
  return arrays.group_kernel(plan, group, "volume-flux", {
    uses = "volume",
    outputs = { "volume_flux" },
    body = function(q, element, sources)
      local metrics = geometry.metrics(element, sources.volume, q)
      local grad = physics.viscous and lists.split(q.gradient, physics.ndims) or nil
      local epsilon = viscosity.of(physics, element, q.y)
      local flux = scheme.transformed_flux(physics, metrics, q.y, grad, epsilon)
      return { volume_flux = lists.join(flux) }
    end,
  })
end

--- The state on the element's rule, in a row for the variables and one for each direction of their
--- gradient; and the flux along each direction, projected back from there.
---@return frt.Operand[] rows
---@return frt.Operand[] fluxes
local function rule_fields(plan, element)
  local physics = plan.physics
  local function field(name, points, valid)
    return frt.field(name, { points = points, components = physics.nvars, valid = valid })
  end
  local change = arrays.changes(physics, 1)
  local count = physics.viscous and 1 + physics.ndims or 1
  local rows = lists.of(element.rule and count or 0, function(i)
    return field("on_rule" .. i, element.rule.count, i == 1 and physics.valid or change)
  end)
  return rows, lists.of(element.rule and physics.ndims or 0, function(k)
    return field("projected_flux" .. k, element.nupts, change)
  end)
end

--- The kernels that take the place of `volume_flux` on a rule. Each has only a few values in shared
--- memory at once.
---@return frt.KernelMaker[]
local function flux_on_rule(physics)
  local function carry(row)
    return function(plan, group)
      local element, rows = group.element, rule_fields(plan, group.element)
      local matrix = arrays.fitted(plan, element.rule.interpolation)
      return arrays.group_kernel(plan, group, "onto-rule" .. row, {
        more = rows,
        outputs = { rows[row].name },
        body = function(q)
          local values = row == 1 and q.y or lists.split(q.gradient, element.ndims)[row - 1]
          return { [rows[row].name] = frt.apply(matrix, values) }
        end,
      })
    end
  end
  local function project(k)
    return function(plan, group)
      local rows, fluxes = rule_fields(plan, group.element)
      return arrays.group_kernel(plan, group, "projected-flux" .. k, {
        uses = "volume",
        more = lists.join { rows, fluxes },
        outputs = { fluxes[k].name },
        body = function(q, element, sources)
          local grad = lists.of(#rows, function(i) return q[rows[i].name] end)
          local u = table.remove(grad, 1)
          local metrics = { smats = geometry.smats_on_rule(element, sources.volume, q) }
          local epsilon = viscosity.of(physics, element, q.y)
          local flux = scheme.transformed_flux(physics, metrics, u, grad[1] and grad, epsilon)[k]
          local projection = arrays.fitted(plan, element.rule.projection)
          return { [fluxes[k].name] = frt.apply(projection, flux) }
        end,
      })
    end
  end
  return lists.join {
    lists.of(physics.viscous and 1 + physics.ndims or 1, carry), lists.of(physics.ndims, project),
  }
end

---@type frt.KernelMaker
local function divergence(plan, group)
  local physics = plan.physics
  local uses = physics.two_point and "volume" or "jacobian"
  local _, projected = rule_fields(plan, group.element)
  return arrays.group_kernel(plan, group, "divergence" .. turbulence.suffix(group), {
    uses = uses,
    more = lists.join { projected, turbulence.operands(plan, group) },
    outputs = { "slope" },
    pin = physics.two_point and split.frugal_pin,
    body = function(q, element, sources)
      local metrics = geometry.metrics(element, sources[uses], q)
      local flux = (physics.viscous or not physics.two_point)
        and lists.split(q.volume_flux, element.ndims) or nil
      if element.rule then
        flux = lists.of(#projected, function(k) return q[projected[k].name] end)
      end
      local common = scheme.shared_flux(plan, q)
      local residual = scheme.residual(physics, element, metrics, flux, q, common)
      return { slope = scheme.slope(metrics, turbulence.add(plan, group, metrics, q, residual)) }
    end,
  })
end

---@type frt.KernelMaker
local function update(plan, group)
  return arrays.group_kernel(plan, group, "update", {
    outputs = scheme.registers(plan),
    body = function(q) return scheme.update(plan, q.slope, q) end,
  })
end

--- The kernels from the neighbours' states to the shares of the flux.
---@param plan frt.Plan
---@return frt.KernelMaker[]
function chain.before_flux(plan)
  local physics, volume = plan.physics, { volume_flux }
  if next(physics.method.volume_rules) then
    volume = flux_on_rule(physics)
  elseif physics.two_point and not physics.viscous then
    volume = {}
  end
  local gradients = physics.viscous and lists.join {
    { auxiliary.gradient }, lists.of(physics.ndims * physics.nvars, gradient_part),
    { face_gradient },
  } or {}
  return lists.join { gradients, { face_flux }, volume }
end

--- Those from the common flux to the next stage's states on the faces.
---@param plan frt.Plan
---@return frt.KernelMaker[]
function chain.after_flux(plan)
  local check = plan.physics.limits and entropy.checker(entropy.in_stage(plan))
  return { divergence, update, auxiliary.face_state, check }
end

--- Those from the common flux to du/dt, for a plugin.
---@return frt.KernelMaker[]
function chain.to_slope()
  return { divergence }
end

return chain
