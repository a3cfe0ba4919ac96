/* A rule is a rectangle of sizes and bytes. Taking one rectangle from another leaves at most four,
 * so what a whole list leaves of a region is found by cutting, one rule after another. */
#include "tools/coverage.h"

#include "tools/commands.h"

#include <stdlib.h>

bool sparse_range_intersect(struct sparse_range a, struct sparse_range b, struct sparse_range *both)
{
    *both = (struct sparse_range){a.min > b.min ? a.min : b.min, a.max < b.max ? a.max : b.max};
    return both->min <= both->max;
}

static bool overlap(struct sparse_region region, const struct sparse_rule *rule,
                    struct sparse_region *both)
{
    return sparse_range_intersect(region.size, rule->size, &both->size) &&
           sparse_range_intersect(region.bytes, rule->bytes, &both->bytes);
}

static struct sparse_region possible_calls(enum sparse_collective collective)
{
    uint64_t most_bytes = sparse_has_trait(collective, SPARSE_UNSIZED) ? 0 : UINT64_MAX;
    return (struct sparse_region){{1, UINT64_MAX}, {0, most_bytes}};
}

/* A region, and the first rule that has yet to be taken from it. */
struct piece {
    struct sparse_region region;
    size_t next_rule;
};

struct cutter {
    const struct sparse_rules *rules;
    size_t rule_count;
    enum sparse_collective collective;
    enum sparse_level level;
    const struct sparse_rule *later; /* if set, only rules that would shadow it are taken */
    uint32_t passing;                /* SPARSE_BIT of algorithms whose calls count as a gap */
    const struct sparse_rule *last_taken;
    struct piece *pieces;
    size_t count, capacity;
};

static void push(struct cutter *cutter, struct sparse_range size, struct sparse_range bytes,
                 size_t next_rule)
{
    if (cutter->count == cutter->capacity) {
        cutter->capacity = 2 * cutter->capacity + 1;
        cutter->pieces = sparse_tool_resize(cutter->pieces, cutter->capacity, sizeof(struct piece));
    }
    cutter->pieces[cutter->count++] = (struct piece){{size, bytes}, next_rule};
}

/* The lowest piece is pushed last, so that it comes out first. */
static void push_around(struct cutter *cutter, struct sparse_region whole,
                        struct sparse_region hole, size_t next)
{
    if (hole.size.max < whole.size.max)
        push(cutter, (struct sparse_range){hole.size.max + 1, whole.size.max}, whole.bytes, next);
    if (hole.bytes.max < whole.bytes.max)
        push(cutter, hole.size, (struct sparse_range){hole.bytes.max + 1, whole.bytes.max}, next);
    if (hole.bytes.min > whole.bytes.min)
        push(cutter, hole.size, (struct sparse_range){whole.bytes.min, hole.bytes.min - 1}, next);
    if (hole.size.min > whole.size.min)
        push(cutter, (struct sparse_range){whole.size.min, hole.size.min - 1}, whole.bytes, next);
}

/* Takes the first rule that overlaps the piece out of it. False if there is none. */
static bool cut(struct cutter *cutter, struct piece piece)
{
    const struct sparse_rule *list = sparse_rules_at(cutter->rules, 0);
    for (size_t i = piece.next_rule; i < cutter->rule_count; i++) {
        const struct sparse_rule *rule = &list[i];
        struct sparse_region hole;
        if (rule->level != cutter->level || !overlap(piece.region, rule, &hole) ||
            !(sparse_rule_implements(rule) & SPARSE_BIT(cutter->collective)) ||
            (cutter->later && !sparse_applies_whenever(rule, cutter->later, cutter->collective)))
            continue;
        if (cutter->passing & SPARSE_BIT(rule->choice.algorithm))
            return false;
        if (!cutter->last_taken || rule > cutter->last_taken)
            cutter->last_taken = rule;
        push_around(cutter, piece.region, hole, i + 1);
        return true;
    }
    return false;
}

static bool next_gap(struct cutter *cutter, struct sparse_region *gap)
{
    while (cutter->count > 0) {
        struct piece piece = cutter->pieces[--cutter->count];
        *gap = piece.region;
        if (piece.next_rule == cutter->rule_count || !cut(cutter, piece))
            return true;
    }
    return false;
}

static bool has_gap(struct cutter *cutter, struct sparse_region region)
{
    push(cutter, region.size, region.bytes, 0);
    bool found = next_gap(cutter, &region);
    free(cutter->pieces);
    return found;
}

/* Whether the global rules let any call of the region get down to this level. */
static bool level_is_used(const struct sparse_rules *rules, enum sparse_collective collective,
                          enum sparse_level level, struct sparse_region region)
{
    static const struct sparse_rule always_applies = {.collectives = SPARSE_EVERY_COLLECTIVE,
                                                      .choice.algorithm = SPARSE_HIERARCHICAL};
    struct cutter cutter = {
        .rules = rules,
        .rule_count = sparse_rules_count(rules),
        .collective = collective,
        .level = SPARSE_GLOBAL,
        .later = &always_applies,
        .passing = SPARSE_BIT(SPARSE_HIERARCHICAL) |
                   (level == SPARSE_INTER_NODE ? SPARSE_BIT(SPARSE_FLAT) : 0),
    };
    region.size.max = UINT64_MAX; /* the ranks are at least as many as this level's size */
    return level == SPARSE_GLOBAL || has_gap(&cutter, region);
}

enum sparse_reach sparse_rule_reach(const struct sparse_rules *rules, size_t index,
                                    enum sparse_collective collective,
                                    const struct sparse_rule **last_shadow)
{
    const struct sparse_rule *rule = sparse_rules_at(rules, index);
    struct sparse_region region;
    if (!overlap(possible_calls(collective), rule, &region))
        return SPARSE_NO_SUCH_CALL;
    struct cutter cutter = {
        .rules = rules,
        .rule_count = index,
        .collective = collective,
        .level = rule->level,
        .later = rule,
        .last_taken = *last_shadow,
    };
    if (has_gap(&cutter, region))
        return level_is_used(rules, collective, rule->level, region) ? SPARSE_REACHED
                                                                     : SPARSE_LEVEL_UNUSED;
    *last_shadow = cutter.last_taken;
    return SPARSE_SHADOWED;
}

struct sparse_regions sparse_unmatched(const struct sparse_rules *rules,
                                       enum sparse_collective collective, enum sparse_level level)
{
    struct cutter cutter = {
        .rules = rules,
        .rule_count = sparse_rules_count(rules),
        .collective = collective,
        .level = level,
    };
    struct sparse_region gap = possible_calls(collective);
    push(&cutter, gap.size, gap.bytes, 0);
    struct sparse_regions gaps = {0};
    while (next_gap(&cutter, &gap)) {
        gaps.list = sparse_tool_resize(gaps.list, gaps.count + 1, sizeof gap);
        gaps.list[gaps.count++] = gap;
    }
    free(cutter.pieces);
    return gaps;
}
