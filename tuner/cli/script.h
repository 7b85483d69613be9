/* Running a user's script, from which every command can be called. */
#ifndef FRT_CLI_SCRIPT_H
#define FRT_CLI_SCRIPT_H

#include <jansson.h>
#include <lua.h>

#include "tuner/cli/command.h"

/* Pushes the value that the script returns. The commands that it calls take their defaults from
   `cli`. The results of the kernels that it tunes by itself are added to the array `tuned`. */
frt_status frt_cli_run_script(frt_cli *cli, lua_State *lua, const char *path, json_t *tuned,
                              frt_error *err);

#endif
