#include "kernels/db/lookup.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "kernels/db/table.h"

/* A distance of 1 is a size class that is twice or half the wanted one. */
static const double OTHER_NAME = 0.1, STALE = 0.5, OTHER_THREADS = 4, OTHER_HARDWARE = 100;

const char *frt_db_origin_name(frt_db_origin origin)
{
    static const char *const names[] = {"tuned", "nearest", "default"};
    return names[origin];
}

/* A compiler's fixed flags follow its name and version. */
static size_t length_before_flags(const char *compiler)
{
    const char *flags = strstr(compiler, " -");
    return flags ? (size_t)(flags - compiler) : strlen(compiler);
}

static const char *changed(const char *what, const char *then, const char *now,
                           char reason[FRT_REASON_SIZE])
{
    frt_format(reason, FRT_REASON_SIZE, "the %s changed from '%s' to '%s'", what, then, now);
    return what;
}

const char *frt_db_toolchain_change(const frt_db_toolchain *then, const frt_db_toolchain *now,
                                    char reason[FRT_REASON_SIZE])
{
    size_t length = length_before_flags(then->compiler);
    if (length != length_before_flags(now->compiler) ||
        strncmp(then->compiler, now->compiler, length) != 0)
        return changed("compiler", then->compiler, now->compiler, reason);
    if (strcmp(then->driver, now->driver) != 0)
        return changed("driver", then->driver, now->driver, reason);
    if (strcmp(then->compiler, now->compiler) != 0)
        return changed("flags", then->compiler, now->compiler, reason);
    if (strcmp(then->flags, now->flags) != 0)
        return changed("flags", then->flags, now->flags, reason);
    return NULL;
}

typedef struct ranked_match {
    frt_db_match match;
    double distance;
    int position; /* in the database's own order, which breaks ties */
} ranked_match;

static ranked_match rank(const frt_db_key *wanted, const frt_db_toolchain *now,
                         const frt_db_key *key, const frt_db_toolchain *then, int position)
{
    ranked_match ranked = {.match.origin = FRT_FROM_NEAREST, .position = position};
    char *reason = ranked.match.reason;
    char change[FRT_REASON_SIZE];
    bool stale = frt_db_toolchain_change(then, now, change) != NULL;
    bool same_hardware = strcmp(key->device.hardware, wanted->device.hardware) == 0;
    bool same_threads = key->device.threads == wanted->device.threads;
    ranked.distance = fabs(log2(fmax((double)key->size_class, 1) / (double)wanted->size_class)) +
                      OTHER_NAME * (strcmp(key->name, wanted->name) != 0) + STALE * stale +
                      OTHER_THREADS * !same_threads + OTHER_HARDWARE * !same_hardware;

    if (!same_hardware) {
        frt_format(reason, FRT_REASON_SIZE, "tuned on another device, %s", key->device.hardware);
    } else if (!same_threads) {
        frt_format(reason, FRT_REASON_SIZE, "tuned with %d threads, not %d", key->device.threads,
                   wanted->device.threads);
    } else if (key->size_class != wanted->size_class) {
        frt_format(reason, FRT_REASON_SIZE, "tuned in size class %" PRId64 ", not %" PRId64,
                   key->size_class, wanted->size_class);
    } else if (stale) {
        frt_format(reason, FRT_REASON_SIZE, "stale: %s", change);
    } else {
        ranked.match.origin = FRT_FROM_TUNED;
        frt_format(reason, FRT_REASON_SIZE, "tuned on this device at this size");
    }
    return ranked;
}

static int by_distance(const void *left, const void *right)
{
    const ranked_match *a = left;
    const ranked_match *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return a->position - b->position;
}

static frt_status sort_matches(ranked_match *ranked, int count, frt_arena *arena,
                               frt_db_match **out, frt_error *err)
{
    qsort(ranked, (size_t)count, sizeof *ranked, by_distance);
    FRT_TRY(FRT_ARENA_ALLOC(arena, *out, count + 1, err));
    for (int i = 0; i < count; i++)
        (*out)[i] = ranked[i].match;
    return FRT_OK;
}

frt_status frt_db_lookup(frt_db *db, const frt_db_key *key, const frt_db_toolchain *toolchain,
                         frt_arena *arena, frt_db_match **out, int *count, frt_error *err)
{
    frt_db_record wanted = {.key = *key};
    frt_db_record *records = NULL;
    ranked_match *ranked = NULL;
    FRT_TRY(frt_db_select(db, &frt_record_table,
                          "WHERE hash = :hash AND precision = :precision AND layout = :layout AND "
                          "backend = :backend AND seconds IS NOT NULL "
                          "ORDER BY size_class DESC, hardware, threads, name",
                          &wanted, arena, (void *)&records, count, err));
    FRT_TRY(FRT_ARENA_ALLOC(arena, ranked, *count + 1, err));
    for (int i = 0; i < *count; i++) {
        ranked[i] = rank(key, toolchain, &records[i].key, &records[i].best.toolchain, i);
        ranked[i].match.record = &records[i];
    }
    return sort_matches(ranked, *count, arena, out, err);
}

frt_status frt_db_lookup_plan(frt_db *db, const frt_db_key *key, const frt_db_toolchain *toolchain,
                              frt_arena *arena, frt_db_match **out, int *count, frt_error *err)
{
    frt_db_run *runs = NULL;
    ranked_match *ranked = NULL;
    int nruns = 0;
    *count = 0;
    FRT_TRY(frt_db_runs(db, arena, &runs, &nruns, err));
    FRT_TRY(FRT_ARENA_ALLOC(arena, ranked, nruns + 1, err));
    for (int i = 0; i < nruns; i++) {
        const frt_db_key *stored = &runs[i].key;
        if (!runs[i].winner || strcmp(stored->hash, key->hash) != 0 ||
            stored->precision != key->precision ||
            strcmp(stored->device.backend, key->device.backend) != 0)
            continue;
        ranked[*count] = rank(key, toolchain, stored, &runs[i].toolchain, i);
        ranked[(*count)++].match.run = &runs[i];
    }
    return sort_matches(ranked, *count, arena, out, err);
}
