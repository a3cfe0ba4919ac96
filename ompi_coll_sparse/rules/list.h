/* The inside of a list of rules, for the code that fills and searches it. */
#ifndef SPARSE_LIST_H
#define SPARSE_LIST_H

#include "rules/rules.h"
#include "rules/vocabulary.h"

enum {
    SPARSE_BLOCK_RULES = 64,
    SPARSE_HAN_NUMBERED_COMPONENTS = 8, /* the first of `known_components`, in han's order */
};

/* The index of consecutive rules: a bit for each, and bounds that hold all their ranges. */
struct sparse_rule_block {
    uint64_t of_collective[SPARSE_COLLECTIVES];
    uint64_t at_level[SPARSE_LEVELS];
    struct sparse_range size, bytes;
};

struct sparse_kept_name;

struct sparse_rules {
    /* Rules from `count` to `drafted` are still being read. Their `choice.component` is an index
     * into `known_components` until they are committed. */
    struct sparse_rule *list;
    size_t count, drafted, capacity;
    struct sparse_rule_block *blocks;

    struct sparse_network network;
    bool has_network, drafted_network;

    struct sparse_vocabulary known_components;
    const char *components[SPARSE_MAX_COMPONENTS]; /* in order of first use */
    int component_count;

    struct sparse_kept_name *kept_names;
    sparse_remark_fn *listener;
    void *listener_context;
};

/* A copy that lives as long as the rules. NULL when out of memory. */
char *sparse_rules_keep_name(struct sparse_rules *rules, const char *name);

/* These two return NULL, or the cause of their failure. */
const char *sparse_rules_draft(struct sparse_rules *rules, const struct sparse_rule *rule);
const char *sparse_rules_commit(struct sparse_rules *rules);
/* Drops what has not been committed. */
void sparse_rules_discard(struct sparse_rules *rules);

/* Enters the rule at `index` in its block. Rules are entered in order. */
void sparse_rules_index(struct sparse_rules *rules, size_t index);

#endif
