--- One group of a case's settings: a section of an .ini file, or a table of a Lua case. It checks
--- values as they are read, and remembers which were, so that none is ignored in silence.
---
--- Keys are asked for as .ini files spell them. A bad value is refused and a stand-in returned, so
--- that reading can go on to find the rest; a case with any refusal never runs.
local native = require "case.native"

---@class frt.Entry
---@field key string
---@field value any text, in an .ini file
---@field raw string? that text as it was written
---@field line integer?
---@field fault string? why it has no value
---@field pasted integer[]? the entries that its %(name)s refer to
---@field inherited boolean? from [DEFAULT]
---@field original frt.Entry? the entry of [DEFAULT] that it is a copy of
---@field used boolean?
---@field spare boolean? a constant, which need not be used

---@class frt.Section
---@field file string
---@field label string "[solver]", or "time"; empty for the top of a Lua case
---@field name string as --ignore takes it
---@field subject string? what a stray key is said to be no key of, if not the section
---@field line integer?
---@field is_lua boolean?
---@field absent boolean? the case leaves it out
---@field closed boolean? nothing more is to be said of its keys
---@field findings frt.Findings
---@field entries frt.Entry[]
---@field by_key table<string, frt.Entry>
---@field asked string[]
---@field was_asked table<string, boolean>
---@field missing table<string, boolean> the keys that it must give, and does not
---@field rejected table<string, boolean>
local Section = {}
Section.__index = Section

--- What Section:fail raises.
local Failure = {
  __tostring = function(self) return self.section:place(self.key) .. ": " .. self.cause end,
}

local TRUTH = {
  ["1"] = true, yes = true, ["true"] = true, on = true,
  ["0"] = false, no = false, ["false"] = false, off = false,
}

---@param fields table the fields of frt.Section that say where it is and what it holds
---@return frt.Section
function Section.new(fields)
  local section = setmetatable(fields, Section)
  section.by_key, section.asked, section.was_asked = {}, {}, {}
  section.missing, section.rejected = {}, {}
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

---@return string
function Section:noun()
  return self.is_lua and (self.label == "" and "case" or "table") or "section"
end

local function line_of(section, key)
  return section.by_key[key] and section.by_key[key].line or section.line
end

--- The file, the line and the setting; or the section's, without a key.
---@param key string?
---@return string
function Section:place(key)
  key = key and self:spell(key)
  local line, name = line_of(self, key), self.label
  if key then
    name = (name == "" and "" or name .. (self.is_lua and "." or " ")) .. key:sub(1, 100)
  end
  return self.file .. (line and ":" .. line or "") .. (name ~= "" and ": " .. name or "")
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

--- Whether these keys are as the case gave them or as they are by default, and not stand-ins.
---@param ... string
---@return boolean
function Section:sound(...)
  for _, key in ipairs { ... } do
    if self.rejected[self:spell(key)] or self.missing[self:spell(key)] then
      return false
    end
  end
  return true
end

--- Refuses a key, unless it has been already. With no key, it refuses the section.
---@param key string?
---@param cause string
function Section:reject(key, cause)
  key = key and self:spell(key)
  if not key or self:sound(key) then
    self.findings:refuse(line_of(self, key), self:place(key) .. ": " .. cause)
  end
  self.rejected[key or ""] = true
  if self.by_key[key] then
    self:use(self.by_key[key])
  end
end

--- Refuses a setting that frtune has not built.
---@param key string
---@param what string
function Section:refuse(key, what)
  self:reject(key, what .. " is not supported")
end

--- Marks all of its keys as dealt with.
function Section:dismiss()
  self.closed = true
  for _, entry in ipairs(self.entries) do
    self:use(entry)
  end
end

--- Refuses a section that a run can do without.
---@param cause string
function Section:reject_all(cause)
  self:dismiss()
  self:reject(nil, ("%s (--ignore %s runs without it)"):format(cause, self.name:sub(1, 100)))
end

--- Puts the section in `map`, unless another has that name.
---@param name string
---@param map table<string, frt.Section>
---@return boolean
function Section:file_under(name, map)
  if map[name] then
    self:reject_all("this is another spelling of " .. map[name].label)
  end
  map[name] = map[name] or self
  return map[name] == self
end

--- Raises a refusal: for Section:attempt to note, or as the error of a user's function.
---@param key string?
---@param cause string
function Section:fail(key, cause)
  error(setmetatable({ section = self, key = key, cause = cause }, Failure))
end

--- Gives the result of `read`; or nil if that fails, with the failure noted as a refusal.
---@generic T
---@param read fun(...): T
---@return T?
function Section.attempt(read, ...)
  local succeeded, result = pcall(read, ...)
  if succeeded then
    return result
  elseif getmetatable(result) ~= Failure then
    error(result, 0)
  end
  result.section:reject(result.key, result.cause)
  return nil
end

---@param key string?
---@param what string
function Section:warn(key, what)
  if self.file:match("%.pyfrs$") and what:match("^has no effect") then
    return -- PyFR stores the defaults of all that it reads, and nobody can edit them there
  end
  table.insert(self.findings.warnings, self:place(key) .. ": " .. what)
end

--- Lets these keys stand though nothing reads them, since they cannot matter.
---@param keys string[]
---@param when string? ends the warning "has no effect"; without it there is none
function Section:spare(keys, when)
  for _, key in ipairs(keys) do
    local entry = self.by_key[self:spell(key)]
    if entry and not entry.used then
      self:use(entry)
      if when and not entry.inherited then
        self:warn(key, "has no effect " .. when)
      end
    end
  end
end

--- As `spare`, for those of the keys that are 0.
---@param keys string[]
function Section:spare_zeros(keys)
  for _, key in ipairs(keys) do
    local entry = self.by_key[self:spell(key)]
    self:spare { entry and Section.to_number(entry.value) == 0 and key or nil }
  end
end

---@param key string
---@return boolean
function Section:has(key)
  key = self:spell(key)
  if not self.was_asked[key] then
    self.was_asked[key], self.asked[#self.asked + 1] = true, key
  end
  return self.by_key[key] ~= nil
end

--- The value as it was given. With no default, it must be; the stand-in is nil.
---@param key string
---@param default any
---@return any
function Section:get(key, default)
  if not self:has(key) then
    self.missing[self:spell(key)] = default == nil or nil
    return default
  end
  local entry = self.by_key[self:spell(key)]
  self:use(entry)
  if entry.fault then
    self:reject(key, entry.fault)
  end
  return entry.value
end

---@param key string
---@param kind "string"|"table"
---@param default any
---@return any
function Section:typed(key, kind, default)
  local value = self:get(key, default)
  if type(value) == kind then
    return value
  end
  self:reject(key, "expected a " .. kind .. ", not " .. Section.quote(value))
  return default or kind == "table" and {} or ""
end

---@param key string
---@param default string?
---@return string
function Section:text(key, default)
  local text = self:typed(key, "string", default)
  if text == "" or text:find("\0", 1, true) then
    self:reject(key, text == "" and "has no value" or "holds a zero byte")
  end
  return text
end

--- What an .ini file would take as part of a file's name, though it was hardly meant so.
local NOT_IN_NAMES = {
  { "\n", "goes on in the indented line below it" },
  { "^[\"']", "has quotes, which would be part of the name" },
  { "%$[%a_{]", "has an environment variable that is not set" },
  { ";", "has a ';', which starts a comment only after a space" },
  { "#%s", "has a '#', which starts a comment only after a space" },
}

---@param key string
---@param default string?
---@return string
function Section:path(key, default)
  local path = self:text(key, default)
  for _, rule in ipairs(self.is_lua and {} or NOT_IN_NAMES) do
    if path:find(rule[1]) then
      self:reject(key, "the name " .. Section.quote(path) .. " " .. rule[2])
    end
  end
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
  local number = Section.to_number(value)
  if not number then
    self:reject(key, "expected a plain number, not " .. Section.quote(value))
  end
  return number or default or 1
end

---@param key string
---@param bound number
---@param default number?
---@return number
function Section:above(key, bound, default)
  local value = self:number(key, default)
  if value <= bound then
    self:reject(key, ("must be above %g, not %g"):format(bound, value))
  end
  return value
end

---@param key string
---@param default number?
---@return number
function Section:not_negative(key, default)
  local value = self:number(key, default)
  if value < 0 then
    self:reject(key, "cannot be negative")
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
  if value and value >= least and value <= (most or value) then
    return value
  end
  local range = most and ("from %d to %d"):format(least, most) or ("of %d or more"):format(least)
  self:reject(key, "expected a whole number " .. range .. ", not " .. Section.quote(self:get(key)))
  return least
end

---@param key string
---@param default boolean
---@return boolean
function Section:boolean(key, default)
  local value = self:get(key, default)
  local truth = TRUTH[tostring(value):lower()]
  if truth == nil then
    self:reject(key, "expected true or false, not " .. Section.quote(value))
    return default
  end
  return truth
end

--- The stand-in is the choice that was likely meant, or nil.
---@param key string
---@param choices string[]
---@param default string?
---@param unsupported table<string, string>? values that PyFR has, with what each is
---@return string?
function Section:choice(key, choices, default, unsupported)
  local value = self:text(key, default)
  for _, choice in ipairs(choices) do
    if value == choice then
      return value
    end
  end
  local all = table.concat(choices, ", ")
  if unsupported and unsupported[value] then
    self:reject(key, ("%s (%s) is not supported; frtune has: %s"):format(
      Section.quote(value), unsupported[value], all))
    return nil
  end
  local likely = value ~= "" and native.nearest(value, choices) or nil
  self:reject(key, "unknown value " .. Section.quote(value)
    .. (likely and "; did you mean '" .. likely .. "'?" or "; the choices are: " .. all))
  return likely
end

return Section
