#include "rules/decide.h"

#include "rules/applies.h"

#include <inttypes.h>

struct search {
    const struct sparse_rules *const *lists;
    const struct sparse_rules *built_in;
    const struct sparse_situation *call;
    struct sparse_decision decision;
    struct sparse_conditions conditions;
    bool matched; /* by one of the lists, at any level and on any node */
};

static const char *why_skipped(const struct search *search, const struct sparse_rules *list,
                               const struct sparse_rule *rule, int size)
{
    const struct sparse_situation *call = search->call;
    const char *why = sparse_why_skipped(rule, size, &search->conditions);
    if (why || rule->choice.algorithm != SPARSE_DELEGATE || size == 1 || !call->available)
        return why;
    bool whole = sparse_spans_call(&search->conditions, rule->level);
    if (call->available(call->context, sparse_choice_name(list, &rule->choice),
                        whole ? SPARSE_GLOBAL : rule->level))
        return NULL;
    return call->blocking ? "the component is absent, or does not offer this collective here"
                          : sparse_blocking_only;
}

static const struct sparse_rule *first_in(struct search *search, const struct sparse_rules *list,
                                          enum sparse_level level, int size, bool tell)
{
    const struct sparse_situation *call = search->call;
    const struct sparse_rule *rule = NULL;
    while ((rule = sparse_rules_next(list, rule, call->collective, level, size, call->bytes))) {
        const char *why = why_skipped(search, list, rule, size);
        if (!why)
            break;
        if (tell && call->skipped)
            call->skipped(call->context, rule, why,
                          why == sparse_blocking_only ||
                              (sparse_rule_may_skip(rule) & SPARSE_BIT(call->collective)));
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
    if (rule->choice.segment && !rule->built_in && size > 1)
        search->decision.segment_by_user = true;
    if (kept) {
        search->decision.rule[level] = rule;
        search->decision.owner[level] = *list ? *list : search->built_in;
    }
    if (rule->choice.algorithm == SPARSE_DELEGATE && size > 1) {
        if (sparse_spans_call(&search->conditions, level))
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
    struct sparse_conditions *conditions = &search.conditions;
    *conditions = (struct sparse_conditions){
        .collective = situation->collective,
        .ranks = layout->ranks,
        .blocking = situation->blocking,
        .commutative = situation->commutative,
        .fixed_order = reduces && situation->reproducible,
    };

    const struct sparse_choice *global =
        &choose(&search, SPARSE_GLOBAL, layout->ranks, true)->choice;
    bool flat = global->algorithm == SPARSE_FLAT;
    conditions->fixed_order = conditions->fixed_order || (reduces && global->fixed_order);
    decision->fixed_order = conditions->fixed_order;
    struct sparse_layout each_a_node = sparse_layout_flat(layout->ranks);
    struct sparse_links links =
        sparse_links_of(situation->overlay, flat ? &each_a_node : layout, situation->max_peers);
    sparse_conditions_of_links(conditions, &links);
    conditions->consecutive = flat || sparse_layout_consecutive(layout);
    if (flat || global->algorithm == SPARSE_HIERARCHICAL)
        choose(&search, SPARSE_INTER_NODE, conditions->nodes, true);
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
