-- What a kernel takes and gives: fields, run-time constants, and slots on faces.
local arithmetic = require "frtune.arithmetic"
local native = require "frtune.native"
local runtime_matrix = require "frtune.runtime_matrix"
local trace = require "frtune.trace"

local operands = {}

---@alias frt.Range { [1]: number, [2]: number }

---@class frt.Operand
---@field kind "field"|"slots"|"links"|"constant"|"matrix"
---@field name string
---@field points integer
---@field components integer
---@field is_list boolean whether the body sees a list of components
---@field valid frt.Range[] for each component
---@field value? number of a constant
---@field aligned? boolean of links
---@field relay? "posted"|"awaited"|"cleared" of slots: see kernels/graph/graph.h
---@field pattern? frt.Matrix of a matrix
---@field about? string for the header of an export
local Operand = { __name = "operand" }

---@class frt.Shape
---@field points? integer in one element; 1 unless given
---@field components? integer the body then sees a list, even of one
---@field valid? frt.Range|frt.Range[] where random inputs come from; 0.5 to 1.5 unless given
---@field about? string what it holds, for the header of an export

---@class frt.Face
---@field points integer
---@field permutations integer[][] for each orientation, where each point is in its slot

--- An output that is not simply written everywhere.
---@class frt.Write
---@field values frt.Real|frt.Real[]
---@field when? frt.Real
---@field share? number
---@field links? frt.Links
---@field faces? integer[]
local Write = { __name = "write" }

local LONGEST_NAME, MOST_POINTS, MOST_COMPONENTS = 95, 65536, 4096
local USUAL_RANGE = { 0.5, 1.5 }

---@param what string
---@param name any
function operands.check_name(what, name)
  if type(name) ~= "string" or #name == 0 or #name > LONGEST_NAME or name:find("\0", 1, true) then
    trace.fail("a %s's name is text of 1 to %d bytes", what, LONGEST_NAME)
  end
end

---@param what string
---@param options table
---@param keys string[]
function operands.check_keys(what, options, keys)
  local known = {}
  for _, key in ipairs(keys) do
    known[key] = true
  end
  for key in pairs(options) do
    if not known[key] then
      trace.fail("%s has no setting '%s'; it takes %s", what, tostring(key),
        table.concat(keys, ", "))
    end
  end
end

---@param name string
---@param what string
---@param value any
---@param most integer
---@return integer
local function count(name, what, value, most)
  local whole = type(value) == "number" and math.tointeger(value)
  if not whole or whole < 1 or whole > most then
    trace.fail("'%s': %s must be a whole number from 1 to %d, not %s", name, what, most,
      tostring(value))
  end
  return whole
end

---@param name string
---@param valid any
---@param components integer
---@return frt.Range[]
local function ranges(name, valid, components)
  local list = {}
  for c = 1, components do
    local range = valid
    if type(valid) == "table" and type(valid[1]) == "table" then
      range = valid[c]
    end
    local is_pair = type(range) == "table" and type(range[1]) == "number"
      and type(range[2]) == "number"
    if not (is_pair and range[1] <= range[2] and range[2] - range[1] < math.huge) then
      trace.fail("'%s': valid must be { low, high }, or a list with one for each component", name)
    end
    list[c] = range
  end
  return list
end

---@param kind string
---@param name string
---@param shape? integer|frt.Shape
---@return frt.Operand
local function declare(kind, name, shape)
  operands.check_name(kind, name)
  if type(shape) ~= "table" then
    shape = { components = shape }
  end
  operands.check_keys(("%s '%s'"):format(kind, name), shape,
    { "points", "components", "valid", "about" })
  local components = count(name, "components", shape.components or 1, MOST_COMPONENTS)
  return setmetatable({
    kind = kind,
    name = name,
    points = count(name, "points", shape.points or 1, MOST_POINTS),
    components = components,
    about = shape.about and tostring(shape.about),
    is_list = shape.components ~= nil,
    valid = ranges(name, shape.valid or USUAL_RANGE, components),
  }, Operand)
end

--- Values at the points of each element.
---@param name string
---@param shape? integer|frt.Shape a number is the count of components
---@return frt.Operand
function operands.field(name, shape)
  return declare("field", name, shape)
end

--- Values on faces, shared between elements and reached through links.
---@param name string
---@param shape? integer|frt.Shape
---@return frt.Operand
function operands.slots(name, shape)
  return declare("slots", name, shape)
end

--- For each face of each element: a slot, an orientation and five flags.
---@param name string
---@param options? { aligned: boolean } a promise that every orientation is the first
---@return frt.Operand
function operands.links(name, options)
  local operand = declare("links", name)
  operands.check_keys(("links '%s'"):format(name), options or {}, { "aligned" })
  operand.aligned = options and options.aligned
  return operand
end

--- A matrix given at each launch, row by row. It is the same for all elements.
---@param name string
---@param shape { rows: integer?, cols: integer?, pattern: frt.Matrix?, valid: frt.Range? }
---@return frt.Operand
function operands.runtime_matrix(name, shape)
  operands.check_name("matrix", name)
  shape = type(shape) == "table" and shape or {}
  operands.check_keys(("matrix '%s'"):format(name), shape, { "rows", "cols", "pattern", "valid" })
  local pattern = shape.pattern
  if pattern and (not native.is_matrix(pattern) or shape.rows or shape.cols) then
    trace.fail("'%s': pattern is a frt.matrix, in place of rows and cols", name)
  end
  local operand = declare("matrix", name, {
    components = count(name, "rows", (pattern or shape).rows, MOST_COMPONENTS),
    points = count(name, "cols", (pattern or shape).cols, MOST_COMPONENTS),
    valid = shape.valid or { -1, 1 },
  })
  operand.pattern = pattern
  return operand
end

--- A number given at each launch.
---@param name string
---@param value? number|frt.Number a valid one, to verify and time with; 1.25 unless given
---@return frt.Operand
function operands.constant(name, value)
  local operand = declare("constant", name)
  operand.value = arithmetic.value(value or 1.25)
  return operand
end

---@param x any
---@return boolean
function operands.is_operand(x)
  return getmetatable(x) == Operand
end

--- An output that is written only where `when` is not 0.
---@param when frt.Real
---@param values frt.Real|frt.Real[]|frt.Write
---@param share? number how often that is expected, for the byte count; 1 unless given
---@return frt.Write
function operands.only_when(when, values, share)
  local inner = getmetatable(values) == Write and values or { values = values }
  return setmetatable({
    values = inner.values,
    links = inner.links,
    faces = inner.faces,
    when = arithmetic.symbol(when),
    share = share,
  }, Write)
end

--- An output to slots.
---@param links frt.Links
---@param faces integer[]|nil ascending, from 1; nil is all of them
---@param values frt.Real|frt.Real[]
---@return frt.Write
function operands.on_faces(links, faces, values)
  return setmetatable({ values = values, links = links, faces = faces }, Write)
end

---@param output any
---@return frt.Write
function operands.as_write(output)
  return getmetatable(output) == Write and output or { values = output }
end

--- Links, as a kernel's body sees them.
---@class frt.Links
---@field operand frt.Operand
---@field all_faces frt.Face[]
local Links = { __name = "links" }
Links.__index = Links

--- Slots, as a kernel's body sees them.
---@class frt.Slots
---@field operand frt.Operand
local Slots = { __name = "slots" }
Slots.__index = Slots

--- The bits and the points of some faces.
---@param links frt.Links
---@param faces integer[]?
---@return integer mask
---@return integer points
function operands.face_set(links, faces)
  if getmetatable(links) ~= Links then
    trace.fail("slots are reached through one of the kernel's frt.links")
  end
  local mask, points, previous = 0, 0, 0
  for i = 1, #(faces or links.all_faces) do
    local face = faces and faces[i] or i
    if not links.all_faces[face] or face <= previous then
      trace.fail("faces are listed in ascending order, from 1 to %d", #links.all_faces)
    end
    mask = mask | 1 << face - 1
    points = points + links.all_faces[face].points
    previous = face
  end
  if points == 0 then
    trace.fail("a set of faces cannot be empty; give the kernel its `faces`")
  end
  return mask, points
end

--- 0 or 1 at each point of the faces.
---@param bit integer from 0 to 4
---@param faces integer[]?
---@return frt.Symbol
function Links:flag(bit, faces)
  if math.type(bit) ~= "integer" or bit < 0 or bit > 4 then
    trace.fail("a link's flags are numbered from 0 to 4")
  end
  local mask, points = operands.face_set(self, faces)
  return trace.node(("flag %p %d %d"):format(self.operand, bit, mask),
    { op = "face_flag", points = points, links = self.operand, faces = mask, bit = bit })
end

---@param operand frt.Operand
---@param component_at fun(c: integer): frt.Symbol
---@return frt.Symbol|frt.Symbol[]
local function components_of(operand, component_at)
  local list = {}
  for c = 1, operand.components do
    list[c] = component_at(c - 1)
  end
  return operand.is_list and list or list[1]
end

---@param links frt.Links
---@param faces integer[]?
---@param share? number of its bytes that count, where other elements read the same slots
---@return any
function Slots:read(links, faces, share)
  local mask, points = operands.face_set(links, faces)
  return components_of(self.operand, function(c)
    return trace.node(("read %p %p %d %d"):format(self.operand, links.operand, mask, c), {
      op = "face_read", points = points, operand = self.operand, component = c,
      links = links.operand, faces = mask, share = share,
    })
  end)
end

--- What the body of a kernel with these faces sees of an input.
---@param operand frt.Operand
---@param faces frt.Face[]
---@return any
function operands.view(operand, faces)
  if operand.kind == "constant" then
    return trace.node(operand,
      { op = "scalar", points = 0, name = operand.name, value = operand.value, source = operand })
  elseif operand.kind == "matrix" then
    return runtime_matrix.view(operand)
  elseif operand.kind == "links" then
    return setmetatable({ operand = operand, all_faces = faces }, Links)
  elseif operand.kind == "slots" then
    return setmetatable({ operand = operand }, Slots)
  end
  return components_of(operand, function(c)
    return trace.node(("load %p %d"):format(operand, c),
      { op = "load", points = operand.points, operand = operand, component = c })
  end)
end

return operands
