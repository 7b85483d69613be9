#include "models/roofline.h"

#include <math.h>
#include <string.h>

#include "kernels/base/memory.h"
#include "models/measure.h"

/* Beyond the noise of two measurements. */
static const double beating_margin = 1.05;

frt_status frt_work_count(const frt_graph *graph, double elements, frt_work *out, frt_error *err)
{
    frt_counts counts = {0};
    FRT_TRY(frt_graph_count(graph, &counts, err));
    *out = (frt_work){
        .precision = graph->precision,
        .flops = elements * counts.flops,
        .bytes = elements * (counts.bytes_read + counts.bytes_written),
        .pointwise_flops = elements * (counts.flops - counts.matrix_flops),
        .bytes_written = elements * counts.bytes_written,
    };
    return FRT_OK;
}

frt_work frt_work_scaled(const frt_work *work, double factor)
{
    return (frt_work){work->precision, factor * work->flops, factor * work->bytes,
                      factor * work->bytes_written, factor * work->pointwise_flops};
}

static const frt_level *memory_of(const frt_calibration *calibration)
{
    return &calibration->levels[calibration->nlevels - 1];
}

double frt_copy_bandwidth(const frt_calibration *calibration)
{
    return memory_of(calibration)->rates[FRT_COPY].value;
}

/* Without a vendor's GEMM, the tensor cores that it would run on stand for it. */
double frt_peak_flops(const frt_calibration *calibration, frt_precision precision)
{
    const frt_estimate *peaks = calibration->peaks[precision];
    frt_arithmetic matrix_unit = isnan(peaks[FRT_GEMM].value) ? FRT_TENSOR : FRT_GEMM;
    return fmax(peaks[FRT_FMA].value, peaks[matrix_unit].value);
}

double frt_floor_seconds(const frt_calibration *calibration, const frt_work *work)
{
    return fmax(work->bytes / frt_copy_bandwidth(calibration),
                work->flops / frt_peak_flops(calibration, work->precision));
}

double frt_roofline_fraction(const frt_calibration *calibration, const frt_work *work,
                             double seconds)
{
    double least = frt_floor_seconds(calibration, work);
    return least > 0 && seconds > 0 ? least / seconds : NAN;
}

/* A GPU empties its L1 caches between launches. */
static bool lasts(const frt_calibration *calibration, const frt_level *level)
{
    return !calibration->device.is_gpu || strcmp(level->name, "L1") != 0;
}

const frt_level *frt_level_holding(const frt_calibration *calibration, double bytes)
{
    const frt_level *level = calibration->levels;
    while (level < memory_of(calibration) &&
           !(lasts(calibration, level) && bytes <= level->capacity))
        level++;
    return level;
}

/* Equal reads and writes go at the copy's rate, and the rest of either at its own. */
static double seconds_per_byte(const frt_level *level, const frt_work *work)
{
    double copy = level->rates[FRT_COPY].value;
    if (isnan(copy))
        copy = level->rates[FRT_READ].value;
    double written = fmin(1, work->bytes_written / work->bytes);
    double alone = level->rates[written > 0.5 ? FRT_WRITE : FRT_READ].value;
    if (isnan(work->bytes_written) || !(work->bytes > 0) || isnan(alone))
        return 1 / copy;
    double unpaired = fabs(2 * written - 1);
    return unpaired / alone + (1 - unpaired) / copy;
}

/* A knee is no step: around it, a share of the bytes comes from either side. */
double frt_traffic_seconds(const frt_calibration *calibration, const frt_work *work)
{
    if (!(work->bytes > 0))
        return 0;
    double per_byte = seconds_per_byte(memory_of(calibration), work);
    for (int i = calibration->nlevels - 2; i >= 0; i--) {
        const frt_level *level = &calibration->levels[i];
        double hits = 1 / (1 + pow(work->bytes / level->capacity, 4));
        double own = seconds_per_byte(level, work);
        if (lasts(calibration, level) && hits > 0 && own > 0)
            per_byte += hits * (own - per_byte);
    }
    return work->bytes * per_byte;
}

double frt_arithmetic_seconds(const frt_calibration *calibration, const frt_work *work)
{
    double peak = frt_peak_flops(calibration, work->precision);
    double fma_peak = fmin(peak, calibration->peaks[work->precision][FRT_FMA].value);
    double pointwise = fmin(fmax(work->pointwise_flops, 0), work->flops);
    return fmax(0, pointwise / fma_peak + (work->flops - pointwise) / peak);
}

const char *frt_bound_name(const frt_calibration *calibration, const frt_work *work)
{
    double traffic = frt_traffic_seconds(calibration, work);
    double arithmetic = frt_arithmetic_seconds(calibration, work);
    if (calibration->launch.value > fmax(traffic, arithmetic))
        return "launch";
    return arithmetic > traffic ? "arithmetic" : frt_level_holding(calibration, work->bytes)->name;
}

/* No mix of reads and writes beats the best of the three rates. */
static double level_ceiling(const frt_level *level)
{
    double most = NAN;
    for (int traffic = 0; traffic < FRT_TRAFFICS; traffic++)
        most = fmax(most, fmax(level->rates[traffic].value, level->rates[traffic].high));
    return most;
}

static double arithmetic_ceiling(const frt_calibration *calibration, frt_precision precision)
{
    double most = NAN;
    for (int unit = 0; unit < FRT_ARITHMETICS; unit++)
        most = fmax(most, calibration->peaks[precision][unit].value);
    return most;
}

/* The level that must have served the kernel, or -1 if a cache could have served part of it. */
static int serving_level(const frt_calibration *calibration, double bytes)
{
    const frt_device_info *info = &calibration->device;
    int index = (int)(frt_level_holding(calibration, bytes) - calibration->levels);
    double above = index > 0 ? calibration->levels[index - 1].capacity : 0;
    if (index == calibration->nlevels - 1) {
        double units = info->is_gpu ? 1 : info->units;
        above = fmax(above, (double)info->cache_bytes[1] * units + (double)info->cache_bytes[2]);
    }
    return bytes >= 3 * above ? index : -1;
}

/* A ceiling that measuring again did not lift is not measured a third time for the same rate. */
static bool is_news(const frt_calibration *calibration, const frt_beaten *event)
{
    if (!(event->rate > beating_margin * event->before))
        return false;
    for (int i = 0; i < calibration->nbeaten; i++) {
        const frt_beaten *old = &calibration->beaten[i];
        if (strcmp(old->ceiling, event->ceiling) == 0 && event->rate <= beating_margin * old->rate)
            return false;
    }
    return true;
}

static void flag(frt_calibration *calibration, const frt_beaten *event, const char *unit,
                 const frt_warnings *warnings, bool *changed)
{
    if (calibration->nbeaten == FRT_MAX_BEATEN)
        memmove(calibration->beaten, calibration->beaten + 1,
                sizeof *event * (size_t)--calibration->nbeaten);
    calibration->beaten[calibration->nbeaten++] = *event;
    frt_calibration_remember(calibration);
    *changed = true;
    bool mended = event->rate <= beating_margin * event->after;
    frt_warn(warnings,
             "%s ran at %.4g %s, above the %s ceiling of %.4g; measured again, it is %.4g%s",
             event->kernel, 1e-9 * event->rate, unit, event->ceiling, 1e-9 * event->before,
             1e-9 * event->after,
             mended ? "" : ", so the kernel does less than is counted, or the device is busy");
}

frt_status frt_calibration_audit(frt_device *device, frt_calibration *calibration,
                                 const char *kernel, const frt_work *work, double seconds,
                                 const frt_warnings *warnings, bool *changed, frt_error *err)
{
    *changed = false;
    frt_beaten event = {.rate = work->flops / seconds,
                        .before = arithmetic_ceiling(calibration, work->precision)};
    frt_format(event.kernel, sizeof event.kernel, "%s", kernel);
    frt_format(event.ceiling, sizeof event.ceiling, "%s peak", frt_precision_name(work->precision));
    if (is_news(calibration, &event)) {
        FRT_TRY(frt_measure_peaks(device, work->precision, calibration, err));
        event.after = arithmetic_ceiling(calibration, work->precision);
        flag(calibration, &event, "GFLOP/s", warnings, changed);
    }

    int index = serving_level(calibration, work->bytes);
    if (index < 0)
        return FRT_OK;
    frt_level *level = &calibration->levels[index];
    event.rate = work->bytes / seconds;
    event.before = level_ceiling(level);
    frt_format(event.ceiling, sizeof event.ceiling, "%s", level->name);
    if (is_news(calibration, &event)) {
        double footprint = level == memory_of(calibration) ? 0 : work->bytes;
        FRT_TRY(frt_measure_level_again(device, level, footprint, err));
        event.after = level_ceiling(level);
        flag(calibration, &event, "GB/s", warnings, changed);
    }
    return FRT_OK;
}
