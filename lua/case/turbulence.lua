--- A case's synthetic turbulence.
local lists = require "frtune.lists"
local literal = require "case.literal"

--- The first six are the fields of frt_eddy_setup.
---@class frt.Turbulence
---@field slots integer
---@field reach number
---@field period number
---@field widths number[]
---@field origin number[]
---@field axes number[]
---@field rho number
---@field speed number
---@field mach number
---@field intensity number in per cent
---@field sigma number

local MOST_SLOTS = 1 << 20

local function read_point(section, key)
  local given = literal.read(section, key)
  if literal.point(given, 3) then
    return given
  elseif section:has(key) then
    section:reject(key, "expected a point of 3 coordinates")
  end
  return { 0, 0, 0 }
end

--- The rows of Rodrigues' matrix for the opposite turn. As in PyFR, `k` is not normalised.
local function turned_axes(k, degrees)
  local c, s = math.cos(math.rad(degrees)), math.sin(math.rad(degrees))
  local cross = { { 0, -k[3], k[2] }, { k[3], 0, -k[1] }, { -k[2], k[1], 0 } }
  return lists.join(lists.of(3, function(i)
    return lists.of(3, function(j)
      return (i == j and c or 0) - s * cross[i][j] + (1 - c) * k[i] * k[j]
    end)
  end))
end

---@param draft frt.Draft
---@param ndims integer
---@return frt.Turbulence?
return function(draft, ndims)
  local section = draft.settings.turbulence
  if not section then
    return nil
  elseif ndims ~= 3 or draft.gas ~= "navier-stokes" then
    section:reject_all("turbulence is for the Navier-Stokes equations in three dimensions")
    return nil
  end
  local axis, angle = read_point(section, "rot-axis"), section:number("rot-angle")
  local it = {
    rho = section:above("avg-rho", 0), speed = section:above("avg-u", 0),
    mach = section:number("avg-mach"), intensity = section:number("turbulence-intensity"),
    reach = section:above("turbulence-length-scale", 0), sigma = section:above("sigma", 0),
    widths = { section:above("y-dim", 0), section:above("z-dim", 0) },
    origin = read_point(section, "centre"),
    axes = turned_axes(axis, angle),
  }
  if next(section.rejected) or next(section.missing) then
    return nil
  end
  local length = math.sqrt(axis[1] ^ 2 + axis[2] ^ 2 + axis[3] ^ 2)
  if angle % 360 ~= 0 and math.abs(length - 1) > 0.01 then
    section:warn("rot-axis", ("has the length %.3g, which distorts the slab"):format(length))
  end
  local slots = it.widths[1] * it.widths[2] / (4 * it.reach ^ 2)
  if slots < 1 or slots > MOST_SLOTS then
    section:reject("turbulence-length-scale", ("the slab has room for %.3g eddies of this size; "
      .. "it needs 1 to %d"):format(slots, MOST_SLOTS))
    return nil
  end
  it.slots, it.period = math.floor(slots), 2 * it.reach / it.speed
  return it
end
