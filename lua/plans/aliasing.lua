-- Anti-aliasing: fluxes are formed at the points of quadrature rules, and projected back onto the
-- polynomials of the element or of its faces. plans/operators.lua applies what this gives elements.
local frt = require "frtune"
local lists = require "frtune.lists"
local modes = require "plans.modes"
local native = require "frtune.native"

local aliasing = {}

local IS_PRODUCT = { quad = true, hex = true }

--- The faces' matrices pay only where they are tensor products. Elsewhere the element's own
--- operators, which have them multiplied in, are the cheaper.
---@param element frt.Element
---@param sets frt.PointSets
local function factor_faces(element, sets)
  local factors = false
  for _, face in ipairs(element.faces) do
    local space = { name = face.name, order = element.order, set = sets.flux[face.name] }
    face.rule = modes.on_rule(space, sets.face_rules[face.name])
    factors = factors or face.name == "line" or native.factor(face.rule.interpolation)
  end
  element.nodal = factors and element.name ~= "tri" and element.nodal or nil
end

--- The rule on a line, if the element's is a product of those.
---@param element frt.Element
---@param rule frt.Rule
---@return frt.OnRule?
local function line_of(element, rule)
  if not (IS_PRODUCT[element.name] and rule.family:find("^gauss%-legendre")) then
    return nil
  end
  local count = math.floor(rule.count ^ (1 / element.ndims) + 0.5)
  return modes.on_rule({ name = "line", order = element.order, set = element.set },
    { family = rule.family, degree = rule.degree, count = count })
end

--- Gives an element its `rule`, and its faces theirs.
---@param element frt.Element
---@param method frt.Method
function aliasing.equip(element, method)
  local rule = method.volume_rules[element.name]
  if rule and not element.rule then
    element.rule = modes.on_rule(element, rule)
    element.rule.line = line_of(element, rule)
  end
  if element.nodal and not element.faces[1].rule then
    factor_faces(element, method.points)
  end
end

--- One of the rules' matrices for each of some faces, down a diagonal.
---@param element frt.Element
---@param faces integer[]
---@param which "interpolation"|"projection"
---@return frt.Matrix
function aliasing.on_faces(element, faces, which)
  local blocks = lists.of(#faces, function(i) return element.faces[faces[i]].rule[which] end)
  local rows, width, first = {}, 0, 0
  for _, block in ipairs(blocks) do
    width = width + block.cols
  end
  for _, block in ipairs(blocks) do
    for i = 1, block.rows do
      rows[#rows + 1] = lists.of(width, function(j)
        return j > first and j <= first + block.cols and block:get(i, j - first) or 0
      end)
    end
    first = first + block.cols
  end
  return frt.matrix(rows)
end

---@param size integer
---@return frt.Matrix
local function identity(size)
  return frt.matrix(lists.of(size, function(i)
    return lists.of(size, function(j) return i == j and 1 or 0 end)
  end))
end

--- A line's matrix in direction k, on points whose earlier directions have `before` each and whose
--- later ones have `after`.
---@param element frt.Element
---@return frt.Matrix
local function along(element, k, before, matrix, after)
  local earlier, later = before ^ (k - 1), after ^ (element.ndims - k)
  return identity(math.tointeger(later)):kron(matrix):kron(identity(math.tointeger(earlier)))
end

--- Values at the points of the element's rule. A product starts with its last direction, whose
--- lines a thread may have in its registers.
---@param element frt.Element
---@param values frt.Real[]
---@return frt.Real[]
function aliasing.interpolate(element, values)
  local line = element.rule.line and element.rule.line.interpolation
  for k = line and element.ndims or 0, 1, -1 do
    values = frt.apply(along(element, k, line.cols, line, line.rows), values)
  end
  return line and values or frt.apply(element.rule.interpolation, values)
end

--- The divergence of a flux on a rule that is a product, less the correction for its own normal
--- component. Each direction's part joins the sum as soon as it is differentiated, so that the
--- rest of their projections are shared.
---@param element frt.Element
---@param flux frt.Real[][]
---@return frt.Real[]
function aliasing.divergence(element, flux)
  local projection, sum = element.rule.line.projection, nil
  local line = lists.of(projection.rows, function(i) return i end)
  local derivative = element.m132:pick(line, line) * projection
  for k = 1, element.ndims do
    local project = along(element, k, projection.rows, projection, projection.cols)
    local derive = along(element, k, projection.rows, derivative, projection.cols)
    local own = flux[1]
    sum = sum and frt.apply(derive:beside(project), lists.of(#own, function(v)
      return frt.stack(own[v], sum[v])
    end)) or frt.apply(derive, own)
    flux = lists.of(#flux - 1, function(j) return frt.apply(project, flux[j + 1]) end)
  end
  return sum
end

return aliasing
