-- The fused plan: two kernels a stage, and no gradient or volume flux ever reaches memory.
--
-- "residual" forms the gradient, the element's shares of the common flux, and the divergence of
-- the volume flux, which it stores over its input. "advance" adds the common flux, takes the
-- Runge-Kutta stage, and puts the new state on the faces. Neither reads a slot that it writes.
local arrays = require "plans.arrays"
local frt = require "frtune"
local geometry = require "plans.geometry"
local lists = require "frtune.lists"
local operators = require "plans.operators"
local scheme = require "plans.scheme"

local fused = {}

local BOUNDARY_SHARE = 0.02 -- a guess at how many faces are on a boundary, for the byte count

--- Only a group of mixed ownership may touch a boundary.
---@param plan frt.Plan
---@param group frt.Group
---@return boolean
local function has_boundary(plan, group)
  return plan.has_boundary and not group.owned
end

--- The part of a kernel's name that says which faces it is specialised to.
---@param group frt.Group
---@return string
local function ownership(group)
  return group.owned and "-owns" .. table.concat(group.owned) or ""
end

--- Faces whose shares are worked out together.
---@class frt.FaceSet
---@field faces integer[]
---@field owns? integer 1 or 0, if that is known when the kernel is generated
---@field suffix string of its outputs' names

--- In a one-sided plan only an owner has a share, so faces known not to be owned cost nothing.
---@param plan frt.Plan
---@param group frt.Group
---@return frt.FaceSet[]
local function face_sets(plan, group)
  if not group.owned then
    return { { faces = operators.all_faces(group.element), suffix = "" } }
  end
  local sets = {}
  if #group.owned > 0 then
    sets[1] = { faces = group.owned, owns = 1, suffix = "" }
  end
  if #group.not_owned > 0 and not plan.one_sided then
    sets[#sets + 1] = { faces = group.not_owned, owns = 0, suffix = ".other" }
  end
  return sets
end

--- The corrected gradient. Where the weights of the common state are known, the element's own part
--- in it goes into the matrix.
---@return frt.Real[][]
local function gradient(plan, group, metrics, q)
  local element = group.element
  local weight = scheme.owner_weight(plan.physics)
  local faces = plan.one_sided and group.owned or operators.all_faces(element)
  if not group.owned and weight ~= 0.5 then
    return scheme.gradient(plan, element, metrics, q)
  end
  local is_owned = {}
  for _, face in ipairs(group.owned or faces) do
    is_owned[face] = true
  end
  local weights = lists.of(#faces, function(i)
    return is_owned[faces[i]] and weight or 1 - weight
  end)
  local other = #faces > 0 and q.state:read(plan.one_sided and q.donor or q.theirs, faces) or nil
  return scheme.to_physical(metrics, operators.gradient(element, q.y, faces, weights, other))
end

--- Adds to `outputs` the shares on one set of faces, and the gradient where a boundary needs it.
---@param set frt.FaceSet
local function add_shares(plan, group, set, normal, grad, q, outputs)
  local element, faces = group.element, set.faces
  local from = plan.one_sided and q.donor or q.theirs
  local to = plan.one_sided and q.owner or q.mine
  local owns = set.owns or to:flag(scheme.OWNS)
  local face_gradient = grad and operators.to_faces(element, faces, lists.join(grad))

  local share = frt.on_faces(to, faces, scheme.flux_share(plan.physics, {
    owns = plan.one_sided and 1 or owns,
    own = operators.to_faces(element, faces, q.y),
    other = q.state:read(from, faces),
    grad = grad and lists.split(face_gradient, element.ndims),
    normal = normal,
  }))
  local is_conditional = plan.one_sided and not set.owns
  outputs["flux" .. set.suffix] = is_conditional and frt.only_when(owns, share, 0.5) or share

  if grad and has_boundary(plan, group) then
    outputs.face_gradient = frt.only_when(to:flag(scheme.ON_BOUNDARY, faces),
      frt.on_faces(to, faces, face_gradient), BOUNDARY_SHARE)
  end
end

---@type frt.KernelMaker
local function residual(plan, group)
  local physics = plan.physics
  local sets = face_sets(plan, group)
  local outputs, normals = { "y" }, {}
  for i, set in ipairs(sets) do
    outputs[#outputs + 1] = "flux" .. set.suffix
    normals[i] = geometry.normals_field(group.element, set.faces)
  end

  local stage = "residual" .. ownership(group)
  if physics.viscous and has_boundary(plan, group) then
    stage = stage .. "-bounded"
    outputs[#outputs + 1] = "face_gradient"
  end
  if group.geometry == "corners" and plan.metrics == "mixed" then
    stage = stage .. "-normals"
  end

  return arrays.group_kernel(plan, group, stage, {
    uses = "volume",
    more = normals,
    outputs = outputs,
    body = function(q, element, sources)
      local metrics = geometry.metrics(element, sources.volume, q)
      local grad = physics.viscous and gradient(plan, group, metrics, q) or nil
      local flux = scheme.transformed_flux(physics, metrics, q.y, grad)
      local results = { y = scheme.partial_residual(physics, element, metrics, flux, q) }
      for _, set in ipairs(sets) do
        local normal = geometry.normals(element, sources.normals, q, set.faces)
        add_shares(plan, group, set, normal, grad, q, results)
      end
      return results
    end,
  })
end

---@type frt.KernelMaker
local function advance(plan, group)
  local known = plan.one_sided and group.owned and group or nil
  local sends = not known or #group.not_owned > 0
  return arrays.group_kernel(plan, group, "advance" .. (known and ownership(group) or ""), {
    uses = "jacobian",
    outputs = lists.join { scheme.registers(plan), sends and { "state" } or {} },
    body = function(q, element, sources)
      local metrics = geometry.metrics(element, sources.jacobian, q)
      local slope = scheme.slope(plan, element, metrics, q.y, q, known and group.not_owned)
      local results = scheme.update(plan, slope, q)
      if known and sends then
        local values = operators.to_faces(element, group.not_owned, results.y)
        results.state = frt.on_faces(q.outgoing, group.not_owned, values)
      elseif sends then
        results.state = scheme.send_state(plan, element, results.y, q)
      end
      return results
    end,
  })
end

---@return frt.KernelMaker[]
function fused.before_flux()
  return { residual }
end

---@return frt.KernelMaker[]
function fused.after_flux()
  return { advance }
end

return fused
