#include "tools/commands.h"

#include <err.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

void *sparse_tool_allocated(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

void *sparse_tool_resize(void *array, size_t count, size_t size)
{
    return sparse_tool_allocated(reallocarray(array, count ? count : 1, size));
}

void *sparse_tool_zeroed(size_t count, size_t size)
{
    return sparse_tool_allocated(calloc(count ? count : 1, size));
}

void sparse_tool_fail(const struct sparse_error *error)
{
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

struct sparse_quoted sparse_tool_quote(const char *argument)
{
    return sparse_quote((struct sparse_word){.text = argument, .length = strlen(argument)});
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

uint64_t sparse_tool_amount(const char *text, const char *expected, uint64_t max,
                            const struct argp_state *state)
{
    struct sparse_word word = {.text = text, .length = strlen(text)};
    uint64_t amount = 0;
    if (!sparse_parse_size(word.text, word.length, &amount) || amount < 1 || amount > max)
        argp_error(state, "%s, not %s", expected, sparse_quote(word).text);
    return amount;
}

double sparse_tool_real(const char *text, const char *option, double least,
                        const struct argp_state *state)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value) || value < least)
        argp_error(state, "%s takes a number from %g up, not %s", option, least,
                   sparse_tool_quote(text).text);
    return value;
}

enum sparse_overlay sparse_tool_overlay(const char *name, const struct argp_state *state)
{
    struct sparse_vocabulary overlays = {.kind = "overlay"};
    SPARSE_VOCABULARY_ADD_ARRAY(&overlays, sparse_overlay_names);
    return sparse_tool_choose(&overlays, name, state);
}

int sparse_tool_max_peers(const char *text, const struct argp_state *state)
{
    if (strcasecmp(text, "auto") == 0)
        return 0;
    return (int)sparse_tool_amount(text, "--max-peers takes auto or a number from 1 up", INT_MAX,
                                   state);
}

struct sparse_links sparse_tool_links(enum sparse_overlay overlay,
                                      const struct sparse_layout *layout, int max_peers)
{
    struct sparse_links links = sparse_links_of(overlay, layout, max_peers);
    if (links.fits)
        return links;
    int least = links.max_peers;
    while (!sparse_links_of(overlay, layout, least).fits)
        least++;
    errx(EXIT_FAILURE, "--max-peers is too small: these %d nodes need at least %d", layout->nodes,
         least);
}

enum sparse_collective sparse_tool_collective(const char *name, const struct argp_state *state)
{
    struct sparse_vocabulary collectives = {.kind = "collective"};
    for (int i = 0; i < SPARSE_COLLECTIVES; i++)
        sparse_vocabulary_add(&collectives, sparse_collectives[i].name);
    return sparse_tool_choose(&collectives, name, state);
}

static error_t parse_component(int key, char *value, struct argp_state *state)
{
    struct sparse_rules_arguments *arguments = state->input;
    if (key != 'c')
        return ARGP_ERR_UNKNOWN;
    if (arguments->component_count == SPARSE_MAX_COMPONENTS)
        argp_error(state, "more than %d components", SPARSE_MAX_COMPONENTS);
    arguments->components[arguments->component_count++] = value;
    return 0;
}

static const struct argp_option component_options[] = {
    {"component", 'c', "NAME", 0,
     "accept a coll component that is not Open MPI's own; may be repeated", 0},
    {0},
};
static const struct argp component_parser = {.options = component_options,
                                             .parser = parse_component};
const struct argp_child sparse_component_parsers[] = {{.argp = &component_parser}, {0}};

static error_t parse_rules_argument(int key, char *value, struct argp_state *state)
{
    struct sparse_rules_arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = arguments;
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

static const struct argp rules_parser = {
    .parser = parse_rules_argument, .args_doc = "FILE", .children = sparse_component_parsers};
const struct argp_child sparse_rules_parsers[] = {{.argp = &rules_parser}, {0}};

struct sparse_rules *sparse_tool_built_in_rules(void)
{
    struct sparse_rules *rules = sparse_tool_allocated(sparse_rules_new(NULL));
    struct sparse_error error;
    if (!sparse_rules_add_default(rules, &error))
        sparse_tool_fail(&error);
    return rules;
}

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
    struct sparse_rules *rules = sparse_tool_allocated(sparse_rules_new(arguments->components));
    struct remarks heard = {.out = out};
    sparse_rules_on_remark(rules, print_remark, &heard);
    struct sparse_error error;
    if (!sparse_rules_add_file(rules, arguments->path, &error))
        sparse_tool_fail(&error);
    sparse_rules_on_remark(rules, NULL, NULL);
    *remarks += heard.count;
    return rules;
}
