#include "tuner/search/warm.h"

#include <math.h>
#include <string.h>

#include "tuner/search/ranking.h"
#include "tuner/search/strategy.h"

enum { MOST_RECALLED = 6 };

static const double LEAST_SIMILARITY = 0.01;

static bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* How many doublings lie between two counts. */
static double octaves(double a, double b)
{
    double distance = fabs(log2((1 + a) / (1 + b)));
    return isfinite(distance) ? distance : 0;
}

static double device_similarity(const frt_db_device *a, const frt_db_device *b)
{
    if (same(a->backend, "cpu") != same(b->backend, "cpu"))
        return 0;
    return (same(a->backend, b->backend) ? 1 : 0.5) * (same(a->hardware, b->hardware) ? 1 : 0.5) *
           (a->threads == b->threads ? 1 : 0.8);
}

/* What decides the best variant of a product is how much it holds at once, and how much arithmetic
   it does on that. A kernel of the same name is most likely an edited form of the same kernel. */
static double kernel_similarity(const frt_db_record *a, const frt_db_record *b)
{
    if (same(a->key.hash, b->key.hash))
        return 1;
    const frt_db_evidence *x = &a->best, *y = &b->best;
    double distance =
        octaves(a->rows, b->rows) + octaves(a->cols, b->cols) +
        octaves(x->bytes / (double)x->n, y->bytes / (double)y->n) +
        2 * octaves(4 * x->flops / x->bytes, 4 * y->flops / y->bytes) +
        octaves((double)a->nonzeros / (1 + a->rows), (double)b->nonzeros / (1 + b->rows));
    double kinship = same(a->key.name, b->key.name) ? 0.9 : a->rows > 0 && b->rows > 0 ? 0.8 : 0.2;
    return kinship * exp(-0.3 * distance);
}

double frt_record_similarity(const frt_db_record *a, const frt_db_record *b)
{
    double size = 1 / (1 + 0.2 * octaves((double)a->key.size_class, (double)b->key.size_class));
    return device_similarity(&a->key.device, &b->key.device) * kernel_similarity(a, b) * size *
           (a->key.precision == b->key.precision ? 1 : 0.5) *
           (same(a->key.layout, b->key.layout) ? 1 : 0.5);
}

/* The share of a winner's settings whose parameters this space has too. */
static double overlap(const frt_space *space, const char *winner)
{
    frt_variant variant;
    if (frt_variant_parse(winner, &variant, NULL) != FRT_OK || variant.count == 0)
        return 0;
    int known = 0;
    for (int i = 0; i < variant.count; i++)
        known += frt_space_find_parameter(space, variant.settings[i].name) >= 0;
    return (double)known / variant.count;
}

static frt_status recall(frt_search *search, frt_db *db, int64_t record, bool stale_only,
                         double similarity, frt_arena *arena, frt_error *err)
{
    frt_db_trial *trials = NULL;
    const char **variants = NULL;
    double *seconds = NULL;
    int total = 0, count = 0;
    FRT_TRY(frt_db_trials(db, record, arena, &trials, &total, err));
    FRT_TRY(FRT_ARENA_ALLOC(arena, variants, total, err));
    FRT_TRY(FRT_ARENA_ALLOC(arena, seconds, total, err));
    for (int i = 0; i < total; i++) {
        if (frt_outcome_timed(trials[i].outcome) && (trials[i].stale || !stale_only)) {
            variants[count] = trials[i].evidence.variant;
            seconds[count++] = trials[i].evidence.seconds / (double)trials[i].evidence.n;
        }
    }
    return frt_search_recall(search, &(frt_precedent){similarity, count, variants, seconds}, err);
}

static frt_status recall_closest(frt_search *search, frt_db *db, const frt_db_record *wanted,
                                 const frt_db_record *records, int count, frt_arena *arena,
                                 frt_error *err)
{
    frt_ranked *ranked = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(arena, ranked, count, err));
    for (int i = 0; i < count; i++) {
        double shared = overlap(search->space, records[i].best.variant);
        double similarity = shared * shared * frt_record_similarity(wanted, &records[i]);
        ranked[i] = (frt_ranked){records[i].id == wanted->id ? 1 : similarity, i};
    }
    frt_rank(ranked, count);
    for (int i = 0; i < count && i < MOST_RECALLED && ranked[i].score >= LEAST_SIMILARITY; i++) {
        int64_t id = records[ranked[i].index].id;
        FRT_TRY(recall(search, db, id, id == wanted->id, ranked[i].score, arena, err));
    }
    return FRT_OK;
}

frt_status frt_search_recall_records(frt_search *search, frt_db *db, const frt_db_record *wanted,
                                     const frt_db_record *records, int count, frt_error *err)
{
    frt_arena arena = {0};
    frt_status st = recall_closest(search, db, wanted, records, count, &arena, err);
    frt_arena_free(&arena);
    return st;
}

frt_status frt_search_warm_start(frt_search *search, frt_db *db, const frt_db_record *wanted,
                                 frt_error *err)
{
    if (!search->strategy->takes_hints)
        return FRT_OK;
    frt_arena arena = {0};
    frt_db_record *records = NULL;
    int count = 0;
    frt_status st = frt_db_records(db, NULL, &arena, &records, &count, err);
    if (st == FRT_OK)
        st = recall_closest(search, db, wanted, records, count, &arena, err);
    frt_arena_free(&arena);
    return st;
}
