/* A ceiling that a kernel beats is flagged and measured again. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "models/audit.h"
#include "models/measure.h"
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

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static bool changes(audit *it, double flops, double bytes, double seconds)
{
    bool changed = false;
    frt_work work = {.elements = 1, .flops = flops, .bytes = bytes, .bytes_written = bytes / 2};
    frt_warnings warnings = {keep_warning, it};
    assert_succeeds(frt_calibration_audit(it->device, &it->calibration,
                                          &(frt_audited){"swift", &work, seconds}, &warnings,
                                          &changed, &err));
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

static void so_is_a_cache(void **state)
{
    audit *it = *state;
    frt_calibration *calibration = &it->calibration;
    calibration->levels[calibration->nlevels++] = calibration->levels[0];
    frt_format(calibration->levels[0].name, sizeof calibration->levels[0].name, "L1");
    calibration->levels[0].capacity = 1 << 14;
    assert_true(changes(it, 0, 1e3, 1e-6));
    assert_non_null(strstr(it->warning, "above the L1 ceiling"));
    assert_true(calibration->levels[0].rates[FRT_COPY].value > 1e6);
    assert_true(frt_copy_bandwidth(calibration) == 1e5);
}

/* As the first release measured it: no caches, no updates and no special functions. */
static void an_old_calibration_keeps_what_it_has_and_gains_the_rest(void **state)
{
    audit *it = *state;
    char cache[] = "/tmp/frtune-test-XXXXXX";
    assert_non_null(mkdtemp(cache));
    setenv("FRTUNE_CACHE", cache, 1);
    it->calibration.full = true;
    frt_sweep_add(&it->calibration.sweeps[FRT_COPY], 1024, 0.5);
    frt_calibration_remember(&it->calibration);
    assert_false(frt_calibration_serves(&it->calibration));

    frt_calibration now;
    assert_succeeds(frt_calibrate(it->device, NULL, &now, &err));
    assert_true(now.full && now.sweeps[FRT_COPY].seconds[0] == 0.5);
    assert_true(frt_calibration_is_complete(&now) && now.specials[FRT_F64][FRT_FUNCTION].value > 0);
    const frt_counter_check *clock = &now.counters.events[FRT_CPU_NANOSECONDS];
    assert_true(now.counters.source[0] ? clock->trusted || clock->reason[0]
                                       : now.counters.reason[0]);
    assert_int_equal(now.nlevels > 1, now.device.cache_bytes[0] > 0);
    assert_int_equal(nftw(cache, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void a_launch_takes_no_longer_than_the_quickest_kernel(void **state)
{
    audit *it = *state;
    it->calibration.launch = frt_estimate_given(1);
    it->calibration.device.language = FRT_CUDA; /* or a kernel this small needs no launch */
    assert_true(changes(it, 0, 1e-9, 1e-12));
    assert_true(it->calibration.launch.low == 1e-12);
    assert_null(strstr(it->warning, "less than is counted"));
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
        cmocka_unit_test_setup_teardown(so_is_a_cache, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_old_calibration_keeps_what_it_has_and_gains_the_rest,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_launch_takes_no_longer_than_the_quickest_kernel, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_peak_that_stays_beaten_is_flagged_once, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
