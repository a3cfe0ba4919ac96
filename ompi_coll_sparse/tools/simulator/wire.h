/* The network of a simulation: a port on each node, joined by a switch that never congests.
 *
 * A message travels in packets. Each passes its connection's rate limit, the sender's port, the
 * latency and the receiver's port. A connection offers one packet at a time, so those of a node
 * share its port evenly. */
#ifndef SPARSE_WIRE_H
#define SPARSE_WIRE_H

#include "tools/simulator/events.h"
#include "tools/simulator/matching.h"
#include "topology/network.h"

/* One direction of a node's port. */
struct sparse_port {
    double free_at, busy;
};

/* One direction between two ranks. */
struct sparse_connection {
    struct sparse_port *out, *in;
    struct sparse_process *receiver;
    struct sparse_message *oldest, *newest; /* that have packets to send */
    double free_at, bytes;
};

size_t sparse_packet_count(size_t bytes);

/* Handles SPARSE_SUBMIT, SPARSE_TRANSMIT and SPARSE_ARRIVE. Every message ends in SPARSE_DELIVER,
 * and one that has not `left` gets a SPARSE_SENT before. */
void sparse_wire_handle(struct sparse_events *events, const struct sparse_network *network,
                        struct sparse_event event);

#endif
