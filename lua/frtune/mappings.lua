-- The layout and search space of a kernel that names none of its own.
local choice = require("frtune.space").choice

local mappings = {}

---@param device frt.Device
---@param precision frt.Precision
---@return integer
function mappings.usual_lanes(device, precision)
  if device.backend == "cpu" then
    return device.vector_bytes // (precision == "f64" and 8 or 4)
  end
  return 32
end

---@return frt.Choice[]
function mappings.space()
  return { choice("mapping", { "column" }) }
end

return mappings
