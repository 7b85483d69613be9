#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "tests/support/spaces.h"
#include "tuner/search/search.h"

static bool admits(const test_space *opened, const char *text)
{
    frt_variant variant;
    bool inside = false;
    assert_int_equal(frt_variant_parse(text, &variant, NULL), FRT_OK);
    assert_int_equal(frt_space_admit(opened->space, &variant, &inside, NULL), FRT_OK);
    return inside;
}

static const frt_space_size *size_of(const test_space *opened)
{
    return frt_space_get_size(opened->space);
}

static void absent_parameters_are_not_counted(void **state)
{
    (void)state;
    test_space opened =
        test_space_open("parameters = { frt.choice('mapping', { 'column', 'tile', 'library' }),"
                        "  frt.choice('block', { 64, 128 }, { when = function(v) return v.mapping "
                        "== 'column' end }),"
                        "  frt.choice('block', { 128, 32, 16 }, { when = function(v) return "
                        "v.mapping == 'tile' end }),"
                        "  frt.choice('fast', { false, true }, { when = function(v) return v.block "
                        "== 128 end }) }");
    assert_true(size_of(&opened)->exact);
    assert_int_equal(size_of(&opened)->points, 3 + 4 + 1);
    assert_int_equal(size_of(&opened)->nparameters, 3);
    assert_true(admits(&opened, "mapping=library"));
    assert_true(admits(&opened, "fast=false,block=128,mapping=tile"));
    assert_false(admits(&opened, "mapping=library,block=64"));
    assert_false(admits(&opened, "mapping=tile,block=64"));
    assert_false(admits(&opened, "mapping=tile,block=128"));
    test_space_close(&opened);
}

static void values_may_depend_on_earlier_parameters(void **state)
{
    (void)state;
    test_space opened = test_space_open(
        "parameters = { frt.choice('tile', frt.range(0, 4)),"
        "  frt.choice('rows', function(v) return frt.range(1, v.tile) end),"
        "  frt.choice('share', function(v, d) return { d.max_block / 2, 128, 0.1 } end) }");
    assert_int_equal(size_of(&opened)->points, (0 + 1 + 2 + 3 + 4) * 2);
    assert_true(admits(&opened, "tile=3,rows=3,share=128"));
    assert_true(admits(&opened, "tile=3,rows=3,share=0.1"));
    assert_false(admits(&opened, "tile=3,rows=4,share=128"));
    test_space_close(&opened);
}

static void each_constraint_counts_what_it_removes(void **state)
{
    (void)state;
    test_space opened = test_space_open(
        "parameters = { frt.choice('x', frt.powers(1, 512)), frt.choice('y', { 1, 2 }) },"
        "where = { { 'fits', function(v, device) return v.x * v.y <= device.max_block end },"
        "  frt.constraint('wide', function(v) return v.x >= 4 end),\n"
        "  function(v) return v.y == 1 end }");
    const frt_space_size *size = size_of(&opened);
    assert_int_equal(size->combinations, 20);
    assert_int_equal(size->points, 7);
    const char *const names[] = {"fits", "wide", "space.lua:2"};
    const int removed[] = {3, 4, 6};
    assert_int_equal(size->nconstraints, 3);
    for (int i = 0; i < 3; i++) {
        assert_string_equal(size->constraints[i].name, names[i]);
        assert_int_equal(size->constraints[i].removed, removed[i]);
    }
    test_space_close(&opened);
}

static void a_million_points_are_counted_exactly(void **state)
{
    (void)state;
    test_space opened = test_space_open(
        "parameters = { frt.choice('a', frt.range(1, 100)), frt.choice('b', frt.range(1, 100)),"
        "  frt.choice('c', frt.range(1, 100)) },"
        "where = function(v) return v.a < v.b and v.b < v.c end");
    assert_true(size_of(&opened)->exact);
    assert_int_equal(size_of(&opened)->combinations, 1000000);
    assert_int_equal(size_of(&opened)->points, 100 * 99 * 98 / 6);
    test_space_close(&opened);
}

#define TWELVE_DIGITS                                                                              \
    "parameters = (function() local list = {} for i = 1, 12 do"                                    \
    "  list[i] = frt.choice('d' .. i, frt.range(0, 9)) end return list end)(),"

static void a_vast_space_is_estimated(void **state)
{
    (void)state;
    test_space opened =
        test_space_open(TWELVE_DIGITS "where = function(v) return v.d1 < v.d12 end");
    assert_false(size_of(&opened)->exact);
    assert_true(fabs(size_of(&opened)->combinations / 1e12 - 1) < 1e-9);
    assert_true(fabs(size_of(&opened)->points / 0.45e12 - 1) < 0.05);
    assert_true(admits(&opened, "d1=0,d2=0,d3=0,d4=0,d5=0,d6=0,d7=0,d8=0,d9=0,d10=0,d11=0,d12=1"));
    assert_false(admits(&opened, "d1=1,d2=0,d3=0,d4=0,d5=0,d6=0,d7=0,d8=0,d9=0,d10=0,d11=0,d12=1"));
    assert_false(admits(&opened, "d1=0,d12=1"));
    test_space_close(&opened);
}

/* One point in a million is left, which drawing and rejecting would not find. */
static void tight_constraints_on_a_vast_space_are_met(void **state)
{
    (void)state;
    test_space opened = test_space_open(
        TWELVE_DIGITS "where = (function() local list = {} for i = 1, 6 do list[i] = function(v)"
                      "  return v['d' .. i] + v['d' .. i + 6] == 9 end end return list end)()");
    assert_true(size_of(&opened)->points > 0);
    const char *const strategies[] = {"default", "exhaustive", "random", "local"};
    for (int s = 0; s < FRT_COUNT(strategies); s++) {
        frt_search *search = NULL;
        frt_search_options options = {.strategy = strategies[s]};
        assert_int_equal(frt_search_create(opened.space, &options, &search, NULL), FRT_OK);
        for (int trial = 0; trial < 16; trial++) {
            frt_variant variant;
            int count = 0;
            assert_int_equal(frt_search_ask(search, 1, &variant, &count, NULL), FRT_OK);
            assert_int_equal(count, 1);
            for (int i = 0; i < 6; i++)
                assert_int_equal(variant.settings[i].value[0] + variant.settings[i + 6].value[0],
                                 '0' + '9');
            double seconds = 1 + (double)frt_variant_int(&variant, "d1", 0);
            assert_int_equal(frt_search_tell(search, &variant, seconds, NULL), FRT_OK);
        }
        frt_search_free(search);
    }
    test_space_close(&opened);
}

static void a_vast_space_may_be_empty(void **state)
{
    (void)state;
    test_space opened = test_space_open(TWELVE_DIGITS "where = function(v) return v.d2 > 9 end");
    assert_int_equal(size_of(&opened)->points, 0);
    test_space_close(&opened);
}

static void mistakes_name_their_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"parameters = { frt.choice('x', { 1 }) },\nwhere = function(v) return v.y > 1 end",
         "space.lua:2: attempt to compare"},
        {"parameters = {\nfrt.choice('x', { 'two words' }) }", "space.lua:2: choice 'x': value 1"},
        {"parameters = {\nfrt.choice('x', { 0 / 0 }) }", "space.lua:2: choice 'x': value 1"},
        {"parameters = {\nfrt.choice('x', function() return 4 end) }",
         "space.lua:2: choice 'x': its values must be a list"},
        {"parameters = {\nfrt.choice('x', function() return { {} } end) }",
         "space.lua:2: choice 'x': a value is not"},
        {"parameters = { frt.choice('x', { 1 }, { wen = print }) }", "no option 'wen'"},
        {"parameters = { frt.choice('x', { 1 }), frt.choice('x', { 2 }) }", "exclude each other"},
        {"parameters = { 5 }", "item 1 of 'space'"},
        {"where = { fits = function() return false end }", "'where' must be a list"},
        {"where = { function() end, 'fits' }", "item 2 of 'where'"},
    };
    for (int i = 0; i < FRT_COUNT(cases); i++) {
        test_space opened = {0};
        frt_error err;
        assert_int_equal(test_space_try(cases[i][0], &opened, &err), FRT_EINPUT);
        if (!strstr(err.message, cases[i][1]))
            fail_msg("'%s' lacks '%s'", err.message, cases[i][1]);
        test_space_close(&opened);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_parameters_are_not_counted),
        cmocka_unit_test(values_may_depend_on_earlier_parameters),
        cmocka_unit_test(each_constraint_counts_what_it_removes),
        cmocka_unit_test(a_million_points_are_counted_exactly),
        cmocka_unit_test(a_vast_space_is_estimated),
        cmocka_unit_test(tight_constraints_on_a_vast_space_are_met),
        cmocka_unit_test(a_vast_space_may_be_empty),
        cmocka_unit_test(mistakes_name_their_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
