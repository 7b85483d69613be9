/* Runs the checks in physics.lua. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernels/describe/state.h"

static void test_fluxes_and_boundary_states(void **state)
{
    (void)state;
    lua_State *lua = NULL;
    frt_error err;
    assert_int_equal(frt_lua_open(&lua, &err), FRT_OK);
    if (frt_lua_run_file(lua, "tests/solver/physics.lua", &err) != FRT_OK)
        fail_msg("%s", err.message);
    assert_true(lua_tointeger(lua, -1) > 0);
    frt_lua_close(lua);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_fluxes_and_boundary_states)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
