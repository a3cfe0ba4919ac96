/* The MPI topology of a communicator, as the neighbour collectives see it. */
#ifndef SPARSE_DISPATCH_TOPOLOGY_H
#define SPARSE_DISPATCH_TOPOLOGY_H

#include "engine/dispatch/call.h"
#include "plan/neighborhood.h"
#include "plan/step.h"

int sparse_degree(const ompi_communicator_t *comm, enum sparse_direction direction);

/* The blocks that a buffer of this collective has, if it has more than one. */
static inline int sparse_block_count(const ompi_communicator_t *comm,
                                     enum sparse_collective collective, enum sparse_space space)
{
    if (!sparse_has_trait(collective, SPARSE_NEIGHBORS))
        return comm->c_local_group->grp_proc_count;
    return sparse_degree(comm, space == SPARSE_INPUT ? SPARSE_OUTWARD : SPARSE_INWARD);
}

/* As sparse_neighborhood_new. */
struct sparse_neighborhood *sparse_own_edges(const ompi_communicator_t *comm,
                                             const struct sparse_links *links, int most_rails);

#endif
