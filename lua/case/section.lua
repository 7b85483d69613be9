--- One group of a case's settings: a section of an .ini file, or a table of a Lua case. It checks
--- values as they are read, and remembers which were, so that none is ignored in silence.
---
--- Keys are asked for as .ini files spell them.
local native = require "case.native"

---@class frt.Entry
---@field key string
---@field value any text, in an .ini file
---@field line integer?
---@field fault string? why it has no value
---@field pasted integer[]? the entries that its %(name)s refer to
---@field inherited boolean? from [DEFAULT]
---@field original frt.Entry? the entry of [DEFAULT] that it is a copy of
---@field used boolean?

---@class frt.Section
---@field file string
---@field label string "[solver]", or "time"; empty for the top of a Lua case
---@field line integer?
---@field is_lua boolean?
---@field entries frt.Entry[]
---@field by_key table<string, frt.Entry>
---@field asked string[]
local Section = {}
Section.__index = Section

local TRUTH = {
  ["1"] = true, yes = true, ["true"] = true, on = true,
  ["0"] = false, no = false, ["false"] = false, off = false,
}

---@param fields { file: string, label: string, line: integer?, is_lua: boolean?, entries: table }
---@return frt.Section
function Section.new(fields)
  local section = setmetatable(fields, Section)
  section.by_key, section.asked = {}, {}
  for _, entry in ipairs(section.entries) do
    section.by_key[entry.key] = entry
  end
  return section
end

--- A user's value, short enough for a message.
---@param value any
---@return string
function Section.quote(value)
  if type(value) == "string" then
    local line = value:match("[^\n]*"):sub(1, 60)
    return "'" .. line .. (#line < #value and "...'" or "'")
  end
  return (type(value) == "number" or type(value) == "boolean" or value == nil) and tostring(value)
    or "a " .. type(value)
end

--- "; did you mean 'x'?", or nothing.
---@param word any
---@param choices string[]
---@return string
function Section.hint(word, choices)
  local nearest = type(word) == "string" and native.nearest(word, choices)
  return nearest and "; did you mean '" .. nearest .. "'?" or ""
end

---@param map table<string, any>
---@return string[]
function Section.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---@param key string
---@return string
function Section:spell(key)
  return self.is_lua and not self.by_key[key] and key:gsub("-", "_") or key
end

--- The file, the line and the setting; or the section's, without a key.
---@param key string?
---@return string
function Section:place(key)
  key = key and self:spell(key)
  local line = self.by_key[key] and self.by_key[key].line or self.line
  local name = self.label
  if key then
    name = name == "" and key or name .. (self.is_lua and "." or " ") .. key
  end
  return self.file .. (line and ":" .. line or "") .. (name ~= "" and ": " .. name or "")
end

---@param key string?
---@param cause string
function Section:fail(key, cause)
  error(self:place(key) .. ": " .. cause, 0)
end

--- Stops at a setting that would change the answer.
---@param key string?
---@param what string
function Section:refuse(key, what)
  self:fail(key, what .. " is not supported")
end

---@param key string
---@return boolean
function Section:has(key)
  self.asked[#self.asked + 1] = self:spell(key)
  return self.by_key[self:spell(key)] ~= nil
end

---@param entry frt.Entry
function Section:use(entry)
  if not entry.used then
    entry.used = true
    if entry.original then
      entry.original.used = true
    end
    for _, index in ipairs(entry.pasted or {}) do
      self:use(self.entries[index])
    end
  end
end

function Section:missing(key)
  key = self:spell(key)
  local unused = {}
  for _, entry in ipairs(self.entries) do
    unused[#unused + 1] = not entry.used and #entry.key > 2 and entry.key or nil
  end
  local nearest = #key > 2 and native.nearest(key, unused)
  local hint = nearest and "; is '" .. nearest .. "' a misspelling of it?" or ""
  self:fail(nil, "needs '" .. key .. "'" .. hint)
end

local function expand_environment(text)
  return (text:gsub("%${([%w_]+)}", os.getenv):gsub("%$([%w_]+)", os.getenv))
end

--- The value as it was given. With no default, it must be.
---@param key string
---@param default any
---@return any
function Section:get(key, default)
  if not self:has(key) then
    if default == nil then
      self:missing(key)
    end
    return default
  end
  local entry = self.by_key[self:spell(key)]
  self:use(entry)
  if entry.fault then
    self:fail(key, entry.fault)
  end
  if self.is_lua then
    return entry.value
  end
  return expand_environment(entry.value)
end

---@param key string
---@param kind string as Lua's `type` gives it
---@param default any
---@return any
function Section:typed(key, kind, default)
  local value = self:get(key, default)
  if type(value) ~= kind then
    self:fail(key, "expected a " .. kind .. ", not " .. Section.quote(value))
  end
  return value
end

---@param key string
---@param default string?
---@return string
function Section:text(key, default)
  local text = self:typed(key, "string", default)
  if text == "" or text:find("\0", 1, true) then
    self:fail(key, text == "" and "has no value" or "holds a zero byte")
  end
  return text
end

---@param key string
---@param default string?
---@return string
function Section:path(key, default)
  local path = self:text(key, default)
  if (path == "~" or path:sub(1, 2) == "~/") and os.getenv("HOME") then
    return os.getenv("HOME") .. path:sub(2)
  end
  return path
end

--- A finite number from a number or its text, or nil.
---@param value any
---@return number?
function Section.to_number(value)
  if type(value) == "string" then
    return (native.parse_number(value))
  end
  return type(value) == "number" and math.abs(value) < math.huge and value + 0.0 or nil
end

---@param key string
---@param default number?
---@return number
function Section:number(key, default)
  local value = self:get(key, default)
  return Section.to_number(value)
    or self:fail(key, "expected a plain number, not " .. Section.quote(value))
end

---@param key string
---@param bound number
---@param default number?
---@return number
function Section:above(key, bound, default)
  local value = self:number(key, default)
  if value <= bound then
    self:fail(key, ("must be above %g, not %g"):format(bound, value))
  end
  return value
end

---@param key string
---@param least integer
---@param most integer?
---@param default integer?
---@return integer
function Section:integer(key, least, most, default)
  local value = math.tointeger(self:number(key, default))
  if not value or value < least or value > (most or value) then
    local range = most and ("from %d to %d"):format(least, most) or ("of %d or more"):format(least)
    self:fail(key, "expected a whole number " .. range .. ", not " .. Section.quote(self:get(key)))
  end
  return value
end

---@param key string
---@param default boolean
---@return boolean
function Section:boolean(key, default)
  local value = self:get(key, default)
  local truth = TRUTH[tostring(value):lower()]
  if truth == nil then
    self:fail(key, "expected true or false, not " .. Section.quote(value))
  end
  return truth
end

---@param key string
---@param choices string[]
---@param default string?
---@param unsupported table<string, string>? values that PyFR has, with what each is
---@return string
function Section:choice(key, choices, default, unsupported)
  local value = self:text(key, default)
  for _, choice in ipairs(choices) do
    if value == choice then
      return value
    end
  end
  local all = table.concat(choices, ", ")
  if unsupported and unsupported[value] then
    self:fail(key, ("%s (%s) is not supported; frtune has: %s"):format(
      Section.quote(value), unsupported[value], all))
  end
  local hint = Section.hint(value, choices)
  self:fail(key, "unknown value " .. Section.quote(value)
    .. (hint ~= "" and hint or "; the choices are: " .. all))
end

--- Marks all of its keys as dealt with.
function Section:dismiss()
  for _, entry in ipairs(self.entries) do
    entry.used = true
  end
end

--- Adds a warning for each key that was never read.
---@param warnings string[]
function Section:warn_of_unused(warnings)
  local absent = {}
  for _, key in ipairs(self.asked) do
    absent[#absent + 1] = not self.by_key[key] and #key > 2 and key or nil
  end
  for _, entry in ipairs(self.entries) do
    if not entry.used and not entry.inherited then
      warnings[#warnings + 1] = self:place(entry.key) .. ": nothing uses this key"
        .. Section.hint(entry.key, absent)
    end
  end
end

return Section
