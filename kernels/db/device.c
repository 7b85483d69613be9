/* Devices in the database, and the parts of a key that come from one. */
#include <math.h>
#include <string.h>

#include "kernels/base/text.h"
#include "kernels/db/rows.h"
#include "kernels/db/table.h"

frt_db_device frt_db_device_of(const frt_device_info *info)
{
    return (frt_db_device){info->backend, info->name, info->threads};
}

frt_db_toolchain frt_db_toolchain_of(const frt_device_info *info)
{
    return (frt_db_toolchain){info->compiler, info->driver, ""};
}

bool frt_db_same_device(const frt_db_device *a, const frt_db_device *b)
{
    return strcmp(a->backend, b->backend) == 0 && strcmp(a->hardware, b->hardware) == 0 &&
           a->threads == b->threads;
}

int64_t frt_db_size_class(int64_t elements)
{
    int64_t size_class = 1;
    while (size_class <= elements / 2)
        size_class *= 2;
    return size_class;
}

static frt_status put_row(frt_db *db, frt_device_row row, frt_arena *arena, frt_error *err)
{
    frt_device_row *old = NULL;
    int count = 0;
    FRT_TRY(
        frt_db_select(db, &frt_device_table,
                      "WHERE backend = :backend AND hardware = :hardware AND threads = :threads",
                      &row, arena, (void *)&old, &count, err));
    bool has_none = !row.calibration || !row.calibration[0];
    if (count > 0 && (has_none || strcmp(row.calibration, old->calibration) == 0)) {
        row.calibration = old->calibration;
        row.calibrated = old->calibrated;
    }
    return frt_db_insert(db, &frt_device_table, "INSERT OR REPLACE", &row, err);
}

frt_status frt_db_put_device(frt_db *db, const frt_device_info *info, const char *calibration,
                             frt_error *err)
{
    frt_db_device_entry entry = {*info, calibration, NAN};
    return frt_db_put_device_entry(db, &entry, err);
}

frt_status frt_db_put_device_entry(frt_db *db, const frt_db_device_entry *entry, frt_error *err)
{
    const frt_device_info *info = &entry->info;
    frt_device_row row = {.device = frt_db_device_of(info),
                          .toolchain = frt_db_toolchain_of(info),
                          .info = *info,
                          .max_shared = (int64_t)info->max_shared,
                          .memory_bytes = (int64_t)info->memory_bytes,
                          .calibration = entry->calibration,
                          .calibrated = entry->calibrated};
    for (int level = 0; level < FRT_COUNT(row.cache_bytes); level++)
        row.cache_bytes[level] = (int64_t)info->cache_bytes[level];

    FRT_TRY(frt_db_begin(db, err));
    frt_arena arena = {0};
    frt_status st = put_row(db, row, &arena, err);
    frt_arena_free(&arena);
    return frt_db_end(db, st, err);
}

static frt_db_device_entry entry_of(const frt_device_row *row)
{
    frt_device_info info = row->info;
    frt_format(info.backend, sizeof info.backend, "%s", row->device.backend);
    frt_format(info.name, sizeof info.name, "%s", row->device.hardware);
    frt_format(info.compiler, sizeof info.compiler, "%s", row->toolchain.compiler);
    frt_format(info.driver, sizeof info.driver, "%s", row->toolchain.driver);
    info.language = FRT_C;
    if (strcmp(info.backend, "cpu") != 0)
        info.language = strcmp(info.backend, "cuda") == 0 ? FRT_CUDA : FRT_OPENCL;
    info.threads = row->device.threads;
    info.max_shared = (size_t)row->max_shared;
    info.memory_bytes = (size_t)row->memory_bytes;
    for (int level = 0; level < FRT_COUNT(row->cache_bytes); level++)
        info.cache_bytes[level] = (size_t)row->cache_bytes[level];
    return (frt_db_device_entry){info, row->calibration, row->calibrated};
}

frt_status frt_db_devices(frt_db *db, frt_arena *arena, frt_db_device_entry **out, int *count,
                          frt_error *err)
{
    frt_device_row *rows = NULL;
    FRT_TRY(frt_db_select(db, &frt_device_table, "ORDER BY backend, hardware, threads", NULL, arena,
                          (void *)&rows, count, err));
    FRT_TRY(FRT_ARENA_ALLOC(arena, *out, *count + 1, err));
    for (int i = 0; i < *count; i++)
        (*out)[i] = entry_of(&rows[i]);
    return FRT_OK;
}
