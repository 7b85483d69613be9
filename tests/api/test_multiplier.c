/* The public API's operator products, through include/frtune.h alone. */
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "frtune.h"

#include <cmocka.h>

#include "tests/api/devices.h"

enum { ROWS = 3, COLS = 2, N = 37, LDB = 41, LDC = 39, THREADS = 4 };

static const double a[ROWS][COLS] = {{1, -2}, {0, 0}, {0.5, 3}};
static const double padding = -77;

typedef struct operands {
    double b[COLS][LDB], c[ROWS][LDC];
} operands;

static void fill(operands *data, double seed, double c)
{
    for (int j = 0; j < LDB; j++)
        for (int k = 0; k < COLS; k++)
            data->b[k][j] = j < N ? seed + j - 5 * k : NAN;
    for (int j = 0; j < LDC; j++)
        for (int i = 0; i < ROWS; i++)
            data->c[i][j] = j < N ? c : padding;
}

/* The numbers are small multiples of a half, so every order of operations is exact. */
static int count_wrong(const operands *data, double alpha, double beta_c)
{
    int wrong = 0;
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < LDC; j++) {
            double product = a[i][0] * data->b[0][j] + a[i][1] * data->b[1][j];
            wrong += data->c[i][j] != (j < N ? alpha * product + beta_c : padding);
        }
    }
    return wrong;
}

static frt_multiplier *create(frt_context *context, double alpha, double beta)
{
    frt_multiplier *multiplier = NULL;
    frt_error err;
    if (frt_multiplier_create(context, &a[0][0], ROWS, COLS, FRT_F64, alpha, beta, N, &multiplier,
                              &err) != FRT_OK)
        fail_msg("%s", err.message);
    return multiplier;
}

typedef struct errand {
    const frt_multiplier *multiplier;
    double seed;
    int wrong;
} errand;

static void *apply_often(void *argument)
{
    errand *own = argument;
    for (int round = 0; round < 20; round++) {
        operands data;
        fill(&data, own->seed + round, 4);
        own->wrong += frt_multiplier_apply_host(own->multiplier, N, data.b, LDB, data.c, LDC, NULL);
        own->wrong += count_wrong(&data, 2, -3 * 4);
    }
    return NULL;
}

static void threads_apply_to_padded_host_rows(void **device)
{
    frt_context *context = open_or_skip(*device);
    frt_multiplier *multiplier = create(context, 2, -3);
    pthread_t threads[THREADS];
    errand errands[THREADS];
    for (int i = 0; i < THREADS; i++) {
        errands[i] = (errand){multiplier, 100 * i, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, apply_often, &errands[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(errands[i].wrong, 0);
    frt_multiplier_free(multiplier);
    frt_context_close(context);
}

static void beta_zero_never_reads_c(void **state)
{
    (void)state;
    frt_context *context = open_or_skip("cpu");
    frt_multiplier *multiplier = create(context, 1, 0);
    operands data;
    fill(&data, 1, NAN);
    assert_int_equal(frt_multiplier_apply(multiplier, N, data.b, LDB, data.c, LDC, NULL, NULL),
                     FRT_OK);
    assert_int_equal(count_wrong(&data, 1, 0), 0);

    const frt_multiplier_info *info = frt_multiplier_get_info(multiplier);
    assert_int_equal(info->rows, ROWS);
    assert_int_equal(info->cols, COLS);
    assert_string_equal(info->origin, "default");
    assert_string_equal(frt_context_device(context), "cpu");
    frt_multiplier_free(multiplier);
    frt_context_close(context);
}

static void alpha_zero_only_scales_c(void **state)
{
    (void)state;
    frt_context *context = open_or_skip("cpu");
    frt_multiplier *multiplier = create(context, 0, 2);
    operands data;
    fill(&data, 1, 5);
    assert_int_equal(frt_multiplier_apply_host(multiplier, N, data.b, LDB, data.c, LDC, NULL),
                     FRT_OK);
    assert_int_equal(count_wrong(&data, 0, 10), 0);
    frt_multiplier_free(multiplier);
    frt_context_close(context);
}

static void expect_refusal(frt_status status, const frt_error *err, const char *words)
{
    assert_int_equal(status, FRT_EINPUT);
    if (!strstr(err->message, words))
        fail_msg("'%s' is not in '%s'", words, err->message);
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    frt_error err;
    frt_context *context = NULL;
    expect_refusal(frt_context_open(NULL, "cudaa", &context, &err), &err, "did you mean 'cuda'");
    expect_refusal(frt_context_open("LICENSE", "cpu", &context, &err), &err, "LICENSE");
    assert_null(context);

    context = open_or_skip("cpu");
    frt_multiplier *out = NULL;
    const double holed[] = {1, NAN};
    expect_refusal(frt_multiplier_create(context, holed, 1, 2, FRT_F64, 1, 0, N, &out, &err), &err,
                   "A[0][1]");
    expect_refusal(frt_multiplier_create(context, holed, 0, 2, FRT_F64, 1, 0, N, &out, &err), &err,
                   "0 x 2");
    expect_refusal(frt_multiplier_create(context, holed, 1, 1, FRT_F64, NAN, 0, N, &out, &err),
                   &err, "alpha");
    expect_refusal(frt_multiplier_load(context, "hex-p3-m9", FRT_F64, 1, 0, N, &out, &err), &err,
                   "hex-p3-m9");
    assert_null(out);

    frt_multiplier *multiplier = create(context, 1, 0);
    operands data = {0};
    expect_refusal(frt_multiplier_apply(multiplier, N, data.b, N - 1, data.c, LDC, NULL, &err),
                   &err, "ldb 36");
    expect_refusal(frt_multiplier_apply(multiplier, N, data.b, LDB, NULL, LDC, NULL, &err), &err,
                   "NULL");
    assert_int_equal(frt_multiplier_apply(multiplier, 0, NULL, 0, NULL, 0, NULL, NULL), FRT_OK);
    frt_multiplier_free(multiplier);
    frt_context_close(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_DEVICE(threads_apply_to_padded_host_rows, "cpu", NULL),
        ON_DEVICE(threads_apply_to_padded_host_rows, "opencl", NULL),
        ON_DEVICE(threads_apply_to_padded_host_rows, "cuda", NULL),
        cmocka_unit_test(beta_zero_never_reads_c),
        cmocka_unit_test(alpha_zero_only_scales_c),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
