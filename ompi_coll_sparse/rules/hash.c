#include "rules/hash.h"

#include "rules/list.h"

#include <string.h>

/* One-to-one in either argument, so a single changed field always changes the result. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t sparse_hash_bytes(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, ((const unsigned char *)bytes)[i]);
    return hash;
}

static uint64_t hash_rule(const struct sparse_rule *rule)
{
    const struct sparse_choice *choice = &rule->choice;
    uint64_t small_fields = (uint64_t)rule->level | (uint64_t)choice->algorithm << 8 |
                            (uint64_t)choice->component << 16 | (uint64_t)choice->fanin << 24 |
                            (uint64_t)choice->pattern << 40 | (uint64_t)choice->one_segment << 48 |
                            (uint64_t)choice->fixed_order << 49;
    uint64_t hash = mix(mix(1, rule->collectives | choice->segment << 32), small_fields);
    hash =
        mix(hash, choice->message | (uint64_t)choice->radix << 32 | (uint64_t)choice->rails << 48);
    hash = mix(mix(hash, rule->size.min), rule->size.max);
    return mix(mix(hash, rule->bytes.min), rule->bytes.max);
}

uint64_t sparse_rules_hash(const struct sparse_rules *rules)
{
    uint64_t hash = mix(1, rules->count);
    if (rules->has_network)
        hash = sparse_hash_bytes(hash, &rules->network, offsetof(struct sparse_network, eager));
    for (size_t i = 0; i < rules->count; i++)
        hash = mix(hash, hash_rule(&rules->list[i]));
    for (int i = 0; i < rules->component_count; i++)
        hash = sparse_hash_bytes(hash, rules->components[i], strlen(rules->components[i]) + 1);
    return hash;
}
