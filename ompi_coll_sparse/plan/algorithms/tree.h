/* The rooted collectives along the tree of a team's algorithm. */
#ifndef SPARSE_ALGORITHMS_TREE_H
#define SPARSE_ALGORITHMS_TREE_H

#include "plan/algorithms/algorithm.h"

/* Lasts until the segment is planned. */
struct sparse_tree sparse_tree_of(const struct sparse_team *team, int root);
/* The levels of that tree, about. */
int sparse_tree_depth(enum sparse_tree_kind kind, int size, int radix);

static inline struct sparse_row sparse_branch_row(const struct sparse_team *team,
                                                  struct sparse_block *parts,
                                                  struct sparse_branch branch)
{
    return (struct sparse_row){parts, team->size, branch.first, branch.count};
}

void sparse_tree_bcast(const struct sparse_team *team, int root, struct sparse_ref data,
                       size_t bytes);
sparse_reduce_fn sparse_tree_reduce;
sparse_rooted_parts_fn sparse_tree_gather, sparse_tree_scatter;

/* In a gather or a scatter, `bytes` is one part. */
struct sparse_cost sparse_tree_cost(const struct sparse_model *model, enum sparse_tree_kind kind,
                                    enum sparse_collective stage, double bytes);

#endif
