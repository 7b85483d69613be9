#include "tests/support/spaces.h"

#include <lauxlib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "kernels/base/text.h"
#include "kernels/describe/state.h"

frt_status test_space_try(const char *fields, test_space *out, frt_error *err)
{
    FRT_TRY(frt_lua_open(&out->lua, err));
    frt_text script = {0};
    frt_text_add(&script,
                 "local frt = require 'frtune.space' return { device = { max_block = 256 }, %s }",
                 fields);
    int code = luaL_loadbuffer(out->lua, script.data, script.length, "@space.lua");
    frt_text_free(&script);
    assert_int_equal(code, LUA_OK);
    FRT_TRY(frt_lua_call(out->lua, 0, 1, err));
    return frt_space_from_lua(out->lua, luaL_ref(out->lua, LUA_REGISTRYINDEX), &out->space, err);
}

test_space test_space_open(const char *fields)
{
    test_space opened = {0};
    frt_error err;
    if (test_space_try(fields, &opened, &err) != FRT_OK)
        fail_msg("%s", err.message);
    return opened;
}

void test_space_close(test_space *opened)
{
    frt_space_free(opened->space);
    assert_int_equal(lua_gettop(opened->lua), 0);
    frt_lua_close(opened->lua);
}
