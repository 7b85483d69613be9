-- The globals that a user's script sees.
local environment = {}

local FUNCTIONS = {
  "assert", "error", "getmetatable", "ipairs", "next", "pairs", "pcall", "print", "rawequal",
  "rawget", "rawlen", "rawset", "require", "select", "setmetatable", "tonumber", "tostring",
  "type", "xpcall", "_VERSION",
}

--- Copied, so that a script cannot change them under frtune's own modules. Nothing here starts a
--- program or ends this one.
local LIBRARIES = {
  math = true, string = true, table = true, utf8 = true, coroutine = true,
  io = { "open", "lines", "read", "write", "type", "stderr", "stdout" },
  os = { "clock", "date", "difftime", "getenv", "remove", "rename", "time", "tmpname" },
}

---@param library table
---@param names string[]|true
---@return table
local function copy(library, names)
  local result = {}
  if names == true then
    for name, value in pairs(library) do
      result[name] = value
    end
  else
    for _, name in ipairs(names) do
      result[name] = library[name]
    end
  end
  return result
end

--- Reading a global that was never set is an error, since it is nearly always a misspelling.
---@return table
function environment.new()
  local globals = copy(_G, FUNCTIONS)
  for name, names in pairs(LIBRARIES) do
    globals[name] = copy(_G[name], names)
  end
  globals._G = globals
  return setmetatable(globals, {
    __index = function(_, name) error(("unknown name '%s'"):format(tostring(name)), 2) end,
  })
end

return environment
