/* Which calls a list of rules takes, and which it leaves. */
#ifndef SPARSE_COVERAGE_H
#define SPARSE_COVERAGE_H

#include "rules/applies.h"

struct sparse_region {
    struct sparse_range size, bytes;
};

struct sparse_regions {
    struct sparse_region *list; /* the caller frees it */
    size_t count;
};

/* False if the ranges have nothing in common. */
bool sparse_range_intersect(struct sparse_range a, struct sparse_range b,
                            struct sparse_range *both);

enum sparse_reach {
    SPARSE_NO_SUCH_CALL, /* no call has the rule's size and bytes */
    SPARSE_SHADOWED,
    SPARSE_LEVEL_UNUSED, /* the global rules send its calls elsewhere */
    SPARSE_REACHED,
};

/* Whether any call of this collective gets to the rule and can use it. A choice that may be
 * skipped at run time shadows only those that would be skipped with it. `last_shadow` becomes the
 * last of the rules that shadow this one, unless it is a later one already. */
enum sparse_reach sparse_rule_reach(const struct sparse_rules *rules, size_t index,
                                    enum sparse_collective collective,
                                    const struct sparse_rule **last_shadow);

/* The calls that no rule of this level matches, as regions that do not overlap. */
struct sparse_regions sparse_unmatched(const struct sparse_rules *rules,
                                       enum sparse_collective collective, enum sparse_level level);

#endif
