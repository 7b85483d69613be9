-- Your own C: a three-point smoother, checked against a reference in Lua.
--   frtune tune examples/source/smooth.lua --device cpu
local frt = require "frtune"

return frt.source "smooth" {
  language = "c",
  code = [[
    void smooth(FRT_REAL *restrict y, const FRT_REAL *restrict x, FRT_REAL w, long long n)
    {
    #ifdef sharing_chunks
        #pragma omp parallel for simd simdlen(width) schedule(static, chunk)
    #else
        #pragma omp parallel for simd simdlen(width) schedule(static)
    #endif
        for (long long i = 0; i < n; i++)
            y[i] = (1 - 2 * w) * x[i + 1] + w * (x[i] + x[i + 2]);
    }
  ]],

  n = 1 << 24,
  arguments = function(n)
    return {
      frt.arg.output("y", n),
      frt.arg.input("x", n + 2),
      frt.arg.real("w", 0.25),
      frt.arg.i64("n", n),
    }
  end,
  reference = function(a)
    for i = 1, a.n do
      a.y[i] = (1 - 2 * a.w) * a.x[i + 1] + a.w * (a.x[i] + a.x[i + 2])
    end
  end,
  flops = function(n) return 4 * n end,

  space = {
    frt.choice("width", frt.powers(2, 16)),
    frt.choice("sharing", { "even", "chunks" }),
    frt.choice("chunk", frt.powers(1024, 65536, 8), {
      when = function(v) return v.sharing == "chunks" end,
    }),
  },
  where = {
    frt.constraint("at most two vectors", function(v, device)
      return 8 * v.width <= 2 * device.vector_bytes
    end),
  },
  default = { width = 2, sharing = "even" },
}
