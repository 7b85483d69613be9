-- The space and the default of a product on CUDA and OpenCL.
local frt = require "frtune"
local gpu = {}

function gpu.space(op, _)
  local function is_column(v) return v.mapping == "column" end
  return {
    frt.choice("mapping", { "column", op.suits_blas and "library" or nil }),
    frt.choice("form", { "looped", op.factored and "lines" or nil }, { when = is_column }),
    frt.choice("form", { "gemm" }, { when = function(v) return v.mapping == "library" end }),
    frt.choice("width", { 1, 2 }, { when = is_column }),
    frt.choice("parts", { 2, 4, 8 }, { when = is_column }),
  }
end

function gpu.default(_, _)
  return { mapping = "column", form = "looped", width = 1, parts = 4 }
end

return gpu
