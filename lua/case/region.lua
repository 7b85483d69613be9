--- The regions of plugins: shapes, joined with + and cut with -, such as
--- box((0, 0), (2, 1)) - sphere((1, 0.5), 0.2).
local frt = require "frtune"
local lists = require "frtune.lists"
local literal = require "case.literal"
local Section = require "case.section"

local MAX_DEPTH, MAX_SHAPES = 16, 64

local function offset(x, origin)
  local result = {}
  for i = 1, #x do
    result[i] = x[i] - origin[i]
  end
  return result
end

local function box(x, low, high)
  local inside = 1
  for i = 1, #x do
    inside = inside * frt.ge(x[i], low[i]) * frt.le(x[i], high[i])
  end
  return inside
end

local function ellipsoid(x, centre, ...)
  local scaled, radii = offset(x, centre), { ... }
  for i = 1, #x do
    scaled[i] = scaled[i] / radii[i]
  end
  return frt.le(frt.dot(scaled, scaled), 1)
end

local function frustum(x, first, second, first_radius, second_radius)
  local axis, r = offset(second, first), offset(x, first)
  local along = frt.dot(r, axis) / frt.dot(axis, axis)
  for i = 1, #x do
    r[i] = r[i] - along * axis[i]
  end
  local radius = first_radius + along * (second_radius - first_radius)
  return frt.ge(along, 0) * frt.le(along, 1) * frt.le(frt.sqrt(frt.dot(r, r)), radius)
end

--- Each takes so many points and then so many lengths, and gives 1 inside and 0 outside. None
--- reaches further from the box of its points than its longest length.
local SHAPES = {
  box = { points = 2, lengths = 0, inside = box },
  ellipsoid = { points = 1, lengths = 3, inside = ellipsoid },
  sphere = {
    points = 1, lengths = 1, inside = function(x, c, r) return ellipsoid(x, c, r, r, r) end,
  },
  conical_frustum = { points = 2, lengths = 2, inside = frustum },
  cone = {
    points = 2, lengths = 1, inside = function(x, a, b, r) return frustum(x, a, b, r, 0) end,
  },
  cylinder = {
    points = 2, lengths = 1, inside = function(x, a, b, r) return frustum(x, a, b, r, r) end,
  },
}

--- The planes of the turns that `rot` makes, in order: one in two dimensions, and three in three.
local TURNS = { [2] = { { 1, 2 } }, [3] = { { 1, 2 }, { 3, 1 }, { 2, 3 } } }

--- Turns a position about the origin, back into the frame of a shape that `degrees` have rotated.
local function unrotated(x, degrees)
  x = table.move(x, 1, #x, 1, {})
  for turn, angle in ipairs(degrees) do
    local i, j = table.unpack(TURNS[#x][turn])
    local cos, sin = math.cos(math.rad(angle)), math.sin(math.rad(angle))
    x[i], x[j] = cos * x[i] + sin * x[j], cos * x[j] - sin * x[i]
  end
  return x
end

local function unit(axis, ndims)
  return lists.of(ndims, function(k) return k == axis and 1 or 0 end)
end

--- The box along the axes that holds a shape, once it has been rotated.
---@return { low: number[], high: number[] }
local function bounds(shape, arguments, degrees)
  local first, last, reach = arguments[1], arguments[shape.points], 0
  for i = shape.points + 1, #arguments do
    reach = math.max(reach, math.abs(arguments[i]))
  end
  local low, high = {}, {}
  for i = 1, #first do
    local axis = unrotated(unit(i, #first), degrees)
    low[i], high[i] = -reach, reach
    for k, share in ipairs(axis) do
      low[i] = low[i] + math.min(share * first[k], share * last[k])
      high[i] = high[i] + math.max(share * first[k], share * last[k])
    end
  end
  return { low = low, high = high }
end

--- A shape's arguments without a closing `rot = ...`, and its angles.
local function split_rotation(reader, text)
  local at, after = text:match("()rot%s*=()")
  if not at then
    return text, {}
  end
  local degrees = literal.parse(text:sub(after)) or {}
  degrees = literal.point(reader.ndims == 3 and degrees[1] or degrees, #TURNS[reader.ndims])
  return text:sub(1, at - 1), degrees
    or reader.fail("rot is one angle in two dimensions, and (phi, theta, psi) in three")
end

--- Its two items are the corners of a box around it.
---@class frt.Surface
---@field index integer among the mesh's sets
---@field is_closed boolean

--- The inside of a surface that the mesh holds. Whoever asks about a position has tested it.
local function parse_solid(reader, text, degrees)
  local _, name = text:match("^%s*(['\"])([^'\"]*)%1%s*,?%s*$")
  local surface = reader.surfaces and reader.surfaces[name]
  if not reader.surfaces or reader.ndims ~= 3 then
    reader.fail("an STL region is for a writer, an average or fwh, in three dimensions")
  elseif not name then
    reader.fail("stl takes a name in quotes")
  elseif not surface then
    reader.fail(("the mesh has no STL region %s, which `pyfr region add` puts in a .pyfrm file%s")
      :format(Section.quote(name), Section.hint(name, Section.sorted_keys(reader.surfaces))))
  elseif not surface.is_closed then
    reader.fail("the STL region " .. Section.quote(name) .. " is not closed")
  end
  local axes = lists.of(3, function(i) return unrotated(unit(i, 3), degrees) end)
  local number = #reader.solids + 1
  reader.solids[number] = { set = surface.index, axes = lists.join(axes) }
  reader.boxes[reader.shapes] = bounds(SHAPES.box, surface, degrees)
  return function(_, in_solids) return in_solids[number] end
end

local function parse_shape(reader, name, text)
  local shape = SHAPES[name] or name == "stl" or reader.fail(
    "unknown shape " .. Section.quote(name) .. Section.hint(name, Section.sorted_keys(SHAPES)))
  reader.shapes = reader.shapes + 1
  if reader.shapes > MAX_SHAPES then
    reader.fail("more than the limit of " .. MAX_SHAPES .. " shapes")
  end
  local listed, degrees = split_rotation(reader, text:sub(2, -2))
  if name == "stl" then
    return parse_solid(reader, listed, degrees)
  end
  local arguments = literal.parse(listed) or {}
  local valid = #arguments == shape.points + shape.lengths
  for i, argument in ipairs(arguments) do
    valid = valid and (i <= shape.points and literal.point(argument, reader.ndims)
      or i > shape.points and type(argument) == "number")
  end
  if not valid then
    reader.fail(("%s takes %d point(s) of %d coordinates and %d length(s)"):format(
      name, shape.points, reader.ndims, shape.lengths))
  end
  reader.boxes[reader.shapes] = bounds(shape, arguments, degrees)
  return function(x) return shape.inside(unrotated(x, degrees), table.unpack(arguments)) end
end

local function join(left, sign, right)
  if sign == "+" then
    return function(...) return frt.max(left(...), right(...)) end
  end
  return function(...) return left(...) * (1 - right(...)) end
end

local function parse_sum(reader, text, depth)
  local region, sign, at = nil, nil, 1
  repeat
    local name, bracket, next_sign, after = text:match("^%s*([%w_]*)(%b())%s*(.?)()", at)
    if not name or not next_sign:match("^[+-]?$") or depth > MAX_DEPTH then
      reader.fail("expected shapes joined by + and -, such as box((0, 0), (1, 1))")
    end
    local part = name == "" and parse_sum(reader, bracket:sub(2, -2), depth + 1)
      or parse_shape(reader, name, bracket)
    region = region and join(region, sign, part) or part
    sign, at = next_sign, after
  until sign == ""
  return region
end

--- A function of position that is 1 inside the section's region and 0 outside; nil for all space.
---@param section frt.Section
---@param ndims integer
---@param key string? if not "region"
---@param surfaces table<string, frt.Surface>? if it may have solids
---@return (fun(x: frt.Real[], in_solids: frt.Real[]?): frt.Real)?
---@return table[] boxes that hold all of it between them
---@return table[] solids with the fields of frt_region_solid
return function(section, ndims, key, surfaces)
  key = key or "region"
  local text = section:text(key, "*")
  local reader = { ndims = ndims, shapes = 0, boxes = {}, solids = {}, surfaces = surfaces }
  function reader.fail(why) section:fail(key, why) end
  local inside = text ~= "*" and Section.attempt(parse_sum, reader, text, 0) or nil
  return inside, reader.boxes, reader.solids
end
