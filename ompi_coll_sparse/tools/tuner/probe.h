/* Measures the figures of the network, with point-to-point messages. */
#ifndef SPARSE_PROBE_H
#define SPARSE_PROBE_H

#include "topology/layout.h"
#include "topology/network.h"

/* `layout` is MPI_COMM_WORLD's, and has several nodes. Takes up to about `seconds`, unless the
 * latency is too long for that. Collective, and gives all ranks one answer: NULL, or why the
 * figures are not to be relied on. */
const char *sparse_probe_network(const struct sparse_layout *layout, double seconds,
                                 struct sparse_network *network);

#endif
