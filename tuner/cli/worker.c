/* frtune worker: the process in which the tuner compiles and runs variants. */
#include "tuner/worker/worker.h"
#include "tuner/cli/command.h"

static frt_status run_worker(frt_cli *cli, frt_error *err)
{
    (void)cli;
    return frt_worker_serve(err);
}

const frt_command frt_worker_command = {
    .name = "worker",
    .description = "Compiles and runs variants for the tuner that started it.",
    .run = run_worker,
};
