/* frtune db merge and frtune db compare */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/file.h"
#include "kernels/db/export.h"
#include "kernels/db/share.h"
#include "reports/table.h"
#include "tuner/cli/db_selection.h"
#include "tuner/cli/output.h"

static frt_status require_file(const frt_db *db, frt_error *err)
{
    if (frt_db_exists(db))
        return FRT_OK;
    return frt_fail(err, FRT_EINPUT, "%s: there is no such database", frt_db_path(db));
}

/* Every file is checked before any is merged, and all go in as one write. */
static frt_status merge_files(const frt_cli *cli, frt_db **into, frt_db **others,
                              frt_db_merged *counts, frt_error *err)
{
    FRT_TRY(frt_db_open(cli->db, FRT_DB_WRITE, into, err));
    for (int i = 0; i < cli->noperands; i++) {
        if (frt_same_file(cli->operands[i], cli->db))
            return frt_fail(err, FRT_EINPUT,
                            "%s is the database to merge into; name that with --db",
                            cli->operands[i]);
        FRT_TRY(frt_db_open(cli->operands[i], FRT_DB_READ, &others[i], err));
        FRT_TRY(require_file(others[i], err));
    }
    FRT_TRY(frt_db_begin(*into, err));
    frt_status st = FRT_OK;
    for (int i = 0; i < cli->noperands && st == FRT_OK; i++)
        st = frt_db_merge(*into, others[i], counts, err);
    return frt_db_end(*into, st, err);
}

static frt_status run_merge(frt_cli *cli, frt_error *err)
{
    frt_db *into = NULL;
    frt_db **others = (frt_db **)frt_calloc((size_t)cli->noperands, sizeof(frt_db *));
    if (!others)
        return frt_no_memory(err);
    frt_db_merged counts = {0};
    frt_status st = merge_files(cli, &into, others, &counts, err);
    for (int i = 0; i < cli->noperands; i++)
        frt_db_close(others[i]);
    free((void *)others);
    frt_db_close(into);
    FRT_TRY(st);

    frt_cli_print(cli,
                  "%s gained %" PRId64 " records, %" PRId64 " trials, %" PRId64 " winners, %" PRId64
                  " plans and runs, and %" PRId64 " calibrations.\n",
                  cli->db, counts.records, counts.trials, counts.winners, counts.runs,
                  counts.calibrations);
    json_t *result =
        json_pack("{s:I, s:I, s:I, s:I, s:I}", "records", (json_int_t)counts.records, "trials",
                  (json_int_t)counts.trials, "winners", (json_int_t)counts.winners, "runs",
                  (json_int_t)counts.runs, "calibrations", (json_int_t)counts.calibrations);
    return frt_cli_print_json(cli, result, err);
}

const frt_command frt_db_merge_command = {
    .name = "db merge",
    .operands = "FILE...",
    .min_operands = 1,
    .max_operands = FRT_ANY_OPERANDS,
    .summary = "add other databases' records to this one",
    .description = "Adds the records, trials, plans and calibrations that the database lacks. "
                   "Another's winner replaces ours if it is faster with the same compiler and "
                   "driver. The other files are only read. frtune never runs code from a database, "
                   "so a colleague's file is safe to merge.",
    .takes = FRT_TAKES_DB,
    .examples = (const frt_example[]){{"frtune db merge colleague.db", "Merge into ./frtune.db."},
                                      {"frtune db merge a.db b.db --db all.db",
                                       "Make one database of two."},
                                      {0}},
    .run = run_merge,
};

static double seconds_per_element(const frt_db_record *record)
{
    return record->best.seconds / (double)record->best.n;
}

/* The same kernel: on the same device if there is one, and then at the nearest size. */
static const frt_db_record *counterpart(const frt_db_record *record, const frt_db_selection *others)
{
    const frt_db_record *nearest = NULL;
    double least = INFINITY;
    const frt_db_key *key = &record->key;
    for (const frt_db_record *other = others->records; other < others->records + others->count;
         other++) {
        if (strcmp(other->key.hash, key->hash) != 0 || other->key.precision != key->precision ||
            isnan(other->best.seconds))
            continue;
        double distance = fabs(log2((double)other->best.n / (double)record->best.n)) +
                          0.01 * (strcmp(other->key.name, key->name) != 0) +
                          100 * (strcmp(other->key.layout, key->layout) != 0) +
                          200 * !frt_db_same_device(&other->key.device, &key->device) +
                          400 * (strcmp(other->key.device.backend, key->device.backend) != 0);
        if (distance < least) {
            least = distance;
            nearest = other;
        }
    }
    return nearest;
}

static json_t *compare_pair(frt_table *table, const frt_db_record *a, const frt_db_record *b)
{
    double speedup = seconds_per_element(a) / seconds_per_element(b);
    bool same_variant = strcmp(a->best.variant, b->best.variant) == 0;
    frt_table_text(table, a->key.name);
    frt_table_text(table, frt_precision_name(a->key.precision));
    for (int side = 0; side < 2; side++) {
        const frt_db_record *record = side ? b : a;
        char device[FRT_DEVICE_TEXT];
        frt_table_text(table, frt_format_device(&record->key.device, device));
        frt_table_number(table, (double)record->best.n);
        frt_table_number(table, record->best.seconds);
    }
    frt_table_number(table, speedup);
    frt_table_text(table, same_variant ? "same" : "differs");
    return json_pack("{s:o, s:o, s:b, s:o, s:o}", "name", frt_json_string(a->key.name), "speedup",
                     frt_json_number(speedup), "same_variant", same_variant, "a",
                     frt_db_record_json(a), "b", frt_db_record_json(b));
}

/* The winners of `these` that `others` lacks. */
static json_t *list_unmatched(const frt_cli *cli, const frt_db_selection *these,
                              const frt_db_selection *others)
{
    json_t *list = json_array();
    for (const frt_db_record *record = these->records; record < these->records + these->count;
         record++) {
        if (isnan(record->best.seconds) || counterpart(record, others))
            continue;
        frt_cli_print(cli, "Only in %s: %s (%s, %s)\n", frt_db_path(these->db), record->key.name,
                      record->key.device.backend, frt_precision_name(record->key.precision));
        json_array_append_new(list, frt_db_record_json(record));
    }
    return list;
}

static frt_status compare(const frt_cli *cli, const frt_db_selection *a, const frt_db_selection *b,
                          frt_error *err)
{
    static const frt_column columns[] = {
        {"name", "Kernel", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"precision", "Precision", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"a_device", "A: device", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"a_n", "n", FRT_BASIS_GIVEN, FRT_UNIT_COUNT, FRT_FOR_TERMINAL},
        {"a_seconds", "Time", FRT_BASIS_MEASURED, FRT_UNIT_SECONDS, FRT_FOR_TERMINAL},
        {"b_device", "B: device", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"b_n", "n", FRT_BASIS_GIVEN, FRT_UNIT_COUNT, FRT_FOR_TERMINAL},
        {"b_seconds", "Time", FRT_BASIS_MEASURED, FRT_UNIT_SECONDS, FRT_FOR_TERMINAL},
        {"speedup", "B over A", FRT_BASIS_MEASURED, FRT_UNIT_RATIO, FRT_FOR_TERMINAL},
        {"variant", "Winner", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {0},
    };
    frt_table table = {.columns = columns};
    json_t *pairs = json_array();
    double log_sum = 0;
    for (const frt_db_record *record = a->records; record < a->records + a->count; record++) {
        const frt_db_record *other = isnan(record->best.seconds) ? NULL : counterpart(record, b);
        if (other) {
            json_array_append_new(pairs, compare_pair(&table, record, other));
            log_sum += log(seconds_per_element(record) / seconds_per_element(other));
        }
    }
    size_t count = json_array_size(pairs);
    double mean = count > 0 ? exp(log_sum / (double)count) : NAN;
    if (count > 0) {
        frt_cli_print_table(cli, &table);
        frt_cli_print(cli, "Speed of B over A, as a geometric mean: %s\n",
                      frt_quantity(mean, FRT_UNIT_RATIO).text);
    } else {
        frt_cli_print(cli, "The two have no tuned kernel in common.\n");
    }
    frt_table_free(&table);
    json_t *only_a = list_unmatched(cli, a, b);
    json_t *only_b = list_unmatched(cli, b, a);
    return frt_cli_print_json(cli,
                              json_pack("{s:o, s:o, s:o, s:o}", "kernels", pairs, "speedup",
                                        frt_json_number(mean), "only_a", only_a, "only_b", only_b),
                              err);
}

static frt_status run_compare(frt_cli *cli, frt_error *err)
{
    const char *paths[] = {cli->noperands == 2 ? cli->operands[0] : cli->db,
                           cli->operands[cli->noperands - 1]};
    frt_db_selection sides[2] = {0};
    frt_status st = FRT_OK;
    for (int i = 0; i < 2 && st == FRT_OK; i++) {
        st = frt_cli_select(cli, paths[i], FRT_DB_READ, NULL, &sides[i], err);
        if (st == FRT_OK)
            st = require_file(sides[i].db, err);
    }
    if (st == FRT_OK)
        st = compare(cli, &sides[0], &sides[1], err);
    frt_db_selection_free(&sides[0]);
    frt_db_selection_free(&sides[1]);
    return st;
}

const frt_command frt_db_compare_command = {
    .name = "db compare",
    .operands = "[A] B",
    .min_operands = 1,
    .max_operands = 2,
    .summary = "compare the winners of two databases",
    .description = "Sets each winner of A beside B's winner for the same kernel: on the same "
                   "device if B has one, and at the nearest size. Speeds are compared per element. "
                   "With one file, A is the database of --db.",
    .takes = FRT_TAKES_DB,
    .options = (const frt_option[]){FRT_SELECTION_OPTIONS, {0}},
    .examples = (const frt_example[]){{"frtune db compare before.db after.db",
                                       "See what a new compiler or another machine gives."},
                                      {0}},
    .run = run_compare,
};
