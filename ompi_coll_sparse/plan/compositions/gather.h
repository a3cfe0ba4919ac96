/* Gather and scatter, once the sizes of the blocks are known. */
#ifndef SPARSE_GATHER_H
#define SPARSE_GATHER_H

#include "plan/compositions/buffer.h"

static inline bool sparse_gathers(const struct sparse_problem *problem)
{
    return problem->collective == SPARSE_GATHER || problem->collective == SPARSE_GATHERV;
}

struct sparse_demand sparse_gather_demand(const struct sparse_problem *problem, size_t block);

/* `buffer` is the root's. A rank need only know the sizes of the blocks that pass its node. */
void sparse_gather_or_scatter(struct sparse_hierarchy *h, const struct sparse_buffer *buffer);

#endif
