-- Returns a function from a seed to a random kernel, and one from a seed to a random variant.
local frt = require "frtune"
local lists = require "frtune.lists"

local LEAST_DOUBLE = 2 ^ -1074

local state = 1

local function below(count)
  state = state * 6364136223846793005 + 1442695040888963407
  return (state >> 33) % count
end

local function one_of(list) return list[below(#list) + 1] end
local function coefficient() return (below(200) - 100) / 128 end

local function filled(rows, cols, percent)
  return frt.matrix(lists.of(rows, function()
    return lists.of(cols, function() return below(100) < percent and coefficient() or 0 end)
  end))
end

local function identity(size)
  return frt.matrix(lists.of(size, function(i)
    return lists.of(size, function(j) return i == j and 1 or 0 end)
  end))
end

local function random_matrix(rows, cols)
  if rows % 4 == 0 and cols % 4 == 0 and below(3) > 0 then
    local lines = rows % 16 == 0 and cols % 16 == 0 and 16 or 4
    local block = filled(rows // lines, cols // lines, 90)
    if rows == cols and below(2) == 0 then
      local backwards = lists.of(block.rows, function(i) return block.rows + 1 - i end)
      block = block + one_of { 1, -1 } * block:pick(backwards, backwards)
    end
    return below(2) == 0 and block:kron(identity(lines)) or identity(lines):kron(block)
  end
  return filled(rows, cols, one_of { 10, 40, 100 })
end

local function random_face(points)
  return {
    points = points,
    permutations = lists.of(1 + below(8), function(turn)
      return lists.of(points, function(p) return (p + turn) % points + 1 end)
    end),
  }
end

-- Each keeps its result of moderate size, and is smooth but for a choice that flags make.
local OPERATIONS = {
  function(a, b) return a + b end,
  function(a, b) return a * 0.5 - b end,
  function(a, b) return frt.tanh(a) * b end,
  function(a, b) return a / (1 + b * b) end,
  function(a, b) return frt.sqrt(1 + a * a) - frt.rsqrt(2 + frt.abs(b)) end,
  function(a, b) return frt.min(a, b) + frt.max(-a, 0.25) end,
  function(a, b) return frt.select(frt.lt(a, b), a, b) * frt.number(0.75) end,
  function(a, b) return frt.atan2(a, 3 + frt.sin(b)) + frt.pow(2 + frt.cos(a), 0.3) end,
  function(a, b) return frt.erf(a) * frt.hypot(1, b) / frt.cosh(frt.sinh(frt.sin(b))) end,
  function(a, b) return frt.log10(2 + a * a) + frt.cbrt(3 + frt.cos(b)) end,
  function(a, b)
    local ends = frt.loop(3, { a, 0 }, function(x, turn)
      return { x[2] / turn + frt.sin(x[1]), 0.5 * x[1] * b }
    end)
    return ends[1] - ends[2]
  end,
  function(a, b) -- its first choice is long enough for a branch, and shares a value with the other
    return frt.loop(4, { a }, function(x, turn)
      local shared = frt.sin(x[1] + b)
      local long = shared
      for k = 1, 12 do
        long = 0.5 * long + shared / k
      end
      return { frt.select(frt.lt(turn, 2.5 + frt.lt(b, 1)), long, 0.25 * shared) }
    end)[1]
  end,
}

local function random_body(points, face_points, faces, is_flagged)
  return function(q)
    local at = { [1] = { q.weight, q.scale }, [points] = { q.u[1], q.u[2], q.total } }
    at[face_points] = lists.join { at[face_points] or {}, q.slots:read(q.from, faces) }
    local function pick(count) return one_of(at[count]) end
    local function add(count, value) table.insert(at[count], value) end

    for _ = 1, 4 + below(8) do
      local count, other = one_of { points, face_points }, one_of { points, face_points }
      local kind = below(10)
      if kind < 2 then
        add(count, one_of(OPERATIONS)(pick(count), below(3) == 0 and pick(1) or pick(count)))
      elseif kind < 4 then
        local matrix = random_matrix(count, other)
        for _, value in ipairs(frt.apply(matrix, { pick(other), pick(other) })) do
          add(count, value)
        end
      elseif kind == 4 then
        local matrix = random_matrix(count, points):beside(random_matrix(count, face_points))
        add(count, frt.apply(matrix, frt.stack(pick(points), pick(face_points))))
      elseif kind == 7 then
        local given = count == points and q.given or q.given:transposed()
        local how = { by = one_of { "rows", "lines", "panels", false } or nil }
        add(count, frt.apply(given, pick(count == points and face_points or points), how))
      elseif kind == 8 and count % 4 == 0 then
        local along = below(2) == 0 and q.line:along(count // 4, 1) or q.line:along(1, count // 4)
        add(count, frt.apply(along, pick(count)))
      elseif kind == 9 and count % 4 == 0 then
        local matrix = identity(count // 4):kron(filled(4, 4, 101) + 2 * identity(4))
        local function flux(a, b) return { frt.sin(a[1] + b[1]) * a[2] * b[2] } end
        add(count, frt.two_point(matrix, flux, { pick(count), pick(1) })[1])
      elseif kind == 6 and below(2) == 0 then
        add(count, frt.loop(5, { one_of { pick(count), pick(1) } }, function(x)
          return { 0.5 * x[1] + frt.at_turn(q.u[2]) }
        end)[1] + pick(count))
      elseif kind == 5 then
        add(count, pick(count) * frt.per_point(lists.of(count, coefficient)) + 1 / 3)
      else
        add(1, one_of { frt.sum, frt.largest }(pick(count)) / count)
      end
    end
    local function latest(count) return at[count][#at[count]] end
    local sent = frt.on_faces(q.to, faces, { latest(face_points), pick(face_points) })
    if is_flagged then
      return {
        total = frt.only_when(q.flag, pick(points) + latest(1)),
        result = frt.only_when(q.flag, latest(points)),
        weight = frt.only_when(q.flag, latest(1)), sent = frt.only_when(q.flag, sent),
      }
    end
    return {
      total = pick(points) + latest(1),
      result = frt.only_when(below(2) == 0 and q.scale or frt.lt(q.u[1], 1), latest(points)),
      weight = latest(1) + pick(1),
      sent = below(2) == 0 and frt.only_when(q.to:flag(below(5), faces), sent) or sent,
    }
  end
end

local function random_kernel(seed)
  state = seed
  local points = one_of { 6, 16, 20, 64 }
  local sizes = one_of { { 4, 4, 4 }, { 3, 4, 5 }, { 16, 16, 16 } }
  local faces = one_of { { 1, 2, 3 }, { 1, 3 }, { 2 } }
  local face_points = 0
  for _, face in ipairs(faces) do
    face_points = face_points + sizes[face]
  end
  local total, weight = frt.field("total", { points = points }), frt.field "weight"
  return frt.kernel "random" {
    inputs = {
      frt.field("u", { points = points, components = 2 }), total, weight, frt.constant "scale",
      frt.slots("slots", 2), frt.links "from", frt.links("to", { aligned = seed % 2 == 0 }),
      frt.runtime_matrix("given", { pattern = filled(points, face_points, one_of { 10, 100 }) }),
      frt.field("flag", { valid = { 0, LEAST_DOUBLE } }), -- so it is 0 for half of the elements
      frt.runtime_matrix("line", { rows = 4, cols = 4 }),
    },
    outputs = { total, weight, frt.field("result", { points = points }), frt.slots("sent", 2) },
    faces = lists.of(3, function(f) return random_face(sizes[f]) end),
    lanes = one_of { 0, 1, 1, 8, 32 },
    backward = seed % 5 < 2,
    body = random_body(points, face_points, faces, seed % 9 == 1),
  }
end

local SETTINGS = {
  { "elements", { 1, 2, 3, 7, 8, 16 } }, { "block", { 4, 20, 32, 32, 64, 96 } },
  { "width", { 1, 2 } }, { "gather", { 0, 100, 140 } }, { "rows", { 1, 2, 5 } },
  { "span", { 1, 3 } }, { "depth", { 1, 2 } }, { "direct", { 0, 1 } }, { "keep", { 0, 1 } },
  { "hold", { 0, 1 } }, { "early", { 0, 1 } }, { "pad", { -1, -1, 1 } }, { "swizzle", { 0, 1, 1 } },
  { "prefetch", { 0, 1 } }, { "chunk", { 0, 2 } }, { "reorder", { 0, 1 } }, { "stash", { 0, 1 } },
  { "math", { "exact", "refined" } }, { "move", { "shared", "shuffle" } },
  { "symmetry", { 0, 1 } }, { "unroll", { 0, 1, 1, 1 } }, { "teams", { 0, 0, 1 } },
  { "registers", { 0, 32, 40, 128 } }, { "finish", { 0, 1 } }, { "coalesce", { 0, 1 } },
  { "team", { 4, 20, 64 } }, { "spare", { 0, 28 } },
}

local function random_variant(seed, mapping, has_async, has_bulk)
  state = ~seed
  local stage = has_async and below(3) == 0 and "async"
    or has_bulk and below(2) == 0 and "bulk" or "shared"
  local text = ("mapping=%s,stage=%s"):format(mapping, stage)
  for _, setting in ipairs(SETTINGS) do
    local value = one_of(setting[2])
    if mapping == "tile" and setting[1] == "block" then
      value = (value + 31) // 32 * 32
    elseif stage == "bulk" and setting[1] == "teams" then
      value = 0
    end
    text = ("%s,%s=%s"):format(text, setting[1], value)
  end
  return text
end

return { kernel = random_kernel, variant = random_variant }
