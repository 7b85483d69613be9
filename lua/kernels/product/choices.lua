-- Spaces whose parameters depend on the form. The first value of each parameter is its default.
local frt = require "frtune"

local choices = {}

---@alias frt.Values frt.Value[]|fun(v: frt.Variant): frt.Value[]

--- One way to run a product. A parameter whose function gives no values is left out.
---@class frt.Form
---@field mapping "column"|"tile"|"library"
---@field names string[] the values of `form` that share these parameters
---@field parameters { [1]: string, [2]: frt.Values }[]

---@type frt.Form
choices.LIBRARY = { mapping = "library", names = { "gemm" }, parameters = {} }

--- The arguments that are not false or nil, without repeats.
---@param ... any
---@return any[]
function choices.some(...)
  local list, seen = {}, {}
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    if value and not seen[value] then
      list[#list + 1], seen[value] = value, true
    end
  end
  return list
end

--- The values that pass the test; or, if none does, the fallback alone.
---@param values frt.Value[]
---@param test fun(value: frt.Value): boolean
---@param fallback frt.Value
---@return frt.Value[]
function choices.passing(values, test, fallback)
  local list = {}
  for _, value in ipairs(choices.some(table.unpack(values))) do
    list[#list + 1] = test(value) and value or nil
  end
  return #list > 0 and list or { fallback }
end

---@param count integer
---@param size integer
---@return integer
function choices.groups(count, size)
  return (count + size - 1) // size
end

---@param forms frt.Form[]
---@return frt.Choice[]
function choices.space(forms)
  local mappings, names, form_of = {}, {}, {}
  for _, form in ipairs(forms) do
    mappings[#mappings + 1] = form.mapping
    names[form.mapping] = names[form.mapping] or {}
    for _, name in ipairs(form.names) do
      table.insert(names[form.mapping], name)
      form_of[name] = form
    end
  end

  local space = {
    frt.choice("mapping", choices.some(table.unpack(mappings))),
    frt.choice("form", function(v) return names[v.mapping] end),
  }
  for _, form in ipairs(forms) do
    for _, parameter in ipairs(form.parameters) do
      local name, values = table.unpack(parameter)
      local function applies(v)
        return form_of[v.form] == form and (type(values) == "table" or #values(v) > 0)
      end
      space[#space + 1] = frt.choice(name, values, { when = applies })
    end
  end
  return space
end

return choices
