/* Where the ranks of a group run. Communicators that share a group share its map. */
#ifndef SPARSE_MAP_H
#define SPARSE_MAP_H

#include "compat/compat.h"
#include "topology/domains.h"
#include "topology/layout.h"

struct sparse_map {
    struct sparse_layout layout, flat;
    struct sparse_place *places; /* of this node's ranks, sorted; NULL where they cannot matter */
    int position, node, node_size;
    ompi_group_t *group;
    int users;
    bool borrows_layout;             /* it is the job's */
    opal_object_t *_Atomic recycled; /* the plans that a freed duplicate left behind */
};

/* Sends no message, so it is safe inside progress. NULL when out of memory, or if in an MPI session
 * the launcher withholds what the processes have published. */
struct sparse_map *sparse_map_acquire(ompi_group_t *group);
void sparse_map_release(struct sparse_map *map);

/* Learns the node of every process of the job, and the bindings on this node, and acquires the map
 * of MPI_COMM_WORLD. Collective over it. */
int sparse_maps_survey(ompi_communicator_t *world, struct sparse_map **map);
void sparse_maps_close(void);

#endif
