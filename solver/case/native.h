/* What the modules of lua/case get from C. */
#ifndef FRT_CASE_NATIVE_H
#define FRT_CASE_NATIVE_H

#include <lua.h>

#include "solver/case/export_request.h"
#include "solver/case/ini.h"
#include "solver/mesh/mesh.h"

/* Makes `require "case.native"` work. */
void frt_case_open_native(lua_State *lua);

/* Pushes the list of sections that lua/case/ini.lua takes. */
void frt_case_push_ini(lua_State *lua, const frt_ini *ini);

void frt_case_push_names(lua_State *lua, const char *const *names, int count); /* as a list */

/* Pushes the frt.MeshFacts that lua/case/init.lua takes. */
void frt_case_push_mesh(lua_State *lua, const frt_mesh *mesh, const double *point);

/* To the table of that mesh, as its `export`. */
void frt_case_add_export(lua_State *lua, const frt_export_request *request, const frt_mesh *mesh);

#endif
