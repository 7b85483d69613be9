-- Lists of values: a state has one for each variable, a gradient one such list for each direction.
local lists = {}

---@generic T
---@param count integer
---@param item fun(i: integer): T
---@return T[]
function lists.of(count, item)
  local list = {}
  for i = 1, count do
    list[i] = item(i)
  end
  return list
end

---@param a frt.Real[]
---@param b frt.Real[]
---@return frt.Real[]
function lists.add(a, b)
  return lists.of(#a, function(i) return a[i] + b[i] end)
end

---@param a frt.Real[]
---@param b frt.Real[]
---@return frt.Real[]
function lists.subtract(a, b)
  return lists.of(#a, function(i) return a[i] - b[i] end)
end

---@param factor frt.Real
---@param a frt.Real[]
---@return frt.Real[]
function lists.scale(factor, a)
  return lists.of(#a, function(i) return factor * a[i] end)
end

--- weights[1] * rows[1] + weights[2] * rows[2] + ...
---@param weights frt.Real[]
---@param rows frt.Real[][]
---@return frt.Real[]
function lists.combine(weights, rows)
  return lists.of(#rows[1], function(i)
    local sum = 0
    for k, weight in ipairs(weights) do
      sum = sum + weight * rows[k][i]
    end
    return sum
  end)
end

---@generic T
---@param rows T[][]
---@return T[]
function lists.join(rows)
  local list = {}
  for _, row in ipairs(rows) do
    table.move(row, 1, #row, #list + 1, list)
  end
  return list
end

--- The reverse of `join`.
---@generic T
---@param list T[]
---@param count integer of rows
---@return T[][]
function lists.split(list, count)
  local length = #list // count
  return lists.of(count, function(k)
    return table.move(list, (k - 1) * length + 1, k * length, 1, {})
  end)
end

---@generic T
---@param list T[]
---@return table<T, boolean>
function lists.set_of(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

return lists
