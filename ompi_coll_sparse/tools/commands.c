#include "tools/commands.h"

#include "rules/reader.h"

#include <err.h>
#include <stdlib.h>

static void *allocated(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

void *sparse_tool_resize(void *array, size_t count, size_t size)
{
    return allocated(reallocarray(array, count ? count : 1, size));
}

void *sparse_tool_zeroed(size_t count, size_t size)
{
    return allocated(calloc(count ? count : 1, size));
}

void sparse_tool_fail(const struct sparse_error *error)
{
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

int sparse_tool_choose(const struct sparse_vocabulary *names, const char *argument,
                       const struct argp_state *state)
{
    struct sparse_error error;
    struct sparse_reader reader = {.error = &error, .source = state->name, .parameter = true};
    reader.scanner.word = (struct sparse_word){.text = argument, .length = strlen(argument)};
    int index = sparse_vocabulary_find(names, reader.scanner.word);
    if (index >= 0)
        return index;
    sparse_refuse_unknown(&reader, names);
    fprintf(stderr, "%s\n", error.message);
    exit(SPARSE_EXIT_USAGE);
}

static error_t parse_rules_argument(int key, char *value, struct argp_state *state)
{
    struct sparse_rules_arguments *arguments = state->input;
    switch (key) {
    case 'c':
        if (arguments->component_count == SPARSE_MAX_COMPONENTS)
            argp_error(state, "more than %d components", SPARSE_MAX_COMPONENTS);
        arguments->components[arguments->component_count++] = value;
        return 0;
    case ARGP_KEY_ARG:
        if (arguments->path)
            argp_error(state, "takes one rules file, not several");
        arguments->path = value;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "needs a rules file");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option rules_options[] = {
    {"component", 'c', "NAME", 0,
     "accept a coll component that is not Open MPI's own; may be repeated", 0},
    {0},
};
static const struct argp rules_parser = {
    .options = rules_options, .parser = parse_rules_argument, .args_doc = "FILE"};
const struct argp_child sparse_rules_parsers[] = {{.argp = &rules_parser}, {0}};

struct remarks {
    FILE *out;
    int count;
};

static void print_remark(void *context, const char *source, int line, const char *remark)
{
    struct remarks *remarks = context;
    fprintf(remarks->out, "%s:%d: warning: %s\n", source, line, remark);
    remarks->count++;
}

struct sparse_rules *sparse_tool_read_rules(const struct sparse_rules_arguments *arguments,
                                            FILE *out, int *remarks)
{
    struct sparse_rules *rules = allocated(sparse_rules_new(arguments->components));
    struct remarks heard = {.out = out};
    sparse_rules_on_remark(rules, print_remark, &heard);
    struct sparse_error error;
    if (!sparse_rules_add_file(rules, arguments->path, &error))
        sparse_tool_fail(&error);
    sparse_rules_on_remark(rules, NULL, NULL);
    *remarks += heard.count;
    return rules;
}
