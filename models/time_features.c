#include "models/time_features.h"

#include <math.h>
#include <string.h>

#include "kernels/base/hash.h"

enum {
    CONSTANT,
    ARITHMETIC_SHARE,
    BALANCE,
    WRITTEN_SHARE,
    ROWS,
    IN_CACHE,
    LAUNCH_SHARE,
    SINGLE,
    LENGTH,
    POINTWISE,
    IDLE_THREADS,
    SPILLS,
    REGISTERS,
    SHARED,
    SETTINGS,
    BUCKETS = FRT_VARIANT_FEATURES - SETTINGS
};
_Static_assert((int)IDLE_THREADS == (int)FRT_WORK_FEATURES, "the work's features come first");

enum { WARP = 32, REGISTER_GRAIN = 8, MOST_BLOCKS = 32, RESERVED_SHARED = 1024 };

/* The occupancy from which a multiprocessor hides the latency of memory. */
static const double enough_occupancy = 0.125;

static double resident_blocks(const frt_device_info *device, const frt_candidate *candidate)
{
    const frt_resources *uses = &candidate->resources;
    if (candidate->block_threads < 1 || device->unit_threads < 1)
        return NAN;
    double threads = WARP * ceil((double)candidate->block_threads / WARP);
    double blocks = fmin(MOST_BLOCKS, device->unit_threads / threads);
    if (uses->registers > 0) {
        double registers = REGISTER_GRAIN * ceil((double)uses->registers / REGISTER_GRAIN);
        blocks = fmin(blocks, device->unit_registers / (registers * threads));
    }
    if (uses->shared_bytes > 0)
        blocks = fmin(blocks,
                      (double)device->unit_shared / ((double)uses->shared_bytes + RESERVED_SHARED));
    return fmax(1, floor(blocks));
}

double frt_occupancy(const frt_device_info *device, const frt_candidate *candidate)
{
    double blocks = resident_blocks(device, candidate);
    if (!isnan(blocks) && candidate->blocks > 0 && device->units > 0)
        blocks = fmin(blocks, (double)candidate->blocks / device->units);
    return blocks * candidate->block_threads / device->unit_threads;
}

typedef struct parts {
    double launch, traffic, arithmetic;
    double total;
} parts;

/* Each spilled byte is stored and loaded again by every thread, mostly through the last cache. */
static double spill_seconds(const frt_calibration *calibration, const frt_candidate *candidate)
{
    double threads = (double)candidate->blocks * candidate->block_threads;
    const frt_level *cache =
        &calibration->levels[calibration->nlevels > 1 ? calibration->nlevels - 2 : 0];
    double rate = fmax(cache->rates[FRT_COPY].value, frt_copy_bandwidth(calibration));
    return 2 * fmax(0, candidate->resources.spill_bytes) * threads / rate;
}

static parts time_parts(const frt_calibration *calibration, const frt_candidate *candidate)
{
    const frt_work *work = &candidate->work;
    parts time = {
        .launch = fmax(calibration->launch.value, 0),
        .traffic = frt_traffic_seconds(calibration, work) + spill_seconds(calibration, candidate),
        .arithmetic = frt_arithmetic_seconds(calibration, work),
    };
    /* Traffic and arithmetic overlap, but never wholly where they are alike. */
    double busy = cbrt(pow(time.traffic, 3) + pow(time.arithmetic, 3));
    double starved =
        fmax(1, sqrt(enough_occupancy / frt_occupancy(&calibration->device, candidate)));
    time.total = time.launch + busy * starved;
    return time;
}

double frt_ideal_seconds(const frt_calibration *calibration, const frt_candidate *candidate)
{
    return time_parts(calibration, candidate).total;
}

/* Each is near 0 for a typical large product, and changes by about 1 over its range. */
static void work_features(const frt_calibration *calibration, const frt_candidate *candidate,
                          double *row)
{
    const frt_work *work = &candidate->work;
    parts time = time_parts(calibration, candidate);
    double elements = fmax(1, (double)candidate->elements);
    double values = work->bytes / (double)frt_real_bytes(work->precision) / elements;
    double arithmetic = fmax(0, time.arithmetic / (time.arithmetic + time.traffic));
    double from_memory = work->bytes / frt_copy_bandwidth(calibration);
    double written = work->bytes_written / work->bytes;

    row[CONSTANT] = 1;
    row[ARITHMETIC_SHARE] = arithmetic;
    row[BALANCE] = 4 * arithmetic * (1 - arithmetic);
    row[WRITTEN_SHARE] = isfinite(written) ? 2 * written - 1 : 0;
    row[ROWS] = log2(fmin(fmax(values, 8), 2048) / 128) / 4;
    row[IN_CACHE] = fmax(0, 1 - time.traffic / from_memory);
    row[LAUNCH_SHARE] = sqrt(fmax(0, time.launch / time.total));
    row[POINTWISE] = fmax(0, work->pointwise_flops / work->flops);
    row[SINGLE] = work->precision == FRT_F32;
    row[LENGTH] = log2(fmin(fmax(work->flops / elements, 1024), 1 << 18) / 1024) / 8;
}

/* Each "name=value" has a weight, in a bucket that its hash picks. */
static void setting_features(const char *variant, double *row)
{
    for (const char *next = variant; next && *next;) {
        size_t length = strcspn(next, ",");
        frt_hash hash = frt_hash_start();
        frt_hash_bytes(&hash, next, length);
        row[SETTINGS + (hash.low ^ hash.high) % BUCKETS] += 1;
        next += length + (next[length] == ',');
    }
}

void frt_features(const frt_calibration *calibration, const frt_candidate *candidate,
                  double row[FRT_VARIANT_FEATURES])
{
    const frt_resources *uses = &candidate->resources;
    memset(row, 0, sizeof *row * FRT_VARIANT_FEATURES);
    work_features(calibration, candidate, row);
    row[IDLE_THREADS] = fmax(0, -log2(frt_occupancy(&calibration->device, candidate)) / 4);
    row[SPILLS] = log2(1 + fmax(0, uses->spill_bytes)) / 10;
    row[REGISTERS] = fmax(0, uses->registers - 64) / 192;
    row[SHARED] = fmax(0, uses->shared_bytes) / (48 << 10);
    setting_features(candidate->variant, row);
}

void frt_feature_ridge(double ridge[FRT_VARIANT_FEATURES])
{
    for (int i = 0; i < FRT_VARIANT_FEATURES; i++)
        ridge[i] = i < SETTINGS ? 0.05 : 1;
    ridge[CONSTANT] = 1e-3;
}
