/* The tuner inside a program that is not frtune, and its worker's check at full size. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "kernels/element/catalog.h"
#include "tuner/product.h"
#include "tuner/select.h"
#include "tuner/session/dataset.h"
#include "tuner/session/session.h"
#include "tuner/worker/worker.h"

enum { COLUMNS = 5003 };

typedef struct fixture {
    frt_device *device;
    const frt_device_info *info;
    lua_State *lua;
    frt_db *db;
    frt_description description;
    frt_problem problem;
} fixture;

static int set_up(void **state)
{
    static fixture it;
    frt_matrix matrix = {0};
    assert_int_equal(frt_device_open("cpu", &it.device, NULL), FRT_OK);
    it.info = frt_device_describe(it.device);
    assert_int_equal(frt_lua_open(&it.lua, NULL), FRT_OK);
    assert_int_equal(frt_db_open(NULL, FRT_DB_WRITE, &it.db, NULL), FRT_OK);
    assert_int_equal(frt_operator_load("quad-p1-m0", &matrix, NULL), FRT_OK);
    frt_product_problem product = {.name = "faces", .matrix = &matrix, .alpha = 1, .beta = 1};
    assert_int_equal(
        frt_product_describe(it.lua, &product, it.info, FRT_F64, &it.description, NULL), FRT_OK);
    frt_matrix_free(&matrix);
    it.problem = (frt_problem){.description = &it.description, .extent.elements = COLUMNS};
    *state = &it;
    return 0;
}

static int tear_down(void **state)
{
    fixture *it = *state;
    frt_description_free(&it->description);
    frt_db_close(it->db);
    frt_lua_close(it->lua);
    frt_device_close(it->device);
    return 0;
}

static frt_status tune(fixture *it, frt_tune_result *result, frt_error *err)
{
    frt_session *session = NULL;
    frt_tune_options options = {.budget.trials = 2, .strategy = "random"};
    assert_int_equal(frt_session_open(it->device, it->db, NULL, &session, err), FRT_OK);
    frt_status st = frt_tune(session, &it->problem, 1, &options, result, err);
    frt_session_close(session);
    return st;
}

static frt_choice choose(fixture *it, frt_db *db, int64_t columns)
{
    frt_choice choice;
    assert_int_equal(frt_select_variant(db, &it->description, it->info, columns, &choice, NULL),
                     FRT_OK);
    return choice;
}

static void without_the_program_it_says_what_to_set(void **state)
{
    const char *program = getenv("FRTUNE_PROGRAM");
    char *saved = strdup(program ? program : "");
    frt_tune_result result;
    frt_error err;
    setenv("FRTUNE_PROGRAM", "/nowhere/frtune", 1);
    frt_status st = tune(*state, &result, &err);
    setenv("FRTUNE_PROGRAM", saved, 1);
    free(saved);
    assert_int_equal(st, FRT_EDEVICE);
    assert_non_null(strstr(err.message, "FRTUNE_PROGRAM"));
}

static void the_winner_is_then_chosen(void **state)
{
    fixture *it = *state;
    assert_int_equal(choose(it, NULL, COLUMNS).origin, FRT_FROM_DEFAULT);
    assert_int_equal(choose(it, it->db, COLUMNS).origin, FRT_FROM_DEFAULT);
    frt_tune_result result;
    assert_int_equal(tune(it, &result, NULL), FRT_OK);
    assert_int_equal(result.evaluated, 2);

    frt_choice choice = choose(it, it->db, COLUMNS);
    char chosen[FRT_VARIANT_TEXT];
    char winner[FRT_VARIANT_TEXT];
    frt_variant_format(&choice.variant, chosen);
    frt_variant_format(&result.variant, winner);
    assert_int_equal(choice.origin, FRT_FROM_TUNED);
    assert_string_equal(chosen, winner);
    assert_int_equal(choose(it, it->db, 10 * (int64_t)COLUMNS).origin, FRT_FROM_NEAREST);
}

/* Checks the default variant, run over all the columns or, at full size, over one too few. */
static frt_reply check_default(fixture *it, bool stops_short)
{
    frt_extent extent;
    frt_problem_data data = {0};
    frt_variant_code code = {0};
    assert_int_equal(frt_problem_extent(&it->problem, it->info, &extent, NULL), FRT_OK);
    assert_int_equal(frt_problem_data_create(&it->problem, &extent, &data, NULL), FRT_OK);
    assert_int_equal(frt_emit(&it->description.graph, &it->description.default_variant, it->info,
                              &code.source, NULL),
                     FRT_OK);
    data.dataset.extents[FRT_TIMED].elements -= stops_short;

    frt_text messages[2] = {0};
    static const frt_task tasks[] = {FRT_TASK_DATASET, FRT_TASK_CHECK};
    frt_pack_dataset(&messages[0], &data.dataset);
    frt_pack_code(&messages[1], &code, NULL);
    frt_worker worker = {0};
    frt_reply reply;
    assert_int_equal(frt_worker_start(&worker, it->info, false, NULL, NULL), FRT_OK);
    for (int i = 0; i < FRT_COUNT(tasks); i++) {
        assert_int_equal(frt_worker_call(&worker, (frt_request){.task = tasks[i]}, &messages[i],
                                         (frt_patience){.seconds = 120}, &reply, NULL),
                         FRT_OK);
        frt_text_free(&messages[i]);
    }
    frt_worker_stop(&worker);
    frt_source_free(&code.source);
    frt_problem_data_free(&data);
    return reply;
}

static void one_wrong_column_at_full_size_is_caught(void **state)
{
    assert_int_equal(check_default(*state, false).outcome, FRT_TRIAL_OK);
    frt_reply reply = check_default(*state, true);
    assert_int_equal(reply.outcome, FRT_TRIAL_WRONG);
    assert_non_null(strstr(reply.error.message, "at full size"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_the_program_it_says_what_to_set),
        cmocka_unit_test(the_winner_is_then_chosen),
        cmocka_unit_test(one_wrong_column_at_full_size_is_caught),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
