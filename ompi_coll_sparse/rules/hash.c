/* The fingerprint by which ranks compare their rules. */
#include "rules/list.h"

/* One-to-one in either argument, so a single changed field always changes the result. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t hash_rule(const struct sparse_rule *rule)
{
    const struct sparse_choice *choice = &rule->choice;
    uint64_t small_fields = (uint64_t)rule->level | (uint64_t)choice->algorithm << 8 |
                            (uint64_t)choice->component << 16 | (uint64_t)choice->fanin << 24 |
                            (uint64_t)choice->pattern << 40 | (uint64_t)choice->one_segment << 48 |
                            (uint64_t)choice->fixed_order << 49;
    uint64_t hash = mix(mix(1, rule->collectives | choice->segment << 32), small_fields);
    hash = mix(hash, choice->message);
    hash = mix(mix(hash, rule->size.min), rule->size.max);
    return mix(mix(hash, rule->bytes.min), rule->bytes.max);
}

uint64_t sparse_rules_hash(const struct sparse_rules *rules)
{
    uint64_t hash = mix(1, rules->count);
    for (size_t i = 0; i < rules->count; i++)
        hash = mix(hash, hash_rule(&rules->list[i]));
    for (int i = 0; i < rules->component_count; i++) {
        for (const char *letter = rules->components[i]; *letter; letter++)
            hash = mix(hash, (unsigned char)*letter);
        hash = mix(hash, 0);
    }
    return hash;
}
