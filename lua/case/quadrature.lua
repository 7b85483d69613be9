--- The point sets of a case's elements, and the quadrature rules that it asks for.
local lists = require "frtune.lists"
local native = require "case.native"
local reference = require "case.reference"

local quadrature = {}

local SHAPES = { "line", "tri", "quad", "tet", "pri", "hex", "pyr" }

local FACES = {
  quad = { "line" }, tri = { "line" }, hex = { "quad" }, tet = { "tri" }, pri = { "tri", "quad" },
  pyr = { "tri", "quad" },
}

--- As a request, it is met by this rule alone.
---@alias frt.Rule { family: string, degree: integer, count: integer }

--- The names of the sets that a case gives, and the rules that take the place of flux points.
---@class frt.PointSets
---@field solution table<string, string>
---@field flux table<string, string>
---@field face_rules table<string, frt.Rule>

local DEFAULT_SETS = {
  line = "gauss-legendre", quad = "gauss-legendre", hex = "gauss-legendre", pyr = "gauss-legendre",
  tri = "williams-shunn", tet = "shunn-ham", pri = "williams-shunn~gauss-legendre",
}

---@param sets table<string, string>
---@param shape string
---@return string
function quadrature.name(sets, shape)
  return sets[shape] or DEFAULT_SETS[shape]
end

--- The set of their faces' shapes.
---@param shapes string[]
---@return table<string, boolean>
function quadrature.faces_of(shapes)
  local faces = {}
  for _, shape in ipairs(shapes) do
    for _, face in ipairs(FACES[shape]) do
      faces[face] = true
    end
  end
  return faces
end

local function read_set(setting, shape, order, face)
  if not setting or not setting.section:has(setting.key) then
    return nil
  end
  local name = setting.section:text(setting.key)
  local fine, fault = native.check_points(shape, order, name, face)
  if not fine then
    setting.section:reject(setting.key, fault)
  end
  return fine and name or nil
end

--- The names of the point sets, by shape. Settings for shapes that the mesh lacks do not apply.
---@param settings frt.Settings
---@param order integer
---@param shapes string[]
---@return frt.PointSets
function quadrature.point_sets(settings, order, shapes)
  local sets = { solution = {}, flux = {} }
  for _, shape in ipairs(shapes) do
    local has_order, fault = native.check_points(shape, order)
    if not has_order then
      settings.solver:reject("order", fault)
      return sets
    end
    sets.solution[shape] = read_set(settings.solution_points[shape], shape, order)
    for _, face in ipairs(FACES[shape]) do
      sets.flux[face] = read_set(settings.flux_points[face], shape, order, face)
    end
  end
  return sets
end

--- Lets stand what is said of shapes that the mesh lacks, and of rules that nothing uses.
---@param settings frt.Settings
---@param shapes string[]
function quadrature.spare_unread(settings, shapes)
  for _, role in ipairs {
    { settings.solution_points, settings.volume_rules, lists.set_of(shapes) },
    { settings.flux_points, settings.face_rules, quadrature.faces_of(shapes) },
  } do
    local sets, rules, present = table.unpack(role)
    for _, shape in ipairs(SHAPES) do
      if sets[shape] then
        sets[shape].section:spare { sets[shape].key }
      end
      if rules[shape] and present[shape] then
        rules[shape]:spare({ "quad-deg", "quad-pts", "quad-npts" }, "without anti-aliasing")
      elseif rules[shape] then
        rules[shape]:dismiss()
      end
    end
  end
end

--- Makes the points those of the split form, and refuses others.
---@param settings frt.Settings
---@param sets frt.PointSets
---@param shapes string[]
function quadrature.require_lobatto(settings, sets, shapes)
  local lobatto = "gauss-legendre-lobatto"
  local function take(chosen, given, shape)
    if chosen[shape] and chosen[shape] ~= lobatto then
      given[shape].section:reject(given[shape].key, "the split form needs " .. lobatto)
    end
    chosen[shape] = lobatto
  end
  for _, shape in ipairs(shapes) do
    if shape == "quad" or shape == "hex" then
      take(sets.solution, settings.solution_points, shape)
      take(sets.flux, settings.flux_points, FACES[shape][1])
    else
      settings.solver:reject("volume-flux",
        "the split form is for quadrilaterals and hexahedra, and the mesh has " .. shape)
    end
  end
end

--- The rule that meets a request; or nil, with `key` refused.
---@param section frt.Section
---@param key string
---@param shape string
---@param request { family: string?, degree: integer?, count: integer? }
---@return frt.Rule?
function quadrature.pick(section, key, shape, request)
  local rule, fault = reference.rule(shape, request)
  if not rule then
    section:reject(key, fault)
  end
  return rule
end

--- The rules that a section asks for by degree, where that is `least` or more.
local function read_rules(section, sets, present, least)
  local rules = {}
  for _, shape in ipairs(SHAPES) do
    local own, names = "quad-deg-" .. shape, "quad-pts-" .. shape
    local function degree_of(key)
      local degree = section:has(key) and section:integer(key, 0, 1000)
      return degree and degree >= least and degree
    end
    if present[shape] then
      local key = degree_of(own) and own or "quad-deg"
      local degree = degree_of(key)
      local usual = shape == "pyr" and "witherden-vincent" or quadrature.name(sets, shape)
      local family = section:text(names, usual)
      if degree then
        rules[shape] = quadrature.pick(section, key, shape, { family = family, degree = degree })
      elseif family ~= usual and least == 0 then
        section:reject(names, "needs " .. section:spell("quad-deg") .. " too")
      elseif family ~= usual then
        section:warn(names, "has no effect without " .. section:spell("quad-deg"))
      end
    end
    section:spare { own, names }
  end
  section:spare { "quad-deg" }
  return rules
end

--- A plugin's rules by shape: over the elements, or with `on_faces` over their faces. A shape that
--- has none keeps the case's own points.
---@param section frt.Section
---@param case frt.Draft
---@param shapes string[]
---@param on_faces boolean
---@return table<string, frt.Rule>
function quadrature.rules(section, case, shapes, on_faces)
  if on_faces then
    return read_rules(section, case.points.flux, quadrature.faces_of(shapes), 0)
  end
  return read_rules(section, case.points.solution, lists.set_of(shapes), 0)
end

--- Those of a projected initial condition, for which a degree of 0 is none.
---@param section frt.Section
---@param case frt.Draft
---@param shapes string[]
---@return table<string, frt.Rule>
function quadrature.initial_rules(section, case, shapes)
  return read_rules(section, case.points.solution, lists.set_of(shapes), 1)
end

return quadrature
