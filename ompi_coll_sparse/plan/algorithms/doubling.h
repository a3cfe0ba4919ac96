/* Exchanges of whole vectors, at distances that grow by the team's radix. */
#ifndef SPARSE_DOUBLING_H
#define SPARSE_DOUBLING_H

#include "plan/algorithms/algorithm.h"

void sparse_doubling_allreduce(const struct sparse_team *team, struct sparse_ref operand,
                               struct sparse_ref result, size_t bytes);
void sparse_doubling_scan(const struct sparse_team *team, struct sparse_ref operand,
                          struct sparse_ref result, size_t bytes, bool exclusive);

#endif
