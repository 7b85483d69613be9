/* From a command's operands to the kernels that they stand for: scripts, matrix files, operators'
   names, patterns over those, and cases. */
#ifndef FRT_CLI_TARGETS_H
#define FRT_CLI_TARGETS_H

#include <jansson.h>

#include "tuner/cli/command.h"
#include "tuner/script/workload.h"
#include "tuner/simulation.h"

/* Starts as {0}. It owns what its problems point to. */
typedef struct frt_targets {
    int count, products; /* the products come first */
    frt_problem *problems;
    size_t capacity;
    lua_State *lua;
    frt_workload scripted;
    int ncases;
    frt_simulation *cases; /* loaded, not started */
    frt_arena arena;
} frt_targets;

/* Scripts are run, and the results of whatever they tune by themselves go into the array `tuned`.
   Products take --alpha, --beta and --lanes from the command line. */
frt_status frt_targets_load(frt_targets *targets, frt_cli *cli, frt_device *device, json_t *tuned,
                            frt_error *err);
void frt_targets_free(frt_targets *targets);

#endif
