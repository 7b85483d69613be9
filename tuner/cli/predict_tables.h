/* What frtune predict prints. Each function prints a table, and sets a key of the JSON `result`. */
#ifndef FRT_CLI_PREDICT_TABLES_H
#define FRT_CLI_PREDICT_TABLES_H

#include "reports/table.h"
#include "tuner/cli/command.h"
#include "tuner/predict/forecast.h"

/* Both start as {.columns = }. */
extern const frt_column frt_offload_columns[], frt_cluster_columns[];

/* `traffic` says what must cross the bus, once, for work that takes `seconds` each time. */
void frt_offload_add(frt_table *table, const char *name, const frt_calibration *gpu,
                     const frt_work *traffic, double seconds, double cpu_seconds);
void frt_cluster_add(frt_table *table, const frt_case_forecast *single, int nodes,
                     const frt_cluster_forecast *forecast);

/* Frees the table. */
void frt_cli_show_table(const frt_cli *cli, frt_table *table, const char *key, json_t *result);

void frt_cli_show_machine(const frt_cli *cli, const frt_machine *machine, json_t *result);
void frt_cli_show_forecasts(const frt_cli *cli, const frt_kernel_forecast *kernels, int count,
                            json_t *result);

#endif
