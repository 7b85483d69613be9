#include "solver/case/plugin_setup.h"

#include <lauxlib.h>

#include "solver/case/reference.h"
#include "solver/case/setting.h"

static void copy_by_shape(lua_State *lua, const char *key, frt_arena *arena,
                          const char *names[FRT_SHAPES])
{
    frt_setting_enter(lua, key);
    for (int shape = 0; shape < FRT_SHAPES; shape++)
        names[shape] = frt_setting_string(lua, frt_shape_name(shape), arena);
    lua_pop(lua, 1);
}

static void copy_rules(lua_State *lua, const char *key, frt_arena *arena,
                       frt_rule_request rules[FRT_SHAPES])
{
    frt_setting_enter(lua, key);
    for (int shape = 0; shape < FRT_SHAPES; shape++) {
        frt_setting_enter(lua, frt_shape_name(shape));
        rules[shape] = frt_rule_request_read(lua);
        rules[shape].family = frt_setting_string(lua, "family", arena);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

void frt_point_sets_copy(lua_State *lua, frt_arena *arena, frt_point_sets *out)
{
    copy_by_shape(lua, "solution", arena, out->solution);
    copy_by_shape(lua, "flux", arena, out->flux);
    copy_rules(lua, "face_rules", arena, out->face_rules);
}

static void copy_table(lua_State *lua, frt_arena *arena, frt_plugin_setup *out)
{
    out->file = frt_setting_string(lua, "file", arena);
    out->dataset = frt_setting_string(lua, "dataset", arena);
    out->header = frt_lua_get_boolean(lua, "header");
    out->flush_rows = frt_lua_get_integer(lua, "flush_rows");
    out->columns = frt_setting_strings(lua, "columns", arena, &out->ncolumns);
}

static void copy_points(lua_State *lua, frt_arena *arena, frt_plugin_setup *out)
{
    out->npoints = frt_setting_enter(lua, "points");
    double *next = out->points =
        frt_setting_alloc(lua, arena, (size_t)out->npoints, 3 * sizeof *next);
    for (int i = 0; i < out->npoints; i++) {
        lua_rawgeti(lua, -1, i + 1);
        for (int k = 0; k < 3 && k < (int)lua_rawlen(lua, -1); k++) {
            lua_rawgeti(lua, -1, k + 1);
            *next++ = lua_tonumber(lua, -1);
            lua_pop(lua, 1);
        }
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static void copy_walls(lua_State *lua, frt_arena *arena, frt_plugin_setup *out)
{
    out->nwalls = frt_setting_enter(lua, "walls");
    out->walls = frt_setting_alloc(lua, arena, (size_t)out->nwalls, sizeof *out->walls);
    for (int i = 0; i < out->nwalls; i++) {
        lua_rawgeti(lua, -1, i + 1);
        out->walls[i] = (int)lua_tointeger(lua, -1);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static int keep_reference(lua_State *lua, const char *key)
{
    if (lua_getfield(lua, -1, key) != LUA_TNIL)
        return luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_pop(lua, 1);
    return 0;
}

static void copy_boxes(lua_State *lua, frt_arena *arena, frt_plugin_setup *out)
{
    out->nboxes = frt_setting_enter(lua, "boxes");
    out->boxes = frt_setting_alloc(lua, arena, (size_t)out->nboxes, sizeof *out->boxes);
    for (int i = 0; i < out->nboxes; i++) {
        lua_rawgeti(lua, -1, i + 1);
        frt_setting_numbers(lua, "low", out->boxes[i].low, 3);
        frt_setting_numbers(lua, "high", out->boxes[i].high, 3);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static void copy_solids(lua_State *lua, frt_arena *arena, frt_plugin_setup *out)
{
    out->nsolids = frt_setting_enter(lua, "solids");
    out->solids = frt_setting_alloc(lua, arena, (size_t)out->nsolids, sizeof *out->solids);
    for (int i = 0; i < out->nsolids; i++) {
        lua_rawgeti(lua, -1, i + 1);
        out->solids[i].set = (int)frt_lua_get_integer(lua, "set");
        frt_setting_numbers(lua, "axes", out->solids[i].axes, FRT_COUNT(out->solids[i].axes));
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static void copy_watch(lua_State *lua, frt_arena *arena, frt_plugin_setup *out)
{
    out->watch = keep_reference(lua, "watch");
    frt_setting_enter(lua, "watch");
    out->nvalues = (int)frt_lua_get_integer(lua, "count");
    out->wants_gradients = frt_lua_get_boolean(lua, "gradients");
    out->wants_slope = frt_lua_get_boolean(lua, "slope");
    out->wants_unfiltered = frt_lua_get_boolean(lua, "unfiltered");
    out->sums = frt_setting_string(lua, "sums", arena);
    out->nsums = (int)frt_lua_get_integer(lua, "nsums");
    out->nfields = frt_setting_enter(lua, "fields");
    out->fields = frt_setting_alloc(lua, arena, (size_t)out->nfields, sizeof *out->fields);
    for (int i = 0; i < out->nfields; i++) {
        lua_rawgeti(lua, -1, i + 1);
        out->fields[i].name = frt_setting_string(lua, "name", arena);
        out->fields[i].width = (int)frt_lua_get_integer(lua, "width");
        lua_pop(lua, 1);
    }
    lua_pop(lua, 2);
}

static void copy_writer(lua_State *lua, frt_arena *arena, frt_plugin_setup *out)
{
    out->dt_out = frt_lua_get_number(lua, "dt_out");
    out->folder = frt_setting_string(lua, "folder", arena);
    out->series = frt_setting_string(lua, "series", arena);
    out->vtu = frt_lua_get_boolean(lua, "vtu");
    out->checkpoint = frt_lua_get_boolean(lua, "checkpoint");
    out->pyfrs = frt_lua_get_boolean(lua, "pyfrs");
    out->meaning = frt_setting_string(lua, "meaning", arena);
    out->is_continuous = frt_lua_get_boolean(lua, "continuous");
    out->precision = frt_lua_get_boolean(lua, "single") ? FRT_F32 : FRT_F64;
    out->has_region = frt_lua_get_boolean(lua, "has_region");
    out->region = keep_reference(lua, "region");
    out->is_shell = frt_lua_get_boolean(lua, "is_shell");
    out->layers = (int)frt_lua_get_integer(lua, "layers");
    out->nparts = frt_setting_enter(lua, "parts");
    out->parts = frt_setting_alloc(lua, arena, (size_t)out->nparts, sizeof *out->parts);
    for (int i = 0; i < out->nparts; i++) {
        frt_name_part *part = &out->parts[i];
        lua_rawgeti(lua, -1, i + 1);
        const char *field = frt_setting_string(lua, "field", arena);
        if (field)
            part->field = *field;
        part->text = frt_setting_string(lua, "text", arena);
        part->format = frt_setting_string(lua, "format", arena);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

void frt_plugin_setup_copy(lua_State *lua, frt_arena *arena, frt_plugin_setup *out)
{
    static const char *const kinds[] = {
        [FRT_PLUGIN_DTSTATS] = "dtstats",       [FRT_PLUGIN_EXPORT] = "export",
        [FRT_PLUGIN_FLUIDFORCE] = "fluidforce", [FRT_PLUGIN_FWH] = "fwh",
        [FRT_PLUGIN_INTEGRATE] = "integrate",   [FRT_PLUGIN_NANCHECK] = "nancheck",
        [FRT_PLUGIN_RESIDUAL] = "residual",     [FRT_PLUGIN_SAMPLER] = "sampler",
        [FRT_PLUGIN_STEERING] = "steering",     [FRT_PLUGIN_TAVG] = "tavg",
        [FRT_PLUGIN_WRITER] = "writer",         NULL,
    };
    lua_getfield(lua, -1, "kind");
    out->kind = (frt_plugin_kind)luaL_checkoption(lua, -1, NULL, kinds);
    lua_pop(lua, 1);
    out->name = frt_setting_string(lua, "name", arena);
    out->place = frt_setting_string(lua, "place", arena);
    out->nsteps = frt_lua_get_integer(lua, "nsteps");
    out->tstart = frt_lua_get_number(lua, "tstart");
    out->norm = frt_lua_get_number(lua, "norm");
    out->boundary = (int)frt_lua_get_integer(lua, "boundary");
    out->start = frt_lua_get_number(lua, "start");
    out->target = frt_lua_get_number(lua, "target");
    out->smoothing = frt_lua_get_number(lua, "smoothing");
    out->gain = frt_lua_get_number(lua, "gain");
    copy_watch(lua, arena, out);
    copy_boxes(lua, arena, out);
    copy_solids(lua, arena, out);
    copy_table(lua, arena, out);
    copy_rules(lua, "rules", arena, out->rules);
    copy_points(lua, arena, out);
    copy_walls(lua, arena, out);
    copy_writer(lua, arena, out);
}
