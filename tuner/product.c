#include "tuner/product.h"

#include <lauxlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "kernels/element/matrix_file.h"

void frt_product_name(const char *name_or_path, char name[FRT_NAME_SIZE])
{
    enum { LONGEST = 80 };
    const char *slash = strrchr(name_or_path, '/');
    const char *start = slash ? slash + 1 : name_or_path;
    size_t length = strlen(start);
    if (frt_is_matrix_file(start) && length > strlen(".mtx"))
        length -= strlen(".mtx");
    frt_format(name, FRT_NAME_SIZE, "%.*s", length < LONGEST ? (int)length : LONGEST, start);
}

/* Takes the problem and its matrix, and returns the frt.kernel. */
static int make_kernel(lua_State *lua)
{
    const frt_product_problem *problem = lua_touserdata(lua, 1);
    lua_getglobal(lua, "require");
    lua_pushliteral(lua, "kernels.product");
    lua_call(lua, 1, 1);

    lua_newtable(lua);
    lua_pushvalue(lua, 2);
    lua_setfield(lua, -2, "matrix");
    lua_pushstring(lua, problem->name);
    lua_setfield(lua, -2, "name");
    lua_pushnumber(lua, problem->alpha);
    lua_setfield(lua, -2, "alpha");
    lua_pushnumber(lua, problem->beta);
    lua_setfield(lua, -2, "beta");
    lua_pushinteger(lua, problem->lanes);
    lua_setfield(lua, -2, "lanes");
    lua_call(lua, 1, 1);
    return 1;
}

frt_status frt_product_describe(lua_State *lua, const frt_product_problem *problem,
                                const frt_device_info *device, frt_precision precision,
                                frt_description *out, frt_error *err)
{
    frt_product_problem copy = *problem;
    FRT_TRY(frt_lua_push_matrix(lua, problem->matrix, err));
    lua_pushcfunction(lua, make_kernel);
    lua_pushlightuserdata(lua, &copy);
    lua_rotate(lua, -3, -1);
    FRT_TRY(frt_lua_call(lua, 2, 1, err));
    return frt_describe(lua, device, precision, out, err);
}
