-- A traced graph as the engine reads it: only what the outputs need, numbered from 0.
local flatten = {}

--- A launch has only so much room for arguments, so any more are compiled in.
local MOST_CASE_NUMBERS = 80
local SELDOM = 0.05 -- as the share of a conditional store

---@class frt.FlatGraph
---@field name string
---@field place string
---@field lanes integer
---@field backward? boolean
---@field nodes table[]
---@field stores table[]
---@field operands frt.Operand[]
---@field scalars { name: string, value: number, source: table, is_declared: boolean }[]
---@field matrices frt.Matrix[]
---@field faces frt.Face[]
---@field pins? string the parameters that are pinned, with their values
---@field algorithms? frt.FlatGraph[] if its body reads the variant: all of them, itself included
---@field settings? string[][] of one of those: the parameters that choose it

--- What a search space may want to know of its kernel.
---@class frt.Facts
---@field name string
---@field precision frt.Precision
---@field real_bytes integer
---@field lanes integer
---@field operations integer pointwise ones
---@field points integer of its largest field
---@field face_points integer of its largest set of faces
---@field matrices integer
---@field widest integer the most nonzeros in a row of any matrix
---@field waits boolean for what other elements post in the same launch
---@field is_seldom boolean whether few elements store anything
---@field widest_value integer the most points that any value has
---@field staged integer values of an element that go into or come out of matrices

---@param traced frt.Graph
---@param stores frt.Store[]
---@param used table<frt.Symbol|frt.Operand, boolean> to add to
local function find_used(traced, stores, used)
  ---@param item frt.Store|frt.Symbol
  local function use_operands(item)
    used[item.operand or false] = true
    used[item.links or false] = true
  end
  for _, store in ipairs(stores) do
    used[store.value] = true
    used[store.when or false] = true
    use_operands(store)
  end
  for id = #traced.nodes, 1, -1 do
    local node = traced.nodes[id]
    for _, final in ipairs(node.finals or {}) do
      used[node] = used[node] or used[final]
    end
    if used[node] then
      use_operands(node)
      for _, input in ipairs(node.inputs) do
        used[input] = true
      end
    end
  end
end

--- `common` has the operands and the scalars, which it adds to, and the number of each.
---@param kernel frt.Kernel
---@param traced frt.Graph
---@param stores frt.Store[]
---@param used table<frt.Symbol|frt.Operand, boolean>
---@return frt.FlatGraph
local function flat_graph(kernel, traced, stores, used, common)
  local graph = {
    name = kernel.name, place = kernel.place, faces = kernel.faces or {},
    nodes = {}, stores = {}, operands = common.operands, scalars = common.scalars, matrices = {},
  }

  local numbers = setmetatable({}, { __index = common.numbers })
  --- The number of `key`, for which `item` joins the list if it is new.
  ---@return integer
  local function enter(list, key, item)
    if not numbers[key] then
      (common[list] and common.numbers or numbers)[key] = #list
      list[#list + 1] = item or key
    end
    return numbers[key]
  end
  ---@param item frt.Store|frt.Symbol
  ---@return table
  local function access(item)
    return {
      operand = numbers[item.operand], component = item.component,
      links = numbers[item.links], faces = item.faces,
    }
  end

  for _, list in ipairs { kernel.inputs, kernel.outputs } do
    for _, operand in ipairs(list) do
      if used[operand] then
        enter(graph.operands, operand)
      end
    end
  end
  for _, node in ipairs(traced.nodes) do
    if used[node] then
      for _, store in ipairs(node.op == "at_turn" and stores or {}) do
        if store.operand.name == node.operand.name then
          error(("%s: at_turn cannot read '%s', which the kernel writes"):format(
            kernel.place, node.operand.name), 0)
        end
      end
      local flat = access(node)
      flat.op, flat.points, flat.inputs, flat.index = node.op, node.points, {}, node.bit
      for i, input in ipairs(node.inputs) do
        flat.inputs[i] = numbers[input]
      end
      flat.share, flat.turns = node.share or 1, node.loop and node.loop.turns
      flat.batch, flat.by = node.batch, node.by
      if node.matrix then
        flat.index = enter(graph.matrices, node.matrix)
      elseif node.op == "scalar" and not node.name and not numbers[node.source]
        and #graph.scalars >= MOST_CASE_NUMBERS then
        flat.op, flat.value = "constant", node.value
      elseif node.op == "scalar" then
        local scalar = { name = node.name or "case", value = node.value, source = node.source }
        scalar.is_declared = node.name ~= nil
        flat.index = enter(graph.scalars, node.source, scalar)
      else
        flat.value = node.value
      end
      enter(graph.nodes, node, flat)
    end
  end
  for i, store in ipairs(stores) do
    local flat = access(store)
    flat.value, flat.when, flat.share = numbers[store.value], numbers[store.when] or -1, store.share
    graph.stores[i] = flat
  end
  return graph
end

--- A graph for each algorithm. All take the same arguments, so that one launch serves for any.
---@param kernel frt.Kernel
---@param algorithms frt.Algorithm[]
---@return frt.FlatGraph[]
function flatten.graphs(kernel, algorithms)
  local used, graphs, common = {}, {}, { operands = {}, scalars = {}, numbers = {} }
  common[common.operands], common[common.scalars] = true, true
  for _, it in ipairs(algorithms) do
    find_used(it.traced, it.stores, used)
  end
  for i, it in ipairs(algorithms) do
    graphs[i] = flat_graph(kernel, it.traced, it.stores, used, common)
  end
  return graphs
end

---@param graph frt.FlatGraph
---@param precision frt.Precision
---@return frt.Facts
function flatten.facts(graph, precision)
  local facts = {
    name = graph.name, precision = precision, real_bytes = precision == "f64" and 8 or 4,
    lanes = graph.lanes, operations = 0, points = 1, face_points = 0, matrices = 0, widest = 0,
    staged = 0, waits = false, widest_value = 0,
  }
  for _, operand in ipairs(graph.operands) do
    facts.points = math.max(facts.points, operand.kind == "matrix" and 1 or operand.points)
    facts.waits = facts.waits or operand.relay == "awaited"
  end
  facts.is_seldom = graph.stores ~= nil
  for _, store in ipairs(graph.stores or {}) do
    facts.is_seldom = facts.is_seldom and store.when >= 0 and store.share <= SELDOM
  end
  local staged = {}
  for _, node in ipairs(graph.nodes) do
    facts.widest_value = math.max(facts.widest_value, node.points)
    if node.faces then
      facts.face_points = math.max(facts.face_points, node.points)
    elseif node.op == "apply" then
      facts.matrices = facts.matrices + 1
      facts.widest = math.max(facts.widest, graph.matrices[node.index + 1].widest)
      facts.staged = facts.staged + node.points
      for _, input in ipairs(node.inputs) do
        facts.staged = facts.staged + (staged[input] and 0 or graph.nodes[input + 1].points)
        staged[input] = true
      end
    elseif #node.inputs > 0 then
      facts.operations = facts.operations + 1
    end
  end
  return facts
end

return flatten
