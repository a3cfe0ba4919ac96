/* ompi-sparse convert: prints a rules file of either format in ours. */
#include "tools/commands.h"

#include <stdlib.h>

static const struct argp parser = {
    .children = sparse_rules_parsers,
    .doc = "Print a coll/han rules file in coll/sparse's format.\v"
           "Entries that have no effect are left out, with a warning on standard error. A file "
           "that is in coll/sparse's format already is printed tidied, without its comments.",
};

int sparse_command_convert(int argc, char **argv)
{
    struct sparse_rules_arguments arguments = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    int remarks = 0;
    struct sparse_rules *rules = sparse_tool_read_rules(&arguments, stderr, &remarks);

    if (sparse_rules_network(rules)) {
        sparse_rules_print_network(rules, stdout);
        putchar('\n');
    }
    puts("# collective    level       size    bytes       choice [option=value ...]");
    bool included = false;
    for (size_t i = 0; i < sparse_rules_count(rules); i++) {
        const struct sparse_rule *rule = sparse_rules_at(rules, i);
        if (!rule->built_in) {
            sparse_rule_print(rules, rule, stdout);
            putchar('\n');
        } else if (!included) {
            puts("include default");
        }
        included = rule->built_in;
    }
    sparse_rules_free(rules);
    return EXIT_SUCCESS;
}
