/* Which rules of a list the calls get to. */
#ifndef SPARSE_COVERAGE_H
#define SPARSE_COVERAGE_H

#include "rules/applies.h"
#include "tools/layers.h"

/* False if the ranges have nothing in common. */
bool sparse_range_intersect(struct sparse_range a, struct sparse_range b,
                            struct sparse_range *both);

/* The sizes and bytes that a call can have. */
struct sparse_region sparse_possible_calls(enum sparse_collective collective);
/* Those of them that the rule matches and implements. False if there are none. */
bool sparse_rule_region(const struct sparse_rule *rule, enum sparse_collective collective,
                        struct sparse_region *region);

enum sparse_reach {
    SPARSE_NO_SUCH_CALL, /* no call has the rule's size and bytes */
    SPARSE_SHADOWED,
    SPARSE_LEVEL_UNUSED, /* the global rules send its calls elsewhere */
    SPARSE_REACHED,
};

struct sparse_coverage {
    uint32_t by_reach[SPARSE_REACHED + 1]; /* the collectives that the rule implements, divided */
    const struct sparse_rule *last_shadow; /* the last of the rules that shadow it, or NULL */
};

/* For each rule, whether any call gets to it and can use it. A choice that may be skipped at run
 * time shadows only those that would be skipped with it. The caller frees the array. */
struct sparse_coverage *sparse_rules_coverage(const struct sparse_rules *rules);

#endif
