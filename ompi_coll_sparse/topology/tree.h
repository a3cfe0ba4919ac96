/* Trees over members 0 to size - 1, as one member sees them: its parent and its children. */
#ifndef SPARSE_TREE_H
#define SPARSE_TREE_H

#include "topology/overlay.h"

enum sparse_shape {
    SPARSE_BINOMIAL,       /* shifted to the root: needs the skips, unless the root is 0 */
    SPARSE_FIXED_BINOMIAL, /* the binomial tree of member 0, hung from the root */
    SPARSE_SIGNED_SKIPS,   /* short paths over r ± 2^k */
    SPARSE_CHAIN,
    SPARSE_STAR,
    SPARSE_FANNED, /* at most `fanin` children on either side; the origin is always 0 */
};

/* A subtree holds `count` members in a row, from the one that stands `first` behind the tree's
 * origin. Rows may pass member size - 1, but never the origin. */
struct sparse_branch {
    int member, first, count;
};

struct sparse_tree {
    int origin;
    int parent; /* -1 at the root */
    struct sparse_branch self;
    int child_count;
    struct sparse_branch *children; /* the largest or farthest first */
};

/* The room that `children` needs. */
int sparse_tree_capacity(enum sparse_shape shape, int size, int fanin);
void sparse_tree_build(struct sparse_tree *tree, enum sparse_shape shape, int size, int fanin,
                       int root, int me);

/* The root that puts a tree's origin at member 0. */
static inline int sparse_tree_hub(enum sparse_shape shape, int size)
{
    return shape == SPARSE_SIGNED_SKIPS ? (size - 1) / 2 : 0;
}

/* The least k with 2^k >= value. */
static inline int sparse_log2(int value)
{
    return value <= 1 ? 0 : 32 - __builtin_clz((unsigned)value - 1);
}

/* The longest distance that skips shorter than `skip` cover best: 1 is reached by skip 1, 2 by 2,
 * 3 to 5 by 4, 6 to 10 by 8. */
static inline int sparse_below_skip(int skip)
{
    return (int)(2LL * skip / 3);
}

#endif
