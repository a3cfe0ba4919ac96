/* Blocks that go straight from their source to their target, who both know their length. */
#ifndef SPARSE_PAIRWISE_H
#define SPARSE_PAIRWISE_H

#include "plan/compositions/buffer.h"

/* What this rank has for the rank at `position`, and what it expects from it, in any of gatherv,
 * scatterv and the alltoalls. */
struct sparse_block sparse_outgoing(const struct sparse_problem *problem, int position);
struct sparse_block sparse_incoming(const struct sparse_problem *problem, int position);

/* The whole call, for a single node, or for nodes of one rank that are all linked. */
void sparse_plan_pairwise(struct sparse_hierarchy *h);

static inline bool sparse_nodes_are_ranks(const struct sparse_hierarchy *h)
{
    return h->problem->layout->largest_node == 1 && !sparse_is_delegated(&h->nodes);
}

#endif
