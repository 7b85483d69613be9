/* Lets pytest collect a cmocka program's cases without running them.

   The linker sends every call of cmocka's group runner here. With FRTUNE_LIST_CASES set, the
   program prints the names of its cases instead. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

__typeof__(_cmocka_run_group_tests) __real__cmocka_run_group_tests;

int __wrap__cmocka_run_group_tests(const char *group, const struct CMUnitTest *cases, size_t count,
                                   CMFixtureFunction setup, CMFixtureFunction teardown)
{
    if (!getenv("FRTUNE_LIST_CASES"))
        return __real__cmocka_run_group_tests(group, cases, count, setup, teardown);
    for (size_t i = 0; i < count; i++)
        if (cases[i].name)
            printf("case: %s\n", cases[i].name);
    fflush(stdout);
    return 0;
}
