--- A boundary that steers one of its values towards a given outflow of mass. The run takes it for a
--- plugin, which measures that flow.
local frt = require "frtune"
local parts = require "case.plugin_parts"
local quadrature = require "case.quadrature"

---@param case frt.Draft
---@param section frt.Section
---@param name string of the boundary
---@param key string of the value
---@param mesh frt.MeshFacts
---@return table plugin
return function(case, section, name, key, mesh)
  local function value(of)
    local at = case.constants:read(section, of, {}, { paste = true })
    return frt.value(at(case.constants:scope {}))
  end
  local plugin = section:has("file") and parts.table(section, { "t", "mf", "pbc" }) or {}
  if plugin.dataset then
    section:reject("file-format", "this table's times may go back, so it is written only as CSV")
  end
  plugin.kind, plugin.name, plugin.place = "steering", "bcs-" .. name, section:place()
  plugin.section, plugin.boundary = section, parts.boundary(section, nil, name, mesh)
  plugin.nsteps, plugin.tstart = section:integer("nsteps", 1, nil, 100), section:number("tstart", 0)
  plugin.rules = quadrature.rules(section, case, mesh.shapes, true)
  plugin.start, plugin.target = value(key), value "mass-flow-rate"
  plugin.smoothing, plugin.gain = value "alpha", value "eta"
  if plugin.start <= 0 then
    section:reject(key, "must be above 0")
  end
  if plugin.smoothing < 0 or plugin.smoothing > 1 then
    section:reject("alpha", "is a share of the difference, and must be from 0 to 1")
  end
  function plugin.equip(physics)
    local function outflow(u, _, place)
      local state, sum = physics.state(u), 0
      for k, momentum in ipairs(physics.system.momentum) do
        sum = sum + state[momentum] * place.area[k]
      end
      return { sum }
    end
    plugin.watch = {
      name = "outflow", gradients = false, unfiltered = physics.limits ~= nil, count = 1,
      at = outflow,
    }
  end
  return plugin
end
