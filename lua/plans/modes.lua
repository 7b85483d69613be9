-- Matrices that come from an element's polynomials: to the points of a rule and back, and those
-- that scale its modes.
local frt = require "frtune"
local lists = require "frtune.lists"
local native = require "frtune.native"
local reference = require "case.reference"
local stages = require "frtune.stages"

local modes = {}

--- An element's polynomials on a rule.
---@class frt.OnRule
---@field count integer of its points
---@field points number[][] for each reference coordinate, its value at each of them
---@field interpolation frt.Matrix to them
---@field projection frt.Matrix from them, onto the polynomials
---@field line frt.OnRule? of which it is a tensor product

---@param space { name: string, order: integer, set: string? } such as an element
---@param rule frt.Rule
---@return frt.OnRule
function modes.on_rule(space, rule)
  local interpolation, projection, points = reference.on_rule(space, rule)
  return {
    count = rule.count, interpolation = interpolation, projection = projection,
    points = lists.of(points.cols, function(k)
      return lists.of(points.rows, function(q) return points:get(q, k) end)
    end),
  }
end

--- An element's orthonormal polynomials.
---@class frt.Modes
---@field to_points frt.Matrix
---@field from_points frt.Matrix
---@field degrees integer[][] three for each mode

---@param element frt.Element
---@return frt.Modes
function modes.of(element)
  local to_points, from_points, degrees = reference.modes(element)
  return {
    to_points = to_points:cleaned(), from_points = from_points:cleaned(),
    degrees = lists.of(degrees.rows, function(m)
      return lists.of(3, function(k) return math.tointeger(degrees:get(m, k)) end)
    end),
  }
end

--- The lowest order at which the element's shape has a mode with these degrees.
---@param element frt.Element
---@param degrees integer[]
---@return integer
function modes.order_of(element, degrees)
  local i, j, k = table.unpack(degrees)
  local orders = {
    tri = i + j, tet = i + j + k, pri = math.max(i + j, k), pyr = math.max(i, j) + k,
  }
  return orders[element.name] or math.max(i, j, k)
end

--- Some values, with each mode multiplied by a factor.
---@param room number how many of them fit in shared memory beside the factors of a matrix
---@param it frt.Modes
---@param factors frt.Real with a point for each mode
---@param values frt.Real[]
---@return frt.Real[]
function modes.scale(room, it, factors, values)
  local function apply(matrix, x)
    return frt.apply(#values > room and stages.whole(matrix) or matrix, x)
  end
  return apply(it.to_points, lists.scale(factors, apply(it.from_points, values)))
end

--- The modal filter of some values. Its factors are applied between two matrices that a tensor
--- product takes line by line; on a simplex the three are one.
---@param room number as for `scale`
---@param element frt.Element
---@param filter { alpha: number, order: integer, cutoff: integer }
---@param values frt.Real[]
---@return frt.Real[]
function modes.filter(room, element, filter, values)
  local it, highest = modes.of(element), 0
  local sums = lists.of(#it.degrees, function(m)
    local sum = it.degrees[m][1] + it.degrees[m][2] + it.degrees[m][3]
    highest = math.max(highest, sum)
    return sum
  end)
  if filter.cutoff >= highest then
    return values
  end
  local factors = lists.of(#sums, function(m)
    local height = (sums[m] - filter.cutoff) / (highest - filter.cutoff)
    return height < 0 and 1 or math.exp(-filter.alpha * height ^ filter.order)
  end)
  if not native.factor(it.to_points) then
    local scaled = frt.matrix(lists.of(#sums, function(m)
      return lists.of(#sums, function(j) return factors[m] * it.from_points:get(m, j) end)
    end))
    return frt.apply(it.to_points * scaled, values)
  end
  return modes.scale(room, it, frt.per_point(factors), values)
end

return modes
