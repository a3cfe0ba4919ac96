/* Exchanges in one round, for teams in which every two members are linked. */
#ifndef SPARSE_DIRECT_H
#define SPARSE_DIRECT_H

#include "plan/algorithms/algorithm.h"

void sparse_direct_allgather(const struct sparse_team *team, struct sparse_ref own,
                             struct sparse_block *parts);
/* Keeps the operands in order where that matters. */
void sparse_direct_reduce_scatter(const struct sparse_team *team, struct sparse_block *operands,
                                  struct sparse_ref result);

/* Queues a block to and from each member; an empty one takes no message. If `in_place`, the
 * incoming blocks may be where the outgoing ones are. */
void sparse_direct_alltoall(const struct sparse_team *team, const struct sparse_block *outgoing,
                            const struct sparse_block *incoming, bool in_place);

#endif
