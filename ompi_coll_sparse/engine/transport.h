/* What carries the messages between nodes: the source of `coll_sparse_network=auto`. */
#ifndef SPARSE_TRANSPORT_H
#define SPARSE_TRANSPORT_H

#include "topology/network.h"

#include <stdint.h>

struct sparse_transport {
    /* Of two ranks' kinds, the job takes the earlier. */
    enum {
        SPARSE_PRESUMED, /* known from the PML's name alone, which all processes share */
        SPARSE_TCP,
        SPARSE_FABRIC,
        SPARSE_NO_TRANSPORT,
    } kind;
    uint32_t eager; /* with SPARSE_TCP: as in struct sparse_network */
};

/* What this process finds. Other nodes may find something else. */
struct sparse_transport sparse_transport_here(void);
/* The one that suits both. Commutative and associative. */
struct sparse_transport sparse_transport_common(struct sparse_transport a,
                                                struct sparse_transport b);
struct sparse_network sparse_transport_network(struct sparse_transport transport);

/* For a process that has messages from or to other nodes: has Open MPI's progress look at its
 * sockets in every call from now on. */
void sparse_transport_keep_polling(void);

#endif
