-- The arguments of a user's own kernel, and the data that fills its buffers.
local operands = require "frtune.operands"
local trace = require "frtune.trace"

local arguments = {}

---@alias frt.Type "real"|"f64"|"f32"|"i32"|"i64" `real` follows the kernel's precision

---@class frt.Argument
---@field name string
---@field type frt.Type
---@field value? number of a scalar
---@field count? integer of a buffer
---@field read? boolean
---@field written? boolean
---@field checked? boolean what is written is compared with the reference
---@field valid? frt.Range
---@field values? number[]|fun(i: integer): number
local Argument = { __name = "argument" }

---@class frt.Contents
---@field type? frt.Type `real` unless given; only an input may have another
---@field valid? frt.Range where random values come from; 0.5 to 1.5 unless given
---@field values? number[]|fun(i: integer): number in place of random ones; i counts from 1

local FORMATS = { f64 = "d", f32 = "f", i32 = "i4", i64 = "i8" }
local USUAL_RANGE = { 0.5, 1.5 }
local MOST_VALUES = 1 << 40
local PACKED_AT_ONCE = 200

---@param name string
---@param type_name frt.Type
---@param contents frt.Contents
local function check_contents(name, type_name, contents)
  local valid, values = contents.valid, contents.values
  local is_range = type(valid) == "table" and type(valid[1]) == "number"
    and type(valid[2]) == "number" and valid[1] <= valid[2] and valid[2] - valid[1] < math.huge
  if type_name ~= "real" and not FORMATS[type_name] then
    trace.fail("'%s': type must be real, f64, f32, i32 or i64, not %s", name, tostring(type_name))
  elseif valid ~= nil and not is_range then
    trace.fail("'%s': valid must be { low, high }", name)
  elseif values ~= nil and type(values) ~= "table" and type(values) ~= "function" then
    trace.fail("'%s': values must be a list, or a function of the position", name)
  elseif type_name:sub(1, 1) == "i" and not (valid or values) then
    trace.fail("'%s': a buffer of integers needs `valid` or `values`", name)
  end
end

---@param fields table
---@param count any
---@param contents any
---@param keys string[] that `contents` may have
---@return frt.Argument
local function buffer(fields, count, contents, keys)
  local name = fields.name
  operands.check_name("buffer", name)
  fields.count = type(count) == "number" and math.tointeger(count)
  if not fields.count or count < 1 or count > MOST_VALUES then
    trace.fail("'%s': its length must be a whole number from 1 to %d, not %s", name, MOST_VALUES,
      tostring(count))
  elseif type(contents) ~= "table" then
    trace.fail("'%s': a table of settings may follow its length, not a %s", name, type(contents))
  end
  operands.check_keys(("buffer '%s'"):format(name), contents, keys)
  fields.type = contents.type or "real"
  check_contents(name, fields.type, contents)
  fields.valid, fields.values = contents.valid or USUAL_RANGE, contents.values
  return setmetatable(fields, Argument)
end

--- The functions that scripts know as frt.arg.
local declare = {}
arguments.declare = declare

--- A buffer that the kernel reads, and must leave as it is.
---@param name string
---@param count integer
---@param contents? frt.Contents
---@return frt.Argument
function declare.input(name, count, contents)
  return buffer({ name = name, read = true }, count, contents or {}, { "type", "valid", "values" })
end

--- A buffer of reals that the kernel writes. It holds NaN at the start.
---@param name string
---@param count integer
---@return frt.Argument
function declare.output(name, count)
  return buffer({ name = name, written = true, checked = true }, count, {}, {})
end

--- A buffer of reals that the kernel updates in place.
---@param name string
---@param count integer
---@param contents? frt.Contents
---@return frt.Argument
function declare.inout(name, count, contents)
  return buffer({ name = name, read = true, written = true, checked = true }, count,
    contents or {}, { "valid", "values" })
end

--- Working room of so many reals, whose contents are not checked.
---@param name string
---@param count integer
---@return frt.Argument
function declare.scratch(name, count)
  return buffer({ name = name, written = true }, count, {}, {})
end

--- The number as its type holds it, or nil if it cannot.
---@param value any
---@param type_name frt.Type not `real`
---@return number?
local function convert(value, type_name)
  if type(value) ~= "number" then
    return nil
  elseif type_name == "f64" then
    return value + 0.0
  elseif type_name == "f32" then
    return (string.unpack("f", string.pack("f", value)))
  end
  local whole = math.tointeger(value)
  return whole and (type_name == "i64" or -(1 << 31) <= whole and whole < 1 << 31) and whole or nil
end

---@param type_name frt.Type
---@return fun(name: string, value: number): frt.Argument
local function scalar(type_name)
  return function(name, value)
    operands.check_name("scalar", name)
    if not convert(value, type_name == "real" and "f64" or type_name) then
      trace.fail("'%s': %s is not a value of type %s", name, tostring(value), type_name)
    end
    return setmetatable({ name = name, type = type_name, value = value }, Argument)
  end
end

declare.real = scalar("real")
declare.f64 = scalar("f64")
declare.f32 = scalar("f32")
declare.i32 = scalar("i32")
declare.i64 = scalar("i64")

--- A copy in which `real` is the given precision, and a scalar is as its type holds it.
---@param argument any
---@param precision frt.Precision
---@return frt.Argument? nil if it is not an argument
function arguments.settle(argument, precision)
  if getmetatable(argument) ~= Argument then
    return nil
  end
  local copy = {}
  for key, value in pairs(argument) do
    copy[key] = value
  end
  copy.type = argument.type == "real" and precision or argument.type
  copy.value = convert(argument.value, copy.type)
  return copy
end

---@param argument frt.Argument a settled buffer
---@return integer
function arguments.bytes(argument)
  return argument.count * string.packsize(FORMATS[argument.type])
end

--- The i-th number in [0, 1) of a stream: SplitMix64, so that math.random is left to the script.
---@param stream integer
---@param i integer
---@return number
local function uniform(stream, i)
  local bits = ((stream << 48) + i) * 0x9e3779b97f4a7c15
  bits = (bits ~ bits >> 30) * 0xbf58476d1ce4e5b9
  bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
  return ((bits ~ bits >> 31) >> 11) * 0x1p-53
end

--- The buffer's values by position.
---@param argument frt.Argument a settled buffer that is read
---@param stream integer different for each buffer
---@return fun(i: integer): number
function arguments.contents(argument, stream)
  local values, low, high = argument.values, argument.valid[1], argument.valid[2]
  local is_whole = argument.type:sub(1, 1) == "i"
  return function(i)
    local value
    if type(values) == "function" then
      value = values(i)
    elseif values then
      value = values[i]
    elseif is_whole then
      value = low + math.floor(uniform(stream, i) * (high - low + 1))
    else
      value = low + uniform(stream, i) * (high - low)
    end
    return convert(value, argument.type) or trace.fail("'%s': value %d, %s, is not of type %s",
      argument.name, i, tostring(value), argument.type)
  end
end

--- The first `count` values as the device holds them.
---@param type_name frt.Type not `real`
---@param count integer
---@param value_at fun(i: integer): number
---@return string
function arguments.pack(type_name, count, value_at)
  local pieces, values = {}, {}
  for first = 0, count - 1, PACKED_AT_ONCE do
    local length = math.min(PACKED_AT_ONCE, count - first)
    for i = 1, length do
      values[i] = value_at(first + i)
    end
    pieces[#pieces + 1] =
      string.pack(FORMATS[type_name]:rep(length), table.unpack(values, 1, length))
  end
  return table.concat(pieces)
end

return arguments
