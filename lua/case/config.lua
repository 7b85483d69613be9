--- A case as the text that PyFR keeps in its files, and takes their order and points from. Of a Lua
--- case, whose functions have no such text, it has enough for PyFR to export or restart a solution.
local listing = require "case.listing"
local quadrature = require "case.quadrature"
local Section = require "case.section"

local function setter(sections)
  return function(name, key, value)
    if not sections[name] then
      sections[name] = { name = name, values = {} }
      sections[#sections + 1] = sections[name]
    end
    local section = sections[name]
    section[#section + 1] = not section.values[key] and key or nil
    section.values[key] = value
  end
end

local function copy_settings(settings, set)
  for _, section in ipairs(settings.all) do
    for _, entry in ipairs(section.entries) do
      if entry.raw and not entry.inherited then
        set(section.name, entry.key, entry.raw)
      elseif section == settings.constants and type(entry.value) == "number" then
        set("constants", entry.key, listing.number(entry.value))
      end
    end
  end
end

--- `pyfr tavg merge` counts on PyFR's habit of storing the defaults that a run has used.
local AVERAGES_DEFAULTS = { { "region", "*" }, { "std-mode", "summary" } }

local function add_averages_defaults(settings, set)
  for _, plugin in ipairs(settings.plugins) do
    local section = plugin.section
    local averages = not section.is_lua and plugin.name:match("^[^-]*") == "tavg"
    for _, default in ipairs(averages and AVERAGES_DEFAULTS or {}) do
      if not section.by_key[default[1]] then
        set(section.name, default[1], default[2])
      end
    end
  end
end

---@param draft frt.Draft
---@param shapes string[]
---@param single boolean
---@return string
return function(draft, shapes, single)
  local sections, lines = {}, {}
  local set = setter(sections)
  copy_settings(draft.settings, set)
  add_averages_defaults(draft.settings, set)
  set("backend", "precision", single and "single" or "double")
  set("solver", "system", draft.gas or "own")
  set("solver", "order", tostring(draft.order))
  for _, shape in ipairs(shapes) do
    set("solver-elements-" .. shape, "soln-pts", quadrature.name(draft.points.solution, shape))
  end
  for _, face in ipairs(Section.sorted_keys(quadrature.faces_of(shapes))) do
    set("solver-interfaces-" .. face, "flux-pts", quadrature.name(draft.points.flux, face))
  end
  for _, section in ipairs(sections) do
    lines[#lines + 1] = "[" .. section.name .. "]"
    for _, key in ipairs(section) do
      lines[#lines + 1] = key .. " = " .. section.values[key]:gsub("\n", "\n  ")
    end
    lines[#lines + 1] = ""
  end
  return table.concat(lines, "\n")
end
