#include "rules/decide.h"

#include <inttypes.h>

struct search {
    const struct sparse_rules *const *lists;
    const struct sparse_rules *built_in;
    const struct sparse_situation *call;
    struct sparse_decision decision;
    int nodes;
    bool consecutive;
    bool matched; /* by one of the lists, at any level and on any node */
};

static const char *const passed_over = "only a blocking call can wait for sub-communicators";

static bool is_scan(const struct search *search)
{
    return search->call->collective == SPARSE_SCAN || search->call->collective == SPARSE_EXSCAN;
}

/* Why operands may not be combined node by node, or NULL if they may. */
static const char *against_regrouping(const struct search *search)
{
    if (search->decision.fixed_order)
        return "reproducible results need the fixed order";
    if (!search->consecutive && (!search->call->commutative || is_scan(search)))
        return "rank order matters here, and the ranks of a node are not consecutive";
    return NULL;
}

/* A level that has all the ranks is the whole call. */
static bool spans_call(const struct search *search, enum sparse_level level)
{
    return level == SPARSE_GLOBAL ||
           search->nodes == (level == SPARSE_INTRA_NODE ? 1 : search->call->layout->ranks);
}

static const char *against_component(const struct search *search, const char *name,
                                     enum sparse_level level, int size)
{
    const struct sparse_situation *call = search->call;
    if (level != SPARSE_GLOBAL && !call->blocking)
        return passed_over;
    if (size == 1)
        return NULL;
    if (against_regrouping(search) && (search->decision.fixed_order || !spans_call(search, level)))
        return against_regrouping(search);
    if (call->available &&
        !call->available(call->context, name, spans_call(search, level) ? SPARSE_GLOBAL : level))
        return call->blocking ? "the component is absent, or does not offer this collective here"
                              : passed_over;
    return NULL;
}

static const char *against_pattern(const struct search *search, enum sparse_pattern pattern)
{
    const struct sparse_situation *call = search->call;
    if (!(sparse_patterns[pattern].collectives & SPARSE_BIT(call->collective)))
        return "the pattern does not implement this collective";
    const struct sparse_rule *network = search->decision.rule[SPARSE_INTER_NODE];
    enum sparse_algorithm between = network ? network->choice.algorithm : SPARSE_TREE;
    bool chained =
        pattern == SPARSE_PATTERN_LEADER || (pattern == SPARSE_PATTERN_EXCHANGE && is_scan(search));
    if (chained && (search->nodes == 1 || between == SPARSE_DOUBLING || between == SPARSE_DELEGATE))
        return "a scan by this pattern needs several nodes, and a chain between them";
    if (chained && pattern == SPARSE_PATTERN_EXCHANGE && !search->consecutive)
        return "a scan by exchange needs the ranks of each node to be consecutive";
    if (pattern == SPARSE_PATTERN_TREE || chained)
        return NULL;
    if (pattern == SPARSE_PATTERN_EXCHANGE && search->nodes > 1)
        return "the exchange pattern is for a single node";
    /* Two operands can be combined in one way only. */
    if (search->decision.fixed_order && call->layout->ranks > 2)
        return against_regrouping(search);
    if (pattern == SPARSE_PATTERN_SLICES && search->nodes > 1 &&
        (!call->commutative || search->decision.fixed_order))
        return "across nodes, operands stay in order only on the tree";
    if (pattern == SPARSE_PATTERN_DOUBLING && search->nodes > 1 && between != SPARSE_DOUBLING)
        return "across nodes, the doubling pattern needs doubling between the nodes";
    return NULL;
}

static const char *against_algorithm(const struct search *search,
                                     const struct sparse_choice *choice)
{
    const struct sparse_situation *call = search->call;
    const struct sparse_algorithm_info *info = &sparse_algorithms[choice->algorithm];
    uint32_t collective = SPARSE_BIT(call->collective);
    if (!(info->collectives & collective))
        return "the algorithm does not implement this collective";
    if (info->level == SPARSE_INTRA_NODE)
        return against_pattern(search, choice->pattern);
    if (info->level == SPARSE_GLOBAL || search->nodes == 1)
        return NULL;
    if ((info->needs & SPARSE_NEEDS_MESH) && call->overlay != SPARSE_MESH)
        return "it needs coll_sparse_overlay=mesh";
    if ((info->needs & SPARSE_NEEDS_SKIPS) && call->overlay == SPARSE_RING_TREE)
        return "it needs the circulant or the mesh overlay";
    if ((info->reorders & collective) && (!call->commutative || search->decision.fixed_order))
        return call->commutative ? against_regrouping(search) : "the op does not commute";
    if (choice->algorithm == SPARSE_DOUBLING && is_scan(search))
        return against_regrouping(search);
    return NULL;
}

static const struct sparse_rule *first_in(struct search *search, const struct sparse_rules *list,
                                          enum sparse_level level, int size, bool tell)
{
    const struct sparse_situation *call = search->call;
    const struct sparse_rule *rule = NULL;
    while ((rule = sparse_rules_next(list, rule, call->collective, level, size, call->bytes))) {
        const struct sparse_choice *choice = &rule->choice;
        const char *why =
            choice->algorithm == SPARSE_DELEGATE
                ? against_component(search, sparse_choice_name(list, choice), level, size)
                : against_algorithm(search, choice);
        if (!why)
            break;
        if (tell && call->skipped)
            call->skipped(call->context, rule, why, why == passed_over);
    }
    return rule;
}

/* The built-in rules have a choice for everything. Only this rank's own search is `kept`. */
static const struct sparse_rule *choose(struct search *search, enum sparse_level level, int size,
                                        bool kept)
{
    const struct sparse_rules *const *list = search->lists;
    const struct sparse_rule *rule = NULL;
    while (*list && !(rule = first_in(search, *list, level, size, true)))
        list++;
    search->matched = search->matched || rule;
    if (!rule)
        rule = first_in(search, search->built_in, level, size, false);
    if (kept) {
        search->decision.rule[level] = rule;
        search->decision.owner[level] = *list ? *list : search->built_in;
    }
    if (rule->choice.algorithm == SPARSE_DELEGATE && size > 1) {
        if (spans_call(search, level))
            search->decision.component = sparse_decision_name(&search->decision, level);
        else
            search->decision.delegates = true;
    }
    return rule;
}

struct sparse_decision sparse_decide(const struct sparse_rules *const *lists,
                                     const struct sparse_rules *built_in,
                                     const struct sparse_situation *situation)
{
    const struct sparse_layout *layout = situation->layout;
    struct search search = {.lists = lists, .built_in = built_in, .call = situation};
    struct sparse_decision *decision = &search.decision;
    bool reduces = sparse_has_trait(situation->collective, SPARSE_REDUCES);
    decision->fixed_order = reduces && situation->reproducible;

    const struct sparse_choice *global =
        &choose(&search, SPARSE_GLOBAL, layout->ranks, true)->choice;
    bool flat = global->algorithm == SPARSE_FLAT;
    decision->fixed_order = decision->fixed_order || (reduces && global->fixed_order);
    search.nodes = flat ? layout->ranks : layout->nodes;
    search.consecutive = flat || sparse_layout_consecutive(layout);
    if (flat || global->algorithm == SPARSE_HIERARCHICAL)
        choose(&search, SPARSE_INTER_NODE, search.nodes, true);
    for (int i = 0; global->algorithm == SPARSE_HIERARCHICAL && i < layout->size_count; i++)
        choose(&search, SPARSE_INTRA_NODE, layout->sizes[i],
               layout->sizes[i] == situation->node_size);

    if (!search.matched)
        return (struct sparse_decision){.outcome = SPARSE_UNMATCHED};
    bool handed_on = decision->component || global->algorithm == SPARSE_PREVIOUS;
    decision->outcome = handed_on ? SPARSE_HANDED_ON : SPARSE_PLANNED;
    return *decision;
}

const char *sparse_decision_name(const struct sparse_decision *decision, enum sparse_level level)
{
    const struct sparse_rule *rule = decision->rule[level];
    return rule ? sparse_choice_name(decision->owner[level], &rule->choice) : NULL;
}

const struct sparse_rule *sparse_decision_rule(const struct sparse_decision *decision,
                                               const struct sparse_layout *layout)
{
    for (int level = 0; level < SPARSE_LEVELS; level++)
        if (decision->rule[level] && !decision->rule[level]->built_in)
            return decision->rule[level];
    const struct sparse_rule *rule =
        decision->rule[layout->nodes == 1 ? SPARSE_INTRA_NODE : SPARSE_INTER_NODE];
    return rule ? rule : decision->rule[SPARSE_GLOBAL];
}

void sparse_rule_print_source(const struct sparse_rule *rule, FILE *out)
{
    fputs(rule ? rule->source : "none", out);
    if (rule && rule->line)
        fprintf(out, ":%d", rule->line);
}

void sparse_decision_print(const struct sparse_decision *decision,
                           const struct sparse_situation *situation, FILE *out)
{
    fprintf(out, "%s ranks=%d nodes=%d bytes=%" PRIu64,
            sparse_collectives[situation->collective].name, situation->layout->ranks,
            situation->layout->nodes, situation->bytes);
    if (decision->outcome == SPARSE_UNMATCHED)
        fputs(" global=previous", out);
    for (int level = 0; level < SPARSE_LEVELS; level++)
        if (decision->rule[level])
            fprintf(out, " %s=%s", sparse_level_names[level],
                    sparse_decision_name(decision, level));
    fputs(" rule=", out);
    sparse_rule_print_source(sparse_decision_rule(decision, situation->layout), out);
}
