/* Reading cases: the syntax of .ini files, expressions, and their limits. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "solver/case/ini.h"
#include "tests/support/ini_case.h"

static void test_settings_reach_the_struct(void **state)
{
    (void)state;
    reading result = read_changed("controller = none", "controller = pi\natol = 1e-6\nrtol = 1e-5");
    const frt_case *setup = &result.setup;
    assert_int_equal(result.status, FRT_OK);
    assert_string_equal(frt_text_string(&result.warnings), "");
    assert_true(setup->viscous && setup->adaptive && !setup->uniform_norm);
    assert_true(setup->order == 2 && setup->nvars == 4 && setup->ldg_beta == 0.5);
    assert_true(setup->atol == 1e-6 && setup->controller.safety == 0.8 && setup->dt_min == 1e-12);
    release(&result);
}

static void test_schemes_meet_their_order_conditions(void **state)
{
    (void)state;
    const char *const names[] = {"rk4\n", "rk34\n", "rk45\n"};
    for (int i = 0; i < FRT_COUNT(names); i++) {
        reading result = read_changed("rk45\n", names[i]);
        const frt_scheme *scheme = &result.setup.scheme;
        assert_true(scheme->order >= 3);
        for (int power = 0; power < scheme->order; power++) {
            double sum = 0;
            double estimate = 0;
            for (int stage = 0; stage < scheme->stages; stage++) {
                sum += scheme->b[stage] * pow(scheme->c[stage], power);
                estimate += scheme->e[stage] * pow(scheme->c[stage], power);
            }
            assert_true(fabs(sum - 1.0 / (power + 1)) < 1e-14);
            assert_true(power == scheme->order - 1 || fabs(estimate) < 1e-14);
        }
        release(&result);
    }
}

static void test_expressions_have_their_values(void **state)
{
    (void)state;
    const struct {
        const char *text;
        double value;
    } examples[] = {
        {"rho = 1/20", 0.05},
        {"rho = 2 + 3*x - y/2/3", 7.5},
        {"rho = 9 - x - -y", 10},
        {"rho = 1.e1 + .5 + 2E-1", 10.7},
        {"rho = pow(x, 3) + pow(y, -2) + pow(x, 0.5)", 8 + 1.0 / 9 + M_SQRT2},
        {"rho = max(x, y)*min(x, y) + abs(-gamma) + atan2(x, x)", 7.4 + M_PI / 4},
        {"rho = exp(log(x)) + sqrt(y*y) + cos(pi) + tanh(0) + 4", 8},
        {"rho = fabs(-x) + fmin(x, y)*fmax(x, y) + hypot(y, 4) + cbrt(-8) + log10(1e3)", 14},
        {"rho = cosh(x) - sinh(x) + erf(x) + erfc(x) + M_PI/M_PI_2", exp(-2) + 3},
        {"rho = 9 + floor(-x/y) + ceil(x/y) + trunc(-y/x) + round(-2.5) + round(0.49)", 5},
        {"rho = log2(8) + exp2(x) + asinh(-x) + acosh(y + 1) + atanh(x/4)",
         7 - asinh(2) + acosh(4) + atanh(0.5)},
        /* As Python has them, which is not as C's fmod does. */
        {"rho = -7 %% y + 10*(7 % -y + y) + 100*(y + fmod(-7, y))", 2 + 10 + 200},
        {"rho = 9 + -7//x + 10*(1 // 0.1) + 2*y%%4//x", 5 + 90 + 1},
        {"rho: x ; a comment", 2},
        {"rho = x\n  # between\n\n  + y", 5},
        {"rho = 2*%(a)s\nb = y\na = x + %(b)s", 7},
    };
    for (int i = 0; i < FRT_COUNT(examples); i++) {
        reading result = read_changed("rho = 1", examples[i].text);
        assert_string_equal(frt_text_string(&result.warnings), "");
        assert_true(fabs(density(&result) - examples[i].value) < 1e-14);
    }
}

static void test_keys_come_from_the_default_section(void **state)
{
    (void)state;
    reading result =
        read_changed("[soln-ics]\nrho = 1", "[DEFAULT]\nk = x*y\n[soln-ics]\nrho = %(k)s");
    assert_string_equal(frt_text_string(&result.warnings), "");
    assert_true(density(&result) == 6);
}

static void test_files_as_people_save_them(void **state)
{
    (void)state;
    const char *const line_ends[] = {"\r\n", "\r", " \t\n", "\xc2\xa0\n\n"};
    for (int i = 0; i < FRT_COUNT(line_ends); i++) {
        frt_text text = {0};
        frt_text_add(&text, "\xef\xbb\xbf");
        for (const char *at = GOOD; *at; at++)
            frt_text_add(&text, "%.*s", *at == '\n' ? 8 : 1, *at == '\n' ? line_ends[i] : at);
        reading result = read_bytes(text.data, text.length);
        assert_true(density(&result) == 1);
        frt_text_free(&text);
    }
    char wide[1024] = "\xff\xfe";
    for (size_t i = 0; GOOD[i]; i++)
        wide[2 * i + 2] = GOOD[i];
    reading result = read_bytes(wide, 2 * strlen(GOOD) + 2);
    assert_true(density(&result) == 1);
}

static reading read_pasted(const char *constant, const char *expression)
{
    frt_text text = {0};
    frt_text_add(&text, "[constants]\nUin = %s\n%s", constant, strchr(GOOD, '\n') + 1);
    frt_text_add(&text, "[solver-plugin-source]\nrho = %s\nrhou = 0\nrhov = 0\nE = 0", expression);
    reading result = read_bytes(text.data, text.length);
    frt_text_free(&text);
    return result;
}

static void test_a_constant_is_pasted_only_where_brackets_change_nothing(void **state)
{
    (void)state;
    const char *const ambiguous[][2] = {
        {"0.05+0.05", "2*Uin"}, {"1 - y", "Uin / 2"}, {"1+y", "1 - Uin"}, {"1+y", "2*+Uin"},
        {"1/3", "2/Uin"},       {"(1)*y", "2%%Uin"},  {"y%%2", "-Uin"},   {"1e-3-y", "Uin*y"},
    };
    const char *const plain[][2] = {
        {"0.05+0.05", "Uin"}, {"1+y", "2 + Uin - y"},  {"1+y", "2*(Uin)"},  {"1/3", "2*Uin/y"},
        {"(1+y)", "2/Uin"},   {"sqrt(1+y)", "-Uin*2"}, {"-1e-3*y", "-Uin"}, {"1+y", "max(Uin, 2)"},
    };
    for (int i = 0; i < FRT_COUNT(ambiguous); i++)
        expect_refusal(read_pasted(ambiguous[i][0], ambiguous[i][1]),
                       "rho: has two readings, since PyFR pastes in the constant Uin = ");
    for (int i = 0; i < FRT_COUNT(plain); i++) {
        reading result = read_pasted(plain[i][0], plain[i][1]);
        assert_string_equal(frt_text_string(&result.warnings), "");
        assert_true(density(&result) == 1);
    }
}

static void expect_limit(frt_text *density_line, const char *words)
{
    expect_refusal(read_changed("rho = 1", density_line->data), words);
    frt_text_free(density_line);
}

static void test_limits_hold(void **state)
{
    (void)state;
    frt_text text = {0};
    frt_text_add(&text, "rho = ");
    for (int i = 0; i < 5000; i++)
        frt_text_add(&text, "(");
    expect_limit(&text, "nested more than the limit of 100");

    frt_text_add(&text, "rho = 1");
    for (int i = 0; i < 20000; i++)
        frt_text_add(&text, "+1");
    expect_limit(&text, "limit of 20000 terms");

    frt_text_add(&text, "rho = %%(a30)s\na0 = 1+");
    for (int i = 1; i <= 30; i++)
        frt_text_add(&text, "\na%d = %%(a%d)s%%(a%d)s", i, i - 1, i - 1);
    expect_limit(&text, "too long once expanded");

    frt_text_add(&text, "rho = %%(a0)s");
    for (int i = 0; i < 100; i++)
        frt_text_add(&text, "\na%d = %%(a%d)s", i, i + 1);
    expect_limit(&text, "nested more than the limit of 32");

    frt_text_add(&text, "rho = 1%*s", FRT_INI_MAX_BYTES, "");
    expect_limit(&text, "larger than the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_settings_reach_the_struct),
        cmocka_unit_test(test_schemes_meet_their_order_conditions),
        cmocka_unit_test(test_expressions_have_their_values),
        cmocka_unit_test(test_keys_come_from_the_default_section),
        cmocka_unit_test(test_files_as_people_save_them),
        cmocka_unit_test(test_a_constant_is_pasted_only_where_brackets_change_nothing),
        cmocka_unit_test(test_limits_hold),
    };
    return cmocka_run_group_tests(tests, make_case_mesh, free_case_mesh);
}
