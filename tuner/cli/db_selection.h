/* The records and runs that a db command's operand and options pick out. */
#ifndef FRT_CLI_DB_SELECTION_H
#define FRT_CLI_DB_SELECTION_H

#include "kernels/db/record.h"
#include "kernels/db/run.h"
#include "tuner/cli/command.h"

/* The options that narrow a selection, for a command's own list. */
/* clang-format off */
#define FRT_SELECTION_OPTIONS \
    {"device", FRT_OPTION_TEXT, "DEVICE", "only those of cpu, cuda or opencl, or of hardware whose name holds this", 0}, \
    {"precision", FRT_OPTION_CHOICE, "f64|f32", "only those of this precision", 0}, \
    {"n", FRT_OPTION_COUNT, "COLUMNS", "only those in the size class of this count", 0}
/* clang-format on */

/* Starts as {0}. */
typedef struct frt_db_selection {
    frt_db *db;
    frt_arena arena;
    const char *name; /* that was asked for, or NULL */
    int count, nruns;
    frt_db_record *records;
    frt_db_run *runs;
} frt_db_selection;

/* `name` is a kernel's or a case's name, a shell pattern over those, a record's number, the file
   that was tuned, or NULL for all. */
frt_status frt_cli_select(const frt_cli *cli, const char *path, frt_db_mode mode, const char *name,
                          frt_db_selection *out, frt_error *err);
void frt_db_selection_free(frt_db_selection *selection);

/* Selects by the first operand from --db, runs `use`, and frees the selection. */
typedef frt_status frt_selection_user(frt_cli *cli, frt_db_selection *selection, frt_error *err);
frt_status frt_cli_with_selection(frt_cli *cli, frt_db_mode mode, frt_selection_user *use,
                                  frt_error *err);

/* FRT_EINPUT, with the nearest name, if it is empty. */
frt_status frt_db_selection_require(frt_db_selection *selection, frt_error *err);

/* The one record, or the latest of several that have one name. */
frt_status frt_cli_single_record(const frt_cli *cli, frt_db_selection *selection,
                                 const frt_db_record **out, frt_error *err);

/* "cuda NVIDIA H100", "cpu AMD EPYC, 2 threads". Returns `text`. */
enum { FRT_DEVICE_TEXT = 192 };
const char *frt_format_device(const frt_db_device *device, char text[FRT_DEVICE_TEXT]);

#endif
