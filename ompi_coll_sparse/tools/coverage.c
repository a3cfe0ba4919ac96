#include "tools/coverage.h"

#include "tools/commands.h"

#include <stdlib.h>
#include <string.h>

/* Rules of one kind differ only in what has no bearing on whether they apply. */
enum { KINDS = SPARSE_ALGORITHMS * SPARSE_FASTEST + SPARSE_MAX_COMPONENTS };

/* The rules of one collective and level. */
struct survey {
    const struct sparse_rules *rules;
    enum sparse_collective collective;
    enum sparse_level level;
    struct sparse_coverage *coverage;
    struct sparse_layer *layers; /* with room for every rule */
};

bool sparse_range_intersect(struct sparse_range a, struct sparse_range b, struct sparse_range *both)
{
    *both = (struct sparse_range){a.min > b.min ? a.min : b.min, a.max < b.max ? a.max : b.max};
    return both->min <= both->max;
}

struct sparse_region sparse_possible_calls(enum sparse_collective collective)
{
    uint64_t most_bytes = sparse_has_trait(collective, SPARSE_UNSIZED) ? 0 : UINT64_MAX;
    return (struct sparse_region){{1, UINT64_MAX}, {0, most_bytes}};
}

bool sparse_rule_region(const struct sparse_rule *rule, enum sparse_collective collective,
                        struct sparse_region *region)
{
    struct sparse_region possible = sparse_possible_calls(collective);
    return (sparse_rule_implements(rule) & SPARSE_BIT(collective)) &&
           sparse_range_intersect(possible.size, rule->size, &region->size) &&
           sparse_range_intersect(possible.bytes, rule->bytes, &region->bytes);
}

static int kind_of(const struct sparse_rule *rule)
{
    const struct sparse_choice *choice = &rule->choice;
    return (int)choice->algorithm * SPARSE_FASTEST +
           (choice->algorithm == SPARSE_DELEGATE ? choice->component : (int)choice->pattern);
}

static bool takes_part(const struct survey *survey, const struct sparse_rule *rule,
                       struct sparse_region *region)
{
    return rule->level == survey->level && sparse_rule_region(rule, survey->collective, region);
}

static void set_reach(const struct survey *survey, size_t index, enum sparse_reach reach)
{
    uint32_t *by_reach = survey->coverage[index].by_reach;
    for (int other = 0; other <= SPARSE_REACHED; other++)
        by_reach[other] &= ~SPARSE_BIT(survey->collective);
    by_reach[reach] |= SPARSE_BIT(survey->collective);
}

/* Judges the rules of the kinds that are `asking`, which those that are `covering` can shadow. */
static void judge_kinds(const struct survey *survey, const bool *asking, const bool *covering)
{
    size_t count = 0, needed = 0;
    for (size_t i = 0; i < sparse_rules_count(survey->rules); i++) {
        const struct sparse_rule *rule = sparse_rules_at(survey->rules, i);
        struct sparse_layer layer = {.index = i, .covers = true, .asks = asking[kind_of(rule)]};
        if (covering[kind_of(rule)] && takes_part(survey, rule, &layer.region)) {
            survey->layers[count++] = layer;
            needed = layer.asks ? count : needed;
        }
    }
    sparse_layers_survey(survey->layers, needed);
    for (const struct sparse_layer *layer = survey->layers; layer < survey->layers + needed;
         layer++) {
        if (!layer->asks)
            continue;
        bool shows = layer->showing.last == layer->index;
        set_reach(survey, layer->index, shows ? SPARSE_REACHED : SPARSE_SHADOWED);
        const struct sparse_rule *shadow = sparse_rules_at(survey->rules, layer->showing.last);
        const struct sparse_rule **last = &survey->coverage[layer->index].last_shadow;
        if (!shows && (!*last || shadow > *last))
            *last = shadow;
    }
}

static void find_shadows(const struct survey *survey)
{
    const struct sparse_rule *example[KINDS] = {0};
    struct sparse_region region;
    for (size_t i = 0; i < sparse_rules_count(survey->rules); i++) {
        const struct sparse_rule *rule = sparse_rules_at(survey->rules, i);
        if (takes_part(survey, rule, &region))
            example[kind_of(rule)] = rule;
    }
    bool covering[KINDS][KINDS] = {{0}}; /* by the later kind, then the earlier */
    for (int later = 0; later < KINDS; later++)
        for (int earlier = 0; example[later] && earlier < KINDS; earlier++)
            covering[later][earlier] =
                example[earlier] &&
                sparse_applies_whenever(example[earlier], example[later], survey->collective);
    for (int kind = 0; kind < KINDS; kind++) {
        if (!example[kind])
            continue;
        bool alike[KINDS];
        for (int other = 0; other < KINDS; other++) {
            alike[other] = memcmp(covering[kind], covering[other], sizeof covering[kind]) == 0;
            example[other] = alike[other] ? NULL : example[other];
        }
        judge_kinds(survey, alike, covering[kind]);
    }
}

/* Finds the rules whose calls the global rules never let get down to their level. A component may
 * be skipped, and so holds up no call. */
static void find_unused(const struct survey *survey)
{
    size_t count = 0;
    for (size_t i = 0; i < sparse_rules_count(survey->rules); i++) {
        const struct sparse_rule *rule = sparse_rules_at(survey->rules, i);
        enum sparse_algorithm algorithm = rule->choice.algorithm;
        struct sparse_layer layer = {
            .index = i,
            .covers = rule->level == SPARSE_GLOBAL && algorithm != SPARSE_DELEGATE,
            .marked = algorithm == SPARSE_HIERARCHICAL ||
                      (algorithm == SPARSE_FLAT && survey->level == SPARSE_INTER_NODE),
            .asks = rule->level == survey->level &&
                    (survey->coverage[i].by_reach[SPARSE_REACHED] & SPARSE_BIT(survey->collective)),
        };
        if (!(layer.covers || layer.asks) ||
            !sparse_rule_region(rule, survey->collective, &layer.region))
            continue;
        if (layer.asks) /* the ranks are at least as many as this level's size */
            layer.region.size.max = UINT64_MAX;
        survey->layers[count++] = layer;
    }
    sparse_layers_survey(survey->layers, count);
    for (size_t i = 0; i < count; i++)
        if (survey->layers[i].asks && survey->layers[i].showing.first_marked == SPARSE_NO_LAYER)
            set_reach(survey, survey->layers[i].index, SPARSE_LEVEL_UNUSED);
}

struct sparse_coverage *sparse_rules_coverage(const struct sparse_rules *rules)
{
    size_t count = sparse_rules_count(rules);
    struct survey survey = {
        .rules = rules,
        .coverage = sparse_tool_resize(NULL, count, sizeof *survey.coverage),
        .layers = sparse_tool_resize(NULL, count, sizeof *survey.layers),
    };
    for (size_t i = 0; i < count; i++)
        survey.coverage[i] = (struct sparse_coverage){
            .by_reach[SPARSE_NO_SUCH_CALL] = sparse_rule_implements(sparse_rules_at(rules, i))};
    for (survey.collective = 0; survey.collective < SPARSE_COLLECTIVES; survey.collective++)
        for (survey.level = 0; survey.level < SPARSE_LEVELS; survey.level++) {
            find_shadows(&survey);
            if (survey.level != SPARSE_GLOBAL)
                find_unused(&survey);
        }
    free(survey.layers);
    return survey.coverage;
}
