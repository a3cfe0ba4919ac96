/* ompi-sparse: finds the subcommand and runs it. */
#include "tools/commands.h"

#include <err.h>
#include <stdlib.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"check", sparse_command_check, "find the errors and dead rules in a rules file"},
    {"convert", sparse_command_convert, "write a coll/han rules file in coll/sparse's format"},
    {"explain", sparse_command_explain, "show which rules decide a call, and its steps"},
    {"overlay", sparse_command_overlay, "measure or draw the graph between the nodes"},
    {"simulate", sparse_command_simulate, "estimate what a call costs on a cluster of any size"},
};
enum { COMMANDS = sizeof commands / sizeof *commands };

/* The C library reads this, so it must stay visible. */
__attribute__((visibility("default"))) const char *argp_program_version =
    "ompi-sparse " PACKAGE_VERSION;

static const struct command *find_command(const char *name, const struct argp_state *state)
{
    struct sparse_vocabulary names = {.kind = "command"};
    for (int i = 0; i < COMMANDS; i++)
        sparse_vocabulary_add(&names, commands[i].name);
    return &commands[sparse_tool_choose(&names, name, state)];
}

static error_t parse_argument(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "needs a command");
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;

    const struct command *command = find_command(value, state);
    static char name[SPARSE_MAX_NAME_BYTES];
    snprintf(name, sizeof name, "ompi-sparse %s", command->name);
    int first = state->next - 1;
    state->argv[first] = name;
    *(int *)state->input = command->run(state->argc - first, state->argv + first);
    state->next = state->argc;
    return 0;
}

int main(int argc, char **argv)
{
    struct argp_option help[COMMANDS + 3] = {{.doc = "Commands:"}};
    for (int i = 0; i < COMMANDS; i++)
        help[i + 1] = (struct argp_option){.name = commands[i].name,
                                           .flags = OPTION_DOC | OPTION_NO_USAGE,
                                           .doc = commands[i].summary};
    help[COMMANDS + 1] = (struct argp_option){.doc = "Options:", .group = -1};
    const struct argp parser = {
        .options = help,
        .parser = parse_argument,
        .args_doc = "COMMAND [ARGUMENT...]",
        .doc = "Tools for coll/sparse, a collective component for Open MPI.\v"
               "Each command has its own --help.",
    };
    int status = EXIT_SUCCESS;
    argp_err_exit_status = SPARSE_EXIT_USAGE;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &status);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the output");
    return status;
}
