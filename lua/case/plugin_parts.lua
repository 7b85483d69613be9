--- The settings that several kinds of plugin have.
local file_name = require "case.file_name"
local lists = require "frtune.lists"
local literal = require "case.literal"
local names = require "physics.names"
local native = require "case.native"
local outputs = require "physics.outputs"
local read_region = require "case.region"
local Section = require "case.section"

local parts = {}

local MAX_LAYERS = 1000

--- Its index among the mesh's, from 0.
---@param section frt.Section
---@param key string?
---@param name string
---@param mesh frt.MeshFacts
---@return integer
function parts.boundary(section, key, name, mesh)
  for i, other in ipairs(mesh.boundaries) do
    if other == name:lower() then
      return i - 1
    end
  end
  section:reject(key,
    "the mesh has no boundary " .. Section.quote(name) .. Section.hint(name, mesh.boundaries))
  return 0
end

local function read_dataset(section)
  local name = section:text("file-dataset"):gsub("^/+", "")
  if not native.has_hdf5 then
    section:reject("file-format", "a table in HDF5 needs HDF5, which this build lacks")
  elseif #name > 255 or ("/" .. name .. "/"):find("/%.?/") then
    section:reject("file-dataset", "expected a name such as forces or walls/forces")
  end
  return name
end

--- What all plugins that write a table have.
---@param section frt.Section
---@param columns string[]
---@param flush_rows integer?
---@return table
function parts.table(section, columns, flush_rows)
  local plugin = { file = section:path("file"), columns = columns }
  if section:choice("file-format", { "csv", "hdf5" }, "csv") == "hdf5" then
    plugin.dataset = read_dataset(section)
    section:spare({ "header" }, "on a table in HDF5")
  else
    plugin.file = plugin.file:match("%.csv$") and plugin.file or plugin.file .. ".csv"
    plugin.header = section:boolean("header", true)
    section:spare({ "file-dataset" }, "on a CSV file")
  end
  plugin.flush_rows = section:integer("flushsteps", 1, nil, flush_rows or 1)
  return plugin
end

--- What all plugins that write a series of files have.
---@param section frt.Section
---@param case frt.Draft
---@return table
function parts.series(section, case)
  local name_parts, stem = file_name(section)
  local shortest = math.max(10 * case.time.dt_min, 1e-15 * math.abs(case.time.tstart))
  return {
    dt_out = section:above("dt-out", shortest),
    folder = section:path("basedir", "."),
    parts = name_parts,
    series = stem,
    vtu = section:boolean("vtu", true),
  }
end

--- Whether a plugin writes a kind of file that needs HDF5. By default it does if this build can.
---@param section frt.Section
---@param key string
---@param default boolean
---@param vtu boolean whether it writes those too
---@return boolean
function parts.wants_hdf5(section, key, default, vtu)
  local wanted = section:boolean(key, default)
  if not wanted or native.has_hdf5 then
    return wanted
  elseif section:has(key) or not vtu then
    section:reject(key, (key == "pyfrs" and "PyFR's files" or "checkpoints")
      .. " need HDF5, which this build lacks")
  else
    section:warn(nil, "this build has no HDF5, so it gives VTU files alone")
  end
  return false
end

--- Sets the elements that a plugin keeps to: those of a region, or those along a boundary.
---@param section frt.Section
---@param key string
---@param mesh frt.MeshFacts
---@param plugin table
---@return table[]? boxes that hold a region
function parts.elements(section, key, mesh, plugin)
  local text = section:text(key, "*")
  plugin.has_region = text ~= "*"
  if text:find("(", 1, true) then
    local inside, boxes, solids = read_region(section, mesh.ndims, key, mesh.surfaces)
    plugin.region, plugin.solids = outputs.region(inside, mesh.ndims, #solids), solids
    return boxes
  elseif plugin.has_region then
    plugin.boundary = parts.boundary(section, key, text, mesh)
  end
  return nil
end

--- As `elements`, for the files of a series, with the layers around them.
---@param section frt.Section
---@param mesh frt.MeshFacts
---@param plugin table
function parts.region(section, mesh, plugin)
  parts.elements(section, "region", mesh, plugin)
  if not plugin.has_region then
    section:spare({ "region-expand", "region-type" }, "without a region")
    return
  end
  plugin.layers = section:integer("region-expand", 0, MAX_LAYERS, 0)
  plugin.is_shell = section:choice("region-type", { "volume", "surface" }, "volume") == "surface"
end

--- The values that a plugin lists by name: under keys with a prefix in an .ini file, and in a Lua
--- case as the pairs of one list.
---@param section frt.Section
---@param prefix string such as "int"
---@param list string the list's key
---@return { name: string, key: string, value: any }[]
function parts.named_values(section, prefix, list)
  local found, start = {}, "^" .. prefix:gsub("%-", "%%-")
  if not section.is_lua then
    for _, entry in ipairs(section.entries) do
      local name = entry.key:sub(#prefix + 2)
      if entry.key:match(start .. "%-") then
        found[#found + 1] = { name = name, key = entry.key, value = section:get(entry.key) }
      elseif entry.key:lower():match(start .. "[-_ ]") then
        section:reject(entry.key, ("did you mean '%s-%.56s'?"):format(prefix, name))
      end
    end
    return found
  end
  local given = section:typed(list, "table")
  for _, pair in ipairs(given) do
    if literal.is_list(pair) and #pair == 2 and type(pair[1]) == "string" then
      found[#found + 1] = { name = pair[1], key = list, value = pair[2] }
    end
  end
  if not literal.is_list(given) or #found < math.max(#given, 1) then
    section:reject(list, 'expected a list such as { { "name", value }, ... }')
  end
  return found
end

--- What an expression of the flow may use.
---@param case frt.Draft
---@param ndims integer
---@return string[]
function parts.flow_variables(case, ndims)
  local state = names.of_state(case.system)
  return lists.join { names.coordinates(ndims), { "t" }, state, names.gradients(state, ndims) }
end

---@param section frt.Section
---@param key string
---@param ndims integer
---@return number[][]
function parts.points(section, key, ndims)
  local points = literal.read(section, key)
  for i = 1, math.max(#points, 1) do
    if not literal.point(points[i], ndims) then
      section:reject(key,
        ("expected a list of points of %d coordinates; item %d is not one"):format(ndims, i))
    end
  end
  return points
end

--- The plugins that the case's boundaries ask for.
---@param case frt.Draft
---@param mesh frt.MeshFacts
---@return table[]
function parts.steerings(case, mesh)
  local plugins = {}
  for _, name in ipairs(mesh.boundaries) do
    local condition = (case.boundaries or {})[name]
    plugins[#plugins + 1] = condition and condition.steering
  end
  return plugins
end

return parts
