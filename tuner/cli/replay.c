/* frtune replay */
#include "tuner/search/replay.h"

#include "tuner/cli/output.h"

static double number(const json_t *result, const char *key)
{
    return json_number_value(json_object_get(result, key));
}

static void print_summary(const frt_cli *cli, const json_t *result)
{
    const char *variant = json_string_value(json_object_get(result, "variant"));
    frt_cli_print(cli, "tried    %.0f of %.0f rows; %.0f failed\n", number(result, "evaluated"),
                  number(result, "rows"), number(result, "failed"));
    if (variant)
        frt_cli_print(cli, "best     %.7g ms, in row %.0f: %s\n", number(result, "best_time_ms"),
                      number(result, "best_row"), variant);
    frt_cli_print(cli, "optimum  %.7g ms; the search reached %.3f of its speed\n",
                  number(result, "optimum_time_ms"), number(result, "fraction"));
}

static frt_status run_replay(frt_cli *cli, frt_error *err)
{
    frt_replay_options options = {
        .strategy = cli->strategy,
        .seed = cli->seed,
        .budget = cli->budget,
        .batch = frt_cli_integer(cli, "batch", 1),
    };
    json_t *result = NULL;
    FRT_TRY(frt_replay_file(cli->operands[0], &options, &result, err));
    print_summary(cli, result);
    return frt_cli_print_json(cli, result, err);
}

const frt_command frt_replay_command = {
    .name = "replay",
    .operands = "SPACE.csv",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "run a search strategy over a recorded space",
    .description =
        "Searches a table of measured variants, looking each time up in place of measuring it. The "
        "table is CSV, plain or gzipped, with a column for each parameter and one called time_ms, "
        "which is empty where the variant failed. A budget counts distinct rows, failed ones "
        "included. Without one, an exhaustive search tries every row and the others try 200.",
    .takes = FRT_TAKES_SEARCH,
    .options =
        (const frt_option[]){
            {"batch", FRT_OPTION_COUNT, "N",
             "Propose N variants at a time, as when N compilers run at once (default: 1).", 0},
            {0}},
    .examples =
        (const frt_example[]){
            {"frtune replay gemm.csv.gz --budget 100", "Give the default strategy 100 trials."},
            {"frtune replay gemm.csv.gz --strategy random --seed 7 --json",
             "List the rows that a random search visits."},
            {0}},
    .run = run_replay,
};
