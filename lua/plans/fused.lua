-- The fused plans, in which no gradient or volume flux ever reaches memory. A stage is cut only
-- where elements need each other's values, and what would cross a cut is stored or formed again:
--
--   stored      "residual" writes the shares of the common flux, and over its input the divergence
--               of the volume flux. "advance" adds the common flux, takes the Runge-Kutta stage,
--               and puts the new state on the faces.
--   recomputed  "faces" writes only the shares. "volume" forms the gradient again for the rest.
--   single      Both sides of a face work out an inviscid flux, so "stage" does it all.
--
-- In a relayed plan, one group has no cut: its "stage-relayed" waits for the owners' flux.
--
-- No other kernel reads a slot that it writes: one that reads "state" writes "next_state".
local aliasing = require "plans.aliasing"
local arrays = require "plans.arrays"
local entropy = require "plans.entropy"
local frt = require "frtune"
local geometry = require "plans.geometry"
local lists = require "frtune.lists"
local operators = require "plans.operators"
local relay = require "plans.relay"
local scheme = require "plans.scheme"
local turbulence = require "plans.turbulence"
local viscosity = require "plans.viscosity"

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

--- Where the weights of the common state are known, the element's own part in it can go into the
--- gradient's matrix.
---@return frt.CommonState
local function common_state(plan, group, q)
  local weight = scheme.owner_weight(plan.physics)
  local faces = plan.one_sided and group.owned or operators.all_faces(group.element)
  if not group.owned and weight ~= 0.5 then
    return scheme.common_state(plan, group.element, q)
  end
  local is_owned = {}
  for _, face in ipairs(group.owned or faces) do
    is_owned[face] = true
  end
  return {
    faces = faces,
    weights = lists.of(#faces, function(i) return is_owned[faces[i]] and weight or 1 - weight end),
    given = #faces > 0 and q.state:read(plan.one_sided and q.donor or q.theirs, faces) or nil,
  }
end

--- The corrected gradient at the solution points; or, on an affine element, on some faces.
---@param onto? integer[]
---@return frt.Real[][]
local function gradient(plan, group, metrics, q, onto)
  local reference = operators.gradient(group.element, q.y, common_state(plan, group, q), onto)
  return scheme.to_physical(metrics, reference)
end

--- The same on some faces of any element, with its directions one after another.
---@param faces integer[]
---@return frt.Real[]
local function gradient_on(plan, group, metrics, q, faces)
  if plan.composes and group.geometry == "affine" and operators.is_simplex(group.element) then
    return lists.join(gradient(plan, group, metrics, q, faces))
  end
  return operators.to_faces(group.element, faces, lists.join(gradient(plan, group, metrics, q)))
end

---@param common? frt.CommonFlux
---@return frt.Real[]
local function residual(plan, group, metrics, q, common)
  local element, physics = group.element, plan.physics
  local u, grad = q.y, physics.viscous and gradient(plan, group, metrics, q) or nil
  local rule, at_flux = element.rule, metrics
  if rule then
    u = aliasing.interpolate(element, u)
    grad = grad and lists.split(aliasing.interpolate(element, lists.join(grad)), element.ndims)
    local source = geometry.sources(group, plan.metrics).volume
    at_flux = { smats = geometry.smats_on_rule(element, source, q) }
  end
  local epsilon = viscosity.of(physics, element, q.y)
  local flux = scheme.transformed_flux(physics, at_flux, u, grad, epsilon)
  local sum = scheme.residual(physics, element, metrics, flux, q, common, rule)
  return turbulence.add(plan, group, metrics, q, sum)
end

--- The share of the common flux on a set of faces; whether they are owned; and the gradient there.
---@param set frt.FaceSet
---@param sources frt.MetricSources
---@return frt.Real[], frt.Real, frt.Real[]?
local function share_on(plan, group, set, sources, metrics, q)
  local element, faces = group.element, set.faces
  local normal = geometry.normals(element, sources.normals, q, faces)
  local face_gradient = plan.physics.viscous and gradient_on(plan, group, metrics, q, faces) or nil
  local owns = set.owns or q.mine:flag(scheme.OWNS)
  local epsilon = viscosity.of(plan.physics, element, q.y)
  return scheme.flux_share(plan.physics, {
    owns = plan.one_sided and 1 or owns,
    own = operators.to_faces(element, faces, q.y),
    other = q.state:read(plan.one_sided and q.donor or q.theirs, faces),
    grad = face_gradient and lists.split(face_gradient, element.ndims),
    epsilon = epsilon,
    normal = normal,
  }), owns, face_gradient
end

--- Adds to `outputs` the shares on one set of faces, and the gradient where a boundary needs it.
---@param set frt.FaceSet
local function add_shares(plan, group, set, sources, metrics, q, outputs)
  local faces = set.faces
  local values, owns, face_gradient = share_on(plan, group, set, sources, metrics, q)
  local share = frt.on_faces(q.mine, faces, values)
  local is_conditional = plan.one_sided and not set.owns
  outputs["flux" .. set.suffix] = is_conditional and frt.only_when(owns, share, 0.5) or share

  if face_gradient and has_boundary(plan, group) then
    local epsilon = viscosity.of(plan.physics, group.element, q.y)
    outputs.face_gradient = frt.only_when(q.mine:flag(scheme.ON_BOUNDARY, faces),
      frt.on_faces(q.mine, faces, viscosity.with_gradient(face_gradient, epsilon)), BOUNDARY_SHARE)
  end
end

--- The part of a kernel's name that says that its normals are stored while the rest is computed.
---@return string
local function stored_normals(plan, group)
  return group.geometry == "corners" and plan.metrics == "mixed" and "-normals" or ""
end

--- The kernel before the exchange of the flux, if the group has anything to do there.
---@type frt.KernelMaker
local function shares(plan, group)
  local viscous = plan.physics.viscous
  local sets = face_sets(plan, group)
  local outputs, normals = { plan.cut == "stored" and "y" or nil }, {}
  for i, set in ipairs(sets) do
    outputs[#outputs + 1] = "flux" .. set.suffix
    normals[i] = geometry.normals_field(group.element, set.faces)
  end

  local stage = (plan.cut == "stored" and "residual" or "faces") .. ownership(group)
  if viscous and has_boundary(plan, group) then
    stage = stage .. "-bounded"
    outputs[#outputs + 1] = "face_gradient"
  end
  if #outputs == 0 or group.is_relayed then
    return nil
  end

  stage = stage .. (plan.cut == "stored" and turbulence.suffix(group) or "")
  return arrays.group_kernel(plan, group, stage .. stored_normals(plan, group), {
    uses = "volume",
    more = lists.join { normals, turbulence.operands(plan, group) },
    outputs = outputs,
    body = function(q, element, sources)
      local metrics = geometry.metrics(element, sources.volume, q)
      local results = {}
      results.y = plan.cut == "stored" and residual(plan, group, metrics, q) or nil
      for _, set in ipairs(sets) do
        add_shares(plan, group, set, sources, metrics, q, results)
      end
      return results
    end,
  })
end

--- The common flux of a single kernel. Across a boundary lies its flux, in place of a state.
---@param sources frt.MetricSources
---@return frt.CommonFlux
local function own_flux(plan, group, sources, q)
  local function on(faces)
    local other = q.state:read(q.theirs, faces)
    local flux = scheme.whole_flux(plan.physics, {
      owns = q.theirs:flag(scheme.OWNS, faces),
      own = operators.to_faces(group.element, faces, q.y),
      other = other,
      normal = geometry.normals(group.element, sources.normals, q, faces),
    })
    local is_boundary = has_boundary(plan, group) and q.theirs:flag(scheme.ON_BOUNDARY, faces) or 0
    return lists.of(#flux, function(v) return frt.select(is_boundary, other[v], flux[v]) end)
  end
  return { on = on, inward = {} }
end

local LAST_KERNEL = { stored = "advance", recomputed = "volume", single = "stage" }

---@alias frt.Finish fun(slope: frt.Real[], q: table): table

--- The one kernel of the relay's group.
---@param stage string
---@param outputs string[]
---@param finish frt.Finish
---@return frt.Kernel
local function relayed(plan, group, stage, outputs, finish)
  local name = stage .. "-relayed" .. ownership(group) .. stored_normals(plan, group)
  return arrays.group_kernel(plan, group, name, {
    uses = "volume",
    more = lists.join {
      { geometry.normals_field(group.element, group.owned) }, relay.operands(plan.physics),
      entropy.operands(plan),
    },
    outputs = lists.join { outputs, relay.OUTPUTS },
    body = function(q, element, sources)
      local metrics = geometry.metrics(element, sources.volume, q)
      local own = share_on(plan, group, face_sets(plan, group)[1], sources, metrics, q)
      local whole = residual(plan, group, metrics, q, relay.common_flux(group, own, q))
      local results = finish(scheme.slope(metrics, whole), q)
      relay.add_outputs(group, own, q, results)
      return results
    end,
  })
end

--- A kernel that has du/dt, and gives what `finish` makes of it.
---@param stage string
---@param outputs string[]
---@param finish frt.Finish
---@return frt.Kernel
local function with_slope(plan, group, stage, outputs, finish)
  if group.is_relayed then
    return relayed(plan, group, stage, outputs, finish)
  end
  local not_owned, normals = plan.one_sided and group.not_owned or nil, {}
  if plan.cut == "single" then
    stage = stage .. (has_boundary(plan, group) and "-bounded" or "") .. stored_normals(plan, group)
    for i, faces in ipairs(operators.face_families(group.element)) do
      normals[i] = geometry.normals_field(group.element, faces)
    end
  elseif not_owned or plan.cut == "recomputed" then
    stage = stage .. ownership(group)
  end

  stage = stage .. (plan.cut == "stored" and "" or turbulence.suffix(group))
  local uses = plan.cut == "stored" and "jacobian" or "volume"
  return arrays.group_kernel(plan, group, stage, {
    uses = uses,
    backward = plan.cut ~= "single",
    more = lists.join { normals, entropy.operands(plan), turbulence.operands(plan, group) },
    outputs = outputs,
    body = function(q, element, sources)
      local metrics = geometry.metrics(element, sources[uses], q)
      local common = plan.cut == "single" and own_flux(plan, group, sources, q)
        or scheme.shared_flux(plan, q, not_owned)
      local whole = plan.cut == "stored" and lists.add(q.y, operators.correction(element, common))
        or residual(plan, group, metrics, q, common)
      return finish(scheme.slope(metrics, whole), q)
    end,
  })
end

--- The kernel that ends a stage.
---@type frt.KernelMaker
local function advance(plan, group)
  local element, not_owned = group.element, plan.one_sided and group.not_owned or nil
  local state = scheme.next_state(plan)
  local stage = LAST_KERNEL[group.is_relayed and "single" or plan.cut]
  local sends = not not_owned or #not_owned > 0
  local targets = plan.physics.limits and entropy.in_stage(plan)
  local outputs = lists.join {
    scheme.registers(plan), sends and { state } or {}, targets and entropy.checked(targets) or {},
  }
  return with_slope(plan, group, stage, outputs, function(slope, q)
    local results = scheme.update(plan, slope, q)
    if not_owned and sends then
      local values = operators.to_faces(element, not_owned, results.y)
      results[state] = frt.on_faces(q.outgoing, not_owned, values)
    elseif sends then
      results[state] = scheme.send_state(plan, element, results.y, q)
    end
    if targets then
      entropy.check(plan, element, targets, results.y, q, results)
    end
    return results
  end)
end

--- In its place, for a plugin. It leaves the solution as the next stage's input.
---@type frt.KernelMaker
local function keep_slope(plan, group)
  local restores = plan.cut == "stored" and not group.is_relayed
  return with_slope(plan, group, "slope", { "slope", restores and "y" or nil }, function(slope, q)
    return { slope = slope, y = restores and q.z or nil }
  end)
end

---@return frt.KernelMaker[]
function fused.before_flux()
  return { shares }
end

---@return frt.KernelMaker[]
function fused.after_flux()
  return { advance }
end

---@return frt.KernelMaker[]
function fused.to_slope()
  return { keep_slope }
end

return fused
