--- Sorts the table of a Lua case into a case's settings.
local Section = require "case.section"

--- What an .ini file must give, and a Lua case may leave out.
local DEFAULTS = { riemann_solver = "rusanov", ldg_beta = 0.5, ldg_tau = 0.1 }
local TIME_DEFAULTS = { scheme = "rk45", controller = "none" }

--- The script without its comments, or nothing if the case is not a file.
local function read_script(file)
  local stream = file:match("%.lua$") and io.open(file)
  local text = stream and stream:read("a") or ""
  if stream then
    stream:close()
  end
  return (text:gsub("%-%-[^\n]*", ""))
end

--- Tables keep no lines, so this looks for `key =` in the script, from `start` on.
local function find_key(script, key, start)
  local at = start and script:find("%f[%w_]" .. key:gsub("%p", "%%%0") .. "[\"'%]%s]*=[^=]", start)
  if not at then
    return nil
  end
  return select(2, script:sub(1, at):gsub("\n", "")) + 1, at
end

local Reader = {}
Reader.__index = Reader

function Reader:section(label, values, line, start, defaults)
  local entries = {}
  for key, value in pairs(values) do
    key = tostring(key)
    local key_line, at = find_key(self.script, key, start)
    entries[#entries + 1] = { key = key, value = value, line = key_line, at = at }
  end
  for key, value in pairs(defaults or {}) do
    if values[key] == nil and values[key:gsub("_", "-")] == nil then
      entries[#entries + 1] = { key = key, value = value, inherited = true }
    end
  end
  table.sort(entries, function(a, b) return a.key < b.key end)
  local section = Section.new {
    file = self.file, label = label, line = line, is_lua = true, entries = entries,
  }
  self.all[#self.all + 1] = section
  return section
end

--- The table under `key`, which is empty if there is none.
function Reader:child(parent, key, defaults)
  local values = parent:typed(key, "table", {})
  local entry = parent.by_key[key] or {}
  local label = parent.label == "" and key or parent.label .. "." .. key
  return self:section(label, values, entry.line, entry.at, defaults)
end

--- As `child`, unless the value is of the type `kind`.
function Reader:child_or(kind, parent, key)
  local value = parent:get(key)
  return type(value) == kind and value or self:child(parent, key)
end

function Reader:point_sets(top, key)
  local section, sets = self:child(top, key), {}
  for _, shape in ipairs { "line", "tri", "quad", "tet", "pri", "hex" } do
    sets[shape] = section:has(shape) and { section = section, key = shape } or nil
  end
  return sets
end

---@param file string
---@param case table
---@return frt.Settings
return function(file, case)
  if type(case) ~= "table" then
    error(file .. ": a case must return a table of settings, not " .. Section.quote(case), 0)
  end
  local reader = setmetatable({ file = file, script = read_script(file), all = {} }, Reader)
  local top = reader:section("", case, nil, reader.script:find("\nreturn") or 1, DEFAULTS)
  local settings = {
    backend = top,
    solver = top,
    interfaces = top,
    time = reader:child(top, "time", TIME_DEFAULTS),
    constants = reader:child(top, "constants"),
    initial = reader:child_or("function", top, "initial"),
    source = top:has("source") and reader:child_or("function", top, "source") or nil,
    mesh = top:has("mesh") and reader:child_or("string", top, "mesh") or nil,
    solution_points = reader:point_sets(top, "soln_pts"),
    flux_points = reader:point_sets(top, "flux_pts"),
    boundaries = {},
    plugins = {},
    all = reader.all,
    warnings = {},
    missing_boundary = function(name) return "an entry '" .. name .. "' in boundaries" end,
  }
  local boundaries = reader:child(top, "boundaries")
  for _, entry in ipairs(boundaries.entries) do
    settings.boundaries[entry.key:lower()] = reader:child(boundaries, entry.key)
  end
  local plugins = reader:child(top, "plugins")
  for i, entry in ipairs(plugins.entries) do
    settings.plugins[i] = {
      name = entry.key:gsub("^(%a+)_", "%1-"), section = reader:child(plugins, entry.key),
    }
  end
  return settings
end
