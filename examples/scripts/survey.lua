-- Drives frtune from Lua: tunes a family of operators, reads the database, and writes a report.
--   frtune tune examples/scripts/survey.lua --budget 10 --set 'operators=tet-p[12]-m0'
local frt = require "frtune"

for _, device in ipairs(frt.devices()) do
  print(("found %s: %s"):format(device.spec, device.name))
end

local names = frt.operators(frt.args.operators or "quad-p[23]-m0")
for _, result in ipairs(frt.tune(names)) do
  print(("%s reaches %.2f of its roofline with %s")
    :format(result.name, result.roofline_fraction, result.variant))
end

for _, record in ipairs(frt.db.list()) do
  print(("%s has %d trials on %s"):format(record.name, record.trials, record.device))
end

-- An interpolation keeps a constant: the tuned kernel should give ones for ones.
local interpolation, ones = frt.operator(names[1]), {}
for row = 1, interpolation.cols do
  ones[row] = { 1 }
end
local values = frt.multiply(names[1], frt.matrix(ones))
print(("%s takes 1 to %.6f"):format(names[1], values:get(1, 1)))

frt.report { output = "survey.html" }
