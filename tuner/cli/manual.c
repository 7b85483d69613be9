/* Writes the manual page from the table of commands. The build runs it. */
#include <stdio.h>

#include "tuner/cli/command.h"

static const char opening[] =
    ".TH FRTUNE 1 \"\" \"frtune " FRT_VERSION "\"\n"
    ".SH NAME\n"
    "frtune \\- tune, model and run flux reconstruction kernels\n"
    ".SH SYNOPSIS\n"
    ".B frtune\n"
    ".I COMMAND\n"
    ".RI [ ARGUMENT ...]\n"
    ".RI [ OPTION ...]\n"
    ".SH DESCRIPTION\n"
    "frtune finds the fastest flux reconstruction kernels for a CPU or a GPU, verifies them,\n"
    "says how far they are from the hardware's limit, and runs flow cases with them.\n"
    "Results go to standard output, and progress and warnings to standard error.\n"
    ".SH COMMANDS\n";

static const char closing[] = ".SH ENVIRONMENT\n"
                              ".TP\n.B FRTUNE_DB\n"
                              "The database, unless \\-\\-db names one.\n"
                              ".TP\n.B XDG_CACHE_HOME\n"
                              "Compiled kernels and calibrations are kept in its folder frtune\n"
                              "(default: ~/.cache).\n"
                              ".TP\n.B OMP_NUM_THREADS\n"
                              "The threads of the cpu device.\n"
                              ".SH EXIT STATUS\n"
                              "0 when done, 1 if the run failed, 2 for bad input or usage.\n"
                              ".SH SEE ALSO\n"
                              "The full manual, in share/doc/frtune under the same prefix.\n";

/* One line of text. The leading zero-width character keeps it from being read as a request. */
static void print_text(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\n')
            fputs("\n.br\n\\&", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else
            putchar(*text);
    }
}

static void print_option(const frt_option *option)
{
    fputs(".TP\n\\fB", stdout);
    if (option->letter)
        printf("\\-%c, ", option->letter);
    fputs("\\-\\-", stdout);
    print_text(option->name);
    fputs("\\fI ", stdout);
    print_text(option->value ? option->value : "");
    fputs("\\fR\n", stdout);
    print_text(option->help);
    putchar('\n');
}

static void print_command(const frt_command *command)
{
    printf(".SS frtune %s ", command->name);
    print_text(command->max_operands > 0 ? command->operands : "");
    putchar('\n');
    print_text(command->description);
    putchar('\n');

    const frt_option *options[FRT_MAX_OPTIONS];
    int count = frt_command_options(command, options);
    for (int i = 0; i < count; i++)
        print_option(options[i]);

    for (const frt_example *example = command->examples; example && example->line; example++) {
        fputs(".TP\n$ ", stdout);
        print_text(example->line);
        putchar('\n');
        print_text(example->meaning);
        putchar('\n');
    }
}

static frt_status run_manual(frt_cli *cli, frt_error *err)
{
    (void)cli;
    (void)err;
    fputs(opening, stdout);
    for (const frt_command *const *command = frt_commands; *command; command++)
        if ((*command)->summary)
            print_command(*command);
    fputs(closing, stdout);
    return FRT_OK;
}

const frt_command frt_manual_command = {
    .name = "manual",
    .description = "Writes the manual page, in roff.",
    .run = run_manual,
};
