#include "models/calibration.h"

#include <math.h>
#include <time.h>

#include "kernels/base/clock.h"
#include "kernels/device/cache.h"
#include "models/busy.h"
#include "models/measure.h"

static const char cache_kind[] = "calibrations";

/* Of a rate's samples around it, from which the device cannot have been idle. */
static const double busy_scatter = 0.2;
static const double rest_seconds = 60;
enum { MOST_RESTS = 10 };

const char *frt_traffic_name(frt_traffic traffic)
{
    static const char *const names[FRT_TRAFFICS] = {"read", "write", "copy", "update"};
    return names[traffic];
}

const char *frt_arithmetic_name(frt_arithmetic unit)
{
    static const char *const names[FRT_ARITHMETICS] = {"scalar", "fma", "tensor", "gemm"};
    return names[unit];
}

const char *frt_special_name(frt_special kind)
{
    return kind == FRT_QUOTIENT ? "quotient" : "exp";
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
    const frt_transfer_cost unknown_cost = {.latency = unknown, .bandwidth = unknown};
    *calibration = (frt_calibration){
        .device = *device,
        .created = NAN,
        .seconds = NAN,
        .nlevels = 1,
        .levels = {{"memory", NAN, {unknown, unknown, unknown, unknown}}},
        .specials = {{unknown, unknown}, {unknown, unknown}},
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
    frt_calibration kept;
    if (calibration->busy && frt_calibration_recall(&calibration->device, &kept) && !kept.busy &&
        frt_calibration_is_complete(&kept))
        return;
    frt_hash key = key_of(&calibration->device);
    frt_text text = {0};
    if (frt_calibration_write(calibration, &text, NULL) == FRT_OK)
        frt_cache_put(cache_kind, &key, text.data, text.length);
    frt_text_free(&text);
}

bool frt_calibration_is_complete(const frt_calibration *calibration)
{
    return calibration->levels[calibration->nlevels - 1].rates[FRT_UPDATE].value > 0;
}

bool frt_calibration_serves(const frt_calibration *calibration)
{
    double age = (double)time(NULL) - calibration->created;
    bool rests = age >= 0 && age < rest_seconds * fmin(calibration->retries, MOST_RESTS);
    return frt_calibration_is_complete(calibration) &&
           (!calibration->busy || rests || frt_cores_are_busy(&calibration->device));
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
    out->busy = frt_cores_are_busy(&out->device);
    FRT_TRY(announce(options, 0, "f32 arithmetic", err));
    FRT_TRY(frt_measure_peaks(device, FRT_F32, out, err));
    FRT_TRY(announce(options, 0.15, "f64 arithmetic", err));
    FRT_TRY(frt_measure_peaks(device, FRT_F64, out, err));
    FRT_TRY(announce(options, 0.3, "memory", err));
    FRT_TRY(frt_measure_memory(device, out, err));
    double scatter = fmax(out->levels[out->nlevels - 1].rates[FRT_COPY].residual,
                          out->peaks[FRT_F32][FRT_FMA].residual);
    out->busy = out->busy || scatter > busy_scatter || frt_cores_are_busy(&out->device);
    if (out->device.is_gpu) {
        FRT_TRY(announce(options, 0.75, "transfers", err));
        FRT_TRY(frt_measure_transfers(device, out, err));
    }
    FRT_TRY(announce(options, 0.95, "counters", err));
    return frt_counters_check(device, &out->counters, err);
}

/* A calibration of the first release keeps all that it has, and gains the rest. */
static frt_status complete(frt_device *device, frt_calibration *out, frt_error *err)
{
    bool busy = frt_cores_are_busy(&out->device);
    FRT_TRY(frt_measure_peaks(device, FRT_F32, out, err));
    FRT_TRY(frt_measure_peaks(device, FRT_F64, out, err));
    FRT_TRY(frt_measure_levels_again(device, out, err));
    out->busy = busy || frt_cores_are_busy(&out->device);
    return frt_counters_check(device, &out->counters, err);
}

frt_status frt_calibrate(frt_device *device, const frt_calibrate_options *options,
                         frt_calibration *out, frt_error *err)
{
    static const frt_calibrate_options quick = {0};
    if (!options)
        options = &quick;
    const frt_device_info *info = frt_device_describe(device);
    bool recalled =
        !options->again && frt_calibration_recall(info, out) && (out->full || !options->full);
    if (recalled && frt_calibration_serves(out))
        return FRT_OK;

    double started = frt_now();
    frt_status st = FRT_OK;
    if (recalled && !out->busy) {
        st = complete(device, out, err);
    } else {
        int retries = recalled ? out->retries + 1 : 0;
        frt_calibration_start(out, info);
        out->retries = retries;
        out->full = options->full;
        out->measured = true;
        st = measure_all(device, options, out, err);
    }
    if (st != FRT_OK) {
        frt_error_prefix(err, "calibrating %s", info->spec);
        return st == FRT_UNFIT ? FRT_EDEVICE : st;
    }
    out->created = (double)time(NULL);
    out->seconds = frt_now() - started;
    frt_calibration_remember(out);
    return FRT_OK;
}
