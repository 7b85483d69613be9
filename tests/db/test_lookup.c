/* What the database gives back, and which winner a lookup prefers. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "kernels/db/lookup.h"
#include "kernels/db/share.h"

typedef struct fixture {
    frt_db *db;
    frt_arena arena;
} fixture;

static const frt_db_toolchain TOOLCHAIN = {"cc 12 -O2", "driver 1", ""};
static const frt_db_key KEY = {"kernel", "abc", FRT_F64, "rows", {"cpu", "Chip", 8}, 1024};

static int set_up(void **state)
{
    static fixture it;
    *state = &it;
    return frt_db_open(NULL, FRT_DB_WRITE, &it.db, NULL) != FRT_OK;
}

static int tear_down(void **state)
{
    fixture *it = *state;
    frt_db_close(it->db);
    frt_arena_free(&it->arena);
    return 0;
}

static frt_db_record store(frt_db *db, frt_db_key key, const char *variant, double seconds,
                           bool confirmed)
{
    frt_db_record record = {
        .key = key,
        .best = {.variant = variant,
                 .source_hash = variant,
                 .toolchain = TOOLCHAIN,
                 .n = key.size_class,
                 .seconds = seconds},
        .confirmed = confirmed,
    };
    frt_db_source source = {.code = variant, .coefs = {"\0\1\2", 3}, .launch.shared_bytes = 64};
    assert_int_equal(frt_db_add_record(db, &record, NULL), FRT_OK);
    assert_int_equal(frt_db_set_winner(db, &record, &source, NULL), FRT_OK);
    return record;
}

static int look_up(fixture *it, frt_db_toolchain toolchain, frt_db_match **matches)
{
    int count = 0;
    assert_int_equal(frt_db_lookup(it->db, &KEY, &toolchain, &it->arena, matches, &count, NULL),
                     FRT_OK);
    return count;
}

static void nearer_winners_come_first(void **state)
{
    fixture *it = *state;
    frt_db_key keys[] = {KEY, KEY, KEY, KEY, KEY, KEY, KEY, KEY, KEY, KEY};
    keys[1].name = "renamed";
    keys[2].size_class = 2048;
    keys[3].size_class = 256;
    keys[4].device.threads = 4;
    keys[5].device.hardware = "Sibling";
    keys[6].hash = "other";
    keys[7].precision = FRT_F32;
    keys[8].layout = "lanes8";
    keys[9].device.backend = "opencl";
    int64_t ids[FRT_COUNT(keys)];
    for (int i = FRT_COUNT(keys) - 1; i >= 0; i--)
        ids[i] = store(it->db, keys[i], "a=1", 1, true).id;

    static const char *const reasons[] = {"this device",    "this device", "size class 2048",
                                          "size class 256", "4 threads",   "Sibling"};
    frt_db_match *matches = NULL;
    assert_int_equal(look_up(it, TOOLCHAIN, &matches), FRT_COUNT(reasons));
    for (int i = 0; i < FRT_COUNT(reasons); i++) {
        assert_int_equal(matches[i].record->id, ids[i]);
        assert_int_equal(matches[i].origin, i < 2 ? FRT_FROM_TUNED : FRT_FROM_NEAREST);
        assert_non_null(strstr(matches[i].reason, reasons[i]));
    }
}

static void a_stale_winner_is_only_nearest_and_says_why(void **state)
{
    static const struct {
        frt_db_toolchain now;
        const char *reason;
    } changes[] = {
        {{"cc 13 -O2", "driver 1", ""}, "stale: the compiler changed"},
        {{"cc 12 -O3", "driver 1", ""}, "stale: the flags changed"},
        {{"cc 12 -O2", "driver 1", "-g"}, "stale: the flags changed"},
        {{"cc 12 -O2", "driver 2", ""}, "stale: the driver changed"},
    };
    fixture *it = *state;
    store(it->db, KEY, "a=1", 1, true);
    for (int i = 0; i < FRT_COUNT(changes); i++) {
        frt_db_match *matches = NULL;
        assert_int_equal(look_up(it, changes[i].now, &matches), 1);
        assert_int_equal(matches->origin, FRT_FROM_NEAREST);
        assert_non_null(strstr(matches->reason, changes[i].reason));
    }
}

static void assert_winner(fixture *it, const char *variant)
{
    frt_db_record *record = NULL;
    frt_db_source *source = NULL;
    assert_int_equal(frt_db_find_record(it->db, &KEY, &it->arena, &record, NULL), FRT_OK);
    assert_int_equal(frt_db_get_source(it->db, record->id, &it->arena, &source, NULL), FRT_OK);
    assert_string_equal(record->best.variant, variant);
    assert_string_equal(source->code, variant);
    assert_int_equal(source->launch.shared_bytes, 64);
    assert_int_equal(source->coefs.count, 3);
    assert_memory_equal(source->coefs.data, "\0\1\2", 3);
}

static void only_a_confirmed_winner_replaces_a_faster_one(void **state)
{
    fixture *it = *state;
    store(it->db, KEY, "a=1", 2, false);
    store(it->db, KEY, "a=2", 3, false);
    assert_winner(it, "a=1");
    store(it->db, KEY, "a=3", 1, false);
    assert_winner(it, "a=3");
    store(it->db, KEY, "a=4", 5, true);
    assert_winner(it, "a=4");
}

static void a_failed_transaction_leaves_nothing(void **state)
{
    fixture *it = *state;
    frt_db_match *matches = NULL;
    assert_int_equal(frt_db_begin(it->db, NULL), FRT_OK);
    store(it->db, KEY, "a=1", 1, true);
    assert_int_equal(frt_db_end(it->db, FRT_ERUN, NULL), FRT_ERUN);
    assert_int_equal(look_up(it, TOOLCHAIN, &matches), 0);
}

static void store_plan(frt_db *db, const char *plan, bool winner)
{
    frt_db_run_kernel kernels[] = {{.name = "faces", .seconds = 1},
                                   {.name = "volume", .seconds = NAN}};
    frt_db_run run = {.key = KEY,
                      .plan = plan,
                      .winner = winner,
                      .toolchain = TOOLCHAIN,
                      .nkernels = FRT_COUNT(kernels),
                      .kernels = kernels};
    assert_int_equal(frt_db_put_run(db, &run, NULL), FRT_OK);
}

static void a_case_has_one_winning_plan_even_after_a_merge(void **state)
{
    fixture *it = *state;
    store_plan(it->db, "chain", true);
    store_plan(it->db, "fused", false);
    store_plan(it->db, "fused", true);

    frt_db *other = NULL;
    frt_db_merged merged = {0};
    assert_int_equal(frt_db_open(NULL, FRT_DB_WRITE, &other, NULL), FRT_OK);
    store_plan(other, "chain", false);
    store_plan(other, "fused-stored", true);
    assert_int_equal(frt_db_merge(it->db, other, &merged, NULL), FRT_OK);
    frt_db_close(other);
    assert_int_equal(merged.runs, 1);

    frt_db_match *matches = NULL;
    int count = 0;
    assert_int_equal(
        frt_db_lookup_plan(it->db, &KEY, &TOOLCHAIN, &it->arena, &matches, &count, NULL), FRT_OK);
    assert_int_equal(count, 1);
    assert_int_equal(matches->origin, FRT_FROM_TUNED);
    assert_string_equal(matches->run->plan, "fused");
    assert_int_equal(matches->run->nkernels, 2);
    assert_string_equal(matches->run->kernels[1].name, "volume");
    assert_true(isnan(matches->run->kernels[1].seconds));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(nearer_winners_come_first, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_stale_winner_is_only_nearest_and_says_why, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(only_a_confirmed_winner_replaces_a_faster_one, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_failed_transaction_leaves_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_case_has_one_winning_plan_even_after_a_merge, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
