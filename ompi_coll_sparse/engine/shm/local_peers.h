/* The shared memory of the other processes on this node, mapped once for each. The caller holds
 * the lock of the regions. */
#ifndef SPARSE_LOCAL_PEERS_H
#define SPARSE_LOCAL_PEERS_H

#include "engine/shm/region.h"

struct sparse_local_peer {
    struct sparse_local_peer *next;
    uint64_t nonce;
    char *memory; /* it starts with the nonce */
    size_t bytes;
    bool lends; /* its own memory can be read too */
};

/* NULL if its memory cannot be mapped. */
const struct sparse_local_peer *sparse_local_peer_of(const struct sparse_region_descriptor *card);
void sparse_local_peers_close(void);

#endif
