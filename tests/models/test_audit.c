/* A ceiling that a kernel beats is flagged and measured again. */
#include <stdlib.h>

#include "models/roofline.h"
#include "tests/support/checks.h"

typedef struct audit {
    frt_device *device;
    frt_calibration calibration;
    char warning[512];
} audit;

static void keep_warning(void *context, const char *message)
{
    audit *it = context;
    frt_format(it->warning, sizeof it->warning, "%s", message);
}

/* Ceilings far below any real cpu's. With no cache, nobody else gets to see them. */
static int set_up(void **state)
{
    setenv("FRTUNE_CACHE", "/dev/null/none", 1);
    audit *it = calloc(1, sizeof *it);
    *state = it;
    if (!it || frt_device_open("cpu", &it->device, NULL) != FRT_OK)
        return -1;
    frt_calibration_start(&it->calibration, frt_device_describe(it->device));
    it->calibration.levels[0].rates[FRT_COPY] = frt_estimate_given(1e5);
    it->calibration.peaks[FRT_F64][FRT_FMA] = frt_estimate_given(1e5);
    return 0;
}

static int tear_down(void **state)
{
    audit *it = *state;
    frt_device_close(it->device);
    free(it);
    return 0;
}

static bool changes(audit *it, double flops, double bytes, double seconds)
{
    bool changed = false;
    frt_work work = {FRT_F64, flops, bytes, NAN, 0};
    frt_warnings warnings = {keep_warning, it};
    assert_succeeds(frt_calibration_audit(it->device, &it->calibration, "swift", &work, seconds,
                                          &warnings, &changed, &err));
    return changed;
}

static void memory_is_measured_again(void **state)
{
    audit *it = *state;
    assert_false(changes(it, 0, 1e11, 1e6));
    assert_false(changes(it, 0, 1e3, 1e-6)); /* a cache could have served it */
    assert_true(changes(it, 0, 1e11, 1e5));
    assert_non_null(strstr(it->warning, "swift ran at 0.001 GB/s, above the memory ceiling"));
    assert_true(frt_copy_bandwidth(&it->calibration) > 1e6);
    assert_int_equal(it->calibration.nbeaten, 1);
    assert_false(changes(it, 0, 1e11, 1e5));
}

static void a_peak_that_stays_beaten_is_flagged_once(void **state)
{
    audit *it = *state;
    assert_true(changes(it, 1e18, 0, 1));
    assert_non_null(strstr(it->warning, "less than is counted"));
    assert_string_equal(it->calibration.beaten[0].ceiling, "f64 peak");
    assert_true(it->calibration.beaten[0].after > 1e6);
    assert_false(changes(it, 1e18, 0, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(memory_is_measured_again, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_peak_that_stays_beaten_is_flagged_once, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
