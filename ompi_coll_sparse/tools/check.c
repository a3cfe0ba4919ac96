/* ompi-sparse check: errors, rules that never match, and calls that no rule matches. */
#include "tools/commands.h"
#include "tools/coverage.h"
#include "tools/leftovers.h"

#include <stdlib.h>

struct arguments {
    struct sparse_rules_arguments rules;
    bool strict;
};

static const struct argp_option options[] = {
    {"strict", 's', NULL, 0, "fail on warnings too", 0},
    {0},
};

static error_t parse_argument(int key, char *value, struct argp_state *state)
{
    (void)value;
    struct arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->rules;
    else if (key == 's')
        arguments->strict = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_argument,
    .children = sparse_rules_parsers,
    .doc = "Check a rules file, in coll/sparse's format or coll/han's.\v"
           "Prints the first error; or else the rules that can never match, and the calls that "
           "are left to the previous module.",
};

/* Starts a warning about some of a rule's collectives. */
static void start_warning(const struct sparse_rule *rule, uint32_t collectives, const char *verb)
{
    printf("%s:%d: warning: this rule %s", rule->source, rule->line, verb);
    if (collectives != rule->collectives) {
        printf(" for ");
        sparse_collectives_print(collectives, stdout);
    }
    printf(": ");
}

/* Returns the number of warnings. */
static int check_rule(const struct sparse_rule *rule, const struct sparse_coverage *coverage)
{
    const struct sparse_rule *shadow = coverage->last_shadow;
    const uint32_t *by_reach = coverage->by_reach;
    uint32_t skipped =
        rule->collectives & ~sparse_rule_implements(rule) & ~sparse_rule_may_skip(rule);
    int warnings = 0;
    if (skipped) {
        start_warning(rule, skipped, "is skipped");
        puts("its choice does not implement them");
        warnings++;
    }
    /* It is the purpose of `*` to take whatever is left. */
    if (rule->collectives == SPARSE_EVERY_COLLECTIVE && by_reach[SPARSE_REACHED])
        return warnings;
    if (by_reach[SPARSE_NO_SUCH_CALL]) {
        start_warning(rule, by_reach[SPARSE_NO_SUCH_CALL], "never matches");
        puts(rule->size.max == 0 ? "sizes start at 1"
                                 : "the ranks share no message size, so rules see 0 bytes");
        warnings++;
    }
    if (by_reach[SPARSE_LEVEL_UNUSED]) {
        start_warning(rule, by_reach[SPARSE_LEVEL_UNUSED], "never matches");
        printf("the global rules choose nothing that has an %s level\n",
               sparse_level_names[rule->level]);
        warnings++;
    }
    if (shadow) {
        start_warning(rule, by_reach[SPARSE_SHADOWED], "never matches");
        printf("earlier rules, up to %s:%d, take all its calls\n", shadow->source, shadow->line);
        warnings++;
    }
    return warnings;
}

int sparse_command_check(int argc, char **argv)
{
    struct arguments arguments = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    int warnings = 0;
    struct sparse_rules *rules = sparse_tool_read_rules(&arguments.rules, stdout, &warnings);
    struct sparse_coverage *coverage = sparse_rules_coverage(rules);
    size_t own = 0;
    for (size_t i = 0; i < sparse_rules_count(rules); i++)
        if (!sparse_rules_at(rules, i)->built_in) {
            warnings += check_rule(sparse_rules_at(rules, i), &coverage[i]);
            own++;
        }
    free(coverage);
    sparse_print_leftovers(rules);
    printf("%zu rule%s, %d warning%s\n", own, own == 1 ? "" : "s", warnings,
           warnings == 1 ? "" : "s");
    sparse_rules_free(rules);
    return arguments.strict && warnings ? EXIT_FAILURE : EXIT_SUCCESS;
}
