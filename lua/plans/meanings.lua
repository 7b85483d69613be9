-- What the solver's arrays hold, in words, for whoever takes its kernels into another solver.
local lists = require "frtune.lists"

local meanings = {}

local FLAGS = " Flag 0: this side owns the face, as exactly one side of each must. Flag 1: it is on"
  .. " a boundary. Flag 2: this side sends its state."

local ARRAYS = {
  y = "The state that a stage starts from. Where it is written with z, it becomes z + ha * du/dt, "
    .. "with z as it was. Where it is written without, it becomes the divergence so far.",
  z = "The solution so far. A stage adds hb * du/dt to it.",
  old = "z at the start of the step. It is written if `first` is 1.",
  err = "The estimate of a step's error. A stage adds he * du/dt to it, or to 0 if `first` is 1.",
  slope = "du/dt.",
  gradient = "The gradient: all variables along x, then along y, then along z.",
  volume_flux = "The flux through each reference direction in turn, for all variables.",
  coords = "The positions of the points.",
  nodes = "The positions of the element's nodes.",
  state = "The state at the points of each face.",
  ["state.out"] = "Other slots of the array `state`.",
  next_state = "The new y on the faces, which is the next stage's `state`.",
  flux = "A side's share of the common flux out of its element, scaled by the area.",
  ["flux.other"] = "Other slots of the array `flux`.",
  ["flux.posted"] = "The array `flux`: the common flux on the faces that an element owns.",
  ["flux.awaited"] = "The same array, on its other faces. Where flag 4 of `owner` is set, the slot "
    .. "must hold +0 at the launch, and its owner must come earlier in the same launch. Only one "
    .. "launch of this kernel may run at a time.",
  ["flux.cleared"] = "The same array. The slots with flag 4 are set to +0 again.",
  face_gradient = "The gradient on the faces, in the order of a field's; then the element's "
    .. "artificial viscosity, if the case has any.",
  smats = "Component k * dimensions + i is J times the derivative of reference coordinate k along "
    .. "x_i, where J is the Jacobian's determinant.",
  rcpdjac = "1 / J.",
  corners = "The element's map is a sum of terms. Term t has reference coordinate k as a factor if "
    .. "bit k of t is set, and component t * dimensions + i is its coefficient in x_i.",
  normals = "The outward normals at the faces' points, scaled by the area: J times the inverse "
    .. "transposed Jacobian times the reference normal. Digits in its name are the faces, from 1.",
  mine = "To the slots that this element writes." .. FLAGS,
  theirs = "To the slots that the other side writes. Across a boundary, a kernel called stage "
    .. "finds the common flux there." .. FLAGS,
  donor = "To the slots of the side that is not the owner." .. FLAGS,
  owner = "To the slots of the owner." .. FLAGS,
  outgoing = "To this element's slot where it sends its state, or else to any." .. FLAGS,
  t = "The time of the stage.",
  ha = "The step times a weight of the Runge-Kutta scheme: see y.",
  hb = "The step times a weight of the Runge-Kutta scheme: see z.",
  he = "The step times a weight of the Runge-Kutta scheme: see err.",
  first = "1 in a step's first stage, or else 0.",
  from_old = "If 1, y becomes old + ha * du/dt instead.",
}

---@param name string of an operand
---@return string?
function meanings.of_array(name)
  return ARRAYS[name] or ARRAYS[name:gsub("%d+$", "")]
end

local function coordinates(axes, first, count)
  return table.concat(lists.of(count, function(p)
    local point = lists.of(#axes, function(k) return ("%.16g"):format(axes[k][first + p] + 0) end)
    return "(" .. table.concat(point, ",") .. ")"
  end), " ")
end

---@param physics frt.Physics
---@param element frt.Element? nil for a kernel on a boundary's faces
---@param name string
---@return string
function meanings.of_kernel(physics, element, name)
  local lines = { "The variables are " .. table.concat(physics.names, ", ") .. "." }
  if name:find("%-owns") then
    lines[1] = lines[1] .. " Each element must own just the faces whose numbers, from 1, follow "
      .. "'owns' in the kernel's name."
  end
  if not element then
    return lines[1] .. " Each element of this kernel is one face on the boundary."
  end
  lines[2] = "The points of the reference element, in order:"
  lines[3] = "  " .. coordinates(element.upts, 0, element.nupts)
  for f, face in ipairs(element.faces) do
    local normal = lists.of(element.ndims, function(k) return ("%g"):format(face.normal[k] + 0) end)
    lines[#lines + 1] = ("Face %d has the normal (%s), and the points:"):format(
      f - 1, table.concat(normal, ","))
    lines[#lines + 1] = "  " .. coordinates(element.fpts, face.first, face.points)
  end
  return table.concat(lines, "\n")
end

return meanings
