/* The shared memory of the other processes on this node, mapped once for each. The caller holds
 * the lock of the regions. */
#ifndef SPARSE_NEIGHBOURS_H
#define SPARSE_NEIGHBOURS_H

#include "engine/region.h"

struct sparse_neighbour {
    struct sparse_neighbour *next;
    uint64_t nonce;
    char *memory; /* it starts with the nonce */
    size_t bytes;
    bool lends; /* its own memory can be read too */
};

/* NULL if its memory cannot be mapped. */
const struct sparse_neighbour *sparse_neighbour_of(const struct sparse_card *card);
void sparse_neighbours_close(void);

#endif
