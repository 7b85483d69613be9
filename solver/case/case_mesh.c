/* A case's mesh: the file that is given, or else the file or the box that it names. */
#include "solver/case/case.h"
#include "solver/case/setting.h"
#include "solver/mesh/box.h"

typedef struct mesh_source {
    bool refused;
    const char *place; /* of the box, if there is one */
    frt_box box;
    frt_arena arena;
} mesh_source;

static void copy_box(lua_State *lua, mesh_source *source)
{
    frt_box *box = &source->box;
    frt_shape_from_name(frt_setting_string(lua, "shape", &source->arena), &box->shape);
    double cells[3] = {0};
    double periodic[3] = {0};
    frt_setting_numbers(lua, "cells", cells, 3);
    frt_setting_numbers(lua, "periodic", periodic, 3);
    frt_setting_numbers(lua, "low", box->low, 3);
    frt_setting_numbers(lua, "high", box->high, 3);
    box->warp = frt_lua_get_number(lua, "warp");
    box->geometry_order = (int)frt_lua_get_integer(lua, "geometry_order");
    frt_setting_enter(lua, "boundaries");
    for (int axis = 0; axis < 3; axis++) {
        box->cells[axis] = (int)cells[axis];
        box->periodic[axis] = periodic[axis] != 0;
        for (int side = 0; side < 2; side++) {
            lua_rawgeti(lua, -1, 2 * axis + side + 1);
            box->boundaries[axis][side] = frt_setting_take_string(lua, &source->arena);
        }
    }
}

/* Takes the source to fill, and the draft. */
static int copy_mesh_source(lua_State *lua)
{
    mesh_source *source = lua_touserdata(lua, 1);
    source->refused = frt_lua_get_boolean(lua, "mesh_refused");
    frt_setting_enter(lua, "box");
    source->place = frt_setting_string(lua, "place", &source->arena);
    if (source->place && !source->refused)
        copy_box(lua, source);
    return 0;
}

static frt_status make_box(const frt_case *setup, const mesh_source *source, frt_mesh *out,
                           frt_error *err)
{
    if (!source->place)
        return frt_fail(err, FRT_EINPUT, "%s: the case names no mesh: give a Gmsh file before it",
                        setup->name);
    frt_status st = frt_mesh_box(&source->box, out, err);
    if (st != FRT_OK)
        frt_error_prefix(err, "%s", source->place);
    return st;
}

static frt_status make_mesh(const frt_case *setup, const char *path, const mesh_source *source,
                            const frt_warnings *warnings, frt_mesh *out, frt_error *err)
{
    if (path && (setup->mesh_file || source->place))
        frt_warn(warnings, "%s: %s takes the place of the case's own mesh", setup->name, path);
    if (!path && source->refused)
        return frt_case_refuse(setup, NULL, warnings, err);
    path = path ? path : setup->mesh_file;
    frt_error failure;
    frt_status st = path ? frt_mesh_read(path, warnings, out, &failure)
                         : make_box(setup, source, out, &failure);
    if (st == FRT_EINPUT)
        return frt_case_refuse(setup, failure.message, warnings, err);
    return st == FRT_OK ? FRT_OK : frt_fail(err, st, "%s", failure.message);
}

frt_status frt_case_load_mesh(const frt_case *setup, const char *path, const frt_warnings *warnings,
                              frt_mesh *out, frt_error *err)
{
    mesh_source source = {0};
    lua_pushcfunction(setup->lua, copy_mesh_source);
    lua_pushlightuserdata(setup->lua, &source);
    lua_rawgeti(setup->lua, LUA_REGISTRYINDEX, setup->draft);
    frt_status st = frt_lua_call(setup->lua, 2, 0, err);
    if (st == FRT_OK)
        st = make_mesh(setup, path, &source, warnings, out, err);
    frt_arena_free(&source.arena);
    return st;
}
