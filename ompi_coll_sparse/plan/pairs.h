/* Collectives in which each block has one source and one target: gatherv, scatterv, alltoall*. */
#ifndef SPARSE_PAIRS_H
#define SPARSE_PAIRS_H

#include "plan/compose.h"

struct sparse_block {
    struct sparse_ref at;
    size_t bytes;
};

/* What this rank has for the rank at `position`, and what it expects from it. */
struct sparse_block sparse_outgoing(const struct sparse_plan *plan, int position);
struct sparse_block sparse_incoming(const struct sparse_plan *plan, int position);

/* Blocks that stay inside the node go straight to their targets, in rounds of `plan->piece`. So do
 * all blocks, where every rank is a leader and may reach every other. */
bool sparse_pairs_span_nodes(const struct sparse_plan *plan);
size_t sparse_prepare_pairs(struct sparse_plan *plan);
/* `spare` is used in place only, and then holds a piece for each rank of the node. */
void sparse_pairs_round(struct sparse_plan *plan, size_t round, struct sparse_ref spare);
size_t sparse_pairs_spare(const struct sparse_plan *plan);

#endif
