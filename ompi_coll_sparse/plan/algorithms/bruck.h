/* Bruck's allgather with signed digits, and the same schedule run backwards to reduce.
 *
 * Before the round of a digit, a member holds the parts at all distances that the lower digits
 * reach. It gets as many from the member at each value of the digit. With 7 members and radix 3,
 * member 0 holds {0}, then {-1 0 1}, then all. That is log_k N rounds of k - 1 messages, and each
 * part passes a port once.
 */
#ifndef SPARSE_BRUCK_H
#define SPARSE_BRUCK_H

#include "plan/algorithms/algorithm.h"

void sparse_bruck_allgather(const struct sparse_team *team, struct sparse_ref own,
                            struct sparse_block *parts);
/* The same, where member `full` has all parts already. */
void sparse_bruck_allgather_but(const struct sparse_team *team, struct sparse_ref own,
                                struct sparse_block *parts, int full);
void sparse_bruck_reduce_scatter(const struct sparse_team *team, struct sparse_block *operands,
                                 struct sparse_ref result);

struct sparse_cost sparse_bruck_cost(const struct sparse_model *model, int members, double part);

#endif
