-- The space and the default of a product on CPUs.
local frt = require "frtune"
local cpu = {}

function cpu.space(op, _)
  local function is_column(v) return v.mapping == "column" end
  return {
    frt.choice("mapping", { "column", op.suits_blas and "library" or nil }),
    frt.choice("form", { "looped", op.factored and "lines" or nil }, { when = is_column }),
    frt.choice("form", { "gemm" }, { when = function(v) return v.mapping == "library" end }),
    frt.choice("copies", { op.lanes == 0 and 2 or 1 }, { when = is_column }),
    frt.choice("chunk", { 128, 256, 512 }, { when = is_column }),
    frt.choice("store", { "cached", "streaming" }, { when = is_column }),
  }
end

function cpu.default(op, _)
  return { mapping = "column", form = op.factored and "lines" or "looped", chunk = 256,
    copies = op.lanes == 0 and 2 or 1, store = op.reads_c and "cached" or "streaming" }
end

return cpu
