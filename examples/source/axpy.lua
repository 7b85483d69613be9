-- Your own OpenCL: y = a x + y in single precision, updated in place.
--   frtune tune examples/source/axpy.lua --device opencl
local frt = require "frtune"

return frt.source "axpy" {
  language = "opencl",
  precision = "f32",
  code = [[
    __kernel void axpy(__global float *y, __global const float *x, float a, long n)
    {
        const long first = (long)get_group_id(0) * group * items + get_local_id(0);
        for (int k = 0; k < items; k++) {
            const long i = first + k * group;
            if (i < n)
                y[i] += a * x[i];
        }
    }
  ]],
  launch = function(v, n)
    return { blocks = math.ceil(n / (v.group * v.items)), threads = v.group }
  end,

  n = 1 << 25,
  arguments = function(n)
    return {
      frt.arg.inout("y", n),
      frt.arg.input("x", n, { valid = { -1, 1 } }),
      frt.arg.real("a", 0.5),
      frt.arg.i64("n", n),
    }
  end,
  reference = function(q)
    for i = 1, q.n do
      q.y[i] = q.y[i] + q.a * q.x[i]
    end
  end,
  flops = function(n) return 2 * n end,

  space = { frt.choice("group", frt.powers(32, 1024)), frt.choice("items", { 1, 2, 4, 8 }) },
  where = function(v, device) return v.group <= device.max_block end,
  default = { group = 64, items = 1 },
}
