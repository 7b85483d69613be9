#include "kernels/describe/state.h"

#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#include "kernels/base/file.h"
#include "kernels/base/memory.h"
#include "kernels/describe/modules.h"
#include "kernels/describe/native.h"

enum { LARGEST_SCRIPT = 64 << 20 };

/* A searcher for `require`. Built-in chunks are named with "=", and users' files with "@". */
static int find_module(lua_State *lua)
{
    const char *name = luaL_gsub(lua, luaL_checkstring(lua, 1), ".", "/");
    const char *file = lua_pushfstring(lua, "lua/%s.lua", name);
    const char *folder = lua_pushfstring(lua, "lua/%s/init.lua", name);
    for (const frt_lua_module *module = frt_lua_modules; module->path; module++) {
        if (strcmp(module->path, file) != 0 && strcmp(module->path, folder) != 0)
            continue;
        const char *chunk = lua_pushfstring(lua, "=%s", module->path);
        if (luaL_loadbufferx(lua, module->text, strlen(module->text), chunk, "t") != LUA_OK)
            return lua_error(lua);
        return 1;
    }
    lua_pushfstring(lua, "no built-in module '%s'", lua_tostring(lua, 1));
    return 1;
}

static int open_libraries(lua_State *lua)
{
    luaL_openlibs(lua);
    luaL_requiref(lua, "frtune.native", frt_lua_open_native, 0);
    /* Built-in modules come before Lua files, and C modules are never loaded. */
    lua_getglobal(lua, "package");
    lua_getfield(lua, -1, "searchers");
    lua_rawgeti(lua, -1, 2);
    lua_rawseti(lua, -2, 3);
    lua_pushcfunction(lua, find_module);
    lua_rawseti(lua, -2, 2);
    lua_pushnil(lua);
    lua_rawseti(lua, -2, 4);
    return 0;
}

frt_status frt_lua_open(lua_State **out, frt_error *err)
{
    *out = luaL_newstate();
    if (!*out)
        return frt_no_memory(err);
    lua_pushcfunction(*out, open_libraries);
    frt_status st = frt_lua_call(*out, 0, 0, err);
    if (st != FRT_OK) {
        lua_close(*out);
        *out = NULL;
    }
    return st;
}

void frt_lua_close(lua_State *lua)
{
    if (lua)
        lua_close(lua);
}

/* `text` past `prefix` and a colon, or NULL if it does not start with those. */
static const char *after_place(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 && text[length] == ':' ? text + length : NULL;
}

/* Makes the message start with the innermost line of the user's own that is running. */
static int add_place(lua_State *lua)
{
    const char *message = luaL_tolstring(lua, 1, NULL);
    lua_Debug frame;
    for (int level = 1; lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.source[0] != '@')
            continue;
        const char *path = frame.source + 1;
        const char *rest = after_place(message, frame.short_src); /* Lua shortens long paths */
        if (rest)
            lua_pushfstring(lua, "%s%s", path, rest);
        else if (!after_place(message, path))
            lua_pushfstring(lua, "%s:%d: %s", path, frame.currentline, message);
        break;
    }
    return 1;
}

static frt_status take_error(lua_State *lua, int code, frt_error *err)
{
    const char *message = lua_tostring(lua, -1);
    frt_error_set(err, "%s", message ? message : "a Lua error with no message");
    lua_pop(lua, 1);
    return code == LUA_ERRMEM ? FRT_ENOMEM : FRT_EINPUT;
}

frt_status frt_lua_call(lua_State *lua, int nargs, int nresults, frt_error *err)
{
    int handler = lua_gettop(lua) - nargs;
    lua_pushcfunction(lua, add_place);
    lua_insert(lua, handler);
    int code = lua_pcall(lua, nargs, nresults, handler);
    lua_remove(lua, handler);
    return code == LUA_OK ? FRT_OK : take_error(lua, code, err);
}

/* Takes the names of a module and of its function, then that function's arguments. */
static int call_in_module(lua_State *lua)
{
    int nargs = lua_gettop(lua) - 2;
    lua_getglobal(lua, "require");
    lua_pushstring(lua, lua_touserdata(lua, 1));
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, lua_touserdata(lua, 2));
    lua_replace(lua, 2);
    lua_pop(lua, 1);
    lua_call(lua, nargs, LUA_MULTRET);
    return lua_gettop(lua) - 1;
}

frt_status frt_lua_call_module(lua_State *lua, const char *module, const char *function, int nargs,
                               int nresults, frt_error *err)
{
    lua_pushcfunction(lua, call_in_module);
    lua_pushlightuserdata(lua, (void *)module);
    lua_pushlightuserdata(lua, (void *)function);
    lua_rotate(lua, -(nargs + 3), 3);
    return frt_lua_call(lua, nargs + 2, nresults, err);
}

/* Past a byte order mark and a "#!" line, whose line end stays so that lines count the same. */
static const char *skip_preamble(const char *text)
{
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    return text[0] == '#' ? text + strcspn(text, "\r\n") : text;
}

static frt_status load_script(lua_State *lua, const char *path, const frt_text *script,
                              frt_error *err)
{
    const char *start = frt_text_string(script);
    if (strlen(start) != script->length)
        return frt_fail(err, FRT_EINPUT, "%s: not Lua text; if it is UTF-16, save it as UTF-8",
                        path);
    start = skip_preamble(start);
    if (*start == *LUA_SIGNATURE)
        return frt_fail(err, FRT_EINPUT, "%s:1: not Lua text: it starts with an escape character",
                        path);
    frt_text chunk = {0};
    frt_text_add(&chunk, "@%s", path);
    int code = luaL_loadbufferx(lua, start, strlen(start), frt_text_string(&chunk), "t");
    frt_text_free(&chunk);
    return code == LUA_OK ? FRT_OK : take_error(lua, code, err);
}

frt_status frt_lua_run_file(lua_State *lua, const char *path, frt_error *err)
{
    int top = lua_gettop(lua);
    frt_text script = {0};
    frt_status st = frt_file_read(path, LARGEST_SCRIPT, &script, err);
    if (st == FRT_OK)
        st = load_script(lua, path, &script, err);
    frt_text_free(&script);
    if (st == FRT_OK)
        st = frt_lua_call_module(lua, "frtune.environment", "new", 0, 1, err);
    if (st == FRT_OK) {
        lua_setupvalue(lua, -2, 1);
        st = frt_lua_call(lua, 0, 1, err);
    }
    if (st != FRT_OK)
        lua_settop(lua, top);
    return st;
}

static int copy_matrix(lua_State *lua)
{
    const frt_matrix *from = lua_touserdata(lua, 1);
    frt_matrix *to = frt_lua_new_matrix(lua, from->rows, from->cols);
    memcpy(to->values, from->values, sizeof(double) * from->rows * from->cols);
    return 1;
}

frt_status frt_lua_push_matrix(lua_State *lua, const frt_matrix *matrix, frt_error *err)
{
    lua_pushcfunction(lua, copy_matrix);
    lua_pushlightuserdata(lua, (void *)matrix);
    return frt_lua_call(lua, 1, 1, err);
}

void frt_lua_push_numbers(lua_State *lua, const double *values, int count, int stride)
{
    lua_createtable(lua, count, 0);
    for (int i = 0; i < count; i++) {
        lua_pushnumber(lua, values[(size_t)i * stride]);
        lua_rawseti(lua, -2, i + 1);
    }
}

void frt_lua_set_string(lua_State *lua, const char *key, const char *value)
{
    lua_pushstring(lua, value);
    lua_setfield(lua, -2, key);
}

void frt_lua_set_integer(lua_State *lua, const char *key, int64_t value)
{
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, key);
}

void frt_lua_set_boolean(lua_State *lua, const char *key, bool value)
{
    lua_pushboolean(lua, value);
    lua_setfield(lua, -2, key);
}

double frt_lua_get_number(lua_State *lua, const char *key)
{
    lua_getfield(lua, -1, key);
    double value = lua_tonumber(lua, -1);
    lua_pop(lua, 1);
    return value;
}

int64_t frt_lua_get_integer(lua_State *lua, const char *key)
{
    lua_getfield(lua, -1, key);
    int64_t value = lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return value;
}

bool frt_lua_get_boolean(lua_State *lua, const char *key)
{
    lua_getfield(lua, -1, key);
    bool value = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return value;
}

void frt_lua_push_device(lua_State *lua, const frt_device_info *device)
{
    lua_newtable(lua);
    frt_lua_set_string(lua, "spec", device->spec);
    frt_lua_set_string(lua, "backend", device->backend);
    frt_lua_set_string(lua, "name", device->name);
    frt_lua_set_string(lua, "compiler", device->compiler);
    frt_lua_set_string(lua, "driver", device->driver);
    frt_lua_set_boolean(lua, "is_gpu", device->is_gpu);
    frt_lua_set_boolean(lua, "is_nvidia", device->is_nvidia);
    frt_lua_set_boolean(lua, "has_f64", device->has_f64);
    frt_lua_set_boolean(lua, "has_blas", device->has_blas);
    frt_lua_set_integer(lua, "capability", device->capability);
    frt_lua_set_integer(lua, "units", device->units);
    frt_lua_set_integer(lua, "threads", device->threads);
    frt_lua_set_integer(lua, "vector_bytes", device->vector_bytes);
    frt_lua_set_integer(lua, "max_block", device->max_block);
    frt_lua_set_integer(lua, "max_shared", (int64_t)device->max_shared);
    frt_lua_set_integer(lua, "memory_bytes", (int64_t)device->memory_bytes);
    lua_newtable(lua);
    for (int level = 0; level < FRT_COUNT(device->cache_bytes); level++) {
        lua_pushinteger(lua, (lua_Integer)device->cache_bytes[level]);
        lua_rawseti(lua, -2, level + 1);
    }
    lua_setfield(lua, -2, "cache_bytes");
}
