#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "kernels/base/text.h"
#include "tests/support/spaces.h"
#include "tuner/search/replay_record.h"
#include "tuner/search/warm.h"

enum { SIDE = 12, COLUMNS = 1024 };

static const frt_device_info GPU = {.backend = "cuda", .name = "A GPU"};
static const frt_device_info OTHER_GPU = {.backend = "cuda", .name = "Another GPU"};
static const frt_device_info CPU = {.backend = "cpu", .name = "A CPU", .threads = 2};

/* A dense square product. */
static frt_db_record product(const char *name, int rows, const frt_device_info *device)
{
    return (frt_db_record){
        .key = {name, name, FRT_F64, "rows", frt_db_device_of(device), COLUMNS},
        .best = {.variant = "",
                 .source_hash = "",
                 .toolchain = frt_db_toolchain_of(device),
                 .n = COLUMNS,
                 .flops = 2.0 * rows * rows * COLUMNS,
                 .bytes = 16.0 * rows * COLUMNS,
                 .seconds = NAN},
        .default_variant = "x=1,y=1",
        .rows = rows,
        .cols = rows,
        .nonzeros = (int64_t)rows * rows,
        .file = "",
        .file_hash = "",
    };
}

/* Stores all of a space whose best point is (best_x, best_y). */
static void store(frt_db *db, frt_db_record record, const frt_device_info *device, int best_x,
                  int best_y)
{
    char variant[32];
    assert_int_equal(frt_db_put_device(db, device, NULL, NULL), FRT_OK);
    assert_int_equal(frt_db_add_record(db, &record, NULL), FRT_OK);
    frt_db_trial trial = {.record = record.id, .reason = "", .strategy = "exhaustive"};
    trial.evidence = record.best;
    trial.evidence.variant = trial.evidence.source_hash = variant;
    for (int x = 1; x <= SIDE; x++) {
        for (int y = 1; y <= SIDE; y++) {
            frt_format(variant, sizeof variant, "x=%d,y=%d", x, y);
            trial.evidence.seconds = 1 + 0.1 * hypot(x - best_x, y - best_y);
            assert_int_equal(frt_db_add_trial(db, &trial, NULL), FRT_OK);
        }
    }
    frt_format(variant, sizeof variant, "x=%d,y=%d", best_x, best_y);
    record.best = trial.evidence;
    record.best.seconds = 1;
    frt_db_source source = {.code = "", .entry = ""};
    assert_int_equal(frt_db_set_winner(db, &record, &source, NULL), FRT_OK);
}

static int open_database(void **state)
{
    frt_db *db = NULL;
    assert_int_equal(frt_db_open(NULL, FRT_DB_WRITE, &db, NULL), FRT_OK);
    store(db, product("small", 8, &GPU), &GPU, 2, 11);
    store(db, product("large", 200, &GPU), &GPU, 11, 6);
    store(db, product("larger", 240, &GPU), &GPU, 11, 7);
    store(db, product("on a cpu", 9, &CPU), &CPU, 5, 5);
    *state = db;
    return 0;
}

static int close_database(void **state)
{
    frt_db_close(*state);
    return 0;
}

static void expect_first(frt_db *db, frt_db_record wanted, const char *expected)
{
    test_space opened = test_space_open(
        "parameters = { frt.choice('x', frt.range(1, 12)), frt.choice('y', frt.range(1, 12)) }");
    frt_search *search = NULL;
    frt_variant variant;
    char text[FRT_VARIANT_TEXT];
    int count = 0;
    assert_int_equal(frt_search_create(opened.space, &(frt_search_options){0}, &search, NULL),
                     FRT_OK);
    assert_int_equal(frt_search_warm_start(search, db, &wanted, NULL), FRT_OK);
    assert_int_equal(frt_search_ask(search, 1, &variant, &count, NULL), FRT_OK);
    frt_variant_format(&variant, text);
    assert_string_equal(text, expected);
    frt_search_free(search);
    test_space_close(&opened);
}

static void the_most_similar_winner_comes_first(void **state)
{
    expect_first(*state, product("new", 9, &GPU), "x=2,y=11");
    expect_first(*state, product("new", 180, &GPU), "x=11,y=6");
    expect_first(*state, product("new", 300, &OTHER_GPU), "x=11,y=7");
    expect_first(*state, product("new", 20, &CPU), "x=5,y=5");
}

static void similarity_falls_with_each_difference(void **state)
{
    (void)state;
    frt_db_record wanted = product("a", 50, &GPU), resized = wanted, moved = wanted, host = wanted;
    resized.key.size_class *= 4;
    moved.key.device = frt_db_device_of(&OTHER_GPU);
    host.key.device = frt_db_device_of(&CPU);
    assert_true(frt_record_similarity(&wanted, &wanted) == 1);
    assert_true(frt_record_similarity(&wanted, &resized) < 1);
    assert_true(frt_record_similarity(&wanted, &moved) < frt_record_similarity(&wanted, &resized));
    assert_true(frt_record_similarity(&wanted, &host) == 0);
}

static double replayed(frt_db *db, const char *name, bool warm, int trials)
{
    json_t *result = NULL;
    frt_replay_options options = {.budget.trials = trials};
    assert_int_equal(frt_replay_record(db, name, warm, &options, &result, NULL), FRT_OK);
    assert_int_equal(json_integer_value(json_object_get(result, "rows")), SIDE * SIDE);
    double fraction = json_number_value(json_object_get(result, "fraction"));
    json_decref(result);
    return fraction;
}

static void a_replayed_record_learns_from_the_others_but_not_from_itself(void **state)
{
    assert_true(fabs(replayed(*state, "larger", true, 2) - 1 / 1.1) < 1e-12);
    assert_true(replayed(*state, "larger", true, 12) == 1);
    assert_true(replayed(*state, "larger", false, 2) < 0.9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_most_similar_winner_comes_first),
        cmocka_unit_test(similarity_falls_with_each_difference),
        cmocka_unit_test(a_replayed_record_learns_from_the_others_but_not_from_itself),
    };
    return cmocka_run_group_tests(tests, open_database, close_database);
}
