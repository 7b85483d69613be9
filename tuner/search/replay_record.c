#include "tuner/search/replay_record.h"

#include <math.h>
#include <string.h>

#include "tuner/search/warm.h"

typedef struct held_out {
    frt_db *db;
    frt_db_record record;
    frt_db_record *others;
    int nothers;
} held_out;

static frt_status prepare(void *context, frt_search *search, frt_error *err)
{
    const held_out *held = context;
    frt_variant usual;
    FRT_TRY(frt_variant_parse(held->record.default_variant, &usual, err));
    FRT_TRY(frt_search_hint(search, &usual, err));
    return frt_search_recall_records(search, held->db, &held->record, held->others, held->nothers,
                                     err);
}

static frt_status hold_out(const char *name, bool warm, frt_arena *arena, held_out *held,
                           frt_error *err)
{
    int count = 0;
    FRT_TRY(frt_db_records(held->db, NULL, arena, &held->others, &count, err));
    for (int i = 0; i < count; i++)
        if (strcmp(held->others[i].key.name, name) == 0 &&
            held->others[i].trials > held->record.trials)
            held->record = held->others[i];
    if (held->record.trials == 0)
        return frt_fail(err, FRT_EINPUT, "%s has no trials of a kernel called '%s'",
                        frt_db_path(held->db), name);
    for (int i = 0; warm && i < count; i++)
        if (strcmp(held->others[i].key.hash, held->record.key.hash) != 0)
            held->others[held->nothers++] = held->others[i];
    return FRT_OK;
}

/* Times are scaled to the winner's size, since the trials of a record may differ in theirs. */
static frt_status tabulate(const held_out *held, frt_arena *arena, frt_recorded *table,
                           frt_error *err)
{
    frt_db_trial *trials = NULL;
    int count = 0;
    FRT_TRY(frt_db_trials(held->db, held->record.id, arena, &trials, &count, err));
    for (int i = 0; i < count; i++) {
        const frt_db_evidence *evidence = &trials[i].evidence;
        double seconds = evidence->seconds * (double)held->record.best.n / (double)evidence->n;
        bool timed = frt_outcome_timed(trials[i].outcome) && seconds > 0;
        frt_variant variant;
        int row = 0;
        if (trials[i].stale)
            continue;
        FRT_TRY(frt_variant_parse(evidence->variant, &variant, err));
        FRT_TRY(frt_recorded_add(table, &variant, timed ? 1e3 * seconds : INFINITY, &row, err));
    }
    return FRT_OK;
}

frt_status frt_replay_record(frt_db *db, const char *name, bool warm,
                             const frt_replay_options *options, json_t **out, frt_error *err)
{
    frt_arena arena = {0};
    frt_recorded table = {0};
    held_out held = {.db = db};
    frt_replay_options prepared = *options;
    prepared.prepare = prepare;
    prepared.context = &held;
    frt_status st = hold_out(name, warm, &arena, &held, err);
    if (st == FRT_OK)
        st = tabulate(&held, &arena, &table, err);
    if (st == FRT_OK)
        st = frt_replay_table(&table, name, &prepared, out, err);
    frt_recorded_free(&table);
    frt_arena_free(&arena);
    return st;
}
