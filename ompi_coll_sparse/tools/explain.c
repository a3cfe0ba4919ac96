/* ompi-sparse explain: the rules that decide a call, and one rank's steps. */
#include "tools/query.h"
#include "tools/step_list.h"

#include <stdlib.h>

/* The query comes first, as it is the context of the decision's callbacks. */
struct explanation {
    struct sparse_query query;
    const char *steps;
    int rank;
    bool all_steps;

    /* Whose skipped rules to print. */
    enum sparse_level level;
    int size;
    const struct sparse_rule *winner, **told;
    size_t told_count;
};

static const struct argp_option options[] = {
    {"steps", 's', "RANK", 0, "also print the steps of this rank", 0},
    {"all-steps", 'a', NULL, 0, "with --steps: do not shorten a long list", 0},
    {0},
};

static error_t parse_argument(int key, char *value, struct argp_state *state)
{
    struct explanation *explanation = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &explanation->query;
    else if (key == 's')
        explanation->steps = value;
    else if (key == 'a')
        explanation->all_steps = true;
    else if (key == ARGP_KEY_END && explanation->all_steps && !explanation->steps)
        argp_error(state, "--all-steps needs --steps RANK");
    else if (key == ARGP_KEY_SUCCESS && explanation->steps)
        explanation->rank =
            sparse_query_rank(&explanation->query, "--steps", explanation->steps, state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_argument,
    .children = sparse_query_parsers,
    .doc = "Show which rule wins at each level of a call, and which are skipped and why.\v"
           "The first line is the one that coll_sparse_trace prints. BYTES is the size that rules "
           "see; where they see 0, it is one block.",
};

static bool owns(const struct sparse_rules *rules, const struct sparse_rule *rule)
{
    for (size_t i = 0; i < sparse_rules_count(rules); i++)
        if (sparse_rules_at(rules, i) == rule)
            return true;
    return false;
}

static void print_rule(const char *verb, const struct sparse_rules *owner,
                       const struct sparse_rule *rule)
{
    printf("  %-8s", verb);
    sparse_rule_print_source(rule, stdout);
    printf(": ");
    sparse_rule_print(owner, rule, stdout);
    putchar('\n');
}

/* A decision searches once for each size of node, and tells of all those searches. */
static void print_skipped(void *context, const struct sparse_rule *rule, const char *why,
                          bool quiet)
{
    struct explanation *explanation = context;
    const struct sparse_query *query = &explanation->query;
    const struct sparse_rules *owner = owns(query->forced, rule) ? query->forced : query->rules;
    const struct sparse_rule *winner = explanation->winner;
    (void)quiet;
    if (rule->level != explanation->level || !sparse_range_holds(rule->size, explanation->size))
        return;
    if (winner && (owns(owner, winner) ? rule >= winner : owns(query->forced, winner)))
        return;
    for (size_t i = 0; i < explanation->told_count; i++)
        if (explanation->told[i] == rule)
            return;
    explanation->told =
        sparse_tool_resize(explanation->told, explanation->told_count + 1, sizeof rule);
    explanation->told[explanation->told_count++] = rule;
    print_rule("skipped", owner, rule);
    printf("          because %s\n", why);
}

static void print_level(struct explanation *explanation, enum sparse_level level, int size,
                        int node_size)
{
    static const char *const counted[SPARSE_LEVELS] = {"ranks", "ranks on the node", "nodes"};
    struct sparse_query *query = &explanation->query;
    struct sparse_decision decision = sparse_query_decide(query, node_size);
    const struct sparse_rule *rule = decision.rule[level];
    if (!rule && decision.outcome != SPARSE_UNMATCHED)
        return;
    printf("\n%s (%s: %d)\n", sparse_level_names[level], counted[level], size);
    explanation->level = level;
    explanation->size = size;
    explanation->winner = rule;
    explanation->told_count = 0;
    query->situation.skipped = print_skipped;
    sparse_query_decide(query, node_size);
    query->situation.skipped = NULL;
    if (!rule) {
        puts("  no rule applies");
        return;
    }
    print_rule("wins", decision.owner[level], rule);
    if (rule->choice.algorithm == SPARSE_DELEGATE)
        puts("          if the component is there and offers the collective; else see --without");
    else if (decision.owner[level] == query->built_in && query->rules != query->built_in)
        puts("          built in, for a level that your rules leave open");
}

static void print_settled(const struct sparse_query *query)
{
    printf("  settled ");
    sparse_query_print_settled(query);
    printf("\n          by the cost model, for the network ");
    sparse_network_print(&query->network, stdout);
    putchar('\n');
}

static void explain(struct explanation *explanation)
{
    const struct sparse_query *query = &explanation->query;
    const struct sparse_layout *layout = &query->layout;
    int first_size = sparse_node_size(layout, 0);
    struct sparse_decision decision = sparse_query_decide(query, first_size);
    sparse_decision_print(&decision, &query->situation, stdout);
    puts(query->situation.blocking ? "" : " form=nonblocking");

    bool flat = decision.rule[SPARSE_GLOBAL] && sparse_decision_is_flat(&decision);
    print_level(explanation, SPARSE_GLOBAL, layout->ranks, first_size);
    for (int i = 0; i < layout->size_count; i++)
        print_level(explanation, SPARSE_INTRA_NODE, layout->sizes[i], layout->sizes[i]);
    print_level(explanation, SPARSE_INTER_NODE, flat ? layout->ranks : layout->nodes, first_size);
    if (decision.outcome == SPARSE_PLANNED && (flat || layout->nodes > 1) &&
        decision.rule[SPARSE_INTER_NODE]->choice.algorithm != SPARSE_DELEGATE)
        print_settled(query);

    if (decision.outcome != SPARSE_PLANNED)
        printf("\nThe whole call goes to %s.\n",
               decision.component ? decision.component : "the previous module");
    else if (explanation->steps)
        sparse_print_steps(query, explanation->rank, explanation->all_steps);
}

int sparse_command_explain(int argc, char **argv)
{
    struct explanation explanation = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &explanation);
    const char *trivial = sparse_query_trivial(&explanation.query);
    if (trivial)
        printf("no rule is needed: %s\n", trivial);
    else
        explain(&explanation);
    free(explanation.told);
    sparse_query_free(&explanation.query);
    return EXIT_SUCCESS;
}
