-- The forms of a product on CPUs, best first. docs/operators.md explains them.
local choices = require "kernels.product.choices"

local some, passing, groups = choices.some, choices.passing, choices.groups

local CACHE_LINE = 64
local MOST_UNROLLED = 1300 -- multiplications
local MOST_SCRATCH = 1 << 20 -- bytes

--- A product on one CPU, with what the forms below ask of both.
---@class frt.CpuProduct
---@field op frt.Operator
---@field vector integer bytes
---@field lanes integer reals in a vector
---@field sums integer vector registers to spare for sums
---@field intensity number multiplications for each row of B and C
local Product = {}
Product.__index = Product

---@param op frt.Operator
---@param device frt.Device
---@return frt.CpuProduct
local function product_on(op, device)
  local vector = device.vector_bytes
  while op.lanes % (vector // op.real_bytes) ~= 0 do
    vector = vector // 2
  end
  return setmetatable({
    op = op,
    vector = vector,
    lanes = vector // op.real_bytes,
    sums = device.vector_bytes >= 64 and 24 or 12,
    intensity = op.nonzeros / (op.rows + op.cols),
  }, Product)
end

--- Those of the counts of vectors that the layout allows.
---@param counts integer[]
---@return integer[]
function Product:copies(counts)
  return passing(counts, function(copies) return self.op.lanes % (copies * self.lanes) == 0 end, 1)
end

---@return integer[]
function Product:cache_line()
  return self:copies { math.min(CACHE_LINE // self.vector, 4) }
end

--- The height of even pieces of `rows` rows, whose sums stay in registers.
---@param rows integer
---@param copies integer
---@return integer
function Product:height(rows, copies)
  return groups(rows, groups(rows, math.min(self.sums // copies, 12)))
end

--- Chunks whose rows have about so many bytes, if `scratch_rows` such rows fit in scratch memory.
---@param sizes integer[]
---@param scratch_rows integer
---@param v frt.Variant
---@return integer[]
function Product:chunks(sizes, scratch_rows, v)
  local op = self.op
  local unit = op.lanes > 0 and op.lanes or v.copies * self.lanes
  local columns = {}
  for i, bytes in ipairs(op.lanes > 0 and { 1, 256, 1024 } or sizes) do
    columns[i] = groups(bytes, unit * op.real_bytes) * unit
  end
  return passing(columns, function(chunk)
    return scratch_rows * chunk * op.real_bytes <= MOST_SCRATCH
  end, unit)
end

--- The ways to write C, as far as the product and its layout allow them.
---@param ... "cached"|"streaming"|"buffered"
---@return string[]
function Product:stores(...)
  return passing({ ... }, function(store)
    return store == "cached" or not (self.op.reads_c or (store == "buffered" and self.op.lanes > 0))
  end, "cached")
end

--- A pinned coefficient is loaded again at every step, and loads wait for streaming stores.
---@param v frt.Variant
---@return integer[]
local function pins(v)
  return { v.store == "streaming" and 0 or 1 }
end

---@return frt.Form
function Product:lines()
  local op = self.op
  local has_partials = op.line_passes > 1
  local is_heavy = self.intensity >= 5
  local stores = has_partials and self:stores("cached", "streaming", "buffered")
    or is_heavy and self:stores("buffered", "streaming", "cached")
    or self:stores("streaming", "buffered", "cached")
  return { mapping = "column", names = { "lines" }, parameters = {
    { "vector", { self.vector } },
    { "copies", self:cache_line() },
    { "store", stores },
    { "rows", function(v)
      local is_light = not (has_partials or is_heavy)
      return some(v.store == "streaming" and is_light and op.line_rows > 2 and 2,
        self:height(op.line_rows, v.copies))
    end },
    { "chunk", function(v)
      local sizes = is_heavy and not (has_partials or op.reads_c) and { 2048, 1024, 8192 }
        or { 4096, 2048, 8192, 16384 }
      return self:chunks(sizes, has_partials and op.rows or 0, v)
    end },
    { "overlap", (is_heavy or has_partials) and { 1, 0 } or { 0, 1 } },
    { "prefetch", op.reads_c and { 4, 0 } or { 0, 8 } },
    { "pin", is_heavy and pins or { 0 } },
  } }
end

---@return frt.Form
function Product:unrolled()
  local op = self.op
  return { mapping = "column", names = { "unrolled" }, parameters = {
    { "vector", { self.vector } },
    { "copies", self:cache_line() },
    { "store", op.rows >= op.cols and self:stores("streaming", "buffered", "cached")
      or self:stores("buffered", "streaming", "cached") },
    { "rows", function(v)
      return some(v.store == "streaming" and 1, self:height(op.rows, v.copies))
    end },
    { "chunk", function(v)
      return self:chunks(op.reads_c and { 8192, 2048 } or { 1024, 2048, 8192 }, 0, v)
    end },
    { "overlap", { 1, 0 } },
    { "prefetch", function(v) return some(v.store == "cached" and 8, 0) end },
    { "pin", pins },
  } }
end

---@return frt.Form
function Product:looped()
  local op = self.op
  return { mapping = "column", names = { "looped" }, parameters = {
    { "vector", { self.vector } },
    { "copies", self:copies(some(3, 2, self.sums >= 24 and 4)) },
    { "store", self:stores("cached", "streaming", "buffered") },
    { "rows", function(v) return { self:height(op.rows, v.copies) } end },
    { "pack", (op.lanes > 0 or self.intensity < 7 or op.cols > 1000) and { 0 } or { 1, 0 } },
    { "chunk", function(v)
      return self:chunks(op.cols > 100 and { 768, 1536, 3072 } or { 3072, 768, 6144 },
        v.pack * op.cols, v)
    end },
    { "overlap", { op.cols <= 8 * op.rows and 1 or 0 } },
    { "prefetch", function(v) return { v.store == "cached" and 3 or 0 } end },
  } }
end

---@param op frt.Operator
---@param device frt.Device
---@return frt.Form[]
return function(op, device)
  local self = product_on(op, device)
  local partials_fit = op.line_passes == 1
    or op.rows * math.max(op.lanes * op.real_bytes, CACHE_LINE) <= MOST_SCRATCH
  local has_lines = op.factored and partials_fit
  local has_unrolled = op.nonzeros <= MOST_UNROLLED and self.intensity < 10
    and op.rows + op.cols <= (has_lines and 60 or 200)
  local has_looped = self.intensity >= 7 or not (has_lines or has_unrolled)
  local library = op.suits_blas and choices.LIBRARY
  return some(op.is_large_and_dense and library, has_lines and self:lines(),
    has_unrolled and self:unrolled(), has_looped and self:looped(), library)
end
