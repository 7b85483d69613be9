-- An element's operators applied to states, cut so that tensor products keep their lines.
local aliasing = require "plans.aliasing"
local frt = require "frtune"
local lists = require "frtune.lists"
local stages = require "frtune.stages"

local operators = {}

---@class frt.ElementFace : frt.Face
---@field name string of its shape
---@field rule frt.OnRule? whose points are its flux points, from those of the `nodal` element
---@field first integer how many of the element's flux points come before its own
---@field normal number[] in the reference element

---@class frt.Element
---@field name string of its shape
---@field ndims integer
---@field order integer
---@field nupts integer
---@field upts number[][] for each reference coordinate, its value at each solution point
---@field fpts number[][] likewise at the flux points
---@field weights number[]
---@field faces frt.ElementFace[]
---@field m0 frt.Matrix
---@field m3 frt.Matrix
---@field m4 frt.Matrix
---@field m6 frt.Matrix
---@field m132 frt.Matrix
---@field two_point frt.Matrix[]? for each direction, in the split form
---@field pairing "shifts"? how those go, if not by pairs
---@field set string? of its solution points, if not the default
---@field rule frt.OnRule? at whose points the flux is formed
---@field nodal frt.Element? itself without rules on its faces, if the way through that is cheaper
---@field geometry_order integer
---@field node_map frt.Matrix from its nodes to its solution points

--- The directions that one matrix of the divergence takes together.
local COUPLED_DIRECTIONS = {
  quad = { { 1 }, { 2 } },
  hex = { { 1 }, { 2 }, { 3 } },
  pri = { { 1, 2 }, { 3 } },
  tri = { { 1, 2 } },
  tet = { { 1, 2, 3 } },
  pyr = { { 1, 2, 3 } },
}

--- The faces across each of those, where their shapes differ.
local COUPLED_FACES = { pri = { { 3, 4, 5 }, { 1, 2 } } }

--- Whether all of its operators are dense.
---@param element frt.Element
---@return boolean
function operators.is_simplex(element)
  return #COUPLED_DIRECTIONS[element.name] == 1
end

---@param element frt.Element
---@return integer[]
function operators.all_faces(element)
  return lists.of(#element.faces, function(f) return f end)
end

--- The numbers of the flux points on some faces.
---@param element frt.Element
---@param faces integer[]
---@return integer[]
function operators.points_on(element, faces)
  return lists.join(lists.of(#faces, function(i)
    local face = element.faces[faces[i]]
    return lists.of(face.points, function(p) return face.first + p end)
  end))
end

--- The rows, or columns, of direction k in a stacked vector field.
---@param element frt.Element
---@param k integer
---@return integer[]
local function direction(element, k)
  return lists.of(element.nupts, function(j) return (k - 1) * element.nupts + j end)
end

--- A matrix's columns for the points of some faces, each face's times its weight.
---@param element frt.Element
---@param matrix frt.Matrix
---@param faces integer[]
---@param weights number[]
---@return frt.Matrix
local function weigh_faces(element, matrix, faces, weights)
  local result
  for i, face in ipairs(faces) do
    local part = weights[i] * matrix:pick(nil, operators.points_on(element, { face }))
    result = result and result:beside(part) or part
  end
  return result
end

--- From the solution points to those of some faces.
---@param element frt.Element
---@param faces integer[]
---@param values frt.Real[]
---@return frt.Real[]
function operators.to_faces(element, faces, values)
  if element.nodal then
    local nodal = operators.to_faces(element.nodal, faces, values)
    return frt.apply(aliasing.on_faces(element, faces, "interpolation"), nodal)
  end
  return frt.apply(element.m0:pick(operators.points_on(element, faces)), values)
end

--- Values on some faces, as the corrections of `element.nodal or element` take them.
---@param element frt.Element
---@param faces integer[]
---@param values frt.Real[]
---@return frt.Real[]
local function from_faces(element, faces, values)
  return element.nodal and frt.apply(aliasing.on_faces(element, faces, "projection"), values)
    or values
end

--- The common state on some faces: the element's own, plus a weight times its difference from a
--- given one. On other faces it is the element's own.
---@class frt.CommonState
---@field faces integer[]
---@field weights number[] for each of them
---@field given frt.Real[]? on them, if there are any

--- The corrected gradient in reference coordinates, at the solution points or on some faces.
---@param element frt.Element
---@param u frt.Real[]
---@param common frt.CommonState
---@param onto? integer[]
---@return frt.Real[][]
function operators.gradient(element, u, common, onto)
  local faces, inputs, nodal = common.faces, u, element.nodal
  if #faces > 0 then
    local given = from_faces(element, faces, common.given)
    inputs = lists.of(#u, function(v) return frt.stack(u[v], given[v]) end)
  end
  return lists.of(element.ndims, function(k)
    local rows = direction(element, k)
    local matrix = element.m4:pick(rows)
    if #faces > 0 then
      local lift = weigh_faces(element, element.m6:pick(rows), faces, common.weights)
      local own = lift * element.m0:pick(operators.points_on(element, faces))
      lift = nodal and weigh_faces(nodal, nodal.m6:pick(rows), faces, common.weights) or lift
      matrix = (matrix - own):cleaned():beside(lift)
    end
    if onto then
      matrix = (element.m0:pick(operators.points_on(element, onto)) * matrix):cleaned()
    end
    return frt.apply(matrix, inputs)
  end)
end

--- The faces whose flux is formed or read together.
---@param element frt.Element
---@return integer[][]
function operators.face_families(element)
  return COUPLED_FACES[element.name] or { operators.all_faces(element) }
end

--- The common normal flux.
---@class frt.CommonFlux
---@field on fun(faces: integer[]): frt.Real[] for one of the families
---@field parts integer[][]? the sets of faces that `on` takes, in place of the one family
---@field inward integer[] the faces on which it is given along the inward normal

--- The matrix that corrects for the flux on a family of faces, or on those across some directions.
---@param element frt.Element
---@param common frt.CommonFlux
---@param faces integer[]
---@param directions? integer[]
---@return frt.Matrix
local function lift_of(element, common, faces, directions)
  local signs = {}
  for _, face in ipairs(common.inward) do
    signs[face] = -1
  end
  return weigh_faces(element, element.m3, faces, lists.of(#faces, function(i)
    local is_across = not directions
    for _, k in ipairs(directions or {}) do
      is_across = is_across or element.faces[faces[i]].normal[k] ~= 0
    end
    return is_across and (signs[faces[i]] or 1) or 0
  end))
end

--- What the common flux adds to the divergence.
---@param element frt.Element
---@param common frt.CommonFlux
---@return frt.Real[]
function operators.correction(element, common)
  local sum
  for _, faces in ipairs(common.parts or operators.face_families(element)) do
    local part = frt.apply(lift_of(element.nodal or element, common, faces),
      from_faces(element, faces, common.on(faces)))
    sum = sum and lists.add(sum, part) or part
  end
  return sum
end

--- The divergence of a transformed flux, less the correction for its own normal component, and
--- with that for the common flux if it is given. A line takes its two ends along with its points.
---@param element frt.Element
---@param flux frt.Real[][]
---@param common? frt.CommonFlux
---@param rule? frt.OnRule at whose points the flux is, if not at the solution points
---@return frt.Real[]
function operators.divergence(element, flux, common, rule)
  if common and (rule or operators.is_simplex(element)) then
    local volume = operators.divergence(element, flux, nil, rule)
    return lists.add(volume, operators.correction(element, common))
  end
  if rule and rule.line then
    return aliasing.divergence(element, flux)
  end
  local families, nodal = operators.face_families(element), element.nodal or element
  local sum = lists.of(#flux[1], function() return 0 end)
  for g, together in ipairs(COUPLED_DIRECTIONS[element.name]) do
    local parts = lists.of(#together, function(i) return flux[together[i]] end)
    local matrix = nil
    for _, k in ipairs(together) do
      local part = element.m132:pick(nil, direction(element, k))
      part = rule and (part * rule.projection):cleaned() or part
      matrix = matrix and matrix:beside(part) or part
    end
    local points = lists.of(#parts, function() return matrix.cols // #parts end)
    for _, faces in ipairs(common and (common.parts or { families[g] or families[1] }) or {}) do
      points[#points + 1] = #operators.points_on(nodal, faces)
      matrix = matrix:beside(lift_of(nodal, common, faces, together))
      parts[#parts + 1] = from_faces(element, faces, common.on(faces))
    end
    sum = lists.add(sum, frt.apply(matrix, lists.of(#sum, function(v)
      return frt.stack(table.unpack(lists.of(#parts, function(i)
        return stages.spread(parts[i][v], points[i])
      end)))
    end)))
  end
  return sum
end

return operators
