/* When a choice applies to a call. The search for a call's rules and `ompi-sparse check` both ask
 * here. */
#ifndef SPARSE_APPLIES_H
#define SPARSE_APPLIES_H

#include "rules/rules.h"
#include "topology/overlay.h"

/* All that it depends on. sparse_applies_whenever tries every kind of value in each field. */
struct sparse_conditions {
    enum sparse_collective collective;
    int ranks, nodes;      /* under `flat`, each rank is a node */
    bool skips, all_pairs; /* the links that the overlay has */
    bool consecutive;      /* the ranks of each node are */
    bool blocking, commutative, fixed_order;
};

/* The reason for which non-blocking calls skip a component. It deserves no warning. */
extern const char sparse_blocking_only[];

/* The rule's collectives that its choice implements. */
uint32_t sparse_rule_implements(const struct sparse_rule *rule);

/* The collectives for which nobody need be told that the rule is skipped. Most choices have no
 * neighbour collectives, and whoever writes `*` does not mean those by it. */
static inline uint32_t sparse_rule_may_skip(const struct sparse_rule *rule)
{
    return rule->collectives == SPARSE_EVERY_COLLECTIVE
               ? SPARSE_EVERY_COLLECTIVE & ~SPARSE_EVERY_DENSE_COLLECTIVE
               : 0;
}

/* Why a rule that matches at this size cannot apply, or NULL if it can. Whether a component is
 * there to take the call is for the caller to find out. */
const char *sparse_why_skipped(const struct sparse_rule *rule, int size,
                               const struct sparse_conditions *call);

/* The same for an algorithm that implements the collective. */
const char *sparse_why_not_between_nodes(enum sparse_algorithm algorithm,
                                         const struct sparse_conditions *call);

/* Sets the fields that follow from the overlay. */
void sparse_conditions_of_links(struct sparse_conditions *call, const struct sparse_links *links);

/* Whether the level has all the ranks, and so is the whole call. */
static inline bool sparse_spans_call(const struct sparse_conditions *call, enum sparse_level level)
{
    return level == SPARSE_GLOBAL || call->nodes == (level == SPARSE_INTRA_NODE ? 1 : call->ranks);
}

/* Whether `earlier`'s choice can apply to every call of the collective that `later`'s can, at the
 * same level. Takes hundreds of steps. */
bool sparse_applies_whenever(const struct sparse_rule *earlier, const struct sparse_rule *later,
                             enum sparse_collective collective);

#endif
