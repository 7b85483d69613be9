-- The layout and search space of a kernel that names none of its own. docs/lua.md says what the
-- parameters mean. On a GPU the default is predicted; elsewhere it is each one's first value.
local choice = require("frtune.space").choice

local mappings = {}

local WARP = 32
local TILE_SIDE, QUARTET = 8, 4
local WIDEST_GATHER = 16 -- a matrix with longer rows is dense
local LARGEST_COLUMN = 4096 -- bytes that one GPU thread may stage
local SMALL_KERNEL = 150 -- operations, under which registers and reciprocals hardly matter
local MOST_ROWS = 7 -- points that one thread of a team holds
local ALL_BY_ROWS = 1000 -- as `gather`: results then need no buffers
local NO_PARKING = -64 -- as `spare`: the compiler alone deals with the cap

---@param device frt.Device
---@param precision frt.Precision
---@return integer
function mappings.usual_lanes(device, precision)
  if device.backend == "cpu" then
    return device.vector_bytes // (precision == "f64" and 8 or 4)
  end
  return WARP
end

--- Whether its tensor cores multiply doubles at speed, which serves both precisions.
---@param device frt.Device
---@return boolean
function mappings.has_tiles(device)
  return device.capability == 80 or device.capability == 90 or device.capability == 100
end

--- The values whose `wanted` is true, once each, from a list of { value, wanted }.
---@param candidates { [1]: frt.Value, [2]: any }[]
---@return frt.Value[]
local function those(candidates)
  local values, seen = {}, {}
  for _, candidate in ipairs(candidates) do
    if candidate[2] and not seen[candidate[1]] then
      values[#values + 1], seen[candidate[1]] = candidate[1], true
    end
  end
  return values
end

---@param count integer
---@param size integer
---@return integer
local function groups(count, size)
  return (count + size - 1) // size
end

---@param facts frt.Facts
---@return frt.Choice[]
local function cpu_space(facts)
  local has_matrices, dense = facts.matrices > 0, facts.widest > WIDEST_GATHER
  local large = facts.operations > SMALL_KERNEL
  return {
    choice("mapping", { "column" }),
    choice("gather", those { { 100, true }, { 140, has_matrices }, { 50, has_matrices } }),
    choice("rows", those { { 2, true }, { 4, dense }, { 5, dense } }),
    choice("direct", those { { false, true }, { true, has_matrices } }),
    choice("prefetch", { has_matrices, not has_matrices }),
    choice("reorder", those { { large, true }, { not large, has_matrices or large } }),
    choice("chunk", facts.waits and { 8, 16, 4, 2 } or { 0, 16 }),
  }
end

--- OpenCL on a CPU, whose compiler is slow on long code and on barriers.
---@return frt.Choice[]
local function imitated_gpu_space()
  return {
    choice("mapping", { "column" }),
    choice("block", { 8, 32 }),
    choice("gather", { 100, 140 }),
  }
end

--- Teams that leave each thread one point, or a line or a piece of one.
---@param device frt.Device
---@param facts frt.Facts
---@return integer[]
local function pencil_teams(device, facts)
  local points = facts.points > 1 and facts.points or math.max(1, facts.face_points)
  local most = (facts.matrices == 0 or facts.is_seldom) and 1
    or facts.operations > SMALL_KERNEL and MOST_ROWS or 2
  local teams = {}
  for rows = 1, MOST_ROWS do
    local team, divides = groups(points, rows), points % rows == 0
    local suits = rows <= most and (divides or facts.widest > WIDEST_GATHER and rows <= 4)
    teams[#teams + 1] = { team, team <= device.max_block and (suits or points > device.max_block) }
    local halves = divides and rows > 4 and rows % 2 == 1 and most > 1
    teams[#teams + 1] = { team * groups(rows, 2), halves }
  end
  teams = those(teams)
  return teams[1] and teams or { math.min(device.max_block, 256) }
end

--- Teams of a quartet of lanes in each of some warps, which then have up to four points each.
---@param facts frt.Facts
---@return integer[]
local function tile_teams(facts)
  local teams = {}
  for _, rows in ipairs { 2, 4, 1 } do
    for _, points in ipairs { facts.points, facts.face_points } do
      local warps = groups(points, rows * QUARTET)
      teams[#teams + 1] = { warps * QUARTET, warps > 0 and warps <= (rows > 1 and 12 or 5) }
    end
  end
  teams[#teams + 1] = { QUARTET, facts.points <= 6 * QUARTET }
  return those(teams)
end

--- A small team may take two tiles of elements, and does so first if its threads have many points.
---@param facts frt.Facts
---@param team integer
---@return integer[]
local function tile_counts(facts, team)
  local is_small = team <= 3 * QUARTET
  return those {
    { 2 * TILE_SIDE, is_small and groups(facts.points, team) > 2 },
    { TILE_SIDE, true },
    { 2 * TILE_SIDE, is_small },
  }
end

--- Counts of elements whose teams nearly fill whole warps, those nearest to two warps first.
---@param device frt.Device
---@param facts frt.Facts
---@param team integer
---@return integer[]
local function filling_counts(device, facts, team)
  if facts.is_seldom then -- the few that have work should be done with it soon
    return { 1 }
  end
  local grain = facts.lanes == 1 and 1 or QUARTET
  local counts = {}
  for _, warps in ipairs { 2, 4, 1, 3, 7, 8 } do
    local count = warps * WARP // team // grain * grain
    local fills = count * team >= 0.83 * warps * WARP and warps * WARP <= device.max_block
    local fits = count * facts.staged * facts.real_bytes <= 4 * device.max_shared
    counts[#counts + 1] = { count, fills and fits and (warps <= 4 or #those(counts) == 0) }
  end
  counts[#counts + 1] = { 1, team >= WARP // 2 or facts.staged * facts.real_bytes > LARGEST_COLUMN }
  counts = those(counts)
  return counts[1] and counts or { 1 }
end

--- 0 leaves it to the compiler.
---@param facts frt.Facts
---@param v frt.Variant
---@return integer[]
local function register_caps(facts, v)
  local rows = groups(facts.points, v.team or 1)
  if facts.operations <= SMALL_KERNEL and v.mapping == "tile" then
    return facts.precision == "f32" and { 96, 128 } or { 128 }
  elseif facts.operations <= SMALL_KERNEL then
    return { 0, 64 }
  elseif v.mapping == "tile" then
    return rows > 4 and { 255 } or rows > 2 and { 255, 168 } or { 128, 168, 96 }
  elseif facts.precision == "f32" then
    return rows > 2 and { 168, 128, 96 } or rows > 1 and { 96, 128 } or { 64, 80 }
  end
  return rows > 2 and { 255, 168 } or rows > 1 and { 168, 128, 96 } or { 128, 96, 64 }
end

---@param device frt.Device
---@param facts frt.Facts
---@return string[]
local function gpu_mappings(device, facts)
  if facts.is_seldom and facts.widest_value == 1 then -- a team's threads would all do the same
    return { "column" }
  end
  local column_fits = facts.staged * facts.real_bytes <= LARGEST_COLUMN
  local has_tiles = device.backend == "cuda" and mappings.has_tiles(device)
    and facts.widest > WIDEST_GATHER and not facts.is_seldom and #tile_teams(facts) > 0
  local tiles_fit = TILE_SIDE * facts.staged * facts.real_bytes <= device.max_shared
  return those {
    { "column", facts.lanes % (WARP // 2) == 0 and column_fits },
    { "tile", has_tiles },
    { "pencil", not (has_tiles and tiles_fit and facts.precision == "f64") },
  }
end

---@param device frt.Device
---@param facts frt.Facts
---@return frt.Choice[]
local function gpu_space(device, facts)
  local has_matrices, large = facts.matrices > 0, facts.operations > SMALL_KERNEL
  local is_cuda, dense = device.backend == "cuda", facts.widest > WIDEST_GATHER
  local has_bulk = device.capability >= 90 and facts.lanes == 1 and not facts.is_seldom
  local cramped = facts.staged * facts.real_bytes > device.max_shared
  local counted = not facts.waits and "detail" or nil -- the counts know nothing of a relay's waits

  ---@param name string
  ---@param rank? "shape"|"detail"
  ---@param applies fun(v: frt.Variant): any
  ---@param values frt.Value[]|function
  ---@return frt.Choice
  local function parameter(name, rank, applies, values)
    local it = choice(name, values, { when = applies })
    it.rank = rank
    return it
  end
  local function always() return true end
  local function in_team(v) return v.mapping ~= "column" end
  local function in_stages(v) return in_team(v) and has_matrices end
  local function in_large(v) return in_stages(v) and large end
  local function on_tiles(v) return v.mapping == "tile" end
  local function on_lines(v) return v.mapping == "pencil" and has_matrices end

  return {
    parameter("mapping", "shape", always, gpu_mappings(device, facts)),
    parameter("block", nil, function(v) return not in_team(v) end,
      facts.is_seldom and { WARP } or { 128, 64, 256 }),
    parameter("team", "shape", in_team, function(v)
      return on_tiles(v) and tile_teams(facts) or pencil_teams(device, facts)
    end),
    parameter("elements", counted, in_team, function(v)
      return on_tiles(v) and tile_counts(facts, v.team) or filling_counts(device, facts, v.team)
    end),
    parameter("registers", "shape", function() return is_cuda and (large or has_matrices) end,
      function(v) return register_caps(facts, v) end),
    parameter("spare", "detail", function(v) return in_large(v) and is_cuda end, function(v)
      return v.registers > 168 and { 60, 44 } or v.registers > 128 and { 44, 0 }
        or { 0, 44, NO_PARKING }
    end),
    parameter("gather", "detail", on_lines,
      { 100, 50, 140, 250, cramped and ALL_BY_ROWS or nil }),
    parameter("rows", "detail", function(v) return on_tiles(v) or on_lines(v) and dense end,
      function(v) return on_tiles(v) and { 2, 1 } or { 4, 2, 5 } end),
    parameter("span", nil, function(v) return on_tiles(v) and 2 * v.team < facts.points end,
      { 1, 2 }),
    parameter("depth", nil, function(v) return on_tiles(v) and device.capability >= 90 end,
      { 2, 1 }),
    parameter("coalesce", "detail", function(v) return on_tiles(v) and facts.face_points > 0 end,
      { not large, large }),
    parameter("hold", "detail", in_large, { false, true }),
    parameter("finish", "detail", in_large, { cramped, not cramped }),
    parameter("keep", counted, in_large, { not facts.waits, facts.waits }),
    parameter("direct", cramped and "shape" or nil, on_lines, { false, true }),
    parameter("early", nil, in_stages, { true, false }),
    parameter("stash", nil, in_stages, { true, false }),
    parameter("symmetry", nil, function(v) return on_lines(v) and large end, { true, false }),
    parameter("move", nil, function(v)
      return on_lines(v) and device.is_nvidia and WARP % v.team == 0
    end, { "shared", "shuffle" }),
    parameter("stage", nil, function(v)
      return in_stages(v) and is_cuda and device.capability >= 80
    end, { "shared", "async", has_bulk and "bulk" or nil }),
    parameter("prefetch", nil, function(v)
      return in_stages(v) and device.is_nvidia and not facts.is_seldom
    end,
      large and { 512, 0, -1 } or { 0, 512, -1 }),
    parameter("teams", nil, function(v) return in_large(v) and is_cuda and not facts.waits end,
      { 0, 4 }),
    parameter("math", nil, function() return device.is_nvidia and large end,
      { "refined", "exact" }),
  }
end

---@param device frt.Device
---@param facts frt.Facts
---@return frt.Choice[]
function mappings.space(device, facts)
  if device.backend == "cpu" then
    return cpu_space(facts)
  end
  return device.is_gpu and gpu_space(device, facts) or imitated_gpu_space()
end

return mappings
