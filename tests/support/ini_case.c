#include "tests/support/ini_case.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <lauxlib.h>

#include "solver/mesh/box.h"

const char GOOD[] = "[constants]\n"
                    "gamma = 1.4\n"
                    "mu = 0.01\n"
                    "Pr = 0.7\n"
                    "[solver]\n"
                    "system = navier-stokes\n"
                    "order = 2\n"
                    "[solver-time-integrator]\n"
                    "scheme = rk45\n"
                    "controller = none\n"
                    "tend = 1\n"
                    "dt = 0.01\n"
                    "[solver-interfaces]\n"
                    "riemann-solver = hllc\n"
                    "ldg-beta = 0.5\n"
                    "ldg-tau = 0.1\n"
                    "[soln-bcs-wall]\n"
                    "type = no-slp-adia-wall\n"
                    "[soln-ics]\n"
                    "rho = 1\n"
                    "u = 0\n"
                    "v = 0\n"
                    "p = 1\n";

static frt_mesh mesh;

int make_case_mesh(void **state)
{
    (void)state;
    frt_box box = {
        .shape = FRT_QUAD,
        .cells = {3, 3},
        .high = {1, 1},
        .periodic = {true},
        .boundaries = {{0}, {"wall", "wall"}},
    };
    return frt_mesh_box(&box, &mesh, NULL) != FRT_OK;
}

int free_case_mesh(void **state)
{
    (void)state;
    frt_mesh_free(&mesh);
    return 0;
}

static void keep_warning(void *text, const char *message)
{
    frt_text_add(text, "%s\n", message);
}

reading read_bytes(const char *bytes, size_t length)
{
    reading result = {0};
    frt_warnings warnings = {keep_warning, &result.warnings};
    result.status = frt_case_parse_ini("case.ini", bytes, length, &result.setup, &result.error);
    if (result.status == FRT_OK)
        result.status = frt_case_bind(&result.setup, &mesh, &warnings, &result.error);
    return result;
}

reading read_changed(const char *from, const char *to)
{
    const char *at = from ? strstr(GOOD, from) : GOOD + strlen(GOOD);
    assert_non_null(at);
    frt_text text = {0};
    frt_text_add(&text, "%.*s%s%s", (int)(at - GOOD), GOOD, to, from ? at + strlen(from) : "");
    reading result = read_bytes(text.data, text.length);
    frt_text_free(&text);
    return result;
}

void release(reading *result)
{
    frt_case_free(&result->setup);
    frt_text_free(&result->warnings);
}

double density(reading *result)
{
    if (result->status != FRT_OK)
        fail_msg("%s", result->error.message);
    lua_State *lua = result->setup.lua;
    assert_int_equal(
        luaL_loadstring(lua, "return require('frtune').value((...).initial({ 2, 3 })[1])"), LUA_OK);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, result->setup.physics);
    assert_int_equal(frt_lua_call(lua, 1, 1, NULL), FRT_OK);
    double value = lua_tonumber(lua, -1);
    release(result);
    return value;
}

void expect_refusal(reading result, const char *words)
{
    if (result.status != FRT_EINPUT || !strstr(result.error.message, words))
        fail_msg("expected '%s', got '%s'", words, result.error.message);
    release(&result);
}
