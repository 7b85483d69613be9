#include "solver/case/native.h"

#include <lauxlib.h>
#include <string.h>

#include "kernels/base/hash.h"
#include "kernels/base/text.h"
#include "kernels/describe/native.h"
#include "kernels/describe/state.h"
#include "solver/case/expression.h"
#include "solver/case/reference.h"
#include "solver/mesh/bounds.h"

static int push_refusal(lua_State *lua, const frt_error *err)
{
    lua_pushnil(lua);
    lua_pushstring(lua, err->message);
    return 2;
}

/* parse_expression(text) gives the terms, or nil and the cause. */
static int parse_expression(lua_State *lua)
{
    frt_error err;
    if (frt_expression_push(lua, luaL_checkstring(lua, 1), &err) != FRT_OK)
        return push_refusal(lua, &err);
    return 1;
}

/* parse_number(text) gives a finite decimal number, or nothing. */
static int parse_number(lua_State *lua)
{
    const char *text = luaL_checkstring(lua, 1);
    double value = 0;
    if (strpbrk(text, "xX") || !frt_parse_double(text, &value))
        return 0;
    lua_pushnumber(lua, value);
    return 1;
}

/* digest(bytes) gives their hash. */
static int digest(lua_State *lua)
{
    size_t length = 0;
    const char *bytes = luaL_checklstring(lua, 1, &length);
    frt_hash hash = frt_hash_start();
    frt_hash_bytes(&hash, bytes, length);
    char text[FRT_HASH_TEXT];
    frt_hash_finish(&hash, text);
    lua_pushstring(lua, text);
    return 1;
}

static frt_shape check_shape(lua_State *lua, int index)
{
    frt_shape shape = FRT_HEX;
    luaL_argcheck(lua, frt_shape_from_name(luaL_checkstring(lua, index), &shape), index, "a shape");
    return shape;
}

/* check_points(shape, order, name, face) gives true if the element can have that set of solution
   points, or of flux points on faces of the shape `face`; or nil and the cause. */
static int check_points(lua_State *lua)
{
    frt_shape shape = check_shape(lua, 1);
    int order = (int)luaL_checkinteger(lua, 2);
    frt_point_sets sets = {0};
    if (lua_isnoneornil(lua, 4))
        sets.solution[shape] = luaL_optstring(lua, 3, NULL);
    else
        sets.flux[check_shape(lua, 4)] = luaL_checkstring(lua, 3);
    frt_element element = {0};
    frt_error err;
    frt_status st = frt_element_create(shape, order, &sets, &element, &err);
    frt_element_free(&element);
    if (st != FRT_OK)
        return push_refusal(lua, &err);
    lua_pushboolean(lua, true);
    return 1;
}

static int open_native(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"parse_expression", parse_expression}, {"parse_number", parse_number},
        {"nearest", frt_lua_nearest},           {"digest", digest},
        {"check_points", check_points},         {NULL, NULL},
    };
    luaL_newlib(lua, functions);
    frt_lua_set_integer(lua, "max_order", FRT_MAX_SOLUTION_ORDER);
#ifdef FRT_HAVE_HDF5
    frt_lua_set_boolean(lua, "has_hdf5", true);
#endif
    return 1;
}

void frt_case_open_native(lua_State *lua)
{
    luaL_requiref(lua, "case.native", open_native, false);
    luaL_requiref(lua, "case.reference", frt_case_open_reference, false);
    lua_pop(lua, 2);
}

static void push_entry(lua_State *lua, const frt_ini_entry *entry)
{
    lua_newtable(lua);
    frt_lua_set_string(lua, "key", entry->key);
    frt_lua_set_string(lua, "value", entry->value);
    frt_lua_set_string(lua, "raw", entry->raw);
    frt_lua_set_string(lua, "fault", entry->fault);
    frt_lua_set_integer(lua, "line", entry->line);
    frt_lua_set_boolean(lua, "inherited", entry->inherited);
    lua_createtable(lua, entry->npasted, 0);
    for (int i = 0; i < entry->npasted; i++) {
        lua_pushinteger(lua, entry->pasted[i] + 1);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "pasted");
}

void frt_case_push_ini(lua_State *lua, const frt_ini *ini)
{
    lua_createtable(lua, ini->count, 0);
    for (int i = 0; i < ini->count; i++) {
        const frt_ini_section *section = &ini->sections[i];
        lua_createtable(lua, section->count, 2);
        frt_lua_set_string(lua, "name", section->name);
        frt_lua_set_integer(lua, "line", section->line);
        for (int k = 0; k < section->count; k++) {
            push_entry(lua, &section->entries[k]);
            lua_rawseti(lua, -2, k + 1);
        }
        lua_rawseti(lua, -2, i + 1);
    }
}

void frt_case_push_names(lua_State *lua, const char *const *names, int count)
{
    lua_createtable(lua, count, 0);
    for (int i = 0; i < count; i++) {
        lua_pushstring(lua, names[i]);
        lua_rawseti(lua, -2, i + 1);
    }
}

static void append_point(lua_State *lua, const double *point, int ndims)
{
    frt_lua_push_numbers(lua, point, ndims, 1);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
}

/* A sampler's points; or a surface's index among the sets, and two corners of a box around it. */
static void push_set(lua_State *lua, const frt_mesh *mesh, int index)
{
    const frt_mesh_set *set = &mesh->sets[index];
    frt_bounds bounds = frt_no_bounds();
    lua_newtable(lua);
    for (int64_t i = 0; i < set->count; i++) {
        if (set->is_surface)
            frt_bounds_add(&bounds, &set->points[3 * i]);
        else
            append_point(lua, &set->points[3 * i], mesh->ndims);
    }
    if (!set->is_surface)
        return;
    append_point(lua, bounds.low, 3);
    append_point(lua, bounds.high, 3);
    frt_lua_set_integer(lua, "index", index);
    frt_lua_set_boolean(lua, "is_closed", set->is_closed);
}

static void add_sets(lua_State *lua, const char *key, const frt_mesh *mesh, bool surfaces)
{
    lua_newtable(lua);
    for (int i = 0; i < mesh->nsets; i++) {
        if (mesh->sets[i].is_surface != surfaces)
            continue;
        push_set(lua, mesh, i);
        lua_setfield(lua, -2, mesh->sets[i].name);
    }
    lua_setfield(lua, -2, key);
}

void frt_case_push_mesh(lua_State *lua, const frt_mesh *mesh, const double *point)
{
    lua_newtable(lua);
    frt_lua_set_integer(lua, "ndims", mesh->ndims);
    frt_lua_set_boolean(lua, "is_pyfrm", *mesh->uuid != 0);

    lua_newtable(lua);
    for (frt_shape shape = 0; (int)shape < FRT_ELEMENT_SHAPES; shape++) {
        if (mesh->blocks[shape].total > 0) {
            lua_pushstring(lua, frt_shape_name(shape));
            lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
        }
    }
    lua_setfield(lua, -2, "shapes");

    frt_lua_push_numbers(lua, point, mesh->ndims, 1);
    lua_setfield(lua, -2, "point");

    frt_case_push_names(lua, (const char *const *)mesh->boundaries, mesh->nboundaries);
    lua_setfield(lua, -2, "boundaries");
    frt_case_push_names(lua, (const char *const *)mesh->inner, mesh->ninner);
    lua_setfield(lua, -2, "inner");
    add_sets(lua, "samples", mesh, false);
    add_sets(lua, "surfaces", mesh, true);
}

void frt_case_add_export(lua_State *lua, const frt_export_request *request, const frt_mesh *mesh)
{
    lua_newtable(lua);
    frt_lua_set_string(lua, "walls", request->walls);
    frt_lua_set_string(lua, "free_stream", request->free_stream);
    frt_lua_set_boolean(lua, "gradients", request->gradients);
    frt_case_push_names(lua, request->fields, request->nfields);
    lua_setfield(lua, -2, "fields");
    frt_lua_set_boolean(lua, "is_average", request->is_average);
    frt_case_push_names(lua, request->stored,
                        frt_export_is_of_stored(request, mesh) ? request->nstored : 0);
    lua_setfield(lua, -2, "stored");
    lua_setfield(lua, -2, "export");
}
