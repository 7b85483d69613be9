#include "tuner/stale.h"

#include <math.h>
#include <string.h>

#include "kernels/base/file.h"

static void search_backend(frt_present_devices *present, const char *backend)
{
    for (int index = 0; present->count < FRT_COUNT(present->infos); index++) {
        char spec[32];
        frt_device *device = NULL;
        frt_format(spec, sizeof spec, "%s:%d", backend, index);
        if (frt_device_open(spec, &device, NULL) != FRT_OK)
            return;
        present->infos[present->count++] = *frt_device_describe(device);
        frt_device_close(device);
    }
}

static const frt_device_info *find_hardware(frt_present_devices *present,
                                            const frt_db_device *device)
{
    static const char *const backends[] = {"cpu", "cuda", "opencl"};
    for (int i = 0; i < FRT_COUNT(backends); i++) {
        if (!present->searched[i] && strcmp(backends[i], device->backend) == 0) {
            present->searched[i] = true;
            search_backend(present, backends[i]);
        }
    }
    for (const frt_device_info *info = present->infos; info < present->infos + present->count;
         info++)
        if (strcmp(info->backend, device->backend) == 0 &&
            strcmp(info->name, device->hardware) == 0)
            return info;
    return NULL;
}

frt_staleness frt_toolchain_staleness(frt_present_devices *present, const frt_db_device *device,
                                      const frt_db_toolchain *toolchain)
{
    const frt_device_info *info = find_hardware(present, device);
    frt_staleness staleness = {.checked = info != NULL};
    if (info) {
        frt_db_toolchain now = frt_db_toolchain_of(info);
        now.flags = toolchain->flags;
        staleness.cause = frt_db_toolchain_change(toolchain, &now, staleness.reason);
    }
    return staleness;
}

/* A script can change through the files it reads, which only tuning it again brings to light. */
static bool replaces(const frt_db_record *later, const frt_db_record *record)
{
    const frt_db_key *a = &later->key;
    const frt_db_key *b = &record->key;
    return frt_has_suffix(record->file, ".lua") && strcmp(later->file, record->file) == 0 &&
           later->best.time > record->best.time && strcmp(a->name, b->name) == 0 &&
           strcmp(a->hash, b->hash) != 0 && a->precision == b->precision &&
           a->size_class == b->size_class && frt_db_same_device(&a->device, &b->device);
}

frt_staleness frt_record_staleness(frt_present_devices *present, const frt_db_record *record,
                                   const frt_db_record *others, int count)
{
    frt_staleness staleness =
        frt_toolchain_staleness(present, &record->key.device, &record->best.toolchain);
    if (staleness.cause)
        return staleness;
    char hash[FRT_HASH_TEXT];
    if (frt_hash_file(record->file, hash) && strcmp(hash, record->file_hash) != 0) {
        staleness.cause = "description";
        frt_format(staleness.reason, sizeof staleness.reason,
                   "the description changed: %s has been edited since", record->file);
    }
    for (int i = 0; i < count && !staleness.cause; i++) {
        if (replaces(&others[i], record)) {
            staleness.cause = "description";
            frt_format(staleness.reason, sizeof staleness.reason,
                       "the description changed: record %lld is of a later one",
                       (long long)others[i].id);
        }
    }
    return staleness;
}

frt_status frt_problem_staleness(const frt_problem *problem, const frt_device_info *device,
                                 const frt_db_record *record, frt_staleness *out, frt_error *err)
{
    frt_arena arena = {0};
    frt_db_record now = {0};
    frt_status st = frt_problem_identify(problem, device, record->best.n, &arena, &now, err);
    *out = (frt_staleness){.checked = true};
    if (st == FRT_OK && (strcmp(now.key.hash, record->key.hash) != 0 ||
                         strcmp(now.key.layout, record->key.layout) != 0)) {
        out->cause = "description";
        frt_format(out->reason, sizeof out->reason,
                   "the description changed: its hash was %.12s and is %.12s", record->key.hash,
                   now.key.hash);
    } else if (st == FRT_OK) {
        out->cause =
            frt_db_toolchain_change(&record->best.toolchain, &now.best.toolchain, out->reason);
    }
    frt_arena_free(&arena);
    return st;
}
