/* frtune db list */
#include <math.h>

#include "kernels/db/export.h"
#include "reports/table.h"
#include "tuner/cli/db_selection.h"
#include "tuner/cli/output.h"

static void add_key(frt_table *table, const frt_db_key *key)
{
    char device[FRT_DEVICE_TEXT];
    frt_table_text(table, key->name);
    frt_table_text(table, frt_format_device(&key->device, device));
    frt_table_text(table, frt_precision_name(key->precision));
}

static json_t *list_records(const frt_cli *cli, const frt_db_selection *selection)
{
    static const frt_column columns[] = {
        {"id", "No.", FRT_BASIS_GIVEN, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"name", "Kernel", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"device", "Device", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"precision", "Precision", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"n", "n", FRT_BASIS_GIVEN, FRT_UNIT_COUNT, FRT_FOR_TERMINAL},
        {"trials", "Trials", FRT_BASIS_GIVEN, FRT_UNIT_COUNT, FRT_FOR_TERMINAL},
        {"seconds", "Time", FRT_BASIS_MEASURED, FRT_UNIT_SECONDS, FRT_FOR_TERMINAL},
        {"variant", "Winner", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {0},
    };
    frt_table table = {.columns = columns};
    json_t *list = json_array();
    for (int i = 0; i < selection->count; i++) {
        const frt_db_record *record = &selection->records[i];
        char number[32];
        frt_format(number, sizeof number, "%lld", (long long)record->id);
        frt_table_number_as(&table, (double)record->id, number);
        add_key(&table, &record->key);
        frt_table_number(&table, (double)record->best.n);
        frt_table_number(&table, (double)record->trials);
        frt_table_number(&table, record->best.seconds);
        frt_table_text(&table, isnan(record->best.seconds) ? "(none)" : record->best.variant);
        json_array_append_new(list, frt_db_record_json(record));
    }
    if (selection->count > 0)
        frt_cli_print_table(cli, &table);
    frt_table_free(&table);
    return list;
}

static json_t *list_runs(const frt_cli *cli, const frt_db_selection *selection)
{
    static const frt_column columns[] = {
        {"name", "Case", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"device", "Device", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"precision", "Precision", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"elements", "Elements", FRT_BASIS_GIVEN, FRT_UNIT_COUNT, FRT_FOR_TERMINAL},
        {"plan", "Plan", FRT_BASIS_WORD, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {"rate", "Speed", FRT_BASIS_MEASURED, FRT_UNIT_DOF_RATE, FRT_FOR_TERMINAL},
        {"kind", "", FRT_BASIS_TEXT, FRT_UNIT_NONE, FRT_FOR_TERMINAL},
        {0},
    };
    frt_table table = {.columns = columns};
    json_t *list = json_array();
    for (const frt_db_run *run = selection->runs; run < selection->runs + selection->nruns; run++) {
        const char *kind = run->winner ? "the winning plan" : "a plan tried";
        add_key(&table, &run->key);
        frt_table_number(&table, (double)run->elements);
        frt_table_text(&table, run->plan);
        frt_table_number(&table, (double)run->dofs / run->seconds);
        frt_table_text(&table, run->solved ? "a run of the solver" : kind);
        json_array_append_new(list, frt_db_run_json(run));
    }
    if (selection->nruns > 0) {
        frt_cli_print(cli, "%s", selection->count > 0 ? "\n" : "");
        frt_cli_print_table(cli, &table);
    }
    frt_table_free(&table);
    return list;
}

static frt_status list(frt_cli *cli, frt_db_selection *selection, frt_error *err)
{
    if (selection->count == 0 && selection->nruns == 0)
        frt_cli_note(cli, "%s: %s", cli->db,
                     frt_db_exists(selection->db) ? "no records" : "there is no database yet");
    json_t *records = list_records(cli, selection);
    json_t *runs = list_runs(cli, selection);
    return frt_cli_print_json(cli, json_pack("{s:o, s:o}", "records", records, "runs", runs), err);
}

static frt_status run_list(frt_cli *cli, frt_error *err)
{
    return frt_cli_with_selection(cli, FRT_DB_READ, list, err);
}

const frt_command frt_db_list_command = {
    .name = "db list",
    .operands = "[NAME]",
    .max_operands = 1,
    .summary = "list the tuned kernels and cases",
    .description = "Lists the database's records, each a kernel on a device at a size, and the "
                   "plans and runs of cases. NAME is a name, a quoted pattern, a record's number, "
                   "or a file that was tuned.",
    .takes = FRT_TAKES_DB,
    .options = (const frt_option[]){FRT_SELECTION_OPTIONS, {0}},
    .examples = (const frt_example[]){{"frtune db list", "List everything."},
                                      {"frtune db list 'hex-*' --device cuda --json",
                                       "List some records, for a script."},
                                      {0}},
    .run = run_list,
};
