/* Finding a command by name, and help on it. */
#ifndef FRT_CLI_HELP_H
#define FRT_CLI_HELP_H

#include <stdio.h>

#include "tuner/cli/command.h"

/* The command that the first one or two words name. `used` gets how many. */
frt_status frt_command_find(int count, char **words, const frt_command **out, int *used,
                            frt_error *err);

/* True if `word` is the first of some two-word commands, as "db" is. */
bool frt_is_command_group(const char *word);

/* The list of all commands, or with a `group` of those alone. */
void frt_help_overview(FILE *out, const char *group);
void frt_help_print(FILE *out, const frt_command *command);

#endif
