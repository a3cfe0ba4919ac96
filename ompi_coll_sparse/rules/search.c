/* The search for the first match. It looks only at rules of the call's collective and level, and
 * passes over a whole block of them when the call is outside the block's bounds. */
#include "rules/list.h"

static void widen(struct sparse_range *bounds, struct sparse_range range)
{
    bounds->min = range.min < bounds->min ? range.min : bounds->min;
    bounds->max = range.max > bounds->max ? range.max : bounds->max;
}

void sparse_rules_index(struct sparse_rules *rules, size_t index)
{
    const struct sparse_rule *rule = &rules->list[index];
    struct sparse_rule_block *block = &rules->blocks[index / SPARSE_BLOCK_RULES];
    uint64_t bit = UINT64_C(1) << index % SPARSE_BLOCK_RULES;
    if (bit == 1)
        *block = (struct sparse_rule_block){.size = rule->size, .bytes = rule->bytes};
    widen(&block->size, rule->size);
    widen(&block->bytes, rule->bytes);
    block->at_level[rule->level] |= bit;
    for (uint32_t left = rule->collectives; left; left &= left - 1)
        block->of_collective[__builtin_ctz(left)] |= bit;
}

const struct sparse_rule *sparse_rules_next(const struct sparse_rules *rules,
                                            const struct sparse_rule *after,
                                            enum sparse_collective collective,
                                            enum sparse_level level, uint64_t size, uint64_t bytes)
{
    size_t start = after ? (size_t)(after - rules->list) + 1 : 0;
    uint64_t unseen = UINT64_MAX << start % SPARSE_BLOCK_RULES;
    for (size_t b = start / SPARSE_BLOCK_RULES; b * SPARSE_BLOCK_RULES < rules->count; b++) {
        const struct sparse_rule_block *block = &rules->blocks[b];
        uint64_t candidates = unseen & block->of_collective[collective] & block->at_level[level];
        unseen = UINT64_MAX;
        if (!candidates || !sparse_range_holds(block->size, size) ||
            !sparse_range_holds(block->bytes, bytes))
            continue;
        for (; candidates; candidates &= candidates - 1) {
            const struct sparse_rule *rule =
                &rules->list[b * SPARSE_BLOCK_RULES + (size_t)__builtin_ctzll(candidates)];
            if (sparse_range_holds(rule->size, size) && sparse_range_holds(rule->bytes, bytes))
                return rule;
        }
    }
    return NULL;
}
