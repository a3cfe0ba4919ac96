/* A number that is the same for the processes of one node, and differs between nodes.
 *
 * Launchers spell a node's name differently to different processes, and may call remote processes
 * local. So each process works out its own identity, and the launcher only carries it.
 */
#ifndef SPARSE_IDENTITY_H
#define SPARSE_IDENTITY_H

#include "compat/compat.h"

/* Before Open MPI exchanges the processes' addresses, with which the identity then travels. */
void sparse_identity_publish(void);
uint64_t sparse_own_identity(void);

enum sparse_source {
    SPARSE_ARRIVED,  /* what the process published, if that has reached this node */
    SPARSE_FETCHED,  /* the same, asking its node if need be */
    SPARSE_LAUNCHER, /* a guess, from the launcher's name for its node */
};

/* Fills in an identity for each rank of the group. False if the source lacks one. */
bool sparse_identities_look_up(ompi_group_t *group, enum sparse_source source,
                               uint64_t *identities);

/* Gives equal identities the same number, below `ranks`. False when out of memory. */
bool sparse_identities_number(const uint64_t *identities, int ranks, uint32_t *nodes);

#endif
