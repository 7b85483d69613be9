--- What the coordinates and the flow's variables are called.
local names = {}

local function in_dimensions(ndims, first, vector, last)
  local list = table.move(vector, 1, ndims, #first + 1, first)
  list[#list + 1] = last
  return list
end

---@param ndims integer
---@return string[]
function names.coordinates(ndims)
  return in_dimensions(ndims, {}, { "x", "y", "z" })
end

---@param ndims integer
---@return string[]
function names.primitive(ndims)
  return in_dimensions(ndims, { "rho" }, { "u", "v", "w" }, "p")
end

---@param ndims integer
---@return string[]
function names.conserved(ndims)
  return in_dimensions(ndims, { "rho" }, { "rhou", "rhov", "rhow" }, "E")
end

--- grad_rho_x, grad_rho_y and so on, variable by variable.
---@param variables string[]
---@param ndims integer
---@return string[]
function names.gradients(variables, ndims)
  local list = {}
  for _, variable in ipairs(variables) do
    for _, axis in ipairs(names.coordinates(ndims)) do
      list[#list + 1] = "grad_" .. variable .. "_" .. axis
    end
  end
  return list
end

return names
