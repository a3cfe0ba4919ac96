/* Picks the choice for each level of a call, from nothing but what all ranks share. */
#ifndef SPARSE_DECIDE_H
#define SPARSE_DECIDE_H

#include "rules/rules.h"
#include "topology/layout.h"
#include "topology/overlay.h"

struct sparse_situation {
    enum sparse_collective collective;
    const struct sparse_layout *layout;
    int node_size; /* of this rank's node */
    uint64_t bytes;
    enum sparse_overlay overlay;
    bool blocking, commutative, reproducible;

    /* Whether the component can take this level of the call; NULL if all can. At SPARSE_GLOBAL it
     * would get the call as it is. */
    bool (*available)(void *context, const char *component, enum sparse_level level);
    /* Told of each matching rule that cannot apply; may be NULL. `quiet` is for one that the
     * call passes over by design. */
    void (*skipped)(void *context, const struct sparse_rule *rule, const char *why, bool quiet);
    void *context;
    int max_peers; /* 0 for the default */
};

enum sparse_outcome {
    SPARSE_UNMATCHED, /* no rule: the previous module */
    SPARSE_HANDED_ON, /* a rule gives the whole call to the previous module or to `component` */
    SPARSE_PLANNED,
};

struct sparse_decision {
    enum sparse_outcome outcome;
    const char *component;
    /* NULL for a level that was not reached. `owner` is the list that the rule stands in. */
    const struct sparse_rule *rule[SPARSE_LEVELS];
    const struct sparse_rules *owner[SPARSE_LEVELS];
    bool fixed_order;
    bool segment_by_user; /* a rule of the user's names one, for some node or the network */
    bool delegates;       /* some node, or the network, needs a sub-communicator */
};

/* `lists` are searched in order and end with NULL. `built_in` fills the levels they leave open. */
struct sparse_decision sparse_decide(const struct sparse_rules *const *lists,
                                     const struct sparse_rules *built_in,
                                     const struct sparse_situation *situation);

/* The name of the choice at a level, or NULL. */
const char *sparse_decision_name(const struct sparse_decision *decision, enum sparse_level level);
/* The rule to blame: the user's first, else the most particular built-in one; NULL if none. */
const struct sparse_rule *sparse_decision_rule(const struct sparse_decision *decision,
                                               const struct sparse_layout *layout);

/* Prints "allreduce ranks=16 nodes=4 bytes=8 global=... rule=...", without a newline. */
void sparse_decision_print(const struct sparse_decision *decision,
                           const struct sparse_situation *situation, FILE *out);
/* Prints "site.rules:2", or a parameter's name. */
void sparse_rule_print_source(const struct sparse_rule *rule, FILE *out);

static inline bool sparse_decision_is_flat(const struct sparse_decision *decision)
{
    return decision->rule[SPARSE_GLOBAL]->choice.algorithm == SPARSE_FLAT;
}

#endif
