/* The scan that needs only the links between neighbours, which every team has. */
#ifndef SPARSE_RING_H
#define SPARSE_RING_H

#include "plan/algorithms/algorithm.h"

/* Combines from the left: (x0 op x1) op x2. */
void sparse_chain_scan(const struct sparse_team *team, struct sparse_ref operand,
                       struct sparse_ref result, size_t bytes, bool exclusive);

#endif
