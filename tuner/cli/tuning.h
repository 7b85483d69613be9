/* What the commands that tune have in common: their options, hooks and results. */
#ifndef FRT_CLI_TUNING_H
#define FRT_CLI_TUNING_H

#include "tuner/case/tune.h"
#include "tuner/cli/command.h"

/* Progress and warnings on standard error. It also starts catching signals. */
frt_session_hooks frt_cli_session_hooks(frt_cli *cli);

/* All but --variant. */
frt_tune_options frt_cli_tune_options(const frt_cli *cli);

/* Those options and hooks, with --plan. */
frt_case_tuning frt_cli_case_tuning(frt_cli *cli);

/* Prints a table of a case's plans, and adds them to the array `plans`. */
void frt_cli_show_plans(const frt_cli *cli, const frt_case_results *results, json_t *plans);

/* Prints a table of the results, warns of failed variants, and adds them to the array `kernels`. */
void frt_cli_show_results(const frt_cli *cli, const frt_tune_result *results, int count,
                          json_t *kernels);

/* Prints each problem's space and what its constraints remove, and adds them to `kernels`. */
frt_status frt_cli_show_spaces(const frt_cli *cli, const frt_problem *problems, int count,
                               json_t *kernels, frt_error *err);

#endif
