/* matrix:structure() in Lua: what the emitters of products find in a matrix. */
#ifndef FRT_DESCRIBE_STRUCTURE_H
#define FRT_DESCRIBE_STRUCTURE_H

#include <lua.h>

int frt_lua_matrix_structure(lua_State *lua);

#endif
