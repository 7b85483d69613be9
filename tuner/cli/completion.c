/* Writes a completion script for bash from the table of commands. The build runs it. */
#include <stdio.h>
#include <string.h>

#include "tuner/cli/command.h"

static const char opening[] = "# Completion for frtune in bash, and in zsh after bashcompinit.\n"
                              "_frtune() {\n"
                              "    local word=${COMP_WORDS[COMP_CWORD]} words='' options=''\n"
                              "    local previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
                              "    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n";

/* With no words to offer, the shell completes file names. */
static const char closing[] = "    esac\n"
                              "    [[ $word == -* ]] && words=$options\n"
                              "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
                              "}\n"
                              "complete -o default -F _frtune frtune\n";

static void print_values(const frt_option *option)
{
    const char *values = option->kind == FRT_OPTION_CHOICE     ? option->value
                         : strcmp(option->name, "device") == 0 ? "cpu|cuda|opencl"
                                                               : NULL;
    if (!values)
        return;
    printf("        [[ $previous == --%s ]] && words='", option->name);
    for (; *values; values++)
        putchar(*values == '|' ? ' ' : *values);
    puts("'");
}

static void print_command(const frt_command *command)
{
    const frt_option *options[FRT_MAX_OPTIONS];
    int count = frt_command_options(command, options);
    printf("    '%s '*)\n        options='", command->name);
    for (int i = 0; i < count; i++)
        printf(" --%s", options[i]->name);
    puts("'");
    for (int i = 0; i < count; i++)
        print_values(options[i]);
    puts("        ;;");
}

/* After the first `length` characters of `name`, offers the next word of each command that starts
   with them. */
static void print_next_words(const char *name, int length)
{
    printf("    '%.*s ') options='--help%s' words='", length ? length - 1 : 0, name,
           length ? "" : " --version");
    for (const frt_command *const *command = frt_commands; *command; command++) {
        const char *other = (*command)->name;
        if ((*command)->summary && strncmp(other, name, (size_t)length) == 0)
            printf(" %.*s", (int)strcspn(other + length, " "), other + length);
    }
    puts("' ;;");
}

static frt_status run_completion(frt_cli *cli, frt_error *err)
{
    (void)cli;
    (void)err;
    fputs(opening, stdout);
    print_next_words("", 0);
    const char *previous = "";
    for (const frt_command *const *command = frt_commands; *command; command++) {
        const char *name = (*command)->name;
        if (!(*command)->summary)
            continue;
        size_t first_word = strcspn(name, " ");
        if (name[first_word] && strncmp(name, previous, first_word + 1) != 0)
            print_next_words(name, (int)first_word + 1);
        print_command(*command);
        previous = name;
    }
    fputs(closing, stdout);
    return FRT_OK;
}

const frt_command frt_completion_command = {
    .name = "completion",
    .description = "Writes a completion script for bash.",
    .run = run_completion,
};
