/* Reductions in which each message goes from one rank to one other, relayed where the overlay has
 * no link between their nodes. They are slow, but need only three copies of a segment on any rank,
 * under any placement, and give the bits of the fixed order. */
#ifndef SPARSE_RANK_BY_RANK_H
#define SPARSE_RANK_BY_RANK_H

#include "plan/compositions/hierarchy.h"

/* Up the binary tree over the ranks, and to `result` on the rank at position `target`. */
void sparse_reduce_rank_by_rank(struct sparse_hierarchy *h, struct sparse_block operand, int target,
                                struct sparse_ref result);

/* The whole scan or exscan, along the chain of the ranks. */
void sparse_scan_rank_by_rank(struct sparse_hierarchy *h);

#endif
