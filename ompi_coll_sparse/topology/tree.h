/* Trees over members 0 to size - 1, as one member sees them: its parent and its children. */
#ifndef SPARSE_TREE_H
#define SPARSE_TREE_H

#include "topology/domains.h"

enum sparse_tree_kind {
    SPARSE_KNOMIAL,        /* one signed digit a level; radix 2 gives the binomial tree */
    SPARSE_FIXED_BINOMIAL, /* the binomial tree of member 0, hung from the root */
    SPARSE_FANNED,         /* `radix` children at most for each level of the members' domains */
    SPARSE_CHAIN,
    SPARSE_STAR,
};

struct sparse_shape {
    enum sparse_tree_kind kind;
    int radix;
    /* For SPARSE_FANNED: sorted, and by member; or NULL. One edge leaves each domain. */
    const struct sparse_place *places;
};

/* A subtree holds `count` members in a row from `first`. Past the last they go on at member 0. */
struct sparse_branch {
    int member, first, count;
};

struct sparse_tree {
    int parent; /* -1 at the root */
    struct sparse_branch self;
    int child_count;
    struct sparse_branch *children; /* the largest or farthest first */
};

/* `tree->children` must have room for `size`. */
void sparse_tree_build(struct sparse_tree *tree, struct sparse_shape shape, int size, int root,
                       int me);

#endif
