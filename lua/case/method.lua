--- What a case adds to the plain scheme: anti-aliasing, a projected start and the modal filter.
local quadrature = require "case.quadrature"
local reference = require "case.reference"
local Section = require "case.section"

local method = {}

--- A filter that a Lua case gives as a function. `mean` is over the element.
---@class frt.OwnFilter
---@field nsteps integer
---@field place string
---@field apply fun(u: frt.Named, mean: (fun(x: frt.Real): frt.Real), q: table): frt.Named

---@class frt.Method
---@field points frt.PointSets
---@field volume_rules table<string, frt.Rule> by shape, where the flux is anti-aliased
---@field initial_rules table<string, frt.Rule> by shape, where the initial condition is projected
---@field filter { nsteps: integer, alpha: number, order: integer, cutoff: integer }|frt.OwnFilter?
---@field turbulence frt.Turbulence?
---@field entropy frt.EntropyFilter?
---@field viscosity { most: number, s0: number, kappa: number }? the artificial one

local ALIAS_KINDS = { "flux", "surf-flux" }

--- The set of what is anti-aliased.
---@param solver frt.Section
---@return table<string, boolean>
function method.read_anti_alias(solver)
  local kinds, text = {}, solver:text("anti-alias", "none")
  for word in (text == "none" and "" or text .. ","):gmatch("%s*(.-)%s*,") do
    kinds[word] = true
    if word ~= ALIAS_KINDS[1] and word ~= ALIAS_KINDS[2] then
      local hint = Section.hint(word, ALIAS_KINDS)
      solver:reject("anti-alias", "unknown value " .. Section.quote(word)
        .. (hint ~= "" and hint or "; give none, or flux and surf-flux with a comma between"))
    end
  end
  return kinds
end

--- The rule of a shape whose section asks for none.
local function usual_request(shape, order)
  local ndims = ({ line = 1, quad = 2, hex = 3 })[shape]
  if ndims then
    return { family = "gauss-legendre", count = math.tointeger((order + 2) ^ ndims) }
  end
  return { degree = 2 * order + (({ tet = 1, pri = 4 })[shape] or 2) }
end

local function read_alias_rule(draft, section, shape)
  local function optional(key, least)
    return section and section:has(key) and section:integer(key, least, 1000) or nil
  end
  local request = { degree = optional("quad-deg", 0), count = optional("quad-npts", 1) }
  request.family = section and section:has("quad-pts") and section:text("quad-pts") or nil
  if request.degree or request.count then
    return quadrature.pick(section, request.count and "quad-npts" or "quad-deg", shape, request)
  elseif request.family then
    section:reject("quad-pts", ("needs %s or %s too"):format(
      section:spell("quad-deg"), section:spell("quad-npts")))
  end
  local usual, fault = reference.rule(shape, usual_request(shape, draft.order))
  if not usual then
    local solver = draft.settings.solver
    solver:reject("anti-alias", ("order %d has no usual rule, so ask for one by %s: %s"):format(
      draft.order, solver:spell("quad-deg"), fault))
  end
  return usual
end

local function read_alias_rules(draft, shapes)
  local settings, volume, faces = draft.settings, {}, {}
  for _, shape in ipairs(draft.anti_alias.flux and shapes or {}) do
    volume[shape] = read_alias_rule(draft, settings.volume_rules[shape], shape)
  end
  local face_shapes = Section.sorted_keys(quadrature.faces_of(shapes))
  for _, shape in ipairs(draft.anti_alias["surf-flux"] and face_shapes or {}) do
    faces[shape] = read_alias_rule(draft, settings.face_rules[shape], shape)
  end
  if draft.volume_flux and next(draft.anti_alias) then
    settings.solver:reject("anti-alias", "the split form takes the place of anti-aliasing")
  end
  return volume, faces
end

local function read_own_filter(section)
  local apply = section:get("apply")
  if type(apply) ~= "function" then
    section:reject("apply", "expected a function of (u, mean, q)")
  end
  return { nsteps = section:integer("nsteps", 1, nil, 1), place = section:place(), apply = apply }
end

local function read_filter(section)
  if section and section.is_lua and section:has("apply") then
    return read_own_filter(section)
  end
  local nsteps = section and section:integer("nsteps", 0, nil, 0) or 0
  if nsteps > 0 then
    local it = {
      nsteps = nsteps, alpha = section:number("alpha"), order = section:integer("order", 0),
      cutoff = section:integer("cutoff", 0),
    }
    if it.alpha < 0 then
      section:reject("alpha", "cannot be negative, which would amplify the modes")
    elseif it.order == 0 and it.cutoff == 0 and section:sound("cutoff") then
      section:reject("order", "with a cutoff of 0 too, it would damp the mean")
    end
    return it
  elseif section then
    section:spare({ "alpha", "order", "cutoff" }, "without nsteps")
  end
  return nil
end

--- It also gives the draft's points their `face_rules`.
---@param draft frt.Draft
---@param shapes string[]
---@return frt.Method
function method.read(draft, shapes)
  local settings, it = draft.settings, { points = draft.points }
  it.volume_rules, draft.points.face_rules = read_alias_rules(draft, shapes)
  quadrature.spare_unread(settings, shapes)
  it.initial_rules = quadrature.initial_rules(settings.projection, draft, shapes)
  it.filter = read_filter(settings.filter)
  return it
end

--- What tells its stage from the plain scheme's, for the record of a plan.
---@param it frt.Method
---@return string
function method.identity(it)
  local words = {}
  for kind, rules in ipairs { it.volume_rules, it.points.face_rules } do
    for _, shape in ipairs(Section.sorted_keys(rules)) do
      words[#words + 1] = (", %s %s on %d points"):format(
        shape, ALIAS_KINDS[kind], rules[shape].count)
    end
  end
  words[#words + 1] = it.viscosity and ", artificial viscosity"
  words[#words + 1] = it.entropy and ", entropy filter"
  words[#words + 1] = it.turbulence and ", turbulence"
  return table.concat(words)
end

return method
