--- Sorts the sections of a PyFR .ini file into a case's settings.
local Section = require "case.section"

--- A case's sections, whichever form it came in. Those that the case leaves out are empty.
---@class frt.Settings
---@field backend frt.Section
---@field solver frt.Section
---@field interfaces frt.Section
---@field time frt.Section
---@field constants frt.Section
---@field initial frt.Section|function
---@field source frt.Section|function|nil
---@field solution_points table<string, frt.SettingPlace> by shape
---@field flux_points table<string, frt.SettingPlace> by the shape of the face
---@field boundaries table<string, frt.Section> by name, in lower case
---@field plugins { name: string, section: frt.Section }[] the name is KIND or KIND-SUFFIX
---@field mesh frt.Section|string|nil
---@field all frt.Section[]
---@field warnings string[]
---@field missing_boundary fun(name: string): string what to add for a boundary with no condition

---@alias frt.SettingPlace { section: frt.Section, key: string }

local FIXED = {
  backend = "backend",
  constants = "constants",
  solver = "solver",
  ["solver-interfaces"] = "interfaces",
  ["solver-time-integrator"] = "time",
  ["soln-ics"] = "initial",
}

local SHAPES = { "line", "tri", "quad", "tet", "pri", "hex", "pyr" }

local KNOWN = Section.sorted_keys(FIXED)
local POINT_SECTIONS = {}
for _, shape in ipairs(SHAPES) do
  POINT_SECTIONS["solver-elements-" .. shape] = { "solution_points", shape, "soln-pts" }
  POINT_SECTIONS["solver-interfaces-" .. shape] = { "flux_points", shape, "flux-pts" }
end
table.move(Section.sorted_keys(POINT_SECTIONS), 1, 2 * #SHAPES, #KNOWN + 1, KNOWN)
KNOWN[#KNOWN + 1] = "solver-plugin-source"

local function ignore(settings, section, why)
  section:dismiss()
  settings.warnings[#settings.warnings + 1] = section:place() .. ": " .. why
end

local function add_boundary(settings, name, section)
  if settings.boundaries[name] then
    section:fail(nil, "this boundary already has " .. settings.boundaries[name].label)
  end
  settings.boundaries[name] = section
end

local function file_section(settings, name, section)
  if FIXED[name] then
    settings[FIXED[name]] = section
  elseif POINT_SECTIONS[name] then
    local role, shape, key = table.unpack(POINT_SECTIONS[name])
    settings[role][shape] = { section = section, key = key }
  elseif name:match("^soln%-bcs%-.") then
    add_boundary(settings, name:match("^soln%-bcs%-(.+)"):lower(), section)
  elseif name:match("^soln%-plugin%-.") then
    table.insert(settings.plugins, { name = name:match("^soln%-plugin%-(.+)"), section = section })
  elseif name == "solver-plugin-source" then
    settings.source = section
  elseif name:match("^solver%-plugin%-.") then
    local plugin = name:match("^solver%-plugin%-(.+)")
    section:fail(nil, ("the %s plugin is not supported%s"):format(
      plugin:sub(1, 60), Section.hint(plugin, { "source" })))
  elseif name == "soln-filter" then
    if section:integer("nsteps", 0, nil, 0) > 0 then
      section:refuse("nsteps", "filtering the solution")
    end
    section:dismiss()
  elseif name:match("^backend%-") then
    ignore(settings, section, "nothing uses this section; --device chooses the back end")
  elseif name ~= "DEFAULT" then
    ignore(settings, section, "nothing uses this section" .. Section.hint(name, KNOWN))
  end
end

--- A key of [DEFAULT] counts as used if any section's copy of it is.
local function link_defaults(sections)
  local defaults
  for _, section in ipairs(sections) do
    defaults = section.label == "[DEFAULT]" and section or defaults
  end
  for _, section in ipairs(sections) do
    for _, entry in ipairs(section.entries) do
      entry.original = entry.inherited and defaults.by_key[entry.key] or nil
    end
  end
end

--- An empty section, or a failure if there is one whose name is a misspelling of it.
local function absent_section(file, name, parsed)
  for _, other in ipairs(parsed) do
    local is_known = FIXED[other.name] or POINT_SECTIONS[other.name] or #other.name > #name + 2
    if not is_known and Section.hint(other.name, KNOWN) == Section.hint(name, KNOWN) then
      error(("%s:%d: unknown section [%s]; did you mean [%s]?"):format(
        file, other.line, other.name, name), 0)
    end
  end
  return Section.new { file = file, label = "[" .. name .. "]", entries = {} }
end

---@param file string
---@param parsed table[] each section's name, line and entries, from solver/case/ini.c
---@return frt.Settings
return function(file, parsed)
  local settings = {
    solution_points = {}, flux_points = {}, boundaries = {}, plugins = {}, all = {}, warnings = {},
    missing_boundary = function(name) return "a section [soln-bcs-" .. name .. "]" end,
  }
  for i, entries in ipairs(parsed) do
    local label = "[" .. entries.name:sub(1, 100) .. "]"
    settings.all[i] = Section.new {
      file = file, label = label, line = entries.line, entries = entries,
    }
    file_section(settings, entries.name, settings.all[i])
  end
  link_defaults(settings.all)
  for _, name in ipairs(Section.sorted_keys(FIXED)) do
    settings[FIXED[name]] = settings[FIXED[name]] or absent_section(file, name, parsed)
  end
  return settings
end
