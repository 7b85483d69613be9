#include "solver/case/case.h"

#include <lauxlib.h>
#include <string.h>

#include "kernels/base/file.h"
#include "solver/case/listing.h"
#include "solver/case/native.h"
#include "solver/case/setting.h"
#include "solver/mesh/geometry.h"
#include "solver/pyfr/pyfrs.h"

/* What the functions that run under frt_lua_call work on. */
typedef struct job {
    frt_case *setup;
    const frt_ini *ini;
    const frt_ignored *ignored;
    const frt_mesh *mesh;
    const frt_warnings *warnings;
    frt_text *refusals; /* added to, a line for each */
} job;

/* Calls `function` with the job and then the `nargs` values on top of the stack. */
static frt_status protect(lua_CFunction function, job *work, int nargs, frt_error *err)
{
    lua_State *lua = work->setup->lua;
    lua_pushcfunction(lua, function);
    lua_pushlightuserdata(lua, work);
    lua_rotate(lua, -(nargs + 2), 2);
    return frt_lua_call(lua, nargs + 1, 0, err);
}

static void push_checker(lua_State *lua, const char *function)
{
    frt_case_open_native(lua);
    lua_getglobal(lua, "require");
    lua_pushstring(lua, "case");
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, function);
}

/* Reading */

static void copy_scheme(lua_State *lua, frt_scheme *scheme)
{
    frt_setting_enter(lua, "scheme");
    scheme->stages = (int)frt_lua_get_integer(lua, "stages");
    scheme->order = (int)frt_lua_get_integer(lua, "order");
    scheme->classical = frt_lua_get_boolean(lua, "classical");
    scheme->shu_osher = frt_lua_get_boolean(lua, "shu_osher");
    frt_setting_numbers(lua, "from_old", scheme->from_old, FRT_MAX_STAGES);
    frt_setting_numbers(lua, "a", scheme->a, FRT_MAX_STAGES);
    frt_setting_numbers(lua, "b", scheme->b, FRT_MAX_STAGES);
    frt_setting_numbers(lua, "c", scheme->c, FRT_MAX_STAGES);
    frt_setting_numbers(lua, "e", scheme->e, FRT_MAX_STAGES);
    lua_pop(lua, 1);
}

static void copy_controller(lua_State *lua, frt_controller *controller)
{
    frt_setting_enter(lua, "controller");
    controller->alpha = frt_lua_get_number(lua, "alpha");
    controller->beta = frt_lua_get_number(lua, "beta");
    controller->safety = frt_lua_get_number(lua, "safety");
    controller->min_factor = frt_lua_get_number(lua, "min_factor");
    controller->max_factor = frt_lua_get_number(lua, "max_factor");
    controller->dt_max = frt_lua_get_number(lua, "dt_max");
    lua_pop(lua, 1);
}

static void copy_time(lua_State *lua, frt_case *setup)
{
    frt_setting_enter(lua, "time");
    setup->tstart = frt_lua_get_number(lua, "tstart");
    setup->tend = frt_lua_get_number(lua, "tend");
    setup->dt = frt_lua_get_number(lua, "dt");
    setup->dt_min = frt_lua_get_number(lua, "dt_min");
    setup->adaptive = frt_lua_get_boolean(lua, "adaptive");
    setup->uniform_norm = frt_lua_get_boolean(lua, "uniform_norm");
    setup->atol = frt_lua_get_number(lua, "atol");
    setup->rtol = frt_lua_get_number(lua, "rtol");
    copy_scheme(lua, &setup->scheme);
    copy_controller(lua, &setup->controller);
    lua_pop(lua, 1);
}

/* Takes the job, and the case's table unless the job has an .ini file. */
static int make_draft(lua_State *lua)
{
    const job *work = lua_touserdata(lua, 1);
    frt_case *setup = work->setup;
    push_checker(lua, work->ini ? "from_ini" : "from_table");
    lua_pushstring(lua, setup->name);
    if (work->ini)
        frt_case_push_ini(lua, work->ini);
    else
        lua_pushvalue(lua, 2);
    frt_ignored ignored = work->ignored ? *work->ignored : (frt_ignored){0};
    frt_case_push_names(lua, ignored.names, ignored.count);
    lua_call(lua, 3, 1);

    frt_setting_enter(lua, "settings");
    setup->settings = frt_setting_string(lua, "listing", &setup->arena);
    lua_pop(lua, 1);
    setup->mesh_file = frt_setting_string(lua, "mesh_file", &setup->arena);
    setup->precision = frt_lua_get_boolean(lua, "single") ? FRT_F32 : FRT_F64;
    setup->order = (int)frt_lua_get_integer(lua, "order");
    copy_time(lua, setup);
    setup->draft = luaL_ref(lua, LUA_REGISTRYINDEX);
    return 0;
}

/* Opens a state of the case's own if `lua` is NULL. */
static frt_status start(lua_State *lua, const char *name, frt_case *out, frt_error *err)
{
    *out = (frt_case){.lua = lua, .owns_lua = !lua};
    out->name = frt_arena_string(&out->arena, name);
    if (!out->name)
        return frt_no_memory(err);
    return lua ? FRT_OK : frt_lua_open(&out->lua, err);
}

static frt_status finish(frt_case *setup, frt_status status)
{
    if (status != FRT_OK)
        frt_case_free(setup);
    return status;
}

static frt_status parse_ini(const char *name, const char *text, size_t length,
                            const frt_ignored *ignored, frt_case *out, frt_error *err)
{
    *out = (frt_case){0};
    frt_ini ini = {0};
    frt_status st = frt_ini_parse(name, text, length, &ini, err);
    if (st == FRT_OK)
        st = start(NULL, name, out, err);
    if (st == FRT_OK)
        st = protect(make_draft, &(job){.setup = out, .ini = &ini, .ignored = ignored}, 0, err);
    frt_ini_free(&ini);
    return finish(out, st);
}

frt_status frt_case_parse_ini(const char *name, const char *text, size_t length, frt_case *out,
                              frt_error *err)
{
    return parse_ini(name, text, length, NULL, out, err);
}

frt_status frt_case_from_table(lua_State *lua, const char *name, const frt_ignored *ignored,
                               frt_case *out, frt_error *err)
{
    int below = lua_gettop(lua) - 1;
    frt_status st = start(lua, name, out, err);
    if (st == FRT_OK)
        st = protect(make_draft, &(job){.setup = out, .ignored = ignored}, 1, err);
    lua_settop(lua, below);
    return finish(out, st);
}

static frt_status read_lua(const char *path, const frt_ignored *ignored, frt_case *out,
                           frt_error *err)
{
    FRT_TRY(start(NULL, path, out, err));
    lua_pushstring(out->lua, path);
    FRT_TRY(frt_lua_call_module(out->lua, "frtune.script", "search_beside", 1, 0, err));
    FRT_TRY(frt_lua_run_file(out->lua, path, err));
    return protect(make_draft, &(job){.setup = out, .ignored = ignored}, 1, err);
}

static frt_status read_config(const char *path, const frt_ignored *ignored, frt_case *out,
                              frt_error *err)
{
    frt_pyfrs in;
    frt_status st = frt_pyfrs_open(path, &in, err);
    if (st == FRT_OK)
        st = parse_ini(path, frt_text_string(&in.config), in.config.length, ignored, out, err);
    frt_pyfrs_close(&in);
    return st;
}

frt_status frt_case_read(const char *path, const frt_ignored *ignored, frt_case *out,
                         frt_error *err)
{
    *out = (frt_case){0};
    if (frt_has_suffix(path, ".lua"))
        return finish(out, read_lua(path, ignored, out, err));
    if (frt_is_pyfrs(path))
        return read_config(path, ignored, out, err);
    frt_text text = {0};
    frt_status st = frt_file_read(path, FRT_INI_MAX_BYTES, &text, err);
    if (st == FRT_OK)
        st = parse_ini(path, frt_text_string(&text), text.length, ignored, out, err);
    frt_text_free(&text);
    return st;
}

bool frt_case_is_table(lua_State *lua, int index)
{
    if (!lua_istable(lua, index))
        return false;
    index = lua_absindex(lua, index);
    lua_pushliteral(lua, "system");
    bool found = lua_rawget(lua, index) != LUA_TNIL;
    lua_pop(lua, 1);
    return found;
}

/* Refusing */

static int add_refusals(lua_State *lua)
{
    const job *work = lua_touserdata(lua, 1);
    push_checker(lua, "refusals");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, work->setup->draft);
    lua_call(lua, 1, 1);
    for (int i = 1; lua_rawgeti(lua, -1, i) == LUA_TSTRING; i++) {
        frt_line(work->refusals, "%s", lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
    return 0;
}

frt_status frt_case_refuse(const frt_case *setup, const char *also, const frt_warnings *warnings,
                           frt_error *err)
{
    frt_text lines = {0};
    if (also)
        frt_line(&lines, "%s", also);
    job work = {.setup = (frt_case *)setup, .refusals = &lines};
    frt_status st = protect(add_refusals, &work, 0, err);
    if (st == FRT_OK)
        st = frt_text_status(&lines, err);
    if (st == FRT_OK && lines.length > 0)
        st = frt_refuse_all(setup->name, lines.data, warnings, err);
    frt_text_free(&lines);
    return st;
}

/* Binding */

static void copy_plugins(lua_State *lua, frt_case *setup)
{
    int count = frt_setting_enter(lua, "plugins");
    setup->plugins = frt_setting_alloc(lua, &setup->arena, (size_t)count, sizeof *setup->plugins);
    setup->nplugins = count;
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, -1, i + 1);
        frt_plugin_setup_copy(lua, &setup->arena, &setup->plugins[i]);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static void give_warnings(lua_State *lua, const frt_warnings *warnings)
{
    int count = frt_setting_enter(lua, "warnings");
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, -1, i + 1);
        frt_warn(warnings, "%s", lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static int check_against_mesh(lua_State *lua)
{
    const job *work = lua_touserdata(lua, 1);
    push_checker(lua, "check");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, work->setup->draft);
    frt_case_push_mesh(lua, work->mesh, work->setup->sample_point);
    if (work->setup->export)
        frt_case_add_export(lua, work->setup->export, work->mesh);
    lua_pushboolean(lua, work->setup->precision == FRT_F32);
    lua_call(lua, 3, 0);
    return 0;
}

static void copy_eddies(lua_State *lua, frt_eddy_setup *out)
{
    frt_setting_enter(lua, "eddies");
    out->slots = frt_lua_get_integer(lua, "slots");
    out->reach = frt_lua_get_number(lua, "reach");
    out->period = frt_lua_get_number(lua, "period");
    frt_setting_numbers(lua, "widths", out->widths, FRT_COUNT(out->widths));
    frt_setting_numbers(lua, "origin", out->origin, FRT_COUNT(out->origin));
    frt_setting_numbers(lua, "axes", out->axes, FRT_COUNT(out->axes));
    lua_pop(lua, 1);
}

static int bind_to_mesh(lua_State *lua)
{
    const job *work = lua_touserdata(lua, 1);
    frt_case *setup = work->setup;
    push_checker(lua, "bind");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, setup->draft);
    frt_case_push_mesh(lua, work->mesh, setup->sample_point);
    lua_call(lua, 2, 1);

    setup->ndims = work->mesh->ndims;
    frt_setting_enter(lua, "points");
    frt_point_sets_copy(lua, &setup->arena, &setup->points);
    lua_pop(lua, 1);
    copy_plugins(lua, setup);
    setup->names = frt_setting_strings(lua, "names", &setup->arena, NULL);
    setup->config = frt_setting_string(lua, "config", &setup->arena);
    setup->filter_steps = frt_lua_get_integer(lua, "filter_steps");
    give_warnings(lua, work->warnings);
    setup->meaning = frt_setting_string(lua, "meaning", &setup->arena);
    setup->variables = frt_setting_string(lua, "variables", &setup->arena);
    copy_eddies(lua, &setup->eddies);
    setup->is_limited = frt_lua_get_boolean(lua, "is_limited");
    setup->title = frt_setting_string(lua, "title", &setup->arena);
    setup->identity = frt_setting_string(lua, "identity", &setup->arena);
    frt_setting_enter(lua, "physics");
    setup->viscous = frt_lua_get_boolean(lua, "viscous");
    setup->ldg_beta = frt_lua_get_number(lua, "beta");
    frt_setting_numbers(lua, "scales", setup->scales, FRT_MAX_VARIABLES);
    setup->nvars = (int)frt_lua_get_integer(lua, "nvars");
    setup->physics = luaL_ref(lua, LUA_REGISTRYINDEX);
    return 0;
}

frt_status frt_case_bind(frt_case *setup, const frt_mesh *mesh, const frt_warnings *warnings,
                         frt_error *err)
{
    if (setup->ndims != 0)
        return frt_fail(err, FRT_EINPUT, "%s: the case is already bound to a mesh", setup->name);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES && !setup->has_sample_point; shape++) {
        setup->has_sample_point = mesh->blocks[shape].count > 0;
        if (setup->has_sample_point)
            frt_mesh_centre(mesh, shape, mesh->blocks[shape].count / 2, setup->sample_point);
    }
    job work = {.setup = setup, .mesh = mesh, .warnings = warnings};
    FRT_TRY(protect(check_against_mesh, &work, 0, err));
    FRT_TRY(frt_case_refuse(setup, NULL, warnings, err));
    return protect(bind_to_mesh, &work, 0, err);
}

static void release(lua_State *lua, int reference)
{
    if (reference > 0)
        luaL_unref(lua, LUA_REGISTRYINDEX, reference);
}

void frt_case_free(frt_case *setup)
{
    release(setup->lua, setup->draft);
    release(setup->lua, setup->physics);
    for (int i = 0; i < setup->nplugins; i++) {
        release(setup->lua, setup->plugins[i].watch);
        release(setup->lua, setup->plugins[i].region);
    }
    if (setup->owns_lua)
        frt_lua_close(setup->lua);
    frt_arena_free(&setup->arena);
    *setup = (frt_case){0};
}
