/* Search spaces from a few lines of Lua. */
#ifndef FRT_TESTS_SPACES_H
#define FRT_TESTS_SPACES_H

#include "tuner/search/space.h"

/* Starts as {0}. */
typedef struct test_space {
    lua_State *lua;
    frt_space *space;
} test_space;

/* `fields` are those of a table, as in "parameters = { frt.choice(...) }, where = ...". They are a
   file called space.lua, and the device's max_block is 256. */
frt_status test_space_try(const char *fields, test_space *out, frt_error *err);
test_space test_space_open(const char *fields); /* fails the test if it cannot */
void test_space_close(test_space *opened);

#endif
