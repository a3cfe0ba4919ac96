#include "engine/dispatch/context.h"

#include "engine/settings.h"
#include "rules/hash.h"

#include <inttypes.h>

struct question {
    struct sparse_context *context;
    const struct sparse_map *map;
    enum sparse_collective collective;
    enum sparse_form form;
    bool about_components; /* the answer depends on which of them are here */
};

const struct sparse_map *sparse_context_map(struct sparse_context *context)
{
    struct sparse_map *map = context->map, *none = NULL;
    if (map || !(map = sparse_map_acquire(context->comm->c_local_group)))
        return map;
    /* Progress on another thread may have got there first; the map is the same. */
    if (!atomic_compare_exchange_strong(&context->map, &none, map))
        sparse_map_release(map);
    return map;
}

static struct sparse_target whole_call(const struct question *question, const char *component)
{
    return sparse_target_in(sparse_module_named(question->context->comm, component),
                            question->collective, question->form);
}

static bool available(void *argument, const char *component, enum sparse_level level)
{
    struct question *question = argument;
    struct sparse_context *context = question->context;
    question->about_components = true;
    if (!sparse_components_have(&sparse_settings.everywhere, component))
        return false;
    if (level == SPARSE_GLOBAL)
        return whole_call(question, component).function;
    return sparse_level_offers(&context->levels, context->comm, question->map, level, component,
                               question->collective);
}

static void skipped(void *argument, const struct sparse_rule *rule, const char *why, bool quiet)
{
    const struct question *question = argument;
    if (!quiet && ompi_comm_rank(question->context->comm) == 0)
        sparse_warn_about(rule, question->collective, why);
}

static void trace(const struct sparse_decision *decision, struct sparse_situation situation,
                  enum sparse_form form)
{
    static const char *const forms[] = {"", " form=nonblocking", " form=persistent"};
    char lines[2][SPARSE_MESSAGE_BYTES] = {"", ""};
    /* Sizes alone do not make decisions distinct, so the second line leaves them out. */
    for (int i = 0; i < 2; i++, situation.bytes = 0) {
        FILE *out = fmemopen(lines[i], sizeof lines[i] - 1, "w");
        if (!out)
            return;
        sparse_decision_print(decision, &situation, out);
        fputs(forms[form], out);
        for (int level = 0; i == 1 && level < SPARSE_LEVELS; level++)
            sparse_rule_print_source(decision->rule[level], out);
        fclose(out);
    }
    if (sparse_is_new(lines[1]))
        sparse_say("%s", lines[0]);
}

void sparse_trace_settled(const struct sparse_plan *plan)
{
    const struct sparse_problem *problem = &plan->problem;
    const struct sparse_choice *settled = &plan->between;
    if (problem->choice[SPARSE_INTER_NODE].algorithm != SPARSE_FASTEST || !settled->segment)
        return;
    char line[SPARSE_MESSAGE_BYTES];
    snprintf(line, sizeof line, "fastest for %s on %d nodes is %s radix=%d rails=%d",
             sparse_collectives[problem->collective].name, problem->layout->nodes,
             sparse_algorithms[settled->algorithm].name, settled->radix, settled->rails);
    if (sparse_is_new(line))
        sparse_say("%s segment=%" PRIu64, line, settled->segment);
}

static void warn_of_peers(const struct sparse_layout *layout)
{
    struct sparse_error why;
    if (sparse_exceeds_max_peers(layout, "a communicator", &why) && sparse_is_new("max_peers"))
        sparse_say("warning: %s", why.message);
}

static void append(char *name, const char *text)
{
    strncat(name, text, SPARSE_TALLY_NAME - 1 - strlen(name));
}

static void count_rules(const struct sparse_decision *decision)
{
    const struct sparse_rules *forced = sparse_settings.forced;
    for (int level = 0; level < SPARSE_LEVELS; level++) {
        const struct sparse_rules *owner = decision->owner[level];
        if (decision->rule[level] && (owner == forced || owner == sparse_settings.rules))
            sparse_count_rule((owner == forced ? 0 : sparse_rules_count(forced)) +
                              (decision->rule[level] - sparse_rules_at(owner, 0)));
    }
}

static void start_sample(struct sparse_verdict *verdict, const struct sparse_situation *situation)
{
    struct sparse_sample *sample = &verdict->sample;
    const struct sparse_rule *rule = sparse_decision_rule(&verdict->decision, situation->layout);
    sample->collective = situation->collective;
    sample->rule = rule;
    sample->ranks = situation->layout->ranks;
    sample->nodes = situation->layout->nodes;
    sample->bytes = sample->size = situation->bytes;
    sample->blocking = situation->blocking;
    sample->choice_hash = sparse_hash_bytes(SPARSE_HASH_SEED, verdict->name, strlen(verdict->name));
    int kind[] = {sample->collective, sample->ranks, sample->nodes, rule ? rule->line : 0};
    sample->kind_hash = sparse_hash_bytes(SPARSE_HASH_SEED, kind, sizeof kind);
    if (rule)
        sample->kind_hash =
            sparse_hash_bytes(sample->kind_hash, rule->source, strlen(rule->source));
}

int sparse_context_decide(struct sparse_context *context, const struct sparse_key *key,
                          enum sparse_form form, bool internal, struct sparse_verdict *verdict)
{
    enum sparse_collective collective = key->what & 0xff;
    struct question question = {context, sparse_context_map(context), collective, form, false};
    if (!question.map)
        return MPI_ERR_NO_MEM;
    const struct sparse_layout *layout = &question.map->layout;
    struct sparse_situation situation = {.collective = collective,
                                         .layout = layout,
                                         .node_size = question.map->node_size,
                                         .bytes = sparse_has_trait(collective, SPARSE_UNSIZED) ? 0
                                                  : collective == SPARSE_REDUCE_SCATTER_BLOCK
                                                      ? key->bytes * layout->ranks
                                                      : key->bytes,
                                         .overlay = sparse_settings.overlay,
                                         .max_peers = sparse_settings.max_peers,
                                         .blocking = form == SPARSE_BLOCKING,
                                         .commutative = sparse_key_flags(key) & SPARSE_COMMUTES,
                                         .reproducible = sparse_settings.reproducible,
                                         .available = available,
                                         .skipped = skipped,
                                         .context = &question};
    const struct sparse_rules *own = internal ? NULL : context->rules;
    const struct sparse_rules *lists[] = {own, sparse_settings.forced, sparse_settings.rules, NULL};
    bool unordered = sparse_key_flags(key) & SPARSE_UNORDERED;
    struct sparse_decision decision = {.outcome = SPARSE_UNMATCHED};
    if (!unordered)
        decision = sparse_decide(lists + !own, sparse_settings.built_in, &situation);
    if (situation.blocking && context->levels.error != OMPI_SUCCESS)
        return context->levels.error;
    if (sparse_settings.trace && ompi_comm_rank(context->comm) == 0)
        trace(&decision, situation, form);

    *verdict = (struct sparse_verdict){.bytes = situation.bytes, .decision = decision};
    if (decision.outcome == SPARSE_PLANNED) {
        if (ompi_comm_rank(context->comm) == 0)
            warn_of_peers(layout);
        verdict->planned = true;
        verdict->network = own ? sparse_rules_network(own) : NULL;
        /* Plans of these point into their lane. */
        bool has_history = sparse_has_trait(collective, SPARSE_NEIGHBORS) ||
                           collective == SPARSE_ALLTOALLV || collective == SPARSE_ALLTOALLW;
        verdict->portable = !has_history && form == SPARSE_BLOCKING && context->edition == 0 &&
                            !question.about_components && !decision.delegates;
        for (int level = 0; level < SPARSE_LEVELS; level++) {
            append(verdict->name, level ? "/" : "");
            append(verdict->name,
                   decision.rule[level] ? sparse_decision_name(&decision, level) : "-");
        }
    } else if (decision.component) {
        verdict->target = whole_call(&question, decision.component);
        append(verdict->name, decision.component);
    } else {
        verdict->target = sparse_target_on(&context->previous, collective, form);
        verdict->sample.fallback = unordered                              ? SPARSE_OVERTAKING
                                   : decision.outcome == SPARSE_UNMATCHED ? SPARSE_NO_RULE
                                                                          : SPARSE_BY_RULE;
        append(verdict->name, "previous");
    }
    start_sample(verdict, &situation);
    if (sparse_settings.report)
        count_rules(&decision);
    return OMPI_SUCCESS;
}

void sparse_context_free(struct sparse_context *context)
{
    sparse_levels_free(&context->levels);
    if (context->map)
        sparse_map_release(context->map);
    context->map = NULL;
}
