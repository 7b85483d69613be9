/* The layers under the report's figures: quantities, users' text, axes and label placement. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "kernels/base/csv.h"
#include "kernels/base/random.h"
#include "reports/plot/axis.h"
#include "reports/plot/layout.h"
#include "reports/plot/markup.h"

#include <cmocka.h>

static void quantities_round_into_the_next_prefix(void **state)
{
    (void)state;
    static const struct {
        double value;
        frt_unit unit;
        const char *text;
    } cases[] = {
        {4.25e12, FRT_UNIT_BYTE_RATE, "4.25 TB/s"},
        {999.7e9, FRT_UNIT_BYTE_RATE, "1.00 TB/s"},
        {9.9999e-4, FRT_UNIT_SECONDS, "1.00 ms"},
        {99.99e-6, FRT_UNIT_SECONDS, "100 µs"},
        {0, FRT_UNIT_SECONDS, "0 s"},
        {48, FRT_UNIT_BYTES, "48 B"},
        {1 << 24, FRT_UNIT_BYTES, "16.0 MiB"},
        {1234567, FRT_UNIT_COUNT, "1,234,567"},
        {0.876, FRT_UNIT_PERCENT, "88%"},
        {0.004, FRT_UNIT_PERCENT, "0.4%"},
        {NAN, FRT_UNIT_FLOPS, "–"},
        {1e300, FRT_UNIT_COUNT, "1e+300"},
    };
    for (int i = 0; i < FRT_COUNT(cases); i++)
        assert_string_equal(frt_quantity(cases[i].value, cases[i].unit).text, cases[i].text);
}

static void csv_cells_stay_text(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"plain", "plain"},
                                           {"", ""},
                                           {"a,\"b\"", "\"a,\"\"b\"\"\""},
                                           {"=SUM(A1)", "'=SUM(A1)"},
                                           {"\t@x", "\"'\t@x\""}};
    for (int i = 0; i < FRT_COUNT(cases); i++) {
        frt_text cell = {0};
        frt_csv_text(&cell, cases[i][0]);
        assert_string_equal(frt_text_string(&cell), cases[i][1]);
        frt_text_free(&cell);
    }
}

static void shortened_text_fits_and_keeps_whole_characters(void **state)
{
    (void)state;
    static const char *const pieces[] = {"i", "W", "é", "漢", "😀"};
    frt_random random = {1};
    for (int round = 0; round < 500; round++) {
        frt_text text = {0}, escaped = {0};
        for (uint64_t left = frt_random_below(&random, 200); left > 0; left--)
            frt_text_add(&text, "%s", pieces[frt_random_below(&random, FRT_COUNT(pieces))]);
        char label[FRT_LABEL_SIZE];
        double width = frt_random_between(&random, 20, 900);
        frt_markup_shorten(frt_text_string(&text), 11, width, label);
        assert_true(frt_markup_width(label, 11) <= width);
        frt_markup_escape(&escaped, label);
        assert_string_equal(frt_text_string(&escaped), label);
        frt_text_free(&text);
        frt_text_free(&escaped);
    }
}

static void every_axis_has_ticks_and_holds_its_data(void **state)
{
    (void)state;
    frt_random random = {2};
    for (int round = 0; round < 2000; round++) {
        frt_axis axis = {.logarithmic = round % 2, .from = 0, .to = 100};
        double low = pow(10, frt_random_between(&random, -12, 12));
        double high = low * pow(10, pow(frt_random_between(&random, 0, 3), 3));
        const double values[] = {low, high, NAN, INFINITY, -1};
        for (int i = 0; i < FRT_COUNT(values); i++)
            frt_axis_include(&axis, values[i]);
        frt_axis_settle(&axis, 6);
        assert_in_range(axis.nticks, 2, 9);
        assert_true(frt_axis_pixel(&axis, low) >= 0 && frt_axis_pixel(&axis, high) < 100);
    }
}

static void labels_avoid_each_other_and_a_slanted_line(void **state)
{
    (void)state;
    enum { WIDTH = 60, HEIGHT = 14, SIDE = 300, TRIES = 200 };
    frt_layout layout = {.high = {SIDE, SIDE}};
    frt_layout_take(&layout, frt_area_of_line((frt_spot){0, 0}, (frt_spot){SIDE, SIDE}, 1));
    frt_random random = {3};
    frt_spot centres[TRIES];
    int placed = 0;
    for (int i = 0; i < TRIES; i++) {
        frt_spot point = {frt_random_between(&random, 0, SIDE),
                          frt_random_between(&random, 0, SIDE)};
        frt_area area;
        if (!frt_layout_near(&layout, point, INFINITY, WIDTH, HEIGHT, &area))
            continue;
        frt_spot at = area.centre;
        assert_true(2 * fabs(at.x - at.y) >= WIDTH + HEIGHT);
        assert_true(2 * at.x >= WIDTH && 2 * (SIDE - at.x) >= WIDTH);
        for (int j = 0; j < placed; j++)
            assert_true(fabs(at.x - centres[j].x) >= WIDTH || fabs(at.y - centres[j].y) >= HEIGHT);
        centres[placed++] = at;
    }
    assert_in_range(placed, 30, SIDE * SIDE / (WIDTH * HEIGHT));
    frt_layout_free(&layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_round_into_the_next_prefix),
        cmocka_unit_test(csv_cells_stay_text),
        cmocka_unit_test(shortened_text_fits_and_keeps_whole_characters),
        cmocka_unit_test(every_axis_has_ticks_and_holds_its_data),
        cmocka_unit_test(labels_avoid_each_other_and_a_slanted_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
