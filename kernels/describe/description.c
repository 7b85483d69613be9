/* Reads what lua/frtune/flatten.lua makes. All of it runs under frt_lua_call, and the description
   owns each allocation from the start, so a Lua error loses nothing. */
#include "kernels/describe/description.h"

#include <lauxlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "kernels/describe/prediction.h"

enum { MOST_ORIENTATIONS = 1 << FRT_LINK_FLAG_SHIFT };

static void *allocate(lua_State *lua, frt_graph *graph, size_t count, size_t size)
{
    void *memory = frt_arena_alloc(&graph->arena, count, size);
    if (!memory)
        luaL_error(lua, "out of host memory");
    return memory;
}

/* These read the table on top of the stack. What is missing is 0. */

static int int_field(lua_State *lua, const char *key)
{
    return (int)frt_lua_get_number(lua, key);
}

static double number_item(lua_State *lua, int i)
{
    lua_geti(lua, -1, i + 1);
    double value = lua_tonumber(lua, -1);
    lua_pop(lua, 1);
    return value;
}

/* The table keeps the string alive. */
static const char *string_field(lua_State *lua, const char *key)
{
    lua_getfield(lua, -1, key);
    const char *value = luaL_optstring(lua, -1, "");
    lua_pop(lua, 1);
    return value;
}

/* Its place among `words`, whose first is the default and whose last is NULL. */
static int word_field(lua_State *lua, const char *key, const char *const *words)
{
    lua_getfield(lua, -1, key);
    int place = luaL_checkoption(lua, -1, words[0], words);
    lua_pop(lua, 1);
    return place;
}

/* Pushes a list, and returns its length. */
static int push_list(lua_State *lua, const char *key)
{
    lua_getfield(lua, -1, key);
    return (int)luaL_len(lua, -1);
}

static frt_access read_access(lua_State *lua)
{
    return (frt_access){
        .operand = int_field(lua, "operand"),
        .component = int_field(lua, "component"),
        .links = int_field(lua, "links"),
        .faces = (unsigned)int_field(lua, "faces"),
    };
}

static void read_operand(lua_State *lua, frt_graph *graph, void *item)
{
    frt_operand *operand = item;
    static const char *const kinds[] = {[FRT_FIELD] = "field",
                                        [FRT_SLOTS] = "slots",
                                        [FRT_LINKS] = "links",
                                        [FRT_ENTRIES] = "matrix",
                                        NULL};
    static const char *const roles[] = {[FRT_NO_RELAY] = "none",
                                        [FRT_POSTED] = "posted",
                                        [FRT_AWAITED] = "awaited",
                                        [FRT_CLEARED] = "cleared",
                                        NULL};
    operand->kind = word_field(lua, "kind", kinds);
    operand->relay = word_field(lua, "relay", roles);
    frt_format(operand->name, sizeof operand->name, "%s", string_field(lua, "name"));
    operand->points = int_field(lua, "points");
    operand->components = push_list(lua, "valid");
    operand->read = operand->kind == FRT_LINKS;
    lua_getfield(lua, -2, "aligned");
    operand->is_aligned = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    operand->valid = allocate(lua, graph, operand->components, sizeof(frt_range));
    for (int c = 0; c < operand->components; c++) {
        lua_geti(lua, -1, c + 1);
        operand->valid[c] = (frt_range){number_item(lua, 0), number_item(lua, 1)};
        lua_pop(lua, 1);
    }
}

static void read_node(lua_State *lua, frt_graph *graph, void *item)
{
    static const char *const methods[] = {[FRT_BY_ANY] = "any",
                                          [FRT_BY_ROWS] = "rows",
                                          [FRT_BY_LINES] = "lines",
                                          [FRT_BY_PANELS] = "panels",
                                          NULL};
    frt_node *node = item;
    node->op = frt_op_named(string_field(lua, "op"));
    node->points = int_field(lua, "points");
    node->turns = int_field(lua, "turns");
    node->batch = int_field(lua, "batch");
    node->index = int_field(lua, "index");
    node->value = frt_lua_get_number(lua, "value");
    node->share = frt_lua_get_number(lua, "share");
    node->access = read_access(lua);
    node->method = word_field(lua, "by", methods);
    node->is_given = node->op == FRT_OP_APPLY && frt_lua_get_boolean(lua, "operand");
    node->ninputs = push_list(lua, "inputs");
    for (int j = 0; j < node->ninputs; j++)
        node->inputs[j] = (int)number_item(lua, j);
    if (node->op == FRT_OP_LOAD || node->op == FRT_OP_FACE_READ || node->op == FRT_OP_AT_TURN ||
        node->is_given)
        graph->operands[node->access.operand].read = true;
}

static void read_store(lua_State *lua, frt_graph *graph, void *item)
{
    frt_store *store = item;
    store->access = read_access(lua);
    store->value = int_field(lua, "value");
    store->when = int_field(lua, "when");
    store->share = frt_lua_get_number(lua, "share");
    graph->operands[store->access.operand].written = true;
}

static void read_scalar(lua_State *lua, frt_graph *graph, void *item)
{
    (void)graph;
    frt_scalar *scalar = item;
    frt_format(scalar->name, sizeof scalar->name, "%s", string_field(lua, "name"));
    scalar->value = frt_lua_get_number(lua, "value");
    scalar->is_declared = frt_lua_get_boolean(lua, "is_declared");
}

static void read_matrix(lua_State *lua, frt_graph *graph, void *item)
{
    frt_matrix *matrix = item;
    const frt_matrix *from = frt_lua_to_matrix(lua, -1);
    size_t count = (size_t)from->rows * from->cols;
    *matrix = *from;
    matrix->values = allocate(lua, graph, count, sizeof(double));
    memcpy(matrix->values, from->values, count * sizeof(double));
}

static void read_face(lua_State *lua, frt_graph *graph, void *item)
{
    frt_graph_face *face = item;
    face->points = int_field(lua, "points");
    face->orientations = push_list(lua, "permutations");
    if (face->points < 1 || face->orientations < 1 || face->orientations > MOST_ORIENTATIONS)
        luaL_error(lua, "a face has points, and 1 to %d permutations", MOST_ORIENTATIONS);
    face->permutations = allocate(lua, graph, face->points, face->orientations * sizeof(int));
    for (int o = 0; o < face->orientations; o++) {
        bool *taken = allocate(lua, graph, face->points, sizeof(bool));
        lua_geti(lua, -1, o + 1);
        for (int p = 0; p < face->points; p++) {
            double place = number_item(lua, p) - 1;
            if (!(place >= 0 && place < face->points) || taken[(int)place])
                luaL_error(lua, "a face's permutations each hold 1 to %d once", face->points);
            taken[(int)place] = true;
            face->permutations[o * face->points + p] = (int)place;
        }
        lua_pop(lua, 1);
    }
}

typedef void item_reader(lua_State *lua, frt_graph *graph, void *item);

static void *read_list(lua_State *lua, frt_graph *graph, const char *key, int most, size_t size,
                       item_reader *read, int *count)
{
    const char *place = string_field(lua, "place");
    *count = push_list(lua, key);
    if (*count > most)
        luaL_error(lua, "%skernel '%s' has %d %s; the limit is %d", place, graph->name, *count, key,
                   most);
    char *items = allocate(lua, graph, *count, size);
    int list = lua_gettop(lua);
    for (int i = 0; i < *count; i++) {
        lua_geti(lua, list, i + 1);
        read(lua, graph, items + i * size);
        lua_settop(lua, list);
    }
    lua_pop(lua, 1);
    return items;
}

static void read_graph(lua_State *lua, frt_graph *graph)
{
    frt_format(graph->name, sizeof graph->name, "%s", string_field(lua, "name"));
    graph->lanes = int_field(lua, "lanes");
    graph->is_backward = frt_lua_get_boolean(lua, "backward");
    graph->operands = read_list(lua, graph, "operands", FRT_MAX_OPERANDS, sizeof(frt_operand),
                                read_operand, &graph->noperands);
    graph->scalars = read_list(lua, graph, "scalars", FRT_MAX_SCALARS, sizeof(frt_scalar),
                               read_scalar, &graph->nscalars);
    graph->matrices = read_list(lua, graph, "matrices", INT_MAX, sizeof(frt_matrix), read_matrix,
                                &graph->nmatrices);
    graph->nodes =
        read_list(lua, graph, "nodes", INT_MAX, sizeof(frt_node), read_node, &graph->nnodes);
    graph->stores =
        read_list(lua, graph, "stores", INT_MAX, sizeof(frt_store), read_store, &graph->nstores);
    const frt_graph_face *faces = read_list(lua, graph, "faces", FRT_MAX_FACES,
                                            sizeof(frt_graph_face), read_face, &graph->nfaces);
    memcpy(graph->faces, faces, graph->nfaces * sizeof *faces);
}

static void read_setting(lua_State *lua, frt_graph *graph, void *item)
{
    (void)graph;
    struct frt_algorithm_setting *setting = item;
    lua_geti(lua, -1, 1);
    lua_geti(lua, -2, 2);
    frt_format(setting->name, sizeof setting->name, "%s", lua_tostring(lua, -2));
    frt_format(setting->value, sizeof setting->value, "%s", lua_tostring(lua, -1));
}

/* An operand is filled for the checks if any algorithm reads it. */
static void read_algorithms(lua_State *lua, frt_graph *graph)
{
    if (!frt_lua_get_boolean(lua, "algorithms"))
        return;
    int count = push_list(lua, "algorithms");
    graph->algorithms = allocate(lua, graph, count, sizeof *graph->algorithms);
    for (int i = 0; i < count; i++) {
        frt_algorithm *it = &graph->algorithms[graph->nalgorithms++];
        lua_geti(lua, -1, i + 1);
        it->graph.precision = graph->precision;
        read_graph(lua, &it->graph);
        it->settings = read_list(lua, graph, "settings", FRT_MAX_PARAMETERS, sizeof *it->settings,
                                 read_setting, &it->nsettings);
        for (int k = 0; k < graph->noperands; k++)
            graph->operands[k].read |= it->graph.operands[k].read;
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static void read_pins(lua_State *lua, frt_graph *graph)
{
    const char *pins = string_field(lua, "pins");
    frt_hash hash = frt_hash_start();
    frt_hash_string(&hash, pins);
    if (pins[0])
        frt_hash_finish(&hash, graph->pins);
}

static void read_variant(lua_State *lua, frt_variant *variant)
{
    for (int i = 1; lua_geti(lua, -1, i) == LUA_TTABLE; i++) {
        frt_error err;
        lua_geti(lua, -1, 1);
        lua_geti(lua, -2, 2);
        if (frt_variant_set(variant, lua_tostring(lua, -2), lua_tostring(lua, -1), &err) != FRT_OK)
            luaL_error(lua, "the default variant: %s", err.message);
        lua_pop(lua, 3);
    }
    lua_pop(lua, 1);
}

/* Takes the graph, the default, the search table, and the description to fill. */
static int read_description(lua_State *lua)
{
    frt_description *description = lua_touserdata(lua, 4);
    lua_settop(lua, 3);
    description->search = luaL_ref(lua, LUA_REGISTRYINDEX);
    description->lua = lua;
    read_variant(lua, &description->default_variant);
    lua_settop(lua, 1);
    read_graph(lua, &description->graph);
    read_algorithms(lua, &description->graph);
    read_pins(lua, &description->graph);
    return 0;
}

frt_status frt_describe(lua_State *lua, const frt_device_info *device, frt_precision precision,
                        frt_description *out, frt_error *err)
{
    *out = (frt_description){.graph.precision = precision};
    if (precision == FRT_F64 && !device->has_f64) {
        lua_pop(lua, 1);
        return frt_fail(err, FRT_EINPUT, "%s has no double precision; use f32", device->name);
    }
    frt_lua_push_device(lua, device);
    lua_pushstring(lua, frt_precision_name(precision));
    FRT_TRY(frt_lua_call_module(lua, "frtune.kernel", "describe", 3, 3, err));

    lua_pushcfunction(lua, read_description);
    lua_insert(lua, -4);
    lua_pushlightuserdata(lua, out);
    frt_status st = frt_lua_call(lua, 4, 0, err);
    if (st == FRT_OK)
        st = frt_predict_default(out, device, err);
    if (st != FRT_OK)
        frt_description_free(out);
    return st;
}

void frt_description_free(frt_description *description)
{
    if (description->lua)
        luaL_unref(description->lua, LUA_REGISTRYINDEX, description->search);
    frt_graph_free(&description->graph);
    *description = (frt_description){0};
}
