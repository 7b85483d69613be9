#include "models/calibration.h"

#include <math.h>
#include <time.h>

#include "kernels/base/clock.h"
#include "kernels/device/cache.h"
#include "models/measure.h"

static const char cache_kind[] = "calibrations";

const char *frt_traffic_name(frt_traffic traffic)
{
    static const char *const names[FRT_TRAFFICS] = {"read", "write", "copy"};
    return names[traffic];
}

const char *frt_arithmetic_name(frt_arithmetic unit)
{
    static const char *const names[FRT_ARITHMETICS] = {"scalar", "fma", "tensor", "gemm"};
    return names[unit];
}

const char *frt_direction_name(frt_direction direction)
{
    return direction == FRT_UPLOAD ? "upload" : "download";
}

const char *frt_residence_name(frt_residence residence)
{
    static const char *const names[FRT_RESIDENCES] = {"device", "managed", "managed_cold",
                                                      "mapped"};
    return names[residence];
}

void frt_calibration_start(frt_calibration *calibration, const frt_device_info *device)
{
    const frt_estimate unknown = frt_estimate_unknown();
    const frt_cost unknown_cost = {.latency = unknown, .bandwidth = unknown};
    *calibration = (frt_calibration){
        .device = *device,
        .created = NAN,
        .seconds = NAN,
        .nlevels = 1,
        .levels = {{"memory", NAN, {unknown, unknown, unknown}}},
        .launch = unknown,
        .transfers = {{unknown_cost, unknown_cost}, {unknown_cost, unknown_cost}},
        .pinning = unknown_cost,
    };
    for (int unit = 0; unit < FRT_ARITHMETICS; unit++)
        calibration->peaks[FRT_F64][unit] = calibration->peaks[FRT_F32][unit] = unknown;
    frt_counters_none(&calibration->counters, "they have not been checked");
}

static frt_hash key_of(const frt_device_info *device)
{
    frt_hash key = frt_hash_start();
    frt_hash_int(&key, FRT_CALIBRATION_VERSION);
    frt_hash_string(&key, device->backend);
    frt_hash_string(&key, device->name);
    frt_hash_string(&key, device->compiler);
    frt_hash_string(&key, device->driver);
    frt_hash_int(&key, device->threads > 0 ? device->threads : device->units);
    for (int level = 0; level < FRT_COUNT(device->cache_bytes); level++)
        frt_hash_int(&key, (int64_t)device->cache_bytes[level]);
    return key;
}

bool frt_calibration_recall(const frt_device_info *device, frt_calibration *out)
{
    frt_hash key = key_of(device);
    frt_text text = {0};
    bool found = frt_cache_get(cache_kind, &key, &text) &&
                 frt_calibration_read(frt_text_string(&text), out, NULL) == FRT_OK;
    if (found)
        out->device = *device;
    frt_text_free(&text);
    return found;
}

void frt_calibration_remember(const frt_calibration *calibration)
{
    frt_hash key = key_of(&calibration->device);
    frt_text text = {0};
    if (frt_calibration_write(calibration, &text, NULL) == FRT_OK)
        frt_cache_put(cache_kind, &key, text.data, text.length);
    frt_text_free(&text);
}

static frt_status announce(const frt_calibrate_options *options, double fraction, const char *step,
                           frt_error *err)
{
    if (options->progress && !options->progress(options->context, fraction, step))
        return frt_fail(err, FRT_ERUN, "interrupted while calibrating");
    return FRT_OK;
}

/* Arithmetic goes first: it brings an idle GPU's clock up. */
static frt_status measure_all(frt_device *device, const frt_calibrate_options *options,
                              frt_calibration *out, frt_error *err)
{
    FRT_TRY(announce(options, 0, "f32 arithmetic", err));
    FRT_TRY(frt_measure_peaks(device, FRT_F32, out, err));
    FRT_TRY(announce(options, 0.15, "f64 arithmetic", err));
    FRT_TRY(frt_measure_peaks(device, FRT_F64, out, err));
    FRT_TRY(announce(options, 0.3, "memory", err));
    FRT_TRY(frt_measure_memory(device, out, err));
    if (out->device.is_gpu) {
        FRT_TRY(announce(options, 0.75, "transfers", err));
        FRT_TRY(frt_measure_transfers(device, out, err));
    }
    FRT_TRY(announce(options, 0.95, "counters", err));
    return frt_counters_check(device, &out->counters, err);
}

frt_status frt_calibrate(frt_device *device, const frt_calibrate_options *options,
                         frt_calibration *out, frt_error *err)
{
    static const frt_calibrate_options quick = {0};
    if (!options)
        options = &quick;
    const frt_device_info *info = frt_device_describe(device);
    if (!options->again && frt_calibration_recall(info, out) && (out->full || !options->full))
        return FRT_OK;

    double started = frt_now();
    frt_calibration_start(out, info);
    out->full = options->full;
    out->measured = true;
    frt_status st = measure_all(device, options, out, err);
    if (st != FRT_OK) {
        frt_error_prefix(err, "calibrating %s", info->spec);
        return st == FRT_UNFIT ? FRT_EDEVICE : st;
    }
    out->created = (double)time(NULL);
    out->seconds = frt_now() - started;
    frt_calibration_remember(out);
    return FRT_OK;
}
