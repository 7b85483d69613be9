#include "tuner/cli/help.h"

#include <string.h>

#include "kernels/base/text.h"

enum { LINE_WIDTH = 80, COMMAND_COLUMN = 15, OPTION_COLUMN = 26, MAX_COMMANDS = 64 };

/* What follows "group " in the command's name, or NULL if it is not of that group. */
static const char *name_in_group(const frt_command *command, const char *group)
{
    size_t length = strlen(group);
    bool inside = strncmp(command->name, group, length) == 0 && command->name[length] == ' ';
    return inside ? command->name + length + 1 : NULL;
}

bool frt_is_command_group(const char *word)
{
    for (const frt_command *const *command = frt_commands; *command; command++)
        if (name_in_group(*command, word))
            return true;
    return false;
}

frt_status frt_command_find(int count, char **words, const frt_command **out, int *used,
                            frt_error *err)
{
    const char *group = frt_is_command_group(words[0]) ? words[0] : NULL;
    *used = group ? 2 : 1;
    if (count < *used)
        return frt_fail(err, FRT_EINPUT, "%s needs a command; see 'frtune %s --help'", words[0],
                        words[0]);

    const char *word = words[*used - 1];
    const char *names[MAX_COMMANDS];
    int nnames = 0;
    for (const frt_command *const *command = frt_commands; *command; command++) {
        const char *name = group ? name_in_group(*command, group) : (*command)->name;
        if (name && strcmp(name, word) == 0) {
            *out = *command;
            return FRT_OK;
        }
        if (name && (*command)->summary)
            names[nnames++] = name;
    }
    const char *nearest = frt_nearest_word(word, names, nnames);
    if (nearest)
        return frt_fail(err, FRT_EINPUT, "unknown command '%s'; did you mean '%s'?", word, nearest);
    return frt_fail(err, FRT_EINPUT, "unknown command '%s'; see 'frtune --help'", word);
}

/* Prints from `column`, where the cursor is, and starts further lines there too. */
static void print_wrapped(FILE *out, const char *text, int column)
{
    int at = column;
    while (*text) {
        int gap = (int)strspn(text, " ");
        int length = (int)strcspn(text + gap, " \n");
        if (at > column && at + gap + length > LINE_WIDTH) {
            fprintf(out, "\n%*s", column, "");
            at = column;
            text += gap;
            gap = 0;
        }
        at += fprintf(out, "%.*s", gap + length, text);
        text += gap + length;
        if (*text == '\n') {
            fprintf(out, "\n%*s", column, "");
            at = column;
            text++;
        }
    }
    fputc('\n', out);
}

static void print_entry(FILE *out, const char *term, const char *meaning, int column)
{
    int at = fprintf(out, "  %s", term);
    if (at + 2 > column) {
        fputc('\n', out);
        at = 0;
    }
    fprintf(out, "%*s", column - at, "");
    print_wrapped(out, meaning, column);
}

void frt_help_overview(FILE *out, const char *group)
{
    if (!group)
        fputs("frtune finds the fastest flux reconstruction kernels for this machine, and runs\n"
              "flow cases with them.\n\n",
              out);
    fputs("Usage: frtune COMMAND [ARGUMENT...] [OPTION...]\n\nCommands:\n", out);
    for (const frt_command *const *command = frt_commands; *command; command++)
        if ((*command)->summary && (!group || name_in_group(*command, group)))
            print_entry(out, (*command)->name, (*command)->summary, COMMAND_COLUMN);
    fputs("\n'frtune COMMAND --help' gives a command's options and examples, and\n"
          "'frtune --version' the version.\n"
          "Exit status: 0 done, 1 the run failed, 2 bad input or usage.\n",
          out);
}

static void print_option(FILE *out, const frt_option *option)
{
    frt_text term = {0};
    if (option->letter)
        frt_text_add(&term, "-%c, ", option->letter);
    frt_text_add(&term, "--%s", option->name);
    if (option->value)
        frt_text_add(&term, " %s", option->value);
    print_entry(out, frt_text_string(&term), option->help, OPTION_COLUMN);
    frt_text_free(&term);
}

void frt_help_print(FILE *out, const frt_command *command)
{
    fprintf(out, "Usage: frtune %s ", command->name);
    if (command->max_operands > 0)
        fprintf(out, "%s ", command->operands);
    fputs("[OPTION...]\n\n", out);
    print_wrapped(out, command->description, 0);

    const frt_option *options[FRT_MAX_OPTIONS];
    int count = frt_command_options(command, options);
    fputs("\nOptions:\n", out);
    for (int i = 0; i < count; i++)
        print_option(out, options[i]);

    if (command->examples)
        fputs("\nExamples:\n", out);
    for (const frt_example *example = command->examples; example && example->line; example++)
        print_entry(out, example->line, example->meaning, 6);
}

static frt_status run_help(frt_cli *cli, frt_error *err)
{
    if (cli->noperands == 0 || (cli->noperands == 1 && frt_is_command_group(cli->operands[0]))) {
        frt_help_overview(stdout, cli->noperands ? cli->operands[0] : NULL);
        return FRT_OK;
    }
    const frt_command *command = NULL;
    int used = 0;
    FRT_TRY(frt_command_find(cli->noperands, cli->operands, &command, &used, err));
    frt_help_print(stdout, command);
    return FRT_OK;
}

const frt_command frt_help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .max_operands = 2,
    .summary = "list the commands, or explain one",
    .description = "Lists the commands, or gives the options and examples of one.",
    .examples = (const frt_example[]){{"frtune help db list", "Explain 'db list'."}, {0}},
    .run = run_help,
};
