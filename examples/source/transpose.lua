-- Your own CUDA, from a file: a matrix transpose, checked against a reference in C.
--   frtune tune examples/source/transpose.lua --device cuda
local frt = require "frtune"

return frt.source "transpose" {
  file = "transpose.cu",
  launch = function(v, n)
    local tiles = math.ceil(n / v.tile)
    return { blocks = { tiles, tiles }, threads = { v.tile, v.rows } }
  end,

  n = 8192,
  arguments = function(n)
    return { frt.arg.output("b", n * n), frt.arg.input("a", n * n), frt.arg.i32("n", n) }
  end,
  reference = {
    language = "c",
    code = [[
      void transpose(FRT_REAL *b, const FRT_REAL *a, int n)
      {
          for (int i = 0; i < n; i++)
              for (int j = 0; j < n; j++)
                  b[j * n + i] = a[i * n + j];
      }
    ]],
  },
  tolerance = 0,

  space = {
    frt.choice("tile", { 16, 32, 64 }),
    frt.choice("rows", function(v) return frt.powers(1, v.tile) end),
    frt.choice("padding", { 0, 1 }),
  },
  where = {
    frt.constraint("fits in a block", function(v, device)
      return v.tile * v.rows <= device.max_block
    end),
    frt.constraint("fills a warp", function(v) return v.tile * v.rows >= 32 end),
  },
  default = { tile = 32, rows = 32, padding = 0 },
}
