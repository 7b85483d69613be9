#include "tuner/select.h"

#include <math.h>
#include <string.h>

#include "kernels/emit/emit.h"
#include "tuner/session/problem.h"

/* False if the winner's variant does not emit for this graph and device. */
static bool take_match(const frt_db_match *match, const frt_graph *graph,
                       const frt_device_info *device, int64_t elements, frt_choice *out)
{
    const frt_db_evidence *best = &match->record->best;
    frt_variant variant;
    frt_source source = {0};
    bool emits = frt_variant_parse(best->variant, &variant, NULL) == FRT_OK &&
                 frt_emit(graph, &variant, device, &source, NULL) == FRT_OK;
    if (emits) {
        char hash[FRT_HASH_TEXT];
        frt_source_hash(&source, hash);
        out->variant = variant;
        out->origin = match->origin;
        out->seconds = best->seconds * (double)elements / (double)best->n;
        frt_format(out->reason, sizeof out->reason, "%s", match->reason);
        if (out->origin == FRT_FROM_TUNED && strcmp(hash, best->source_hash) != 0) {
            out->origin = FRT_FROM_NEAREST;
            frt_format(out->reason, sizeof out->reason, "stale: the generated source changed");
        }
    }
    frt_source_free(&source);
    return emits;
}

frt_status frt_select_variant(frt_db *db, const frt_description *description,
                              const frt_device_info *device, int64_t elements, frt_choice *out,
                              frt_error *err)
{
    *out =
        (frt_choice){description->default_variant, FRT_FROM_DEFAULT, "there is no database", NAN};
    if (!db)
        return FRT_OK;

    frt_graph_key key;
    frt_graph_key_make(&description->graph, device, elements, &key);
    frt_db_toolchain toolchain = frt_db_toolchain_of(device);
    frt_arena arena = {0};
    frt_db_match *matches = NULL;
    int count = 0;
    frt_status st = frt_db_lookup(db, &key.key, &toolchain, &arena, &matches, &count, err);
    if (count > 0)
        frt_format(out->reason, sizeof out->reason, "no stored variant suits this device");
    else if (frt_db_exists(db))
        frt_format(out->reason, sizeof out->reason, "never tuned on %s", device->backend);
    for (int i = 0; st == FRT_OK && i < count; i++)
        if (take_match(&matches[i], &description->graph, device, elements, out))
            break;
    frt_arena_free(&arena);
    return st;
}
