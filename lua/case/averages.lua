--- The settings of the plugin that averages over time.
local listing = require "case.listing"
local lists = require "frtune.lists"
local outputs = require "physics.outputs"
local parts = require "case.plugin_parts"
local Section = require "case.section"

local MAX_AVERAGES, LONGEST_NAME = 256, 64

--- Of those with the prefix: their names, their values as given, and their functions of `q`.
local function read_values(section, case, prefix, list, variables)
  local names, given, functions, seen = {}, {}, {}, {}
  for i, it in ipairs(parts.named_values(section, prefix, list)) do
    if not it.name:match("^[%w_.+-]+$") or #it.name > LONGEST_NAME then
      section:reject(it.key, ("%s is not a name of up to %d letters, digits and _ . + -"):format(
        Section.quote(it.name), LONGEST_NAME))
    elseif seen[it.name] then
      section:reject(it.key, "has " .. Section.quote(it.name) .. " twice")
    end
    names[i], given[i], seen[it.name] = it.name, it.value, true
    functions[i] = case.constants:compile(section, it.key, it.value, variables)
  end
  if #names > MAX_AVERAGES then
    section:reject(nil, ("more than the limit of %d %s"):format(MAX_AVERAGES, list))
  end
  return names, given, functions
end

local function prefixed(prefix, names)
  return lists.of(#names, function(i) return prefix .. names[i] end)
end

---@param section frt.Section
---@param case frt.Draft
---@param mesh frt.MeshFacts
---@return table
return function(section, case, mesh)
  local names, given, averaged =
    read_values(section, case, "avg", "averages", parts.flow_variables(case, mesh.ndims))
  local derived_names, derived = {}, {}
  if not section.is_lua or section:has("functions") then
    local _
    derived_names, _, derived = read_values(section, case, "fun-avg", "functions", names)
  end
  if #names == 0 and not section.is_lua then
    section:reject(nil, "needs at least one key that starts with avg-")
  end

  local plugin = parts.series(section, case)
  plugin.nsteps, plugin.tstart = section:integer("nsteps", 1), section:number("tstart", 0)
  local first = math.max(plugin.tstart, case.time.tstart) + plugin.dt_out
  if first - case.time.tend > 1e-6 * plugin.dt_out + 5 * case.time.dt_min then
    section:warn(nil, ("writes nothing in this run: its first window ends at t = %g"):format(first))
  end
  plugin.continuous = section:choice("mode", { "windowed", "continuous" }, "windowed") ~= "windowed"
  plugin.single = section:choice("precision", { "single", "double" }, "single") == "single"
  plugin.pyfrs = parts.wants_hdf5(section, "pyfrs", true, plugin.vtu)
  if not plugin.vtu and not plugin.pyfrs then
    section:reject("vtu", "with pyfrs false too, nothing would be written")
  end
  parts.region(section, mesh, plugin)
  section:spare({ "async-timeout" }, "in frtune")
  plugin.columns = lists.join { prefixed("std-", names), prefixed("std-fun-", derived_names) }
  plugin.meaning = listing.of_table {
    names = names, values = given, continuous = plugin.continuous, dt_out = plugin.dt_out,
    tstart = plugin.tstart,
  }

  local fields = lists.join { prefixed("avg-", names), prefixed("fun-avg-", derived_names) }
  if section:choice("std-mode", { "summary", "all" }, "summary") == "all" then
    fields = lists.join { fields, prefixed("std-", names), prefixed("std-fun-avg-", derived_names) }
  end
  function plugin.equip(physics, index)
    local function derive(means)
      local q = {}
      for i, name in ipairs(names) do
        q[name] = means[i]
      end
      return lists.of(#derived, function(i) return derived[i](case.constants:scope(q)) end)
    end
    local watch = outputs.integrands(physics, averaged, case.time.tstart, false)
    watch.name, watch.derive, watch.averages = "averages", derive, #names
    watch.count = 2 * (#names + #derive(lists.of(#names, function() return 1 end)))
    watch.sums, watch.nsums = "sums" .. index, 4 * #names
    watch.fields = lists.of(#fields, function(i) return { name = fields[i], width = 1 } end)
    plugin.watch = watch
  end
  return plugin
end
