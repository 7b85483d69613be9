/* A Lua state that holds frtune's modules, and calls into it that return a status. */
#ifndef FRT_DESCRIBE_STATE_H
#define FRT_DESCRIBE_STATE_H

#include <lua.h>

#include "kernels/base/status.h"
#include "kernels/device/device.h"
#include "kernels/element/matrix.h"

/* `require "a.b"` finds lua/a/b.lua or lua/a/b/init.lua, which are compiled into the binary. */
frt_status frt_lua_open(lua_State **out, frt_error *err);
void frt_lua_close(lua_State *lua); /* accepts NULL */

/* As lua_pcall. A Lua error is FRT_EINPUT, with the user's file and line even when it was raised
   inside one of frtune's modules. On failure nothing is left on the stack. */
frt_status frt_lua_call(lua_State *lua, int nargs, int nresults, frt_error *err);

/* Calls `function` of `module` with the `nargs` values on top of the stack. */
frt_status frt_lua_call_module(lua_State *lua, const char *module, const char *function, int nargs,
                               int nresults, frt_error *err);

/* Runs a user's script in an environment of its own and pushes the one value it returns. */
frt_status frt_lua_run_file(lua_State *lua, const char *path, frt_error *err);

/* Pushes a copy of the matrix, as the frt.Matrix that descriptions take. */
frt_status frt_lua_push_matrix(lua_State *lua, const frt_matrix *matrix, frt_error *err);
const frt_matrix *frt_lua_to_matrix(lua_State *lua, int index); /* or NULL */

/* Pushes a list of `count` values that lie `stride` apart. */
void frt_lua_push_numbers(lua_State *lua, const double *values, int count, int stride);

/* Set a field of the table on top of the stack. */
void frt_lua_set_string(lua_State *lua, const char *key, const char *value);
void frt_lua_set_integer(lua_State *lua, const char *key, int64_t value);
void frt_lua_set_boolean(lua_State *lua, const char *key, bool value);

/* Read a field of the table on top of the stack. What is missing is 0 or false. */
double frt_lua_get_number(lua_State *lua, const char *key);
int64_t frt_lua_get_integer(lua_State *lua, const char *key);
bool frt_lua_get_boolean(lua_State *lua, const char *key);

/* Pushes a table with the fields of frt_device_info. */
void frt_lua_push_device(lua_State *lua, const frt_device_info *device);

#endif
