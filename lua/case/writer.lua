--- The settings of the plugin that writes the solution.
local lists = require "frtune.lists"
local names = require "physics.names"
local outputs = require "physics.outputs"
local parts = require "case.plugin_parts"

--- A writer of another's .pyfrs files, where those are not simply its checkpoints in another form.
local function extract_of(writer, is_single)
  local plugin = {}
  for key, value in pairs(writer) do
    plugin[key] = value
  end
  plugin.vtu, plugin.checkpoint, plugin.single = false, false, is_single
  function plugin.equip(physics)
    local watch = outputs.samples(physics, false, plugin.gradients)
    local fields = lists.join {
      physics.names, plugin.gradients and names.gradients(physics.names, physics.ndims) or {},
    }
    watch.name = "extract"
    watch.fields = lists.of(#fields, function(i) return { name = fields[i], width = 1 } end)
    plugin.watch = watch
  end
  return plugin
end

---@param section frt.Section
---@param case frt.Draft
---@param mesh frt.MeshFacts
---@return table plugin
---@return table? extract
return function(section, case, mesh)
  local plugin = parts.series(section, case)
  plugin.gradients = section:boolean("write-gradients", false)
  plugin.checkpoint = parts.wants_hdf5(section, "checkpoint", true, plugin.vtu)
  plugin.pyfrs = parts.wants_hdf5(section, "pyfrs", mesh.is_pyfrm, plugin.vtu)
  parts.region(section, mesh, plugin)
  local is_plain = not plugin.gradients and not plugin.has_region
  if not (is_plain or plugin.vtu or plugin.pyfrs) then
    section:reject(plugin.gradients and "write-gradients" or "region",
      "is for VTU and .pyfrs files, and there are none: a checkpoint holds the whole solution")
  end
  if section:get("post-action", "") ~= "" then
    section:refuse("post-action", "running a command from a case")
  end
  section:spare({ "async-timeout", "post-action-mode" }, "in frtune")
  function plugin.equip(physics)
    plugin.watch = plugin.vtu and outputs.fields(physics, plugin.gradients) or nil
  end
  if is_plain or not plugin.pyfrs then
    return plugin
  end
  local extract = extract_of(plugin, case.is_single)
  if not plugin.vtu and not plugin.checkpoint then
    return extract
  end
  plugin.pyfrs, extract.name_ending = false, " (.pyfrs)"
  return plugin, extract
end
